"""The sample mean's parts, metrics and facts."""

from collections.abc import Sequence

from abm.core.distributions import Distribution
from abm.core.errors import InputError
from abm.core.fields import Positive
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.facts.sample_mean import SampleMeanFacts
from abm.models.sample_mean.theory import chernoff_rate

METRICS = (
    Metric("tail", "Share with an average in the tail", "binary"),
    Metric("average", "Average of the draws"),
    Metric("standardised", "Standardised average"),
)


class SampleMean(Setup, kind="sample_mean"):
    """The average of `rounds` independent `draws`, and how often it is `margin` too high."""

    draws: Distribution
    margin: Positive

    world = ("draws",)
    played_by = "abm.models.sample_mean.model:SampleMeanModel"

    def __post_init__(self) -> None:
        low, high = self.draws.support()
        if low == high:
            raise InputError("never vary; give at least two possible values", "draws")
        if self.margin > (room := high - self.draws.expectation()) * (1 + 1e-9):
            raise InputError(f"no draw is that far above the mean; give at most {room:g}", "margin")

    def prepare(self, streams: Streams) -> None:
        self.mean, self.sd = self.draws.expectation(), self.draws.variance() ** 0.5

    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def sections(self) -> Sequence[str]:
        return ["sample_mean.large_numbers", "sample_mean.central_limit", "sample_mean.chernoff"]

    def facts(self) -> SampleMeanFacts:
        return {"mean": self.mean, "sd": self.sd, "rate": chernoff_rate(self.draws, self.margin)}
