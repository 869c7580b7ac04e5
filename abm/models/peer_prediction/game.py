"""What raters are told before the first round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from abm.core.arrays import Array, Floats
from abm.core.streams import Streams
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.signals import Signals


@dataclass(frozen=True)
class Game:
    """The public description of the game. It never holds anyone's signal.

    Signals and reports run from 0 to `labels` − 1. Payments lie between `low` and `high`. They
    are counted in points, each worth `unit`: points are whole numbers where the mechanism allows,
    so that sums and ties are exact. A rater who looks at her signal pays `effort_cost`.
    """

    signals: Signals
    raters: int
    labels: int
    rounds: int
    unit: float
    low: float
    high: float
    effort_cost: float
    names: Sequence[str]  # of the labels
    shares: Floats  # how often each is the signal


@dataclass(frozen=True)
class Seat:
    """A rater's place from 0, her own randomness, and some that all raters can share."""

    index: int
    streams: Streams
    shared: Streams


class Page(NamedTuple):
    """A rater's own arrays, which every round refills. The replication is the last axis."""

    strategy: LabelMatrix  # her report for each signal
    looks: Labels  # 1 if she looks at her signal
    signal: Labels  # UNSEEN if she does not
    report: Labels
    payment: Floats
    points: Array  # what each report would have earned
