"""Working out how rational consumers respond to each message, round by round.

Once some consumer pulls an arm, the planner keeps that data, so one mistaken choice can change
every later round. A choice is therefore exact, or settled by a wide margin, or played both ways.
"""

import copy
from typing import TYPE_CHECKING, cast

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.progress import tracked
from abm.core.streams import Streams
from abm.learners import Policy
from abm.learners.problem import Problem
from abm.models.bandit.incentives.beliefs.choice import best_responses, estimate
from abm.models.bandit.incentives.beliefs.grounds import FromMessages
from abm.models.bandit.incentives.beliefs.messages import Messages, overhears
from abm.models.bandit.incentives.beliefs.records import records_for
from abm.models.bandit.incentives.beliefs.samples import Samples
from abm.models.bandit.incentives.theory.priors import blockers, negligible, prior_means, ranges

if TYPE_CHECKING:
    from abm.models.bandit.incentives.rational import Rational

TRUSTING, DOUBTING = 0, 1
_PILOT = 8  # the first try has this many times fewer samples
_BRIEF = 100  # rounds: too few for a small sample to meet the rare messages


class Inference:
    """The reasoning of a rational consumer about a prepared planner, which was `told` a problem."""

    def __init__(self, consumer: "Rational", planner: Policy, told: Problem) -> None:
        believed, self.consumer, self.planner, self.told = consumer.held, consumer, planner, told
        self.rounds, self.arms, self.tie = told.rounds, told.arms, negligible(believed)
        messages = Messages.of(consumer, told.arms, overhears(planner))
        self.records = records_for(believed, told, planner, messages, consumer.worlds)
        self.named, self.worth = messages.named(), messages.worth()
        self.widths = np.ptp(ranges(believed), axis=0)
        barred = list(blockers(believed)) if consumer.share == 1 else []
        self.allowed = np.delete(np.arange(self.arms, dtype=np.int32), barred)
        self.favourite = (prior_means(believed) + self.worth).argmax(axis=1)
        self.unheard = np.where(np.isin(self.named, barred), self.favourite, self.named)
        self.table = np.tile(self.unheard.astype(np.int32), (self.rounds, 2, 1))
        self.refuses, self.exact = np.zeros((2, self.rounds), bool), 0

    def solve(self, streams: Streams, trust: bool) -> FromMessages:
        """Her responses. With `trust`, as where a proof settles all doubt, one side is enough.

        Most choices are so clear that a few records and then a small sample settle them all.
        """
        worlds, unsettled = self.consumer.worlds, 0.0
        self._carry(worlds // 4, through_opening=False)
        pilot = streams.role("pilot").over(range(max(100, worlds // _PILOT)))
        if self.rounds - self.exact < _BRIEF or self._sample(pilot, TRUSTING, give_up=True):
            self._carry(worlds, through_opening=True)
            unsettled = self._sample(streams.over(range(worlds)), TRUSTING)
        sides = 2 if unsettled and not trust else 1
        if sides == 2:
            unsettled = (unsettled + self._sample(streams.over(range(worlds)), DOUBTING)) / 2
        grounds, refused = self._grounds(slice(sides)), np.flatnonzero(self.refuses[TRUSTING]) + 1
        grounds.facts = {
            "basis": "exact" if self.exact == self.rounds else "sampled",
            "rounds": len(refused),
            "first": refused[:1],
            "exact": self.exact,
            "unsettled": unsettled / self.rounds * (sides > 1),
        }
        return grounds

    def _grounds(self, sides: slice) -> FromMessages:
        held, share = self.consumer.held, self.consumer.share
        return FromMessages(held, share, self.table[:, sides].copy(), overhears(self.planner))

    def _choose(
        self, round: int, side: int, heard: Floats, values: Floats, margins: Floats, tried: Array
    ) -> float:
        """Fill in one round's responses, and return the share of choices that are unsettled."""
        responses = self.table[round - 1, side]
        responses[:] = self.unheard
        if side == DOUBTING:
            responses[:] = np.where(tried[self.named], self.unheard, self.favourite)
        rule = self.allowed, tried, self.tie, side == TRUSTING
        unsettled = best_responses(heard, values + self.worth, margins, *rule, responses)
        self.refuses[side, round - 1] = heard[responses != self.named].any()
        return unsettled

    def _carry(self, most: int, through_opening: bool) -> None:
        """Go on exactly until there are more records than `most`, which is meant for two arms.
        With `through_opening`, go on in any case while only one arm has been tried."""
        if (records := self.records) is None:
            return
        margins = np.zeros_like(self.worth)
        for round in tracked("Exact beliefs", range(self.exact + 1, self.rounds + 1)):
            opening = through_opening and records.tried.sum() < 2
            if len(records) * self.arms > 2 * most and not opening:
                return
            if (told := records.recommendations()) is None:
                return
            self._choose(round, TRUSTING, *records.given(told), margins, records.tried)
            self.table[round - 1, DOUBTING] = responses = self.table[round - 1, TRUSTING]
            self.exact = round
            if round < self.rounds:
                records.respond(told, responses, float(self.consumer.share))

    def _sample(self, streams: Streams, side: int, give_up: bool = False) -> float:
        """Play samples through the exact rounds, and estimate the rest from them. Return the shares
        of choices that were unsettled, added over the rounds, or with `give_up` the first."""
        if self.exact == self.rounds:
            return 0.0
        consumer, unsettled = copy.copy(self.consumer), 0.0
        consumer.grounds = self._grounds(slice(side, side + 1))
        samples = Samples(consumer.held, self.told, self.planner, consumer, streams)
        grounds = cast(FromMessages, cast("Rational", samples.consumer).grounds)
        arms, clarity = np.array([samples.expected, self.widths]), float(consumer.clarity)
        values, margins = np.zeros((2, *self.worth.shape))
        for round in tracked("Sampling beliefs", range(1, self.rounds + 1)):
            recommended = samples.recommend(round)
            if round > self.exact:
                np.multiply(self.widths, samples.tried, out=arms[1])
                messages = grounds.listener.hear(recommended)
                heard = estimate(messages, samples.means(), arms, clarity, values, margins)
                unsettled += self._choose(round, side, heard, values, margins, samples.tried)
                if unsettled and give_up:
                    break
                grounds.table[round - 1] = self.table[round - 1, side]
            samples.respond(round, recommended)
        return unsettled
