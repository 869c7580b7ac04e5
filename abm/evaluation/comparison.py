"""Several planners on one log, and whether the log can tell them apart."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

import abm.models.bandit  # noqa: F401  (registers every planner)
from abm.core.arrays import Floats
from abm.core.errors import InputError, placed
from abm.core.fields import Count, Natural
from abm.core.parts import Part, as_table, plain
from abm.core.words import counted
from abm.evaluation.differences import differences
from abm.evaluation.estimates import Evaluated, Value, weighted
from abm.evaluation.log import Log
from abm.evaluation.rewards import RewardModel
from abm.learners import Fixed, Policy, Random, require_fit
from abm.learners.base import can_handle
from abm.learners.problem import Problem
from abm.results.text import listed, number

FEWEST_ROWS = 30  # effective ones; below this, no interval is trusted to rank a planner
_USUAL = ("random", "epsilon_greedy", "ucb1", "thompson")


class Request(Part, family="request", kind="replay"):
    """Which planners to evaluate, and how. It makes `policies`, by name."""

    planners: Any = None
    rounds: Count | None = None
    replications: Annotated[Count, Field(ge=10, le=10_000)] = 50
    seed: Natural = 0
    estimator: Literal["weighted", "doubly_robust"] = "weighted"

    def __post_init__(self) -> None:
        given = self.planners or ()
        if not isinstance(given, Mapping | list | tuple) or "kind" in given:
            given = [given]
        self.policies: dict[str, Policy] = {}
        for name, table in given.items() if isinstance(given, Mapping) else enumerate(given):
            with placed("planners", name):
                policy = Policy.build(table)
            name = name if isinstance(given, Mapping) else _name(policy, as_table(table))
            if str(name) in self.policies:
                raise InputError(f"{name} is listed twice; remove one", "planners")
            self.policies[str(name)] = policy


def _name(policy: Policy, table: Mapping[str, Any]) -> str:
    keys = [
        f"{k}={json.dumps(plain(v), ensure_ascii=False)}" for k, v in table.items() if k != "kind"
    ]
    return policy.kind.rpartition(":")[2] + (f"({', '.join(keys)})" if keys else "")


@dataclass(frozen=True)
class Comparison:
    """What a log says about some planners.

    `summary` has a row for each, after one for the logged decisions themselves, and `differences`
    a row for each pair. `best` is the planner that is shown to beat each of the others, if there is
    one, and `verdict` says so.
    """

    summary: pd.DataFrame
    best: str | None
    verdict: str
    notes: Sequence[str]
    differences: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), "", self.verdict, *self.notes])


def _split(policy: Policy, problem: Problem) -> Floats | None:
    """Each arm's chance under a planner that never learns."""
    if type(policy) is Random:
        return np.full(problem.arms, 1 / problem.arms)
    return policy.chances(problem) if type(policy) is Fixed else None


