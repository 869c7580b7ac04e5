"""Sentences for a report's opening."""

import dataclasses
import math
from collections import Counter

import numpy as np
from scipy import special

from abm.core.words import counted
from abm.results.blocks import BEST, OPENINGS, Best, Opening, load_reports
from abm.results.cell import Cell
from abm.results.cells import Cells
from abm.results.stats import TAIL
from abm.results.text import listed, shorten, stated


def best_is(model: str, metric: str) -> Best | None:
    """Whether a metric's lowest or highest value is best, where the model's report says so."""
    load_reports()
    return BEST.get(model, {}).get(metric)


def opening_of(cells: Cells, first: Opening | None = None) -> Opening:
    """A study's opening, with each field from the first opening that fills it."""
    load_reports()
    found = dataclasses.asdict(first or Opening())
    names = dict.fromkeys([*(name for cell in cells for name in cell.sections), cells[0].model])
    for begin in [*(OPENINGS[name] for name in names if name in OPENINGS), _general]:
        if not all(found.values()):
            found = {key: found[key] or text for key, text in vars(begin(cells)).items()}
    start, said, rest = found["answer"].partition("(95% interval ")  # once is enough
    return Opening(**found | {"answer": start + said + rest.replace("(95% interval ", "(")})


def _general(cells: Cells) -> Opening:
    metric = next(iter(cells[0].metrics))
    setup = f"The {cells[0].model} model runs for {cells.setting('rounds')} rounds."
    return Opening("", setup, compared(cells, metric), metric)


def compared(cells: Cells, metric: str, label: str = "") -> str:
    """Which cell is best in a metric's last value, and how surely. `label` words the metric.

    Cells are ranked only within `Cells.contests`.
    """
    if not (cells := cells.recording(metric).where(lambda c: not np.isnan(c.mean(metric)))):
        return ""
    about, best = cells[0].metrics[metric], best_is(cells[0].model, metric)
    own = about["label"]  # lower-cased, unless it is a name such as "Gini" or "ROI per visit"
    label = label or (own if own == metric or own[:2].isupper() else own[:1].lower() + own[1:])
    percent = about["scale"] != "real"
    names = cells.spoken_names()
    ranked = cells.ranked(metric)

    def value(cell: Cell) -> str:
        return stated(cell.summary[metric], percent)

    if len({value(cell) for cell in cells}) == 1:
        return f"The {label} is {value(cells[0])}{' in every case' * (len(cells) > 1)}."
    spans = (
        f"The {label} ranges from {value(ranked[0])}, for {names[ranked[0]]}, "
        f"to {value(ranked[-1])}, for {names[ranked[-1]]}."
    )
    groups = Cells(ranked if best == "lowest" else ranked[::-1]).contests()
    if not best or cells[0].replications < 2:
        return spans
    if len(groups) > 1:
        fought = [group for group in groups if len({cell.variant for cell in group}) > 1]
        overall = spans.replace(f"The {label}", "Overall it", 1)
        return f"{_tally(fought, metric, label, best)} {overall}" if fought else spans
    first, *rest = groups[0]
    ties = [cell for cell in rest if not _differ(cell, first, metric, len(cells))]
    words = f"The {label} is {best} for {names[first]}: {value(first)}."
    if any(cell.summary[metric].is_range for cell in [first, *ties]) and ties:
        return spans
    if len(ties) == len(rest):
        return f"{spans} With these replications, none differs clearly from the {best}."
    if ties:
        others = listed([names[cell] for cell in ties], "or")
        allowing = ", allowing for multiple comparisons" * (len(cells) > 2)
        words += f" These replications cannot tell it from {others}{allowing}."
    else:
        gap = rest[0].minus(first, metric) if best == "lowest" else first.minus(rest[0], metric)
        by = stated(gap, percent).replace("% (", " percentage points (").replace("% to", " to")
        words += f" It leads {names[rest[0]]} by {by.replace('%)', ')')}."
    worst = "highest" if best == "lowest" else "lowest"
    return words + f" The {worst} is {value(rest[-1])}, for {names[rest[-1]]}." * (len(rest) > 1)


def _differ(cell: Cell, other: Cell, metric: str, count: int) -> bool:
    """Whether a paired difference is significant at 5%, allowing for all pairs of `count` cells."""
    gap = cell.minus(other, metric)
    freedom = gap.count - 1
    more = special.stdtrit(freedom, TAIL / math.comb(count, 2)) / special.stdtrit(freedom, TAIL)
    reach = gap.mean - gap.low if gap.mean > 0 else gap.high - gap.mean
    return bool(abs(gap.mean) > more * reach + 1e-12 * abs(cell.mean(metric)))


def _tally(groups: list[Cells], metric: str, label: str, best: str) -> str:
    """How often each variant is first, in groups that are ranked from the best."""
    wins, clear = Counter[str](), 0
    for first, *rest in groups:
        rivals = [cell for cell in rest if cell.variant != first.variant]
        ranges = any(cell.summary[metric].is_range for cell in [first, *rivals])
        leads = all(_differ(cell, first, metric, len(rest) + 1) for cell in rivals)
        if leads or not (ranges or rivals[0].summary[metric].mean == first.mean(metric)):
            wins[shorten(first.shown("variant"))] += 1
            clear += leads
    settings = counted(len(groups), "setting")
    if not wins:
        return f"No one variant has the {best} {label} in any of the {settings}."
    (name, count), *others = wins.most_common(4)
    words = [f"The {label} is {best} for {name} in {count:,} of {settings}"]
    words += [f"for {name} in {count:,}" for name, count in others]
    share = "each" if clear == wins.total() else f"{clear:,}" if clear else "none"
    return f"{listed(words)}. The lead is significant in {share} of these."
