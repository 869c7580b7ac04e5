"""The chance that each arm has the highest score, or the highest draw from its posterior.

For success rates the second is ∫ f(a) Π F(b) over the other arms b, where f and F are a posterior's
density and distribution function. It is found by Gauss-Legendre quadrature on panels of log-odds,
to about ten decimals. An atom of a discrete prior is a panel of its own, over which its mass is
spread evenly; that breaks ties fairly.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.distributions import Beta, Discrete, Distribution, Uniform
from abm.core.elementary import exp
from abm.learners.problem import Problem

_NODES = 8  # in a panel
_DEPTH = 40.0  # mass that is this many e-folds below a posterior's peak is left out
_NEVER = -1e12  # the log of an impossible event
_MOST_PULLS = 2**22  # counting a Beta prior's own


def share_ties(scores: Floats) -> Floats:
    """The chance of picking each row in each column, if ties for the highest are broken evenly."""
    best = scores == scores.max(axis=0)
    return np.asarray(best / best.sum(axis=0))


class _Grid(NamedTuple):
    """Logs at each node, panel after panel: of the rate, of 1 less it, and of each prior's mass."""

    success: Floats
    failure: Floats
    priors: Floats  # (arm, node)
    partial: Floats  # [j, i] is the share of node j's mass that lies below node i of its panel


def _edges(pulls: int, least_shape: float, breaks: list[float]) -> Floats:
    """Panels of two standard deviations after so many pulls, wider in the tails, and ever
    narrower beside the `breaks`, against which a posterior may pile up."""
    edges, plain = [0.0], math.log(pulls)
    while (z := edges[-1]) < plain + _DEPTH / least_shape:
        deviation = 2 * math.cosh(min(z, 100) / 2) / math.sqrt(pulls)
        edges.append(z + min(2 * deviation, 1.5 + max(z - plain - 2, 0) / 1.5))
    steps = [0, *(side * 2**k / pulls for side in (-1, 1) for k in range(3, int(plain) + 2))]
    return np.unique([*edges, *(-z for z in edges), *(z + s for z in breaks for s in steps)])


@functools.lru_cache(maxsize=8)
def _grid(priors: tuple[tuple[Any, ...], ...], pulls: int) -> _Grid:
    from scipy.special import log_expit, logit

    atoms = sorted({value for kind, *rest in priors if kind == "atoms" for value in rest[0]})
    ends = [end for kind, *rest in priors if kind == "uniform" for end in rest]
    least = min([1, *(shape for kind, *rest in priors if kind == "beta" for shape in rest)])
    edges = _edges(pulls, least, [logit(rate) for rate in (*atoms, *ends) if 0 < rate < 1])
    legendre = np.polynomial.legendre
    nodes, weights = legendre.leggauss(_NODES)
    widths = np.diff(edges)[:, None] / 2
    smooth = edges[:-1, None] + widths * (nodes + 1)
    z = np.vstack([smooth, logit(np.array(atoms, float))[:, None].repeat(_NODES, 1)])
    success, failure = np.maximum(log_expit([z, -z]), -1e6)
    logs, spread = np.full((len(priors), *z.shape), _NEVER), slice(len(smooth))
    for row, (kind, first, second) in zip(logs, priors, strict=True):
        if kind == "atoms":
            places = len(smooth) + np.searchsorted(atoms, first)
            row[places] = np.log(np.outer(second, weights))
            continue
        a, b = (first, second) if kind == "beta" else (1, 1)
        row[spread] = a * success[spread] + b * failure[spread] + np.log(widths * weights)
        if kind == "uniform":
            row[(z < logit(first)) | (z > logit(second))] = _NEVER
    order = np.argsort(z[:, 0], kind="stable")
    basis = np.linalg.inv(legendre.legvander(nodes, _NODES - 1))
    partial = legendre.legval(nodes, legendre.legint(basis, lbnd=-1)) / weights[:, None]
    flat = logs[:, order].reshape(len(priors), -1)
    return _Grid(success[order].ravel(), failure[order].ravel(), flat.copy(), partial.copy())


