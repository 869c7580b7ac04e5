"""The audit: does it pay to obey this planner, in each round and against each other arm?"""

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
from abm.learners.priors import held_by
from abm.models.bandit.incentives.beliefs.grounds import FromOutcomes
from abm.models.bandit.incentives.beliefs.means import negligible, prior_variances, ranges
from abm.models.bandit.incentives.beliefs.messages import Listener, Messages, overhears
from abm.models.bandit.incentives.beliefs.records import records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, sample_bytes
from abm.models.bandit.incentives.betting import is_below
from abm.models.bandit.incentives.rational import believed_by, is_proved, publishes_outcomes
from abm.models.bandit.incentives.theory import require

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit

LEVEL = 0.01  # the chance of any false accusation, and that of any false acquittal
WORLDS = 50_000
MOST_COMPARISONS = 2_000_000
_RAREST = 1e-12  # a recommendation's chance is not known more closely than this
_BATCH_BYTES = 2**21


@kernel
def _add_gains(messages: Ints, means: Floats, payment: Floats, sums: Floats) -> None:
    """`sums` is (message, alternative, 3): the samples, their gains, and the gains' squares."""
    for r in range(len(messages)):
        message = np.uint32(messages[r])
        offered = means[message % np.uint32(len(means)), r] + payment[r]
        for a in range(len(means)):
            gain = offered - means[a, r]
            sums[message, a, 0] += 1
            sums[message, a, 1] += gain
            sums[message, a, 2] += gain * gain


