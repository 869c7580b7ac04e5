"""What the sample mean's model stores."""

from abm.facts import TypedDict


class SampleMeanFacts(TypedDict):
    """One draw's mean and sd, and the `rate` of the Chernoff bound on the tail."""

    mean: float
    sd: float
    rate: float
