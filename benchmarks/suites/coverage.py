"""How often each kind of 95% interval holds the truth."""

import math
from collections.abc import Iterator

from benchmarks.coverage import Case, consumers, crowds, logs, means, tables
from benchmarks.harness import markdown

_GROUPS = {
    "Means over 100 replications": means.CASES,
    "Savings from a table of tests": tables.CASES,
    "Replay": logs.CASES,
    "Real raters' scores": crowds.CASES,
    "Rational consumers": consumers.CASES,
}


def row(case: Case, trials: int) -> tuple[object, ...]:
    """A case's coverage: over all its intervals, and for the one that does worst."""
    hits = {name: each.hits() for name, each in case.run(trials).items()}
    shares = {name: each.mean() for name, each in hits.items() if len(each) >= trials / 2}
    worst = min(shares, key=shares.__getitem__)
    stderr = math.sqrt(0.95 * 0.05 / len(hits[worst]))
    mean, least = sum(shares.values()) / len(shares), f"{shares[worst]:.1%} ± {stderr:.1%}"
    return case.name, f"{trials:,}", len(shares), f"{mean:.1%}", least, worst


def run(quick: bool) -> Iterator[str]:
    """A table for each kind of interval."""
    header = "Case", "Trials", "Intervals", "Mean coverage", "Least ± s.e.", "Of"
    for title, cases in _GROUPS.items():
        yield markdown(title, header, [row(c, c.trials // (10 if quick else 1)) for c in cases])
