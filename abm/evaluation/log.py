"""A log of real decisions, and the checks that it is what it is said to be."""

import functools
import re
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator
from scipy import special

from abm.arms.linear import MOST_DIMENSIONS
from abm.arms.parametric import reward_range
from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.fields import Natural
from abm.core.observed.features import categories_note, check_categorical, encode, is_numeric
from abm.core.observed.labels import check_count, check_gaps, check_spelling
from abm.core.observed.money import CURRENCY, amounts
from abm.core.observed.totals import without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import spelling
from abm.core.words import counted
from abm.evaluation.targets import chosen_arms, stated_chances
from abm.evaluation.visitors import VISITOR, Visitors
from abm.learners.problem import Problem, RewardDistribution

_LEAST_PROPENSITY = 1e-100
_DISBELIEF = 1e-4  # the p-value below which a log is not taken to be uniformly random
_CLUSTERING = 2  # even unnamed, repeat visitors make a log's counts vary more
_PERIODS = 10


def _column_or_false(value: Any) -> Any:
    if value is not False and not (type(value) is str or (type(value) is int and value >= 0)):
        raise InputError(f"should be a column's name, its position from 0, or false, not {value!r}")
    return value


class Log(TableSource, family="log", kind="log"):
    """For each row: `arms`, as numbers of `names`, `rewards`, `chances` and any `contexts`."""

    arm: Column
    reward: Column
    propensity: Column | None = None
    uniform: bool = False
    features: list[Column] = field(default_factory=list)
    categorical: list[Column] = field(default_factory=list)
    target: list[Column] = field(default_factory=list)
    target_propensity: list[Column] = field(default_factory=list)
    visitor: Annotated[bool | int | str, BeforeValidator(_column_or_false)] | None = None
    shuffle: bool = False
    seed: Natural = 0

    def __post_init__(self) -> None:
        if self.uniform == (self.propensity is not None):
            raise InputError(
                "say how the logged arms were chosen: give either the propensity column, "
                "or the option uniform if all arms always had the same chance"
            )
        stated = [] if self.propensity is None else [self.propensity]
        check_categorical(self.features, self.categorical)
        columns = [self.arm, self.reward, *stated, *self.features]
        named = [] if self.visitor is None or self.visitor is False else [self.visitor]
        others = dict.fromkeys(self.target + self.target_propensity + named)
        columns += [column for column in others if column not in columns]
        table = self.read(*columns, telling=CURRENCY + f"|{VISITOR}" * (self.visitor is None))
        table = without_totals(table, [self.arm], [self.reward])
        self.notes = list(table.notes)
        if self.shuffle:
            table = table.where(np.random.default_rng(self.seed).permutation(len(table)))
        if self.visitor is None:
            named = [c for c in table.columns if re.fullmatch(VISITOR, spelling(str(c)))]
        self.visitors = Visitors(table, [c for c in named if c not in (self.arm, self.reward)])
        self._name_arms(table)
        self.rewards = amounts(table, self.reward)
        self.binary = bool(((self.rewards == 0) | (self.rewards == 1)).all())
        self.chances = self._chances(table)
        self._check_order()
        self.contexts = self._contexts(table) if self.features else None
        self.targets = {c: chosen_arms(table, c, self.names, self.arms) for c in self.target}
        self.targets |= {c: stated_chances(table, c) for c in self.target_propensity}

    def _contexts(self, table: Table) -> Floats:
        """An intercept, then each number and each category's indicator, standardised."""
        text = [c for c in self.features if c in self.categorical or not is_numeric(table, c)]
        blocks = encode(table, [c for c in self.features if c not in text], text, MOST_DIMENSIONS)
        self.notes += categories_note(blocks, text)
        columns = [np.ones(len(table))]
        for block in map(blocks.__getitem__, self.features):
            scaled = [(values - values.mean()) / values.std() for values in block.T]
            columns += scaled or [np.zeros(len(table))]
        return np.column_stack(columns)

    def _name_arms(self, table: Table) -> None:
        """Number the arms in the order of their names, so that the rows' order does not matter."""
        names, arms = table.labels(self.arm)
        check_count(names)
        check_spelling(table, names, arms, "arm")
        check_gaps(table, names, arms)
        if all(re.fullmatch(r"\d+(\.0+)?", name) for name in names):  # as a float column saves ids
            names = [name.partition(".")[0] for name in names]
        self.names = sorted(set(names), key=lambda name: (len(name) * name.isdecimal(), name))
        numbers = {name: number for number, name in enumerate(self.names)}
        self.arms = np.array([numbers[name] for name in names], np.int32)[arms]

    def _chances(self, table: Table) -> Floats:
        even = 1 / len(self.names)
        if self.propensity is not None:
            chances = table.numbers(self.propensity)
            for index in np.flatnonzero((chances < _LEAST_PROPENSITY) | (chances > 1))[:1].tolist():
                cause = f"column {self.propensity!r} holds {chances[index]:g}"
                raise table.error(index, f"{cause}; a propensity must be above 0 and at most 1")
            if np.ptp(chances) > 1e-9 * chances[0]:
                return chances
            arms = counted(len(self.names), "arm")
            stated = f"every propensity is {chances[0]:.4g}, and the log has {arms}"
            if chances[0] > even + max(0.05 * even, 0.005):
                fix = "give the chance with which each row's arm was chosen"
                raise InputError(f"{stated}, which is impossible; {fix}", "propensity")
            if chances[0] < 0.95 * even:
                self.notes.append(f"{stated.capitalize()}. Planners choose among these alone.")
        self._check_uniform()
        return np.full(len(table), even)

    def _check_uniform(self) -> None:
        """Chi-square tests that the arms were equally likely: in all, and in each period."""
        rows, count = len(self.arms), len(self.names)
        fix = "give a propensity column with the chance that each row's arm really had"
        shown = np.bincount(self.arms)
        if self._unlikely(shown[None]):
            uneven = f"its arms were chosen from {shown.min():,} to {shown.max():,} times"
            raise InputError(f"{self.path.name} is not uniformly random: {uneven}; {fix}")
        periods = max(1, min(_PERIODS, rows // (5 * count)))
        cells = np.arange(rows) * periods // rows * count + self.arms
        if self._unlikely(np.bincount(cells, minlength=periods * count).reshape(periods, count)):
            cause = "is not uniformly random: its arms' shares change from one stretch to another"
            raise InputError(f"{self.path.name} {cause}; {fix}, or shuffle it if it was sorted")

    def _unlikely(self, counts: Array) -> bool:
        """Whether some row of counts is too uneven to have come from equal chances."""
        expected = counts.mean(axis=1, keepdims=True)
        freedom = counts.size - len(counts)
        statistic = ((counts - expected) ** 2 / expected).sum() / _CLUSTERING
        most = special.chdtri(freedom, _DISBELIEF) if freedom else np.inf
        return bool(statistic > most and statistic > most * self.design_effect)

    @functools.cached_property
    def design_effect(self) -> float:
        """By how much visitors who keep their arm multiply the variance of the arms' counts."""
        return self.visitors.design_effect(self.arms)

    def _check_order(self) -> None:
        """A planner that met the rows sorted by arm or by reward would learn from a false world."""
        rows, steps = len(self.arms), np.diff(self.rewards)
        grouped = np.count_nonzero(np.diff(self.arms)) + 1 == len(self.names) > 1
        usual = np.unique(self.rewards, return_counts=True)[1].max()
        ranked = rows - usual >= 5 and ((steps >= 0).all() or (steps <= 0).all())
        if rows >= 30 and (ranked or (grouped and rows - np.bincount(self.arms).max() >= 10)):
            cause = f"{self.path.name} is sorted by {'reward' if ranked else 'arm'}"
            raise InputError(f"{cause}; put it in time order, or use the option shuffle")

    def coverage(self) -> Array:
        """Which arms' inverse propensities add up to the number of rows, within sampling error.

        They do if the propensities are right and the arm always had a fair chance of being logged.
        """
        rows, weights = len(self.arms), 1 / self.chances
        mean = np.bincount(self.arms, weights) / rows
        variance = np.maximum(np.bincount(self.arms, weights**2) / rows, 1) / rows
        variance *= self.design_effect
        return np.asarray(
            np.abs(mean - 1) <= np.maximum(5 * np.sqrt(variance / np.minimum(mean, 1)), 0.02)
        )

    def capacity(self) -> int:
        """The decisions that a learner can replay, once the log is thinned to be uniform."""
        return int((self.chances.min() / self.chances).sum() / len(self.names) + 1e-9)

    def problem(self, rounds: int, contextual: bool) -> Problem:
        """What a planner is told about this log."""
        low, high = reward_range(float(self.rewards.min()), float(self.rewards.max()))
        dimension = self.contexts.shape[1] if contextual and self.contexts is not None else 0
        law: RewardDistribution = "bernoulli" if self.binary else "bounded"
        count, usual = len(self.names), float(f"{self.rewards.mean():.1g}")
        variances = None if self.binary else [float(self.rewards.var())] * count
        told = {"names": self.names, "dimension": dimension, "usual": usual, "variances": variances}
        return Problem(count, rounds, law, low, high, **told)  # type: ignore[arg-type]
