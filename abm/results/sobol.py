"""What the report says of a sensitivity analysis."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from abm.results import plots
from abm.results.blocks import Blocks, Opening, Picture, Table
from abm.results.results import Results
from abm.results.sensitivity import MOST_NOISE
from abm.results.stats import Estimate
from abm.results.text import interval, number, stated


class _Row(NamedTuple):
    """A key's indices. `group` names the variant and the values of any other keys."""

    group: str
    key: str
    first: Estimate
    total: Estimate
    noise: float


def _rows(results: Results) -> Iterator[_Row]:
    """The first metric's indices, if there are any."""
    if not results.complete or not (design := results.manifest.get("saltelli")):
        return
    frame, keys = results.sensitivity(), [k for k in results.cells[0].labels if k not in design]
    groups = {(*map(c.labels.get, keys),): name for c, name in results.cells.names(design).items()}
    labels = frame[keys].to_numpy(object, na_value=None)
    for label, row in zip(labels, frame.to_dict("records"), strict=True):
        found = ((row[x], row[f"{x}_low"], row[f"{x}_high"]) for x in ("first_order", "total"))
        first, total = (Estimate(x, (b - a) / 4, a, b, np.array(0)) for x, a, b in found)
        yield _Row(groups[tuple(label)], results.names.of(row["key"]), first, total, row["noise"])


def opening(results: Results) -> Opening:
    """Which sampled key matters most, for the first few variants."""
    if not (rows := list(_rows(results))):
        return Opening()
    sentences = []
    for group in [*dict.fromkeys(row.group for row in rows)][:3]:
        top = max((row for row in rows if row.group == group), key=lambda x: float(x.total.mean))
        if top.noise > MOST_NOISE:
            words = f"{top.noise:.0%} of the variance is noise, so add replications"
        elif np.isnan(top.total.mean):
            words = "the mean does not vary, or is sometimes undefined, so there are no indices"
        else:
            explained = f"with its interactions it explains {stated(top.total, True)}"
            words = f"{top.key} has the largest total index: {explained} of the variance"
        sentences.append(f"{'Here' if group == 'default' else f'For {group}'}, {words}.")
    question = f"{next(iter(results.metrics.values()))['label']}: which parameters drive it?"
    return Opening(question, answer=" ".join(sentences), figure="sensitivity")


def blocks(results: Results) -> Blocks:
    """The indices as a figure and a table."""
    if not (rows := list(_rows(results))):
        return
    names = [f"{row.group}: {row.key}".removeprefix("default: ") for row in rows]
    panels = {"First-order index": [x.first for x in rows], "Total index": [x.total for x in rows]}
    figure = plots.interval_figure(names, panels)
    caption = (
        "A first-order index is the share of the mean's variance over the sampled ranges that a "
        "parameter explains alone. A total index adds its interactions. Lines are 95% intervals."
    )
    yield Picture("sensitivity", "Sobol sensitivity indices", caption, figure)
    table = []
    for group, key, first, total, noise in rows:
        texts = [text for x in (first, total) for text in (number(x.mean, x.stderr), interval(x))]
        table.append([group, key, *texts, "n/a" if np.isnan(noise) else f"{noise:.1%}"])
    header = "Variant", "Parameter", "First-order", "95% interval", "Total", "95% interval"
    caption = (
        "Noise is given as a share of the variance. The indices are corrected for it, up to "
        f"{MOST_NOISE:.0%}; one replication cannot measure it. sensitivity.csv has every row."
    )
    yield Table("", caption, [*header, "Simulation noise"], table, left=2)
