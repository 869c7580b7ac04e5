"""The report on an ordinary Mesa model."""

from collections.abc import Sequence

from abm.results.answers import setting
from abm.results.blocks import Opening, opening
from abm.results.cell import Cell


@opening("mesa")
def begin(cells: Sequence[Cell]) -> Opening:
    """The model's name, since nothing else is known of it."""
    name = setting(cells, "simulation.kind").rpartition(":")[2]
    return Opening(setup=f"The Mesa model {name} runs for {setting(cells, 'rounds')} steps.")
