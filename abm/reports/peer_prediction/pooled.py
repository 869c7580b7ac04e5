"""The pooled answer of a sweep over many joint distributions."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted
from abm.facts.peer_prediction import PeerPredictionFacts
from abm.results import Cell, Cells, plots
from abm.results.blocks import Blocks, Opening, Picture, Table, Text, opening, section
from abm.results.pooled import POOLINGS, Pool, Pooling, pools
from abm.results.text import listed, number

_OUTCOMES = "truthful", "permuted", "uninformative"

_PANELS = {
    "equilibrium": "Questions on which truth is an equilibrium",
    "truthful": "Runs that end truthful",
    "uninformative": "Runs that end uninformative",
}


def _values(cell: Cell) -> dict[str, Floats]:
    """The metrics, and what the theory says, which is the same in every replication."""
    values = cell.finals(name for name in cell.metrics if name not in ("concordance", "auc"))
    if verdict := cell.read(PeerPredictionFacts).get("verdict"):
        highest = verdict["effort"]["highest_cost"]
        holds = highest is not None and cell.setup["effort_cost"] <= highest * (1 + 1e-9)
        theory = {"equilibrium": holds, "truthful_payment": verdict["payment"]}
        values |= {name: np.full(cell.replications, float(x)) for name, x in theory.items()}
    return values


def _holding(pool: Pool) -> str:
    if (holds := pool.by_instance.get("equilibrium")) is None:
        return "n/a"
    return f"{holds.sum():,.0f} ({holds.mean():.1%})"


def _table(found: Sequence[Pool]) -> Table:
    """A row for each variant."""
    rows = []
    for pool in found:
        paid, similar = pool.means.get("truthful_payment"), pool.similar["truthful"]
        span = "n/a" if np.isnan(similar.low) else f"{similar.low:.1%} to {similar.high:.1%}"
        row = {
            "Variant": pool.name,
            "Truth is an equilibrium": _holding(pool),
            "Truthful payment": number(paid.mean) if paid else "n/a",
            **{f"End {outcome}": f"{pool.means[outcome].mean:.1%}" for outcome in _OUTCOMES},
            "Truthful, for similar questions": span,
        }
        rows.append(row)
    caption = (
        f"Over {counted(len(found[0].cells), 'question')}, weighted equally. The first two columns "
        "are exact. The others are shares of runs in the last round, and the 95% interval is for a "
        "population of such questions."
    )
    return Table.of("All the questions, pooled", caption, rows)


POOLINGS["peer_prediction"] = Pooling("signals.question", "questions", _values, _table)


@opening("peer_prediction.pooled")
def begin(cells: Cells) -> Opening:
    """How often truth-telling is an equilibrium, and how often it is reached."""
    if not (found := pools(cells)):
        return Opening()
    questions = counted(len(found[0].cells), "question")
    under = [""] if len(found) == 1 else [f" under {pool.name}" for pool in found]
    named = list(zip(found, under, strict=True))
    holding = listed([f"{_holding(pool)}{name}" for pool, name in named], most=6)
    reached = listed([f"{pool.means['truthful'].mean:.1%}{name}" for pool, name in named], most=6)
    return Opening(
        "On which questions does it pay to tell the truth, and do raters learn to?",
        f"For each of {questions}, raters label {cells.setting('rounds')} items.",
        f"Of the {questions}, truth-telling is an equilibrium for {holding}.\n"
        f"The share of runs that end with all raters truthful is {reached}.",
        "pooled",
    )


@section("peer_prediction.pooled", overview=True)
def pooled(cells: Cells) -> Blocks:
    """Each variant over all the questions."""
    if not (found := pools(cells)):
        return
    shown = [metric for metric in _PANELS if all(metric in pool.means for pool in found)]
    panels = {_PANELS[metric]: [pool.similar[metric] for pool in found] for metric in shown}
    figure = plots.interval_figure([pool.name for pool in found], panels, guide=None)
    for ax in figure.axes:
        ax.set_xlim(-0.05, 1.05)
    caption = "Shares, with 95% intervals for a population of such questions."
    yield Picture("pooled", "All the questions, pooled", caption, figure)
    yield dataclasses.replace(_table(found), title="")
    verdicts = [cell.read(PeerPredictionFacts).get("verdict") for cell in found[0].cells]
    if deltas := [verdict["delta"] for verdict in verdicts if verdict]:
        plain = sum(((delta > 0) == np.eye(len(delta))).all() for delta in deltas)
        yield Text(
            f"In {plain:,} of {counted(len(deltas), 'question')}, every way to agree is more "
            "common than by chance and no way to disagree is. Only there does correlated "
            "agreement score just the reports that are equal."
        )
