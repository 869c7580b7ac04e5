"""What a cell's intervals must allow for, besides the spread of independent replications."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from abm.core.arrays import Array, Floats
from abm.results.stats import Estimate, Moments, estimate, stacked, unseen_share, widened


@dataclass(frozen=True)
class Sampling:
    """How a cell's replications were drawn, as its facts say under `ensembles` and `extremes`.

    Replication r shares estimated inputs, such as beliefs, with the others of ensemble r % `count`.
    If those leave a choice `unsettled`, the result is the range over the `sides`, r % `sides`.
    `extremes` are the last values of a cumulative metric that a rare run may reach.
    """

    count: int = 0
    unsettled: bool = False
    sides: int = 0
    extremes: Mapping[str, list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, facts: Mapping[str, Any]) -> Self:
        """From a cell's facts."""
        return cls(**facts.get("ensembles") or {}, extremes=facts.get("extremes", {}))

    def estimate(self, blocks: Iterable[tuple[Array, Array]], scale: str = "real") -> Estimate:
        """The mean of blocks of values, each of which comes after its replications' numbers."""
        whole = Moments()
        groups = {size: [Moments() for _ in range(size)] for size in (self.count, self.sides)}
        for numbers, values in blocks:
            whole.add(values)
            for size, moments in groups.items():
                for index, each in enumerate(moments):
                    each.add(values[numbers % size == index])
        found = whole.estimate(scale)
        if self.count:
            found = _clustered(found, stacked(each.estimate() for each in groups[self.count]))
        if self.sides:
            apart = stacked(each.estimate(scale) for each in groups[self.sides])
            low = np.fmin.reduce([found.low, *apart.low, *apart.mean])
            high = np.fmax.reduce([found.high, *apart.high, *apart.mean])
            found = found._replace(stderr=found.stderr * np.nan, low=low, high=high)
        return found if scale == "real" else found.within(0, 1)

    def unseen(self, found: Estimate, metric: str, elapsed: Floats | float = 1) -> tuple[Any, Any]:
        """How far a metric's rare extremes could lower its mean and raise it, by this share of the
        horizon."""
        if metric not in self.extremes:
            return 0.0, 0.0
        low, high = (end * elapsed - found.mean for end in self.extremes[metric])
        share = unseen_share(found.count)
        return share * np.maximum(-low, 0), share * np.maximum(high, 0)

    def difference(
        self, other: "Sampling", metric: str, numbers: Array, pair: Floats, scale: str = "real"
    ) -> Estimate:
        """The mean of ``pair[0] - pair[1]``, of which the second row was drawn as `other` says."""
        both = self, other
        shared = Sampling(min((each.count for each in both if each.count), default=0))
        found = shared.estimate([(numbers, pair[0] - pair[1])])
        ours, theirs = (each.estimate([(numbers, x)]) for each, x in zip(both, pair, strict=True))
        (down, up), (their_down, their_up) = self.unseen(ours, metric), other.unseen(theirs, metric)
        if self.unsettled or other.unsettled:
            ours, theirs = widened(ours, down, up), widened(theirs, their_down, their_up)
            ends = {"low": ours.low - theirs.high, "high": ours.high - theirs.low}
            return found._replace(stderr=found.stderr * np.nan, **ends)
        if scale != "real":  # the two may differ by as much as 1 in runs too rare to be seen
            return widened(found, *[unseen_share(found.count)] * 2)
        return widened(found, max(down, their_up), max(up, their_down))


def _clustered(found: Estimate, groups: Estimate) -> Estimate:
    """The estimate with the cluster-robust error, wherever that is the larger."""
    filled = (groups.count > 0).sum(axis=0)
    weights = groups.count * filled / np.maximum(found.count, 1)
    between = estimate(found.mean + weights * (groups.mean - found.mean))
    return found._replace(
        stderr=np.fmax(found.stderr, between.stderr),
        low=np.fmin(found.low, between.low),
        high=np.fmax(found.high, between.high),
    )
