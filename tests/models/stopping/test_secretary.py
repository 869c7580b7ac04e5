import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.models.stopping.secretary import theory
from abm.models.stopping.secretary.candidates import Candidates
from abm.models.stopping.secretary.searchers import SearcherRule
from tests.support import assert_conforms, assert_mean, finals, setup_of

DICE = {"kind": "discrete", "values": [1, 2, 5], "probs": [0.5, 0.3, 0.2]}
DRAWN = [
    {"kind": "uniform", "low": -2, "high": 6},
    {"kind": "normal", "mean": 3, "sd": 2},
    {"kind": "beta", "a": 2, "b": 5},
    DICE,
]
LISTED = {"kind": "list", "values": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 9], "shuffle": True}


def taken(values, limits):
    """The place of the first candidate who is among the best `limit` so far."""
    return next(
        i for i, limit in enumerate(limits) if sum(v >= values[i] for v in values[: i + 1]) <= limit
    )


def over_all_orders(limits):
    n = len(limits)
    ranks = np.array(
        [n - order[taken(order, limits)] for order in itertools.permutations(range(n))]
    )
    return np.mean(ranks == 1), ranks.mean()


@pytest.mark.parametrize("n", range(1, 6))
def test_theory_and_the_optimal_rules_match_every_rule_on_every_order(n):
    rules = [np.array([*rule, n]) for rule in itertools.product(*map(range, range(2, n + 1)))]
    results = np.array([over_all_orders(rule) for rule in rules])
    exact = [(theory.best_chances(rule)[-1], theory.expected_rank(rule)) for rule in rules]
    np.testing.assert_allclose(exact, results)
    cutoffs = [over_all_orders(theory.cutoff_limits(n, k))[0] for k in range(1, n + 1)]
    np.testing.assert_allclose(theory.cutoff_chances(n), cutoffs)
    assert cutoffs[theory.best_first(n) - 1] == pytest.approx(results[:, 0].max())
    assert over_all_orders(theory.least_rank_limits(n))[1] == pytest.approx(results[:, 1].min())


def test_the_least_rank_rule_only_relaxes_and_nears_its_limit():
    assert all((np.diff(theory.least_rank_limits(n)) >= 0).all() for n in range(1, 300))
    chow = 3.8695  # Chow, Moriguti, Robbins and Samuels (1964)
    assert theory.expected_rank(theory.least_rank_limits(100_000)) == pytest.approx(chow, abs=1e-3)


@given(
    st.lists(st.integers(-50, 50), min_size=1, max_size=25, unique=True),
    st.sampled_from(["cutoff", "expected_rank"]),
)
def test_a_list_is_played_as_by_hand(values, searcher):
    candidates = {"kind": "list", "values": values}
    setup = setup_of("secretary", rounds=len(values), candidates=candidates, searcher=searcher)
    records = finals(setup, 1)
    place = taken(values, setup.searcher.limits)
    rank = 1 + sum(value > values[place] for value in values)
    expected = {"position": place + 1, "value": values[place], "rank": rank, "best": rank == 1}
    assert {name: records[name][0] for name in expected} == expected


def test_the_cutoff_rule_finds_the_best_of_the_thirty_apartments():
    from abm.experiment.scenarios.reading import read_study

    records = finals(read_study("apartments", {}).cells[0].setup, 20)
    assert {(*row,) for row in zip(records["position"], records["value"], strict=True)} == {
        (12, 155)
    }


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=3, unique=True), st.integers(1, 4))
def test_no_thresholds_beat_those_for_a_known_distribution(values, n):
    probs = [1 / len(values)] * len(values)
    split = Candidates.build({"kind": "discrete", "values": values, "probs": probs}).split
    lines = list(itertools.product(values, repeat=n))
    best = max(
        np.mean(
            [next(v for v, t in zip(line, (*rule, -9), strict=True) if v >= t) for line in lines]
        )
        for rule in itertools.product([*values, 9], repeat=n - 1)
    )
    assert theory.expected_value(theory.value_thresholds(n, split), split) == pytest.approx(best)