class Audit(Reporting, family="audit", kind="audit"):
    """Test Bayesian incentive compatibility (BIC) in each round from `start` on.

    The gain from obeying is found under the consumers' priors. It is exact while the planner has at
    most about `worlds` possible histories, and is then estimated from that many Monte Carlo
    samples.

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
        priors = held_by(setup.consumer, problem) or held_by(setup.planner, problem)
        self.held = believed_by(setup.consumer, priors, problem)
        try:
            require(self.held, "an audit")
            # She reads published outcomes herself, unless the advice is proved to be her reading.
            self.reads = publishes_outcomes(setup) and not is_proved(setup, self.held)
            public = self.reads or overhears(setup.planner)
            self.messages = Messages.of(setup.consumer, problem.arms, public)
        except InputError as error:
            raise InputError(error.message) from None
        if self.start > problem.rounds:
            raise InputError(f"is after the last round; give at most {problem.rounds:,}", "start")
        audited = problem.rounds - self.start + 1
        self.comparisons = audited * len(self.messages) * (problem.arms - 1)
        if self.comparisons > MOST_COMPARISONS:
            limit = f"{self.comparisons:,} comparisons are above the limit of {MOST_COMPARISONS:,}"
            raise InputError(f"{limit}; audit fewer rounds or arms")

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        """Audit, once the planner and the consumer are prepared."""
        widest = math.sqrt(prior_variances(self.held).max())
        tolerance, (chances, gains) = self.tolerance or widest / 10, self._exact(setup)
        first = self.start + len(chances)
        sampled = self._sampled_rows(*self._sample(setup, streams, first), first, tolerance)
        exact = self._exact_rows(chances, gains)
        rows = {name: np.concatenate([exact[name], sampled[name]]) for name in exact}
        about = {"worlds": self.worlds, "tolerance": tolerance, "level": LEVEL, "start": self.start}
        self._findings: dict[str, Any] | None = {**about, "exact": len(chances), "rows": rows}

    def _exact(self, setup: "Bandit") -> tuple[Floats, Floats]:
        """For the audited rounds that are exact: each message's chance, and its expected means."""
        arms, count, chances, means = self.held.arms, len(self.messages), [], []
        records = records_for(self.held, setup.problem, setup.planner, self.messages, self.worlds)
        for round in tracked("Auditing exactly", range(1, setup.rounds + 1)):
            if records is None or len(records) * arms > 2 * self.worlds:
                break
            if (told := records.recommendations()) is None:
                break
            if round >= self.start:
                heard, values = records.given(told)
                chances.append(heard)
                means.append(values)
            responses = setup.consumer.responses(round)
            if responses is None or round == setup.rounds:
                break
            records.respond(told, *responses)
        return np.reshape(chances, (-1, count)), np.reshape(means, (-1, count, arms))

    def _sample(self, setup: "Bandit", streams: Streams, first: int) -> tuple[Floats, float]:
        """The sums of `_add_gains` for each round from `first` on, and the most that is paid."""
        problem, rounds, pays = setup.problem, setup.rounds, False
        sums = np.zeros((rounds - first + 1, len(self.messages), problem.arms, 3))
        size = max(256, _BATCH_BYTES // sample_bytes(problem))
        batches = math.ceil(self.worlds / size) if len(sums) else 0
        for step in tracked("Auditing", range(batches * rounds)):
            batch, round = step // rounds, step % rounds + 1
            if round == 1:
                worlds = streams.over(range(self.worlds)[batch * size : (batch + 1) * size])
                samples = Samples(self.held, problem, setup.planner, setup.consumer, worlds)
                reader, public = FromOutcomes(self.held, 1), None
                if self.reads:
                    reader.start(samples.consumer, worlds.role("reader"), samples.public)
                if self.messages.public > 1:
                    public = reader.arm if self.reads else samples.public
                listener = Listener(samples.consumer, problem, public)
                payment = getattr(samples.public, "payment", np.zeros(len(worlds)))
            told = samples.recommend(round)
            if round >= first:
                if self.reads:
                    reader.choose(round, told)
                _add_gains(listener.hear(told), samples.means(), payment, sums[round - first])
                pays = pays or bool(payment.any())
            samples.respond(round, told)
        return sums, pays * float(np.ptp(ranges(self.held)) + np.ptp(self.messages.offsets))

    def _exact_rows(self, chances: Floats, means: Floats) -> dict[str, Array]:
        places = index, message, _ = self._comparisons(chances > _RAREST)
        told = message % self.held.arms
        gain = means[index, message, told] - means[places] + self._liking(places)
        gain[abs(gain) <= negligible(self.held)] = 0
        verdict = np.where(gain < 0, "violated", "holds")
        return self._rows(places, self.start, chances[index, message], gain, 0 * gain, verdict)

    def _sampled_rows(
        self, sums: Floats, most_paid: float, first: int, tolerance: float
    ) -> dict[str, Array]:
        places = _, message, other = self._comparisons(sums[:, :, 0, 0] > 0)
        count, total, squares = gains = sums[places].T
        losses, (low, high) = np.array([count, -total, squares]), ranges(self.held)
        told, liking = message % self.held.arms, self._liking(places)
        most, worst = high[told] - low[other] + most_paid, high[other] - low[told]
        bar, tie = math.log(max(self.comparisons, 1) / LEVEL), negligible(self.held)
        shown = {
            "violated": is_below(-tie - liking, gains, most, bar),
            "holds": is_below(tie + liking, losses, worst, bar),
            "within_tolerance": is_below(tolerance + liking, losses, worst, bar),
        }
        verdict = np.select(list(shown.values()), list(shown), "inconclusive")
        variance = np.maximum(squares - total**2 / count, 0) / np.maximum(count - 1, 1)
        stderr = np.where(count > 1, np.sqrt(variance / count), np.nan)
        chance, gain = count / self.worlds, total / count + liking
        return self._rows(places, first, chance, gain, stderr, verdict)

    def _comparisons(self, heard: Array) -> tuple[Array, ...]:
        """Each (round, message, alternative), given which messages are `heard` in each round."""
        others = self.messages.named()[:, None] != np.arange(self.held.arms)
        return np.nonzero(heard[:, :, None] & others)

    def _liking(self, places: tuple[Array, ...]) -> Floats:
        """What her taste adds to the gain in each comparison."""
        (_, message, other), worth = places, self.messages.worth()
        return np.asarray(worth[message, message % self.held.arms] - worth[message, other])

    def _rows(self, places: tuple[Array, ...], first: int, *columns: Array) -> dict[str, Array]:
        (index, message, other), arms = places, self.held.arms
        rows = {"round": index + first, "recommended": message % arms, "alternative": other}
        if len(self.messages) > arms:
            public = "finds that the outcomes favour" if self.reads else "heard the advice to take"
            each = zip(message, rows["round"], strict=True)
            rows["situation"] = np.array([self.messages.situation(*at, public) for at in each], str)
        return rows | dict(zip(("chance", "gain", "stderr", "verdict"), columns, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        """Every batch copies its setup, and has no use for the findings."""
        return {**vars(self), "_findings": None}

    def facts(self) -> dict[str, Any]:
        return {"audit": self._findings}

    def sections(self) -> Sequence[str]:
        return ["incentives.verdicts", "incentives.audit"]
