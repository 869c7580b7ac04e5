"""The designs that declare a winner."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm import InputError
from abm.experiment.running.batch import play
from abm.results.overview import final_table
from tests.support import assert_mean, bandit, finals, setup_of

LATE = {"delay": {"kind": "uniform", "low": 0, "high": 30}, "batch": 7}


def trial(means, planner, rounds, kind="bernoulli", **arms):
    arms = {"kind": kind, "means": means, **arms}
    return setup_of("bandit", rounds=rounds, arms=arms, planner=planner)


def assert_at_most(values, level):
    assert values.mean() <= level + 3 * math.sqrt(level * (1 - level) / len(values))


def test_the_sample_size_is_the_textbook_one_with_a_correction_for_continuity():
    z, pooled, own = stats.norm.ppf([0.995, 0.9]), 2 * 0.11 * 0.89, 0.1 * 0.9 + 0.12 * 0.88
    textbook = math.ceil((z @ np.sqrt([pooled, own]) / 0.02) ** 2)
    planner = {"kind": "ab_test", "alpha": 0.01, "power": 0.9, "baseline": 0.1, "effect": 0.02}
    notes = (setup := trial([0.1, 0.1], planner, 100)).notes()
    corrected = textbook / 4 * (1 + math.sqrt(1 + 4 * 0.6 / (textbook * 0.02))) ** 2  # Fleiss's
    assert (size := setup.planner.sizing.size) == pytest.approx(corrected, abs=1)
    assert f"{size:,} rewards from each arm" in notes[0]
    assert "cannot finish in 100 rounds" in notes[0]
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("means", "keys", "effect", "size"),
    [
        ([0.5, 0.6], {"baseline": 0.03}, 0.003, 53_610),
        ([0.03, 0.033], {}, 0.003, 53_610),
        ([0.6, 0.8], {}, 0.05, 1593),
    ],
)
def test_the_default_effect_is_a_plausible_lift(means, keys, effect, size):
    taken, sized = trial(means, {"kind": "ab_test", **keys}, 100).notes()
    assert f"takes {size:,} rewards" in taken
    assert f"a difference of {effect} " in sized


@pytest.mark.parametrize(("price", "timing"), [(1, {}), (1, LATE), (49, {})])
def test_a_small_test_keeps_its_level(price, timing):
    """The plain z-test has a level of 0.076 here."""
    frame = pd.DataFrame({"arm": list("AABB"), "paid": [100, 100 + price] * 2})
    arms = {"kind": "table", "path": frame, "arm": "arm", "reward": "paid", "truth": "observed"}
    arms = {"kind": "bernoulli", "means": [0.5, 0.5]} if price == 1 else arms
    setup = setup_of(
        "bandit", rounds=80, arms=arms | timing, planner={"kind": "ab_test", "size": 13}
    )
    wrong = finals(setup, 20_000)["false_winner"]
    assert wrong.mean() > 0.02
    assert_at_most(wrong, 0.05)


@pytest.mark.parametrize("alpha", [0.001, 0.01, 0.05, 0.1, 0.22, 0.4])
def test_the_corrected_test_keeps_its_level_at_every_size_and_rate(alpha):
    for size in [*range(1, 41), 100, 460]:
        setup = trial([0.5, 0.5], {"kind": "ab_test", "size": size, "alpha": alpha}, 10)
        sizing, (a, b) = setup.planner.sizing, np.ogrid[: size + 1, : size + 1]
        stderr = np.sqrt((a + b) * (1 - (a + b) / (2 * size)))
        declared = abs(a - b) - sizing.correction > sizing.over_all * stderr
        chances = stats.binom.pmf(b, size, np.geomspace(0.001, 0.5, 100)[:, None])
        level = (chances @ declared * chances).sum(axis=1).max()
        assert 0.65 * alpha * (size >= 100) <= level <= alpha


def test_the_z_test_declares_as_often_as_enumeration_says():
    a, b = np.ogrid[:21, :21]
    rate = (a + b) / 40
    clear = np.abs(a - b) - 0.6 > 1.959964 * np.sqrt(40 * rate * (1 - rate))
    chance = stats.binom.pmf(a, 20, 0.3) * stats.binom.pmf(b, 20, 0.45)
    records = finals(trial([0.3, 0.45], {"kind": "ab_test", "size": 20}, 41), 40_000)
    assert_mean(records["declared"], chance[clear].sum())
    assert_mean(records["false_winner"], chance[clear & (a > b)].sum())
    assert_mean(records["best_arm"], chance[b > a].sum() + chance[a == b].sum() / 2)
    assert set(records["decided_round"][records["declared"] == 1]) == {40}
    assert np.isnan(records["decided_round"][records["declared"] == 0]).all()


@pytest.mark.parametrize("timing", [{}, LATE], ids=["prompt", "late"])
def test_gaussian_power_and_level_hold_among_three_arms(timing):
    planner = {"kind": "ab_test", "effect": 1, "power": 0.9, "alpha": 0.1, "control": False}
    better = finals(trial([0, 1, 0], planner, 400, "gaussian", sd=2, **timing), 8000)
    tied = finals(trial([1, 1, -9], planner, 400, "gaussian", sd=2, **timing), 8000)
    assert 0.89 < better["declared"].mean() < 0.92
    assert_mean(tied["false_winner"], 0.1)


def test_a_late_test_waits_for_its_rewards():
    planner = {"kind": "explore_then_commit", "size": 5}
    setup = trial([0, 1], planner, 60, "deterministic", delay=20, batch=4)
    records = play(setup, range(1), "all").records
    assert records["declared"].tolist() == [0] * 31 + [1] * 29
    assert records["worse_pulls"][-1] == 16


def test_explore_then_commit_has_its_closed_form_regret():
    wrong = stats.norm.cdf(-0.3 * math.sqrt(25 / 2))  # 25 = (250 / 2) ** (2 / 3)
    records = finals(trial([0.3, 0], "explore_then_commit", 250, "gaussian"), 10_000)
    assert_mean(records["regret"], 0.3 * (25 + 200 * wrong))
    assert_mean(records["false_winner"], wrong)


@pytest.mark.parametrize("timing", [{}, LATE], ids=["prompt", "late"])
@pytest.mark.parametrize("kind", ["bernoulli", "gaussian"])
def test_the_sequential_test_keeps_its_level_and_finds_a_real_winner(kind, timing):
    planner = {"kind": "sequential_test", "alpha": 0.3}
    tied = finals(trial([0.5, 0.5], planner, 2000, kind, **timing), 1000)
    assert_at_most(tied["false_winner"], 0.3)
    np.testing.assert_array_equal(tied["declared"], tied["false_winner"])
    planner["alpha"] = 0.001
    clear = finals(trial([0.1, 0.9, 0.5, 0.1], planner, 4000, kind, **timing), 200)
    assert clear["declared"].all()
    assert not clear["false_winner"].any()


def test_the_sequential_test_stops_when_the_mixture_first_crosses():
    model = trial([0.3, 0.55], "sequential_test", 1200).model(20)
    gaps = np.zeros((600, 20))
    for round in range(1200):
        model.step()
        gaps[round // 2] += (2 * model.consumer.arm - 1) * model.nature.reward
    bets = 2 / 2.0 ** np.arange(12)
    wealth = np.cumprod(1 + np.tanh(bets) * gaps[..., None], axis=0).mean(axis=2)
    np.testing.assert_array_equal(model.planner.policy.decided, 2 * (wealth >= 40).argmax(0) + 2)


def test_arms_are_dropped_as_a_test_of_every_pair_would_drop_them():
    model, bets = (
        trial(
            [0.5, 0.1, 0.9, 0.3, 0.7], {"kind": "sequential_test", "control": False}, 1500
        ).model(),
        2 / 2.0 ** np.arange(12),
    )
    wealth, left, turn = np.ones((5, 5, 12)), set(range(5)), {}
    while len(left) > 1:
        model.step()
        arm = model.consumer.arm[0]
        assert arm in left - set(turn)
        turn[arm] = model.nature.reward[0]
        if len(turn) == len(left):
            for a, b in itertools.permutations(left, 2):
                wealth[a, b] *= 1 + np.tanh(bets) * (turn[a] - turn[b])
            left, turn = {b for b in left if wealth[list(left), b].mean(axis=1).max() < 160}, {}
    assert model.planner.policy.decided[0] == model.round
    assert {model.planner.policy.winner[0]} == left


def test_a_loser_is_dropped_while_the_rest_go_on():
    records = finals(trial([0.9, 0.1, 0.9], "sequential_test", 2000), 200)
    assert records["worse_pulls"].max() < 60
    assert_at_most(records["declared"], 0.05)


@pytest.mark.parametrize("planner", [{"kind": "ab_test", "size": 400}, {"kind": "sequential_test"}])
def test_two_winners_are_tested_against_the_control(planner):
    means = [0.3, 0.3, 0.45, 0.45]
    records = finals(trial(means, planner, 4000), 1000)
    assert records["declared"].mean() > 0.99 > 0.01 > records["false_winner"].mean()
    assert_at_most(
        finals(trial(means, {**planner, "control": False}, 4000), 1000)["declared"], 0.05
    )


def test_dunnetts_test_has_its_level_and_its_power():
    planner = {"kind": "ab_test", "effect": 0.5, "control": 1, "fallback": "control"}
    tied = finals(trial([0, 0, -1e-9, 0], planner, 400, "gaussian"), 20_000)
    assert_mean(tied["declared"] * (tied["best_shipped"] == 0), 0.025 / 3)
    better = finals(trial([0, 0, 0, 0.5], planner, 400, "gaussian"), 20_000)
    assert_mean(better["best_shipped"], 0.8, 0.002)


def test_an_undecided_test_would_ship_its_leader():
    records = finals(trial([0, 0.1], "sequential_test", 400, "gaussian"), 10_000)
    assert records["declared"].mean() < 0.05
    assert_mean(records["best_shipped"], stats.norm.cdf(0.1 * math.sqrt(200 / 2)), 0.001)


def orders(planner, rounds, *arms):
    frame = pd.DataFrame({"arm": np.repeat(["A", "B"], 10_000), "spent": np.ravel(arms)})
    table = {"kind": "table", "path": frame, "arm": "arm", "reward": "spent", "truth": "observed"}
    return setup_of("bandit", rounds=rounds, arms=table, planner=planner)


def spending(buyers, largest=500):
    return [*[0] * (9999 - buyers), *[10] * buyers, largest]


def test_revenue_is_sized_by_its_variance_and_its_mean():
    arms = spending(1000), spending(1300)
    size = stats.norm.ppf([0.975, 0.8]).sum() ** 2 * np.var(arms, axis=1).sum() / 0.3**2
    (setup := orders({"kind": "ab_test", "effect": 0.3}, 100, *arms)).notes()
    assert 1.1 * size < setup.planner.sizing.size < 1.11 * size
    assert "a difference of 0.1 " in orders("ab_test", 100, *arms).notes()[-1]


@pytest.mark.parametrize("size", [30, 300])
def test_the_fixed_test_keeps_its_level_between_a_steady_arm_and_a_lottery(size):
    """With the samples' variance alone, the steady arm wins 74% and 20% of the tests."""
    arms = [1] * 10_000, [0] * 9900 + [100] * 100
    records = finals(orders({"kind": "ab_test", "size": size}, 2 * size, *arms), 2000)
    assert_at_most(records["declared"], 0.05)


