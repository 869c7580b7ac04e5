"""The oligopoly's parts, metrics and facts."""

import contextlib
import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Annotated, Any

from abm.core.errors import InputError, placed
from abm.core.parts import one_or_many, plain
from abm.core.setup import Metric, Rounds, Setup, numbered
from abm.core.streams import Streams
from abm.core.words import counted
from abm.facts.oligopoly import Benchmark, OligopolyFacts
from abm.models.oligopoly.demand import Demand, Logit, Outcome
from abm.models.oligopoly.game import Game, Prices
from abm.models.oligopoly.sellers import QLearning, Seat, SellerRule, Strategist
from abm.models.oligopoly.sellers.base import MOST_SELLERS

MOST_Q_VALUES = 2**26  # in one replication, at 8 bytes each
_CACHED_Q_VALUES = 2**19
_RIVALS = ["sellers.0", "sellers.1"]

METRICS = (
    Metric("profit_gain", "Profit gain"),
    Metric("price", "Price"),
    Metric("converged", "Share converged", "binary"),
    Metric("converged_round", "Round of convergence", least=0, heavy_tail=True),
    Metric("cycle_length", "Length of the limit cycle", least=1, heavy_tail=True),
    Metric("surplus", "Customers' surplus"),
)
TEST = (
    Metric("equilibrium", "Share in which no one-round deviation pays", "binary"),
    Metric("best_responses", "Share in which no deviation pays", "binary"),
    Metric("punished", "Share of price cuts that rivals answer with a cut", "share"),
    Metric("returned", "Share of price cuts after which the cycle returns", "share"),
    Metric("cut_pays", "Share of price cuts that pay", "share"),
)
OWN = (Metric("price", "Price"), Metric("profit", "Profit"))


def _count_in(seller: Any) -> Any:
    return table.get("count") if isinstance(table := plain(seller), Mapping) else None


class Oligopoly(Setup, kind="oligopoly"):
    """Sellers set prices round after round, and may learn to keep them high.

    `sellers` is a list, or one table for `count` sellers, by default two. `rounds` is a cap: a
    replication ends once no greedy price has changed for `patience` rounds. If some seller has no
    greedy prices, all rounds are played, and the last `patience` of them, at most half, are scored.
    """

    sellers: Annotated[SellerRule | list[SellerRule], one_or_many(SellerRule)]
    demand: Demand = field(default_factory=Logit)
    prices: Prices = field(default_factory=Prices)
    patience: Rounds = 100_000

    world = ("demand", "prices")
    played_by = "abm.models.oligopoly.model:OligopolyModel"

    @classmethod
    def rivals(cls, table: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        if not isinstance(sellers := table.get("sellers", ["q_learning"] * 2), list | tuple):
            raise InputError("beside algorithms, give a list or leave it out", "sellers")
        fix = "list any further sellers in sellers, after the first two"
        for key, entries in ("algorithms", table["algorithms"]), ("sellers", sellers[:2]):
            if any(_count_in(each) not in (None, 1) for each in entries):
                cause = "each algorithm is one of the first two sellers"
                raise InputError(f"{cause}, so remove count; {fix}", key)
        return {"sellers": sellers}, _RIVALS

    def __post_init__(self) -> None:
        listed = isinstance(self.sellers, list)
        given = self.sellers if isinstance(self.sellers, list) else [self.sellers]
        places = [i for i, rule in enumerate(given) for _ in range(rule.count or 2 - listed)]
        if not 2 <= len(places) <= MOST_SELLERS:
            cause = f"an oligopoly has from 2 to {MOST_SELLERS} sellers, not {len(places)}"
            key = ["sellers"] if listed else ["sellers", "count"]
            raise InputError(f"{cause}; change their number", *key)
        self.first_two = places[:2]  # the entries that sellers 0 and 1 come from
        self.rules = [copy.copy(given[place]) for place in places]
        self.game = Game(self.demand, self.prices, len(places))
        self.seats = [Seat(self.game, seller, self.rounds) for seller in range(len(places))]
        self.can_converge = all(isinstance(rule, Strategist) for rule in self.rules)
        self.window = 0 if self.can_converge else min(self.patience, (self.rounds + 1) // 2)
        self.q_values = 0
        for place, rule, seat in zip(places, self.rules, self.seats, strict=True):
            with placed("sellers"), placed(place) if listed else contextlib.nullcontext():
                rule.check(seat)
                self.q_values += rule.table_size(self.game)
                self._check_tables(rule)

    def _check_tables(self, rule: SellerRule) -> None:
        if self.q_values > MOST_Q_VALUES:
            sizes = f"{8e-9 * self.q_values:,.1f} GB, above the limit of {8e-9 * MOST_Q_VALUES:.1f}"
            cause = f"one replication's Q-tables would take at least {sizes}"
            raise InputError(f"{cause}; lower it or prices.count, or have fewer sellers", "memory")

    def prepare(self, streams: Streams) -> None:
        self.rules = [copy.deepcopy(rule) for rule in self.rules]
        for rule, seat in zip(self.rules, self.seats, strict=True):
            rule.prepare(seat, streams.role(f"seller {seat.seller}"))

    def metrics(self) -> Sequence[Metric]:
        own = numbered("seller", [[*OWN, *rule.metrics()] for rule in self.rules])
        return [*METRICS, *(TEST if self.can_converge else ()), *own]

    def sections(self) -> Sequence[str]:
        return [
            "payoffs",
            "oligopoly.convergence",
            "oligopoly.prices",
            "oligopoly.impulse",
            "spread:profit_gain",
        ]

    def expected_rounds(self) -> int:
        """Q-learners settle once about one round in a thousand explores."""
        if not self.can_converge:
            return self.rounds
        return int(min(self.rounds, self.patience + 8 / max(self._slowest_decay(), 1e-12)))

    def _slowest_decay(self) -> float:
        decays = (rule.decay for rule in self.rules if isinstance(rule, QLearning))
        return min(decays, default=math.inf)

    def largest_batch(self) -> int | None:
        return max(16, _CACHED_Q_VALUES // self.q_values // 16 * 16) if self.q_values else None

    def facts(self) -> OligopolyFacts:
        def stored(outcome: Outcome) -> Benchmark:
            return {
                "prices": outcome.prices,
                "profits": outcome.profits,
                "surplus": outcome.surplus,
            }

        game = self.game
        return {
            "nash": stored(game.nash),
            "monopoly": stored(game.monopoly),
            "grids": game.grids,
            "window": self.window,
            "rivals": {
                "role": "seller",
                "keys": _RIVALS if self.first_two == [0, 1] else [],
                "payoff": "profit",
                "welfare": "surplus",
            },
        }

    def notes(self) -> Sequence[str]:
        notes = [note for rule in self.rules for note in rule.notes()]
        if not self.can_converge:
            notes.append(
                "Where a seller has no table of greedy prices, nothing converges or is tested for "
                "collusion; prices and profits are means over the last "
                f"{counted(self.window, 'round')}."
            )
            if (random := math.exp(-self._slowest_decay() * (self.rounds - self.window))) > 0.01:
                notes.append(
                    f"When the scored rounds begin, a Q-learner still posts {random:.0%} of its "
                    "prices at random. To score what it has learned, raise rounds or its decay."
                )
        elif self.patience > self.rounds:
            notes.append(
                f"No run can converge, since patience ({self.patience:,}) is above rounds "
                f"({self.rounds:,}). Raise rounds."
            )
        return list(dict.fromkeys(notes))
