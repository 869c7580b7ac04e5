"""Signals from a matrix, from accuracies and from a table, and what is refused."""

import itertools
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from abm import InputError
from abm.models.peer_prediction.theory import expected_payment, mechanism_for
from tests.models.peer_prediction.games import THREE, TWO, assert_distributed, game, joint

DATA = Path(__file__).parents[4] / "shared" / "data"
ROWS = [("a", 1, 0), ("b", 1, 0), ("c", 1, 1), ("a", 2, 1), ("b", 2, 1), ("c", 3, 0)]
POOLED = np.array([[2, 2], [2, 2]]) / 8


def dealt(signals, count, size=100_000):
    model = game({"kind": "fixed", "count": count}, signals).model(size)
    model.step()
    return model.nature.signals


def table(folder, rows, **keys):
    path = folder / f"labels-{abs(hash(str(rows)))}.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in [("who", "what", "said"), *rows]))
    return {"kind": "table", "path": path, "rater": "who", "item": "what", "label": "said", **keys}


@pytest.mark.parametrize(
    ("matrix", "count"),
    [
        ([[0.5, 0.3], [0, 0.2]], 2),
        ([[0.1, 0.2, 0], [0.05, 0.3, 0.1], [0.15, 0.1, 0]], 2),
        (np.random.default_rng(1).dirichlet([9] * 400).reshape(20, 20).tolist(), 2),
        (THREE, 3),
        (THREE, 12),
        (TWO, 100),
        ([[0.3, 0], [0, 0.7]], 5),
        ([[1 / 6, 1 / 3], [1 / 3, 1 / 6]], 3),  # the most that three raters can disagree
    ],
)
def test_every_pair_of_raters_has_the_joint(matrix, count):
    signals = dealt(joint(matrix), count)
    for first, second in {(0, 1), (0, count - 1), (count - 2, count - 1)}:
        assert_distributed(signals[first] * len(matrix) + signals[second], matrix)


def test_a_crowd_has_no_more_structure_than_its_pairs_need():
    chances = np.array([0.7, 0.3])
    signals = dealt(joint(np.outer(chances, chances).tolist()), 4)
    independent = np.einsum("a,b,c,d", *[chances] * 4)
    assert_distributed(np.ravel_multi_index(signals, [2] * 4), independent)


@given(st.integers(2, 4), st.integers(3, 30), st.integers(0, 10**6))
def test_any_joint_with_a_hidden_truth_extends_to_a_crowd(labels, raters, seed):
    rng = np.random.default_rng(seed)
    sees = rng.dirichlet([0.5] * labels, 3)
    matrix = sees.T * rng.dirichlet([1] * 3) @ sees
    assert mechanism_for(matrix, raters=raters).joints[1, 2] == pytest.approx(matrix)


def test_accuracies_give_independent_errors():
    two = mechanism_for({"kind": "accuracies", "accuracies": [0.9, 0.6]}, "output_agreement")
    assert expected_payment(two, [[0, 1], [0, 1]]) == pytest.approx([0.58, 0.58])
    accuracies, prior, chances = [1, 0.5, 0], [0.5, 0.3, 0.2], np.zeros((3, 3, 3))
    for truth, *seen in itertools.product(range(3), repeat=4):
        each = [a if x == truth else (1 - a) / 2 for a, x in zip(accuracies, seen, strict=True)]
        chances[tuple(seen)] += prior[truth] * np.prod(each)
    signals = {"kind": "accuracies", "accuracies": accuracies, "prior": prior}
    assert_distributed(np.ravel_multi_index(dealt(signals, None), [3] * 3), chances)
    assert mechanism_for(signals).joints[2, 1] == pytest.approx(chances.sum(axis=0).T)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(0, 2)), min_size=8))
def test_a_table_pools_ordered_pairs_of_different_raters(tmp_path_factory, rows):
    first = {(rater, item): label for rater, item, label in reversed(rows)}
    pairs = Counter(
        (x, y) for (a, x), (b, y) in itertools.permutations(first.items(), 2) if a[1] == b[1]
    )
    labels = sorted({x for x, _ in pairs})
    assume(len(labels) > 1)
    signals = game(signals=table(tmp_path_factory.getbasetemp(), rows)).signals
    expected = [[pairs[x, y] / pairs.total() for y in labels] for x in labels]
    assert signals.joint == pytest.approx(np.array(expected))
    assert signals.facts()["counts"]["repeated"] == len(rows) - len(first)


@pytest.mark.parametrize(
    "spellings",
    [(["0"], ["1"]), (["false", "FALSE"], ["True", " true"]), (["9", "9.0"], ["10"]), ("n", "yY")],
)
def test_labels_mean_the_same_however_they_are_spelled(tmp_path, spellings):
    rows = [*ROWS, ("a", 3, 0)][::-1]
    written = [(a, b, spellings[x][i % len(spellings[x])]) for i, (a, b, x) in enumerate(rows)]
    signals = game(signals=table(tmp_path, written)).signals
    assert signals.joint == pytest.approx(np.array([[0.4, 0.2], [0.2, 0.2]]))


def test_blanks_and_repeats_are_counted_and_are_never_labels(tmp_path):
    extra = [("d", 1, ""), ("d", 2, "  "), ("a", 1, 0), ("a", 1, 1), ("d", 9, "odd")]
    setup = game(signals=table(tmp_path, [("a", 1, ""), *ROWS, *extra]))
    assert setup.signals.names == ["0", "1"]
    assert setup.signals.joint == pytest.approx(POOLED)
    notes = " ".join(setup.notes())
    assert "12 rows: 7 used, 3 dropped as blank, and 2 dropped as repeats" in notes
    assert "conflicts: 1" in notes
    assert "left out: 'odd'" in notes