@kernel
def _posterior(grid: _Grid, arm: int, wins: float, losses: float, mass: Floats) -> tuple[int, int]:
    """Write the posterior's mass, up to a factor, at the run of nodes that has any. Return it."""
    prior, success, failure = grid.priors[arm], grid.success, grid.failure
    top, first, last = -math.inf, 0, 0
    for g in range(_NODES // 2, len(prior), _NODES):
        mass[g] = prior[g] + wins * success[g] + losses * failure[g]
        top = max(top, mass[g])
    for g in range(_NODES // 2, len(prior), _NODES):
        if mass[g] > top - _DEPTH:
            first, last = first if last else g - _NODES // 2, g + _NODES // 2
    for g in range(np.uint64(first), np.uint64(last)):
        height = prior[g] + wins * success[g] + losses * failure[g] - top
        mass[g] = exp(max(height, -2 * _DEPTH))
    return first, last


@kernel
def _accumulate(partial: Floats, mass: Floats, first: int, last: int, below: Floats) -> float:
    """Write the mass below each node, and return all of it."""
    total = 0.0
    below[:first] = 0
    for start in range(np.uint64(first), np.uint64(last), np.uint64(_NODES)):
        for i in range(np.uint64(_NODES)):
            part = total
            for j in range(np.uint64(_NODES)):
                part += partial[j, i] * mass[start + j]
            below[start + i] = part
        for j in range(np.uint64(_NODES)):
            total += mass[start + j]
    below[last:] = total
    return total


@kernel
def _given_lead(grid: _Grid, lead: int, wins: Floats, losses: Floats, work: Floats) -> None:
    """Set ``work[0, a, g]`` to the chance that arm a is the highest if the lead draws node g."""
    chances, mass, below, nodes = work[0], work[1], work[2], work.shape[2]
    runs, rest = np.empty((len(wins), 2), np.int64), chances[lead]
    for a in range(len(wins)):
        if a != lead:
            first, last = _posterior(grid, a, wins[a], losses[a], mass[a])
            scale = 1 / _accumulate(grid.partial, mass[a], first, last, below[a])
            runs[a, 0], runs[a, 1] = first, last
            for g in range(nodes):
                mass[a, g] *= scale
                below[a, g] *= scale
    for step in (1, -1):  # multiply each mass by the others' distribution functions
        rest[:] = 1
        for a in range(0 if step > 0 else len(wins) - 1, len(wins) if step > 0 else -1, step):
            if a != lead:
                for g in range(nodes):
                    mass[a, g] *= rest[g]
                    rest[g] = rest[g] * below[a, g] if rest[g] > 1e-100 else 0.0
    for a in range(len(wins)):
        if a != lead:
            total = _accumulate(grid.partial, mass[a], runs[a, 0], runs[a, 1], chances[a])
            for g in range(nodes):
                chances[a, g] = total - chances[a, g]


@kernel
def _integrate(
    grid: _Grid, lead: int, order: Array, wins: Floats, losses: Floats, out: Floats
) -> None:
    """Arrays are (record, arm). In this `order`, neighbours mostly differ in the lead arm alone."""
    arms, nodes = wins.shape[1], len(grid.success)
    work, mass, before = np.zeros((3, arms, nodes)), np.empty(nodes), -1
    for r in order:
        fresh = before < 0
        for a in range(arms):
            same = wins[r, a] == wins[before, a] and losses[r, a] == losses[before, a]
            fresh |= a != lead and not same
        if fresh:
            _given_lead(grid, lead, wins[r], losses[r], work)
        first, last = _posterior(grid, lead, wins[r, lead], losses[r, lead], mass)
        total, before = 0.0, r
        for a in range(arms):
            one = two = 0.0
            for g in range(np.uint64(first), np.uint64(last), np.uint64(2)):
                one += mass[g] * work[0, a, g]
                two += mass[g + np.uint64(1)] * work[0, a, g + np.uint64(1)]
            out[a, r] = max(one + two, 0.0)
            total += out[a, r]
        for a in range(arms):
            out[a, r] /= total


def _key(prior: Distribution) -> tuple[Any, ...]:
    if isinstance(prior, Discrete):
        return "atoms", *map(tuple, prior.atoms())
    return ("beta", prior.a, prior.b) if isinstance(prior, Beta) else ("uniform", *prior.support())


def chance_highest(
    priors: Sequence[Distribution] | None, problem: Problem, pulls: Ints, totals: Floats
) -> Floats | None:
    """The chance that each arm's posterior draw is the highest, as (arm, record).

    It is None unless rewards are Bernoulli, and where a posterior is too narrow for the grid.
    """
    priors = priors or [Beta(a=1, b=1)] * problem.arms
    known = all(isinstance(prior, Beta | Uniform | Discrete) for prior in priors)
    strengths = [prior.a + prior.b if isinstance(prior, Beta) else 2 for prior in priors]
    most = max(pulls.max(axis=1) + strengths)
    if problem.law != "bernoulli" or not known or most > _MOST_PULLS:
        return None
    grid = _grid(tuple(map(_key, priors)), 2 ** math.ceil(math.log2(max(most, 16))))
    wins = np.ascontiguousarray(totals.T, float)
    losses, out = np.ascontiguousarray(pulls.T - wins), np.empty(pulls.shape)
    lead = int(pulls.sum(axis=1).argmax())
    labels = np.zeros(len(wins))  # equal where the other arms' counts are
    for arm in np.flatnonzero(pulls.any(axis=1) & (np.arange(problem.arms) != lead)):
        labels += wins[:, arm] * math.sin(2 * arm + 1) + losses[:, arm] * math.sin(2 * arm + 2)
    _integrate(grid, lead, np.argsort(labels), wins, losses, out)
    return out
