"""Each index rule against the same rule written out slowly, on the history that it really met."""

import functools
import math

import numpy as np
import pytest
from scipy import special

from abm import InputError
from abm.core.streams import Streams
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners import Policy
from tests.support import assert_mean, finals, setup_of

RATES = {"kind": "bernoulli", "means": [0.3, 0.5, 0.6]}
NOISY = {"kind": "gaussian", "means": [-1, 0, 0.5], "sd": 2}
ROUNDS = 150


def histories(planner, arms, rounds=ROUNDS, replications=3):
    """The model, and the arms, rewards and contexts, each with the replication first."""
    model = setup_of("bandit", rounds=rounds, arms=arms, planner=planner).model(replications)
    seen = []
    while model.running:
        model.step()
        now = model.consumer.arm, model.nature.reward, model.planner.policy.context.T
        seen.append([each.copy() for each in now])
    return model, *(np.stack(each, axis=1) for each in zip(*seen, strict=True))


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


def moss(n, mean, t, sd):
    return mean + (2 * sd or 1) * np.sqrt(np.maximum(np.log(ROUNDS / 3 / n), 0) / n)


def imed(n, mean, t, sd):
    gap = (mean.max() - mean) ** 2 / (2 * sd**2) if sd else kl(mean, mean.max())
    return -(n * gap + np.log(n))


def windowed(n, mean, t, sd):
    return mean + (2 * sd or 1) * np.sqrt(0.6 * math.log(min(t, 20)) / n)


def ucb1(n, mean, t, sd):
    return mean + (2 * sd or 1) * np.sqrt(2 * math.log(t) / n)


@pytest.mark.parametrize("delay", [0, 7])
@pytest.mark.parametrize("arms", [RATES, NOISY], ids=["bernoulli", "gaussian"])
@pytest.mark.parametrize(
    ("planner", "index", "window"),
    [
        ("moss", moss, ROUNDS),
        ("imed", imed, ROUNDS),
        ("ucb1", ucb1, ROUNDS),
        ({"kind": "sliding_window_ucb", "window": 20}, windowed, 20),
    ],
)
def test_the_highest_index_is_chosen(planner, index, window, arms, delay):
    _, pulls, rewards, _ = histories(planner, arms | {"delay": delay})
    checked = 0
    for arm, reward in zip(pulls, rewards, strict=True):
        for t in range(delay + 1, ROUNDS):
            known = slice(max(0, t - delay - window), t - delay)
            n = np.bincount(arm[known], minlength=3)
            if n.all():
                values = index(n, np.bincount(arm[known], reward[known]) / n, t, arms.get("sd", 0))
                assert values[arm[t]] >= values.max() - 1e-6
                checked += 1
            elif not delay:
                assert n[arm[t]] == 0
    assert checked > ROUNDS


def test_discounting_weighs_a_reward_by_its_age():
    model, pulls, rewards, _ = histories({"kind": "discounted_thompson", "discount": 0.9}, RATES)
    weights, policy = 0.9 ** np.arange(ROUNDS)[::-1], model.planner.policy
    np.testing.assert_allclose(policy.pulls[:, 0], np.bincount(pulls[0], weights))
    np.testing.assert_allclose(policy.totals[:, 0], np.bincount(pulls[0], weights * rewards[0]))


def test_late_exp3_weighs_a_reward_by_the_chance_at_its_pull():
    arms = RATES | {"delay": 4}
    model = setup_of("bandit", rounds=60, arms=arms, planner={"kind": "exp3", "gamma": 0.3}).model()
    logs, credits = np.zeros(3), []
    while model.running:
        model.step()
        chances = 0.7 * special.softmax(logs) + 0.1
        arm = model.consumer.arm[0]
        credits.append((arm, 0.1 * model.nature.reward[0] / chances[arm]))
        if len(credits) > 4:
            logs[credits[-5][0]] += credits[-5][1]
    np.testing.assert_allclose(model.planner.policy.logs[0], logs)


def first_alarm(rewards, risk):
    """When the likelihood-ratio test over every split first finds a change."""
    sums = np.cumsum(rewards)
    for n in range(2, len(rewards) + 1):
        s, mean = np.arange(1, n), sums[n - 1] / n
        early, late = sums[: n - 1] / s, (sums[n - 1] - sums[: n - 1]) / (n - s)
        if (s * kl(early, mean) + (n - s) * kl(late, mean)).max() > math.log(n**1.5 / risk):
            return n
    return math.inf


