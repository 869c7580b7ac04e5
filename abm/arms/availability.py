"""Arms that arrive or retire in the middle of a run."""

import numpy as np

from abm.core.arrays import Ints
from abm.core.errors import InputError, placed
from abm.core.fields import Integer
from abm.core.parts import Part
from abm.learners.problem import ArmName, Problem


class Event(Part, family="event", kind="event"):
    """An `arm`, and the first `round` in which it is on offer, or no longer is."""

    arm: ArmName
    round: Integer


def check_round(round: int, rounds: int, *key: str | int) -> None:
    """Refuse a round that is never played."""
    if not 1 <= round <= rounds:
        cause = f"round {round:,} is outside the horizon"
        raise InputError(f"{cause}; give a round from 1 to {rounds:,}, or raise rounds", *key)


class Availability(Part):
    """An arm is on offer from its arrival, or round 1, until the round before it retires."""

    arrivals: list[Event] | None = None
    retirements: list[Event] | None = None

    def lifetimes(self, problem: Problem) -> tuple[Ints, Ints]:
        """For each arm, the first round in which it is on offer, and the first after that in which
        it is not."""
        first = self._rounds("arrivals", problem, 1)
        gone = self._rounds("retirements", problem, problem.rounds + 1)
        for arm in np.flatnonzero(gone <= first).tolist():
            cause = f"arm {arm} retires in round {gone[arm]:,}, so it is never on offer"
            raise InputError(f"{cause}; retire it after round {first[arm]:,}", "retirements")
        for round in sorted({1, *gone[gone <= problem.rounds].tolist()}):
            if not ((first <= round) & (round < gone)).any():
                key = "retirements" if round > 1 else "arrivals"
                raise InputError(f"no arm is on offer in round {round:,}; keep at least one", key)
        return first, gone

    def _rounds(self, key: str, problem: Problem, default: int) -> Ints:
        rounds, named = np.full(problem.arms, default, np.int32), set()
        for index, event in enumerate(getattr(self, key) or ()):
            check_round(event.round, problem.rounds, key, index, "round")
            with placed(key, index, "arm"):
                if (arm := problem.number_of(event.arm)) in named:
                    raise InputError("this arm is listed twice; remove one")
            named.add(arm)
            rounds[arm] = event.round
        return rounds
