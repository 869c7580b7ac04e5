"""Checking that a rule keeps the promises on which runs rest."""

from typing import Any

import numpy as np

import abm.models  # noqa: F401  (registers every kind)
from abm.core.errors import InputError, RunError
from abm.core.parts import Part
from abm.core.setup import Setup
from abm.experiment.running.batch import Played, play
from abm.experiment.scenarios.code import activate
from abm.experiment.scenarios.keys import family_in
from abm.experiment.scenarios.sources import read_toml, shipped
from abm.experiment.workers.transport import pack

MOST_ROUNDS = 20_000  # that are recorded, and that a class is tried for in a starter scenario


def check_setup(setup: Setup, replications: int = 16) -> Played:
    """Play a setup twice, in batches of 1, 7 and all, and see that it can be sent to workers.

    Raises `RunError` unless records and traces are the same bits each time.
    """
    pack(setup)  # unpacking it here would overwrite the user's own classes with copies
    activate(setup)
    everything = range(replications)
    every = -(-setup.rounds // MOST_ROUNDS)
    whole = play(setup, everything, every)
    shared = "its copies must not share state, such as a class attribute or a global"
    trials = [
        (everything[:7], f"in a second run; draw random numbers only from rng, and {shared}"),
        (everything[:1], f"when it runs alone; {shared}"),
        (everything[2:3], f"when it runs alone; {shared}"),
        (everything[-7:], f"in another batch; {shared}"),
    ]
    for span, when in trials:
        part, rows = (
            play(setup, span, every),
            slice(span.start * len(whole.rounds), span.stop * len(whole.rounds)),
        )
        pairs = [(name, mine, whole.records[name][rows]) for name, mine in part.records.items()]
        for name in part.traces.keys() - {"round"}:
            pairs.append((name, part.traces[name], whole.traces[name][..., span.start : span.stop]))
        for name, mine, expected in pairs:
            if not np.array_equal(mine, expected, equal_nan=True):
                raise RunError(f"the same seed gives another {name} {when}")
    return whole


def scenario_for(rule: type) -> dict[str, Any]:
    """The starter scenario of the model that takes this class, with the class in it."""
    for name, model in Setup.kinds.items():
        for part, field in model.parameters().items():
            family, starter = family_in(field.annotation), shipped().get(f"start_{name}")
            if family and starter and _takes(family, rule):
                table = read_toml(starter)
                table["rounds"] = min(table["rounds"], MOST_ROUNDS)
                table |= {part: rule, "folder": starter.parent}
                return {k: v for k, v in table.items() if k not in ("variants", "sweep")}
    raise InputError(f"no model takes a class like {rule.__name__}; give a scenario that uses it")


def _takes(family: type[Part], rule: type) -> bool:
    if issubclass(rule, Part):
        return issubclass(rule, family)
    return any(each.suits(rule) for each in family.adapters)