def test_a_label_that_may_mean_none_is_asked_about(tmp_path):
    rows = [*ROWS, ("d", 1, "NA")]
    with pytest.raises(InputError, match=r"row 8: 'NA' in column 'said' may mean .* missing ="):
        game(signals=table(tmp_path, rows))
    assert game(signals=table(tmp_path, rows, missing=["NA"])).signals.names == ["0", "1"]
    assert game(signals=table(tmp_path, rows, missing=[])).signals.names == ["0", "1", "NA"]


def test_unnamed_items_are_not_pooled_into_one(tmp_path):
    rows = [*ROWS, ("a", "NA", 0), ("b", "NA", 0), ("d", 1, 2)]
    with pytest.raises(InputError, match="row 8: 'NA' in column 'what'"):
        game(signals=table(tmp_path, rows))
    signals = game(signals=table(tmp_path, rows, missing=["NA", 2])).signals  # item 2 stays
    assert signals.joint == pytest.approx(POOLED)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", 1, 0), ("a", 1, 1), ("b", 2, 1)], "has labels from two raters"),
        ([("a", 1, 0), ("b", 1, ""), ("b", 2, 1)], "has labels from two raters"),
        ([("a", 1, 0), ("b", 1, 0), ("b", 2, 1)], "1 different label;"),
        ([(rater, 1, rater) for rater in range(31)], "31 different labels"),
        ([("a", 1, ""), ("b", 1, "")], "all blank"),
        ([*ROWS, ("", 1, 0)], "row 8: column 'who' is blank"),
    ],
)
def test_a_useless_table_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        game(signals=table(tmp_path, rows))


SIX = {"kind": "accuracies", "accuracies": [0.8], "prior": [1 / 6] * 6}
CROWD = {"kind": "hedge", "count": 4}


@pytest.mark.parametrize(
    ("raters", "signals", "message"),
    [
        ("hedge", joint([[0.4, 0.2], [0.2, 0.4]]), "signals.matrix: these sum to 1.2"),
        ("hedge", joint([[0.4, 0.1, 0], [0.1, 0.4, 0]]), "signals.matrix[0]: has length"),
        ("hedge", joint([[0.5, 0.1], [0.4]]), "signals.matrix[1]: has length 1"),
        ("hedge", joint([[1]]), "signals.matrix: has 1 row;"),
        ("hedge", joint([[0.6, -0.1], [0.1, 0.4]]), "signals.matrix[0][1]: -0.1 is not a prob"),
        ("hedge", joint([[0.5, 0.5], [0, 0]]), "signals.matrix: row 1 is all 0"),
        (CROWD, joint([[0.4, 0.2], [0, 0.4]]), "signals: 4 raters need a symmetric matrix"),
        (CROWD, joint([[0.1, 0.4], [0.4, 0.1]]), "signals: no 4 raters can have this joint"),
        (CROWD, joint([[0, 0.5], [0.5, 0]]), "signals: no 4 raters can have this joint"),
        ({**CROWD, "count": 50}, joint([[0.04] * 5] * 5), "the limit is 44 raters"),
        (CROWD, {"kind": "accuracies", "accuracies": [1, 1]}, "there are 2 for 4 raters"),
        ("hedge", {**SIX, "prior": [0.5, 0.6]}, "signals.prior: these sum to 1.1"),
        ("exp3", SIX, "raters.per_signal: exp3 lists every pure strategy"),
        (["hedge", "perturbed_leader"], SIX, "raters[1].per_signal"),
        (["hedge"], None, "raters: the number of raters is 1"),
        (["hedge", "hegde"], None, "raters[1].kind: unknown rater 'hegde'; did you mean"),
        ({"kind": "hedge", "rate": 0}, None, "raters.rate: should be greater than 0"),
        ({"kind": "replicator", "rate": 1}, None, "raters.rate: a payment of -1"),
        ({"kind": "fixed", "strategy": [[1, 0], [1, 1]]}, None, "raters.strategy[1]: these sum"),
        ({"kind": "fixed", "strategy": [[1, 0], [0, 1]]}, SIX, "raters.strategy: has length 2"),
    ],
)
def test_bad_input_is_refused_by_key(raters, signals, message):
    with pytest.raises(InputError, match=re.escape(message)):
        game(raters, signals)


@pytest.mark.skipif(not DATA.exists(), reason="the public crowd labels are not here")
def test_public_crowd_labels():
    columns = {"kind": "table", "rater": 0, "item": 1, "label": 2}
    birds = game(signals={**columns, "path": DATA / "crowd_bluebirds.csv", "header": True}).signals
    assert birds.joint.round(4).tolist() == [[0.4149, 0.2059], [0.2059, 0.1733]]
    sites = game(signals={**columns, "path": DATA / "crowd_site_ratings.tsv"}).signals
    assert sites.names == list("GPRX")
    assert sites.joint.round(4).tolist() == [
        [0.6112, 0.0761, 0.0221, 0.0221],
        [0.0761, 0.0393, 0.0128, 0.0061],
        [0.0221, 0.0128, 0.0084, 0.0093],
        [0.0221, 0.0061, 0.0093, 0.0439],
    ]
    counts = sites.facts()["counts"]
    assert [counts[key] for key in ("used", "repeated", "conflicting")] == [17_889, 632, 30]


@pytest.mark.parametrize("mark", [".", "N.A.", "#NUM!"])
def test_no_programs_mark_for_a_gap_becomes_a_label(tmp_path, mark):
    rows = [*ROWS, ("d", 1, mark)]
    with pytest.raises(InputError, match="may mean no value"):
        game(signals=table(tmp_path, rows))
    assert game(signals=table(tmp_path, rows, missing=[mark])).signals.names == ["0", "1"]
