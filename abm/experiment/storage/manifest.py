"""What a results folder says about itself, and whether a study may continue in it."""

import dataclasses
import functools
import itertools
import platform
from collections import defaultdict
from collections.abc import Collection, Iterator
from importlib.metadata import version
from typing import Any

from abm.core.errors import InputError
from abm.core.folder import FORMAT_VERSION, PRODUCT
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.fingerprint import Fingerprints, digest, engine

_LIBRARIES = (PRODUCT, "mesa", "numpy", "scipy", "numba", "pandas", "pyarrow", "ray")


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def describe(study: Study) -> dict[str, Any]:
    """The manifest of a study that has not begun."""
    prints, cells = Fingerprints(), []
    for number, cell in enumerate(study.cells):
        setup, identity = cell.setup, prints.of(cell.setup)
        world = [identity["setup"].get(key) for key in ("rounds", "seed", *setup.world)]
        cells.append(
            {
                "id": number,
                "labels": study.labels(cell),
                "swept": cell.swept,
                "setup": setup.describe(),
                "code": identity["code"],
                "digest": digest(identity),
                "world": digest(world),
                "metrics": [metric.name for metric in setup.metrics()],
                "sections": list(setup.sections()),
                "notes": list(setup.notes()),
            }
        )
    return {
        "product": PRODUCT,
        "format_version": FORMAT_VERSION,
        "complete": False,
        "scenario": study.scenario,
        "inputs": prints.files,
        "versions": _versions(),
        "engine": engine(type(study.cells[0].setup).__module__),
        "swept": study.swept_types,
        "metrics": [dataclasses.asdict(metric) for metric in study.metrics],
        **({"saltelli": _by_key(study.saltelli)} if study.saltelli else {}),
        "cells": cells,
    }


def _by_key(points: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {key: [point[key] for point in points] for key in points[0]}


def continue_from(old: dict[str, Any], new: dict[str, Any], begun: Collection[int]) -> None:
    """Give the new manifest's cells the ids that they have in the old one.

    A study may grow by replications, variants or swept values. A cell that has `begun` to store
    records must stay as it is; the others, such as one that failed at once, may change or go.
    """
    if not begun:
        return
    before, after = old["scenario"], new["scenario"]
    for key in ("model", "record"):
        if before.get(key) != after.get(key):
            raise InputError(_change(key, before.get(key), after.get(key)))
    if before["replications"] > after["replications"]:
        raise InputError(_change("replications", before["replications"], after["replications"]))
    waiting = defaultdict(list)
    for cell in new["cells"]:
        cell["id"] = None
        waiting[cell["labels"]["variant"], cell["digest"]].append(cell)
    for stored in old["cells"]:
        alike = waiting[stored["labels"]["variant"], stored["digest"]]
        match = next((c for c in alike if c["id"] is None and _same_point(stored, c)), None)
        if match is not None:
            match["id"] = stored["id"]
        elif stored["id"] in begun:
            raise InputError(_why_not(stored, old, new))
    for name, was in old["engine"].items():
        if was != (now := new["engine"].get(name)):
            made = f"{PRODUCT} {old['versions'][PRODUCT]}"
            change = f"has gone from {was} to {now}" if name in _LIBRARIES else "has changed"
            raise InputError(f"{name} {change} since {made} wrote them, so numbers may differ")
    taken = {cell["id"] for cell in new["cells"]}
    free = (number for number in itertools.count() if number not in taken)
    for cell in new["cells"]:
        cell["id"] = next(free) if cell["id"] is None else cell["id"]


def _same_point(stored: dict[str, Any], cell: dict[str, Any]) -> bool:
    return all(cell["swept"].get(key, value) == value for key, value in stored["swept"].items())


def _why_not(stored: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> str:
    variant = stored["labels"]["variant"]
    same_variant = [cell for cell in new["cells"] if cell["labels"]["variant"] == variant]
    if not same_variant:
        return f"they include variant {variant!r}, which this scenario lacks"
    cell = next((cell for cell in same_variant if _same_point(stored, cell)), None)
    if cell is None:
        return f"they include the swept values {stored['swept']}, which this scenario lacks"
    for name, was in stored["code"].items():
        if cell["code"].get(name, was) != was:
            return f"the code of {name} has changed"
    for key, was, now in _leaves(stored["setup"], cell["setup"], ""):
        if isinstance(was, str) and isinstance(now, str) and was in old["inputs"]:
            if old["inputs"][was] != new["inputs"].get(now):
                return f"the contents of {now} have changed"
        elif was != now:
            return f"in variant {variant!r}, {_change(key, was, now)}"
    return f"variant {variant!r} has changed"


def _leaves(was: Any, now: Any, key: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(was, dict) and isinstance(now, dict):
        for name in {**was, **now}:
            yield from _leaves(was.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    else:
        yield key, was, now


def _change(key: str, was: Any, now: Any) -> str:
    shown = ["unset" if value is None else f"{value!r:.80}" for value in (was, now)]
    return f"{key} was {shown[0]} and is now {shown[1]}"
