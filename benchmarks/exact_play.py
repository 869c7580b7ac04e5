"""Rational consumers against a separate exact solver: ``python -m benchmarks.exact_play [CASES]``.

The solver lists every record of Bernoulli arms with Beta priors, in NumPy, and shares no code with
the product. The scan draws priors, planners, horizons and shares of rational consumers. A third of
its planners declare nothing, so that their beliefs are sampled throughout, and a third of its
priors are knife edges, on which a gain creeps up to 0 or past it.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

import abm
from abm.core.arrays import Array
from abm.models.bandit.planners import Policy

Rule = Callable[[Array, Array], Array]  # from counts and shapes, as (record, arm, 2), to chances
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)
_ANGLES = math.pi * (_NODES + 1) / 4
_RATES, _STEPS = np.sin(_ANGLES) ** 2, _WEIGHTS * math.pi / 4 * np.sin(2 * _ANGLES)


def _highest(scores: Array) -> Array:
    best = scores >= scores.max(axis=1, keepdims=True) - 1e-12
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def greedy(counts: Array, shapes: Array) -> Array:
    """The highest posterior mean."""
    return _highest(shapes[..., 0] / shapes.sum(axis=2))


def epsilon_greedy(counts: Array, shapes: Array) -> Array:
    """With ε = 0.1."""
    return np.asarray(0.9 * greedy(counts, shapes) + 0.1 / shapes.shape[1])


def ucb1(counts: Array, shapes: Array) -> Array:
    """The highest mean + √(2 ln t / n)."""
    pulls = counts.sum(axis=2)
    seen, all_seen = np.maximum(pulls, 1), np.maximum(pulls.sum(axis=1, keepdims=True), 1)
    index = counts[..., 0] / seen + np.sqrt(2 * np.log(all_seen) / seen)
    return _highest(np.where(pulls > 0, index, 1e9))


def thompson(counts: Array, shapes: Array) -> Array:
    """The chance that each posterior's draw is the highest."""
    pairs, place = np.unique(shapes @ [1, 1j], return_inverse=True)
    a, b, place = pairs.real[:, None], pairs.imag[:, None], place.reshape(shapes.shape[:2])
    logs = (a - 1) * np.log(_RATES) + (b - 1) * np.log1p(-_RATES) - special.betaln(a, b)
    below = np.maximum(special.betainc(a, b, _RATES), 1e-100)
    chances = np.einsum("rag,rg->ra", (np.exp(logs) * _STEPS / below)[place], below[place].prod(1))
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def solve(
    priors: Sequence[Sequence[float]], rule: Rule, share: float, rounds: int
) -> dict[str, float]:
    """The expected regret and share followed."""
    shapes, arms = np.array(priors, float), len(priors)
    weights: Array
    counts, weights, reward, followed = np.zeros((1, arms, 2), int), np.ones(1), 0.0, 0.0
    digits = (rounds + 1) ** np.arange(2 * arms)
    for _ in range(rounds):
        posterior = counts + shapes
        means, told = posterior[..., 0] / posterior.sum(axis=2), rule(counts, posterior).T * weights
        worth, heard = told @ means, told.sum(axis=1)
        best = (worth + 1e-9 * np.diag(heard) - 1e-12 * np.outer(heard, range(arms))).argmax(axis=1)
        acts = share * np.eye(arms)[best] + (1 - share) * np.eye(arms)
        reward, followed = reward + (acts * worth).sum(), followed + heard @ acts.diagonal()
        flows = ((told.T @ acts)[..., None] * np.stack([means, 1 - means], 2)).reshape(
            len(means), -1
        )
        keys = (counts.reshape(len(means), -1) @ digits)[:, None] + digits
        keys, place = np.unique(keys[flows > 1e-18], return_inverse=True)
        weights = np.bincount(place, flows[flows > 1e-18])
        counts = (keys[:, None] // digits % (rounds + 1)).reshape(-1, arms, 2)
    top = (1 - special.betainc(*shapes.T[..., None], _RATES).prod(axis=0)) @ _STEPS
    return {"regret": rounds * top - reward, "followed": followed / rounds}


def undeclared(kind: str) -> type:
    """A planner that acts as this kind does, and declares nothing."""
    base = Policy.kinds[kind]
    return type(f"Opaque_{kind}", (base,), {"choice_probabilities": Policy.choice_probabilities})


def cases(count: int) -> Iterator[tuple[list[Any], Rule, float, int, bool]]:
    """Priors, a rule, the rational share, the rounds, and whether the planner is declared."""
    rng, rules = np.random.default_rng(14), [thompson, thompson, epsilon_greedy, ucb1, greedy]
    for number in range(count):
        priors = (rng.integers(2, 17, (2 + (number % 5 == 0), 2)) / 2).tolist()
        if number % 3 == 0:
            priors[:2] = [[round(rng.uniform(2.8, 3.6), 2), 2], [(2, 2), (1, 1)][number % 2]]
        rounds = int(rng.integers(5, 24 if len(priors) > 2 else 110))
        share = float(rng.choice([1, 1, 1, 0.9, 0.5]))
        yield priors, rules[rng.integers(5)], share, rounds, bool(rng.random() < 2 / 3)


def scan(count: int) -> Counter[str]:
    """Count the cases, those given as a range, and the intervals that miss the exact value."""
    found: Counter[str] = Counter()
    for seed, (priors, rule, share, rounds, declared) in enumerate(cases(count)):
        arms = {
            "kind": "bernoulli",
            "priors": [{"kind": "beta", "a": a, "b": b} for a, b in priors],
        }
        planner = rule.__name__ if declared else undeclared(rule.__name__)
        parts = {"arms": arms, "planner": planner, "consumer": {"kind": "rational", "share": share}}
        sizes = {"rounds": rounds, "replications": 10_000, "seed": seed, "record": []}
        summary = abm.run({"model": "bandit", **parts, **sizes}, workers=1).cells[0].summary
        group = f"{'declared' if declared else 'undeclared'} planners"
        group += ", as a range" * bool(summary["regret"].is_range)
        found[f"{group}: cases"] += 1
        for metric, value in solve(priors, rule, share, rounds).items():
            interval = summary[metric]
            found[f"{group}: {metric} missed"] += (
                not interval.low - 1e-9 <= value <= interval.high + 1e-9
            )
            found["missed by over 4 s.e."] += bool(
                abs(interval.mean - value) > 4 * interval.stderr + 2e-4
            )
    return found


if __name__ == "__main__":
    for name, number in sorted(scan(int(sys.argv[1]) if sys.argv[1:] else 300).items()):
        print(f"{number:5}  {name}")
