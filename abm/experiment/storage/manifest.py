"""What a results folder says about itself."""

import dataclasses
from typing import Any

from abm.core.folder import FORMAT_VERSION, PRODUCT
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.fingerprint import Fingerprints, digest, engine, portable
from abm.models.ordinary import Ordinary


def describe(study: Study) -> dict[str, Any]:
    """The manifest of a study that has not begun."""
    prints, cells = Fingerprints(), []
    for number, cell in enumerate(study.cells):
        setup, table, code = cell.setup, cell.setup.describe(), prints.of(cell.setup)
        world = [portable(table.get(key), prints.files) for key in ("rounds", "seed", *setup.world)]
        tables = setup.kept_tables() if isinstance(setup, Ordinary) else []
        cells.append(
            {
                "id": number,
                "labels": study.labels(cell),
                "swept": cell.swept,
                "setup": table,
                "code": code,
                "world": digest(world),
                "metrics": [metric.name for metric in setup.metrics()],
                "sections": list(setup.sections()),
                "notes": list(setup.notes()),
                **({"tables": tables} if tables else {}),
            }
        )
    return {
        "product": PRODUCT,
        "format_version": FORMAT_VERSION,
        "complete": False,
        "scenario": study.scenario,
        "inputs": prints.files,
        "versions": prints.versions(),
        "engine": engine(),
        "earlier_versions": [],
        "swept": study.swept_types,
        "metrics": [dataclasses.asdict(metric) for metric in study.metrics],
        **({"saltelli": study.saltelli} if study.saltelli else {}),
        "cells": cells,
    }


def version_changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """How our code and the libraries differ between two manifests, in words."""
    pairs = [(name, was, new["versions"].get(name, was)) for name, was in old["versions"].items()]
    changes = [f"{name} has gone from {was} to {now}" for name, was, now in pairs if was != now]
    return changes or [f"the code of {PRODUCT} has changed"] * (old["engine"] != new["engine"])
