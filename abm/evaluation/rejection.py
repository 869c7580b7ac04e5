"""Rejection replay, from Li, Chu, Langford and Wang, "Unbiased offline evaluation of
contextual-bandit-based news article recommendation algorithms" (2011).

A row is kept with chance (least propensity) / (its propensity), which leaves a uniformly random
log. A planner is shown a kept row's reward only if it would have chosen that row's arm. It then
meets what it would have met live.
"""

import numpy as np

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.setup import Setup
from abm.core.streams import Streams, uniform
from abm.evaluation.estimates import Evaluated, Value, with_interval
from abm.evaluation.log import Log
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.agents import Planner
from abm.models.bandit.planners import Policy

_ANY = -1


@kernel
def _add_up(terms: Floats, keys: Keys, by_visitor: bool, sums: Floats) -> None:
    for r in range(len(keys)):
        for n in range(len(terms)):
            draw = uniform(keys[r], n)
            sums[r] += 2 * terms[n] * (draw < 0.5) if by_visitor else terms[int(draw * len(terms))]


class Replay(Setup):
    """One planner's replay. A round of the model is at most one row, so `rounds` is a cap."""

    planner: Policy


class Logbook(BatchAgent):
    """Plays nature, by leafing through the log.

    The second half of the replications read a resampled log. Its rows are drawn with replacement
    or, if visitors return, a random half of those have each of their rows twice.
    """

    def __init__(self, model: "ReplayModel", log: Log) -> None:
        super().__init__(model, "log")
        self.rewards, self.contexts = log.rewards, log.contexts
        self.keep, self.keys = log.chances.min() / log.chances, self.streams.grid(2)
        self.arms = log.arms.astype(np.min_scalar_type(len(log.names)))  # more of it stays in cache
        self.visitors = np.zeros(0, np.int32) if log.visitors.codes is None else log.visitors.codes
        self.read, self.row = np.zeros((2, len(self.streams)), np.int64)
        self.decisions, self.earned, self.paid = np.zeros((3, len(self.streams)))

    @kernel
    def seek(self, wanted: Ints) -> None:
        """Turn each replication to its next kept row with the wanted arm, or to -1 at the end."""
        arms, keep, visitors, rows = self.arms, self.keep, self.visitors, len(self.arms)
        for r in range(len(wanted)):
            found, n, key, arm = -1, self.read[r], self.keys[0, r], wanted[r]
            in_order, thinning = r < len(wanted) // 2, self.keys[1, r]
            doubled = not in_order and len(visitors) > 0
            while n < rows << doubled:
                at = np.uint32(n >> doubled if in_order or doubled else uniform(key, n) * rows)
                n += 1
                if (
                    (arms[at] == arm or arm == _ANY)
                    and uniform(thinning, n - 1) < keep[at]
                    and (not doubled or uniform(key, visitors[at]) < 0.5)
                ):
                    found = int(at)
                    break
            self.read[r], self.row[r] = n, found

    @kernel
    def settle(self, choice: Ints, most: int) -> bool:
        """Pay where the row's arm was chosen, and mark other rows -1. False once all are done."""
        going = False
        for r, at in enumerate(self.row):
            self.paid[r] = self.rewards[max(at, 0)]
            if at >= 0 and self.decisions[r] < most and self.arms[at] == choice[r]:
                self.decisions[r] += 1
                self.earned[r] += self.paid[r]
            else:
                self.row[r] = -1
            going |= at >= 0 and self.decisions[r] < most
        return going


class ReplayModel(BatchModel[Replay]):
    """Half of the replications read the log in order, and half read a resampled one."""

    def __init__(self, setup: Replay, streams: Streams, log: Log, problem: Problem) -> None:
        super().__init__(setup, streams)
        self.problem = problem
        self.logbook = Logbook(self, log)
        self.planner = Planner(self, self.setup.planner, problem)
        self.anything = np.full(len(streams), _ANY, np.int32)
        self.fresh = np.zeros(len(streams), np.int32)

    def play(self) -> None:
        going = self._show_a_row() if self.problem.dimension else self._wait_for_the_choice()
        if not going:
            self.finish()

    def _wait_for_the_choice(self) -> bool:
        """A choice that ignores the row can stand until a row has it, which saves asking again."""
        logbook, choice = self.logbook, self.planner.policy.recommend(self.round)
        if choice.view(np.uint32).max() >= self.problem.arms:
            raise IndexError(f"expected arms from 0 to {self.problem.arms - 1}")
        logbook.seek(choice)
        going = logbook.settle(choice, self.problem.rounds)
        self.planner.observe(choice, logbook.paid)  # past the log's end, nothing is scored
        return going

    def _show_a_row(self) -> bool:
        logbook, policy = self.logbook, self.planner.policy
        logbook.seek(self.anything)
        policy.context[:] = logbook.contexts.take(logbook.row, axis=0).T  # type: ignore[union-attr]
        choice = policy.recommend(self.round)
        going = logbook.settle(choice, self.problem.rounds)
        who = np.flatnonzero(logbook.row >= 0).astype(np.int32)
        policy.pulled(choice)
        policy.receive(Feedback(who, choice[who], logbook.paid[who], self.fresh[: len(who)]))
        return going


def replayed(
    log: Log, planner: Policy, problem: Problem, replications: int, seed: int
) -> Evaluated:
    """The planner's mean reward over its first `problem.rounds` decisions.

    Passes over one log share its luck, so their spread is no measure of the error. The spread
    between single passes over resampled logs is, and it errs on the wide side. Visitors who return
    are resampled whole, by the double-or-nothing bootstrap (Owen and Eckles, 2012).
    """
    planner.prepare(problem, Streams(seed, range(0)).role("preparation"))
    setup = Replay(rounds=len(log.arms) + 1, seed=seed, planner=planner)
    model = ReplayModel(setup, Streams(seed, range(2 * replications)), log, problem)
    model.run_model()
    counts, totals = np.reshape([model.logbook.decisions, model.logbook.earned], (2, 2, -1))
    if not counts[0].any() or np.count_nonzero(counts[1]) < 2:
        return Evaluated(Value("replay"))
    resampled = totals[1] / np.where(counts[1] > 0, counts[1], np.nan)
    mean, size = float(totals[0].sum() / counts[0].sum()), float(counts[0].mean())
    variance = float(np.nanvar(resampled, ddof=1))
    visitors = log.visitors.effective(model.logbook.keep[: model.logbook.read[0]])
    value = with_interval(log, "replay", mean, variance, size, log.residuals, visitors)
    return Evaluated(value, resampled=resampled, visitors=visitors)


def resampled_sums(log: Log, terms: Floats, replications: int, seed: int) -> Floats:
    """The sum of the rows' or visitors' terms over each resampled log that `replayed` reads."""
    keys = Streams(seed, range(replications, 2 * replications)).role("log").grid(2)[0]
    sums = np.zeros(replications)
    _add_up(terms, keys, log.visitors.codes is not None, sums)
    return sums
