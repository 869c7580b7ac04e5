"""A planner's declarations describe what it does, and do not pass to a subclass that differs."""

import numpy as np
import pytest

from abm.learners import Policy, Thompson
from abm.models.bandit.incentives import FullTransparency
from abm.models.bandit.setup import Bandit
from tests.support import setup_of

PRIORS = [{"kind": "beta", "a": a, "b": b} for a, b in [(3, 2), (1, 1), (1.5, 2.5)]]
EMPTY = np.zeros((3, 1), np.int32), np.zeros((3, 1)), 1


def started(planner, replications=1, priors=True):
    arms = {"kind": "bernoulli", **({"priors": PRIORS} if priors else {"means": [0.3, 0.5, 0.6]})}
    return Bandit.build({"rounds": 12, "arms": arms, "planner": planner}).model(replications)


@pytest.mark.parametrize("priors", [True, False])
@pytest.mark.parametrize(
    "planner",
    ["thompson", "greedy", "epsilon_greedy", "ucb1", "random", {"kind": "fixed", "arm": 1}],
)
def test_choice_probabilities_are_those_of_the_choices(planner, priors):
    size = 400
    model = started(planner, size, priors)
    pulls, totals, every = np.zeros((3, size), np.int32), np.zeros((3, size)), np.arange(size)
    surprise, variance = np.zeros((2, 3))
    for round in range(1, 13):
        chances = model.planner.policy.choice_probabilities(pulls, totals, round)
        model.step()
        arm = model.consumer.arm
        assert np.allclose(chances.sum(axis=0), 1)
        assert (chances[arm, every] > 0).all()
        surprise += np.bincount(arm, minlength=3) - chances.sum(axis=1)
        variance += (chances * (1 - chances)).sum(axis=1)
        pulls[arm, every] += 1
        totals[arm, every] += model.nature.reward
    assert (abs(surprise) <= 4 * np.sqrt(variance) + 1e-9).all()


def test_a_subclass_that_changes_the_behaviour_inherits_no_declaration():
    class Worst(FullTransparency):
        def exploit(self, round):
            return np.ones_like(self.choice)

    class Forgetful:
        def observe(self, arm, reward):
            pass

    class Mixed(Forgetful, Thompson):
        pass

    assert FullTransparency().is_proved()
    assert FullTransparency.publishes == "outcomes"
    assert not Worst().is_proved()
    assert Worst.publishes == "nothing"
    assert started(Mixed).planner.policy.choice_probabilities(*EMPTY) is None
    assert Policy.build("discounted_thompson").choice_probabilities(*EMPTY) is None


def test_a_subclass_that_only_reports_keeps_them():
    class Annotated(Thompson):
        def notes(self):
            return ["The same rule."]

    assert started(Annotated).planner.policy.choice_probabilities(*EMPTY).shape == (3, 1)


@pytest.mark.parametrize("kind", ["full_transparency", "threshold", "optimal_lp", "bayes_optimal"])
def test_a_subclass_that_plays_otherwise_has_no_exact_curve(kind):
    class Renamed(Policy.kinds[kind]):
        def notes(self):
            return []

    class Changed(Renamed):
        def recommend(self, round):
            return self.choice

        def is_proved(self):
            return True

    priors = [{"kind": "discrete", "values": [0.1, x], "probs": [0.5, 0.5]} for x in (0.9, 0.8)]
    arms = {"kind": "bernoulli" if kind == "bayes_optimal" else "deterministic", "priors": priors}
    for planner in Renamed, Changed:
        facts = setup_of("bandit", rounds=4, arms=arms, planner=planner).prepared().facts()
        assert bool(facts.get("theory")) == (planner is Renamed)