def test_skewed_revenue_gets_the_planned_power():
    amounts = np.exp(stats.norm.ppf(np.linspace(0, 1, 3002)[1:-1]))
    arms = np.append(amounts[1::2], np.zeros(8500)), np.append(amounts, np.zeros(7000))
    setup = orders({"kind": "ab_test", "effect": np.ptp(np.mean(arms, axis=1))}, 1000, *arms)
    assert_mean(finals(setup, 5000)["declared"], 0.8, 0.002)


def test_one_large_order_does_not_blind_the_planners():
    """The gap is 0.3 and the standard deviation 6, so a fixed test would take 13,000 rounds."""
    arms = spending(1000), spending(1300)
    assert finals(orders("sequential_test", 30_000, *arms), 100)["declared"].mean() > 0.6
    assert finals(orders("thompson", 30_000, *arms), 100)["regret"].mean() < 0.4 * 0.15 * 30_000


def test_the_sequential_test_keeps_its_level_between_a_steady_arm_and_a_lottery():
    arms = [1] * 10_000, [0] * 9900 + [100] * 100
    records = finals(orders({"kind": "sequential_test", "alpha": 0.2}, 4000, *arms), 2000)
    assert_at_most(records["declared"], 0.2)


@pytest.mark.parametrize(
    "planner", ["ab_test", "explore_then_commit", "sequential_test", "thompson"]
)
def test_the_designs_play_in_the_compiled_loop(planner):
    assert orders(planner, 10, spending(1), spending(2)).model().is_compiled


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"effect": 0.2, "baseline": 0.9}, "planner.effect: would make a success rate of 1.1"),
        ({"effect": 0.1, "size": 5}, "either size"),
        ({"size": 5, "looks": 6}, "planner.looks"),
        ({"alpha": 5}, "planner.alpha"),
        ({"control": 2}, "planner.control: there is no arm 2"),
        ({"control": True}, "planner.control: should be an arm's name"),
        ({"control": False, "fallback": "control"}, "planner.fallback: needs a control"),
        ({"effect": 1e-12}, "planner.effect: would need over"),
    ],
)
def test_a_bad_design_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        trial([0.1, 0.2], {"kind": "ab_test", **keys}, 100)


