"""The three grounds on which a rational consumer chooses."""

from typing import Any

import numpy as np

from abm.core.arrays import Ints
from abm.core.choice import pick_highest
from abm.core.streams import Streams, uniforms
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import checked
from abm.models.bandit.incentives.beliefs.choice import respond
from abm.models.bandit.incentives.beliefs.inference import Responses, messages_of


class Grounds:
    """What a consumer with the `believed` priors goes by, if a `share` of them are rational."""

    sides = 1

    def __init__(self, believed: Problem, share: float) -> None:
        self.problem, self.share = believed, share

    def start(self, streams: Streams, public: Any) -> None:
        """Begin, in ``len(streams)`` replications, with what the planner publishes."""
        self.public, self.keys = public, streams.keys()
        self.arm = np.zeros(len(streams), np.int32)

    def choose(self, round: int, recommended: Ints) -> Ints:
        """The arm that each replication's consumer pulls, rational or not."""
        raise NotImplementedError

    def responses(self, round: int) -> Ints | None:
        """The arm taken after each recommendation, if that is all that the choice depends on."""
        return None

    def always_obeys(self) -> bool:
        """Whether every recommendation is known to be followed."""
        return not self.share

    def facts(self) -> dict[str, Any]:
        """What the report says of these beliefs."""
        raise NotImplementedError


class FromProof(Grounds):
    """Obeying is proved to be best, so she obeys."""

    def choose(self, round: int, recommended: Ints) -> Ints:
        return recommended

    def responses(self, round: int) -> Ints:
        return np.arange(self.problem.arms, dtype=np.int32)

    def always_obeys(self) -> bool:
        return True

    def facts(self) -> dict[str, Any]:
        return {"basis": "proof", "rounds": 0, "first": []}


class FromOutcomes(Grounds):
    """She takes the highest posterior mean, given the outcomes that the planner publishes."""

    def start(self, streams: Streams, public: Any) -> None:
        super().start(streams, public)
        self.posteriors = Beliefs(self.problem.priors, self.problem)
        self.ties = streams.role("ties").keys()
        self.estimates = np.empty((self.problem.arms, len(streams)))

    def choose(self, round: int, recommended: Ints) -> Ints:
        self.posteriors.means(self.public.pulls, self.public.totals, self.estimates)
        pick_highest(self.estimates, self.ties, round, self.arm)
        best, offered = np.take_along_axis(self.estimates, np.stack([self.arm, recommended]), 0)
        obeys = (offered == best) | (uniforms(self.keys, round) >= self.share)
        np.copyto(self.arm, recommended, where=obeys)
        return self.arm

    def facts(self) -> dict[str, Any]:
        return {"basis": "record", "rounds": 0, "first": []}


class FromMessages(Grounds):
    """She takes her best response to the message, which was worked out before the run.

    Where there are two sides, even replications take the trusting one and odd ones the doubting.
    """

    def __init__(self, believed: Problem, share: float, found: Responses) -> None:
        super().__init__(believed, share)
        self.found, self.sides = found, found.table.shape[1]
        self.overhears = found.table.shape[2] > believed.arms

    def start(self, streams: Streams, public: Any) -> None:
        super().start(streams, public if self.overhears else None)
        numbers = np.arange(streams.replications.start, streams.replications.stop)
        self.side = (numbers % self.sides).astype(np.int32)

    def choose(self, round: int, recommended: Ints) -> Ints:
        arms, table = self.problem.arms, self.found.table[round - 1]
        messages = messages_of(checked(recommended, arms, len(self.arm)), self.public, arms)
        respond(table, self.side, self.share, self.keys, round, messages, arms, self.arm)
        return self.arm

    def responses(self, round: int) -> Ints | None:
        table = self.found.table[round - 1]
        return None if self.overhears or (table != table[0]).any() else table[0]

    def always_obeys(self) -> bool:
        return not self.share or not (self.found.refuses.any() or self.sides > 1)

    def facts(self) -> dict[str, Any]:
        found, rounds = self.found, np.flatnonzero(self.found.refuses) + 1
        basis = "exact" if found.exact == self.problem.rounds else "sampled"
        about = {"basis": basis, "rounds": len(rounds), "first": rounds[:1]}
        return {**about, "exact": found.exact, "unsettled": found.unsettled * (self.sides > 1)}
