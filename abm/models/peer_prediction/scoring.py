"""Each real rater's payment and rank under some mechanisms, from a file of their labels."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from abm.core.arrays import Array
from abm.core.errors import InputError, placed
from abm.core.fields import Count
from abm.core.parts import as_table
from abm.core.words import counted
from abm.models.peer_prediction.crowd import UNKNOWN, Crowd, CrowdTable
from abm.models.peer_prediction.mechanisms import Dmi, Mechanism
from abm.models.peer_prediction.mechanisms.base import Payments
from abm.models.peer_prediction.mechanisms.determinants import least_shared
from abm.results.stats import reach
from abm.results.text import swept_value

USUAL = ("correlated_agreement", "output_agreement", "peer_truth_serum", "dmi")
_PRIOR_ITEMS = 2  # a rater's variance starts from so many items' worth of all the raters'


class Scoring(CrowdTable, family="scoring", kind="score"):
    """A file of labels, and the `mechanisms` that pay for it.

    A rater gets no score from a mechanism that can pay her for fewer than `least_items`.
    """

    mechanisms: Any = None
    least_items: Annotated[Count, Field(ge=2)] = 5

    def __post_init__(self) -> None:
        self.named = _named(self.mechanisms or USUAL)
        self.labels = self.crowd()
        self.weights = self.item_weights(self.labels.votes)

    def scores(self) -> pd.DataFrame:
        """A row for each mechanism and rater, the best paid first. Unscored raters come last."""
        crowd, frames = self.labels, []
        known = _accuracy(crowd) if crowd.truths is not None else {}
        for name, mechanism in self.named.items():
            with placed("mechanisms", name):
                payments = mechanism.pay_crowd(crowd, self.weights)
            paid = _means(crowd, payments, self.least_items)
            columns = {"mechanism": name, "rater": crowd.rater_names} | paid | _ranks(paid) | known
            frames.append(pd.DataFrame(columns).sort_values("rank", kind="stable"))
        return pd.concat(frames, ignore_index=True)

    def notes(self, scores: pd.DataFrame) -> list[str]:
        """What became of the rows, and which raters have no score."""
        notes = [self.tally(), *self.remarks]
        for name, rows in scores.groupby("mechanism", sort=False):
            if missing := int(rows["payment"].isna().sum()):
                cause = f"they have fewer than {self.least_items} items in common with others"
                if isinstance(self.named[str(name)], Dmi):
                    least = max(self.least_items, least_shared(self.labels))
                    cause = f"given the rarest label, each needs {least:,} items with one peer"
                raters = f"{missing:,} of {counted(len(rows), 'rater')}"
                notes.append(f"{name} gives no score to {raters}: {cause}.")
            if 2 * (unpaid := int((rows["payment"] == 0).sum())) > len(rows) - missing:
                notes.append(f"{name} pays exactly 0 to {counted(unpaid, 'rater')}, who all tie.")
        return notes

    def majority(self) -> tuple[float, int] | None:
        """Of the items with a true label, how many the majority gets right, and of how many."""
        if (truths := self.labels.truths) is None:
            return None
        votes, truths = self.labels.votes[truths != UNKNOWN], truths[truths != UNKNOWN]
        leads = votes == votes.max(axis=1, keepdims=True)
        return float((leads[np.arange(len(votes)), truths] / leads.sum(axis=1)).sum()), len(votes)


def _named(given: Any) -> dict[str, Mechanism]:
    if not isinstance(given, Mapping | list | tuple) or "kind" in given:
        given = [given]
    found: dict[str, Mechanism] = {}
    for key, table in given.items() if isinstance(given, Mapping) else enumerate(given):
        with placed("mechanisms", key):
            mechanism = Mechanism.build(table)
        shown = swept_value({**as_table(table), "kind": mechanism.kind.rpartition(":")[2]})
        if (name := str(key) if isinstance(given, Mapping) else shown) in found:
            raise InputError(f"{name} is listed twice; remove one", "mechanisms")
        found[name] = mechanism
    return found


def _means(crowd: Crowd, paid: Payments, least: int) -> dict[str, Array]:
    """Each rater's mean payment, with an interval that takes the items as a random sample.

    Its variance is that of the values, mixed by the `overlap` with that net of the `offset`.
    """

    def each(terms: Array) -> Array:
        return np.bincount(crowd.raters, terms, len(crowd.rater_names))

    items = each(paid.weights > 0)
    total = np.where(items >= least, each(paid.weights), np.nan)

    def centred(values: Array) -> tuple[Array, Array]:
        mean = each(paid.weights * values) / total
        return mean, paid.weights * (values - mean[crowd.raters]) / total[crowd.raters]

    (mean, terms), (_, net) = centred(paid.values), centred(paid.values - paid.offset)
    scale = max(np.nanmax(np.abs(terms), initial=0), paid.mistake) or 1.0  # or cubes may underflow
    squares, cubes = (
        each((1 - paid.overlap) * (terms / scale) ** power + paid.overlap * (net / scale) ** power)
        for power in (2, 3)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        size = total**2 / each(paid.weights**2)
        typical = np.nansum(squares * size**2) / np.nansum(size - 1)
        typical = max(typical, (paid.mistake / scale) ** 2 / 8)
        freedom = size - 1 + _PRIOR_ITEMS
        stderr = scale * np.sqrt((squares * size**2 + _PRIOR_ITEMS * typical) / freedom / size)
        below, above = reach(np.nan_to_num(cubes * (scale / stderr) ** 3), freedom)
    ends = {"ci_low": mean - below * stderr, "ci_high": mean + above * stderr}
    return {"items": items.astype(int), "payment": mean, "stderr": stderr, **ends}


def _ranks(paid: Mapping[str, Array]) -> dict[str, Any]:
    """Rank 1 is the best paid. A rank's interval allows any order of overlapping intervals."""
    scored = ~np.isnan(paid["payment"])
    close = 1e-12 * np.max(np.abs(paid["payment"][scored]), initial=0)

    def above(theirs: str, own: str, margin: float) -> Array:
        ordered = np.sort(paid[theirs][scored])
        return np.asarray(len(ordered) - np.searchsorted(ordered, paid[own] + margin, "right"))

    ranks = {
        "rank": 1 + above("payment", "payment", close),
        "rank_low": 1 + above("ci_low", "ci_high", close),
        "rank_high": np.maximum(above("ci_high", "ci_low", -close - 1e-300), 1),
    }
    return {name: pd.arrays.IntegerArray(each, ~scored) for name, each in ranks.items()}


def _accuracy(crowd: Crowd) -> dict[str, Array]:
    """Each rater's share of right labels, among her shared items that have a true one."""
    truths, count = np.asarray(crowd.truths)[crowd.items], len(crowd.rater_names)
    checked = np.bincount(crowd.raters, truths != UNKNOWN, count)
    right = np.bincount(crowd.raters, truths == crowd.labels, count)
    accuracy = right / np.where(checked > 0, checked, np.nan)
    return {"checked": checked.astype(int), "accuracy": accuracy}
