"""Names that a user gives to metrics, variants, swept keys and swept values, for display."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from abm.core.errors import InputError, suggest


class Label(NamedTuple):
    """What to call something and, if it is a swept key, each of its values in order."""

    name: str | None
    values: list[str] | None


def swept_values(points: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Each swept key's distinct values in order, by their `repr`."""
    found: dict[str, dict[str, Any]] = {}
    for point in points:
        for key, value in point.items():
            found.setdefault(key, {})[repr(value)] = value
    return found


def read_labels(table: Any, known: Mapping[str, int]) -> dict[str, Label]:
    """Check a `labels` table. `known` has all that may be labelled, and how many values each has.

    >>> read_labels({"arms": {"sd": ["calm", "noisy"]}}, {"arms.sd": 2})
    {'arms.sd': Label(name=None, values=['calm', 'noisy'])}
    """
    if not isinstance(table, Mapping):
        raise InputError('should be a table such as { regret = "Clicks lost" }', "labels")
    found = {}
    for key, given in _dotted(table, known):
        if key not in known:
            fix = suggest(key, known)
            raise InputError(f"the study has nothing named {key!r}; {fix}", "labels")
        match given:
            case str():
                found[key] = Label(given, None)
            case [*values]:
                found[key] = Label(None, list(map(str, values)))
            case {"name": str(name), "values": [*values], **rest} if not rest:
                found[key] = Label(name, list(map(str, values)))
            case _:
                forms = 'a name, a list of names for its values, or { name = "…", values = […] }'
                raise InputError(f"should be {forms}", "labels", key)
        names = found[key].values
        if names is not None and not len(set(names)) == len(names) == known[key]:
            fix = f"give {known[key]:,} different names, one for each swept value"
            raise InputError(fix if known[key] else "is not swept; give one name", "labels", key)
    shown = Counter(found[key].name or key if key in found else key for key in known)
    for key, label in found.items():
        if label.name and shown[label.name] > 1:
            raise InputError(f"{label.name!r} names something else too; change one", "labels", key)
    return found


def _dotted(table: Mapping[str, Any], known: Mapping[str, int]) -> Iterator[tuple[str, Any]]:
    """TOML reads a dotted key that has no quotes as nested tables."""
    for key, given in table.items():
        if isinstance(given, Mapping) and key not in known:
            yield from _dotted({f"{key}.{name}": each for name, each in given.items()}, known)
        else:
            yield key, given
