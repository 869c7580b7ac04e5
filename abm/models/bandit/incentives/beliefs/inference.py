"""Working out how rational consumers respond to each message, round by round.

Once some consumer pulls an arm, the planner keeps that data, so one mistaken choice can change
every later round. A choice is therefore exact, or settled by a wide margin, or played both ways.
"""

from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Ints
from abm.core.progress import tracked
from abm.core.streams import Streams
from abm.learners.problem import Problem
from abm.models.bandit.incentives.beliefs.choice import best_responses, estimate, respond
from abm.models.bandit.incentives.beliefs.means import negligible, ranges
from abm.models.bandit.incentives.beliefs.records import pull_chances, records_for
from abm.models.bandit.incentives.beliefs.samples import Samples
from abm.models.bandit.incentives.theory.reach import blockers, ranking
from abm.models.bandit.planners import Policy

TRUSTING, DOUBTING = 0, 1
_PILOT = 8  # the first try has this many times fewer samples
_BRIEF = 100  # rounds: too few for a small sample to meet the rare messages


@dataclass(frozen=True)
class Responses:
    """The arm that a rational consumer takes, as `table[round - 1, side, message]`.

    The first `exact` rounds are exact. A share `unsettled` of all choices were not settled, and
    if there were any, the table has a trusting and a doubting side. `refuses` marks the rounds in
    which the first side refuses some recommendation.
    """

    table: Ints
    refuses: Ints
    exact: int
    unsettled: float


def messages_of(recommended: Ints, public: Ints | None, arms: int) -> Ints:
    """What each consumer hears: her recommendation, and any earlier one that is `public`."""
    return recommended if public is None else recommended + np.int32(arms) * public


class Inference:
    """The reasoning of consumers who hold the `believed` priors, a `share` of whom are rational."""

    def __init__(
        self, believed: Problem, planner: Policy, told: Problem, share: float, clarity: float
    ) -> None:
        self.game, self.share, self.clarity = (believed, planner, told), share, float(clarity)
        self.rounds, self.arms, self.tie = believed.rounds, believed.arms, negligible(believed)
        self.overhears = planner.publishes == "recommendations"
        self.records = None if self.overhears else records_for(*self.game)
        self.widths = np.ptp(ranges(believed), axis=0)
        barred = list(blockers(believed)) if share == 1 else []
        self.allowed = np.delete(np.arange(self.arms, dtype=np.int32), barred)
        self.named = np.arange(self.arms ** (1 + self.overhears), dtype=np.int32) % self.arms
        self.favourite = ranking(believed)[0]
        self.unheard = np.where(np.isin(self.named, barred), self.favourite, self.named)
        self.table = np.tile(self.unheard.astype(np.int32), (self.rounds, 2, 1))
        self.refuses = np.zeros((2, self.rounds), np.int32)
        self.exact = 0

    def solve(self, worlds: int, streams: Streams, trust: bool = False) -> Responses:
        """The responses. With `trust`, as where a proof settles all doubt, only one side is played.

        Most choices are so clear that a few records and then a small sample settle them all.
        """
        self._carry(worlds // 4, through_opening=False)
        pilot = streams.role("pilot").over(range(max(100, worlds // _PILOT)))
        unsettled = 0.0
        if self.rounds - self.exact < _BRIEF or self._sample(pilot, TRUSTING, give_up=True):
            self._carry(worlds, through_opening=True)
            unsettled = self._sample(streams.over(range(worlds)), TRUSTING)
        sides = 2 if unsettled and not trust else 1
        if sides == 2:
            unsettled = (unsettled + self._sample(streams.over(range(worlds)), DOUBTING)) / 2
        table = self.table[:, :sides].copy()
        return Responses(table, self.refuses[0], self.exact, unsettled / self.rounds)

    def _carry(self, most: int, through_opening: bool) -> None:
        """Go on exactly until there are more records than `most`, which is meant for two arms.
        With `through_opening`, go on in any case while only one arm has been tried."""
        if (records := self.records) is None:
            return
        margins = np.zeros((self.arms, self.arms))
        for round in tracked("Exact beliefs", range(self.exact + 1, self.rounds + 1)):
            opening = through_opening and records.tried.sum() < 2
            if len(records) * self.arms > 2 * most and not opening:
                return
            if (told := records.recommendations()) is None:
                return
            (heard, values), responses = records.given(told), self.table[round - 1, TRUSTING]
            responses[:] = self.unheard
            rule = self.allowed, records.tried, self.tie, True
            best_responses(heard, values, margins, *rule, responses)
            self.table[round - 1, DOUBTING] = responses
            self.refuses[:, round - 1] = heard[responses != self.named].any()
            self.exact = round
            if round < self.rounds:
                records.advance(pull_chances(told, responses, self.share))

    def _sample(self, streams: Streams, side: int, give_up: bool = False) -> float:
        """Play samples through the exact rounds, and estimate the rest from them. Return the shares
        of choices that were unsettled, added over the rounds, or with `give_up` the first."""
        if self.exact == self.rounds:
            return 0.0
        samples, unsettled = Samples(*self.game, streams), 0.0
        keys, arm = streams.role("consumer").keys(), np.zeros(len(streams), np.int32)
        sides, arms = np.full_like(arm, side), np.array([samples.expected, self.widths])
        values, margins = np.zeros((2, len(self.named), self.arms))
        public = vars(samples.planner)["public"] if self.overhears else None
        for round in tracked("Sampling beliefs", range(1, self.rounds + 1)):
            messages = messages_of(samples.recommend(round), public, self.arms)
            if round > self.exact:
                np.multiply(self.widths, samples.tried, out=arms[1])
                heard = estimate(messages, samples.means(), arms, self.clarity, values, margins)
                responses = self.table[round - 1, side]
                known = samples.tried[self.named] | (side == TRUSTING)
                responses[:] = np.where(known, self.unheard, self.favourite)
                rule = self.allowed, samples.tried, self.tie, side == TRUSTING
                unsettled += best_responses(heard, values, margins, *rule, responses)
                if unsettled and give_up:
                    break
                self.refuses[side, round - 1] = heard[responses != self.named].any()
            respond(self.table[round - 1], sides, self.share, keys, round, messages, self.arms, arm)
            samples.pull(arm, round)
        return unsettled
