"""Customers' choices, entry and what platforms are told, against closed forms."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm
from abm.core.errors import InputError, RunError
from abm.learners import Policy
from abm.models.competition.customers import CustomerRule
from abm.models.competition.reputation import Reputation
from abm.reports.competition import begin, shares
from abm.results.sampling import Sampling
from abm.results.stats import estimate, widened
from tests.support import assert_conforms, assert_mean, finals, setup_of

ARMS = {"kind": "bernoulli", "means": [0.3, 0.6, 0.5]}


def on_arm(arm, **keys):
    return {"planner": {"kind": "fixed", "arm": arm}, "warm_start": 1, **keys}


def market(platforms, arms=ARMS, rounds=40, **keys):
    return setup_of("competition", rounds=rounds, arms=arms, platforms=platforms, **keys)


def exact(*means):
    return {"kind": "deterministic", "means": list(means)}


class Counter:
    """Pulls arm 1 for its first five customers, and then arm 0."""

    metrics = ("seen",)

    def __init__(self):
        self.seen = 0

    def recommend(self, round):
        assert round == self.seen + 1
        return int(round <= 5)

    def observe(self, arm, reward):
        self.seen += 1


class InTurn(Policy):
    """Takes the round for its own count of customers, so it cannot handle idle rounds."""

    def recommend(self, round):
        return np.full(len(self.choice), round <= 5, np.int32)


class Contrary:
    def pick(self, round, reputations):
        return min(reputations, key=reputations.get)


def test_shares_and_regret_are_those_of_the_markov_chain_of_last_rewards():
    means, noise, rounds = (0.3, 0.6), 0.2, 15
    chances = np.outer([0.7, 0.3], [0.4, 0.6])  # of the two platforms' last rewards
    first, share = noise / 2 + (1 - noise) * np.array([[0.5, 0], [1, 0.5]]), 0
    for _ in range(rounds):
        share += (chances * first).sum() / rounds
        zero, one = (chances * first).sum(axis=0), (chances * (1 - first)).sum(axis=1)
        chances = np.outer([1 - means[0], means[0]], zero) + np.outer(one, [1 - means[1], means[1]])
    setup = market([on_arm(0), on_arm(1)], rounds=rounds, customers={"window": 1, "noise": noise})
    found = finals(setup, 20_000)
    assert_mean(found["share_0"], share)
    assert found["regret"] == pytest.approx(0.3 * rounds * found["share_0"])


def test_soft_max_chooses_by_its_formula():
    arms, soft = exact(0.5, 0.52, 0.49), {"kind": "soft_max"}
    two = finals(market([on_arm(0), on_arm(1)], arms, customers=soft), 2000)
    assert_mean(two["share_0"], 0.1 + 0.8 / (1 + np.exp(50 * 0.02)))
    three = finals(market([on_arm(arm) for arm in range(3)], arms, customers=soft), 2000)
    weights = np.exp(50 * np.array(arms["means"]))
    for number, weight in enumerate(weights / weights.sum()):
        assert_mean(three[f"share_{number}"], 0.2 / 3 + 0.8 * weight)


def test_rounding_does_not_decide_between_equal_platforms():
    platforms = [on_arm(0, warm_start=3), on_arm(0, warm_start=70)]
    shares = finals(market(platforms, exact(0.1), rounds=400), 300)["share_0"]
    assert_mean(shares, 0.5)
    assert_mean((shares - 0.5) ** 2, 0.25 / 400)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=20), st.integers(1, 6))
def test_a_reputation_is_the_mean_of_the_last_rewards(rewards, window):
    reputation = Reputation(window, np.array([1e3]), np.zeros(1), np.zeros(1, np.int32))
    for reward in rewards:
        reputation.add([0], [reward])
    assert reputation.mean[0] == pytest.approx(np.mean(rewards[-window:]), abs=1e-9)


@pytest.mark.parametrize("customers", [{}, {"noise": 1}, "soft_max", Contrary])
def test_a_platform_has_no_customer_before_it_enters(customers):
    platforms = [on_arm(1, enters=31), on_arm(0), on_arm(1, enters=36, warm_start=0)]
    model = market(platforms, exact(0.2, 0.9), customers=customers).model(200)
    model.advance(30)
    assert (model.measure()["share_1"] == 1).all()
    model.advance(35)
    assert (model.measure()["share_2"] == 0).all()
    if not customers:
        assert model.measure()["share_0"] == pytest.approx(5 / 35)
        model.step()  # with no reward yet, the newcomer ties with the leader
        assert_mean(36 * model.measure()["share_2"], 0.5)


@pytest.mark.parametrize("entry", [1, 11])
@pytest.mark.parametrize("loses", ["nothing", "data", "reputation", "both"])
def test_an_incumbent_loses_just_what_it_is_told_to(loses, entry):
    early = {"head_start": 10} if entry == 1 else {}
    incumbent = {"planner": Counter, "warm_start": 2, "loses": loses, **early}
    platforms = [incumbent, on_arm(2, enters=entry)]
    found = finals(market(platforms, exact(0, 1, 2), rounds=entry + 3), 2)
    before = [1] * 5 + [0] * (5 if entry == 1 else 7)
    warm = [] if (loses, entry) == ("nothing", 11) else [int(loses in ("data", "both"))] * 2
    rewards = warm if loses in ("reputation", "both") else before + warm
    assert (
        found["seen_0"].tolist() == [len(warm if loses in ("data", "both") else before + warm)] * 2
    )
    assert found["reputation_0"] == pytest.approx(np.mean(rewards))
    assert found["share_0"] == pytest.approx((entry - 1) / (entry + 3))


def test_a_planner_that_cannot_handle_idle_rounds_counts_its_own_customers():
    plain, apart = (
        finals(market([{"planner": each}, on_arm(2)], customers={"noise": 0.5}), 8)
        for each in (Counter, InTurn)
    )
    assert plain["regret"].tolist() == apart["regret"].tolist()
    assert plain["seen_0"] == pytest.approx(40 * plain["share_0"])


def test_a_design_whose_verdict_the_bandit_measures_can_run_a_platform():
    test = {"planner": {"kind": "ab_test", "size": 5}}
    assert "declared_0" not in finals(market([test, on_arm(0)], rounds=5), 2)


def test_regret_follows_means_that_change():
    arms = exact(1, 0) | {"changes": [{"round": 31, "means": [0, 1]}]}
    assert finals(market([on_arm(0)] * 2, arms), 2)["regret"].tolist() == [10, 10]


@pytest.mark.parametrize("planners", [("greedy", "greedy"), ("thompson", "random")])
def test_intervals_allow_for_rare_markets_that_settle_on_the_worse_arm(planners):
    platforms = [{"planner": planner, "warm_start": 10} for planner in planners]
    setup = market(platforms, {"kind": "bernoulli", "means": [0.1, 0.9]}, rounds=300)
    regret = finals(setup, 10_000)["regret"]
    bare = estimate(regret.reshape(50, -1))
    found = widened(bare, *Sampling.of(setup.facts()).unseen(bare, "regret"))
    assert np.mean(bare.high >= regret.mean()) < 0.9
    assert np.mean(found.high >= regret.mean()) >= 0.95


def test_the_report_names_and_draws_the_winner_among_many():
    study = {"model": "competition", "rounds": 5, "replications": 2, "arms": exact(0.2, 0.9)}
    cells = abm.run(study | {"platforms": [on_arm(0)] * 8 + [on_arm(1)]}, workers=1).cells
    assert re.match(
        r"The largest market shares are 100% \(.*?\) for platform 8", begin(cells).answer
    )
    (picture,) = shares(cells)
    assert picture.figure.axes[0].lines[-1].get_label() == "platform 8"


@pytest.mark.parametrize(
    ("planner", "customers", "compiled"),
    [
        *(("thompson", kind, True) for kind in CustomerRule.kinds),
        (Counter, "hard_max", False),
        (InTurn, Contrary, False),
    ],
)
def test_markets_conform(planner, customers, compiled):
    incumbent = {"planner": planner, "head_start": 4, "loses": "both"}
    platforms = [incumbent, {"planner": "greedy", "warm_start": 2, "enters": 5}]
    arms = {"kind": "bernoulli", "count": 3, "priors": {"kind": "beta", "a": 1, "b": 1}}
    setup = market(platforms, arms, rounds=20, customers=customers)
    assert setup.model().is_compiled == compiled
    records = assert_conforms(setup, 12)
    assert records["share_0"] + records["share_1"] == pytest.approx(1)


def test_a_customer_cannot_pick_a_platform_that_has_yet_to_enter():
    class Early:
        def pick(self, round, reputations):
            return 1

    with pytest.raises(RunError, match=r"Early\.pick returned 1 in round 1; .* one of \[0\]"):
        finals(market([on_arm(0), on_arm(0, enters=3)], customers=Early), 2)


@pytest.mark.parametrize(
    ("platforms", "arms", "message"),
    [
        (["ucb1", "greedy"], {}, "platforms[0]: should be a table such as { planner"),
        ([on_arm(0)], {}, "platforms: has 1; list from 2"),
        ([on_arm(0), on_arm(0, enters=41)], {}, "platforms[1].enters: is after the last round"),
        ([on_arm(0, enters=2)] * 2, {}, "platforms[0].enters: no platform is open"),
        ([on_arm(0, loses="data")] * 2, {}, "platforms[0].loses: this platform has nothing"),
        ([on_arm(0), on_arm(7)], {}, "platforms[1].planner.arm: there is no arm 7"),
        ([on_arm(0)] * 2, {"delay": 3}, "arms.delay: rival platforms need"),
        ([on_arm(0)] * 2, {"warm_start": 3}, "arms.warm_start: is for a single planner"),
    ],
)
def test_bad_markets_are_refused_by_key(platforms, arms, message):
    with pytest.raises(InputError, match=re.escape(message)):
        market(platforms, ARMS | arms)
