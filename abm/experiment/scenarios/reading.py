"""Checking a scenario, and crossing its variants with its sweep."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

import abm.models  # noqa: F401  (registers every kind)
from abm.core.errors import InputError, placed, suggest
from abm.core.fields import Count
from abm.core.folder import RECORD_COLUMNS, SUMMARY_COLUMNS
from abm.core.parts import Part, plain
from abm.core.setup import Setup
from abm.core.tables.source import with_copies
from abm.experiment.scenarios.checkpoints import check_record
from abm.experiment.scenarios.keys import Choices, NoSuchKey, assign, family_in
from abm.experiment.scenarios.points import with_points
from abm.experiment.scenarios.sources import check_size, locate, read_toml
from abm.experiment.scenarios.study import Cell, Study, refuse_collisions
from abm.experiment.scenarios.sweep import MOST_CELLS, Sweep, flatten, identity
from abm.models.ordinary import Ordinary

MOST_REPLICATIONS = 10**8


class Outline(Part, family="scenario", kind="scenario"):
    """The keys of a scenario that are not its model's. Relative paths start at `folder`.

    `algorithms` is a list, or a table by name, of which a model with rivals plays every pairing.
    `labels` gives the names that the report shows for metrics, swept keys and swept values.
    """

    model: Any
    title: str | None = None
    replications: Annotated[Count, Field(le=MOST_REPLICATIONS)] = 100
    record: Any = None
    variants: dict[str, dict[str, Any]] | None = None
    algorithms: Any = None
    sweep: Any = None
    labels: Any = None
    folder: Path = Path()


def read_study(
    source: str | os.PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any]
) -> Study:
    """Check a scenario, given as a name, a path or a dict, in full."""
    check_size(overrides)
    overrides = with_copies(overrides)
    if isinstance(source, Mapping):
        check_size(source)
        return _Scenario(with_copies(source), Path.cwd(), overrides).study()
    path = locate(source)
    try:
        return _Scenario(read_toml(path), path.parent, overrides).study()
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


class _Scenario:
    def __init__(self, given: Mapping[str, Any], base: Path, overrides: Mapping[str, Any]) -> None:
        table = {**given, **{k: v for k, v in overrides.items() if "." not in k and k in _OWN}}
        if "model" not in table:
            raise InputError(f"is missing; {suggest('', Setup.kinds)}", "model")
        self.outline = Outline.build({key: table[key] for key in _OWN if key in table})
        self.folder = (base / self.outline.folder).resolve()
        try:
            self.model = Setup.named_in({"kind": table["model"]}, self.folder)
        except InputError as error:
            raise InputError(error.message, "model") from None
        _refuse_unknown(table, [*_OWN, *self.model.parameters()])
        self.shared = {key: value for key, value in table.items() if key not in _OWN}
        self.variants = {k: dict(v) for k, v in (self.outline.variants or {"default": {}}).items()}
        for name, parts in self.variants.items():
            _refuse_unknown(parts, list(self.model.parameters()), "variants", name)
        self.written = {name: plain(self._table(name)) for name in self.variants}
        self.paired: list[str] = []
        self.swept = flatten(with_points(self.outline.sweep or {}, self.folder))
        if self.outline.algorithms is not None:
            self._pair(self.outline.algorithms)
        keys = [key for key in overrides if key not in _OWN]
        for key, later in itertools.combinations(keys, 2):
            if key.startswith(f"{later.removeprefix('sweep.')}."):
                raise InputError(f"cannot set {key}: setting {later} after it would undo it")
        for key in keys:
            self._override(key, overrides[key])
        self.sweep = Sweep(self.swept, self._choices)

    def _pair(self, algorithms: Any) -> None:
        """Sweep both rivals over the algorithms."""
        named = isinstance(algorithms, Mapping)
        listed = list(algorithms.values()) if named else algorithms
        is_one_table = named and "kind" in algorithms
        if is_one_table or not isinstance(listed, list | tuple) or len(listed) < 2:
            raise InputError("should list two or more, or be a table of them by name", "algorithms")
        for index, each in enumerate(written := plain(listed)):
            if each in written[:index]:
                raise InputError(f"lists {each!r} twice; remove one", "algorithms")
        parts, keys = self.model.rivals(self.shared | {"algorithms": listed})
        for name, own in self.variants.items():
            with placed("variants", name):
                self.model.rivals(self.shared | own | {"algorithms": listed})
        setting = {key + end for key in keys for end in ("", ".kind")}
        if clash := {key.removeprefix("points.") for key in self.swept} & setting:
            raise InputError("is set by algorithms; remove one of them", "sweep", clash.pop())
        self.shared |= parts
        self.swept |= {key: list(listed) for key in keys}
        self.paired = keys
        if isinstance(labels := self.outline.labels or {}, Mapping):
            ours: dict[str, Any] = dict(zip(keys, ["first", "second"], strict=True))
            if named:
                ours = {key: {"name": name, "values": [*algorithms]} for key, name in ours.items()}
            self.outline.labels = ours | dict(labels)

    def _table(self, variant: str) -> dict[str, Any]:
        return {"kind": self.model, **self.shared, **self.variants[variant]}

    def _choices(self, key: str) -> list[Any]:
        """Every value of a key, from the first variant that has it."""
        for variant in self.variants:
            with contextlib.suppress(NoSuchKey):
                self._assign(variant, self._table(variant), key.split("."), found := Choices())
                return found
        raise InputError("no variant has this key, so none can list its values", "sweep", key)

    def _override(self, key: str, value: Any) -> None:
        """Set a key wherever it is in force, and stop sweeping it."""
        head, _, rest = key.partition(".")
        if head == "sweep":
            if rest == "points":
                self.swept = {k: v for k, v in self.swept.items() if not k.startswith("points.")}
            self.swept |= flatten(with_points({rest: value}, self.folder))
            return
        names = list(self.variants)
        if head == "variants":
            name = max((n for n in names if rest.startswith(f"{n}.")), key=len, default=None)
            if name is None:
                fix = suggest(key, [f"variants.{name}.{rest.partition('.')[2]}" for name in names])
                raise InputError(f"cannot set {key}, which is in no variant; {fix}")
            names, rest = [name], rest.removeprefix(f"{name}.")
        path = (rest if head == "variants" else key).split(".")
        applied, known = False, list(_OWN)
        for name in names:
            try:
                part = self._assign(name, self._table(name), path, value)[path[0]]
            except NoSuchKey as error:
                known += error.known
                continue
            own = head == "variants" or path[0] in self.variants[name]
            (self.variants[name] if own else self.shared)[path[0]] = part
            applied = True
        if not applied:
            raise InputError(f"cannot set {key}, which no variant has; {suggest(key, known)}")
        dotted = ".".join(path)
        stopped = [self.swept.pop(k) for k in (key, f"points.{key}") if k in self.swept]
        if stopped and isinstance(self.outline.labels, Mapping):
            self.outline.labels = {k: v for k, v in self.outline.labels.items() if k != key}
        for swept in (each.removeprefix("points.") for each in self.swept):
            if f"{dotted}.".startswith(f"{swept}."):
                cause = f"sweeping {swept} would undo it"
                raise InputError(f"cannot set {key}: {cause}; set sweep.{swept}")

    def _assign(self, variant: str, table: dict[str, Any], path: list[str], value: Any) -> Any:
        if path == ["kind"]:
            raise NoSuchKey
        try:
            return assign(Setup, table, path, value, self.folder)
        except InputError as error:
            raise self._placed(error, variant, {}) from None

    def _placed(self, error: InputError, variant: str, swept: dict[str, Any]) -> InputError:
        """The error, at the place in the scenario that the user must edit."""
        dotted = ".".join(map(str, error.key))
        for key, value in reversed(swept.items()):
            if f"{dotted}.".startswith(f"{key}."):
                place = ["algorithms"] if key in self.paired else ["sweep", key]
                return InputError(f"with the value {json.dumps(value)[:80]}, {error}", *place)
        if re.match(r"should be a valid (number|integer|boolean).*\(got \[", error.message):
            fix = f'to try several values, write sweep."{dotted}" = [...]'
            error = InputError(f"{error.message}; {fix}", *error.key)
        if error.key and error.key[0] in self.variants[variant]:
            return error.under("variants", variant)
        return error

    def _cells(self) -> Iterator[Cell]:
        used, known, firsts = set[str](), list[str](), dict[str, str]()
        # Whole parts first, then kinds, so that the keys inside them see what they will be.
        order = sorted(self.sweep.keys, key=lambda k: (k.count("."), not k.endswith(".kind")))
        for variant in self.variants:
            seen = set[Any]()
            for point in self.sweep.points():
                table, swept = self._table(variant), {}
                for key in order:
                    try:
                        table = self._assign(variant, table, key.split("."), point[key])
                        swept[key] = plain(point[key])
                    except NoSuchKey as error:
                        known += [] if seen else error.known
                if (place := (*swept, *map(identity, swept.values()))) in seen:
                    continue
                if not seen:
                    self._refuse_twins(variant, table, firsts)
                seen.add(place)
                used.update(swept)
                try:
                    yield Cell(variant, swept, Setup.build(table, self.folder))
                except InputError as error:
                    raise self._placed(error, variant, swept) from None
        for key in self.sweep.keys:
            if key not in used:
                raise InputError(f"no variant has this key; {suggest(key, known)}", "sweep", key)

    def _refuse_twins(self, variant: str, table: dict[str, Any], firsts: dict[str, str]) -> None:
        """Variants must not become the same by having what tells them apart swept or set."""
        other = firsts.setdefault(json.dumps(plain(table), sort_keys=True), variant)
        if self.written[other] != self.written[variant]:
            cause = "differ only in a key that is swept or set, so they would run the same thing"
            fix = "keep one of them, or leave that key to the variants"
            raise InputError(f"{other!r} and {variant!r} {cause}; {fix}", "variants")

    def study(self) -> Study:
        if (size := self.sweep.size * len(self.variants)) > MOST_CELLS:
            limit = f"{size:,} cells are above the limit of {MOST_CELLS:,}"
            raise InputError(f"{limit}; sweep fewer values, or split the study", "sweep")
        refuse_collisions(self.sweep.keys, [*RECORD_COLUMNS, *SUMMARY_COLUMNS])
        record = check_record(plain(self.outline.record))
        cells = list(self._cells())
        self._check_replaced_parts()
        longest = max(cell.setup.rounds for cell in cells)
        if isinstance(record, list) and record and record[-1] > longest:
            cause = f"round {record[-1]} is after the last, {longest}"
            raise InputError(f"{cause}; remove it", "record")
        asked = {
            "model": self.model.kind,
            "title": self.outline.title,
            "replications": self.outline.replications,
            "record": record,
            "seed": 0,
            **self.shared,
            "variants": self.variants,
            "sweep": self.swept or None,
            "labels": self.outline.labels,
            "folder": self.folder,
        }
        scenario = plain({key: value for key, value in asked.items() if value is not None})
        keys, saltelli = self.sweep.keys, self.sweep.saltelli
        study = Study(scenario, self.outline.replications, record, keys, cells, saltelli)
        if not issubclass(self.model, Ordinary):  # whose metrics are known only once it has run
            study.check_columns()
        return study

    def _check_replaced_parts(self) -> None:
        """A mistake is an error even in a top-level part that every variant replaces."""
        for name, value in self.shared.items():
            family = family_in(self.model.parameters()[name].annotation)
            is_replaced = all(name in parts for parts in self.variants.values())
            if family and is_replaced and isinstance(value, Mapping):
                with placed(name):
                    family.build(value, self.folder)


_OWN = list(Outline.parameters())


def _refuse_unknown(table: Mapping[str, Any], known: list[str], *place: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"unknown key; {suggest(key, known)}", *place, str(key))
