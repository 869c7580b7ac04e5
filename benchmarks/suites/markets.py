"""Rival platforms and Q-learning sellers, beside scalar loops in numba."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from abm.claims.competition import Duel
from abm.claims.oligopoly import market
from benchmarks.harness import Timing, markdown, product, timed
from benchmarks.peers import markets

_HEADER = "Replications", "Ours, s", "numba, s", "Gain", "Peak MB"


def _platforms(planners: tuple[str, str], worlds: int) -> Callable[[], float]:
    markets.shares(rng := np.random.default_rng(1), planners, 1)
    return lambda: float(markets.shares(rng, planners, worlds).mean())


def _sellers(runs: int, options: dict[str, Any]) -> Callable[[], float]:
    markets.sellers(rng := np.random.default_rng(1), 1, decay=1)
    return lambda: float(markets.sellers(rng, runs, **options)[0].mean())


def _row(name: str, replications: int, ours: Timing, peer: Timing) -> list[str]:
    seconds = f"{ours.seconds:.2f}", f"{peer.seconds:.2f}", f"{peer.seconds / ours.seconds:.1f}x"
    figures = f"{ours.figure:.3f} / {peer.figure:.3f}"
    return [name, f"{replications:,}", *seconds, f"{ours.megabytes:.0f}", figures]


def run(quick: bool) -> Iterator[str]:
    scale, rows = 5 if quick else 1, []
    for planners in ("thompson", "greedy"), ("greedy", "epsilon_greedy"):
        worlds = 10_000 // scale
        ours = timed(product, Duel(*planners).scenario(worlds), "share_0", repeats=2)
        peer = timed(_platforms, planners, worlds, repeats=2)
        rows.append(_row(" against ".join(planners), worlds, ours, peer))
    yield markdown("Rival platforms, 2,000 rounds", ["Platforms", *_HEADER, "Share"], rows)
    rows = []
    for name, runs, options in (
        ("Two", 160 // scale, dict[str, Any]()),
        ("Two, myopic", 320 // scale, {"discount": 0, "decay": 2e-5}),
        ("Three", 20 // scale, {"count": 3}),
    ):
        scenario = market(runs, **options) | {"rounds": 10**7, "record": None}
        ours = timed(product, scenario, "profit_gain", repeats=1)
        rows.append(_row(name, runs, ours, timed(_sellers, runs, options, repeats=1)))
    yield markdown("Q-learning sellers, to convergence", ["Sellers", *_HEADER, "Profit gain"], rows)
