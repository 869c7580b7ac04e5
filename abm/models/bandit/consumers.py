"""How a consumer responds to a recommendation, and what she brings to it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints, zeros
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count, Probability, Real, check_sums_to_one
from abm.core.parts import Part
from abm.core.setup import Rule
from abm.core.streams import Streams, uniform
from abm.learners.problem import Problem, Tastes

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit

MOST_TASTES = 100


class Taste(Part, family="taste", kind="taste"):
    """A `share` of the consumers, to whom an arm is worth its mean plus its entry in `offsets`."""

    share: Probability
    offsets: list[Real]


class ConsumerRule(Rule, family="consumer", default="obedient"):
    """A consumer's rule. She knows the round, her recommendation and what the planner publishes.

    Each round's consumer is of one of the `tastes`, drawn afresh. The planner is told which if
    `tastes_known`. She `sees` the arms that so many consumers before her pulled.

    >>> import abm
    >>> class Contrary(ConsumerRule):
    ...     def choose(self, round, recommended):
    ...         return 1 - recommended
    >>> arms = {"kind": "deterministic", "means": [0, 1]}
    >>> study = {"model": "bandit", "rounds": 5, "arms": arms, "planner": "fixed"}
    >>> summary = abm.run({**study, "consumer": Contrary}, workers=1).cells[0].summary
    >>> float(summary["regret"].mean), float(summary["followed"].mean)
    (0.0, 0.0)
    """

    tastes: Annotated[list[Taste], Field(min_length=1, max_length=MOST_TASTES)] | None = None
    tastes_known: bool | None = None
    sees: Count | None = None

    obeys: ClassVar[bool] = False  # whether she always does; a subclass must say so again

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.obeys = vars(cls).get("obeys", False)

    @classmethod
    def named_in(cls, table: Mapping[str, Any], folder: Path | None = None) -> type[Self]:
        """A consumer with tastes, or who sees others, is rational unless the table says not."""
        if (
            cls is ConsumerRule
            and "kind" not in table
            and (table.get("tastes") or table.get("sees"))
        ):
            table = {**table, "kind": "rational"}
        return super().named_in(table, folder)

    def check(self, setup: "Bandit") -> None:
        """Raise `InputError` if this rule does not fit the arms or the planner."""

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        """Work out her beliefs, once the planner is prepared."""

    def always_obeys(self) -> bool:
        """Whether, once prepared, she is known to follow every recommendation."""
        return self.obeys

    def described(self, arms: int) -> Tastes:
        """The tastes, checked against the number of arms. Without any, all share one."""
        if self.tastes_known and not self.tastes:
            raise InputError(
                "there are no tastes to know; add some, or remove this", "tastes_known"
            )
        if arms ** min(self.sees or 0, 64) > 2**30:
            most = int(30 / math.log2(arms))
            raise InputError(f"with {arms:,} arms she can see at most {most} pulls", "sees")
        for number, taste in enumerate(self.tastes or ()):
            if len(taste.offsets) != arms:
                raise InputError(
                    f"give one for each of the {arms} arms", "tastes", number, "offsets"
                )
        tastes = self.tastes or [Taste(share=1.0, offsets=[0.0] * arms)]
        check_sums_to_one(total := math.fsum(taste.share for taste in tastes), "tastes")
        shares = tuple(taste.share / total for taste in tastes)
        return Tastes(shares, tuple(tuple(map(float, taste.offsets)) for taste in tastes))

    def start(self, problem: Problem, streams: Streams, public: Any) -> None:
        """Begin, in ``len(streams)`` replications. `public` is the planner's attribute of that
        name, which it keeps up to date, or None.

        `taste` has each replication's row of `offsets`. `recent` has the pulls that she sees as the
        digits of a number in base `arms`, the latest last.
        """
        shares, offsets = self.described(problem.arms)
        self.arms, self.histories = problem.arms, problem.arms ** (self.sees or 0)
        self.offsets, self.edges = np.array(offsets), np.cumsum(shares)[:-1]
        self.taste, self.recent = (zeros((len(streams),), np.int32) for _ in range(2))
        self.taste_keys = streams.role("tastes").keys()

    @kernel
    def arrive(self, round: int) -> Ints:
        """Draw the `taste` of this round's consumer."""
        for k in range(len(self.edges)):
            for r in range(len(self.taste)):
                beyond = uniform(self.taste_keys[r], round) > self.edges[k]
                self.taste[r] = (self.taste[r] if k else 0) + beyond
        return self.taste

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        """The arm that she pulls in each replication."""
        raise NotImplementedError

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        """Learn what her pull paid."""

    @kernel
    def leave(self, arm: Ints) -> None:
        """Let the next consumers see this pull."""
        for r in range(len(arm) if self.histories > 1 else 0):
            self.recent[r] = (self.recent[r] * self.arms + arm[r]) % self.histories

    def responses(self, round: int) -> tuple[Ints, float] | None:
        """If her choice depends on the message alone: the arm that a share of consumers take after
        each, and that share. The others obey. See `abm.models.bandit.incentives.beliefs.messages`.
        """
        return (np.zeros(0, np.int32), 0.0) if self.obeys else None


class Obedient(ConsumerRule, kind="obedient"):
    """Always pull the recommended arm."""

    obeys = True

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        return recommended
