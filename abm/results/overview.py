"""The closing table of a run, which also opens its report."""

from typing import TYPE_CHECKING

from abm.results.blocks import Table
from abm.results.text import plus_minus, shorten, swept_value

if TYPE_CHECKING:
    from abm.results.results import Results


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
            *(plus_minus(cell.summary[m]) if m in cell.metrics else "" for m in results.metrics),
            *(f"{cell.replications:,}" for _ in counted),
        ]
        for cell in cells[:most]
    ]
    count = results.scenario["replications"]
    caption = "Means in the last round, ± one standard error" + (
        "." if counted else f", over {count:,} replications."
    )
    caption = caption if count > 1 else "Values in the last round of the one replication."
    if len(cells) > most:
        caption += f" These are the first {most} of {len(cells):,} cells; summary.csv has them all."
    header = ["variant", *results.swept, *results.metrics, *counted]
    return Table("Results", caption, header, rows, left=1 + len(results.swept))