def test_a_test_of_equal_arms_draws_no_empty_regret_figures():
    assert "curve:regret" not in trial([0.1, 0.1], {"kind": "ab_test"}, 100).sections()
    assert "curve:regret" in trial([0.1, 0.2], {"kind": "ab_test"}, 100).sections()


def test_a_mean_over_the_replications_that_decided_says_so():
    arms, planner = {"kind": "bernoulli", "means": [0.3, 0.45]}, {"kind": "ab_test", "size": 40}
    results = abm.run(bandit(arms=arms, planner=planner, replications=50), workers=1)
    count, table = int(results.cells[0].final("declared").sum()), final_table(results, 1)
    assert table.rows[0][table.header.index("decided_round")] == f"80 in {count} of 50"
    assert "leaves out the rest" in table.caption


def test_a_note_names_the_variant_that_it_is_about():
    sizes = {"small": 10, "large": 20}
    variants = {name: {"planner": {"kind": "ab_test", "size": n}} for name, n in sizes.items()}
    said = []
    abm.run(bandit(variants=variants), workers=1, notify=said.extend)
    assert said == [
        f"For {name}: ab_test takes {n} rewards from each arm, {3 * n} in all."
        for name, n in sizes.items()
    ]


class StaysWhileItPays:
    """Return to arm 0 after it has paid, and otherwise obey."""

    stays = False

    def choose(self, round, recommended):
        return 0 if self.stays else recommended

    def observe(self, arm, reward):
        self.stays = arm == 0 and reward > 0


def test_the_sequential_test_keeps_its_level_when_consumers_pull_out_of_turn():
    arms = {"kind": "bernoulli", "means": [0.5, 0.5]}
    keys = {"planner": "sequential_test", "consumer": StaysWhileItPays}
    assert_at_most(
        finals(setup_of("bandit", rounds=1000, arms=arms, **keys), 100)["declared"], 0.05
    )
