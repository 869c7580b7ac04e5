"""The test of collusion: how one replication's converged strategies play, and answer a price cut.

High prices alone do not show collusion, since sellers may simply have failed to learn. The evidence
is that a cut is punished and then forgiven, and that no seller could do better (Calvano, Calzolari,
Denicolò and Pastorello, 2020). All profits here are expected ones, free of noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.models.oligopoly.game import Game

AFTER = 15  # rounds of the impulse response that follow the cut
_TIE = 1e-9  # of the largest discounted profit; a smaller gain is rounding


class Cuts(NamedTuple):
    """Means over the forced cuts: one for each seller and each round of the limit cycle.

    `response` has the prices of the seller who cuts, and then the mean of its rivals'. They run
    from the round before the cut to `AFTER` rounds after it.
    """

    punished: float
    returned: float
    pays: float
    response: Array


NO_CUTS = Cuts(np.nan, np.nan, np.nan, np.full((2, AFTER + 2), np.nan))


@kernel
def _improve(
    profits: Floats, stride: int, count: int, discount: float, values: Floats, following: Ints
) -> bool:
    """Change one seller's price wherever another is worth more. Say whether any was changed."""
    changed, slack = False, _TIE * np.abs(values).max()
    for state in range(len(values)):
        profile = following[state] % len(profits)
        lowest = profile - profile // stride % count * stride
        older, best = following[state] - profile, values[state] + slack
        for other in range(lowest, lowest + count * stride, stride):
            worth = profits[other] + discount * values[older + other]
            if worth > best:
                following[state], best, changed = older + other, worth, True
    return changed


class Play:
    """The sellers' greedy strategies, played from a state until they cycle.

    `following` has the state that each state leads to, and `cycle` the limit cycle's states.
    """

    def __init__(
        self, game: Game, strategies: Sequence[Ints], discounts: Sequence[float], state: int
    ) -> None:
        self.game, self.discounts = game, discounts
        states = max(game.profiles, *map(len, strategies))
        every = np.arange(states, dtype=np.int32)
        self.following = every % (states // game.profiles) * game.profiles
        for strategy, stride in zip(strategies, game.strides.tolist(), strict=True):
            self.following += strategy[every % len(strategy)] * stride
        seen: dict[int, int] = {}
        while state not in seen:
            seen[state], state = len(seen), int(self.following[state])
        self.cycle = np.array(list(seen)[seen[state] :])
        self.profiles = self.cycle % game.profiles
        self.values = [self._values(seller, self.following) for seller in range(game.sellers)]

    def _values(self, seller: int, following: Ints) -> Floats:
        """A seller's discounted profit from each state. Each pass doubles the rounds summed."""
        values: Floats = self.game.profits[seller].take(following, mode="wrap")
        weight = self.discounts[seller]
        while weight > 1e-17:
            values = values + weight * values.take(following)
            following, weight = following.take(following), weight * weight
        return values

    def deviations(self) -> tuple[bool, bool]:
        """Whether, from the limit cycle, no seller gains by a deviation of one round; and whether
        none gains by any deviation, so that the strategies are best responses on their path.

        The first is the paper's check: the seller then goes back to its strategy. The second
        solves its decision process against the others' strategies, by policy iteration.
        """
        game, cycle, is_best = self.game, self.cycle, True
        for seller, own in enumerate(self.values):
            following, slack = self.following.copy(), _TIE * np.abs(own).max()
            rule = game.profits[seller], game.strides[seller], game.count, self.discounts[seller]
            improved = _improve(*rule, own, following)
            if (following[cycle] != self.following[cycle]).any():
                return False, False
            while improved and is_best:
                values = self._values(seller, following)
                is_best = bool((values - own)[cycle].max() <= slack)
                improved = _improve(*rule, values, following)
        return True, is_best

    def cuts(self) -> Cuts:
        """Force each seller in turn to post, for one round, its most profitable lower price.

        A seller that is at its lowest price cannot cut, and is left out.
        """
        found = [
            np.hstack(each) for each in zip(*map(self._cut, range(self.game.sellers)), strict=True)
        ]
        if not len(found[0]):
            return NO_CUTS
        punished, returned, pays, own, rivals = (each.mean(axis=-1) for each in found)
        return Cuts(punished, returned, pays, np.array([own, rivals]))

    def _cut(self, seller: int) -> tuple[Array, ...]:
        game, following, stride = self.game, self.following, self.game.strides[seller]
        before = self.cycle[game.numbers[seller].take(following[self.cycle], mode="wrap") > 0]
        usual = following[before]
        steps = np.arange(game.count)[:, None] - game.numbers[seller].take(usual, mode="wrap")
        profits = game.profits[seller].take(usual + steps * stride, mode="wrap")
        chosen = np.where(steps < 0, profits, -np.inf).argmax(axis=0), np.arange(len(before))
        path = [before, usual + steps[chosen] * stride]
        for _ in range(AFTER):
            path.append(following[path[-1]])
        prices = game.prices.take([*path, following[usual]], axis=1, mode="wrap")
        rivals = np.delete(prices, seller, axis=0).mean(axis=0)
        values = self.values[seller]
        gain = profits[chosen] + self.discounts[seller] * values[path[1]] - values[before]
        return (
            rivals[2] < rivals[-1] - _TIE * np.ptp(game.grids),
            np.isin(path[-1], self.cycle),
            gain > _TIE * np.abs(values).max(),
            prices[seller, :-1],
            rivals[:-1],
        )