def compare(log: Log, request: Request) -> Comparison:
    """Weight the log's rows for each fixed planner, and replay them for each that learns."""
    usual = [] if log.targets else [*_USUAL, *(["lin_ucb"] if log.features else [])]
    policies = request.policies or {kind: Policy.build(kind) for kind in usual}
    capacity, problems = log.capacity(), {}
    if request.rounds and request.rounds > capacity:
        most = counted(capacity, "decision")
        raise InputError(f"this log can replay only {most}; lower it", "rounds")
    rounds = request.rounds or capacity
    for name, policy in policies.items():
        problems[name] = log.problem(max(rounds, 1), "contexts" in policy.handles)
        with placed("planners", name):
            require_fit(policy, problems[name])
            if problems[name].dimension and not can_handle(policy, "delay"):
                cause = "replay needs a contextual planner to take its rewards through receive"
                raise InputError(f'{cause}; define it, and add "delay" to handles')

    found, unsound, notes = {}, [], list(log.notes)
    covered = log.covers(*(np.bincount(log.arms, log.chances**-k) / len(log.arms) for k in (1, 2)))
    if poor := [repr(log.names[arm]) for arm in np.flatnonzero(~covered)]:
        misfit = f"The propensities of {listed(poor)} do not fit how often each was chosen"
        causes = "they are wrong, or these arms could hardly be chosen in part of the log"
        notes.append(f"{misfit}: {causes}.")
    model, robust = RewardModel(log), request.estimator == "doubly_robust"
    expected = model.of_arms(log.arms)
    for name, policy in policies.items():
        if (split := _split(policy, problems[name])) is not None:
            predicted = model.of_split(split), expected
            found[name] = weighted(log, split[log.arms] / log.chances, predicted, robust)
        elif rounds:
            from abm.evaluation.rejection import replayed  # only this needs Mesa and numba

            found[name] = replayed(log, policy, problems[name], request.replications, request.seed)
        else:
            found[name] = Evaluated(Value("replay"))
        if not covered[slice(None) if split is None else split > 0].all():
            unsound.append(name)

    for column, (chances, arms) in log.targets.items():
        if (name := str(column)) in found:
            raise InputError(f"{name} names both a planner and a column; rename one", "planners")
        known = None if arms is None else (model.of_arms(arms), expected)
        found[name] = weighted(log, weights := chances / log.chances, known, robust)
        if not log.covers(weights.mean(), (weights**2).mean()):
            causes = "a propensity is wrong, or it chooses arms that could hardly be logged"
            notes.append(f"The weights of {name} average {weights.mean():.3g}, not 1: {causes}.")
            unsound.append(name)

    if any(each.value.method == "replay" for each in found.values()):
        notes += _replay_note(log, rounds, capacity)
    logged = weighted(log, np.ones(len(log.arms)))
    observed = logged.value._replace(method="observed", ipw=math.nan, ipw_stderr=math.nan)
    summary = pd.DataFrame([observed, *(each.value for each in found.values())])
    summary.insert(0, "planner", ["(the log)", *found])

    def resample(terms: Floats) -> Floats:
        from abm.evaluation.rejection import resampled_sums

        return resampled_sums(log, terms, request.replications, request.seed)

    if log.targets:  # a target is there to be compared with what was done
        found["(the log)"] = logged
    pairs = differences(log, found, resample)
    return Comparison(summary, *_rank(found, pairs, unsound), notes + log.visitors.notes(), pairs)


def _rank(found: dict[str, Evaluated], pairs: Any, unsound: list[str]) -> tuple[str | None, str]:
    """The planner that is clearly best, if any, and a sentence that says so."""
    unranked = "This log has too little data to rank the"
    if thin := [n for n, x in found.items() if not x.value.effective_sample_size >= FEWEST_ROWS]:
        cause = f"the effective sample size is below {FEWEST_ROWS} for {listed(thin)}"
        return None, f"{unranked} planners: {cause}."
    if unsound:
        return None, f"{unranked} planners: it covers the arms of {listed(unsound)} too poorly."
    if pairs.empty:
        return None, "There is one planner, so nothing to rank."
    own = pairs[pairs["planner"] == (first := pairs["planner"][0])]
    close, behind = (own["less"][(own["ci_low"] > 0) == clear].tolist() for clear in (False, True))
    if not close:
        return first, f"{first} is best on this log: it leads {_lead(own.iloc[0])}."
    lead = f"{first} leads {_lead(own[own['less'] == close[0]].iloc[0])}"
    if close[1:]:
        lead += f", and is not shown to beat {listed(close[1:], 'or')} either"
    if behind:
        return None, f"{unranked} leaders: {lead}. It beats {listed(behind)}."
    return None, f"{unranked} planners: {lead}."


def _lead(pair: Any) -> str:
    """A difference in words, after "leads"."""
    error, p = (pair["ci_high"] - pair["ci_low"]) / 4, pair["p_value"]
    gap, low, high = (number(pair[key], error) for key in ("difference", "ci_low", "ci_high"))
    tested = "; p < 0.001" if p < 0.001 else f"; p = {p:.{3 if p < 0.1 else 2}f}"
    return f"{pair['less']} by {gap} (95% interval {low} to {high}{tested * (not math.isnan(p))})"


def _replay_note(log: Log, rounds: int, capacity: int) -> list[str]:
    notes = [
        f"A replayed value is the mean of a planner's first decisions among "
        f"{counted(len(log.names), 'arm')}, here {rounds:,}. In a longer run it would learn more."
    ]
    if np.ptp(log.chances):
        notes.append(
            f"The log is not uniformly random. Thinned to its least propensity, "
            f"{log.chances.min():.3g}, its {len(log.arms):,} rows can replay {capacity:,}."
        )
    return notes
