"""Tables of the last round's means: for the terminal, for the report and for a paper."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.errors import InputError, chosen
from abm.core.words import counted
from abm.results.answers import best_is
from abm.results.blocks import Best, Table
from abm.results.cell import Cell
from abm.results.cells import Cells
from abm.results.export import latex, markdown
from abm.results.text import number, plus_minus, shorten

if TYPE_CHECKING:
    from abm.results.results import Results


def has_rare_runs(cell: Cell, metric: str) -> bool:
    """Whether runs too rare to be seen would make a mean's standard error mislead."""
    found = cell.summary[metric]
    longer = max(found.mean - found.low, found.high - found.mean)
    return bool(metric in cell.sampling.extremes and longer > 5 * found.stderr and found.count > 5)


def is_partial(cell: Cell, metric: str) -> bool:
    """Whether a mean leaves out replications that have no value, such as those yet to decide."""
    return bool(0 < cell.summary[metric].count < cell.replications)


def entry(
    cell: Cell, metric: str, percent: bool = True, error: str = "stderr", digits: int | None = None
) -> str:
    """A mean with its standard error or, where that would mislead, its interval.

    `paper_table` explains `error` and `digits`.
    """
    found, percent = cell.summary[metric], percent and cell.metrics[metric]["scale"] != "real"
    some = f" in {found.count:,} of {cell.replications:,}" * is_partial(cell, metric)
    rare, is_default = has_rare_runs(cell, metric), (error, digits) == ("stderr", None)
    if found.is_range or np.isnan(found.mean) or (is_default and not rare):
        return plus_minus(found, percent) + some
    found, unit = found.scaled(100**percent), "%" * percent
    size = (found.high - found.low) / 4 if rare or not found.stderr else found.stderr
    mean, stderr, low, high = (
        number(x, size) if digits is None else f"{x:z,.{digits}f}" for x in found[:4]
    )
    if error == "none" or np.isnan(found.low):
        return mean + unit + some
    if error == "stderr" and not rare:
        return f"{mean} ± {stderr}{unit}{some}"
    return f"{mean}{unit} ({low} to {high}){some}"


def _caption(results: "Results", shown: Cells) -> str:
    count, cells = results.scenario["replications"], results.stored
    over = f", over {counted(count, 'replication')}" * results.complete
    caption = f"Means in the last round, ± one standard error{over}."
    caption = caption if count > 1 else "Values in the last round of the one replication."
    if any(has_rare_runs(cell, metric) for cell in shown for metric in cell.metrics):
        caption += " Brackets give 95% intervals where runs too rare to be seen could move a mean."
    if any(is_partial(cell, metric) for cell in shown for metric in cell.metrics):
        caption += ' A mean "in" some replications leaves out the rest, which have no value.'
    if any(cell.sampling.unsettled for cell in shown):
        caption += " A range is given where sampling could not settle what the agents choose."
    cut = f" These are the first {len(shown)} of {len(cells):,} cells; summary.csv has them all."
    return caption + cut * (len(cells) > len(shown))


def final_table(results: "Results", most: int) -> Table:
    """The first `most` cells, under the names that scenarios and records use."""
    cells = Cells(results.stored[:most])
    keys, counts = ["variant", *results.swept], [] if results.complete else ["replications"]
    rows = [
        [
            *(shorten(cell.shown(key)) for key in keys),
            *(entry(cell, m, percent=False) if m in cell.metrics else "" for m in results.metrics),
            *(f"{cell.replications:,}" for _ in counts),
        ]
        for cell in cells
    ]
    header = [*keys, *results.metrics, *counts]
    return Table("Results", _caption(results, cells), header, rows, left=len(keys))


def _best(metric: str, cells: Cells, best: Best | None) -> set[Cell]:
    """Of each contest, the cells with the best mean, if not all."""
    found = set[Cell]()
    for group in cells.recording(metric).contests() if best else ():
        means = np.array([cell.mean(metric) for cell in group], float)
        top = (np.fmin if best == "lowest" else np.fmax).reduce(means)
        leads = np.isclose(means, top, rtol=1e-12, atol=0)
        if not leads.all() and not any(cell.summary[metric].is_range for cell in group):
            found.update(cell for cell, lead in zip(group, leads, strict=True) if lead)
    return found


