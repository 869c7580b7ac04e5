"""The keys of a table of a test's results, which every model's `table` arms share."""

import contextlib
import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from abm.core.arrays import Array
from abm.core.errors import InputError, suggest
from abm.core.fields import listed
from abm.core.observed import repeats
from abm.core.observed.columns import TIME, Measure, Value, days, row_numbers, selected, times
from abm.core.observed.labels import check_arms, check_spelling
from abm.core.observed.money import CURRENCY, is_named
from abm.core.observed.results import ArmResults, summarise
from abm.core.observed.rows import Rows, combined, members_of, occurrences
from abm.core.observed.shrinkage import Population, Posterior
from abm.core.observed.totals import ask_about_ends, without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import spelling, tidy
from abm.core.words import counted

_FORMS: dict[tuple[Measure, ...], str] = {
    ("trials", "successes"): "counts",
    ("reward",): "observations",
    ("count", "mean", "variance"): "moments",
    ("count", "mean", "sd"): "moments",
}
# Names of columns that are looked at unasked, since pooling over them may do harm.
_STRATA = rf"{TIME}|segment|device|platform|country|region|cohort|channel"
_METRIC = r"(metric|goal|kpi)( id| name)?"
_Values = Annotated[list[Value], BeforeValidator(listed, Value | list[Value])]
_Columns = Annotated[list[Column], BeforeValidator(listed, str | int | list[str | int])]


@dataclass
class _Tests:
    """A file's rows, parsed once so that one decimal mark holds for all, and each test's."""

    rows: Rows
    members: dict[str | None, Array]
    results: dict[str | None, ArmResults] = field(default_factory=dict)
    population: Population | None = None


