"""Sections that suit any metric of any model."""

import itertools

from abm.facts import Theory
from abm.results import plots
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.cells import Cells
from abm.results.text import interval, number, plus_minus


@section("curve")
def curve(cells: Cells, metric: str) -> Blocks:
    """A metric over the rounds."""
    figure, _ = plots.curve_figure(cells, metric)
    count = min(cell.replications for cell in cells)
    caption = (
        f"Means of {count:,} replications. Each band is a 95% confidence interval for the mean in "
        "that round, and may be thinner than its line."
        if count > 1
        else "A single replication gives no confidence band."
    )
    if any((c.curve(metric)[1].count < c.replications).any() for c in cells.recording(metric)):
        caption += " Each round's mean leaves out the replications that have no value in it."
    yield Picture(metric, cells.about(metric)["label"], caption, figure)


@section("spread")
def spread(cells: Cells, metric: str) -> Blocks:
    """How a metric's last value varies between replications."""
    if not any(cell.summary[metric].count for cell in cells.recording(metric)):
        return
    figure, ax = plots.chart(height=0.9 + 0.36 * len(cells))
    plots.spread(ax, cells, metric)
    caption = (
        "Boxes hold the middle half of the replications, solid lines the middle 90%, and dotted "
        "lines all of them. The bar is the median and the diamond the mean."
    )
    title = f"{cells.about(metric)['label']}: the spread between replications"
    yield Picture(f"{metric}-spread", title, caption, figure)


@section("paired")
def paired(cells: Cells, metric: str) -> Blocks:
    """Differences between cells, replication by replication."""
    ranked = cells.named(lambda cell: metric in cell.metrics)
    if len(ranked) < 2:
        return
    ranked.sort(key=lambda each: each[1].mean(metric))
    pairs = [
        (higher, lower, cell.minus(base, metric))
        for (lower, base), (higher, cell) in itertools.combinations(ranked, 2)
    ]
    label, lowest = cells.about(metric)["label"], ranked[0][0]
    names, _, gaps = zip(*pairs[: len(ranked) - 1], strict=True)
    figure = plots.interval_figure(names, {f"{label}: difference from {lowest}": gaps})
    caption = (
        "Variants use common random numbers, so each replication gives one difference. The 95% "
        "intervals hold for each pair alone, with no correction for multiple comparisons."
    )
    yield Picture(f"{metric}-paired", f"{label}: paired differences", caption, figure)
    rows = [(a, b, plus_minus(gap), interval(gap)) for a, b, gap in pairs]
    header = ("Variant", "Minus", "Difference ± s.e.", "95% interval")
    yield Table("", "Every pair, in the last round.", header, rows, left=2)


@section("theory")
def theory(cells: Cells) -> Blocks:
    """Each metric for which ``facts["theory"]`` has a value in the last round."""
    rows = [
        {
            "Variant": name,
            "Metric": cell.metrics[metric]["label"],
            "Exact": number(round(exact["values"][-1], 12)),
            "Simulated ± s.e.": plus_minus(cell.summary[metric]),
            "95% interval": interval(cell.summary[metric]),
        }
        for name, cell in cells.named()
        for metric, exact in cell.read(Theory).get("theory", {}).items()
        if exact["rounds"][-1] == cell.rounds
    ]
    caption = "In the last round. About one interval in twenty misses the exact value."
    yield Table.of("Theory and simulation", caption, rows, left=2)
