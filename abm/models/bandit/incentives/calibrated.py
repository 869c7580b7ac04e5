"""Our own planner, which explores as much as obedience allows in each round."""

from collections.abc import Sequence
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import kernel
from abm.core.fields import Probability
from abm.core.progress import tracked
from abm.core.streams import Streams, uniform
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import Wrapper
from abm.models.bandit.incentives.beliefs.means import negligible, ranges
from abm.models.bandit.incentives.beliefs.records import records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, check_size
from abm.models.bandit.incentives.calibration import (
    Gaps,
    add_records,
    add_samples,
    allowed_chances,
)
from abm.models.bandit.incentives.theory.reach import blockers

FITS = 10  # independent ones, where the chances depend on the samples
_AMPLE = 200  # samples that hear a recommendation, from which they can take over


@kernel
def _follow(
    chances: Floats, fit: Ints, proposal: Ints, keys: Keys, round: int, choice: Ints
) -> None:
    for r in range(len(choice)):
        proposed, kept = proposal[r], choice[r]
        chance = chances[np.uint32(fit[r]), np.uint32(proposed)]
        choice[r] = proposed if uniform(keys[r], round) < chance else kept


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

    worlds: Worlds = 10_000
    reserve: Annotated[Probability, Field(gt=0)] = 0.1

    def check(self, problem: Problem) -> None:
        super().check(problem)
        check_size(problem, self, self.worlds)

    def is_proved(self) -> bool:
        """The fit shows every gain to be at least 0: exactly, or by three standard errors."""
        return True

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Fill in `chances`, as (round, fit, arm). Replication r uses fit r mod their number."""
        super().prepare(problem, streams)
        self.inner.prepare(self.held, streams.role("inner"))
        rounds, worlds = problem.rounds, streams.over(range(self.worlds))
        self.tie, self.width = negligible(self.held), float(np.ptp(ranges(self.held)))
        self.chances = np.zeros((rounds, 1, problem.arms))
        self.exact = self._fit_exactly()
        if bound := self._fit_on(worlds.role("0"), range(self.exact, rounds), slice(1)):
            # The other fits end once the limits have long stopped binding; all then share one.
            self.chances, end = self.chances.repeat(FITS, axis=1), min(rounds, 2 * bound)
            for fit in range(1, FITS):
                self._fit_on(worlds.role(f"{fit}"), range(self.exact, end), slice(fit, fit + 1))
            self._fit_on(worlds.role("all"), range(end, rounds), slice(FITS))

    def _fit_exactly(self) -> int:
        """Fit as many rounds as the records allow, and return their number. While an arm's
        recommendation is too rare for samples to see, many more records are worth listing."""
        arms, rare = self.held.arms, False
        records = None if blockers(self.held) else records_for(self.held, self.inner, self.held)
        if records is None:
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
        samples = Samples(self.held, self, self.held, streams)
        twin, self.chances = cast(Calibrated, samples.planner), whole
        for round in tracked("Calibrating", range(1, rows.stop + 1)):
            twin.weigh(round)
            if round > rows.start:
                gaps = Gaps.empty(self.held.arms)
                add_samples(gaps, twin.estimates, twin.choice, twin.proposal)
                chances = allowed_chances(gaps, self.reserve, self.tie, self.width, exact=False)
                twin.chances[round - 1] = whole[round - 1, fits] = chances
                bound = round if gaps.wanted[chances < 1].any() else bound
            samples.pull(twin.decide(round), round)
        return bound

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.inner.start(self.held, streams.role("inner"))
        self.always = (self.chances == 1).all(axis=(1, 2))
        numbers = np.arange(streams.replications.start, streams.replications.stop)
        self.fit = (numbers % self.chances.shape[1]).astype(np.int32)

    def recommend(self, round: int) -> Ints:
        if self.always[round - 1]:
            self.proposal = self.ask(round)
            return self.proposal
        self.weigh(round)
        return self.decide(round)

    def weigh(self, round: int) -> None:
        """Get the inner planner's `proposal`, and put the arm that looks best in `choice`."""
        self.proposal = self.ask(round)
        self.estimate()
        self.exploit(round)

    def decide(self, round: int) -> Ints:
        """Choose between the two."""
        _follow(self.chances[round - 1], self.fit, self.proposal, self.coins, round, self.choice)
        return self.choice

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats | None:
        chances = self.chances[round - 1]
        if self.any_blocked or (chances != chances[0]).any():
            return None
        if (proposed := self.inner.choice_probabilities(pulls, totals, round)) is None:
            return None
        means = np.empty(pulls.shape)
        self.beliefs.means(pulls, totals, means)
        return _mixed(chances[0], share_ties(means), proposed)

    def observe(self, arm: Ints, reward: Floats) -> None:
        super().observe(arm, reward)
        self.inform(self.proposal, arm, reward)

    def facts(self) -> dict[str, Any]:
        rounds = np.unique(np.geomspace(1, len(self.chances), 300).round().astype(int))
        chances, fits = self.chances[rounds - 1].mean(axis=1).T, self.chances.shape[1]
        plan = {"rounds": rounds, "chances": chances, "exact": self.exact}
        spread = {"ensembles": {"count": fits, "unsettled": False}} if fits > 1 else {}
        return {"calibration": plan, **spread}

    def sections(self) -> Sequence[str]:
        return [*super().sections(), "incentives.calibration"]
