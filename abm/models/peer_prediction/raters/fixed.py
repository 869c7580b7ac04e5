"""Raters who do not learn: careful, noisy, constant, random, or with any one strategy."""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.alias import AliasTable
from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError, suggest
from abm.core.fields import Probability, check_sums_to_one
from abm.core.shapes import check_shape
from abm.models.peer_prediction.crowd import meaning
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.base import RaterRule


class Steady(RaterRule):
    """A rule that draws each round's pure strategy from one `mixture`, whatever effort costs.

    She looks at her signal unless the mixture ignores it.
    """

    learns = False

    def mixture(self, game: Game) -> Floats:
        raise NotImplementedError

    def looks(self, game: Game) -> bool:
        return bool(np.ptp(self.mixture(game), axis=0).any())

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        mixture = self.mixture(game)
        self.reports, self.row_keys = AliasTable.of_rows(mixture), seat.streams.grid(game.labels)
        if not self.looks(game):  # so that one report serves for every signal
            self.row_keys[:] = self.row_keys[0]
        self.certain = np.where(mixture.max(axis=1) == 1, mixture.argmax(axis=1), -1)

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        for signal in range(len(strategy)):
            keys, row, certain = self.row_keys[signal], strategy[signal], self.certain[signal]
            if certain >= 0:
                row[:] = certain
                continue
            for r in range(len(row)):
                row[r] = self.reports.sample(signal, keys[r], round)


class Fixed(Steady, kind="fixed"):
    """Always play the mixed `strategy`: row = signal, column = report. By default, the truth.

    In each round she draws a pure strategy, each row's report independently, unless all the
    rows are equal: she then ignores her signal.
    """

    strategy: list[list[Probability]] | None = None

    def check(self, game: Game) -> None:
        if self.strategy is not None:
            check_shape(self.strategy, {"signals": game.labels, "reports": game.labels}, "strategy")
            for index, row in enumerate(self.strategy):
                check_sums_to_one(sum(row), "strategy", index)

    def mixture(self, game: Game) -> Floats:
        return np.array(self.strategy or np.eye(game.labels), float)


class Careful(Steady, kind="careful"):
    """Always look, and report the signal."""

    def mixture(self, game: Game) -> Floats:
        return np.eye(game.labels)


class Noisy(Steady, kind="noisy"):
    """Always look, but with probability `error` report another label, each equally often."""

    error: Probability = 0.2

    def mixture(self, game: Game) -> Floats:
        return np.where(np.eye(game.labels), 1 - self.error, self.error / (game.labels - 1))

    def looks(self, game: Game) -> bool:
        return True


class Constant(Steady, kind="constant"):
    """Never look, and always report `label`: a name or a number. By default the commonest."""

    label: str | int | bool | None = None

    def check(self, game: Game) -> None:
        self.mixture(game)

    def mixture(self, game: Game) -> Floats:
        number = int(np.argmax(game.shares)) if self.label is None else self._number(game)
        return np.tile(np.eye(game.labels)[number], (game.labels, 1))

    def _number(self, game: Game) -> int:
        """Where labels are named by numbers, a number is a name."""
        known = [meaning(name) for name in game.names]
        if meaning(str(self.label)) in known:
            return known.index(meaning(str(self.label)))
        if type(self.label) is int and 0 <= self.label < len(known) and all(k[0] for k in known):
            return self.label
        fix = suggest(self.label, game.names)
        raise InputError(f"there is no label {self.label!r}; {fix}", "label")


class Random(Steady, kind="random"):
    """Never look, and report each label with its entry of `chances`. By default they are equal."""

    chances: Annotated[list[Probability], Field(min_length=2)] | None = None

    def check(self, game: Game) -> None:
        if self.chances:
            check_shape(self.chances, {"labels": game.labels}, "chances")
            check_sums_to_one(sum(self.chances), "chances")

    def mixture(self, game: Game) -> Floats:
        return np.tile(self.chances or [1 / game.labels] * game.labels, (game.labels, 1))
