"""Tables and DataFrames in whole studies: a sweep's points, and every kind that reads a table."""

import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest

import abm
from abm import InputError
from abm.evaluation.log import Log
from abm.experiment.scenarios.reading import read_study
from tests.support import assert_mean, bandit, finals, setup_of

POINTS = {"planner.epsilon": [0.5, 0.25, 1.0], "rounds": [30, 10, 20]}
COUNTS = {"kind": "table", "arm": "arm", "trials": "n", "successes": "x"}


def swept(points, overrides=None, **keys):
    scenario = bandit(planner={"kind": "epsilon_greedy"}, sweep={"points": points, **keys})
    return [cell.swept for cell in read_study(scenario, overrides or {}).cells]


def test_points_come_from_a_file_a_dataframe_or_lists(tmp_path):
    (path := tmp_path / "p.csv").write_text(
        "My sweep\nplanner.epsilon;rounds\n0,5;30\n0,25;10\n1;20"
    )
    rows = pd.DataFrame(POINTS).to_dict("records")
    for points in (
        path,
        {"path": path, "decimal": ","},
        pd.DataFrame(POINTS),
        pl.DataFrame(POINTS),
        POINTS,
    ):
        assert swept(points) == rows
    assert swept(path, seed=[1, 2]) == [row | {"seed": seed} for row in rows for seed in (1, 2)]
    assert swept(path, {"rounds": 5}) == [{"planner.epsilon": x} for x in (0.5, 0.25, 1)]


def test_points_may_be_names_lists_and_long_seeds():
    columns = {"planner": ["ucb1"], "arms.means": ["[0.1, 0.2]"], "seed": [2**60 + 1]}
    expected = {"planner": "ucb1", "arms.means": [0.1, 0.2], "seed": 2**60 + 1}
    assert swept(pd.DataFrame(columns)) == [expected]


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (pd.DataFrame({"round": [1]}), "sweep.round: "),
        (
            pd.DataFrame({"rounds": [1, None], "seed": 1}),
            "points: .*row 1: column 'rounds' is blank",
        ),
        (
            pd.DataFrame({"planner": ["ucb1", "exp3", "Total"], "rounds": [1, 2, 3]}),
            "row 2: .*total",
        ),
        ({"rounds": [1, 2], "seed": [1]}, "equally long lists"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        swept(points)


def test_a_dataframe_is_fingerprinted_by_what_it_holds(tmp_path):
    frame = pd.DataFrame({"arm": ["a", "b"], "n": [100, 100], "x": [10, 30]})
    scenario = bandit(arms=COUNTS | {"path": frame}, rounds=5, replications=2)
    abm.run(scenario, tmp_path, 1, report=False)
    more = {"replications": 3, "arms.path": frame.copy()}
    assert set(
        abm.run(scenario, tmp_path, 1, overrides=more, report=False).summary["replications"]
    ) == {3}
    frame.loc[0, "x"] = 11
    with pytest.raises(InputError, match="arms"):
        abm.run(scenario | {"replications": 4}, tmp_path, 1, report=False)


def test_arms_from_moments_pay_with_their_own_variance():
    frame = pd.DataFrame({"arm": ["a", "b"], "n": [900, 950], "m": [3.0, -1.0], "s": [1.0, 4.0]})
    arms = {"kind": "table", "path": frame, "arm": "arm", "count": "n", "mean": "m", "sd": "s"}
    for arm, mean, sd in frame[["arm", "m", "s"]].itertuples(index=False):
        keys = {"arms": arms | {"truth": "observed"}, "planner": {"kind": "fixed", "arm": arm}}
        rewards = finals(setup_of("bandit", rounds=1, **keys), 4000)["reward"]
        assert_mean(rewards, mean)
        assert_mean((rewards - mean) ** 2, sd**2)


def market(frame, **keys):
    features = [column for column in frame if column != "price"]
    table = {"kind": "table", "path": frame, "features": features, "value": "price", **keys}
    return setup_of("pricing", rounds=1, market=table).market


def test_no_and_blank_are_categories_beside_other_words():
    frame = pd.DataFrame({"view": ["No"] * 6 + ["Good", "Fair"], "price": np.arange(8) + 10})
    frame["pool"] = ["Good", None, None, "Fair", None, None, None, None]
    found = market(frame)
    assert found.items.shape == (8, 5)
    assert "'view' (3), 'pool' (3)" in " ".join(found.notes())


def test_a_table_that_loses_most_rows_is_refused():
    frame = pd.DataFrame(
        {"area": [1, 5, 3, 4], "garden": [20, None, None, None], "price": [5, 6, 7, 9]}
    )
    with pytest.raises(InputError, match=r"3 of the 4 rows .*3 in 'garden'.*blank = 0"):
        market(frame)
    np.testing.assert_array_equal(market(frame, blank=0).items, market(frame.fillna(0)).items)


def signals(rows, **keys):
    table = {"kind": "table", "path": pd.DataFrame(rows), "rater": 0, "item": 1, "label": 2, **keys}
    return setup_of("peer_prediction", rounds=1, raters="hedge", signals=table).signals


def test_one_crowded_item_does_not_decide_the_joint():
    rows = [(rater, "test question", rater % 2) for rater in range(30)]
    rows += [(rater, f"item {item}", item % 2) for item in range(49) for rater in (0, 1)]
    agreeing, pairs = 2 * 15 * 14, 30 * 29
    assert signals(rows).joint.trace() == pytest.approx((49 + agreeing / pairs) / 50)
    assert "Each item counts alike" in " ".join(signals(rows).notes())
    assert signals(rows, weight="pairs").joint.trace() == pytest.approx(
        (98 + agreeing) / (98 + pairs)
    )


def test_mostly_blank_labels_are_refused():
    rows = [
        (rater, item, rater % 2 if item == 0 else None) for item in range(3) for rater in range(3)
    ]
    with pytest.raises(InputError, match="column 2 is blank in 6 of the 9 rows"):
        signals(rows)
    assert signals(rows, missing=[""]).names == ["0", "1"]


def test_text_features_of_a_log_are_indicators():
    frame = pl.DataFrame({"arm": list("abab"), "reward": [1, 0, 0, 1], "os": ["x", "y", "X", "y"]})
    log = Log.build(
        {"path": frame, "arm": "arm", "reward": "reward", "uniform": True, "features": ["os"]}
    )
    assert log.contexts.tolist() == [[1, -1], [1, 1], [1, -1], [1, 1]]


def test_a_carriage_return_stays_inside_its_cell(tmp_path):
    results = abm.run(
        bandit(variants={"a\rb": {"planner": "random"}}, rounds=2), tmp_path, 1, report=False
    )
    with results.files.summary.open(newline="") as file:
        assert {row[0] for row in list(csv.reader(file))[1:]} == {"a\rb"}
