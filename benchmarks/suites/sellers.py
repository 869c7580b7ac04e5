"""What the default seller earns on made-up tables, and its speed, beside two simple sellers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import abm
from benchmarks.harness import markdown, product, timed
from benchmarks.peers.held_out_tables import HELD_OUT
from benchmarks.peers.item_tables import FIRST, SECOND, THIRD, tables
from benchmarks.peers.random_tables import random_tables
from benchmarks.peers.sellers import PriceUcb, Regression
from benchmarks.peers.trade_tables import FIFTH, FOURTH, trades


def _scenario(items: pd.DataFrame, seller: Any, rounds: int, replications: int) -> dict[str, Any]:
    market = {"kind": "table", "path": items, "features": list(items)[:-1], "value": "v"}
    sizes = {"rounds": rounds, "replications": replications, "seed": 1, "record": []}
    return {"model": "pricing", "market": market, "seller": seller, **sizes}


def _share(*arguments: Any) -> tuple[float, float]:
    """The share of the value earned, and its standard error."""
    [cell] = abm.run(_scenario(*arguments), workers=1).cells
    revenue, value = cell.final("revenue"), cell.final("value")
    share = revenue.sum() / value.sum()
    return share, np.std(revenue - share * value, ddof=1) / value.mean() / len(value) ** 0.5


def _single(items: pd.DataFrame) -> float:
    """The share of the value that the best single price earns."""
    values = np.sort(items["v"])
    return float((values * np.arange(len(values), 0, -1)).max() / values.sum())


def _earnings(title: str, named: dict[str, pd.DataFrame], size: int) -> str:
    rows, shares = [], []
    for name, items in named.items():
        single = _single(items)
        peers = [_share(items, peer, 5000, size) for peer in (Regression, PriceUcb)]
        ours, later = (
            _share(items, "robust", 5000, 8 * size),
            _share(items, "robust", 20_000, 8 * size),
        )
        shares.append([single, peers[0][0], peers[1][0], ours[0], later[0]])
        peer, error = max(peers)
        ratio, error = ours[0] / peer, np.hypot(ours[1] / ours[0], error / peer)
        pairs = [(ratio, ratio * error), (later[0] / single, later[1] / single)]
        ratios = [f"{mean:.1%} ± {100 * stderr:.1f}" for mean, stderr in pairs]
        rows.append([name, *(f"{each:.3f}" for each in shares[-1]), *ratios])
    rows.append(["mean", *(f"{each:.3f}" for each in np.mean(shares, axis=0)), "", ""])
    header = ["Table", "Best single price", "Regression", "Price UCB", "robust", "20,000 rounds"]
    header += ["Of the better peer", "Of the single price, at 20,000"]
    return markdown(f"{title}: the share of the value earned in 5,000 rounds", header, rows)


def _shortfalls(count: int, size: int) -> str:
    ratios = []
    for _, items in random_tables(count, 3):
        ours, grid = _share(items, "robust", 20_000, 2 * size), _share(items, "grid", 20_000, size)
        ratios.append([ours[0] / _single(items), ours[0] / grid[0]])
    rows = [
        [name, *(str((each < bar).sum()) for bar in (0.95, 0.9, 0.85)), f"{each.min():.1%}"]
        for name, each in zip(("Best single price", "grid"), np.transpose(ratios), strict=True)
    ]
    header = ["Against", "Tables below 95%", "Below 90%", "Below 85%", "Least"]
    return markdown(f"What robust earns in 20,000 rounds on {count} random tables", header, rows)


def _speed(named: dict[str, pd.DataFrame], rounds: int) -> str:
    rows = []
    for name in ("log_normal_3", "two_segments", "log_normal_40"):
        sizes = [("robust", rounds, 1000), ("robust", 10 * rounds, 1000), (Regression, rounds, 10)]
        runs = [timed(product, _scenario(named[name], *each), repeats=1) for each in sizes]
        ours, peer = 1000 * rounds / runs[0].seconds, 10 * rounds / runs[2].seconds
        memory = " and ".join(f"{each.megabytes:.0f}" for each in runs[:2])
        rows.append([name, f"{ours / 1e6:.1f}", f"{peer / 1e6:.3f}", f"{ours / peer:.0f}", memory])
    header = ["Table", "robust", "Regression", "Ratio", "Peak MB, and with 10 times the rounds"]
    return markdown(f"Millions of rounds a second, 1,000 replications of {rounds:,}", header, rows)


def run(quick: bool) -> Iterator[str]:
    first, size = dict(tables(FIRST, 7)), 2 if quick else 24
    yield _speed(first, 500 if quick else 5000)
    yield _earnings("First set", first, size)
    yield _earnings("Second set", dict(tables(SECOND, 2027)), size)
    yield _earnings("Third set", dict(tables(THIRD, 11)), size)
    yield _earnings("Fourth set", dict(trades(FOURTH, 3)), size)
    yield _earnings("Fifth set", dict(trades(FIFTH, 4)), size)
    yield _earnings("Test set", dict(trades(HELD_OUT, 5)), 3 * size)
    yield _shortfalls(10 if quick else 200, size)
