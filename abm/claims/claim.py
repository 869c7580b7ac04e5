"""A known result beside our measurement of it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import abm
from abm.experiment.scenarios.reading import read_study
from abm.results.cell import Cell
from abm.results.stats import Estimate

SIGMAS = 4  # a correct product misses by this many standard errors once in 16,000 seeds

Relation = Literal["equals", "at most", "at least"]


@dataclass(frozen=True)
class Known:
    """A value from outside the product, with its own standard error or rounding, if any."""

    value: float
    basis: Literal["literature", "exact theory", "independent simulator"]
    source: str
    stderr: float = 0.0
    rounding: float = 1e-9

    def claim(self, text: str, found: Estimate | float, relation: Relation = "equals") -> "Claim":
        """The claim that what the product found, by simulation or exactly, is this value."""
        mean, stderr = found[:2] if isinstance(found, Estimate) else (found, 0)
        return Claim(text, self, float(mean), float(stderr), relation)


@dataclass(frozen=True)
class Claim:
    """`measured` should equal the known value or, for a bound, be "at most" or "at least" it."""

    text: str
    known: Known
    measured: float
    stderr: float = 0.0
    relation: Relation = "equals"

    @property
    def holds(self) -> bool:
        """Whether the two agree, to within their sampling errors and rounding."""
        slack = SIGMAS * math.hypot(self.stderr, self.known.stderr) + self.known.rounding
        excess = self.measured - self.known.value
        misses = {"equals": abs(excess), "at most": excess, "at least": -excess}
        return misses[self.relation] <= slack


@dataclass(frozen=True)
class Check:
    """A function that measures some claims about a model, and any optional package it `needs`."""

    model: str
    measure: Callable[[], Iterable[Claim]]
    needs: str | None = None


CHECKS: list[Check] = []


def check(model: str, needs: str | None = None) -> Callable[[Callable[[], Iterable[Claim]]], Check]:
    """Register a check. `abm reproduce` runs it, and so do the tests."""

    def register(measure: Callable[[], Iterable[Claim]]) -> Check:
        CHECKS.append(Check(model, measure, needs))
        return CHECKS[-1]

    return register


def exact(value: float, source: str, rounding: float = 1e-9) -> Known:
    """A value from exact theory."""
    return Known(value, "exact theory", source, 0, rounding)


def simulated(value: float, source: str, stderr: float = 0, rounding: float = 1e-9) -> Known:
    """A value from an independent simulator."""
    return Known(value, "independent simulator", source, stderr, rounding)


def study(model: str, rounds: int, replications: int = 100, **keys: Any) -> dict[str, Any]:
    """A scenario."""
    return {"model": model, "rounds": rounds, "replications": replications, **keys}


def run(scenario: Mapping[str, Any]) -> list[Cell]:
    """A scenario's cells, by default with seed 1 and only their last round."""
    return abm.run({"seed": 1, "record": [], **scenario}, workers=1).cells


def simulate(scenario: Mapping[str, Any]) -> Mapping[str, Estimate]:
    """Each metric's mean in the last round of a one-cell scenario."""
    return run(scenario)[0].summary


def facts(scenario: Mapping[str, Any]) -> Mapping[str, Any]:
    """What a one-cell scenario's model works out before it is played."""
    return read_study(scenario, {}).cells[0].setup.prepared().facts()
