"""A table of chosen results, for a paper."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from abm.core.errors import InputError, chosen
from abm.results.blocks import Best
from abm.results.export import latex, markdown
from abm.results.overview import entry, means_table, naming_keys

if TYPE_CHECKING:
    from abm.results.results import Results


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
    if not results.complete:
        raise InputError("this run is unfinished; run the same command again to finish it")
    cells = results.select(variants, where, labels)
    recorded = [m for m in results.metrics if any(m in cell.metrics for cell in cells)]
    names, keys = chosen("metric", metrics, recorded), naming_keys(results, cells)
    chosen("key for the columns", across or [], ["variant", *results.swept])
    goals: dict[str, Any] = {}
    if best is not True:
        goals = dict(best) if isinstance(best, Mapping) else dict.fromkeys(names, best)
    chosen("metric", goals, results.metrics)
    chosen("best", filter(None, goals.values()), ["lowest", "highest"])

    text = functools.partial(entry, error=error, digits=digits)

    return writers[format](means_table(cells, keys, names, text, across or "", goals))
