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

Basis = Literal["literature", "exact theory", "independent simulator"]


@dataclass(frozen=True)
class Known:
    """A value from outside the product, with its own standard error or rounding, if any."""

    value: float
    basis: Basis
    source: str
    stderr: float = 0.0
    rounding: float = 1e-9


@dataclass(frozen=True)
class Claim:
    """`measured` should equal the known value or, for a bound, be "at most" or "at least" it."""

    text: str
    known: Known
    measured: float
    stderr: float = 0.0
    relation: Literal["equals", "at most", "at least"] = "equals"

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


def run(scenario: Mapping[str, Any]) -> list[Cell]:
    """A scenario's cells, by default with seed 1 and only their last round."""
    return abm.run({"seed": 1, "record": [], **scenario}, workers=1).cells


def measured(estimate: Estimate) -> tuple[float, float]:
    """A mean and its standard error."""
    return float(estimate.mean), float(estimate.stderr)


def simulate(metric: str, scenario: Mapping[str, Any]) -> tuple[float, float]:
    """The same, of a metric in the last round of a one-cell scenario."""
    return measured(run(scenario)[0].summary[metric])


def facts(scenario: Mapping[str, Any]) -> Mapping[str, Any]:
    """What a one-cell scenario's model works out before it is played."""
    return read_study(scenario, {}).cells[0].setup.prepared().facts()
