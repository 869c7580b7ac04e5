"""Rerun the independent simulators that the claims cite, and set them beside the claimed values."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Iterator

import numpy as np

from abm.claims.claim import CHECKS
from benchmarks import simulators
from benchmarks.harness import markdown


def run(quick: bool) -> Iterator[str]:
    """A table for each model. A claim that no simulator reruns is listed as such."""
    for module in pkgutil.iter_modules(simulators.__path__):
        rerun = importlib.import_module(f"{simulators.__name__}.{module.name}").rerun
        found, rows = dict(rerun(np.random.default_rng(1))), []
        checks = [check for check in CHECKS if check.model == module.name and not check.needs]
        for claim in (claim for check in checks for claim in check.measure()):
            if claim.known.basis != "independent simulator":
                continue
            row = [claim.text, f"{claim.known.value:g}", f"{claim.measured:.4g}"]
            if claim.text not in found:
                rows.append([*row, "not rerun", ""])
                continue
            draws = np.asarray(found[claim.text], float)
            mean, stderr = draws.mean(), draws.std(ddof=1) / len(draws) ** 0.5
            agrees = dataclasses.replace(claim, measured=mean, stderr=stderr).holds
            rows.append([*row, f"{mean:.4g} ± {stderr:.2g}", "yes" if agrees else "NO"])
        header = "Claim", "Known", "Ours", "Simulator", "Agrees with the known value"
        yield markdown(f"Claims about `{module.name}`.", header, rows)
