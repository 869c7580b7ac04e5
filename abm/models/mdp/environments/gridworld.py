"""A world of squares, drawn as text."""

from dataclasses import field
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from abm.core.errors import InputError
from abm.core.fields import Probability, Real
from abm.core.shapes import check_shape
from abm.models.mdp.environments.base import Environment, Horizon
from abm.models.mdp.process import Process, check_size

MOVES = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
_LEGEND = "use S for a start, G for a goal, H for a hole, # for a wall, and . or F for floor"


def _lines(value: Any) -> Any:
    return value.strip().splitlines() if isinstance(value, str) else value


class Gridworld(Environment, kind="gridworld"):
    """Walk a `map` of S (start), G (goal), H (hole), # (wall) and . (floor).

    A move goes sideways with probability `slip`, and pays `step_reward`. Entering a goal or a hole
    adds its reward and ends the episode. Actions 0 to 3 are left, down, right and up.
    """

    map: Annotated[list[str], BeforeValidator(_lines, str | list[str]), Field(min_length=1)] = (
        field(default_factory=lambda: ["S...", ".H.H", "...H", "H..G"])
    )
    slip: Probability = 0.0
    goal_reward: Real = 1.0
    hole_reward: Real = 0.0
    step_reward: Real = 0.0
    horizon: Horizon = 100

    def _rows(self) -> list[str]:
        rows = ["".join(row.split()) for row in self.map]
        check_size(sum(map(len, rows)), len(MOVES), "map")
        for index, row in enumerate(rows):
            if unknown := set(row) - set("SGH#.F"):
                cause = f"{min(unknown)!r} is not a kind of square"
                raise InputError(f"{cause}; {_LEGEND}", "map", index)
            check_shape(row, {"squares in the first row": len(rows[0])}, "map", index)
        if not any("S" in row for row in rows):
            raise InputError("has no start; put an S on it", "map")
        return rows

    def tabulate(self) -> tuple[Process, int]:
        grid = np.array([list(row) for row in self._rows()])
        rows, columns = np.nonzero(grid != "#")
        squares, state = grid[rows, columns], np.arange(len(rows))
        numbers = np.full(np.add(grid.shape, 1), -1)  # the extra row and column are the edge
        numbers[rows, columns] = state
        ends = np.flatnonzero((squares == "G") | (squares == "H"))
        prize = self.goal_reward * (squares == "G") + self.hole_reward * (squares == "H")
        moves, outcomes = list(MOVES.values()), []
        for action in range(4):
            for turn, chance in (-1, self.slip / 2), (0, 1 - self.slip), (1, self.slip / 2):
                down, right = moves[(action + turn) % 4]
                reached = numbers[rows + down, columns + right]
                reached = np.where(reached < 0, state, reached)
                reward = self.step_reward + prize[reached]
                outcomes.append([4 * state + action, reached, np.full(len(state), chance), reward])
        return Process.of(squares == "S", 4, np.hstack(outcomes), ends), self.horizon

    def facts(self) -> dict[str, Any]:
        return {"actions": list(MOVES), "grid": self._rows()}
