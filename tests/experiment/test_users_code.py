"""Users' own classes, in this process. Ray's side of them is in test_ray.py."""

import dataclasses
import math
import random

import numpy as np
import pandas as pd
import pytest

import abm
from abm import InputError, RunError
from abm.core.setup import Metric
from abm.experiment.running.conformance import scenario_for
from abm.models.bandit.planners import TallyPolicy
from tests.support import assert_conforms, assert_mean, bandit, command, finals, setup_of

ARMS = {"kind": "bernoulli", "means": [0.6, 0.75, 0.85]}
FILE = """
class Stay:
    metrics = ["seen"]

    def __init__(self, arms, arm: int = 0):
        self.arm, self.seen = arm, 0

    def recommend(self, round):
        return self.arm

    def observe(self, arm, reward):
        self.seen += 1
"""
SCENARIO = """
model = "bandit"
rounds = 1000
replications = 2
arms = { kind = "bernoulli", means = [0.9, 0.1] }
planner.kind = "mine.py:Stay"
sweep."planner.arm" = [0, 1]
"""


class PlainUcb:
    def __init__(self, arms, random):
        self.pulls, self.wins, self.random = [0] * arms, [0.0] * arms, random

    def recommend(self, round):
        index = [
            w / n + math.sqrt(2 * math.log(round - 1) / n) if n else math.inf
            for w, n in zip(self.wins, self.pulls, strict=True)
        ]
        return self.random.choice([a for a, value in enumerate(index) if value == max(index)])

    def observe(self, arm, reward):
        self.pulls[arm] += 1
        self.wins[arm] += reward


class Idle:
    def observe(self, arm, reward):
        pass


class Moves(Idle):
    def __init__(self, move):
        self.move = move

    def recommend(self, round):
        return self.move if round == 7 else 0


class Global(Idle):
    def recommend(self, round):
        return random.randrange(3)


class Counting(TallyPolicy):
    def recommend(self, round):
        return self.choice

    def metrics(self):
        return [Metric("updates", "Updates")]

    def measure(self):
        return {"updates": self.pulls.sum(axis=0)}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mine.py").write_text(FILE)
    (tmp_path / "s.toml").write_text(SCENARIO)
    return tmp_path


def test_a_plain_ucb_agrees_with_ours():
    ours = finals(setup_of("bandit", rounds=300, arms=ARMS, planner="ucb1"), 20_000)["regret"]
    plain = finals(setup_of("bandit", rounds=300, arms=ARMS, planner=PlainUcb), 300)["regret"]
    assert_mean(plain, ours.mean(), ours.std() / math.sqrt(len(ours)))


def test_a_plain_class_conforms():
    assert_conforms(setup_of("bandit", rounds=30, arms=ARMS, planner=PlainUcb), 10)


def test_a_plain_class_may_name_its_arguments_as_it_likes():
    class Named(Idle):
        def __init__(self, start: int = 0, metrics=0, copy=0, _user=0, model_config=0):
            self.arm = start + metrics + copy + _user + model_config

        def recommend(self, round):
            return self.arm

    planner = {"kind": Named, "metrics": 1, "_user": 1, "model_config": -1}
    results = abm.run(bandit(planner=planner, sweep={"planner.start": [0, 1]}), workers=1)
    assert [cell.final("regret")[0] for cell in results.cells] == pytest.approx([20, 0])
    with pytest.raises(InputError, match=r"planner\.start: should be a valid integer"):
        abm.run(bandit(planner={"kind": Named, "start": "a"}))


def test_a_file_is_swept_and_its_metric_recorded(project):
    summary = abm.run(project / "s.toml", workers=1).summary.set_index(["metric", "planner.arm"])
    assert summary["mean"]["regret"].tolist() == pytest.approx([0, 800])
    assert summary["mean"]["seen"].tolist() == [1000, 1000]


def test_loading_never_runs_code_and_changed_code_is_refused(project):
    abm.run(project / "s.toml", project / "out", 1, report=False)
    (project / "mine.py").write_text(FILE.replace("+= 1", "+= 2"))
    with pytest.raises(InputError, match=r"the code of mine\.py has changed"):
        abm.run(project / "s.toml", project / "out", 1)
    (project / "mine.py").write_text("raise SystemExit('this ran')")
    assert command("report", project / "out").returncode == 0


def test_a_changed_object_among_the_parameters_is_refused(tmp_path):
    class Holds(Idle):
        def __init__(self, data):
            pass

        def recommend(self, round):
            return 0

    data = pd.Series(np.zeros(1000))
    abm.run(bandit(planner={"kind": Holds, "data": data}), tmp_path, 1, report=False)
    data[500] = 1
    with pytest.raises(InputError, match=r"planner\.data was"):
        abm.run(bandit(planner={"kind": Holds, "data": data}), tmp_path, 1)


