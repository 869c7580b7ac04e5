"""Gymnasium's environments that publish their transitions, which its toy-text ones do."""

import functools
import json
import warnings
from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from abm.core.errors import InputError, placed
from abm.core.fields import check_sums_to_one
from abm.core.parts import plain
from abm.models.mdp.environments.base import Environment, Horizon
from abm.models.mdp.environments.gridworld import MOVES
from abm.models.mdp.process import Process, check_size


class ToyText(Environment, kind="gymnasium"):
    """The table of Gymnasium's environment `id`, made with `options`. Needs the gymnasium extra.

    `horizon` is by default the environment's own time limit.
    """

    id: str
    options: dict[str, Any] = field(default_factory=dict)
    horizon: Horizon | None = None

    def tabulate(self) -> tuple[Process, int]:
        process, spec, self._facts = _load(self.id, json.dumps(plain(self.options)))
        self._used = spec.id
        if not (steps := self.horizon or spec.max_episode_steps):
            raise InputError(f"is missing, and {self.id} has no time limit; add it", "horizon")
        return process, steps

    def notes(self) -> Sequence[str]:
        return [] if self.id.endswith(self._used) else [f"{self.id} was taken as {self._used}."]

    def facts(self) -> dict[str, Any]:
        return self._facts


@functools.lru_cache(maxsize=8)
def _load(name: str, options: str) -> tuple[Process, Any, dict[str, Any]]:
    try:
        import gymnasium
        from gymnasium.envs.toy_text import FrozenLakeEnv
    except ImportError:
        fix = "pip install 'incentive-lab[gymnasium]'"
        raise InputError(f"Gymnasium is not installed; {fix}", "kind") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # of versions; a note names the one used
            made, again = (gymnasium.make(name, **json.loads(options)) for _ in range(2))
    except Exception as error:  # a constructor may raise anything
        key = "options" if name in gymnasium.registry and options != "{}" else "id"
        cause = str(error).partition(" was raised from")[0].strip().partition("\n")[0]
        raise InputError(f"Gymnasium cannot make {name}: {cause:.200}", key) from None
    world: Any = made.unwrapped
    if not hasattr(world, "P") or not hasattr(world, "initial_state_distrib"):
        fix = "use one that has, such as FrozenLake-v1, or the kind table"
        raise InputError(f"{name} has no transition table; {fix}", "id")
    check_size(len(world.P), len(world.P[0]), "id")
    if getattr(world, "fickle_passenger", False):
        cause = "a fickle passenger's moves are not in the transition table"
        raise InputError(f"{cause}; remove this option", "options", "fickle_passenger")
    if vars(again.unwrapped)["P"] != world.P:
        raise InputError("these make a new random world each time; give its map as desc", "options")
    facts = {}
    if isinstance(world, FrozenLakeEnv):
        facts = {
            "actions": list(MOVES),
            "grid": ["".join(row) for row in np.asarray(world.desc, str)],
        }
    with placed("id"):
        process = _process(world.P, world.initial_state_distrib)
    return process, made.spec, facts


def _process(table: Any, start: Any) -> Process:
    """An outcome that ends the episode, in a state that could go on, leads to one more state."""
    states, actions = len(table), len(table[0])
    pair, chance, following, reward, ends = np.transpose(
        [
            (state * actions + action, *outcome)
            for state in range(states)
            for action in range(actions)
            for outcome in table[state][action]
        ]
    )
    totals = np.bincount(pair.astype(int), chance, states * actions)
    if chance.min() < 0:
        raise InputError("its table has a negative probability; check the options")
    check_sums_to_one(totals[np.argmax(np.abs(totals - 1))])
    process = Process.of(start, actions, [pair, following, chance, reward])
    cut_short = (ends > 0) & ~process.terminal[following.astype(int)]
    if not cut_short.any():
        return process
    outcomes = pair, np.where(cut_short, states, following), chance, reward
    return Process.of(np.append(start, 0), actions, outcomes, [states])
