"""A study's cells, seen as the designs that a user chooses among."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abm.facts.experiment import ExperimentFacts, Plan
from abm.results.cell import Cell, by_world
from abm.results.stats import Estimate, estimate
from abm.results.text import cell_names, named


@dataclass(frozen=True)
class Candidate:
    """A design's `cell`, and its `null` cell if it was also run with no variant better."""

    name: str
    cell: Cell
    null: Cell | None = None

    @property
    def facts(self) -> ExperimentFacts:
        """What the model stored."""
        return self.cell.read(ExperimentFacts)

    @property
    def plan(self) -> Plan | None:
        """The looks, if they are set beforehand."""
        return self.facts.get("plan")

    @property
    def kind(self) -> str:
        """The design's kind."""
        return str(self.cell.setup["design"]["kind"])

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
        return float(np.mean([cell.summary["decided_round"].mean for cell in cells]))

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


def candidates(cells: Sequence[Cell]) -> list[Candidate]:
    """One for each cell. But where the same designs meet a winner and no winner, one for each."""
    worlds = sorted(by_world(cells), key=lambda world: not has_winner(world[0]))
    if [has_winner(world[0]) for world in worlds] == [True, False]:
        real, null = ([cell.setup | {"arms": None} for cell in world] for world in worlds)
        if real == null:
            return [Candidate(*each) for each in zip(cell_names(worlds[0]), *worlds, strict=True)]
    return [Candidate(*each) for each in named(cells)]
