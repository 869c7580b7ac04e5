"""One replication of an ordinary Mesa model, which runs by itself from start to end."""

import contextlib
import random
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from unittest import mock

import mesa

from abm.core.errors import InputError
from abm.core.model import release
from abm.models.ordinary.collecting import Collected, collect_apart, collections
from abm.models.ordinary.history import Restart, shorten
from abm.models.ordinary.isolation import own_generators, restored
from abm.models.ordinary.simulation import SEEDS, Simulation

T = TypeVar("T")

SIMULATOR = "simulator"  # a need: the model's events run only if its simulator is run for it


class Replication:
    """A user's model, inside `running`. `needs` has what it must be given; see `Restart`."""

    def __init__(self, model: mesa.Model, simulator: Any, needs: set[str]) -> None:
        self.model, self.round, self._needs, self._given = model, 0, needs, len(needs)
        attributes = vars(model)
        self.collectors = {n: v for n, v in attributes.items() if isinstance(v, mesa.DataCollector)}
        if not self.collectors:
            name = type(model).__name__
            raise InputError(f"{name} has no DataCollector to say what to record; give it one")
        self._counts = [0] * len(self.collectors)  # of collections, before the latest step
        self._step, self._unsure = model.step, None
        own = [each for each in [simulator, *attributes.values()] if _runs_events_of(each, model)]
        if own and not hasattr(model, "run_for"):  # from Mesa 3.5 on, `step` runs the events too
            if simulator or SIMULATOR in needs:
                self._step = lambda: own[0].run_for(1)
            elif not own[0].event_list.is_empty():
                self._unsure = own[0]

    def advance(self, until: int) -> None:
        """Step up to this round, or until the model stops."""
        while self.round < until and self.model.running:
            self._counts = [collections(each) for each in self.collectors.values()]
            self.round += 1
            self._step()
            if self._unsure and self._unsure.time == self._unsure.start_time:
                self._needs.add(SIMULATOR)
            self._unsure = None
        if len(self._needs) > self._given:  # a library may have swallowed the exception
            raise Restart

    def collected(self) -> dict[str, Collected]:
        """What each collector gathered in the latest step or, if nothing, would gather now."""
        return {
            name: Collected(each) if collections(each) > count else collect_apart(each, self.model)
            for (name, each), count in zip(self.collectors.items(), self._counts, strict=True)
        }


def _runs_events_of(value: Any, model: mesa.Model) -> bool:
    return any(c.__name__ == "Simulator" for c in type(value).__mro__) and (
        hasattr(value, "event_list") and getattr(value, "model", None) is model
    )


@contextlib.contextmanager
def running(simulation: Simulation, seed: int, needs: set[str]) -> Iterator[Replication]:
    """Make a replication's model. Any model inside it that has no seed gets one too."""
    positional, named = simulation.arguments(seed)
    takes_seed = any(name in named for name in SEEDS)
    made, more_seeds = weakref.WeakSet[mesa.Model](), random.Random(f"inner {seed}")
    unmade = {simulation.user}
    make_model, make_collector = mesa.Model.__init__, mesa.DataCollector.__init__

    def seeded(model: mesa.Model, *args: Any, **keys: Any) -> None:
        is_main = type(model) in unmade
        unmade.discard(type(model))
        has_seed = any(keys.get(name) is not None for name in SEEDS)
        if keys.get("scenario") is None and (not has_seed or (is_main and not takes_seed)):
            keys = {name: value for name, value in keys.items() if name not in SEEDS}
            keys["rng"] = seed if is_main else more_seeds.getrandbits(32)
        made.add(model)
        make_model(model, *args, **keys)

    def short(collector: mesa.DataCollector, *args: Any, **keys: Any) -> None:
        make_collector(collector, *args, **keys)
        shorten(collector, needs)

    with (
        own_generators(seed),
        mock.patch.object(mesa.Model, "__init__", seeded),
        mock.patch.object(mesa.DataCollector, "__init__", short),
    ):
        try:
            model = simulation.user(*positional, **named)
            yield Replication(model, named.get("simulator"), needs)
        finally:
            for each in list(made):
                release(each)


def replicate(
    simulation: Simulation,
    seed: int,
    needs: set[str],
    counters: list[tuple[Any, str]],
    use: Callable[[Replication], T],
) -> T:
    """`use` a replication, again from its start whenever it turns out to need more."""
    while True:
        given = len(needs)
        try:
            with restored(counters), running(simulation, seed, needs) as replication:
                try:
                    result = use(replication)
                except BaseException as error:
                    error.add_note(f"in round {replication.round}")
                    raise
            if len(needs) == given:
                return result
        except (Restart, Exception):
            if len(needs) == given:
                raise
