"""Questions about records, as functions of a DataFrame.

Each takes records as `Results.records` returns them, perhaps filtered, and gives a row for each
cell. Intervals are at 95%, and a single replication gives none. They allow for what the summary's
do, which the frame carries in its `attrs`.
"""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, chosen, suggest
from abm.core.folder import RECORD_COLUMNS
from abm.results.sampling import Sampling
from abm.results.stats import TAIL, Estimate, curved, estimate


def _keys(records: pd.DataFrame) -> list[str]:
    """The columns that tell the cells apart."""
    if missing := [name for name in RECORD_COLUMNS if name not in records]:
        raise InputError(f"the frame has no column {missing[0]!r}; give it results.records()")
    return list(records.columns[: records.columns.get_loc("replication")])


class _Cell(NamedTuple):
    """A cell's labels, and its metric with a row for each replication and a column per round."""

    labels: dict[str, Any]
    table: pd.DataFrame
    sampling: Sampling

    def estimate(self, values: Array, scale: str = "real") -> Estimate:
        return self.sampling.estimate([(self.table.index.to_numpy(), values)], scale)


def _cells(records: pd.DataFrame, metric: str) -> Iterator[_Cell]:
    keys = _keys(records)
    chosen("metric", [metric], records.columns[records.columns.get_loc("round") + 1 :])
    samplings = json.loads(records.attrs.get("sampling", "[]"))
    for values, rows in records.groupby(keys, dropna=False, sort=False):
        table = rows.pivot(index="replication", columns="round", values=metric)
        if table.notna().any(axis=None):
            labels = dict(zip(keys, values, strict=True))
            own = (s for of, s in samplings if all(labels.get(k, v) == v for k, v in of.items()))
            yield _Cell(labels, table, Sampling(**next(own, {})))


def quantiles(
    records: pd.DataFrame, metric: str, levels: Sequence[float] = (0.05, 0.25, 0.5, 0.75, 0.95)
) -> pd.DataFrame:
    """Quantiles of a metric's last value, with intervals from order statistics.

    An end of an interval is missing where the replications are too few to bound it.
    """
    from scipy.stats import binom

    if not all(0 <= level <= 1 for level in levels):
        raise InputError("should lie from 0 to 1, as 0.5 does for the median", "levels")
    rows = []
    for cell in _cells(records, metric):
        labels, last = cell.labels, cell.table.iloc[:, -1].to_numpy(float)
        values = np.sort(last[~np.isnan(last)])
        padded = np.concatenate([[np.nan], values, [np.nan]])
        for level in levels if len(values) else ():
            low, high = binom.ppf([TAIL, 1 - TAIL], len(values), level).astype(int)
            if cell.sampling.count and len(values) > 1:  # Woodruff's interval, for clusters
                share = cell.estimate((last <= np.quantile(values, level)) + 0 * last)
                reach = max(share.mean - share.low, share.high - share.mean) * len(values)
                low = max(0, min(low, int(level * len(values) - reach)))
                high = min(len(values), max(high, int(level * len(values) + reach)))
            ends = padded[[low, high + 1]] if len(values) > 1 else (np.nan, np.nan)
            found = {"value": np.quantile(values, level), "ci_low": ends[0], "ci_high": ends[1]}
            rows.append({**labels, "level": level, **found})
    return pd.DataFrame(rows)


def paired(records: pd.DataFrame, metric: str, baseline: str) -> pd.DataFrame:
    """Each cell's last value less the `baseline` variant's, replication by replication.

    A cell is compared with the baseline's cells that agree with it on the swept keys that both
    have; the columns ``baseline.KEY`` say which.
    """
    cells = list(_cells(records, metric))
    bases = [cell for cell in cells if cell.labels["variant"] == baseline]
    if not bases:
        fix = suggest(baseline, {cell.labels["variant"] for cell in cells})
        raise InputError(f"no variant {baseline!r} has {metric}; {fix}")
    rows = []
    for (labels, table, own), (base, base_table, other) in itertools.product(cells, bases):
        swept = [key for key in base if key != "variant" and pd.notna(base[key])]
        agree = all(pd.isna(labels[key]) or labels[key] == base[key] for key in swept)
        if labels["variant"] != baseline and agree:
            pair = pd.concat([table.iloc[:, -1], base_table.iloc[:, -1]], axis=1).dropna()
            values = pair.to_numpy(float).T
            scale = "binary" if values.any() and np.isin(values, (0, 1)).all() else "real"
            gap = own.difference(other, metric, pair.index.to_numpy(), values, scale)
            theirs = {f"baseline.{key}": base[key] for key in swept if pd.isna(labels[key])}
            rows.append({**labels, "baseline": baseline, **theirs, **gap.columns()})
    return pd.DataFrame(rows)


def fit_exponent(
    rounds: Array, values: Floats, mean_of: Callable[[Floats], Estimate] = estimate
) -> Estimate:
    """The slope of log mean against log rounds, for `values` as (replication, round).

    One replication's values are correlated, so the error comes from the delta method over
    replications, not from the fit's residuals. It covers sampling noise, not a curve that is no
    power law. A mean that is not positive gives NaN.
    """
    means, logs = values.mean(axis=0), np.log(rounds) - np.log(rounds).mean()
    if len(rounds) < 2 or not (means > 0).all():
        return estimate(np.full(len(values), np.nan))
    weights = logs / (logs @ logs)
    influence = (values / means - 1) @ weights
    curvature = -weights @ (influence @ values / means / len(values)) ** 2
    return curved(mean_of(weights @ np.log(means) + influence), influence, curvature)


def growth_exponent(
    records: pd.DataFrame, metric: str = "regret", since: int | None = None
) -> pd.DataFrame:
    """The b in ``metric ≈ a · round^b``: 1 is linear growth, and near 0 logarithmic or none.

    The fit uses the recorded rounds from `since` on; by default, from a tenth of the last. If
    `rounds` was swept it uses each horizon's last round instead, which is what a rule that is
    tuned to its horizon needs.
    """
    if "rounds" in _keys(records):
        records = records[records["round"] == records["rounds"]].drop(columns="rounds")
        since = since or 1
    rows = []
    for labels, whole, sampling in _cells(records, metric):
        table = whole.loc[:, whole.columns >= (since or whole.columns[-1] / 10)].dropna()
        mean_of = _Cell(labels, table, sampling).estimate
        fitted = fit_exponent(table.columns.to_numpy(), table.to_numpy(), mean_of)
        rows.append({**labels, **fitted.columns("exponent")})
    return pd.DataFrame(rows)


def time_to_convergence(records: pd.DataFrame, metric: str, level: float = 1.0) -> pd.DataFrame:
    """When a metric reaches `level` for good: the share of runs in which it does, and how soon.

    Only recorded rounds are seen, so a lapse between two of them is missed; ``record = "all"``
    makes this exact. `median_round` counts the runs that never converge as later than all others,
    and is missing if they are the majority.
    """
    rows = []
    for cell in _cells(records, metric):
        labels, table, _ = cell
        stays = np.minimum.accumulate((table.to_numpy() >= level)[:, ::-1], axis=1)[:, ::-1]
        when = np.where(stays[:, -1], table.columns.to_numpy()[stays.argmax(axis=1)], np.inf)
        share = cell.estimate(stays[:, -1], "binary")
        median = np.quantile(when, 0.5, method="inverted_cdf")
        median = median if np.isfinite(median) else np.nan
        rows.append({**labels, "median_round": median, **share.columns("converged")})
    return pd.DataFrame(rows)
