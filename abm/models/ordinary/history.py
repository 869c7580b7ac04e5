"""Keeping only the latest entry of a `DataCollector`'s history, unless the model reads the rest."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NoReturn

import mesa

KINDS = ("model_vars", "_agent_records", "_agenttype_records", "_collection_steps", "tables")
WHOLE_ROWS = "rows"  # a need: the agents' rows are read for more than their means


class Restart(BaseException):
    """The model needs something that it was not given, and must be run again from its start."""


class Latest:
    """Stands in for a list or a dict, and holds its last entry alone.

    Any use that needs more adds `kind` to `needs`, and raises `Restart`. So a model either never
    notices, or runs with its whole history.
    """

    def __init__(self, kind: str, needs: set[str]) -> None:
        self._kind, self._needs = kind, needs
        self.entries, self._key, self.last = 0, None, None

    def append(self, value: Any) -> None:
        """Add an entry, as to a list."""
        self.entries, self._key, self.last = self.entries + 1, -1, value  # type: ignore[assignment]

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._kind not in ("_agent_records", "_agenttype_records"):
            self._restart()
        self.entries, self._key, self.last = self.entries + 1, key, value

    def __getitem__(self, key: Any) -> Any:
        readable = self.entries and key == self._key and self._kind != "_agent_records"
        return self.last if readable else self._restart()

    def _restart(self, *args: Any) -> NoReturn:
        self._needs.add(self._kind)
        raise Restart("a run keeps only a collector's latest entry; read the results' records")

    __len__ = __iter__ = __getattr__ = __reduce_ex__ = __repr__ = _restart
    __eq__ = __add__ = __radd__ = __delitem__ = _restart


def shorten(collector: mesa.DataCollector, needs: set[str]) -> None:
    """Give a new collector a `Latest` for each kind of history that is not among the `needs`."""
    for kind in KINDS:
        if kind in needs or not hasattr(collector, kind):
            continue
        if kind == "model_vars":
            collector.model_vars = {name: Latest(kind, needs) for name in collector.model_vars}
        elif kind == "tables":
            for table in collector.tables.values():
                table.update({column: Latest(kind, needs) for column in table})
        else:
            setattr(collector, kind, Latest(kind, needs))
    if type(collector) is mesa.DataCollector and not needs & {"_agent_records", WHOLE_ROWS}:
        collector._record_agents = functools.partial(_bare_rows, collector)


def _bare_rows(collector: mesa.DataCollector, model: mesa.Model) -> Iterator[tuple[Any, ...]]:
    """Mesa's rows, without the steps and ids. Its reporters are called in the same order."""
    agents, nothing = list(model.agents), itertools.repeat(None)
    columns = (map(reporter, agents) for reporter in collector.agent_reporters.values())
    return zip(nothing, nothing, *columns, strict=False)


def entries(history: Any) -> int:
    """How many entries a list, a dict or a `Latest` has been given."""
    return history.entries if type(history) is Latest else len(history)


def last(history: Any) -> Any:
    """The latest of them."""
    if type(history) is Latest:
        return history.last
    return history[next(reversed(history)) if isinstance(history, dict) else -1]
