"""The game, and the rules of its two players. Each rule is for one replication."""

import functools
import math
import random
from typing import Annotated

from pydantic import Field

from abm.core.fields import Count, Natural, Probability
from abm.core.parts import Part
from abm.core.setup import Rule
from abm.models.ulam.volume import Counts, after, bound, weight


class Game(Part, family="game", kind="liar"):
    """One of `size` numbers is hidden, and at most `lies` answers are false."""

    size: Annotated[Count, Field(le=10**100)]
    lies: Annotated[Natural, Field(le=50)] = 0

    def counts(self) -> Counts:
        """The candidates at each level, before any answer."""
        return (self.size,) + (0,) * self.lies


class QuestionerRule(Rule, family="questioner", default="berlekamp"):
    """A rule for asking."""

    def ask(self, counts: Counts) -> Counts:
        """How many candidates of each level to ask about."""
        raise NotImplementedError


class Berlekamp(QuestionerRule, kind="berlekamp"):
    """Level by level, name as many candidates as best evens the weights of the two answers."""

    @staticmethod
    @functools.lru_cache(maxsize=2**14)
    def ask(counts: Counts) -> Counts:
        left, excess, question = bound(counts) - 1, 0, []
        for level, count in enumerate(counts):
            stake = math.comb(left, len(counts) - 1 - level)  # its weight if right, less if wrong
            below = min(max((count * stake - excess) // (2 * stake), 0), count) if stake else 0
            gaps = {t: excess + (2 * t - count) * stake for t in (below, min(below + 1, count))}
            question.append(min(gaps, key=lambda t: abs(gaps[t])))
            excess = gaps[question[-1]]
        return tuple(question)


class ResponderRule(Rule, family="responder", default="adversarial"):
    """A rule for answering."""

    def start(self, game: Game, key: int) -> None:
        """Begin a game, with a key for any randomness."""

    def answer(self, counts: Counts, question: Counts) -> bool:
        """Yes or no."""
        raise NotImplementedError

    def concedes(self, counts: Counts) -> bool:
        """Whether the guess is right, which is the first of the least contradicted candidates."""
        raise NotImplementedError


class Adversarial(ResponderRule, kind="adversarial"):
    """Fix no number, and give the answer that leaves more weight two questions short of the bound.

    The bound then falls by at most one with each question, whoever asks.
    """

    @staticmethod
    @functools.lru_cache(maxsize=2**12)
    def answer(counts: Counts, question: Counts) -> bool:
        left = max(bound(counts) - 2, 0)
        no, yes = (after(counts, question, answer) for answer in (False, True))
        return (weight(yes, left), sum(yes)) >= (weight(no, left), sum(no))

    def concedes(self, counts: Counts) -> bool:
        return sum(counts) == 1


class Random(ResponderRule, kind="random"):
    """Hide a uniform number, and lie with probability `rate` while lies remain."""

    rate: Probability = 0.1

    def start(self, game: Game, key: int) -> None:
        self.rng = random.Random(key)  # NumPy's integers end at 64 bits
        self.level, self.place, self.lies = 0, self.rng.randrange(game.size), game.lies

    def answer(self, counts: Counts, question: Counts) -> bool:
        """The hidden number is followed by its level, and its place in that level."""
        lie = self.level < self.lies and self.rng.random() < self.rate
        is_named = self.place < question[self.level]
        self.place -= 0 if is_named else question[self.level]
        if lie:
            self.level += 1
            named = question[self.level]
            self.place += counts[self.level] - named if is_named else named  # those who stay there
        return is_named != lie

    def concedes(self, counts: Counts) -> bool:
        return self.place == 0 and not any(counts[: self.level])
