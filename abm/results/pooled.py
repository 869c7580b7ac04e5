"""One answer from a sweep over many instances of a problem, such as the tests of a table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abm.core.arrays import Floats
from abm.results.blocks import Table, load_reports
from abm.results.cell import Cell
from abm.results.stats import Estimate, estimate
from abm.results.text import cell_names


@dataclass(frozen=True)
class Pool:
    """One variant's results, with each instance weighted equally.

    Instances share their random numbers, so `means` takes its errors from each replication's
    average over the instances. `by_instance` has each one's own mean, whose spread says how well
    these instances stand for others.
    """

    name: str
    labels: dict[str, Any]
    cells: Sequence[Cell]
    means: dict[str, Estimate]
    by_instance: dict[str, Floats]


@dataclass(frozen=True)
class Pooling:
    """How a model pools its studies, which its report enters in `POOLINGS`.

    The instances are the values of the swept `key` and of any keys under it, and `plural` is the
    word for them. `values` gives what is pooled, for each of a cell's replications, and `table`
    is what the terminal shows.
    """

    key: str
    plural: str
    values: Callable[[Cell], dict[str, Floats]]
    table: Callable[[Sequence[Pool]], Table]

    def covers(self, key: str) -> bool:
        """Whether this swept key tells instances apart."""
        return f"{key}.".startswith(f"{self.key}.")


POOLINGS: dict[str, Pooling] = {}


def _pool(name: str, cells: Sequence[Cell], pooling: Pooling) -> Pool:
    sums, by_instance = defaultdict[str, Any](float), defaultdict(list)
    for cell in cells:
        for metric, each in pooling.values(cell).items():
            sums[metric] = sums[metric] + each
            by_instance[metric].append(each.mean())
    shares = {metric for metric, about in cells[0].metrics.items() if about["scale"] != "real"}
    means = {
        metric: estimate(total / len(cells), "share" if metric in shares else "real")
        for metric, total in sums.items()
    }
    labels = {key: value for key, value in cells[0].labels.items() if not pooling.covers(key)}
    return Pool(name, labels, cells, means, {m: np.array(x) for m, x in by_instance.items()})


def pools(cells: Sequence[Cell]) -> list[Pool]:
    """A pool for each variant and each value of the other swept keys.

    There are none unless each has finished the same replications of the same instances.
    """
    if not any(cell.swept for cell in cells):
        return []
    load_reports()
    if not (pooling := POOLINGS.get(cells[0].model)):
        return []
    groups, instances = defaultdict(list), defaultdict(list)
    for cell in cells:
        if instance := {k: v for k, v in cell.swept.items() if pooling.covers(k)}:
            group = cell.variant, repr({k: v for k, v in cell.swept.items() if k not in instance})
            groups[group].append(cell)
            instances[group].append(instance)
    sizes = {cell.replications for group in groups.values() for cell in group}
    if len(set(map(repr, instances.values()))) != 1 or len(sizes) != 1 or 0 in sizes:
        return []
    names = cell_names([group[0] for group in groups.values()])
    return [_pool(*each, pooling) for each in zip(names, groups.values(), strict=True)]


def pooled_table(cells: Sequence[Cell]) -> Table | None:
    """The model's table of the pooled answer, if the study has one."""
    return POOLINGS[cells[0].model].table(found) if (found := pools(cells)) else None


def pooled_frame(cells: Sequence[Cell]) -> pd.DataFrame:
    """Each variant's metrics as means over the instances, with two kinds of 95% interval.

    `ci_low` and `ci_high` cover the simulation's noise on these very instances. If they are
    tests, `tests_low` and `tests_high` cover the mean over a population from which they came.
    """
    rows = []
    for pool in pools(cells):
        plural = POOLINGS[cells[0].model].plural
        for metric, mean in pool.means.items():
            across = estimate(pool.by_instance[metric])
            values = {
                "mean": mean.mean,
                "stderr": mean.stderr,
                "ci_low": mean.low,
                "ci_high": mean.high,
                f"{plural}_low": across.low,
                f"{plural}_high": across.high,
            }
            numbers = {name: float(value) for name, value in values.items()}
            rows.append({**pool.labels, "metric": metric, **numbers, plural: int(across.count)})
    return pd.DataFrame(rows)