class ArmTable(TableSource):
    """A mix-in for arms that are read from the results of a real test."""

    arm: Column | None = None
    trials: Column | None = None
    successes: Column | None = None
    reward: Column | None = None
    count: Column | None = None
    mean: Column | None = None
    variance: Column | None = None
    sd: Column | None = None
    control: dict[Measure, Column] | None = None
    test_column: Column | None = None
    test: str | int | None = None
    where: dict[str, _Values] | None = None
    truth: Literal["posterior", "observed"] = "posterior"
    cumulative: bool | None = None
    strata: _Columns | None = None

    @classmethod
    def choices(cls, key: str, table: dict[str, Any], folder: Path) -> list[Any]:
        if key != "test":
            return super().choices(key, table, folder)
        keys = {name: table[name] for name in _Listing.parameters() if name in table}
        return list(
            _Listing.build({**keys, "kind": _Listing, "test": "all"}, folder)._tests().members
        )

    @property
    def unit(self) -> Column | None:
        """The column of the outcome."""
        return next(c for c in (self.successes, self.reward, self.mean) if c is not None)

    def results(self) -> ArmResults:
        """What the chosen test observed. With `control`, that is arm 0."""
        tests, test = self._tests(), None if self.test is None else str(self.test)
        if test not in tests.members and test in (None, "all"):
            fix = 'or run each with "arms.test" = "all" under [sweep]'
            count = counted(len(tests.members), "test")
            raise InputError(f"name one of the file's {count}, {fix}", "test")
        if test not in tests.members:
            fix = suggest(test, map(str, tests.members))
            raise InputError(f"{self.path.name} has no test {self.test!r}; {fix}", "test")
        return self._results_of(tests, test)

    def posterior(self) -> Posterior | None:
        """Of the true means, given all the file's tests. None if they are taken as observed."""
        observed, tests = self.results().observed, self._tests()
        if self.truth == "observed" or not observed:
            return None
        if not tests.population:
            sound = []
            for test in tests.members:
                with contextlib.suppress(InputError):  # a bad test is refused when it is run
                    sound.append(self._results_of(tests, test).observed)
            tests.population = Population([each for each in sound if each])
        return Posterior(tests.population, observed)

    def needs_arm(self) -> bool:
        """Whether a column must name each row's arm. Otherwise all the rows are one arm's."""
        return not self.control

    def _measures(self) -> dict[Measure, Column]:
        if self.test is not None and self.test_column is None:
            raise InputError("is missing; name the column that tells tests apart", "test_column")
        given = {key: getattr(self, key) for form in _FORMS for key in form}
        used = {key for key, column in given.items() if column is not None}
        if not (form := next((form for form in _FORMS if set(form) == used), None)):
            either = "trials and successes; or reward; or count, mean and variance (or sd)"
            raise InputError(f"give the columns of either {either}")
        if self.reward is not None and (self.control or self.cumulative):
            key = "control" if self.control else "cumulative"
            raise InputError("is for rows that sum up many observations; remove it", key)
        if self.control is not None and set(self.control) != used:
            raise InputError(f"give the control's columns for {', '.join(form)}", "control")
        if self.arm is None and self.needs_arm():
            raise InputError("is missing; add it", "arm")
        return {key: given[key] for key in form}

    def _tests(self) -> _Tests:
        """The cells of a sweep share the work that is the same for all of a file's tests."""
        measures = self._measures()
        named = [self.test_column, self.arm, *measures.values(), *(self.control or {}).values()]
        others = [*(self.strata or ()), *(self.where or ())]
        columns = [column for column in named if column is not None]
        columns += [c for c in dict.fromkeys(others) if c not in columns]
        telling = f"{CURRENCY}|{_METRIC}" + f"|{_STRATA}" * (self.strata is None)
        table = self.read(*columns, telling=telling)
        keys = repr([getattr(self, each.name) for each in fields(ArmTable) if each.name != "test"])
        if keys not in table.derived:
            unasked = [column for column in table.columns if column not in columns]
            table.derived[keys] = self._parse(table, measures, unasked)
        tests: _Tests = table.derived[keys]
        return tests

    def _parse(
        self, table: Table, measures: dict[Measure, Column], unasked: list[Column]
    ) -> _Tests:
        table = selected(table, self.where or {})
        labels = [] if self.arm is None else [self.arm]
        sums = [measures[key] for key in measures if key not in ("mean", "variance", "sd")]
        # A total must be labelled as one, since a control may be as large as all the other arms.
        table = without_totals(table, labels, sums, None, self.test_column)
        strata = {c: days(table, c) for c in unasked if not is_named(c, CURRENCY)}
        for column in self.strata or ():
            names, codes = table.labels(column, blanks=True)
            # The times of single visits are too fine to compare the arms within.
            too_fine = self.reward is not None and 10 * len(names) > len(table)
            strata[column] = days(table, column) if too_fine else codes
        places, tests = np.arange(len(table)), np.zeros(len(table), int)
        test_names: list[Any] = [None]
        if self.test_column is not None:
            test_names, tests = table.labels(self.test_column)
            check_spelling(table.error, test_names, tests, "test")
        names, arms = (["treatment"], 0 * places) if self.arm is None else table.labels(self.arm)
        numbers = row_numbers(table, measures)
        if self.control:
            theirs = row_numbers(table, self.control)
            alike = [np.unique(x, return_inverse=True)[1] for x in theirs]
            same = combined(tests, *alike, *strata.values())  # beside several arms, it counts once
            once = np.sort(np.unique(combined(same, occurrences(combined(same, arms))), True)[1])
            for row in np.flatnonzero(np.array([spelling(x) == "control" for x in names])[arms]):
                fix = "rename it, or remove the key control"
                raise table.error(row, f"this arm is named like the control; {fix}")
            names, arms = ["control", *names], np.append(0 * once, arms + 1)
            places = np.append(once, places)
            numbers = tuple(np.append(x[once], y) for x, y in zip(theirs, numbers, strict=True))
            tests, strata = tests[places], {column: x[places] for column, x in strata.items()}
        counts, totals, within = numbers
        centre = 0.0 if self.trials is not None else float(totals.sum() / max(counts.sum(), 1))
        squares = within + (totals - centre * counts) ** 2 / np.maximum(counts, 1)
        dated = [c for c in strata if self.reward is None and is_named(c, TIME)]
        when = times(table, dated[0]) if len(dated) == 1 else None
        rows = Rows(table, places, names, arms, counts, totals, squares, centre, strata, when)
        return _Tests(rows, dict(zip(test_names, members_of(tests), strict=True)))

    def _results_of(self, tests: _Tests, test: str | None) -> ArmResults:
        if test not in tests.results:
            rows = tests.rows if test is None else tests.rows.take(tests.members[test])
            tests.results[test] = self._pool(rows, _FORMS[tuple(self._measures())])
        return tests.results[test]

    def _pool(self, rows: Rows, form: str) -> ArmResults:
        check_arms(rows.error, rows.names, rows.arms, form == "observations")
        notes, repeated = list(rows.table.notes), len(rows.arms) > len(rows.names)
        for row in np.flatnonzero(rows.sums > rows.counts) if form == "counts" else ():
            counts = f"{rows.sums[row]:.0f} successes in {rows.counts[row]:.0f} trials"
            raise rows.error(row, f"{counts}; correct the row, or swap the two columns")
        if form != "observations":
            ask_about_ends(rows)
        for arm in np.flatnonzero(np.bincount(rows.arms, rows.counts) == 0):
            empty = f"arm {rows.names[arm]!r} has no trials, so no rate; delete the row"
            raise rows.error(np.argmax(rows.arms == arm), empty)
        for column, codes in rows.strata.items():
            if self.strata is None and codes.any() and is_named(column, _METRIC):
                first = {column: tidy(rows.table.text(column, rows.places[0]))}
                fix = json.dumps(first, ensure_ascii=False, separators=(", ", " = "))
                cause = f"column {column!r} names a second metric, which must not be pooled"
                raise rows.error(codes.argmax(), f"{cause}; pick one, as with where = {fix}")
        if repeated and form != "observations":
            arms = counted(len(rows.names), "arm")
            if self.cumulative:
                rows = repeats.increments(rows)
                notes.append(f"{len(rows.arms):,} rows were read as running totals of {arms}.")
            else:
                if self.cumulative is None:
                    repeats.ask_about_running_totals(rows, list(self._measures().values()))
                notes.append(f"{len(rows.arms):,} rows were pooled into {arms}.")
        if repeated and self.strata is None:
            repeats.ask_about_split(rows, form == "observations")
        return summarise(rows, form, bool(self.strata), notes)


class _Listing(ArmTable, family="tests"):
    """A table's checked keys, before any test is chosen."""
