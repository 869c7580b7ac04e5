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
from abm.models.bandit.incentives.beliefs.messages import Listener, Messages, overhears
from abm.models.bandit.incentives.beliefs.records import records_for
from abm.models.bandit.incentives.beliefs.samples import Samples, Worlds, sample_bytes
from abm.models.bandit.incentives.betting import is_below
from abm.models.bandit.incentives.rational import believed_by, is_proved, publishes_outcomes
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.priors import negligible, prior_variances, ranges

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
        tolerance = self.tolerance or math.sqrt(prior_variances(self.held).max()) / 10
        sums = np.zeros((setup.rounds - self.start + 1, len(self.messages), self.held.arms, 3))
        exact = self._carry(setup, sums)
        rows = self._rows(sums, exact, self._sample(setup, streams, sums[exact:]), tolerance)
        about = {"worlds": self.worlds, "tolerance": tolerance, "level": LEVEL, "start": self.start}
        self._findings: dict[str, Any] | None = {**about, "exact": exact, "rows": rows}

    def _carry(self, setup: "Bandit", sums: Floats) -> int:
        """Fill in the expected `sums` of as many rounds as are exact, and return their number."""
        exact, named = 0, self.messages.named()[:, None]
        records = records_for(self.held, setup.problem, setup.planner, self.messages, self.worlds)
        for round in tracked("Auditing exactly", range(1, setup.rounds + 1)):
            if records is None or len(records) * self.held.arms > 2 * self.worlds:
                break
            if (told := records.recommendations()) is None:
                break
            if round >= self.start:
                heard, means = records.given(told)
                sums[exact, ..., 0] = count = self.worlds * heard[:, None]
                sums[exact, ..., 1] = count * (np.take_along_axis(means, named, 1) - means)
                exact += 1
            responses = setup.consumer.responses(round)
            if responses is None or round == setup.rounds:
                break
            records.respond(told, *responses)
        return exact

    def _sample(self, setup: "Bandit", streams: Streams, sums: Floats) -> float:
        """Fill in the `sums` of the last rounds, and return the most that may be paid."""
        problem, rounds, pays = setup.problem, setup.rounds, False
        first = rounds - len(sums) + 1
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
        return pays * float(np.ptp(ranges(self.held)) + np.ptp(self.messages.offsets))

    def _rows(self, sums: Floats, exact: int, paid: float, tolerance: float) -> dict[str, Array]:
        """A row for each round, each message that is heard in it, and each alternative."""
        named, worth = self.messages.named(), self.messages.worth()
        others = named[:, None] != np.arange(self.held.arms)
        places = index, message, other = np.nonzero((sums[..., 0] > _RAREST * self.worlds) & others)
        count, total, squares = gains = sums[places].T
        told, is_exact, tie = message % self.held.arms, index < exact, negligible(self.held)
        liking = worth[message, told] - worth[message, other]
        gain = total / count + liking
        gain[is_exact & (abs(gain) <= tie)] = 0
        losses, (low, high) = np.array([count, -total, squares]), ranges(self.held)
        most, worst = high[told] - low[other] + paid, high[other] - low[told]
        bar = math.log(max(self.comparisons, 1) / LEVEL)
        shown = {
            "violated": np.where(is_exact, gain < 0, is_below(-tie - liking, gains, most, bar)),
            "holds": is_exact | is_below(tie + liking, losses, worst, bar),
            "within_tolerance": is_below(tolerance + liking, losses, worst, bar),
        }
        variance = np.maximum(squares - total**2 / count, 0) / np.maximum(count - 1, 1)
        rows: dict[str, Array] = {"round": index + self.start}
        rows |= {"recommended": told, "alternative": other}
        if len(self.messages) > self.held.arms:
            public = "finds that the outcomes favour" if self.reads else "heard the advice to take"
            each = zip(message.tolist(), rows["round"], strict=True)
            rows["situation"] = np.array([self.messages.situation(*at, public) for at in each], str)
        return rows | {
            "chance": count / self.worlds,
            "gain": gain,
            "stderr": np.where(is_exact | (count > 1), np.sqrt(variance / count), np.nan),
            "verdict": np.select(list(shown.values()), list(shown), "inconclusive"),
        }

    def __getstate__(self) -> dict[str, Any]:
        """Every batch copies its setup, and has no use for the findings."""
        return {**vars(self), "_findings": None}

    def facts(self) -> dict[str, Any]:
        return {"audit": self._findings}

    def sections(self) -> Sequence[str]:
        return ["incentives.verdicts", "incentives.audit"]
