"""Numbering everything that a consumer knows when she chooses, besides the round.

A message is (her taste, the recent pulls that she sees, what is public, her recommendation), as the
digits of one number. So message m recommends arm m mod the number of arms.
"""

from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.learners import Policy
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule

MOST_MESSAGES = 4096  # more, where there are more arms


@dataclass(frozen=True)
class Messages:
    """The tastes' `shares` and `offsets`, the pulls that she `sees`, and how many values the
    `public` digit takes."""

    arms: int
    shares: Floats
    offsets: Floats
    sees: int = 0
    public: int = 1

    @classmethod
    def of(cls, consumer: ConsumerRule, arms: int, public: bool = False) -> "Messages":
        """Those of this consumer, perhaps with an arm that is public."""
        shares, offsets = map(np.array, consumer.described(arms))
        messages = cls(arms, shares, offsets, consumer.sees or 0, arms if public else 1)
        if len(messages) > max(MOST_MESSAGES, arms * messages.public):
            cause = f"a consumer could be in {len(messages):,} different states of knowledge"
            fix = f"the limit is {MOST_MESSAGES:,}; let her see fewer pulls, or use fewer tastes"
            raise InputError(f"{cause}, and {fix}", "sees" if consumer.sees else "tastes")
        return messages

    @property
    def histories(self) -> int:
        """The sequences of pulls that she may see."""
        return int(self.arms**self.sees)

    def __len__(self) -> int:
        return len(self.shares) * self.histories * self.public * self.arms

    def named(self) -> Ints:
        """The arm that each message recommends."""
        return np.arange(len(self), dtype=np.int32) % np.int32(self.arms)

    def worth(self) -> Floats:
        """What her taste adds to each arm, as (message, arm)."""
        return self.offsets.repeat(len(self) // len(self.shares), axis=0)

    def situation(self, message: int, round: int, public: str) -> str:
        """All but the recommendation, in words. `public` says what that digit is."""
        shape = len(self.shares), self.histories, self.public, self.arms
        taste, recent, shown, _ = np.unravel_index(message, shape)
        seen = [recent // self.arms**age % self.arms for age in range(min(self.sees, round - 1))]
        parts = {
            f"has taste {taste}": len(self.shares) > 1,
            f"saw pulls of {' then '.join(map(str, seen[::-1]))}": bool(seen),
            f"{public} arm {shown}": self.public > 1,
        }
        return " and ".join(words for words, applies in parts.items() if applies)


def overhears(planner: Policy) -> bool:
    """Whether the planner's `public` holds an earlier recommendation."""
    return planner.publishes == "recommendations"


class Listener:
    """Numbers what a started consumer knows, in each replication."""

    def __init__(self, consumer: ConsumerRule, problem: Problem, public: Ints | None) -> None:
        self.taste, self.recent, self.arms = consumer.taste, consumer.recent, problem.arms
        self.histories, self.values = consumer.histories, 1 if public is None else problem.arms
        self.public = np.zeros_like(self.taste) if public is None else public
        self.messages = np.zeros_like(self.taste)

    @kernel
    def hear(self, recommended: Ints) -> Ints:
        """Each replication's message. The array is reused in the next round."""
        messages, arms, highest = self.messages, np.int32(self.arms), np.uint32(0)
        histories, values = np.int32(self.histories), np.int32(self.values)
        for r in range(len(messages)):
            known = (self.taste[r] * histories + self.recent[r]) * values + self.public[r]
            messages[r] = known * arms + recommended[r]
            highest = max(highest, np.uint32(recommended[r]), np.uint32(self.public[r]))
        if highest >= arms:
            raise IndexError("a planner must give each replication one of the arms, from 0 on")
        return messages
