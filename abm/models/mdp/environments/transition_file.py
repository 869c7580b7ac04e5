"""Reading a file that has a row for each outcome of an action."""

import re
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError, suggest
from abm.core.fields import LARGEST, check_sums_to_one
from abm.core.observed.money import amounts
from abm.core.tables import Table
from abm.models.mdp.process import check_size

#: The names of states and actions, and the outcomes as `Process.of` takes them.
Transitions = tuple[list[str], list[str], Array]


def _natural(name: str) -> tuple[list[str], str]:
    """Sorts s2 before s10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name


def _numbered(table: Table, *columns: str | int) -> tuple[list[str], list[Array]]:
    """The columns' labels in an order that does not depend on the rows', and their numbers."""
    found = [table.labels(column) for column in columns]
    names = sorted({name for labels, _ in found for name in labels}, key=_natural)
    number = {name: index for index, name in enumerate(names)}
    return names, [np.array([number[name] for name in labels])[codes] for labels, codes in found]


def read_transitions(
    table: Table, columns: Sequence[str | int], terminal: Sequence[str]
) -> Transitions:
    """Check that every action in every state but the `terminal` ones has its whole distribution."""
    states, (state, following) = _numbered(table, columns[0], columns[2])
    actions, (action,) = _numbered(table, columns[1])
    check_size(len(states), len(actions), "path")
    chance, reward = table.numbers(columns[3]), amounts(table, columns[4])
    for row in np.flatnonzero((chance < 0) | (chance > 1))[:1]:
        raise table.error(row, f"{chance[row]:g} is not a probability; give a number from 0 to 1")
    for row in np.flatnonzero(np.abs(reward) > LARGEST)[:1]:
        raise table.error(row, f"the reward is beyond the limit of {LARGEST:g}; use larger units")
    goes_on = ~np.isin(states, terminal)
    for row in np.flatnonzero(goes_on[following] & ~np.isin(following, state))[:1]:
        name = states[following[row]]
        known = suggest(name, [states[s] for s in np.unique(state)])
        raise table.error(row, f"no row starts from {name!r}; list it under terminal, or {known}")
    pair = state * len(actions) + action
    pairs, first, index = np.unique(pair, return_index=True, return_inverse=True)
    choices = np.bincount(pairs // len(actions), minlength=len(states))
    for s in np.flatnonzero(goes_on & (choices < len(actions)))[:1]:
        missing = actions[np.setdiff1d(np.arange(len(actions)), action[state == s])[0]]
        fix = "every state needs every action, so add its rows, or check the spelling"
        raise InputError(f"{table.path.name}: state {states[s]!r} has no action {missing!r}; {fix}")
    for row, total in zip(first.tolist(), np.bincount(index, chance).tolist(), strict=True):
        try:
            check_sums_to_one(total if goes_on[state[row]] else 1)
        except InputError as error:
            whose = f"the probabilities of {actions[action[row]]!r} in state {states[state[row]]!r}"
            raise table.error(row, f"{whose}: {error}") from None
    return states, actions, np.array([pair, following, chance, reward])
