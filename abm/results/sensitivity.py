"""Sobol sensitivity indices, from a sweep with Saltelli's design."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from abm.core.arrays import Floats
from abm.results.cell import Cell
from abm.results.stats import TAIL

MOST_NOISE = 0.25  # of the variance between points; past it, the jackknife leaves too much bias
_COLUMNS = [order + end for order in ("first_order", "total") for end in ("", "_low", "_high")]
_FOLDS = 10
_RESAMPLES = 400


class Indices(NamedTuple):
    """First-order and total indices, and their 95% half-widths, each as (order, key).

    `noise` is the share of the variance between points that is the simulation's noise.
    """

    value: Floats
    reach: Floats
    noise: float


def _analysed(means: Floats, keys: int, resamples: int) -> Floats:
    """SALib's estimates and half-widths, as (estimate or half-width, order, key)."""
    from SALib.analyze.sobol import analyze

    problem = {"num_vars": keys, "names": list(map(str, range(keys)))}
    found = analyze(problem, means, calc_second_order=False, num_resamples=resamples, seed=1)
    return np.array([[found[order + part] for order in ("S1", "ST")] for part in ("", "_conf")])


def sobol_indices(values: Floats, keys: int) -> Indices:
    """The indices of a mean, from `values` as (point of Saltelli's design, replication).

    SALib estimates them (Saltelli and others, 2010), and its bootstrap covers the choice of points.
    Noise in each point's mean would count as an effect of the keys, so a jackknife over the
    replications removes that bias and widens the intervals. There are no indices where the mean
    does not vary, is sometimes undefined, or is too noisy.
    """
    count, means = values.shape[1], values.mean(axis=1)
    missing = np.full((2, keys), np.nan)
    if not np.isfinite(means).all() or np.ptp(means) <= 1e-12 * np.abs(means).max():
        return Indices(missing, missing, np.nan)
    value, reach = _analysed(means, keys, _RESAMPLES)
    if count == 1:
        return Indices(value, reach, np.nan)
    own = values - values.mean(axis=0)  # luck that all points share moves no index
    if (noise := own.var(axis=1, ddof=1).mean() / count / means.var()) > MOST_NOISE:
        return Indices(missing, missing, min(noise, 1))
    folds = np.arange(count) % (size := min(count, _FOLDS))
    without = [_analysed(values[:, folds != k].mean(axis=1), keys, 2)[0] for k in range(size)]
    spread = special.stdtrit(size - 1, 1 - TAIL) * np.sqrt((size - 1) * np.var(without, axis=0))
    unbiased = size * value - (size - 1) * np.mean(without, axis=0)
    return Indices(unbiased, np.hypot(reach, spread), noise)


def indices_frame(
    cells: Sequence[Cell], design: Mapping[str, Sequence[Any]], metric: str
) -> pd.DataFrame:
    """A row for each variant, value of the other swept keys, and sampled key that applies."""
    groups: dict[str, dict[tuple[Any, ...], Cell]] = defaultdict(dict)
    for cell in cells:
        others = {key: value for key, value in cell.swept.items() if key not in design}
        if metric in cell.metrics:
            groups[repr((cell.variant, others))][tuple(map(cell.swept.get, design))] = cell
    rows = []
    for group in groups.values():
        first = next(iter(group.values()))
        if not (own := [key for key in design if key in first.swept]):
            continue
        size = len(design[own[0]])
        columns = [design[key] if key in own else [None] * size for key in design]
        values = np.array([group[point].final(metric) for point in zip(*columns, strict=True)])
        unsettled = any(cell.sampling.unsettled for cell in group.values())  # ranges, not means
        value, reach, noise = sobol_indices(values * (np.nan if unsettled else 1), len(design))
        labels = {key: label for key, label in first.labels.items() if key not in design}
        for key, point, width in zip(design, value.T, reach.T, strict=True):
            numbers = [*np.clip([point, point - width, point + width], 0, 1).T.ravel(), noise]
            rows += [[*labels.values(), metric, key, *numbers]] if key in own else []
    others = {key: None for key in cells[0].labels if key not in design}
    return pd.DataFrame(rows, columns=[*others, "metric", "key", *_COLUMNS, "noise"])