def test_a_report_never_runs_the_code_of_a_prior(tmp_path):
    file = tmp_path / "prior.py"
    file.write_text("from abm.core.distributions import Uniform\nclass Mine(Uniform): pass")
    arms = {"kind": "bernoulli", "priors": [f"{file}:Mine"] * 2}
    abm.run(bandit(arms=arms, planner="ucb1"), tmp_path / "out", 1, report=False)
    file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    assert abm.load(tmp_path / "out").report().exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class Stay:\n    x = 1 / 0", "mine.py, line 2 cannot be loaded: ZeroDivisionError"),
        ("class Stay(:", "SyntaxError.*line 1"),
        ("class Stays: pass", "no class Stay; did you mean 'Stays'"),
        ("class Stay: pass", "Stay has no method recommend"),
    ],
)
def test_a_broken_file_is_bad_input(project, text, message):
    (project / "mine.py").write_text(text)
    with pytest.raises(InputError, match=message):
        abm.run(project / "s.toml")


@pytest.mark.parametrize("move", [3, -1, 1.5, None, "a", 2**40])
def test_an_illegal_move_names_the_class_and_the_round(move):
    with pytest.raises(RunError, match=r"Moves.recommend returned .* in round 7.*from 0 to 2"):
        abm.run(bandit(planner={"kind": Moves, "move": move}), workers=1)


def test_the_global_generator_is_refused_and_left_alone():
    before = random.getstate()
    with pytest.raises(RunError, match="global random generator"):
        abm.run(bandit(planner=Global), workers=1)
    assert random.getstate() == before


def test_a_vectorised_policy_adds_a_metric_that_others_leave_null():
    variants = {"mine": {"planner": Counting()}, "ours": {"planner": "ucb1"}}
    records = abm.run(bandit(variants=variants), workers=1, batch_size=7).records()
    mine = records["variant"] == "mine"
    assert np.array_equal(records["updates"][mine], records["round"][mine])
    assert records["updates"][~mine].isna().all()


class Watcher:
    metrics = ("arrived", "first_heard")

    def __init__(self):
        self.arrived = self.first_heard = 0

    def recommend(self, round, available):
        self.first_heard = self.first_heard or (round if self.arrived else 0)
        return available[-1]

    def observe(self, arm, reward):
        self.arrived += 1


def test_a_plain_planner_hears_late_rewards_when_they_arrive():
    records = finals(setup_of("bandit", rounds=200, arms={**ARMS, "delay": 50}, planner=Watcher), 3)
    assert (set(records["first_heard"]), set(records["arrived"])) == ({52}, {150})


class Looks(Idle):
    def recommend(self, round, context):
        return int(context[-1] > 0)


def test_a_plain_planner_must_ask_for_the_context():
    arms = {"kind": "linear", "count": 2, "dimension": 3}
    assert_conforms(setup_of("bandit", rounds=20, arms=arms, planner=Looks), 8)
    with pytest.raises(InputError, match="cannot handle contexts"):
        setup_of("bandit", rounds=20, arms=arms, planner=PlainUcb)


class Shares(Idle):
    calls = []  # noqa: RUF012

    def recommend(self, round):
        self.calls.append(round)
        return len(self.calls) % 3


class Truthful:
    def choose(self, round):
        return [0, 1]

    def observe(self, signal, payoffs):
        pass


class Follower(Truthful):
    def choose(self, round, recommended):
        return recommended


def test_a_class_is_checked_in_the_model_that_it_was_written_for():
    assert scenario_for(Truthful)["raters"] is Truthful
    assert scenario_for(Follower)["consumer"] is Follower


def test_the_conformance_check_finds_shared_state():
    abm.check(bandit(planner=PlainUcb))
    with pytest.raises(RunError, match="must not share state"):
        abm.check(bandit(planner=Shares))


class Seeded(Idle):
    def __init__(self, seed=42):
        self.arm = np.random.RandomState(seed).randint(3)

    def recommend(self, round):
        return self.arm


def test_a_class_that_takes_a_seed_gets_another_in_each_replication():
    class Heir(Seeded):
        def __init__(self, **keys):
            super().__init__(**keys)

    for planner in Seeded, Heir:
        setup = setup_of("bandit", rounds=1, arms=ARMS, planner=planner)
        best = finals(setup, 300)["best_arm"]
        assert_mean(best, 1 / 3)


def test_defaults_that_only_mark_an_argument_as_left_out_stay_so():
    unset = object()

    @dataclasses.dataclass
    class Marked(Idle):
        metrics = ("right",)
        bonus: object = unset
        seen: list = dataclasses.field(default_factory=list)

        def __post_init__(self):
            self.right = self.bonus is unset and self.seen == []

        def recommend(self, round):
            return 0

    assert finals(setup_of("bandit", rounds=1, arms=ARMS, planner=Marked), 2)["right"].all()


def test_an_argument_with_the_name_of_a_key_of_its_family_is_given_or_refused():
    class Watcher(Idle):
        metrics = ("sees",)

        def __init__(self, sees=1, count=0):
            self.sees = sees

        def choose(self, round, recommended):
            return recommended

    consumer = {"kind": Watcher, "sees": 3}
    setup = setup_of("bandit", rounds=1, arms=ARMS, planner="ucb1", consumer=consumer)
    assert finals(setup, 1)["sees"] == 3
    signals = {"kind": "joint", "matrix": [[0.4, 0.1], [0.1, 0.4]]}
    with pytest.raises(InputError, match="argument count would hide"):
        setup_of("peer_prediction", rounds=1, signals=signals, raters=Watcher)


def test_every_swept_class_is_checked():
    with pytest.raises(RunError, match="global random generator"):
        abm.check(bandit(sweep={"planner": [Global, "ucb1"]}))
