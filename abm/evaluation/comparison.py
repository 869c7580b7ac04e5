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
from abm.evaluation.targets import Target
from abm.learners import Fixed, Policy, Random, require_fit
from abm.learners.base import can_handle
from abm.learners.problem import Problem
from abm.results.text import number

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
    usual = [*_USUAL, *(["lin_ucb"] if log.features else [])]
    usual = [] if log.targets else usual
    policies = request.policies or {kind: Policy.build(kind) for kind in usual}
    capacity, problems = log.capacity(), {}
    if request.rounds and request.rounds > capacity:
        raise InputError(
            f"this log can replay only {counted(capacity, 'decision')}; lower it", "rounds"
        )
    rounds = request.rounds or capacity
    for name, policy in policies.items():
        problems[name] = log.problem(max(rounds, 1), "contexts" in policy.handles)
        with placed("planners", name):
            require_fit(policy, problems[name])
            if problems[name].dimension and not can_handle(policy, "delay"):
                cause = "replay needs a contextual planner to take its rewards through receive"
                raise InputError(f'{cause}; define it, and add "delay" to handles')

    found, unsound, covered = {}, [], log.coverage()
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

    notes = [*log.notes, *_coverage_note(log, np.flatnonzero(~covered).tolist())]
    for column, target in log.targets.items():
        if (name := str(column)) in found:
            raise InputError(f"{name} names both a planner and a column; rename one", "planners")
        known = None if target.arms is None else (model.of_arms(target.arms), expected)
        found[name] = weighted(log, target.chances / log.chances, known, robust)
        if doubt := _weights_note(log, name, target):
            notes.append(doubt)
            unsound.append(name)

    values = {name: each.value for name, each in found.items()}
    if any(value.method == "replay" for value in values.values()):
        notes += _replay_note(log, rounds, capacity)
    notes += log.visitors.notes()
    logged = weighted(log, np.ones(len(log.arms))).value
    logged = logged._replace(method="observed", ipw=math.nan, ipw_stderr=math.nan)
    summary = pd.DataFrame([logged, *values.values()])
    summary.insert(0, "planner", ["(the log)", *values])

    def resample(terms: Floats) -> Floats:
        from abm.evaluation.rejection import resampled_sums

        return resampled_sums(log, terms, request.replications, request.seed)

    if log.targets:  # a target is there to be compared with what was done
        found["(the log)"] = weighted(log, np.ones(len(log.arms)))
    pairs = differences(log, found, resample)
    values = {name: each.value for name, each in found.items()}
    return Comparison(summary, *_rank(values, pairs, unsound), notes, pairs)


def _rank(
    values: Mapping[str, Value], pairs: pd.DataFrame, unsound: Sequence[str]
) -> tuple[str | None, str]:
    """The planner that is clearly best, if any, and a sentence that says so."""
    thin = [n for n, value in values.items() if not value.effective_sample_size >= FEWEST_ROWS]
    if thin:
        rests = f"the effective sample size is below {FEWEST_ROWS} for {_listed(thin)}"
        return None, f"This log has too little data to rank the planners: {rests}."
    if unsound:
        cause = f"it covers the arms of {_listed(unsound)} too poorly"
        return None, f"This log has too little data to rank the planners: {cause}."
    if pairs.empty:
        return None, "There is one planner, so nothing to rank."
    first = pairs["planner"][0]
    own = pairs[pairs["planner"] == first]
    close, behind = (own["less"][(own["ci_low"] > 0) == clear].tolist() for clear in (False, True))
    if not close:
        return first, f"{first} is best on this log: it leads {_lead(own.iloc[0])}."
    lead = f"{first} leads {_lead(own[own['less'] == close[0]].iloc[0])}"
    if close[1:]:
        lead += f", and is not shown to beat {_listed(close[1:])} either"
    if behind:
        undecided = f"This log has too little data to rank the leaders: {lead}."
        return None, f"{undecided} It beats {_listed(behind)}."
    return None, f"This log has too little data to rank the planners: {lead}."


def _lead(pair: Any) -> str:
    """A difference in words, after "leads"."""
    error = (pair["ci_high"] - pair["ci_low"]) / 4
    gap, low, high = (number(pair[key], error) for key in ("difference", "ci_low", "ci_high"))
    p_value = "" if math.isnan(pair["p_value"]) else f"; {_p_text(pair['p_value'])}"
    return f"{pair['less']} by {gap} (95% interval {low} to {high}{p_value})"


def _p_text(p_value: float) -> str:
    """A p-value as journals print it."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6:,} more" if len(names) > 6 else "")


def _coverage_note(log: Log, poor: Sequence[int]) -> list[str]:
    arms = _listed([repr(log.names[arm]) for arm in poor])
    causes = "they are wrong, or these arms could hardly be chosen in part of the log"
    note = f"The propensities of {arms} do not fit how often each was chosen: {causes}."
    return [note] if poor else []


def _weights_note(log: Log, name: str, target: Target) -> str | None:
    """A target's weights average 1 if the log could have made all of its choices."""
    weights = target.chances / log.chances
    mean, variance = weights.mean(), max((weights**2).mean(), 1) * log.design_effect
    stderr = math.sqrt(variance / len(weights))
    if mean > 0 and abs(mean - 1) <= max(5 * stderr / math.sqrt(min(mean, 1)), 0.02):
        return None
    causes = "a propensity is wrong, or it chooses arms that could hardly be logged in their rows"
    return f"The weights of {name} average {mean:.3g}, not 1: {causes}."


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
