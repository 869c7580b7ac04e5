"""The least warm start after which a planner is incentive compatible, as in Sellke and Slivkins,
"The price of incentivizing exploration" (2021), but found exactly."""

import dataclasses
import itertools
from typing import Any

from abm.core.errors import InputError, placed
from abm.core.streams import Streams
from abm.learners import Policy, require_fit
from abm.learners.problem import Problem
from abm.models.bandit.consumers import Obedient
from abm.models.bandit.incentives.beliefs.messages import Messages
from abm.models.bandit.incentives.beliefs.records import records_for
from abm.models.bandit.incentives.theory.priors import negligible

MOST_RECORDS = 30_000_000  # over all the warm starts that are tried
_AT_ONCE = 2_000_000


def least(problem: Problem, planner: Any) -> int:
    """Try each warm start in turn, since a longer one need not keep what a shorter one achieved."""
    messages, tie, listed = Messages.of(Obedient(), problem.arms), negligible(problem), 0
    for count in itertools.count():
        warm = dataclasses.replace(problem, warm_start=count)
        with placed("planner"):
            require_fit(policy := Policy.build(planner), warm)
        policy.prepare(warm, Streams(0, range(0)))
        records = records_for(warm, warm, policy, messages, _AT_ONCE)
        for round in range(1, problem.rounds + 1):
            told = None if records is None or len(records) > _AT_ONCE else records.recommendations()
            listed += len(records or ()) + 1000
            if records is None or told is None or listed > MOST_RECORDS:
                raise _beyond_reach(count, round)
            heard, values = records.given(told)
            if (values.diagonal() < values.max(axis=1) - tie)[heard > 1e-12].any():
                break
            if round == problem.rounds:
                return count
            records.advance(told)
    raise AssertionError


def _beyond_reach(count: int, round: int) -> InputError:
    if (count, round) == (0, 1):
        cause = "exact gains need a planner that gives its choice probabilities on these arms"
        return InputError(f"{cause}; audit it with a warm_start instead", "planner")
    cause = f"no warm start below {count:,} is enough, and longer ones have too many histories"
    return InputError(f"{cause}; audit the planner with longer ones, or use fewer rounds", "arms")
