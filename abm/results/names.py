"""What figures and tables call metrics, variants, swept keys and swept values."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from abm.core.labels import Label, read_labels, swept_values
from abm.results.text import shorten, swept_value

LONGEST = 44  # characters in a swept value's name


def toml_value(value: Any) -> str:
    """A plain value in TOML, on one line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def toml_key(name: str) -> str:
    """A key, in quotes if it needs them."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_pairs(table: Mapping[str, Any]) -> list[str]:
    """A line for each key that has a value."""
    return [f"{toml_key(k)} = {toml_value(v)}" for k, v in table.items() if v is not None]


def _leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(inner, (*path, step))


def short_names(values: Sequence[Any]) -> list[str]:
    """A name of its own for each value. Long tables and lists go by what differs between them.

    >>> even = {"kind": "beta", "a": 2, "b": 2}
    >>> short_names([[{"kind": "beta", "a": a, "b": 2}, even] for a in (6, 12)])
    ['a=6', 'a=12']
    """
    names = [swept_value(value) for value in values]
    if all(isinstance(value, float) for value in values):
        for digits in range(3, 18):  # only long decimals, such as a range's, are rounded
            rounded = (x if float(f"{x:.6g}") == x else float(f"{x:.{digits}g}") for x in values)
            names = [repr(x).removesuffix(".0") for x in rounded]
            if len(set(names)) == len(names):
                break
        return names
    if max(map(len, names)) > 24 and len(values) > 1:
        tables = [dict(_leaves(value)) for value in values]
        shared = set.intersection(*({*table.items()} for table in tables))
        brief = [
            ", ".join(
                f"{path[-1]}=" * (path != () and path[-1] != "kind") + swept_value(leaf)
                for path, leaf in table.items()
                if (path, leaf) not in shared
            )
            for table in tables
        ]
        if len(set(brief)) == len(brief) and all(0 < len(name) <= LONGEST for name in brief):
            names = min(names, brief, key=lambda each: max(map(len, each)))
    names = [shorten(name, LONGEST) for name in names]
    return names if len(set(names)) == len(names) else [f"#{n} {x}" for n, x in enumerate(names, 1)]


class Names:
    """A study's names: the user's `labels` where there are any, and otherwise short ones."""

    def __init__(self, manifest: Mapping[str, Any], *labels: Mapping[str, Any]) -> None:
        self._manifest, self._given = manifest, labels
        self._swept = swept_values(cell["swept"] for cell in manifest["cells"])
        self._values: dict[str, dict[str, str]] = {}
        self._labels: dict[str, Label] = {}
        metrics = [metric["name"] for metric in manifest["metrics"]]
        known = dict.fromkeys(["round", *manifest["scenario"]["variants"], *metrics], 0)
        known |= {key: len(values) for key, values in self._swept.items()}
        for table in labels:
            for key, new in read_labels(table, known).items():
                old = self._labels.get(key, new)
                self._labels[key] = Label(new.name or old.name, new.values or old.values)

    def with_labels(self, labels: Mapping[str, Any]) -> "Names":
        """These names, with more labels that take precedence."""
        return Names(self._manifest, *self._given, labels)

    def of(self, name: str, default: str | None = None) -> str:
        """The label of a metric, a variant or a swept key."""
        return self._labels.get(name, Label(None, None)).name or default or name

    def metrics(self, metrics: Iterable[Mapping[str, str]]) -> dict[str, Mapping[str, str]]:
        """These metrics' descriptions by name, with the user's labels."""
        return {m["name"]: {**m, "label": self.of(m["name"], m["label"])} for m in metrics}

    def brief(self, key: str) -> str:
        """A swept key's label, or else its last part if that tells it from the others."""
        last = key.rpartition(".")[2]
        alike = [other for other in self._swept if other.rpartition(".")[2] == last]
        return self.of(key, key if len(alike) > 1 or last.isdecimal() else last)

    def has_values(self, key: str) -> bool:
        """Whether the user has named this key's values."""
        return key in self._labels and self._labels[key].values is not None

    def value(self, key: str, value: Any) -> str:
        """The name of one of a swept key's values."""
        if key not in self._values:
            values = self._swept[key]
            own = self._labels.get(key, Label(None, None)).values
            names = own or short_names(list(values.values()))
            self._values[key] = dict(zip(values, names, strict=True))
        return self._values[key][repr(value)]

    def values(self, key: str) -> list[str]:
        """The names of all of a swept key's values, in order."""
        return [self.value(key, value) for value in self._swept[key].values()]

    def setting(self, key: str, value: Any) -> str:
        """A key at a value, as in "sd = 2"."""
        name = self.value(key, value)
        return f"{self.brief(key)}{': ' if '=' in name else ' = '}{name}"
