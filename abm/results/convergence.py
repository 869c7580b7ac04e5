"""Whether raters converge, to what, and how soon. Each function takes a peer-prediction cell."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from abm.core.arrays import Array, Floats
from abm.facts.peer_prediction import PeerPredictionFacts
from abm.results.cell import Cell
from abm.results.stats import Moments, estimate, stacked

STILL = 0.25  # a run has settled if no rater changed strategy in this last part of it
_KINDS = ["truthful", "permuted", "uninformative", "unanimous"]


def _outcomes(cell: Cell, metrics: dict[str, Floats]) -> dict[str, Array]:
    """Which runs have each outcome. Every run has exactly one."""
    found = {name: metrics[name] == 1 for name in _KINDS}
    unanimous = found.pop("unanimous")
    rest = ~np.any(list(found.values()), axis=0)
    if len(cell.read(PeerPredictionFacts)["signals"]["names"]) > 2:
        found["coarse"] = rest & unanimous
    return {**found, "unsettled": rest & ~unanimous}


def outcome_shares(cell: Cell) -> pd.DataFrame:
    """The share of runs with each outcome in each recorded round, with 95% intervals.

    A run is "coarse" if all raters play one strategy that merges some labels but not all, and
    "unsettled" if their strategies differ and some rater uses her signal.
    """
    moments: dict[str, Moments] = defaultdict(Moments)
    for _, block in cell.blocks(["round", *_KINDS]):
        for name, runs in _outcomes(cell, block).items():
            moments[name].add(runs.astype(float))
    shares = {name: each.estimate("binary").columns("share") for name, each in moments.items()}
    rounds = block["round"][0]
    frames = [pd.DataFrame({"outcome": name, "round": rounds, **shares[name]}) for name in shares]
    return pd.concat(frames, ignore_index=True)


def converged_curve(
    cell: Cell, rounds: Iterable[int] | None = None, ending: str = "unanimous"
) -> pd.DataFrame:
    """The share of raters who have converged by each round, as Feng, Yu and Chen count them.

    A rater has if both end on one strategy, and she has played it from that round on. That merges
    truthful, permuted and uninformative endings; `ending` = "truthful" or "permuted" counts one
    alone. Three or more raters count only from the last change by any of them.
    """
    last = cell.finals([ending, "last_switch", "settled_round"])
    later = last["settled_round"]
    sooner = (
        2 * last["last_switch"] - later if cell.read(PeerPredictionFacts)["raters"] == 2 else later
    )
    grid = np.unique(np.rint(np.linspace(1, cell.rounds, 101)).astype(int))
    chosen = grid if rounds is None else np.array(list(rounds))
    shares = [
        estimate(last[ending] * (0.5 * (sooner <= round) + 0.5 * (later <= round)), "share")
        for round in chosen
    ]
    return pd.DataFrame({"round": chosen, **stacked(shares).columns("share")})


def settling(cell: Cell) -> pd.DataFrame:
    """For each ending, the share of runs that settle on it, and when those runs settle.

    A run has settled if no rater changed strategy in its last quarter. Raters who have settled on
    strategies that differ are "mismatched". The last row has the runs that are still changing.
    """
    last = cell.finals([*_KINDS, "settled_round"])
    when = np.maximum(last["settled_round"], 1)
    still = when <= (1 - STILL) * cell.rounds
    groups = {name: runs & still for name, runs in _outcomes(cell, last).items()}
    groups["mismatched"] = groups.pop("unsettled")
    rows = []
    for name, runs in {**groups, "still changing": ~still}.items():
        times = when[runs & still]
        median, late = np.quantile(times if len(times) else [np.nan], [0.5, 0.9], method="higher")
        share = estimate(runs.astype(float), "binary").columns("share")
        rows.append({"ending": name, **share, "median_round": median, "q90_round": late})
    return pd.DataFrame(rows)
