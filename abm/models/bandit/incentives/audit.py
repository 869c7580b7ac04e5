"""The audit: does it pay to obey this planner, in each round and against each other arm?"""

import copy
import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count, Positive
from abm.core.progress import tracked
from abm.core.setup import Reporting
from abm.core.streams import Streams
from abm.models.bandit.consumers import Conduct, Obedient
from abm.models.bandit.incentives.beliefs.means import negligible, ranges
from abm.models.bandit.incentives.beliefs.records import pull_chances, records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, sample_bytes
from abm.models.bandit.incentives.betting import is_below
from abm.models.bandit.incentives.rational import Rational
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.laws import Law
from abm.models.bandit.incentives.theory.reach import priors_of

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit

LEVEL = 0.01  # the chance of any false accusation, and that of any false acquittal
WORLDS = 50_000
MOST_COMPARISONS = 2_000_000
_RAREST = 1e-12  # a recommendation's chance is not known more closely than this
_BATCH_BYTES = 2**21


@kernel
def _add_gains(told: Ints, means: Floats, sums: Floats) -> None:
    """`sums` is (recommended, alternative, 3): the samples, their gains, and the gains' squares."""
    for r in range(len(told)):
        arm = np.uint32(told[r])
        for a in range(len(means)):
            gain = means[arm, r] - means[a, r]
            sums[arm, a, 0] += 1
            sums[arm, a, 1] += gain
            sums[arm, a, 2] += gain * gain


def _responses(consumer: Conduct, arms: int, round: int) -> tuple[Ints | None, float]:
    """The arm that a consumer takes after each recommendation, and the share who do so."""
    if isinstance(consumer, Rational):
        return consumer.grounds.responses(round), float(consumer.share)
    return np.arange(arms, dtype=np.int32) if type(consumer) is Obedient else None, 1.0


