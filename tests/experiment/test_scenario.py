import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm import InputError
from abm.experiment.scenarios.checkpoints import checkpoints
from abm.experiment.scenarios.reading import read_study
from abm.experiment.scenarios.sources import parse_setting
from tests.support import bandit

TWO = {"eps": {"planner": {"kind": "epsilon_greedy"}}, "ucb": {"planner": {"kind": "ucb1"}}}
GAUSSIAN = {"kind": "gaussian", "means": [0, 1]}


def points(scenario, **overrides):
    return [(cell.variant, cell.swept) for cell in read_study(scenario, overrides).cells]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"round": 5}, "round: unknown key; did you mean 'rounds'"),
        ({"model": "bandits"}, "model: unknown model 'bandits'; did you mean 'bandit'"),
        ({"planner": {"kind": "UCB"}}, "planner.kind: .*did you mean 'ucb1'"),
        ({"planner": 3}, "planner: should be a table"),
        (
            {"variants": {"a": {"planner": {"kind": "exp3", "gama": 1}}}},
            "variants.a.planner.gama: ",
        ),
        ({"variants": {"a": {"kind": "ucb1"}}}, "variants.a.kind: unknown key"),
        ({"variants": {"a": {}}}, "planner: is missing"),
        ({"variants": TWO, "planner": {"kind": "nope"}}, "planner.kind: unknown planner"),
        (
            {"arms": {"kind": "bernoulli", "means": [0.5, 1.3]}},
            r"arms.means\[1\]: 1.3 is not a prob",
        ),
        ({"arms": {"kind": "gaussian", "means": [float("nan")]}}, r"arms.means\[0\]: .*finite"),
        ({"arms": {"kind": "bernoulli"}}, "arms: give either means or priors"),
        ({"arms": {"kind": "bernoulli", "means": []}}, "arms.means: .*at least 1"),
        ({"arms": {"kind": "table", "path": "no.csv", "arm": 0}}, "arms.path: there is no file"),
        ({"rounds": 0}, "rounds: should be greater than or equal to 1"),
        ({"rounds": True}, "rounds: should be a number"),
        ({"rounds": 2.5}, "rounds: should be a valid integer"),
        ({"rounds": 10**12}, "rounds: should be less than"),
        ({"seed": -1}, "seed: should be greater"),
        ({"record": [5, 201]}, "record: round 201 is after the last"),
        ({"record": [0]}, "record: should be"),
        ({"sweep": {"planner.epsilo": [0.1]}, "variants": TWO}, "did you mean 'planner.epsilon'"),
        (
            {"sweep": {"planner.epsilon": [0, 2]}, "variants": TWO},
            "sweep.planner.epsilon: .* 2 is not",
        ),
        ({"sweep": {"rounds": 5}}, "sweep.rounds: should be a list"),
        ({"sweep": {"rounds": [5, 5]}}, "lists 5 twice"),
        ({"sweep": {"replications": [1, 2]}}, "the output has a column of that name"),
        ({"sweep": {"rounds": {"low": 1, "high": 5}}}, "this range has no points"),
        ({"sweep": {"rounds": range(1, 1001), "seed": range(1000)}}, "above the limit"),
        ({"rounds": 10**9, "replications": 10**6, "record": "all"}, "records need up to"),
    ],
)
def test_bad_input_names_the_place_and_writes_nothing(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        abm.run(bandit(**keys), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_batch_too_large_for_memory_is_refused(tmp_path):
    scenario = bandit(
        arms={"kind": "bernoulli", "means": [0.5] * 5000}, replications=10**7, record=[]
    )
    with pytest.raises(InputError, match=r"of memory.*lower --batch-size"):
        abm.run(scenario, tmp_path, batch_size=10**7)


def test_a_swept_key_applies_to_the_variants_that_have_it():
    results = abm.run(bandit(variants=TWO, sweep={"planner": {"epsilon": [0, 0.5]}}), workers=1)
    regret = results.summary.query("metric == 'regret'")
    assert regret["variant"].tolist() == ["eps", "eps", "ucb"]
    np.testing.assert_array_equal(regret["planner.epsilon"], [0, 0.5, np.nan])
    assert len({pq.read_schema(path).to_string() for path in results.files.records.iterdir()}) == 1
    pd.testing.assert_frame_equal(pd.read_parquet(results.files.records), results.records())


def test_whole_tables_and_lists_are_swept():
    means = [[0.25], [0.5, 0.5]]
    sweep = {"arms.means": means, "planner": [{"kind": "ucb1"}, {"kind": "exp3", "gamma": 0.2}]}
    arms = {"kind": "deterministic"}
    last = abm.run(bandit(arms=arms, sweep=sweep, replications=3), workers=1).records(rounds=200)
    assert len(last) == 12
    assert last["reward"].tolist() == [200 * json.loads(text)[0] for text in last["arms.means"]]
    assert [json.loads(text) for text in last["planner"].unique()] == sweep["planner"]


def test_keys_reach_into_lists_and_follow_a_swept_kind():
    arms = {"kind": "bernoulli", "priors": [{"kind": "beta", "a": 1, "b": 1}] * 2}
    cell = read_study(bandit(arms=arms, sweep={"arms.priors.1.a": [7]}), {}).cells[0]
    assert [prior.a for prior in cell.setup.arms.priors] == [1, 7]
    sweep = {"planner.epsilon": [0.1, 0.2], "planner.kind": ["ucb1", "epsilon_greedy"]}
    assert len(points(bandit(sweep=sweep))) == 3


def test_the_kind_of_a_part_that_is_left_out_is_swept():
    signals = {"kind": "joint", "matrix": [[0.4, 0.1], [0.1, 0.4]]}
    scenario = {"model": "peer_prediction", "rounds": 5, "signals": signals, "raters": "hedge"}
    cells = read_study(
        {**scenario, "sweep": {"mechanism.kind": ["dmi", "output_agreement"]}}, {}
    ).cells
    assert [cell.setup.mechanism.kind for cell in cells] == ["dmi", "output_agreement"]


def test_ranges_and_samples():
    sweep = {"arms.sd": {"low": 0.1, "high": 10, "count": 3, "log": True}}
    assert [p["arms.sd"] for _, p in points(bandit(arms=GAUSSIAN, sweep=sweep))] == [0.1, 1, 10]
    for kind in ("latin_hypercube", "sobol"):
        sweep = {
            "arms.sd": {"low": 1, "high": 17},
            "rounds": {"low": 1, "high": 16, "integer": True},
            "seed": [1, 2],
            "sample": {"kind": kind, "points": 16},
        }
        drawn = [p for _, p in points(bandit(arms=GAUSSIAN, sweep=sweep)) if p["seed"] == 2]
        assert sorted(int(p["arms.sd"]) for p in drawn) == list(range(1, 17))
        assert sorted(p["rounds"] for p in drawn) == list(range(1, 17))


def test_an_override_reaches_every_variant_that_has_the_key_and_ends_its_sweep():
    scenario = bandit(variants=TWO, sweep={"planner.epsilon": [0, 1]})
    before = json.dumps(scenario)
    first, _ = read_study(scenario, {"planner.epsilon": 0.3, "rounds": 7}).cells
    assert (first.setup.planner.epsilon, first.setup.rounds) == (0.3, 7)
    cells = read_study(scenario, {"variants.ucb.planner.kind": "exp3", "sweep.rounds": [9]}).cells
    assert (cells[-1].setup.planner.kind, cells[-1].setup.rounds) == ("exp3", 9)
    assert json.dumps(scenario) == before
    nested = points(scenario, **{"sweep.planner": {"epsilon": [0.5]}})
    assert nested == [("eps", {"planner.epsilon": 0.5}), ("ucb", {})]
    with pytest.raises(InputError, match=r"did you mean 'planner\.epsilon'"):
        read_study(scenario, {"planner.epsilom": 0.3})
    with pytest.raises(InputError, match="would undo it"):
        read_study(bandit(sweep={"arms": [GAUSSIAN]}), {"arms.means": [1]})


def test_paths_start_at_the_scenario_and_the_stored_scenario_runs_again(tmp_path):
    (tmp_path / "t.csv").write_text("a,1\nb,0\nb,1\n")
    arms = 'arms = { kind = "table", path = "t.csv", arm = 0, reward = 1 }'
    (tmp_path / "s.toml").write_text(f'model = "bandit"\nrounds = 9\nplanner = "ucb1"\n{arms}')
    results = abm.run(tmp_path / "s.toml", workers=1)
    assert abm.run(results.scenario, workers=1).records().equals(results.records())
    assert list(results.manifest["inputs"]) == [str(tmp_path / "t.csv")]


def test_the_last_round_is_always_recorded():
    scenario = bandit(arms={"kind": "deterministic", "means": [1]}, rounds=103, record=10)
    records = abm.run({**scenario, "replications": 1}, workers=1).records()
    assert records["round"].tolist() == records["reward"].tolist() == [*range(10, 101, 10), 103]


@given(st.integers(1, 10**9))
def test_default_checkpoints_rise_and_are_about_a_hundred(rounds):
    every = [*checkpoints(None, rounds), rounds]
    assert every == sorted(set(every))
    assert every[0] == 1
    assert min(rounds, 100) <= len(every) <= 125


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("planner = thompson", 'put text in quotes, as in planner = "thompson"'),
        ("planner = { kind = ucb1 }", 'as in kind = "ucb1"'),
        ('planner = { kind = "epsilon_greedy", epsilon = [0.1, 0.2] }', 'sweep."planner.epsilon"'),
        ("planner" + ".inner" * 600 + " = 1", "nested more than 40 deep"),
        ("planner = " + "{ inner = " * 600 + "1" + " }" * 600, "nested more than 40 deep"),
        ('sweep."planner' + ".a" * 3000 + '" = [1]', "nested more than 40 deep"),
        ("seed = " + "9" * 5000, "over 300 digits"),
        ("seed = 0x" + "f" * 5000, "seed: a whole number has over 300 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_in_a_file_gets_one_line_with_its_fix(tmp_path, line, message):
    head = 'model = "bandit"\nrounds = 5\narms = { kind = "bernoulli", means = [0.5] }\n'
    (tmp_path / "ok.toml").write_text(head + line)
    with pytest.raises(InputError, match=message) as caught:
        read_study(tmp_path / "ok.toml", {})
    assert len(str(caught.value)) < 400
    with pytest.raises(InputError, match=r"did you mean '.*ok\.toml'"):
        read_study(tmp_path / "ok", {})


@pytest.mark.parametrize("overrides", [{"sweep.planner.epsilon": [0.2]}, {"planner.epsilon": 0.2}])
def test_variants_that_would_become_the_same_are_refused(overrides):
    variants = {
        "usual": {"planner": "epsilon_greedy"},
        "bold": {"planner": {"kind": "epsilon_greedy", "epsilon": 0.5}},
    }
    with pytest.raises(InputError, match="'usual' and 'bold' differ only in a key that is swept"):
        read_study(bandit(variants=variants), overrides)


@pytest.mark.parametrize("later", [{"planner": "epsilon_greedy"}, {"sweep.planner": ["ucb1"]}])
def test_an_override_is_not_undone_by_a_later_one(later):
    with pytest.raises(InputError, match="after it would undo it"):
        read_study(bandit(planner="epsilon_greedy"), {"planner.epsilon": 0.4, **later})


def test_pythons_false_is_not_text():
    assert [parse_setting(f"a={x}")[1] for x in ("False", "TRUE", '"False"')] == [
        False,
        True,
        "False",
    ]


def test_a_range_meets_zero_exactly_and_equal_points_run_once():
    sweep = {"arms.means.0": {"low": -0.3, "high": 0.1, "count": 5}}
    assert points(bandit(arms=GAUSSIAN, sweep=sweep))[3][1] == {"arms.means.0": 0}
    assert len(points(bandit(arms=GAUSSIAN, sweep={"points": {"arms.sd": [1, 1.0, 2]}}))) == 2
