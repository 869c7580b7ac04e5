"""The state outside a model that one replication must not hand to the next, or to the caller."""

import contextlib
import gc
import random
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import mesa
import numpy as np
from numpy.random import mtrand

from abm.core.projects import is_users


@contextlib.contextmanager
def own_generators(seed: int) -> Iterator[None]:
    """Seed the global generators, from which many models draw, and put the caller's back after."""
    python, bits = random.getstate(), mtrand.get_bit_generator()
    state = mtrand.get_state(legacy=False)  # it has a normal draw in reserve, besides the bits
    random.seed(f"global {seed}")
    mtrand.set_bit_generator(np.random.MT19937(seed))
    try:
        yield
    finally:
        random.setstate(python)
        mtrand.set_bit_generator(bits)
        mtrand.set_state(state)


@contextlib.contextmanager
def own_garbage() -> Iterator[None]:
    """Have the cycle collector look only at what is made in this block, so that it is quick."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(5000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


@contextlib.contextmanager
def unchanged(model: mesa.Model) -> Iterator[None]:
    """Undo what reporters do to a model's attributes, and take back their random draws."""
    attributes, numpys = dict(vars(model)), mtrand.get_state(legacy=False)
    pythons = [(each, each.getstate()) for each in (random, model.random)]
    bits = getattr(model.rng, "bit_generator", None)
    state = bits and bits.state
    yield
    vars(model).clear()
    vars(model).update(attributes)
    mtrand.set_state(numpys)
    for generator, before in pythons:
        generator.setstate(before)
    if bits:
        bits.state = state


def counters(model: type) -> list[tuple[Any, str]]:
    """The numbers that are kept on the user's classes and modules which this class can reach."""
    found, seen, waiting = [], set(), list[Any]([model])
    while waiting:
        item = waiting.pop()
        if isinstance(item, FunctionType) and is_users(item.__module__):
            owner = space = item.__globals__
        elif isinstance(item, ModuleType) and is_users(item.__name__):
            owner = space = vars(item)
        elif isinstance(item, type) and is_users(item.__module__):
            owner, space = item, {**vars(item), **{f"{i}": b for i, b in enumerate(item.__bases__)}}  # type: ignore[assignment]
        else:
            continue
        if id(owner) not in seen:
            seen.add(id(owner))
            waiting += space.values()
            found += [(owner, name) for name, value in space.items() if type(value) in (int, float)]
    return found


@contextlib.contextmanager
def restored(places: list[tuple[Any, str]]) -> Iterator[None]:
    """Put these `counters` back, so that each replication finds them as a new process would."""

    def value(owner: Any, name: str) -> Any:
        return (owner if isinstance(owner, dict) else vars(owner)).get(name)

    before = [value(*place) for place in places]
    try:
        yield
    finally:
        for (owner, name), number in zip(places, before, strict=True):
            if isinstance(owner, dict):
                owner[name] = number
            elif value(owner, name) is not number:
                setattr(owner, name, number)
