"""The payoff matrix of algorithms, on games whose payoffs are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm
from abm.core.errors import InputError
from abm.results import Cells
from abm.results.payoffs import mixed_equilibria, payoff_matrices
from tests.support import bandit

PLATFORMS = {
    "model": "competition",
    "rounds": 30,
    "replications": 400,
    "arms": {"kind": "deterministic", "means": [0.2, 0.9]},
    "platforms": [{"warm_start": 1}] * 2,
    "algorithms": {"poor": {"kind": "fixed", "arm": 0}, "good": {"kind": "fixed", "arm": 1}},
}
SELLERS = {
    "model": "oligopoly",
    "rounds": 5,
    "patience": 5,
    "replications": 2,
    "demand": "linear",
    "prices": {"margin": 0},
    "algorithms": ["match", "undercut"],
}
THREE = {"sellers": [{"kind": "match", "count": 2}, "constant"]}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 4), st.sampled_from([1, 1e10]))
def test_a_random_game_has_an_odd_number_of_equilibria_and_each_is_one(seed, rows, columns, unit):
    first, second = unit * np.random.default_rng(seed).random((2, rows, columns))
    pure = (first == first.max(axis=0)) & (second == second.max(axis=1, keepdims=True))
    mixed = list(mixed_equilibria(first, second))
    assert (pure.sum() + len(mixed)) % 2 == 1  # Wilson's theorem
    for one, two in mixed:
        assert one @ first @ two == pytest.approx((first @ two).max())
        assert one @ second @ two == pytest.approx((one @ second).max())


def test_platforms_choose_the_better_arm_unless_customers_choose_blindly():
    results = abm.run(PLATFORMS | {"sweep": {"customers.noise": [0, 1]}}, workers=1)
    fierce, blind = (part for _, part in results.payoffs.groupby("customers.noise"))
    assert fierce["algorithm_0"].tolist() == ["poor", "poor", "good", "good"]
    assert fierce["share_0"].tolist()[1:3] == [0, 1]
    assert fierce["regret"].tolist() == pytest.approx([21, 0, 0, 0])
    assert fierce["equilibrium"].tolist() == ["no", "no", "no", "yes"]
    assert set(blind["equilibrium"]) == {"cannot tell"}
    assert len(pd.read_csv(results.folder / "payoffs.csv")) == 8
    page = results.report().read_text("utf-8")
    assert "good against good is an equilibrium" in page
    assert "welfare-in-equilibrium" in page
    begun = [Cells(results.cells[:done]) for done in (2, 4, 6, 8)]
    assert [len(payoff_matrices(cells)) for cells in begun] == [0, 1, 1, 2]


@pytest.mark.parametrize("together", [False, True])
def test_a_key_that_only_one_algorithm_has_leaves_every_matrix_whole(together):
    prices = {f"sellers.{seat}.price": ["nash", "monopoly"] for seat in (0, 1)}
    sweep = {"points": prices} if together else prices
    scenario = SELLERS | {"algorithms": ["undercut", "constant"], "sweep": sweep}
    settings = abm.run(scenario, workers=1).payoffs.groupby([*prices])
    assert settings.size().tolist() == [4] * (2 if together else 4)
    cheap, dear = (settings.get_group((price, price)) for price in ("nash", "monopoly"))
    assert cheap["profit_0"].tolist() == pytest.approx([4 / 27] * 4)
    assert dear["profit_0"].tolist()[::3] == pytest.approx([4 / 27, 1 / 6])
    assert dear["equilibrium"].tolist() == ["no", "yes", "yes", "no"]


def test_sellers_of_constant_prices_play_a_prisoners_dilemma():
    algorithms = [{"kind": "constant", "price": price} for price in ("nash", "monopoly")]
    scenario = SELLERS | {"algorithms": algorithms}
    payoffs = abm.run(scenario, workers=1).payoffs
    assert payoffs["profit_0"].tolist() == pytest.approx([4 / 27, 5 / 27, 1 / 9, 1 / 6])
    assert payoffs["profit_1"].tolist() == pytest.approx([4 / 27, 1 / 9, 5 / 27, 1 / 6])
    assert payoffs["equilibrium"].tolist() == ["yes", "no", "no", "no"]
    capped = abm.run(scenario | {"patience": 6}, workers=1).payoffs
    assert set(zip(capped["replications"], capped["equilibrium"], strict=True)) == {
        (0, "cannot tell")
    }


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (bandit(algorithms=["greedy", "ucb1"]), "algorithms: bandit has no rivals"),
        ({"model": "oligopoly", "algorithms": [{"count": 2}, "match"]}, "remove count"),
        (PLATFORMS | {"algorithms": ["greedy"]}, "algorithms: should list two or more"),
        (PLATFORMS | {"algorithms": ["greedy", "tompson"]}, "algorithms: .* did you mean 'thomp"),
        (PLATFORMS | {"sweep": {"platforms.1.planner": ["ucb1"]}}, "is set by algorithms"),
        (PLATFORMS | {"sweep": {"platforms.1.planner.kind": ["ucb1"]}}, "is set by algorithms"),
        (PLATFORMS | {"algorithms": ["greedy"] * 2}, "algorithms: lists 'greedy' twice"),
        (SELLERS | THREE, "sellers: .* remove count"),
        (SELLERS | {"variants": {"three": THREE}}, "variants.three.sellers: .* remove count"),
    ],
)
def test_bad_lists_of_algorithms_are_refused(scenario, message):
    with pytest.raises(InputError, match=message):
        abm.run(scenario, workers=1)
