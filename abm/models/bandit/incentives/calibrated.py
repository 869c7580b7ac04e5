"""Our own planner, which explores as much as obedience allows in each round."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.fields import Probability
from abm.core.progress import tracked
from abm.core.streams import Streams, uniform
from abm.learners import Policy
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.models.bandit.consumers import Obedient, Taste
from abm.models.bandit.incentives.base import Wrapper
from abm.models.bandit.incentives.beliefs.means import negligible, ranges
from abm.models.bandit.incentives.beliefs.messages import Messages
from abm.models.bandit.incentives.beliefs.records import declared_chances, records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, check_size
from abm.models.bandit.incentives.calibration import Gaps, add_records, add_samples, allowed_chances
from abm.models.bandit.incentives.finite_horizon import FiniteHorizon

FITS = 10  # independent ones, where the chances depend on the samples
_AMPLE = 200  # samples that hear a recommendation, from which they can take over


def _mixed(chances: Floats, best: Floats, proposed: Floats) -> Floats:
    """The chance of each recommendation, from those of the best-looking and the proposed arm."""
    followed = chances[:, None] * proposed
    return np.asarray(followed + np.maximum(1 - followed.sum(axis=0), 0) * best)


class Calibrated(Wrapper, kind="calibrated"):
    """Follow `inner`'s proposal of arm a with chance s(a), and otherwise exploit.

    In each round one linear programme sets the chances to follow as many proposals as possible
    while every pair of a recommended arm and an alternative keeps a share `reserve` of the gain
    that exploitation gives it. The gains are exact while the records can be listed, and are then
    estimated from `worlds` samples. The inner planner learns from every outcome.
    """

    inner: Policy = dataclasses.field(default_factory=FiniteHorizon)
    worlds: Worlds = 10_000
    reserve: Annotated[Probability, Field(gt=0)] = 0.1

    handles = ("delay", "tastes")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        check_size(problem, self.worlds, problem.arms * len(self._crowd().tastes or [0]))

    def is_proved(self) -> bool:
        """The fit shows every gain to be at least 0: exactly, or by three standard errors."""
        return True

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Fill in `chances`, as (round, fit, taste, arm). Replications take the fits in turn."""
        super().prepare(problem, streams)
        self.inner.prepare(self.held, streams.role("inner"))
        rounds, worlds = problem.rounds, streams.over(range(self.worlds))
        self.tie, self.width = negligible(self.held), float(np.ptp(ranges(self.held)))
        self.width += np.ptp(problem.tastes.offsets) if problem.tastes else 0
        self.chances = np.zeros((rounds, 1, len(self._crowd().tastes or [0]), problem.arms))
        self.exact = self._fit_exactly()
        if bound := self._fit_on(worlds.role("0"), range(self.exact, rounds), slice(1)):
            # The other fits end once the limits have long stopped binding; all then share one.
            self.chances, end = self.chances.repeat(FITS, axis=1), min(rounds, 2 * bound)
            for fit in range(1, FITS):
                self._fit_on(worlds.role(f"{fit}"), range(self.exact, end), slice(fit, fit + 1))
            self._fit_on(worlds.role("all"), range(end, rounds), slice(FITS))

    def _crowd(self) -> Obedient:
        """The consumers, as this planner knows them."""
        known = zip(*self.held.tastes or (), strict=True)
        return Obedient(tastes=[Taste(share=s, offsets=list(o)) for s, o in known] or None)

    def _fit_exactly(self) -> int:
        """Fit as many rounds as the records allow, and return their number. While an arm's
        recommendation is too rare for samples to see, many more records are worth listing."""
        arms, rare = self.held.arms, False
        messages = Messages.of(self._crowd(), arms)
        records = records_for(self.held, self.held, self.inner, messages, self.worlds)
        if records is None or self.barred():
            return 0
        for round in tracked("Calibrating exactly", range(1, len(self.chances) + 1)):
            most = self.worlds * max(2 / arms, rare * 100 / arms**2)
            if len(records) > most or (proposed := records.recommendations()) is None:
                break
            best, gaps = share_ties(records.means), Gaps.empty(arms)
            add_records(gaps, records.means, records.weights, best, proposed)
            chances = allowed_chances(gaps, self.reserve, self.tie, self.width, exact=True)
            self.chances[round - 1] = chances
            told = _mixed(chances, best, proposed)
            expected = self.worlds * (told * records.weights).sum(axis=1)
            rare = bool(gaps.wanted[(chances < 1) & (expected < _AMPLE)].any())
            records.advance(told)
        return records.round - 1

    def _fit_on(self, streams: Streams, rows: range, fits: slice) -> int:
        """Play samples that follow these `fits`, and estimate these `rows` of their chances.
        Return the last of those rounds in which some proposals had to be turned down, or 0."""
        if not rows:
            return 0
        whole, bound = self.chances, 0
        self.chances = whole[: rows.stop, fits].copy()
        samples = Samples(self.held, self.held, self, self._crowd(), streams)
        twin, self.chances = cast(Calibrated, samples.planner), whole
        for round in tracked("Calibrating", range(1, rows.stop + 1)):
            samples.arrive(round)
            twin.weigh(round)
            for taste, offsets in enumerate(samples.consumer.offsets if round > rows.start else ()):
                gaps = Gaps.empty(self.held.arms)
                among = samples.consumer.taste, taste, offsets
                add_samples(gaps, twin.estimates, twin.choice, twin.proposal, *among)
                chances = allowed_chances(gaps, self.reserve, self.tie, self.width, exact=False)
                twin.chances[round - 1, :, taste] = whole[round - 1, fits, taste] = chances
                bound = round if gaps.wanted[chances < 1].any() else bound
            samples.respond(round, twin.decide(round))
        return bound

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.inner.start(self.held, streams.role("inner"))
        self.always = (self.chances == 1).all(axis=(1, 2, 3))
        numbers = np.arange(streams.replications.start, streams.replications.stop)
        self.fit = (numbers % self.chances.shape[1]).astype(np.uint32)

    @kernel
    def recommend(self, round: int) -> Ints:
        if self.always[round - 1]:
            return self.ask(round)
        self.weigh(round)
        return self.decide(round)

    @kernel
    def weigh(self, round: int) -> None:
        """Get the inner planner's `proposal`, and put the arm that looks best in `choice`."""
        self.ask(round)
        self.exploit(round)

    @kernel
    def decide(self, round: int) -> Ints:
        """Choose between the two."""
        chances, choice, known = self.chances[round - 1], self.choice, len(self.taste) > 0
        for r in range(len(choice)):
            proposed, kept, taste = self.proposal[r], choice[r], self.taste[r] if known else 0
            chance = chances[self.fit[r], np.uint32(taste), np.uint32(proposed)]
            choice[r] = proposed if uniform(self.coins[r], round) < chance else kept
        return choice

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        chances = self.chances[round - 1, :, 0]
        if self.any_blocked or (chances != chances[0]).any():
            return None
        if (proposed := declared_chances(self.inner, pulls, totals, round)) is None:
            return None
        means = np.empty(pulls.shape)
        self.beliefs.means(pulls, totals, means)
        return _mixed(chances[0], share_ties(means), proposed)

    def facts(self) -> dict[str, Any]:
        rounds = np.unique(np.geomspace(1, len(self.chances), 300).round().astype(int))
        chances, fits = self.chances[rounds - 1].mean(axis=(1, 2)).T, self.chances.shape[1]
        plan = {"rounds": rounds, "chances": chances, "exact": self.exact}
        spread = {"ensembles": {"count": fits, "unsettled": False}} if fits > 1 else {}
        return {"calibration": plan, **spread}

    def sections(self) -> Sequence[str]:
        return [*super().sections(), "incentives.calibration"]
