"""Sentences for a report's opening."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from abm.core.words import counted
from abm.results.blocks import GOALS, Best, load_reports
from abm.results.cell import Cell, by_world
from abm.results.stats import TAIL, Estimate
from abm.results.text import cell_names, number, shorten, swept_value


def best_is(model: str, metric: str) -> Best | None:
    """Whether a metric's lowest or highest value is best, where the model's report says so."""
    load_reports()
    return GOALS[model].get(metric)


def listed(words: Sequence[str], joint: str = "and", most: int = 4) -> str:
    """Words as a list in a sentence, without repeats.

    >>> listed(["a", "b", "a"]), listed(list("abcdef"))
    ('a and b', 'a, b, c and 3 others')
    """
    *first, last = dict.fromkeys(words)
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2:,} others"
    return f"{', '.join(first)} {joint} {last}" if first else last


def setting(cells: Sequence[Cell], key: str) -> str:
    """The values of a dotted key in the cells' setups, such as "0.7", "5 or 10" or "5 to 1,000"."""
    values: list[Any] = [cell.setup for cell in cells]
    for name in key.split("."):
        values = [table[name] for table in values if table.get(name) is not None]
    return varied(values or ["unset"])


def varied(values: Sequence[Any]) -> str:
    """Values that may differ between cells, in a few words."""
    if not all(isinstance(value, int | float) for value in values):
        return listed([swept_value(value) for value in values], "or")
    ordered = [number(value) for value in sorted(set(values))]
    return listed(ordered, "or") if len(ordered) < 4 else f"{ordered[0]} to {ordered[-1]}"


def stated(value: Estimate, percent: bool = False) -> str:
    """A mean with its interval, if it has one.

    >>> stated(Estimate(0.25, 0.01, 0.23, 0.27, 100), percent=True)
    '25.0% (95% interval 23.0% to 27.0%)'
    """
    scaled = np.array([value.mean, value.low, value.high]) * (100 if percent else 1)
    mean, low, high = (number(each, np.ptp(scaled) / 4) + "%" * percent for each in scaled)
    return mean if low == high else f"{mean} (95% interval {low} to {high})"


def compared(cells: Sequence[Cell], metric: str, label: str = "") -> str:
    """Which cell is best in a metric's last value, and how surely. `label` words the metric.

    Only cells that meet the same worlds are ranked against each other.
    """
    cells = [c for c in cells if metric in c.metrics and not np.isnan(c.summary[metric].mean)]
    if not cells:
        return ""
    about, best = cells[0].metrics[metric], best_is(cells[0].model, metric)
    label = label or about["label"][:1].lower() + about["label"][1:]
    percent = about["scale"] != "real"
    names = {cell: shorten(name, 80) for cell, name in zip(cells, cell_names(cells), strict=True)}
    ranked = sorted(cells, key=lambda cell: float(cell.summary[metric].mean))

    def value(cell: Cell) -> str:
        return stated(cell.summary[metric], percent)

    if len({value(cell) for cell in cells}) == 1:
        return f"The {label} is {value(cells[0])}{' in every case' * (len(cells) > 1)}."
    spans = (
        f"The {label} ranges from {value(ranked[0])} for {names[ranked[0]]} "
        f"to {value(ranked[-1])} for {names[ranked[-1]]}."
    )
    groups = by_world(ranked if best == "lowest" else ranked[::-1])
    if not best or cells[0].replications < 2:
        return spans
    if len(groups) > 1:
        contests = [group for group in groups if len({cell.variant for cell in group}) > 1]
        return f"{_tally(contests, metric, f'the {best} {label}')} {spans}" if contests else spans
    first, *rest = groups[0]
    lead = f"{names[first]} has the {best} {label}: {value(first)}."
    if ties := [names[cell] for cell in rest if not _differ(cell, first, metric, len(cells))]:
        lead += f" These replications cannot tell it from {listed(ties, 'or')}."
    else:
        gap = rest[0].minus(first, metric) if best == "lowest" else first.minus(rest[0], metric)
        by = stated(gap, percent).replace("% (", " points (")
        lead += f" It leads {names[rest[0]]} by {by}."
    if len(rest) > 1 or ties:
        lead += f" The {'highest' if best == 'lowest' else 'lowest'} is {value(rest[-1])}"
        lead += f", for {names[rest[-1]]}."
    return lead


def _differ(cell: Cell, other: Cell, metric: str, count: int) -> bool:
    """Whether a paired difference is significant at 5%, allowing for all pairs of `count` cells."""
    gap = cell.minus(other, metric)
    critical = special.stdtrit(gap.count - 1, 1 - TAIL / math.comb(count, 2))
    return bool(abs(gap.mean) > critical * gap.stderr + 1e-12 * abs(cell.summary[metric].mean))


def _tally(groups: Sequence[Sequence[Cell]], metric: str, what: str) -> str:
    """How often each variant is clearly first, in groups that are ranked from the best."""
    wins = Counter(
        first.variant
        for first, *rest in groups
        if all(_differ(c, first, metric, len(rest) + 1) for c in rest if c.variant != first.variant)
    )
    settings = counted(len(groups), "setting")
    if not wins:
        return f"No variant clearly has {what} in any of the {settings}."
    (name, count), *others = wins.most_common(4)
    words = [f"{shorten(name)} clearly has {what} in {count:,} of {settings}"]
    words += [f"{shorten(name)} in {count:,}" for name, count in others]
    close = len(groups) - wins.total()
    return f"{listed(words)}." + f" In {close:,}, it is too close to call." * bool(close)
