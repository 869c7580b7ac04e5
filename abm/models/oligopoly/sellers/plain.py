"""Sellers written in plain Python, for one replication."""

from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.models.oligopoly.sellers.base import Seat, SellerRule


class PlainSeller(Lifted, SellerRule, adapter=True):
    """Wraps a class with ``post(round, last)`` and ``observe(posted, profit)``.

    Prices go by their numbers, from 0 for the lowest, and `last` has every seller's in the last
    round. Its ``__init__`` may ask for `prices` (its own list), `seller` (its number), `sellers`
    (how many), `cost` and `rounds`.
    """

    methods = ("post", "observe")
    offered = ("prices", "seller", "sellers", "cost", "rounds")
    reserved = ("kind", "count")

    def start(self, seat: Seat, streams: Streams) -> None:
        self._game = game = seat.game
        self.populate(
            streams,
            prices=game.grids[seat.seller].tolist(),
            seller=seat.seller,
            sellers=game.sellers,
            cost=float(game.demand.costs[seat.seller]),
            rounds=seat.rounds,
        )

    def post(self, round: int) -> None:
        lasts = map(tuple, self._game.numbers[:, self.stall.state].T.tolist())
        moves = [each.post(round, last) for each, last in zip(self.copies, lasts, strict=True)]
        self.stall.posted[:] = self.indices(moves, self._game.count, round, "post")

    def observe(self, round: int) -> None:
        seen = self.stall.posted.tolist(), self.stall.profit.tolist()
        for each, price, earned in zip(self.copies, *seen, strict=True):
            each.observe(price, earned)
