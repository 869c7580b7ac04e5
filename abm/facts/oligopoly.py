"""What the oligopoly stores."""

from abm.facts import Numbers, TypedDict
from abm.facts.rivals import RivalsFacts


class Benchmark(TypedDict):
    """Each seller's price and profit in a round, and the customers' surplus."""

    prices: Numbers
    profits: Numbers
    surplus: float


class OligopolyFacts(RivalsFacts):
    """`grids` is (seller, price). `window` counts the last rounds that are scored in place of a
    limit cycle, and is 0 where replications can converge."""

    nash: Benchmark
    monopoly: Benchmark
    grids: Numbers
    window: int