@pytest.mark.parametrize("kind", SearcherRule.kinds)
@pytest.mark.parametrize("candidates", [*DRAWN, LISTED], ids=lambda c: c["kind"])
def test_searcher_conforms_and_gets_what_theory_says(kind, candidates):
    searcher = {"kind": kind}
    if kind == "known_distribution" and candidates is LISTED:
        searcher["distribution"] = DICE
    setup = setup_of("secretary", rounds=12, candidates=candidates, searcher=searcher)
    rank = assert_conforms(setup)["rank"].reshape(-1, 12)
    assert (np.isnan(rank) | (rank == rank[:, -1:])).all()  # none, and then the final one
    records = finals(setup, 30_000)
    for metric, exact in setup.facts()["theory"].items():
        assert_mean(records[metric], exact["values"][-1])


def test_a_mistaken_belief_earns_what_its_thresholds_do():
    searcher = {"kind": "known_distribution", "distribution": {"high": 4}}  # takes 2.5, 2, anything
    setup = setup_of("secretary", rounds=3, candidates=DICE, searcher=searcher)
    expected = 0.2 * 5 + 0.8 * (0.2 * 5 + 0.3 * 2 + 0.5 * 2.1)
    assert_mean(finals(setup, 50_000)["value"], expected)
    assert setup.facts()["theory"]["value"]["values"][-1] == pytest.approx(expected)


@pytest.mark.parametrize("listed", [False, True])
def test_equal_candidates_are_ordered_at_random_and_share_their_rank(listed):
    chances = dict(zip(DICE["values"], DICE["probs"], strict=True))
    lines = {v: math.prod(map(chances.get, v)) for v in itertools.product(chances, repeat=4)}
    lines, candidates = (
        ({(2, 2, 1, 2): 1}, {"kind": "list", "values": [2, 2, 1, 2]}) if listed else (lines, DICE)
    )
    expected = np.zeros(3)
    for (line, chance), order in itertools.product(lines.items(), itertools.permutations(range(4))):
        place = taken(list(zip(line, order, strict=True)), [0, 1, 1, 4])
        rank = 1 + sum(value > line[place] for value in line)
        expected += chance / 24 * np.array([rank == 1, rank, place + 1])
    records = finals(setup_of("secretary", rounds=4, candidates=candidates), 50_000)
    for metric, value in zip(["best", "rank", "position"], expected, strict=True):
        assert_mean(records[metric], value)


def test_a_file_gives_the_same_as_its_list(tmp_path):
    path = tmp_path / "flats.csv"
    path.write_text("flat;Score\n" + "".join(f"x;{value},0\n" for value in LISTED["values"]))
    table = {"kind": "table", "path": path, "value": "score", "shuffle": True}
    ours, theirs = (
        finals(setup_of("secretary", rounds=12, candidates=c), 50) for c in (table, LISTED)
    )
    np.testing.assert_equal(ours, theirs)
    path.write_text(path.read_text() + "Total;53\n")
    with pytest.raises(InputError, match=r"row 14: .* may be a total"):
        setup_of("secretary", rounds=13, candidates=table)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"candidates": LISTED, "rounds": 5}, "candidates: the number of candidates is 12"),
        ({"candidates": DICE | {"probs": [0.5, 0.3, 0.3]}}, "candidates.probs: these sum to 1.1"),
        ({"searcher": {"first": 13}}, "searcher.first: is after the last"),
        ({"candidates": LISTED, "searcher": "known_distribution"}, "searcher.distribution: is mis"),
        ({"rounds": 10**8}, "rounds: is above the limit"),
    ],
)
def test_bad_input_names_its_key(keys, message):
    with pytest.raises(InputError, match=message):
        setup_of("secretary", **{"rounds": 12} | keys)


def test_a_candidate_who_is_as_good_as_going_on_is_taken():
    assert all(theory.least_rank_limits(n)[-2] == n // 2 for n in range(2, 120))
    split = Candidates.build({**DICE, "values": [-1, 0, 3], "probs": [0.3, 0.6, 0.1]}).split
    assert split(theory.value_thresholds(2, split)[0])[0] == pytest.approx(0.3)


def test_a_subclass_that_searches_otherwise_has_no_theory():
    class Hasty(SearcherRule.kinds["cutoff"]):
        def set_bar(self, round, bar):
            return False

    assert setup_of("secretary", rounds=5).prepared().facts()["theory"]
    assert not setup_of("secretary", rounds=5, searcher=Hasty).prepared().facts()["theory"]
