"""Reading what a model's own `DataCollector` has gathered."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import mesa

from abm.models.ordinary.history import entries, last
from abm.models.ordinary.isolation import unchanged

Rows = list[tuple[Any, ...]]  # Mesa's: the step, the agent's id, and each reporter's value


class Collected:
    """One collection: the model reporters' values, and the rows of each group of agents.

    A group is all the agents, named "", or those of one type. It has its reporters' names too.
    """

    def __init__(self, collector: mesa.DataCollector) -> None:
        self.values = {str(name): last(each) for name, each in collector.model_vars.items()}
        self.groups: dict[str, tuple[list[str], Rows]] = {}
        if collector.agent_reporters:
            self.groups[""] = [*map(str, collector.agent_reporters)], last(collector._agent_records)
        for kind, reporters in collector.agenttype_reporters.items():
            rows = last(collector._agenttype_records)[kind]
            self.groups[kind.__name__] = [*map(str, reporters)], rows

    def columns(self) -> Iterator[tuple[str, list[Any]]]:
        """Each reporter's values, under the name of their mean."""
        for name, value in self.values.items():
            yield name, [value]
        for group, (names, rows) in self.groups.items():
            prefix = f"mean {group}".strip()
            for column, name in enumerate(names, 2):
                yield f"{prefix} {name}", [row[column] for row in rows]


def mean(values: list[Any]) -> float | None:
    """The mean without None and NaN, as pandas takes it. It is None if some value is no number."""
    present = [value for value in values if value is not None]
    try:
        if math.isnan(total := math.fsum(present)):
            total = math.fsum(present := [value for value in present if not math.isnan(value)])
    except TypeError:
        return None
    except (OverflowError, ValueError):  # as for infinities of both signs
        total = sum(map(float, present))
    return total / len(present) if present else math.nan


def collections(collector: mesa.DataCollector) -> int:
    """A count that grows whenever the collector collects."""
    for history in collector.model_vars.values():
        return entries(history)
    return entries(collector._agent_records) + entries(collector._agenttype_records)


def collect_apart(collector: mesa.DataCollector, model: mesa.Model) -> Collected:
    """Collect as Mesa does, but leave the model and its collector as they were."""
    spare = copy.copy(collector)
    spare.model_vars = {name: [] for name in collector.model_vars}
    spare._agent_records, spare._agenttype_records, spare._collection_steps = {}, {}, []
    with unchanged(model):
        spare.collect(model)
    return Collected(spare)
