"""A table of many tests, as one sweep with a pooled answer."""

import numpy as np
import pytest

import abm
from abm import InputError
from abm.core.tables import formats
from abm.experiment.scenarios.reading import read_study
from tests.support import bandit

ROWS = "x,A,100,10\n7,A,1000,500\nx,B,100,30\n7,B,1000,100\n7,C,1000,300\nTotal,,3200,940"
COLUMNS = {"test_column": "test", "arm": "arm", "trials": "views", "successes": "clicks"}


@pytest.fixture
def scenario(tmp_path):
    def make(rows=ROWS, arms=None, **keys):
        (tmp_path / "t.csv").write_text(f"test,arm,views,clicks\n{rows}", "utf-8")
        table = {"kind": "table", "path": str(tmp_path / "t.csv"), **COLUMNS, **(arms or {})}
        return bandit(
            **{"arms": {"truth": "observed", **table}, "sweep": {"arms.test": "all"}, **keys}
        )

    return make


def test_each_test_has_its_own_rows_from_one_reading(scenario, monkeypatch):
    readings, read = [], formats.readings
    monkeypatch.setattr(formats, "readings", lambda *a: readings.append(a) or read(*a))
    cells = read_study(scenario(), {}).cells
    means = {cell.swept["arms.test"]: cell.setup.arms.means.tolist() for cell in cells}
    assert means == {"x": [0.1, 0.3], "7": [0.5, 0.1, 0.3]}
    assert len(readings) == 1
    assert read_study(scenario(arms={"test": 7}, sweep={}), {}).cells[0].setup.problem.arms == 3


def test_an_even_split_saves_exactly_nothing(scenario):
    planner, arms = {"kind": "ab_test", "size": 100}, {"truth": "posterior"}
    study = scenario("x,A,100,10\nx,B,100,30", arms, planner=planner, record=[])
    assert not abm.run(study, workers=1).records()["saved"].any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sweep": {}}, 'arms.test: name one of the file\'s 2 tests, .*"all"'),
        ({"sweep": {}, "arms": {"test": "xx"}}, "no test 'xx'; did you mean 'x'"),
        ({"arms": {"test_column": None}}, "test_column: is missing"),
        ({"rows": "x,A,10,1\ny,A,10,11"}, "row 3: 11 successes in 10 trials"),
        ({"rows": "x,A,10,1\n,B,20,1"}, "row 3: column 'test' is blank"),
        ({"rows": "x,A,10,1\nX,B,20,1"}, "row 3: 'X' and 'x' differ only in case"),
    ],
)
def test_bad_tables_are_refused(scenario, keys, message):
    with pytest.raises(InputError, match=message):
        read_study(scenario(**keys), {})


def test_the_pooled_answer_allows_for_shared_luck(scenario, tmp_path):
    variants = {
        "first": {"planner": {"kind": "fixed", "arm": "A"}},
        "test": {"planner": {"kind": "ab_test", "size": 20}},
    }
    results = abm.run(scenario(variants=variants, record=[]), tmp_path / "out", 1)
    pooled = results.pooled.set_index(["variant", "metric"])
    assert pooled["mean"]["first", "regret"] == pytest.approx(200 * 0.2 / 2)
    assert pooled["mean"]["first", "saved"] == pytest.approx(200 * (0.15 - 0.1))
    rewards = results.records("first").groupby("replication")["reward"].mean()
    assert pooled["stderr"]["first", "reward"] == pytest.approx(rewards.sem())
    reach = pooled["tests_high"]["first", "regret"] - 20
    assert reach == pytest.approx(12.7062 * np.std([40, 0], ddof=1) / 2**0.5, 1e-4)
    page = results.files.report.read_text("utf-8")
    assert all(t in page for t in ("All the tests, pooled", "False winner", "Given a worse arm"))
