"""What every kind of signals provides."""

from typing import cast

from abm.core.arrays import Floats, Keys
from abm.core.compiled import kernel
from abm.core.setup import Reporting
from abm.core.streams import Streams
from abm.models.peer_prediction.labels import LabelMatrix, Labels

MOST_RATERS = 100


class Signals(Reporting, family="signals"):
    """The distribution of the raters' signals, which is the same in every round."""

    #: Whether a sweep may run very many signals like these, so that each must be quick.
    is_one_of_many = False
    #: The labels' names, if they have any.
    names = cast("list[str] | None", None)
    #: Once fitted, the joints as (rater, her signal, the true label), if items have one.
    with_truth = cast("Floats | None", None)

    def luck(self, streams: Streams) -> Streams:
        """The streams of the whole model. Each of a table's many joints has its own."""
        return streams

    def raters(self) -> int:
        """How many raters there are, unless the scenario says."""
        return 2

    def fit(self, raters: int) -> Floats:
        """Get ready to deal to this many raters, or raise `InputError`, and return the joints.

        ``joints[i, j, x, y]`` is the chance that rater i sees x and rater j sees y. It is 0 where
        i is j, since nobody is her own peer.
        """
        raise NotImplementedError

    @kernel
    def deal(self, keys: Keys, round: int, out: LabelMatrix, truth: Labels) -> None:
        """Draw this round's signals, as (rater, replication), and any true labels."""
        raise NotImplementedError
