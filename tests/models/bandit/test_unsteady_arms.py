"""Late rewards, moving means, and arms that come and go."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm import InputError
from abm.experiment.running.batch import play
from abm.learners import Policy, Thompson
from tests.support import assert_mean, finals, setup_of

RATES = {"kind": "bernoulli", "means": [0.2, 0.5, 0.7]}
LEARNERS = ["greedy", "ucb1", "kl_ucb", "thompson", "moss", "imed", "lin_ucb", "linear_thompson"]
LEARNERS += ["sliding_window_ucb", "discounted_thompson", "restarting_ucb", "epsilon_greedy"]


def model_of(planner, rounds, replications=1, base=RATES, **arms):
    return setup_of("bandit", rounds=rounds, arms=base | arms, planner=planner).model(replications)


def choices(model):
    """Every pull, as (round, replication)."""
    pulls = []
    while model.running:
        model.step()
        pulls.append(model.consumer.arm.copy())
    return np.array(pulls)


class Listener(Policy):
    """Pulls the arms in turn, and keeps all that it hears."""

    handles = ("delay",)

    def start(self, problem, streams):
        super().start(problem, streams)
        self.heard = []

    def recommend(self, round):
        self.round, self.choice[:] = round, round % self.problem.arms
        return self.choice

    def observe(self, arm, reward):
        self.heard += [(self.round, r, a, reward[r], 0) for r, a in enumerate(arm)]

    def receive(self, news):
        self.heard += [(self.round, *each) for each in zip(*news, strict=True)]


def heard(rounds, replications, **timing):
    """Rows of (round of arrival, replication, arm, reward, age)."""
    model = model_of(Listener, rounds, replications, kind="gaussian", **timing)
    choices(model)
    return np.array(model.planner.policy.heard).reshape(-1, 5)


@given(st.integers(0, 35), st.integers(1, 35), st.booleans())
def test_each_reward_arrives_once_in_the_first_batch_after_its_delay(delay, batch, drawn):
    expected = heard(30, 3)
    due = np.ceil((expected[:, 0] + delay) / batch) * batch
    expected[:, 4], expected[:, 0] = due - expected[:, 0], due
    delay = {"kind": "discrete", "values": [delay], "probs": [1]} if drawn else delay
    np.testing.assert_array_equal(heard(30, 3, delay=delay, batch=batch), expected[due <= 30])


@pytest.mark.parametrize("replications", [1, 20])
def test_random_delays_have_their_law_and_lose_nothing(replications):
    rounds = 4000 // replications
    prompt = heard(rounds, replications)
    late = heard(rounds, replications, delay={"kind": "uniform", "low": 1, "high": 40})
    late[:, 0] -= late[:, 4]
    late = late[np.lexsort((late[:, 1], late[:, 0]))][: (rounds - 40) * replications]
    np.testing.assert_array_equal(late[:, :4], prompt[: len(late), :4])
    assert set(late[:, 4]) == set(range(1, 41))
    assert_mean(late[:, 4], 20.5)


def test_a_discrete_delay_has_its_chances():
    delay = {"kind": "discrete", "values": [0, 3, 500], "probs": [0.5, 0.3, 0.2]}
    late = heard(200, 9, delay=delay)
    assert set(late[:, 4]) == {0, 3}
    assert_mean(late[:, 4] == 3, 3 / 8)
    assert len(late) == pytest.approx(0.8 * 1800, abs=4 * 17)


def test_with_delay_50_the_first_reward_counts_in_round_52():
    model = model_of("greedy", 200, 50, kind="deterministic", means=[0, 1], delay=50)
    seen = []
    while model.running:
        seen.append(model.planner.policy.pulls.sum(axis=0).max())
        model.step()
    assert (seen[50], seen[51]) == (0, 1)  # before rounds 51 and 52
    assert (model.planner.policy.pulls.sum(axis=0) == 150).all()
    np.testing.assert_array_equal(model.nature.regret, 200 - model.nature.earned)


def test_no_delay_is_the_default():
    plain, zero = model_of("ucb1", 50, 5), model_of("ucb1", 50, 5, delay=0, batch=1)
    np.testing.assert_array_equal(choices(plain), choices(zero))


@pytest.mark.parametrize("planner", LEARNERS)
def test_an_arm_without_rewards_gets_an_even_share_and_absent_ones_none(planner):
    events = {"arrivals": [{"arm": 2, "round": 301}], "retirements": [{"arm": 0, "round": 501}]}
    pulls = choices(model_of(planner, 600, 60, means=[0.01, 0.02, 0.01], delay=150, **events))
    assert not (pulls[:300] == 2).any()
    assert not (pulls[500:] == 0).any()
    assert_mean(pulls[0], 0.5)
    assert_mean((pulls[:150] == 0).mean(axis=0), 0.5)
    assert_mean((pulls[300:450] == 2).mean(axis=0), 1 / 3)


def test_regret_is_against_the_best_arm_on_offer():
    events = {"arrivals": [{"arm": 2, "round": 11}], "retirements": [{"arm": 2, "round": 31}]}
    setup = setup_of("bandit", rounds=40, arms=RATES | events, planner="random")
    records = finals(setup, 2000)
    assert_mean(records["regret"], 20 * 0.15 + 20 * 0.7 / 3)
    assert_mean(records["worse_pulls"], 20 / 2 + 20 * 2 / 3)


def test_changes_take_effect_in_their_round():
    changes = [{"round": 3, "means": [2, 1]}, {"round": 5, "means": [-2, 1], "over": 4}]
    arms = {"kind": "deterministic", "means": [0, 1], "changes": changes}
    setup = setup_of("bandit", rounds=9, arms=arms, planner={"kind": "fixed", "arm": 0})
    records = play(setup, range(1), "all").records
    assert np.diff(records["reward"], prepend=0).tolist() == [0, 0, 2, 2, 1, 0, -1, -2, -2]
    assert np.diff(records["regret"], prepend=0).tolist() == [1, 1, 0, 0, 0, 1, 2, 3, 3]
    assert (setup.problem.low, setup.problem.high) == (-2, 2)


def test_means_that_cross_are_both_best():
    changes = [{"round": 2, "means": [12, 9], "over": 12}]
    arms = {"kind": "deterministic", "means": [2, 5], "changes": changes}
    for arm in (0, 1):
        setup = setup_of("bandit", rounds=13, arms=arms, planner={"kind": "fixed", "arm": arm})
        assert play(setup, range(1), "all").records["best_arm"][6] == 1


def test_drift_is_a_random_walk_that_keeps_rates_possible():
    free = model_of("random", 101, 2000, kind="gaussian", means=[0, 5], drift=0.1)
    walled = model_of("random", 101, 2000, means=[0, 1], drift=0.02)
    choices(free), choices(walled)
    steps = free.nature.means - [[0], [5]]
    assert_mean(steps.ravel() ** 2, 1)
    assert_mean(steps[0] * steps[1], 0)
    assert_mean(np.abs(walled.nature.means[0]), 0.2 * np.sqrt(2 / np.pi))  # a folded normal
    assert 0 <= walled.nature.means.min() < walled.nature.means.max() <= 1


def test_planners_that_forget_recover_from_a_change():
    results = abm.run("changing_arms", workers=1, overrides={"replications": 40, "record": []})
    final = results.summary.pivot(index="variant", columns="metric", values="mean")
    aware = final.drop("thompson")
    assert len(aware) == 3
    assert (aware["regret"] < final["regret"]["thompson"] / 3).all()
    assert (aware["best_arm"] > 0.75).all()


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ({"delay": -1}, r"arms.delay: a delay cannot be -1"),
        ({"delay": 1.5}, r"arms.delay: a delay cannot be 1.5"),
        ({"delay": "-5"}, r"arms.delay: a delay cannot be -5"),  # a quoted number is a number
        ({"delay": True}, r"arms.delay: should be a number or a distribution"),
        ({"delay": {"kind": "uniform", "low": -1, "high": 3}}, r"arms.delay: .* cannot be -1"),
        ({"delay": {"kind": "normal"}}, r"arms.delay.kind: .* uniform or discrete"),
        ({"batch": 0}, r"arms.batch"),
        ({"changes": [{"round": 101, "means": [0, 0, 0]}]}, r"changes\[0\].round: .* horizon"),
        ({"changes": [{"round": 0, "means": [0, 0, 0]}]}, r"changes\[0\].round: .* horizon"),
        ({"changes": [{"round": 99, "means": [0, 0, 0], "over": 5}]}, r"changes\[0\].over"),
        ({"changes": [{"round": 5, "means": [0, 0]}]}, r"changes\[0\].means: .* 3 arms"),
        ({"changes": [{"round": 5, "means": [0, 2, 0]}]}, r"means\[1\]: 2 is not a probability"),
        ({"changes": [{"round": 5, "means": [0, 0, 0]}] * 2}, r"changes\[1\].round: .* in order"),
        ({"arrivals": [{"arm": 3, "round": 5}]}, r"arrivals\[0\].arm: there is no arm 3"),
        ({"arrivals": [{"arm": 1, "round": 500}]}, r"arrivals\[0\].round: .* horizon"),
        ({"retirements": [{"arm": a, "round": 9} for a in range(3)]}, "no arm .* in round 9"),
        ({"retirements": [{"arm": 0, "round": 1}]}, "never on offer"),
    ],
)
def test_bad_arms_are_refused(arms, message):
    with pytest.raises(InputError, match=message):
        model_of("thompson", 100, **arms)


class OwnObserver(Thompson):
    def observe(self, arm, reward):
        super().observe(arm, 1 - reward)


@pytest.mark.parametrize(
    ("planner", "arms", "message"),
    [
        ("bayes_optimal", {"batch": 5}, "delayed or come in batches"),
        (OwnObserver, {"delay": 5}, "delayed or come in batches"),
        ("ab_test", {"arrivals": [{"arm": 0, "round": 5}]}, "arrive or retire"),
    ],
)
def test_a_planner_refuses_what_it_cannot_handle(planner, arms, message):
    with pytest.raises(InputError, match=f"planner.kind: .* cannot handle .*{message}"):
        model_of(planner, 100, **arms)
