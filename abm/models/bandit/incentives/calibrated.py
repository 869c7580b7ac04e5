"""Our own planner, which explores as much as obedience allows in each round."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.fields import Probability
from abm.core.progress import tracked
from abm.core.streams import Streams, uniform
from abm.learners import Policy, Thompson
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.models.bandit.consumers import Obedient, Taste
from abm.models.bandit.incentives import calibration
from abm.models.bandit.incentives.base import Wrapper
from abm.models.bandit.incentives.beliefs.messages import Messages
from abm.models.bandit.incentives.beliefs.records import declared_chances, records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, check_size
from abm.models.bandit.incentives.calibration import Gaps, Grades, add_cases, grade, recommended
from abm.models.bandit.incentives.finite_horizon import FiniteHorizon
from abm.models.bandit.incentives.theory.priors import (
    negligible,
    prior_means,
    prior_variances,
    ranges,
)

FITS = 10  # independent ones, where the chances depend on the samples
_KINDS = 32  # of proposal: the arms times the grades of cost
_AMPLE = 200  # samples that hear a recommendation, from which they can take over


class Calibrated(Wrapper, kind="calibrated"):
    """Follow as many of `inner`'s proposals as incentive compatibility allows, and else exploit.

    In each round one linear program sets a probability of following for each arm and each grade of
    cost, so that every pair of a recommended arm and an alternative keeps a share `reserve` of the
    gain that exploitation gives it. The gains are exact while the planner's histories can be
    enumerated, and are then estimated from `worlds` Monte Carlo samples. The inner planner learns
    from every outcome. By default it is `finite_horizon`, or `thompson` where noisy rewards meet a
    discrete prior.
    """

    inner: Policy | None = None  # type: ignore[assignment]
    worlds: Worlds = 10_000
    reserve: Annotated[Probability, Field(gt=0)] = 0.1

    handles = ("delay", "tastes")

    def check(self, problem: Problem) -> None:
        if self.inner is None:  # an index of mean and spread does not see a far atom
            atoms = any(isinstance(prior, Discrete) for prior in self.believed(problem) or ())
            self.inner = Thompson() if atoms and problem.law != "deterministic" else FiniteHorizon()
        super().check(problem)
        tastes = len(self._crowd().tastes or [0])
        check_size(problem, self.worlds, max(problem.arms, _KINDS) * tastes)

    def is_proved(self) -> bool:
        """The fit shows every gain to be at least 0: exactly, or by three standard errors."""
        return True

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Fill in `chances`, as (round, fit, taste, arm, grade). The last row holds for ever."""
        super().prepare(problem, streams)
        rounds, worlds = problem.rounds, streams.over(range(self.worlds))
        spread = float(np.ptp(problem.tastes.offsets)) if problem.tastes else 0.0
        self.tie, self.width = negligible(self.held), float(np.ptp(ranges(self.held))) + spread
        widest = math.sqrt(prior_variances(self.held).max())
        scale = np.ptp(prior_means(self.held)) + 2 * widest + spread
        self.grades = Grades(max(1, _KINDS // problem.arms), max(float(scale), 1e-300))
        tastes = len(self._crowd().tastes or [0])
        self.chances = np.zeros((rounds, 1, tastes, problem.arms, self.grades.number), np.float32)
        self.followed = np.zeros((rounds, problem.arms), np.float32)  # of the first fit's proposals
        self.exact = self._fit_exactly()
        if bound := self._fit_on(worlds.role("0"), range(self.exact, rounds), slice(1)):
            # The other fits end once the limits have long stopped binding; all then share one.
            self.chances, end = self.chances.repeat(FITS, axis=1), min(rounds, 2 * bound)
            for fit in range(1, FITS):
                self._fit_on(worlds.role(f"{fit}"), range(self.exact, end), slice(fit, fit + 1))
            self._fit_on(worlds.role("all"), range(end, rounds), slice(FITS))
        changing = np.flatnonzero((self.chances != self.chances[-1]).any(axis=(1, 2, 3, 4)))
        self.chances = self.chances[: changing.max(initial=0) + 2].copy()
        shown = np.unique(np.geomspace(1, rounds, 300).round().astype(int))
        self.shown, self.followed = shown, self.followed[shown - 1]

    def _allow(self, gaps: Gaps, round: int, exact: bool, shown: bool) -> tuple[Array, Array]:
        """One round's chances, and which arms have some proposals turned down."""
        chances = calibration.allowed_chances(gaps, self.reserve, self.tie, self.width, exact)
        chances[self.blocked] = 0
        if shown:
            weights = gaps.wanted + 1e-300
            self.followed[round - 1] = (chances * weights).sum(axis=1) / weights.sum(axis=1)
        return chances.astype(np.float32), (gaps.wanted * (chances < 1)).sum(axis=1) > 0

    def _crowd(self) -> Obedient:
        """The consumers, as this planner knows them."""
        known = zip(*self.held.tastes or (), strict=True)
        return Obedient(tastes=[Taste(share=s, offsets=list(o)) for s, o in known] or None)

    def _fit_exactly(self) -> int:
        """Fit as many rounds as the records allow, and return their number. While an arm's
        recommendation is too rare for samples to see, many more records are worth listing."""
        arms, rare = self.held.arms, False
        messages = Messages.of(self._crowd(), arms)
        records = records_for(self.held, self.held, cast(Policy, self.inner), messages, self.worlds)
        if records is None or self.blocked.any():
            return 0
        for round in tracked("Calibrating exactly", range(1, len(self.chances) + 1)):
            most = self.worlds * max(2 / arms, rare * 100 / arms**2)
            if len(records) > most or (proposed := records.recommendations()) is None:
                break
            best, gaps = share_ties(records.means), Gaps.empty(arms, self.grades)
            joint = best[:, None] * (proposed * records.weights)
            add_cases(gaps, records.means, messages.offsets[0], joint.nonzero(), joint[joint > 0])
            chances, limited = self._allow(gaps, round, exact=True, shown=True)
            self.chances[round - 1] = chances
            told = recommended(chances, self.grades, records.means, best, proposed)
            heard = self.worlds * (told * records.weights).sum(axis=1)
            rare = bool((heard < _AMPLE)[limited].any())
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
                gaps = Gaps.empty(self.held.arms, self.grades)
                cases = twin.choice, twin.proposal, twin.who
                add_cases(gaps, twin.estimates, offsets, cases, 1.0 * (samples.taste == taste))
                chances, limited = self._allow(gaps, round, False, shown=not (fits.start or taste))
                twin.chances[round - 1, :, taste] = whole[round - 1, fits, taste] = chances
                bound = round if limited.any() else bound
            samples.respond(round, twin.decide(round))
        return bound

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.always = (self.chances == 1).all(axis=(1, 2, 3, 4))
        self.fit = (np.array(streams.replications) % self.chances.shape[1]).astype(np.uint32)

    @kernel
    def recommend(self, round: int) -> Ints:
        if self.always[min(round, len(self.always)) - 1]:
            return self.ask(round)
        self.weigh(round)
        return self.decide(round)

    @kernel
    def decide(self, round: int) -> Ints:
        """Choose between the proposal and the arm that looks best."""
        chances = self.chances[min(round, len(self.chances)) - 1]
        choice, known = self.choice, len(self.taste) > 0
        for r in range(len(choice)):
            proposed, taste = self.proposal[r], self.taste[r] if known else 0
            if proposed != choice[r]:
                chance = chances[self.fit[r], taste, proposed, grade(self.grades, self.cost[r])]
                choice[r] = proposed if uniform(self.coins[r], round) < chance else choice[r]
        return choice

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        chances = self.chances[min(round, len(self.chances)) - 1, :, 0]
        if self.any_blocked or (chances != chances[0]).any():
            return None
        if (proposed := declared_chances(cast(Policy, self.inner), pulls, totals, round)) is None:
            return None
        means = self.posterior_means(pulls, totals)
        return recommended(chances[0], self.grades, means, share_ties(means), proposed)

    def facts(self) -> dict[str, Any]:
        plan = {"rounds": self.shown, "chances": self.followed.T, "exact": self.exact}
        fits = self.chances.shape[1]
        spread = {"ensembles": {"count": fits, "unsettled": False}} if fits > 1 else {}
        return {"calibration": plan, **spread}

    def sections(self) -> Sequence[str]:
        return [*super().sections(), "incentives.calibration"]