class Audit(Reporting, family="audit", kind="audit"):
    """Find the gain from obeying in each round from `start` on, under the consumers' priors:
    exactly while the planner has at most about `worlds` records, and then from so many samples.

    A comparison `holds` if the gain is shown to be at least 0, and is `violated` if it is shown to
    be less. Otherwise it is `within_tolerance` if it is shown to be above −`tolerance`, by default
    a tenth of the widest prior's standard deviation.
    """

    worlds: Worlds = WORLDS
    tolerance: Positive | None = None
    start: Count = 1

    def check(self, setup: "Bandit") -> None:
        """Raise `InputError` if this setup cannot be audited."""
        problem = setup.problem
        own, planned = (getattr(part, "priors", None) for part in (setup.consumer, setup.planner))
        self.held = dataclasses.replace(problem, priors=own or problem.priors or planned)
        try:
            require(self.held, "an audit")
        except InputError as error:
            raise InputError(error.message) from None
        if self.start > problem.rounds:
            raise InputError(f"is after the last round; give at most {problem.rounds:,}", "start")
        self.comparisons = (problem.rounds - self.start + 1) * problem.arms * (problem.arms - 1)
        if self.comparisons > MOST_COMPARISONS:
            limit = f"{self.comparisons:,} comparisons are above the limit of {MOST_COMPARISONS:,}"
            raise InputError(f"{limit}; audit fewer rounds or arms")

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        """Audit, once the planner and the consumer are prepared."""
        laws = map(Law.of, priors_of(self.held))
        widest = max(math.sqrt((law.mass * (law.values - law.mean) ** 2).sum()) for law in laws)
        tolerance, (chances, gains) = self.tolerance or widest / 10, self._exact(setup)
        first = self.start + len(chances)
        parts = (
            self._exact_rows(chances, gains),
            self._sampled_rows(self._sample(setup, streams, first), first, tolerance),
        )
        rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        about = {"worlds": self.worlds, "tolerance": tolerance, "level": LEVEL, "start": self.start}
        self._findings: dict[str, Any] | None = {**about, "exact": len(chances), "rows": rows}

    def _exact(self, setup: "Bandit") -> tuple[Floats, Floats]:
        """For the audited rounds that are exact: each recommendation's chance, and its gains."""
        arms, chances, gains = self.held.arms, [], []
        records = records_for(self.held, setup.planner, setup.problem)
        for round in tracked("Auditing exactly", range(1, setup.rounds + 1)):
            if records is None or len(records) * arms > 2 * self.worlds:
                break
            if (told := records.recommendations()) is None:
                break
            if round >= self.start:
                heard, values = records.given(told)
                chances.append(heard)
                gains.append(values.diagonal()[:, None] - values)
            responses, share = _responses(setup.consumer, arms, round)
            if responses is None or round == setup.rounds:
                break
            records.advance(pull_chances(told, responses, share))
        return np.reshape(chances, (-1, arms)), np.reshape(gains, (-1, arms, arms))

    def _sample(self, setup: "Bandit", streams: Streams, first: int) -> Floats:
        """The sums of `_add_gains` for each round from `first` on."""
        arms, rounds = self.held.arms, setup.rounds
        sums = np.zeros((rounds - first + 1, arms, arms, 3))
        size = max(256, _BATCH_BYTES // sample_bytes(setup.problem, setup.planner))
        batches = math.ceil(self.worlds / size) if len(sums) else 0
        for step in tracked("Auditing", range(batches * rounds)):
            batch, round = step // rounds, step % rounds + 1
            if round == 1:
                worlds = streams.over(range(self.worlds)[batch * size : (batch + 1) * size])
                samples = Samples(self.held, setup.planner, setup.problem, worlds)
                consumer, public = (
                    copy.deepcopy(setup.consumer),
                    vars(samples.planner).get("public"),
                )
                consumer.start(setup.problem, worlds.role("consumer"), public)
            told = samples.recommend(round)
            if round >= first:
                _add_gains(told, samples.means(), sums[round - first])
            samples.pull(consumer.choose(round, told), round)
        return sums

    def _exact_rows(self, chances: Floats, gains: Floats) -> dict[str, Array]:
        places = index, told, _ = _pairs(chances > _RAREST)
        gain = np.where(abs(gains[places]) > negligible(self.held), gains[places], 0)
        verdict = np.where(gain < 0, "violated", "holds")
        return _rows(places, self.start, chances[index, told], gain, 0 * gain, verdict)

    def _sampled_rows(self, sums: Floats, first: int, tolerance: float) -> dict[str, Array]:
        places = _, told, other = _pairs(sums[:, :, 0, 0] > 0)
        count, total, squares = gains = sums[places].T
        losses, (low, high) = np.array([count, -total, squares]), ranges(self.held)
        most, worst = high[told] - low[other], high[other] - low[told]
        bar, tie = math.log(max(self.comparisons, 1) / LEVEL), negligible(self.held)
        shown = {
            "violated": is_below(-tie, gains, most, bar),
            "holds": is_below(tie, losses, worst, bar),
            "within_tolerance": is_below(tolerance, losses, worst, bar),
        }
        verdict = np.select(list(shown.values()), list(shown), "inconclusive")
        variance = np.maximum(squares - total**2 / count, 0) / np.maximum(count - 1, 1)
        stderr = np.where(count > 1, np.sqrt(variance / count), np.nan)
        return _rows(places, first, count / self.worlds, total / count, stderr, verdict)

    def __getstate__(self) -> dict[str, Any]:
        """Every batch copies its setup, and has no use for the findings."""
        return {**vars(self), "_findings": None}

    def facts(self) -> dict[str, Any]:
        return {"audit": self._findings}

    def sections(self) -> Sequence[str]:
        return ["incentives.verdicts", "incentives.audit"]


def _pairs(made: Array) -> tuple[Array, ...]:
    """The places of all comparisons, given which recommendations are `made` in each round."""
    return np.nonzero(made[:, :, None] & ~np.eye(made.shape[1], dtype=bool))


def _rows(places: tuple[Array, ...], first: int, *columns: Array) -> dict[str, Array]:
    names = "round", "recommended", "alternative", "chance", "gain", "stderr", "verdict"
    return dict(zip(names, (places[0] + first, *places[1:], *columns), strict=True))
