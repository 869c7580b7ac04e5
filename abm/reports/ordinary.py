"""The report on an ordinary Mesa model."""

from abm.results import Cells
from abm.results.blocks import Opening, opening


@opening("mesa")
def begin(cells: Cells) -> Opening:
    """The model's name, since nothing else is known of it."""
    name = cells.setting("simulation.kind").rpartition(":")[2]
    return Opening(setup=f"The Mesa model {name} runs for {cells.setting('rounds')} steps.")
