import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from abm import InputError
from abm.models.mdp.chain import Chain
from abm.models.mdp.environments import RiverSwim
from abm.models.mdp.theory import policy_chain


@st.composite
def matrices(draw):
    size = draw(st.integers(1, 6))
    weights = draw(arrays(int, (size, size), elements=st.sampled_from([0, 0, 0, 0, 1, 3])))
    weights[
        range(size), draw(arrays(int, size, elements=st.integers(0, size - 1), fill=st.nothing()))
    ] += 1
    return weights / weights.sum(axis=1, keepdims=True)


@given(matrices())
def test_everything_matches_powers_of_the_matrix(matrix):
    chain, size = Chain(matrix), len(matrix)
    powers = np.array([np.linalg.matrix_power(matrix, n) for n in range(60)])
    reaches = powers.any(axis=0)
    limit = np.linalg.matrix_power(matrix, 2**14) @ powers.mean(axis=0)  # any period divides 60
    assert sorted(state for each in chain.classes for state in each.states) == list(range(size))
    for each in chain.classes:
        state = each.states[0]
        assert each.states.tolist() == np.flatnonzero(reaches[state] & reaches[:, state]).tolist()
        assert each.closed == (reaches[state].sum() == len(each.states))
        assert each.period == math.gcd(*np.flatnonzero(powers[:, state, state]))
    for start, shares in zip(np.eye(size), limit, strict=True):
        np.testing.assert_allclose(chain.long_run(start), shares, atol=1e-9)
        ends = [shares[each.states].sum() for each in chain.classes]
        np.testing.assert_allclose(chain.absorption(start), ends, atol=1e-9)


def test_a_cycle_has_its_period_and_an_even_distribution():
    chain = Chain(np.roll(np.eye(6), 2, axis=1))
    assert [each.period for each in chain.classes] == [3, 3]
    np.testing.assert_allclose(chain.long_run(np.eye(6)[0]), [1 / 3, 0] * 3)


def test_always_swimming_right_has_the_detailed_balance_distribution():
    chain = Chain(policy_chain(RiverSwim(states=500).process, np.tile([0.0, 1.0], (500, 1))))
    logs = np.cumsum(np.log([1, 0.6 / 0.05, *[7] * 497, 0.35 / 0.4]))
    weights = np.exp(logs - logs.max())
    np.testing.assert_allclose(chain.stationary(*chain.classes), weights / sum(weights), atol=1e-12)


def test_tiny_chances_of_leaving_still_decide_the_ending():
    chain = Chain([[1, 1e-20, 3e-20], [0, 1, 0], [0, 0, 1]])
    np.testing.assert_allclose(chain.absorption([1, 0, 0]), [0, 0.25, 0.75])


def test_an_ending_after_very_many_steps_is_exact():
    chain = Chain([[0, 1, 1e-20, 0], [1, 0, 0, 3e-20], [0, 0, 1, 0], [0, 0, 0, 1]])
    np.testing.assert_allclose(chain.absorption([1, 0, 0, 0]), [0, 0.25, 0.75])


def walk(up, down):
    matrix = np.diag(up, 1) + np.diag(down, -1)
    return matrix + np.diag(1 - matrix.sum(axis=1))


@pytest.mark.parametrize("depth", [10, 100])
def test_two_deep_wells_have_the_detailed_balance_distribution(depth):
    up = np.array([0.004] * depth + [0.4] * (depth - 1) + [0.2])
    down = np.array([0.4] * depth + [0.004] * depth)
    weights = np.cumprod([1, *up / down])
    chain = Chain(walk(up, down))
    np.testing.assert_allclose(chain.stationary(*chain.classes), weights / sum(weights), 1e-10)


@pytest.mark.parametrize("depth", [40, 50, 70, 200])
def test_wells_too_deep_for_a_float_are_right_or_not_guessed(depth):
    up = np.array([1e-9] * depth + [0.4] * depth)
    chain = Chain(walk(up, up[::-1]))
    ends = chain.stationary(*chain.classes)[[0, -1]]
    assert np.isnan(ends).all() or ends == pytest.approx(0.5)


def test_a_dense_chain_of_two_weakly_joined_halves_has_its_reversible_distribution():
    weights = np.random.default_rng(1).random((400, 400))
    weights[:150, 150:] *= 1e-30
    weights = np.triu(weights) + np.triu(weights).T
    chain = Chain(weights / weights.sum(axis=1, keepdims=True))
    expected = weights.sum(axis=1) / weights.sum()
    np.testing.assert_allclose(chain.stationary(*chain.classes), expected, 1e-10)


def test_bad_matrices_are_refused():
    with pytest.raises(InputError, match=r"matrix\[1\]: these sum to 0.9"):
        Chain([[1, 0], [0.5, 0.4]])
    with pytest.raises(InputError, match="square"):
        Chain([[1, 0]])
