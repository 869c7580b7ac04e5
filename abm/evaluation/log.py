"""A log of real decisions, and the checks that it is what it is said to be."""

import functools
import re
from dataclasses import field
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, WrapValidator
from scipy import special

from abm.arms.linear import MOST_DIMENSIONS
from abm.arms.parametric import reward_range
from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, suggest
from abm.core.fields import Natural, listed
from abm.core.observed.features import categories_note, encode, text_features
from abm.core.observed.labels import check_arms
from abm.core.observed.money import CURRENCY, amounts, is_named
from abm.core.observed.totals import without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.words import counted
from abm.evaluation.visitors import VISITOR, Visitors
from abm.learners.problem import Problem, RewardDistribution

_LEAST_PROPENSITY = 1e-100
_DISBELIEF = 1e-4  # the p-value below which a log is not taken to be uniformly random
_CLUSTERING = 2  # even unnamed, repeat visitors make a log's counts vary more
_PERIODS = 10
# `False` says that no column tells the visitors.
_Visitor = Annotated[Column, WrapValidator(lambda x, check: x if x is False else check(x))]
_Columns = Annotated[list[Column], BeforeValidator(listed)]


def _propensities(table: Table, column: Column, least: float) -> Floats:
    chances = table.numbers(column)
    for row in np.flatnonzero((chances < least) | (chances > 1)):
        fix = f"a propensity must {'be above 0 and at most' if least else 'lie from 0 to'} 1"
        raise table.error(row, f"column {column!r} holds {chances[row]:g}; {fix}")
    return chances


class Log(TableSource, family="log", kind="log"):
    """For each row: `arms`, as numbers of `names`, `rewards`, `chances` and any `contexts`.

    `targets` has each such policy's chance of the logged arm and, if it is known, its own choice.
    """

    arm: Column
    reward: Column
    propensity: Column | None = None
    uniform: bool = False
    features: _Columns = field(default_factory=list)
    categorical: _Columns = field(default_factory=list)
    target: _Columns = field(default_factory=list)
    target_propensity: _Columns = field(default_factory=list)
    visitor: _Visitor | None = None
    shuffle: bool = False
    seed: Natural = 0

    def __post_init__(self) -> None:
        if self.uniform == (self.propensity is not None):
            raise InputError(
                "say how the logged arms were chosen: give either the propensity column, "
                "or the option uniform if all arms always had the same chance"
            )
        stated = [] if self.propensity is None else [self.propensity]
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
            named = [column for column in table.columns if is_named(column, VISITOR)]
        self.visitors = Visitors(table, [c for c in named if c not in (self.arm, self.reward)])
        self._name_arms(table)
        self.rewards = amounts(table, self.reward)
        self.binary = bool(((self.rewards == 0) | (self.rewards == 1)).all())
        self.chances = self._chances(table)
        self._check_order()
        text = text_features(table, self.features, self.categorical)
        self.contexts = self._contexts(table, text) if self.features else None
        self.targets = {c: self._choices(table, c) for c in self.target}
        self.targets |= {c: (_propensities(table, c, 0), None) for c in self.target_propensity}

    def _choices(self, table: Table, column: Column) -> tuple[Floats, Array | None]:
        """The policy that chooses, in each row, the arm that this column names."""
        labels, codes = table.labels(column)
        known = {name.casefold(): arm for arm, name in enumerate(self.names)}
        known |= {f"{name}.0": arm for arm, name in enumerate(self.names) if name.isdecimal()}
        known |= {name: arm for arm, name in enumerate(self.names)}
        arms = np.array([known.get(x, known.get(x.casefold(), -1)) for x in labels])[codes]
        for row in np.flatnonzero(arms < 0):
            fix = suggest(label := labels[codes[row]], self.names)
            if label.startswith(("0.", "0,")):
                fix = "if it holds chances, give it as a target propensity"
            raise table.error(row, f"column {column!r} holds {label!r}, never a logged arm; {fix}")
        return (arms == self.arms).astype(float), arms

    def _contexts(self, table: Table, text: list[Column]) -> Floats:
        """An intercept, then each number and each category's indicator, standardised."""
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
        check_arms(table.error, names, arms, observations=True)
        if all(re.fullmatch(r"\d+(\.0+)?", name) for name in names):  # as a float column saves ids
            names = [name.partition(".")[0] for name in names]
        self.names = sorted(set(names), key=lambda name: (len(name) * name.isdecimal(), name))
        numbers = {name: number for number, name in enumerate(self.names)}
        self.arms = np.array([numbers[name] for name in names], np.int32)[arms]

    def _chances(self, table: Table) -> Floats:
        even = 1 / len(self.names)
        if self.propensity is not None:
            chances = _propensities(table, self.propensity, _LEAST_PROPENSITY)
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

    @functools.cached_property
    def residuals(self) -> Floats:
        """Each reward, less its arm's mean."""
        means = np.bincount(self.arms, self.rewards) / np.bincount(self.arms)
        return np.asarray(self.rewards - means[self.arms])

    def covers(self, mean: Floats, square: Floats) -> Array:
        """Whether a policy's weights, with this mean and mean square, average 1 within their error.

        They do if the propensities are right, and its choices always had a chance of being logged.
        """
        variance = np.maximum(square, 1) / len(self.arms) * self.design_effect
        allowed = 5 * np.sqrt(variance / np.clip(mean, 1e-300, 1))
        return np.asarray((mean > 0) & (np.abs(mean - 1) <= np.maximum(allowed, 0.02)))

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
