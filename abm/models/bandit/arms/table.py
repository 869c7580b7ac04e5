"""Arms taken from the results of a real test."""

import contextlib
import math
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, suggest
from abm.core.observed.shrinkage import Observed, Population, Posterior
from abm.core.streams import Streams
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import totals, totals_note
from abm.core.words import counted
from abm.models.bandit.arms.base import Arms
from abm.models.bandit.arms.labels import check_count, check_gaps, check_spelling
from abm.models.bandit.arms.many import split_tests
from abm.models.bandit.arms.parametric import reward_range
from abm.models.bandit.arms.payment import Pull, pull_coin, pull_resampled
from abm.models.bandit.arms.samples import split_samples
from abm.models.bandit.problem import Problem

_POPULATIONS = weakref.WeakKeyDictionary[Table, Population]()  # a sweep's cells share one fit


class TableArms(TableSource, Arms, kind="table"):
    """Arms from a file, with the results of a real test.

    With `trials` and `successes`, an arm is Bernoulli. With `reward`, a row is one observation, and
    a pull pays one of the arm's observations, drawn at random. Rows that name the same `arm` are
    pooled. In a file of many tests, `test_column` tells them apart and `test` picks one; sweep it
    over "all" to run each.

    Each replication draws its true means from a posterior that shrinks the observed ones together.
    With `truth` = "observed" they are the observed ones, whose noise then counts as a saving.
    """

    arm: Column
    trials: Column | None = None
    successes: Column | None = None
    reward: Column | None = None
    test_column: Column | None = None
    test: str | int | None = None
    truth: Literal["posterior", "observed"] = "posterior"

    def __post_init__(self) -> None:
        self._read(self._rows())
        self._posterior: Posterior | None = None  # None where the means are taken as observed
        unsure = np.zeros(len(self.names), bool)
        if self.truth == "posterior" and self._observed:
            self._posterior = Posterior(self._population(self._observed), self._observed)
            unsure = self._observed.unsure
        if self._seen is not None:
            self._samples = split_samples(self._seen, self.counts, unsure)

    def _read(self, table: Table) -> None:
        # A total must be labelled as one, since a control may be as large as all the other arms.
        found = totals(table, [self.arm], self._columns()[1:], least=len(table))
        self._notes = totals_note(table, found)
        self._seen: Floats | None = None  # None where rewards are 0 or 1
        if self.reward is None:
            self._read_counts(table.where(~found))
        else:
            self._read_rewards(table.where(~found), self.reward)

    def _population(self, own: Observed) -> Population:
        """How far arms lie apart, as learnt from all the file's tests."""
        if self.test_column is None:
            return Population([own])
        table = self.read(self.test_column, *self._columns())
        if table not in _POPULATIONS:
            tests, other = [], _Listing.build({**self.given(), "kind": _Listing})
            for rows in self._tests().values():
                with contextlib.suppress(InputError):  # a bad test is refused when it is run
                    other._read(rows)
                    tests += [other._observed] if other._observed else []
            _POPULATIONS[table] = Population(tests)
        return _POPULATIONS[table]

    @classmethod
    def choices(cls, key: str, table: dict[str, Any], folder: Path) -> list[Any]:
        if key != "test":
            return super().choices(key, table, folder)
        return list(_Listing.build({**table, "kind": _Listing}, folder)._tests())

    def _columns(self) -> tuple[Column, ...]:
        if self.reward is None and self.trials is not None and self.successes is not None:
            return self.arm, self.trials, self.successes
        if self.reward is not None and self.trials is None and self.successes is None:
            return self.arm, self.reward
        raise InputError("give the columns of either trials and successes, or reward")

    def _tests(self) -> dict[str, Table]:
        if self.test_column is None:
            raise InputError("is missing; name the column that tells tests apart", "test_column")
        return split_tests(self.read(self.test_column, *self._columns()), self.reward is None)

    def _rows(self) -> Table:
        if self.test is None and self.test_column is None:
            return self.read(*self._columns())
        tests = self._tests()
        if self.test is None or (self.test == "all" and "all" not in tests):
            fix = 'or run each with "arms.test" = "all" under [sweep]'
            raise InputError(f"name one of the file's {counted(len(tests), 'test')}, {fix}", "test")
        if (rows := tests.get(str(self.test))) is None:
            fix = suggest(self.test, tests)
            raise InputError(f"{self.path.name} has no test {self.test!r}; {fix}", "test")
        return rows

    def _read_counts(self, table: Table) -> None:
        _, trials_column, successes_column = table.columns
        trials = table.numbers(trials_column, whole=True)
        successes = table.numbers(successes_column, whole=True)
        for index in np.flatnonzero(successes > trials).tolist():
            counts = f"{successes[index]:.0f} successes in {trials[index]:.0f} trials"
            raise table.error(index, f"{counts}; correct the row, or swap the two columns")
        arms = self._name_arms(table)
        self.counts: Array = np.bincount(arms, trials)
        for arm in np.flatnonzero(self.counts == 0).tolist():
            empty = f"arm {self.names[arm]!r} has no trials, so no rate; delete the row"
            raise table.error(int(np.argmax(arms == arm)), empty)
        self.means = np.bincount(arms, successes) / self.counts
        self._observed: Observed | None = Observed.of_rates(self.counts, self.means)
        if len(table) > len(self.names):
            self._notes.append(
                f"{len(table):,} rows were pooled into {counted(len(self.names), 'arm')}."
            )

    def _read_rewards(self, table: Table, column: Column) -> None:
        rewards, arms = table.numbers(column), self._name_arms(table)
        check_gaps(table, self.names, arms)
        self.counts = np.bincount(arms)
        seen = rewards[np.lexsort((rewards, arms))]  # sorted, so that variants' luck is alike
        samples = np.split(seen, np.cumsum(self.counts)[:-1])
        self.means = np.array([math.fsum(x) / len(x) for x in samples])
        if np.isin(seen, (0, 1)).all():
            self._observed = Observed.of_rates(self.counts, self.means)
            return
        squares = (rewards - self.means[arms]) ** 2
        varies = np.array([x[0] < x[-1] for x in samples])
        self._variances = varies * np.bincount(arms, squares) / np.maximum(self.counts - 1, 1)
        cubes = varies * np.bincount(arms, squares * (rewards - self.means[arms])) / self.counts
        self._skews = cubes / np.where(self._variances > 0, self._variances, 1) ** 1.5
        kurtosis = np.mean((squares / (squares.mean() or 1)) ** 2)
        self._observed = Observed.of_means(self.counts, self.means, self._variances, kurtosis)
        self._seen = seen

    def _name_arms(self, table: Table) -> Array:
        self.names, arms = table.labels(self.arm)
        check_count(self.names)
        if len(table) > len(self.names):
            check_spelling(table, self.names, arms, "arm")
        return arms

    def problem(self, rounds: int) -> Problem:
        if self._seen is None:
            return Problem(len(self.names), rounds, "bernoulli", 0, 1, names=self.names)
        low, high = reward_range(float(self._seen.min()), float(self._seen.max()))
        return Problem(len(self.names), rounds, "bounded", low, high, names=self.names)

    def luck(self, streams: Streams) -> Streams:
        return streams if self.test is None else streams.role(f"test {self.test}")

    def true_means(self, streams: Streams) -> Floats:
        if not self._posterior:
            return np.array(self.means, float)[:, None]
        means = self._posterior.draw(streams)
        if self._seen is None:
            return means
        return np.clip(means, self._samples.means[:, :1], self._samples.means[:, 1:])

    def payment(self) -> tuple[Pull, Any]:
        if self._seen is None:
            return pull_coin, None
        return pull_resampled, self._samples

    def state_bytes(self) -> int:
        return 8 * len(self.names) * bool(self._posterior)

    def records_saving(self) -> bool:
        return bool(self._posterior)

    def facts(self) -> dict[str, Any]:
        observed: dict[str, Any] = {"counts": self.counts, "unit": self.successes or self.reward}
        if self._seen is not None:
            observed["sds"] = np.where(self.counts > 1, np.sqrt(self._variances), None)
            observed["skews"] = self._skews
        facts = {"names": self.names, "means": self.means, "observed": observed}
        if self._posterior:
            count = min(4000, max(20, 400_000 // len(self.names)))
            draws = self.true_means(self.luck(Streams(0, range(count))).role("summary"))
            facts["posterior"] = self._posterior.summary(draws)
        return facts

    def notes(self) -> Sequence[str]:
        name = self.path.name
        if not self._posterior:
            cause = "" if self._observed else " No arm's results vary, so their noise is unknown."
            truth = f"The results observed in {name} are taken as the arms' true means.{cause}"
            return [truth, *self._notes]
        truth = f"Each replication draws the arms' true means from their posterior, given {name}."
        if (p_value := self._posterior.population.p_value) > 0.05:
            cause = "the arms differ no more than equal arms would by chance"
            truth += f" No gain is shown: {cause} (p = {p_value:.2f})."
        return [truth, *self._notes]


class _Listing(TableArms):
    """A table's checked keys, before any test is chosen."""

    def __post_init__(self) -> None:
        pass