def test_a_restart_comes_soon_after_the_full_test_would_and_never_before():
    arms = {"kind": "bernoulli", "means": [0.8], "changes": [{"round": 300, "means": [0.4]}]}
    planner = {"kind": "restarting_ucb", "risk": 0.01}
    model, _, rewards, _ = histories(planner, arms, 600, 12)
    assert (model.planner.policy.restarts == 1).all()
    restarted = 600 - model.planner.policy.pulls[0]
    waits = restarted - [first_alarm(each, 0.01) for each in rewards]
    assert waits.min() >= 0
    assert waits.mean() < 20


@pytest.mark.parametrize("arms", [RATES, NOISY], ids=["bernoulli", "gaussian"])
def test_steady_arms_are_seldom_restarted(arms):
    planner = {"kind": "restarting_ucb", "risk": 0.05}
    restarts = finals(setup_of("bandit", rounds=1000, arms=arms, planner=planner), 200)["restarts"]
    assert restarts.mean() < 0.05


@pytest.mark.parametrize(
    "planner",
    [{"kind": "sliding_window_ucb", "window": 10**6}, {"kind": "restarting_ucb", "risk": 1e-9}],
    ids=lambda planner: planner["kind"],
)
def test_a_warm_start_longer_than_the_run_is_not_forgotten(planner):
    model, *_ = histories(planner, RATES | {"warm_start": 500}, rounds=10, replications=20)
    assert (model.planner.policy.pulls.sum(axis=0) == 3 * 500 + 10).all()


def test_priors_help_if_right_and_harm_if_wrong():
    def regret(priors):
        arms, planner = RATES | {"means": [0.5, 0.7]}, {"kind": "thompson", "priors": priors}
        return finals(setup_of("bandit", rounds=300, arms=arms, planner=planner), 100)["regret"]

    right = [{"kind": "beta", "a": 25, "b": 25}, {"kind": "beta", "a": 35, "b": 15}]
    assert 2 * regret(right).mean() < regret(None).mean() < regret(right[::-1]).mean() / 2


def test_a_fixed_split_has_its_regret():
    def regret(**keys):
        arms, planner = RATES | {"means": [0.9, 0.1]}, {"kind": "fixed", **keys}
        return finals(setup_of("bandit", rounds=1000, arms=arms, planner=planner), 100)["regret"]

    np.testing.assert_allclose([regret(arm=0), regret(arm=1)], [[0] * 100, [800] * 100])
    assert_mean(regret(shares={"0": 0.75, "1": 0.25}), 200)


def test_the_optimal_trial_is_that_of_brute_force():
    priors = [{"kind": "beta", "a": 3, "b": 2}, {"kind": "beta", "a": 0.5, "b": 0.5}]

    @functools.cache
    def worth(arms, left):
        def after(arm, a, b):
            return max(worth(((a, b), arms[1]) if arm == 0 else (arms[0], (a, b)), left - 1))

        if not left:
            return 0, 0
        return tuple(
            (a * (1 + after(arm, a + 1, b)) + b * after(arm, a, b + 1)) / (a + b)
            for arm, (a, b) in enumerate(arms)
        )

    arms = {"kind": "bernoulli", "priors": priors}
    model, pulls, rewards, _ = histories("bayes_optimal", arms, 12, 100)
    best = max(worth(((3, 2), (0.5, 0.5)), 12))
    assert model.setup.facts()["theory"]["reward"]["values"] == [pytest.approx(best)]
    for history in zip(pulls, rewards, strict=True):
        state = [(3, 2), (0.5, 0.5)]
        for t, (arm, reward) in enumerate(zip(*history, strict=True)):
            values = worth(tuple(state), 12 - t)
            assert values[arm] == pytest.approx(max(values))
            state[arm] = state[arm][0] + reward, state[arm][1] + 1 - reward


def test_the_optimal_trial_breaks_ties_evenly_and_states_its_limit():
    arms = RATES | {"means": [0.1, 0.9]}
    assert_mean(histories("bayes_optimal", arms, 20, 1000)[1][:, 0], 0.5)
    with pytest.raises(InputError, match="limited to 400 rounds"):
        setup_of("bandit", rounds=401, arms=arms, planner="bayes_optimal")


