"""A user's own process, in the scenario or in a file."""

import math
from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from abm.core.errors import InputError, suggest
from abm.core.fields import Probability, Real, check_sums_to_one
from abm.core.observed.totals import without_totals
from abm.core.shapes import check_shape
from abm.core.tables import Column, TableSource
from abm.core.tables.source import FileOrFrame
from abm.models.mdp.environments.base import Environment, Horizon
from abm.models.mdp.environments.transition_file import Transitions, read_transitions
from abm.models.mdp.process import Process, check_size

Name = Annotated[
    str, BeforeValidator(lambda name: str(name) if type(name) is int else name, str | int)
]


def _one_or_several(start: Any) -> Any:
    if isinstance(start, list | tuple | np.ndarray):
        return {str(state): chance for state, chance in enumerate(start)}
    return {start: 1} if isinstance(start, str | int) else start


def _for_each_outcome(reward: Any) -> Any:
    return reward if isinstance(reward, list | tuple | np.ndarray) else [reward]


class Table(Environment, TableSource, kind="table"):
    """Your own process: `transitions` and `rewards` as nested lists, or a file at `path`.

    The lists go by state, action and next state; rewards may leave out the last. A file has a row
    for each outcome. `start` is a state, or the probabilities of several. `terminal` states end an
    episode.
    """

    horizon: Horizon
    transitions: Annotated[list[list[list[Probability]]], Field(min_length=1)] | None = None
    rewards: (
        list[list[Annotated[list[Real], BeforeValidator(_for_each_outcome, float | list[float])]]]
        | None
    ) = None
    start: (
        Annotated[
            dict[Name, Probability], BeforeValidator(_one_or_several, str | int | dict[str, float])
        ]
        | None
    ) = None
    terminal: list[Name] = field(default_factory=list)
    path: FileOrFrame | None = None  # type: ignore[assignment]
    state: Column = "state"
    action: Column = "action"
    next_state: Column = "next_state"
    probability: Column = "probability"
    reward: Column = "reward"

    def tabulate(self) -> tuple[Process, int]:
        self._notes: list[str] = []
        states, actions, outcomes = self._from_file() if self.path else self._from_lists()
        self._names = {"states": states, "actions": actions}
        number = {name: state for state, name in enumerate(states)}
        for key, names in ("start", self.start or ()), ("terminal", self.terminal):
            for name in names:
                if name not in number:
                    raise InputError(f"there is no state {name!r}; {suggest(name, number)}", key)
        start = np.array([(self.start or {"0": 1}).get(name, 0) for name in states])
        check_sums_to_one(math.fsum(start), "start")
        ends = [number[name] for name in self.terminal]
        if outcomes[3, np.isin(outcomes[0] // len(actions), ends)].any():
            fix = "put a reward for ending there on the moves that enter it"
            self._notes.append(f"A terminal state pays nothing, whatever its rewards say; {fix}.")
        return Process.of(start, len(actions), outcomes, ends), self.horizon

    def _from_file(self) -> Transitions:
        if self.transitions or self.rewards:
            raise InputError("give either this, or transitions and rewards", "path")
        if not self.start:
            raise InputError("is missing; name the state in which episodes begin", "start")
        columns = self.state, self.action, self.next_state, self.probability, self.reward
        table = without_totals(self.read(*columns), [self.state], [])
        self._notes += table.notes
        return read_transitions(table, columns, self.terminal)

    def _from_lists(self) -> Transitions:
        if self.transitions is None or self.rewards is None:
            key = "transitions" if self.transitions is None else "rewards"
            raise InputError("is missing; give transitions and rewards, or a file's path", key)
        states, actions = len(self.transitions), max(1, len(self.transitions[0]))
        check_size(states, actions, "transitions")
        sizes = {"states": states, "actions": actions, "next states": states}
        paid = [[each * states if len(each) == 1 else each for each in row] for row in self.rewards]
        check_shape(self.transitions, sizes, "transitions")
        check_shape(paid, sizes, "rewards")
        chances, rewards = np.reshape([self.transitions, paid], (2, -1, states))
        for pair, total in enumerate(chances.sum(axis=1)):
            if str(pair // actions) not in self.terminal:
                check_sums_to_one(total, "transitions", *divmod(pair, actions))
        where, names = np.nonzero(chances), list(map(str, range(max(states, actions))))
        return names[:states], names[:actions], np.array([*where, chances[where], rewards[where]])

    def facts(self) -> dict[str, Any]:
        return self._names

    def notes(self) -> Sequence[str]:
        return self._notes
