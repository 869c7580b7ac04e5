"""A search for a peak of revenue that the demand curve has missed, at a bounded cost."""

import math

from abm.core.arrays import Floats, zeros
from abm.core.compiled import kernel
from abm.core.elementary import exp
from abm.core.streams import Streams, normal

ALLOWANCE = 0.2  # challengers a round, times √t
REACH = 1.5  # their sd about the best markup
HANDICAP = 1.2  # a challenger pays this multiple of what the curve would have earned
LEAD = 10  # and wins when it is this many of its own sales ahead
UNLIKELY, BONUS = 0.1, 4  # a first offer that sells with a lower chance earns more challengers


class Challenger:
    """A random markup, posted for as long as it pays its way: a gambler's ruin.

    Its `credit` is in rounds of the curve's revenue, and it is in play while that is at least 1.
    """

    def __init__(self, streams: Streams, vigilance: float) -> None:
        self.keys, self.allowance = streams.role("challenger").keys(), ALLOWANCE * vigilance
        self.due, self.credit, self.markup, self.revenue = zeros((4, len(streams)))

    @kernel
    def restart(self, r: int) -> None:
        """Drop the challenger, and those that are due."""
        self.due[r] = self.credit[r] = 0.0

    @kernel
    def fund(self, pace: Floats) -> None:
        """Put a new challenger in play, where one is due. `pace` is 1 / t."""
        for r in range(len(pace)):
            due, credit = self.due[r] + self.allowance * math.sqrt(pace[r]), self.credit[r]
            new = (credit < 1) & (due >= 1)
            self.due[r], self.credit[r] = due - new, 1.0 if new else credit

    @kernel
    def post(self, round: int, r: int, best: float, revenue: float) -> float:
        """Its markup. A new one is drawn among those that could earn more than the `best`."""
        self.revenue[r] = revenue
        if self.credit[r] == 1:
            step = REACH * normal(self.keys[r], round)
            self.markup[r] = best + (step if exp(best + step) > revenue else -step)
        return float(self.markup[r])

    @kernel
    def settle(self, r: int, markup: float, sold: bool, chance: float, buying: float) -> float:
        """If it has won, the share of offers that it had to sell; otherwise 0.

        The curve gave the sale this `chance`, and the item `buying` times the usual buyers.
        """
        sale = exp(markup) / self.revenue[r]
        self.due[r] += BONUS * (sold and self.credit[r] == 1 and chance < UNLIKELY)
        self.credit[r] += sold * sale - HANDICAP * buying
        return 1 / sale if sold and self.credit[r] > LEAD * sale else 0.0