def means_table(
    cells: Cells,
    keys: Sequence[str],
    metrics: Sequence[str],
    text: Callable[[Cell, str], str] = entry,
    across: str = "",
    best: Mapping[str, Best | None] | None = None,
) -> Table:
    """Labelled means, with the best in bold. `text` writes a cell's mean of a metric.

    `keys` name the rows. With `across`, which is "variant" or a swept key, each of its values has
    columns of its own. `best` overrides what the model says of its metrics.
    """
    keys = [key for key in keys if key != across]
    groups = cells.grouped(lambda cell: tuple(map(cell.labels.get, keys))).values()
    grid = [{cell.labels.get(across): cell for cell in group} for group in groups]
    places = {cell.labels.get(across): cell for cell in cells}
    header = ["Variant" if key == "variant" else cells[0].names.brief(key) for key in keys]
    rows, bold = [[shorten(group[0].shown(key)) for key in keys] for group in groups], set()
    for metric in metrics:
        leaders = _best(metric, cells, (best or {}).get(metric, best_is(cells[0].model, metric)))
        for place, first in places.items():
            if across in first.swept:
                heading = first.names.setting(across, first.swept[across])
            else:
                heading = first.shown(across) or "not swept" * bool(across)
            label = cells.about(metric)["label"] * (len(metrics) > 1 or not across)
            header.append(", ".join(filter(None, [label, heading])))
            for index, found in enumerate(grid):
                there = found.get(place)
                rows[index].append(text(there, metric) if there and metric in there.metrics else "")
                bold |= {(index, len(header) - 1)} if there in leaders else set()
    return Table("", "", header, rows, len(keys), frozenset(bold))


def naming_keys(results: "Results", cells: Cells) -> list[str]:
    """The columns that name these cells, without any that would say nothing."""
    keys = [key for key in results.swept if any(key in cell.swept for cell in cells)]
    return ["variant"] * any(cell.variant != "default" for cell in cells) + keys


def results_table(results: "Results", most: int) -> Table:
    """The report's table of the first `most` cells. A metric that never varies gets no column."""
    cells = Cells([cell for group in results.stored.contests() for cell in group][:most])
    metrics, constant = list[str](), []
    for metric, about in results.metrics.items():
        values = [entry(cell, metric) for cell in cells.recording(metric)]
        shown = set(values)
        if metrics and len(values) == len(cells) > 1 == len(shown) and " " not in values[0]:
            constant.append(f"{about['label']} ({shown.pop()})")
        elif values:
            metrics.append(metric)
    table = means_table(cells, naming_keys(results, cells), metrics)
    header, rows = list(table.header), [list(row) for row in table.rows]
    if not results.complete:
        header.append("Replications")
        rows = [[*row, f"{cell.replications:,}"] for row, cell in zip(rows, cells, strict=True)]
    bold = table.bold if len(cells) == len(results.stored) else frozenset()
    caption = _caption(results, cells)
    if bold:
        caption += f" Bold marks the best mean{' of each setting' * (len(cells.contests()) > 1)}."
    caption += f" Left out, being the same in every row: {'; '.join(constant)}." * bool(constant)
    return Table("Results", caption, header, rows, table.left, bold)


def paper_table(
    results: "Results",
    metrics: str | Iterable[str] | None = None,
    *,
    format: str = "markdown",
    variants: str | Iterable[str] | None = None,
    where: Mapping[str, Any] | None = None,
    across: str | None = None,
    error: str = "stderr",
    digits: int | None = None,
    best: Mapping[str, Best | None] | Best | bool = True,
    labels: Mapping[str, Any] | None = None,
) -> str:
    """The last round's means as a table for a paper, with the best of each setting in bold.

    Args:
        metrics: The columns, in order. By default, every metric.
        format: "markdown", or "latex" for a `tabular` that needs the booktabs package.
        variants: The rows, in order. By default, every variant.
        where: For swept keys, the value to keep or a list of them.
        across: "variant" or a swept key, whose values become columns.
        error: "stderr" for ± one standard error, "interval" for the 95% interval, or "none".
        digits: Decimal places. By default, as many as show two digits of the error.
        best: "lowest" or "highest", for all metrics or by metric, or False for no bold. By
            default each model says which is best.
        labels: Names to show, as in a scenario's `labels`.
    """
    writers = {"markdown": markdown, "latex": latex}
    chosen("format", format, writers)
    chosen("error", error, ["stderr", "interval", "none"])
    if digits is not None and digits not in range(16):
        raise InputError("should be a whole number from 0 to 15", "digits")
    results.require_complete()
    cells = results.select(variants, where, labels)
    recorded = filter(cells.recording, results.metrics)
    names, keys = chosen("metric", metrics, recorded), naming_keys(results, cells)
    chosen("key for the columns", across or [], ["variant", *results.swept])
    goals: dict[str, Any] = {}
    if best is not True:
        goals = dict(best) if isinstance(best, Mapping) else dict.fromkeys(names, best)
    chosen("metric", goals, results.metrics)
    chosen("best", filter(None, goals.values()), ["lowest", "highest"])
    text = functools.partial(entry, error=error, digits=digits)
    return writers[format](means_table(cells, keys, names, text, across or "", goals))
