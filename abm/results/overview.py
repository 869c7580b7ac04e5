"""The closing table of a run, which also opens its report."""

from typing import TYPE_CHECKING

from abm.results.blocks import Table
from abm.results.cell import Cell
from abm.results.text import interval, number, plus_minus, shorten, swept_value

if TYPE_CHECKING:
    from abm.results.results import Results


def _entry(cell: Cell, metric: str) -> str:
    """A mean, with its interval in place of a standard error that would mislead."""
    found = cell.summary[metric]
    longer = max(found.mean - found.low, found.high - found.mean)
    if metric in cell.sampling.extremes and longer > 5 * found.stderr and found.count > 5:
        return f"{number(found.mean, longer / 20)} ({interval(found)})"
    return plus_minus(found)


def final_table(results: "Results", most: int) -> Table:
    """A row for each of the first `most` cells."""
    cells = [cell for cell in results.cells if cell.replications]
    counted = [] if results.complete else ["replications"]
    rows = [
        [
            shorten(cell.variant),
            *(
                shorten(swept_value(cell.swept[k])) if k in cell.swept else ""
                for k in results.swept
            ),
            *(_entry(cell, m) if m in cell.metrics else "" for m in results.metrics),
            *(f"{cell.replications:,}" for _ in counted),
        ]
        for cell in cells[:most]
    ]
    count = results.scenario["replications"]
    caption = "Means in the last round, ± one standard error" + (
        "." if counted else f", over {count:,} replications."
    )
    caption = caption if count > 1 else "Values in the last round of the one replication."
    if any("(" in entry for row in rows for entry in row[1 + len(results.swept) :]):
        caption += (
            " A planner that stops exploring may settle on a worse arm in runs too rare to be "
            "seen here. Brackets give 95% intervals that allow for it."
        )
    if any(cell.sampling.unsettled for cell in cells):
        caption += (
            " A range is given where sampling could not settle what rational consumers do; a "
            "larger consumer.worlds narrows it."
        )
    if len(cells) > most:
        caption += f" These are the first {most} of {len(cells):,} cells; summary.csv has them all."
    header = ["variant", *results.swept, *results.metrics, *counted]
    return Table("Results", caption, header, rows, left=1 + len(results.swept))
