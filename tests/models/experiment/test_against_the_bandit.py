"""A day drawn whole, against the bandit's visitors drawn one by one."""

import numpy as np
import pandas as pd
import pytest

from tests.models.experiment.cases import conversion, simulated
from tests.support import assert_mean, finals, setup_of

DAYS, TRAFFIC, COUNT = 6, 150, 6000


def assert_agree(ours, theirs):
    assert_mean(ours, theirs.mean(), theirs.std() / np.sqrt(len(theirs)))


def by_visitor(arms, planner, days=DAYS):
    return finals(setup_of("bandit", rounds=days * TRAFFIC, arms=arms, planner=planner), COUNT)


@pytest.mark.parametrize("form", ["rates", "revenue"])
def test_a_fixed_test(form, monkeypatch):
    """Like the day's test, the bandit's is told nothing of the variances here."""
    monkeypatch.setattr("abm.arms.samples.ResampledRewards.variances", lambda self: np.zeros(3))
    day_arms, arms = conversion(0.1, 0.13, 0.16), {"kind": "bernoulli", "means": [0.1, 0.13, 0.16]}
    if form == "revenue":
        amounts = np.random.default_rng(1).lognormal(3, 1, 200)
        spent = [np.append(amounts[:count], np.zeros(400 - count)) for count in (120, 160, 200)]
        frame = pd.DataFrame({"arm": np.repeat(["A", "B", "C"], 400), "spent": np.ravel(spent)})
        keys = {"path": frame, "arm": "arm", "reward": "spent", "truth": "observed"}
        day_arms = arms = {"kind": "table", **keys}
    ours = simulated(day_arms, "fixed", COUNT, rounds=DAYS, traffic=TRAFFIC)
    theirs = by_visitor(
        arms, {"kind": "ab_test", "size": DAYS * TRAFFIC // 3, "fallback": "control"}
    )
    assert 0.2 < ours["shipped"].mean() < 0.9
    assert_agree(ours["shipped"], theirs["declared"] - theirs["false_winner"])
    assert_agree(ours["best_shipped"], theirs["best_shipped"])
    np.testing.assert_allclose(ours["regret"], theirs["regret"])


def test_thompson_sampling_with_daily_updates():
    rates, design = [0.3, 0.33, 0.38], {"kind": "thompson", "floor": 0, "alpha": 1e-6}
    ours = simulated(conversion(*rates), design, COUNT, rounds=DAYS, traffic=TRAFFIC)
    arms = {"kind": "bernoulli", "means": rates, "batch": TRAFFIC}
    assert_agree(ours["regret"], by_visitor(arms, "thompson")["regret"])
