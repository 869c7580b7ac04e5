"""A study's cells, seen as the designs that a user chooses among."""

import numpy as np

from abm.facts.experiment import ExperimentFacts
from abm.results import Cell, Cells
from abm.results.stats import Estimate, estimate


class Candidate:
    """A design's `cell`, and its `null` cell if it was also run with no variant better.

    It has a `plan` if its looks are set beforehand.
    """

    def __init__(self, name: str, cell: Cell, null: Cell | None = None) -> None:
        self.name, self.cell, self.null = name, cell, null
        self.facts = cell.read(ExperimentFacts)
        self.plan, self.kind = self.facts.get("plan"), str(cell.setup["design"]["kind"])

    @property
    def power(self) -> Estimate:
        """The share of replications that ship a variant which is better than the control."""
        return estimate(self.cell.final("shipped") - self.cell.final("false_winner"), "binary")

    @property
    def false_winners(self) -> Estimate:
        """The share that ship one which is not, in the null cell if there is one."""
        return (self.null or self.cell).summary["false_winner"]

    @property
    def days(self) -> float:
        """The mean days to a decision, with the two cells counted equally."""
        cells = self.cell, self.null or self.cell
        return float(np.mean([cell.mean("decided_round") for cell in cells]))

    @property
    def lost(self) -> Estimate:
        """The regret of the test and of what it ships."""
        return estimate(self.cell.final("test_regret") + self.cell.final("shipping_regret"))

    def when_shipped(self, metric: str) -> Estimate:
        """A metric's mean over the replications that ship a variant."""
        return estimate(np.where(self.cell.final("shipped"), self.cell.final(metric), np.nan))


def has_winner(cell: Cell) -> bool:
    """Whether some variant is, or may be, better than the control."""
    facts = cell.read(ExperimentFacts)
    return facts["uncertain"] or max(facts["lifts"]) > 0


def candidates(cells: Cells) -> list[Candidate]:
    """One for each cell. But where the same designs meet a winner and no winner, one for each."""
    worlds = sorted(cells.worlds(), key=lambda world: not has_winner(world[0]))
    if [has_winner(world[0]) for world in worlds] == [True, False]:
        real, null = ([cell.setup | {"arms": None} for cell in world] for world in worlds)
        if real == null:
            return list(map(Candidate, worlds[0].names().values(), *worlds))
    return [Candidate(*each) for each in cells.named()]
