"""Several cells of a study, and the ways in which they are named and grouped."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from abm.core.labels import swept_values
from abm.results.cell import Cell, T
from abm.results.text import shorten, varied

K = TypeVar("K")


class Cells(list[Cell]):
    """A list of cells. Their names have only what tells them from the others in the list."""

    def where(self, keep: Callable[[Cell], Any]) -> "Cells":
        """The cells to `keep`."""
        return Cells(filter(keep, self))

    def recording(self, metric: str) -> "Cells":
        """The cells that have a metric."""
        return self.where(lambda cell: metric in cell.metrics)

    def about(self, metric: str) -> Mapping[str, Any]:
        """A metric's `label` and `scale`."""
        return self.recording(metric)[0].metrics[metric]

    def ranked(self, metric: str) -> "Cells":
        """The cells from the lowest mean of a metric to the highest."""
        return Cells(sorted(self, key=lambda cell: cell.mean(metric)))

    def names(self, without: Collection[str] = ()) -> dict[Cell, str]:
        """Each cell's name, which leaves out these swept keys."""
        keys = dict.fromkeys(key for cell in self for key in cell.swept if key not in without)
        varying = [key for key in keys if len({repr(cell.swept.get(key)) for cell in self}) > 1]
        names = {}
        for cell in self:
            point = [cell.names.setting(k, cell.swept[k]) for k in varying if k in cell.swept]
            variant = [] if cell.variant == "default" and point else [cell.shown("variant")]
            names[cell] = ", ".join(variant + point)
        return names

    def spoken_names(self) -> dict[Cell, str]:
        """Names for a sentence, such as "greedy with sd = 2", which a list can hold."""
        names = {}
        for cell, name in self.names().items():
            variant = cell.shown("variant")
            names[cell] = shorten(name.replace(f"{variant}, ", f"{variant} with ", 1), 100)
        return names

    def named(self, keep: Callable[[Cell], Any] = bool) -> list[tuple[str, Cell]]:
        """The cells to `keep`, each after its name among all of them."""
        return [(name, cell) for cell, name in self.names().items() if keep(cell)]

    def having(self, shape: type[T]) -> list[tuple[str, Cell, T]]:
        """The name, cell and facts of each cell that stored the keys which this type requires."""
        keys = shape.__required_keys__  # type: ignore[attr-defined]
        return [(name, c, c.read(shape)) for name, c in self.named() if keys <= c.facts.keys()]

    def setting(self, key: str) -> str:
        """The values of a dotted key in the setups, such as "0.7", "5 or 10" or "5 to 1,000"."""
        values: list[Any] = [cell.setup for cell in self]
        for name in key.split("."):
            values = [table[name] for table in values if table.get(name) is not None]
        return varied(values or ["unset"])

    def varying_keys(self) -> list[str]:
        """The swept keys that take more than one value."""
        values = swept_values(cell.swept for cell in self)
        return [key for key in values if len(values[key]) > 1]

    def grouped(self, key: Callable[[Cell], K]) -> dict[K, "Cells"]:
        """The cells under each value of the key, in the order in which those first come."""
        groups: dict[K, Cells] = {}
        for cell in self:
            groups.setdefault(key(cell), Cells()).append(cell)
        return groups

    def series(self, *keys: str) -> dict[str, "Cells"]:
        """By name, the groups of cells that differ only in these swept keys."""
        return self.grouped(self.names(without=keys).__getitem__)

    def worlds(self) -> list["Cells"]:
        """The groups that meet the same worlds."""
        return list(self.grouped(lambda cell: cell.world).values())

    def contests(self) -> list["Cells"]:
        """The groups that it is fair to rank: in the same worlds and, if there are several
        variants, at the same value of each swept key that they all have."""
        several = len({cell.variant for cell in self}) > 1
        shared = set.intersection(*(set(cell.swept) for cell in self)) if several else set()
        return list(self.grouped(lambda c: repr([c.world, *map(c.swept.get, shared)])).values())