def ridge_fit(x, y, ridge, at):
    """The prediction and its width, by solving the normal equations."""
    matrix = ridge * np.eye(len(at)) + x.T @ x
    return np.linalg.solve(matrix, x.T @ y) @ at, math.sqrt(at @ np.linalg.solve(matrix, at))


@pytest.mark.parametrize("delay", [0, 5])
def test_lin_ucb_is_ridge_regression_plus_its_width(delay):
    arms = {"kind": "linear", "count": 3, "dimension": 6, "delay": delay}
    _, *history = histories({"kind": "lin_ucb", "alpha": 1.5, "ridge": 0.5}, arms, 100, 2)
    for arm, reward, x in zip(*history, strict=True):
        np.testing.assert_allclose(np.linalg.norm(x, axis=1), 1)
        for t in range(10, 100):
            own = [np.flatnonzero(arm[: t - delay] == a) for a in range(3)]
            bounds = np.array([ridge_fit(x[i], reward[i], 0.5, x[t]) for i in own]) @ [1, 1.5]
            assert bounds[arm[t]] >= bounds.max() - 1e-5


def test_linear_arms_pay_their_weights_times_the_context():
    weights = np.array([[1, -2], [0.5, 3]])
    arms = {"kind": "linear", "weights": weights.tolist(), "sd": 0.1}
    model, pulls, rewards, x = histories("random", arms)
    means = (weights[pulls] * x).sum(axis=2)
    assert_mean((rewards - means).ravel() ** 2, 0.01)
    np.testing.assert_allclose(model.nature.regret, ((x @ weights.T).max(axis=2) - means).sum(1))


def trained(planner, x, arm, y, replications):
    """A planner that has met these rows in every replication, and is shown the last again."""
    policy, everyone = Policy.build(planner), np.arange(replications, dtype=np.int32)
    problem = Problem(2, len(x), "gaussian", -math.inf, math.inf, 2.0, dimension=x.shape[1])
    policy.start(problem, Streams(1, range(replications)))
    for row, pulled, paid in zip(x, arm, y, strict=True):
        policy.context = row[:, None].repeat(replications, axis=1)
        policy.pulled(pulls := np.full(replications, pulled, np.int32))
        policy.receive(Feedback(everyone, pulls, np.full(replications, paid), 0 * everyone))
    return policy


def test_linear_thompson_chooses_an_arm_with_its_chance_of_being_best():
    rng = np.random.default_rng(3)
    x, y, arm = rng.normal(size=(12, 3)), rng.normal(size=12), np.arange(12) % 2
    (a, wide), (b, broad) = (ridge_fit(x[arm == k], y[arm == k], 1, x[-1]) for k in (0, 1))
    chosen = trained("linear_thompson", x, arm, y, 20_000).recommend(13)
    assert_mean(chosen, special.ndtr((b - a) / (2 * math.hypot(wide, broad))))


def test_a_copied_feature_does_no_harm():
    rng = np.random.default_rng(4)
    carat = rng.uniform(200, 5000, 5000)
    x, y = np.column_stack([carat, carat, np.ones(5000)]), 7 * carat + rng.normal(size=5000)
    policy = trained({"kind": "lin_ucb", "alpha": 1}, x, [0] * 5000, y, 1)
    policy.recommend(1)
    mean, width = ridge_fit(x[:, 1:] * [2**0.5, 1], y, 1, x[-1, 1:] * [2**0.5, 1])
    assert policy.width[0, 0] == pytest.approx(width, rel=1e-3)
    assert policy.mean[0, 0] - policy.width[0, 0] == pytest.approx(mean, abs=width / 10)


@pytest.mark.parametrize("kind", ["lin_ucb", "linear_thompson"])
@pytest.mark.parametrize(
    "arms",
    [
        {"kind": "linear", "count": 5, "dimension": 1, "sd": 0.1},
        {"kind": "gaussian", "means": [100, 101], "sd": 1},
        {"kind": "deterministic", "means": [100, 101]},
    ],
)
def test_the_default_ridge_keeps_exploring_where_means_dwarf_the_noise(kind, arms):
    setup = setup_of("bandit", rounds=500, arms=arms, planner={"kind": kind})
    assert finals(setup, 200)["best_arm"].mean() > 0.9
