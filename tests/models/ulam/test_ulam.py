"""Ulam's game against brute force."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm.models.ulam.players import Berlekamp, ResponderRule
from abm.models.ulam.volume import after, bound, weight
from tests.support import assert_conforms, assert_mean, finals, setup_of


def game(size, lies, rounds=1000, **keys):
    return setup_of("ulam", rounds=rounds, game={"size": size, "lies": lies}, **keys)


def outcomes(counts, question):
    rest = [a - t for a, t in zip(counts, question, strict=True)]
    return [
        tuple(a + b for a, b in zip(kept, [0, *demoted], strict=False))
        for kept, demoted in ((question, rest), (rest, question))
    ]


@functools.cache
def worst_case(counts):
    if sum(counts) <= 1:
        return 0
    return 1 + max(map(worst_case, outcomes(counts, Berlekamp().ask(counts))))


@functools.cache
def winnable(counts, questions):
    if sum(counts) <= 1 or not questions:
        return sum(counts) <= 1
    every = itertools.product(*(range(count + 1) for count in counts))
    return any(all(winnable(c, questions - 1) for c in outcomes(counts, q)) for q in every)


@given(st.integers(1, 10**30), st.integers(0, 5), st.integers(1, 120), st.data())
def test_every_question_conserves_weight(size, lies, left, data):
    known = (size,) + (0,) * lies
    for _ in range(6):
        question = tuple(data.draw(st.integers(0, count)) for count in known)
        yes, no = after(known, question, True), after(known, question, False)
        assert [yes, no] == outcomes(known, question)
        halves = weight(yes, left - 1) + weight(no, left - 1)
        assert halves == weight(known, left)
        known = data.draw(st.sampled_from([yes, no]))


@given(st.lists(st.integers(0, 10**4), min_size=1, max_size=5).map(tuple))
def test_the_bound_is_the_least_that_fits(counts):
    assert bound(counts) == next(q for q in itertools.count() if weight(counts, q) <= 2**q)


@pytest.mark.parametrize(("size", "lies"), [(2, 1), (3, 1), (5, 1), (7, 1), (2, 2), (3, 2), (4, 2)])
def test_small_games_are_played_as_well_as_any_questioner_could(size, lies):
    counts = (size,) + (0,) * lies
    best = next(q for q in itertools.count() if winnable(counts, q))
    assert bound(counts) <= best == worst_case(counts)


@pytest.mark.parametrize(("lies", "questions"), list(enumerate([20, 25, 29, 33, 36, 40])))
def test_no_answers_at_all_beat_the_bound_for_a_million(lies, questions):
    assert worst_case((10**6,) + (0,) * lies) == questions


@given(st.integers(1, 1000), st.integers(0, 3))
def test_the_adversary_holds_out_until_the_bound(size, lies):
    counts, played = (size,) + (0,) * lies, finals(game(size, lies), 1)
    assert bound(counts) <= played["questions"][0] <= worst_case(counts) <= bound(counts) + 2
    assert played["correct"][0]


@given(st.integers(1, 10**25), st.integers(0, 4), st.sampled_from([0, 0.1, 0.5, 1]))
def test_the_hidden_number_is_always_found(size, lies, rate):
    assert finals(game(size, lies, responder={"kind": "random", "rate": rate}), 3)["correct"].all()


@pytest.mark.parametrize(("size", "questions"), [(2**200, 200), (2**200 + 1, 201), (1, 0)])
def test_counts_are_exact_beyond_floats(size, questions):
    assert finals(game(size, 0), 1)["questions"][0] == questions


def test_a_capped_game_ends_in_a_guess():
    assert_mean(finals(game(64, 0, rounds=4, responder="random"), 2000)["correct"], 1 / 4)
    assert not finals(game(64, 0, rounds=4), 1)["correct"][0]
    assert "6 questions" in game(64, 0, rounds=4).notes()[0]


@pytest.mark.parametrize("responder", ResponderRule.kinds)
def test_responder_conforms(responder):
    asked = assert_conforms(game(1000, 2, rounds=25, responder=responder), 20)["questions"]
    assert (np.diff(asked.reshape(20, 25)) >= 0).all()


def test_the_report_shows_the_bound(tmp_path):
    abm.run("start_ulam", tmp_path, 1, overrides={"replications": 3})
    assert "Volume bound" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "figures" / "candidates.png").exists()
