"""What the report says of a sensitivity analysis."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from abm.results import plots
from abm.results.answers import stated
from abm.results.blocks import Block, Opening, Picture, Table
from abm.results.results import Results
from abm.results.sensitivity import MOST_NOISE
from abm.results.stats import Estimate
from abm.results.text import cell_names, interval, number

MOST_ROWS = 40
_ORDERS = {"first_order": "First-order", "total": "Total"}


def _rows(results: Results) -> list[dict[str, Any]]:
    """The first metric's indices, if there are any. `group` names the variant and other keys."""
    if not results.complete or not (design := results.manifest.get("saltelli")):
        return []
    frame = results.sensitivity()
    keys = list(frame.columns[: frame.columns.get_loc("metric")])
    groups = {
        tuple(cell.labels[key] for key in keys): name
        for cell, name in zip(results.cells, cell_names(results.cells, design), strict=True)
    }
    labels = frame[keys].to_numpy(object, na_value=None)
    rows = zip(labels, frame.to_dict("records"), strict=True)
    return [{**row, "group": groups[tuple(label)]} for label, row in rows]


def _index(row: dict[str, Any], order: str) -> Estimate:
    ends = row[f"{order}_low"], row[f"{order}_high"]
    return Estimate(row[order], (ends[1] - ends[0]) / 4, *ends, np.array(0))


def opening(results: Results) -> Opening:
    """Which sampled key matters most, for the first few variants."""
    if not (rows := _rows(results)):
        return Opening()
    groups = list(dict.fromkeys(row["group"] for row in rows))
    sentences = []
    for group in groups[:3]:
        top = max((row for row in rows if row["group"] == group), key=lambda row: row["total"])
        if top["noise"] > MOST_NOISE:
            words = f"{top['noise']:.0%} of the variance is noise, so add replications"
        elif np.isnan(top["total"]):
            words = "the mean does not vary, or is sometimes undefined, so there are no indices"
        else:
            words = (
                f"{results.names.of(top['key'])} has the largest total index: with its "
                f"interactions it explains {stated(_index(top, 'total'), True)} of the variance"
            )
        sentences.append(f"{'Here' if group == 'default' else f'For {group}'}, {words}.")
    question = f"{results.metrics[rows[0]['metric']]['label']}: which parameters drive it?"
    return Opening(question, answer=" ".join(sentences), figure="sensitivity")


def blocks(results: Results) -> Iterator[Block]:
    """The indices as a figure and a table."""
    if not (rows := _rows(results)[:MOST_ROWS]):
        return
    keys = [results.names.of(row["key"]) for row in rows]
    names = [
        f"{row['group']}: {key}".removeprefix("default: ")
        for row, key in zip(rows, keys, strict=True)
    ]
    panels = {
        f"{name} index": [_index(row, order) for row in rows] for order, name in _ORDERS.items()
    }
    figure = plots.interval_figure(names, panels)
    caption = (
        "A first-order index is the share of the mean's variance over the sampled ranges that a "
        "parameter explains alone. A total index adds its interactions. Lines are 95% intervals."
    )
    yield Picture("sensitivity", "Sobol sensitivity indices", caption, figure)
    table = []
    for row, key in zip(rows, keys, strict=True):
        indices = [_index(row, order) for order in _ORDERS]
        texts = [text for i in indices for text in (number(i.mean, i.stderr), interval(i))]
        noise = "n/a" if np.isnan(row["noise"]) else f"{row['noise']:.1%}"
        table.append([row["group"], key, *texts, noise])
    header = [text for order in _ORDERS.values() for text in (order, "95% interval")]
    caption = (
        "Noise is given as a share of the variance. The indices are corrected for it, up to "
        f"{MOST_NOISE:.0%}; one replication cannot measure it. sensitivity.csv has every row."
    )
    yield Table("", caption, ["Variant", "Parameter", *header, "Simulation noise"], table, left=2)
