"""Signals for three or more raters, from the joint distribution of two.

A pair's distribution does not fix a crowd's, so we take the one of most entropy. It treats all
raters alike, and is thus a distribution over hands: how many raters see each label.
"""

import functools
import itertools
import math

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.models.peer_prediction.signals.dealers import ItemDealer

MOST_TERMS = 3_000_000  # hands × pairs of labels
_EXACT = 1e-7  # the largest error allowed in a cell of the joint


def extend(joint: Floats, raters: int) -> ItemDealer:
    """A dealer whose items are the possible hands."""
    labels = len(joint)
    if abs(joint - joint.T).max() > _EXACT:
        fix = "make it equal to its transpose, or use kind accuracies for raters who differ"
        raise InputError(f"{raters} raters need a symmetric matrix; {fix}")
    if _terms(labels, raters) > MOST_TERMS:
        most = max(n for n in range(raters) if _terms(labels, n) <= MOST_TERMS)
        fix = "use fewer raters or labels, or kind accuracies"
        raise InputError(f"with {labels} labels the limit is {most} raters, not {raters}; {fix}")
    return _most_entropy(tuple(map(tuple, joint + joint.T)), raters)


def _terms(labels: int, raters: int) -> int:
    return math.comb(raters + labels - 1, raters) * math.comb(labels + 1, 2)


@functools.lru_cache(maxsize=4)
def _most_entropy(doubled: tuple[tuple[float, ...], ...], raters: int) -> ItemDealer:
    from scipy import optimize, special

    labels = len(doubled)
    dividers = np.array(list(itertools.combinations(range(raters + labels - 1), labels - 1)))
    hands = np.diff(dividers, prepend=-1, append=raters + labels - 1) - 1
    x, y = np.triu_indices(labels)
    wanted = np.array(doubled)[x, y] / 2
    pairs = hands[:, x] * (hands[:, y] - (x == y)) / (raters * (raters - 1))
    possible = ~pairs[:, wanted == 0].any(axis=1)
    hands, errors = hands[possible], (pairs - wanted)[possible]
    orders = -special.gammaln(hands + 1).sum(axis=1)

    def chances(tilt: Floats) -> Array:
        return np.asarray(special.softmax(orders + errors @ tilt))

    def dual(tilt: Floats) -> tuple[float, Array]:
        return special.logsumexp(orders + errors @ tilt), chances(tilt) @ errors

    def curvature(tilt: Floats) -> Array:
        weights = chances(tilt)
        centred = errors - weights @ errors
        return np.asarray(centred.T * weights @ centred + 1e-14 * np.eye(len(tilt)))

    def stop_if_impossible(intermediate_result: optimize.OptimizeResult) -> None:
        if intermediate_result.fun < orders.min() - 1:  # the dual bounds the entropy from above
            raise StopIteration

    if len(hands):
        tilt = optimize.minimize(
            dual,
            np.zeros(len(wanted)),
            method="trust-exact",
            jac=True,
            hess=curvature,
            callback=stop_if_impossible,
            options={"gtol": _EXACT / 100, "maxiter": 200, "max_trust_radius": 1e6},
        ).x
        if abs(dual(tilt)[1]).max() <= _EXACT:
            return ItemDealer(hands, np.zeros(len(hands), np.int64), chances(tilt))
    cause = f"no {raters} raters can have this joint in every pair, since they would disagree"
    raise InputError(f"{cause} too often; use fewer raters, or kind accuracies")
