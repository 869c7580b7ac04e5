import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.models.persuasion.optimal import optimal_scheme
from abm.models.persuasion.senders import Disclosure
from abm.models.persuasion.theory import Tables, concave_envelope, respond, value_curve
from tests.support import assert_conforms, assert_mean, finals, setup_of

COURT = {"prior": [0.7, 0.3], "receiver_payoff": [[1, 0], [0, 1]], "sender_payoff": [[0, 1]] * 2}
THREE = {
    "prior": [0.5, 0.3, 0.2],
    "receiver_payoff": [[2, 0, -3, 1], [0, 2, 0, 1], [-1, 0, 4, 1]],
    "sender_payoff": [[0, 1, 5, 2], [-1, 2, 3, 0], [0, 0, 1, 2]],
}
REQUIRED = {"scheme": [[0.2, 0.8, 0], [0.5, 0.5, 0], [1, 0, 0]]}


@st.composite
def games(draw, states):
    """Small whole numbers, so that ties are common."""
    actions = draw(st.integers(1, 4))
    row = st.lists(st.integers(-3, 3), min_size=actions, max_size=actions)
    table = st.lists(row, min_size=states, max_size=states)
    weights = draw(st.lists(st.integers(0, 9), min_size=states, max_size=states).filter(any))
    prior = np.array([Fraction(weight, sum(weights)) for weight in weights])
    return Tables(prior, np.array(draw(table)), np.array(draw(table)))


def rounded(game):
    return Tables(*(table.astype(float) for table in game))


def exact_payoff(game, belief):
    return max(zip(belief @ game.receiver, belief @ game.sender, strict=True))[1]


def best_split(game):
    """Try every split of the prior into two beliefs at which the receiver may switch."""
    beliefs = {Fraction(n, d) for d in range(1, 13) for n in range(d + 1)}
    value = {x: exact_payoff(game, np.array([1 - x, x])) for x in {*beliefs, game.prior[1]}}
    prior = game.prior[1]
    pairs = itertools.product((x for x in value if x < prior), (x for x in value if x > prior))
    mixed = (((b - prior) * value[a] + (prior - a) * value[b]) / (b - a) for a, b in pairs)
    return max([value[prior], *mixed])


@given(games(2))
def test_the_programme_and_the_envelope_match_exact_brute_force(game):
    best, game = float(best_split(game)), rounded(game)
    assert respond(game, optimal_scheme(game)).sender_payoff == pytest.approx(best, abs=1e-9)
    envelope = concave_envelope(value_curve(game))
    assert np.interp(game.prior[1], *envelope.T) == pytest.approx(best, abs=1e-9)


@given(games(3))
def test_three_states_match_the_best_mixture_of_corner_beliefs(game):
    from scipy.optimize import linprog

    walls = [*np.eye(3, dtype=int), *(a - b for a, b in itertools.combinations(game.receiver.T, 2))]
    corners = [np.cross(a, b).tolist() for a, b in itertools.combinations(walls, 2)]
    beliefs = [np.array([Fraction(x, sum(c)) for x in c]) for c in corners if sum(c)]
    beliefs = [belief for belief in beliefs if min(belief) >= 0]
    values = [-float(exact_payoff(game, belief)) for belief in beliefs]
    game = rounded(game)
    best = -linprog(values, A_eq=np.array(beliefs, float).T, b_eq=game.prior).fun
    assert respond(game, optimal_scheme(game)).sender_payoff == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize("guilty", [1e-9, 1e-4, 0.1, 1 / 3, 0.49999999, 0.5])
@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1e-12, 0), (1e15, 0), (0.1, 1000)])
def test_neither_rounding_nor_units_flip_the_judges_tie(guilty, unit, shift):
    receiver = shift + unit * np.array([[1, 0, -1e12], [0, 1, -1e12]])  # the third is absurd
    game = Tables(np.array([1 - guilty, guilty]), receiver, unit * np.array([[0, 1, 9]] * 2))
    convicted = respond(game, optimal_scheme(game)).sender_payoff / unit
    assert convicted == pytest.approx(2 * guilty, rel=1e-6)


def test_a_judge_who_barely_prefers_to_acquit_does():
    sender = {"kind": "fixed", "scheme": [[0.571428, 0.428572], [0, 1]]}
    assert (
        finals(setup_of("persuasion", rounds=50, game=COURT, sender=sender), 5)[
            "sender_payoff"
        ].tolist()
        == [0] * 5
    )


def test_an_indifferent_sender_tells_the_receiver_what_she_needs():
    game = Tables(np.array([0.7, 0.3]), np.eye(2), np.ones((2, 2)))
    assert respond(game, optimal_scheme(game)).receiver_payoff == pytest.approx(1)


@pytest.mark.parametrize("kind", Disclosure.kinds)
def test_sender_conforms_and_earns_what_theory_says(kind):
    sender = {"kind": kind, **{key: REQUIRED[key] for key in Disclosure.kinds[kind].parameters()}}
    setup = setup_of("persuasion", rounds=20, game=THREE, sender=sender)
    assert_conforms(setup)
    records = finals(setup, 20_000)
    for metric, exact in setup.facts()["theory"].items():
        assert_mean(records[metric], exact["values"][-1])


@pytest.mark.parametrize(
    ("game", "sender", "message"),
    [
        ({"prior": [0.7, 0.2]}, "optimal", "game.prior: these sum to 0.9"),
        ({"receiver_payoff": [[1, 0]]}, "optimal", "game.receiver_payoff: has length 1"),
        ({"receiver_payoff": [[1, 0], [1]]}, "optimal", r"game.receiver_payoff\[1\]: has length"),
        ({"sender_payoff": [[0, 1, 2]] * 2}, "optimal", r"sender_payoff\[0\]: has length 3"),
        ({"actions": ["acquit"]}, "optimal", "game.actions: has length 1"),
        ({}, {"kind": "fixed", "scheme": [[1, 0], [0.5, 0.4]]}, r"sender.scheme\[1\]: these sum"),
        ({}, {"kind": "fixed", "scheme": [[1, 0]]}, "sender.scheme: has length 1"),
    ],
)
def test_bad_input_names_its_key(game, sender, message):
    with pytest.raises(InputError, match=message):
        setup_of("persuasion", rounds=5, game=COURT | game, sender=sender)
