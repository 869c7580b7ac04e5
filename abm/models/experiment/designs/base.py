"""What all designs share: the control is kept unless a variant is shown to beat it."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from abm.core.arrays import Floats, Ints, zeros
from abm.core.compiled import formula, kernel
from abm.core.errors import InputError
from abm.core.setup import Rule
from abm.core.streams import Streams, uniforms
from abm.core.words import percent
from abm.facts.experiment import Plan
from abm.inference.dunnett import critical_value
from abm.models.experiment.evidence import DROPPED, WINS, Comparisons, Sums, compare
from abm.models.experiment.percent import MOST, Fraction, WithFractions, between
from abm.models.experiment.power import Stage, lift_with_power
from abm.models.experiment.problem import Problem, Sample


class Trial(NamedTuple):
    """A design's state. The first three are (variant, replication).

    `testing` is 1 while a variant is in the test, and `verdicts` holds those of the last look.
    `decided` is the day on which the test ended, or 0; `shipped` is then the arm that all get.
    Ties go to the variant that comes soonest after a random `first`.
    """

    comparisons: Comparisons
    testing: Floats
    verdicts: Floats
    decided: Ints
    shipped: Ints
    first: Ints


@formula
def leading_variant(trial: Trial, r: int, among_winners: bool) -> int:
    """The variant with the highest estimated lift."""
    leader, top, count = -1, -math.inf, len(trial.testing)
    for step in range(count):
        v = trial.first[r] + step - (count if trial.first[r] + step >= count else 0)
        mean, control = trial.comparisons.mean[v, r], trial.comparisons.control[v, r]
        lift = (mean - control) / (control if control > 0 else 1.0)
        if lift > top and (trial.verdicts[v, r] == WINS or not among_winners):
            leader, top = v, lift
    return leader


@kernel
def _settle(trial: Trial, day: int, last: bool) -> None:
    """Ship the best of any winners, or keep the control once no variant or no day is left."""
    testing, verdicts = trial.testing, trial.verdicts
    for r in range(len(trial.decided)):
        if trial.decided[r]:
            continue
        won, left = False, 0.0
        for v in range(len(testing)):
            verdicts[v, r] *= testing[v, r]
            testing[v, r] *= verdicts[v, r] != DROPPED
            won, left = won | (verdicts[v, r] == WINS), left + testing[v, r]
        if last or won or not left:
            trial.decided[r], trial.shipped[r] = day, leading_variant(trial, r, True) + 1
            testing[:, r] = 0


class Design(WithFractions, Rule, family="design"):
    """How the traffic is split, when the results are looked at, and what is shipped.

    `alpha` is two-sided, over all the comparisons with the control, so about half of it is the
    chance of shipping one of equal arms. `lift` is the relative effect that is planned for.

    >>> from abm.models.experiment import Experiment
    >>> arms = {"kind": "conversion", "rates": ["3%", "4%"]}
    >>> design = {"kind": "fixed", "lift": "10%"}
    >>> model = Experiment.build(dict(rounds=28, traffic=20_000, arms=arms, design=design)).model(2)
    >>> model.advance(28)
    >>> model.measure()["decided_round"].tolist(), model.measure()["shipped"].tolist()
    ([6.0, 6.0], [True, True])
    """

    alpha: Annotated[Fraction, between(1e-6, 0.5)] = 0.05
    lift: Annotated[Fraction, between(0, MOST, ends=False)] | None = None

    #: Whether the arms that have a share take turns, in place of a split by the shares.
    takes_turns = False
    #: Whether false winners are held to `alpha`.
    keeps_alpha = True

    def fit(self, problem: Problem) -> None:
        """Plan for this problem, or refuse it."""
        self.problem = problem
        if self.lift and self.lift > problem.baseline.largest_lift:
            rate = percent(problem.baseline.rate)
            raise InputError(f"would take a rate of {rate} past 100%; lower it", "lift")

    @property
    def last_day(self) -> int:
        """The day on which the control is kept, if no variant has won."""
        return self.problem.days

    def one_look(self, sample: Sample) -> Stage:
        """Dunnett's test of this sample."""
        bound = self.problem.bound_for(critical_value(self.alpha, self.problem.variants), sample)
        return Stage(sample, -bound, bound)

    def detectable_lift(self, wanted: float) -> float | None:
        """The least lift that a fixed test of all the days finds with this power, if any."""
        problem = self.problem
        return lift_with_power(problem, wanted, (self.one_look(problem.sample(problem.days)),))

    def plan(self) -> Plan | None:
        """The looks and the power, where they are known beforehand."""
        return None

    def prepare(self) -> None:
        """Work out, once, what every batch needs."""

    def start(self, streams: Streams) -> Trial:
        """Make the state for a batch."""
        shape = self.problem.variants, len(streams)
        first = (uniforms(streams.keys(), 0) * shape[0]).astype(np.int32)
        comparisons = Comparisons(*zeros((len(Comparisons._fields), *shape)))
        decided, shipped = np.zeros((2, len(streams)), np.int32)
        verdicts = zeros(shape)
        self.trial = Trial(comparisons, np.ones(shape), verdicts, decided, shipped, first)
        self._shares = zeros((self.problem.arms, len(streams)))
        return self.trial

    def in_test(self) -> Floats:
        """1 for each arm that is still in the test, the control too, as (arm, replication).

        The array is used again every day, and may be overwritten.
        """
        self._shares[0], self._shares[1:] = self.trial.decided == 0, self.trial.testing
        return self._shares

    def allocate(self) -> Floats:
        """Each arm's share of today's visitors. Any rest see the control, outside the test."""
        raise NotImplementedError

    def looks_on(self, day: int) -> bool:
        """Whether the results are looked at when this day ends."""
        raise NotImplementedError

    def set_bounds(self, day: int) -> None:
        """Give each variant in the test the z at which it wins, which also sizes its interval."""
        raise NotImplementedError

    def analyse(self, day: int, sums: Sums) -> None:
        """Bring the comparisons up to date."""
        compare(sums, self.trial.testing, self.trial.comparisons)
        self.set_bounds(day)

    def judge(self, day: int) -> None:
        """Fill in the trial's verdicts."""
        raise NotImplementedError

    def decide(self, day: int) -> None:
        """Look at the comparisons, and end the test where that is due."""
        self.judge(day)
        _settle(self.trial, day, day == self.last_day)
