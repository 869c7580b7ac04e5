"""The searcher's rules. Each sets a bar, and she takes the first candidate who is above it."""

import numpy as np

from abm.core.arrays import Floats, spaced
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count
from abm.core.setup import Rule
from abm.facts.stopping import Cutoffs, SecretaryFacts
from abm.models.stopping.secretary import theory
from abm.models.stopping.secretary.candidates import Candidates, Given, Uniform

GONE = np.inf  # the bar of a searcher who has taken someone


@kernel
def move_bars(level: float, bar: Floats) -> None:
    """Put the bar of everyone who is still searching at this level."""
    for r in range(len(bar)):
        bar[r] = GONE if bar[r] == GONE else level


class SearcherRule(Rule, family="searcher", default="cutoff"):
    """A rule for whom to take. A searcher who has taken no one takes the last candidate."""

    def check(self, rounds: int, candidates: Candidates) -> None:
        """Raise `InputError` if this rule does not fit the candidates."""

    def prepare(self, rounds: int, candidates: Candidates) -> None:
        """Work out the rule for each round."""
        raise NotImplementedError

    def facts(self) -> SecretaryFacts:
        return {}

    @kernel
    def set_bar(self, round: int, bar: Floats) -> bool:
        """Move the bars, which start at 1, before a candidate is seen. False if none can pass."""
        raise NotImplementedError

    @kernel
    def recalls(self, round: int) -> int:
        """How often the bars then fall to the next best of the candidates who were passed over."""
        return 0

    def exact(self, candidates: Candidates) -> dict[str, Floats]:
        """The expectations that theory gives: of a metric in every round, or in the last."""
        raise NotImplementedError


class Comparing(SearcherRule):
    """A rule that takes a candidate who is among the best `limits[round - 1]` so far."""

    limits = np.ones(1, np.int64)  # set by `prepare`; they never fall

    @kernel
    def set_bar(self, round: int, bar: Floats) -> bool:
        return bool(self.limits[round - 1])

    @kernel
    def recalls(self, round: int) -> int:
        """Whoever beats the bar is taken, so it moves only when the limit does."""
        return int(self.limits[round - 1] - (self.limits[round - 2] if round > 1 else 0))

    def exact(self, candidates: Candidates) -> dict[str, Floats]:
        if candidates.has_ties or not candidates.in_random_order:
            return {}
        rank = np.array([theory.expected_rank(self.limits)])
        exact = {"best": theory.best_chances(self.limits), "rank": rank}
        if isinstance(candidates, Uniform):
            exact["value"] = candidates.quantile(1 - rank / (len(self.limits) + 1))
        return exact

    def facts(self) -> SecretaryFacts:
        rounds = np.flatnonzero(np.diff(self.limits, prepend=-1)) + 1
        return {"limits": {"rounds": rounds, "values": self.limits[rounds - 1]}}


class Cutoff(Comparing, kind="cutoff"):
    """From candidate `first` on, take one who is the best so far.

    By default `first` gives the greatest probability of taking the best of all.
    """

    first: Count | None = None

    def check(self, rounds: int, candidates: Candidates) -> None:
        if self.first and self.first > rounds:
            raise InputError(f"is after the last candidate; give 1 to {rounds}", "first")

    def prepare(self, rounds: int, candidates: Candidates) -> None:
        self.start = self.first or theory.best_first(rounds)
        self.limits = theory.cutoff_limits(rounds, self.start)

    def facts(self) -> SecretaryFacts:
        chances = theory.cutoff_chances(len(self.limits))
        firsts = spaced(1, len(chances), 200)
        cutoffs: Cutoffs = {"firsts": firsts, "chances": chances[firsts - 1]}
        return {**super().facts(), "first": self.start, "cutoffs": cutoffs}


class ExpectedRank(Comparing, kind="expected_rank"):
    """The rule with the least expected rank: be less demanding as candidates run out."""

    def prepare(self, rounds: int, candidates: Candidates) -> None:
        self.limits = theory.least_rank_limits(rounds)


class KnownDistribution(SearcherRule, kind="known_distribution"):
    """Take a candidate who is worth at least as much as going on, for the best expected value.

    She knows the candidates' distribution, or else believes in her own `distribution`.
    """

    distribution: Candidates | None = None

    def check(self, rounds: int, candidates: Candidates) -> None:
        if self.distribution is None and isinstance(candidates, Given):
            fix = 'add the one that she believes in, such as { kind = "uniform", high = 200 }'
            raise InputError(f"is missing, and a list has none; {fix}", "distribution")

    def prepare(self, rounds: int, candidates: Candidates) -> None:
        self.thresholds = theory.value_thresholds(rounds, (self.distribution or candidates).split)
        self.levels = np.array([candidates.split(value)[0] for value in self.thresholds.tolist()])

    @kernel
    def set_bar(self, round: int, bar: Floats) -> bool:
        move_bars(self.levels[round - 1], bar)
        return True

    def exact(self, candidates: Candidates) -> dict[str, Floats]:
        if isinstance(candidates, Given):
            return {}
        return {"value": np.array([theory.expected_value(self.thresholds, candidates.split)])}

    def facts(self) -> SecretaryFacts:
        before_last = len(self.thresholds) - 1
        rounds = spaced(1, before_last, min(before_last, 200))
        return {"thresholds": {"rounds": rounds, "values": self.thresholds[rounds - 1]}}
