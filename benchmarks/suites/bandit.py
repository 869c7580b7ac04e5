"""The classic planners beside JAX, numba, NumPy and plain Mesa."""

import math
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from abm.learners import Arm, IndexPolicy
from benchmarks.harness import markdown, product, timed, timed_together
from benchmarks.peers import bandit as peers

ARMS = {3: [0.6, 0.75, 0.85], 10: [(1 + 2 * arm) / 20 for arm in range(10)]}
POLICIES = ("ucb1", "epsilon_greedy", "thompson")
COUNTS, SIZES = (2, 10, 100), (100, 1000, 10_000)


class WithKeptRoot(IndexPolicy):
    """A user's UCB1, as the manual writes it."""

    def index(self, arm: Arm, t: float) -> float:
        return arm.mean + math.sqrt(2 * math.log(t)) * arm.inverse_root


class WithOwnRoot(IndexPolicy):
    """A user's UCB1, as a textbook writes it."""

    def index(self, arm: Arm, t: float) -> float:
        return arm.mean + math.sqrt(2 * math.log(t) / arm.pulls)


def _means(count: int) -> list[float]:
    return ARMS.get(count) or np.random.default_rng(count).random(count).tolist()


def _decisions(policy: Any, count: int, quick: bool) -> int:
    """About a second of our work."""
    seconds = 8e-9 * count if policy == "thompson" else 2e-9 + 0.25e-9 * count
    return int((0.1 if quick else 1) / seconds)


def scenario(
    planner: Any, means: Sequence[float], rounds: int, replications: int
) -> dict[str, Any]:
    """A one-cell study of Bernoulli arms."""
    sizes = {"rounds": rounds, "replications": replications, "seed": 1}
    return {
        "model": "bandit",
        **sizes,
        "arms": {"kind": "bernoulli", "means": means},
        "planner": planner,
    }


def _against_the_fastest(quick: bool) -> str:
    """The peers keep no records, and play as many rounds of the job as show their rate. NumPy's
    first turn of each arm is nearly free, so it must be a small part of those."""
    rows = []
    for policy in POLICIES:
        jobs: dict[tuple[int, int, str], tuple[int, tuple[Any, ...]]] = {}
        for count in COUNTS:
            means, work = _means(count), _decisions(policy, count, quick)
            for size in SIZES:
                rounds = work // size
                jobs[count, size, "ours"] = work, (product, scenario(policy, means, rounds, size))
                others: dict[str, tuple[Callable[..., Any], int, int]] = {
                    "numba": (peers.with_numba, min(rounds, work // 30), 1 + size // 30),
                    "NumPy": (peers.with_numpy, min(rounds, max(rounds // 100, 30 * count)), size),
                    "JAX": (peers.with_jax, max(rounds // (30 if count < 100 else 300), 8), size),
                }
                if policy == "thompson":  # JAX's Beta draws are several times slower than NumPy's
                    others["NumPy"] = peers.with_numpy, max(rounds // 30, 2), size
                    del others["JAX"]
                for name, (peer, length, many) in others.items():
                    jobs[count, size, name] = length * many, (peer, policy, means, length, many)
        seconds = timed_together([job for _, job in jobs.values()])
        rates = {key: jobs[key][0] / took for key, took in zip(jobs, seconds, strict=True)}
        for count in COUNTS:
            row = [policy, str(count)]
            for size in SIZES:
                own = {key[2]: rate for key, rate in rates.items() if key[:2] == (count, size)}
                ours, fastest = own.pop("ours"), max(own, key=own.__getitem__)
                row.append(f"{ours / 1e6:.3g}, {ours / own[fastest]:.1f}x {fastest}")
            rows.append(row)
    title = (
        "Millions of decisions a second with the default records, and the ratio to the fastest "
        f"peer, on Mesa {version('mesa')} beside JAX {version('jax')}."
    )
    return markdown(title, ("Planner", "Arms", *(f"{n:,} replications" for n in SIZES)), rows)


def _against_mesa(quick: bool) -> str:
    rounds = 10**5 if quick else 10**6
    cases: list[tuple[str, Any, int, int]] = [(policy, policy, 1, rounds) for policy in POLICIES]
    plain = {"kind": peers.PlainRule, "policy": "ucb1"}
    cases += [("ucb1", plain, 1, rounds // 30), ("ucb1", plain, 100, rounds // 500)]
    rows = []
    for policy, planner, size, length in cases:
        short = min(length, 30_000)
        jobs = [
            job
            for means in ARMS.values()
            for job in (
                (product, scenario(planner, means, length, size)),
                (peers.with_mesa, policy, means, short, size),
            )
        ]
        times = np.reshape(timed_together(jobs), (-1, 2)) / [length * size, short * size] * 1e6
        name = policy if planner == policy else f"{policy} in plain Python"
        rows.append((name, size, *(f"{ours:.2f}, {theirs / ours:.1f}x" for ours, theirs in times)))
    title = f"Microseconds a decision, and the ratio to a plain model on Mesa {version('mesa')}."
    return markdown(title, ("Planner", "Replications", *(f"{n} arms" for n in ARMS)), rows)


def _beside_our_own(quick: bool) -> str:
    changes: dict[str, tuple[Any, dict[str, Any]]] = {
        "ucb1": ("ucb1", {}),
        "A user's formula with `inverse_root`": (WithKeptRoot, {}),
        "A user's formula with a root of its own": (WithOwnRoot, {}),
        "A delay of 100": ("ucb1", {"delay": 100}),
        "A delay from 0 to 199": ("ucb1", {"delay": {"kind": "uniform", "low": 0, "high": 199}}),
    }
    jobs = []
    for planner, timing in changes.values():
        for count in COUNTS:
            study = scenario(planner, _means(count), _decisions("", count, quick) // 3000, 1000)
            jobs.append((product, study | {"arms": study["arms"] | timing}))
    times = np.reshape(timed_together(jobs), (len(changes), -1))
    ratios = ([f"{ratio:.2f}" for ratio in row] for row in times[1:] / times[0])
    rows = [(name, *row) for name, row in zip(list(changes)[1:], ratios, strict=True)]
    title = "Time over that of our prompt `ucb1`, at 1,000 replications."
    return markdown(title, ("Case", *(f"{count} arms" for count in COUNTS)), rows)


def _growth(rounds: int) -> str:
    rows, base = [], {"arms": 10, "rounds": rounds, "replications": 1000}
    for name in base:
        times = []
        for factor in (1, 10, 100):
            arms, *sizes = (base | {name: factor * base[name]}).values()
            study = scenario("ucb1", np.linspace(0.05, 0.95, arms).tolist(), *sizes)
            times.append(timed(product, study, "regret"))
        rows.append((name, *(f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in times)))
    title = f"ucb1 as one size grows from 10 arms, {rounds:,} rounds and 1,000 replications."
    return markdown(title, ("Size", "× 1", "× 10", "× 100"), rows)


def run(quick: bool) -> Iterator[str]:
    """The tables."""
    yield _against_the_fastest(quick)
    yield _against_mesa(quick)
    yield _beside_our_own(quick)
    yield _growth(100 if quick else 1000)
