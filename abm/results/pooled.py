"""One answer from a sweep over many instances of a problem, such as the tests of a table."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from abm.core.arrays import Floats
from abm.results.blocks import Table, load_reports
from abm.results.cell import Cell
from abm.results.cells import Cells
from abm.results.stats import TAIL, Estimate, Uncertain, as_share, estimate, widened


@dataclass(frozen=True)
class Pool:
    """One variant's results, with each instance weighted equally.

    `means` are of these very instances, with errors from each replication's average over them.
    `similar` are for a population of such instances, and `by_instance` has each one's own mean.
    """

    name: str
    labels: dict[str, Any]
    cells: Cells
    means: dict[str, Estimate]
    similar: dict[str, Estimate]
    by_instance: dict[str, Floats]


@dataclass(frozen=True)
class Pooling:
    """How a model pools its studies, which its report enters in `POOLINGS`.

    The instances are the values of the swept `key` and of any keys under it, and `plural` is the
    word for them. `values` gives what is pooled, for each of a cell's replications, and `table`
    is what the terminal shows. Where an instance is itself uncertain, `drawn` gives a measure of
    what each replication drew for it, from the cell and those values.
    """

    key: str
    plural: str
    values: Callable[[Cell], dict[str, Floats]]
    table: Callable[[Sequence[Pool]], Table]
    drawn: Callable[[Cell, dict[str, Floats]], Uncertain | None] = lambda cell, values: None

    def covers(self, key: str) -> bool:
        """Whether this swept key tells instances apart."""
        return f"{key}.".startswith(f"{self.key}.")


POOLINGS: dict[str, Pooling] = {}


def _pool(name: str, cells: Cells, pooling: Pooling) -> Pool:
    sums, own = defaultdict[str, Any](float), defaultdict(list)
    inputs: list[Uncertain] = []
    for cell in cells:
        values = pooling.values(cell)
        inputs += filter(None, [pooling.drawn(cell, values)])
        for metric, each in values.items():
            sums[metric] = sums[metric] + each
            own[metric].append((each.mean(), each.var(ddof=len(each) > 1)))
    drawn = Uncertain(*map(sum, zip(*inputs, strict=True))) if inputs else None  # type: ignore[arg-type]
    means, similar, by_instance = {}, {}, {}
    for metric, total in sums.items():
        average = total / len(cells)
        about, mean = cells[0].metrics.get(metric, {}), cells[0].estimate(average)
        is_share, least = about.get("scale", "real") != "real", about.get("least")
        means[metric] = as_share(mean, mean.count * len(cells)) if is_share else mean.within(least)
        by_instance[metric], variances = np.array(own[metric]).T
        of_inputs = drawn.reach(average) if drawn else (0, 0)
        reach = np.hypot(_shared_reach(average, variances), of_inputs)
        found = estimate(by_instance[metric], "share" if is_share else "real")
        similar[metric] = widened(found, *reach).within(*((0, 1) if is_share else (least,)))
    labels = {key: value for key, value in cells[0].labels.items() if not pooling.covers(key)}
    return Pool(name, labels, cells, means, similar, by_instance)


def _shared_reach(average: Floats, variances: Floats) -> float:
    """The error from luck that the instances share, which the spread between them cannot show."""
    if len(average) < 2 or (count := len(variances)) < 2:
        return 0.0
    covariance = (count * average.var(ddof=1) - variances.mean()) / (count - 1)
    stderr = math.sqrt(max(covariance, 0) / len(average))
    return float(special.stdtrit(len(average) - 1, 1 - TAIL) * stderr)


def pools(cells: Cells) -> list[Pool]:
    """A pool for each variant and each value of the other swept keys.

    There are none unless each has finished the same replications of the same instances.
    """
    if not any(cell.swept for cell in cells):
        return []
    load_reports()
    if not (pooling := POOLINGS.get(cells[0].model)):
        return []
    groups, instances = defaultdict[Any, Cells](Cells), defaultdict(list)
    for cell in cells:
        if instance := {k: v for k, v in cell.swept.items() if pooling.covers(k)}:
            group = cell.variant, repr({k: v for k, v in cell.swept.items() if k not in instance})
            groups[group].append(cell)
            instances[group].append(instance)
    sizes = {cell.replications for group in groups.values() for cell in group}
    if len(set(map(repr, instances.values()))) != 1 or len(sizes) != 1 or 0 in sizes:
        return []
    names = Cells(group[0] for group in groups.values()).names().values()
    return [_pool(*each, pooling) for each in zip(names, groups.values(), strict=True)]


def pooled_table(cells: Cells) -> Table | None:
    """The model's table of the pooled answer, if the study has one."""
    return POOLINGS[cells[0].model].table(found) if (found := pools(cells)) else None


def pooled_frame(cells: Cells) -> pd.DataFrame:
    """Each variant's metrics as means over the instances, with two kinds of 95% interval.

    `ci_low` and `ci_high` cover the simulation's noise on these very instances. If they are
    tests, `tests_low` and `tests_high` cover the mean over a population from which they came.
    """
    rows = []
    for pool in pools(cells):
        plural = POOLINGS[cells[0].model].plural
        for metric, mean in pool.means.items():
            row = {**pool.labels, "metric": metric, **mean.columns()}
            del row["replications"]
            _, _, low, high, count = pool.similar[metric].columns().values()
            rows.append(row | {f"{plural}_low": low, f"{plural}_high": high, plural: count})
    return pd.DataFrame(rows)
