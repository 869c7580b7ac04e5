"""The theory of incentivized exploration as plain functions.

Each takes `arms`, the table that a scenario has under that name:

>>> first = {"kind": "uniform", "low": -1, "high": 5}
>>> second = {"kind": "uniform", "low": -5, "high": 5}
>>> arms = {"kind": "deterministic", "priors": [first, second]}
>>> explorable(arms), round(alpha(arms), 5), thresholds(arms, 10).values.round(5).tolist()
([0, 1], 0.25278, [1.0, 2.38796])
"""

import math
from typing import Any

from abm.arms import Arms
from abm.core.errors import InputError, placed
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.optimum import (
    Optimum,
    best_plan,
    lower_bound,
    solvable_rounds,
)
from abm.models.bandit.incentives.theory.partition import Duel, Partition, optimal_partition
from abm.models.bandit.incentives.theory.priors import blockers, ranking
from abm.models.bandit.incentives.theory.programme import Programme, Solution, supports
from abm.models.bandit.incentives.theory.safety import Safety


def require(
    problem: Problem, name: str, two: bool = False, deterministic: bool = False, cold: bool = False
) -> None:
    """Refuse a problem that the theory does not cover, on behalf of `name`."""
    if problem.moving or problem.rotating or problem.dimension or problem.idle:
        cause = f"{name} needs arms that do not change"
        raise InputError(f"{cause}; remove any changes, drift, arrivals or contexts", "kind")
    if cold and problem.warm_start:
        raise InputError(f"{name} takes no warm start; use calibrated", "kind")
    if problem.law == "bounded":
        cause = f"{name} needs a known reward distribution, which a file has only for 0 or 1"
        raise InputError(f"{cause}; use bernoulli, gaussian or deterministic arms", "kind")
    if problem.priors is None:
        fix = "give the arms priors in place of means"
        if problem.names:
            fix = "arms from a file have none, so give the planner or consumer its own priors"
        raise InputError(f"{name} needs priors; {fix}", "kind")
    if deterministic and problem.law != "deterministic":
        fix = "for noisy rewards use batched_threshold, hidden_exploration or calibrated"
        raise InputError(f"{name} needs deterministic arms; {fix}", "kind")
    if two and problem.arms != 2:
        fix = "for more use optimal_lp, hidden_exploration or calibrated"
        raise InputError(f"{name} needs two arms, not {problem.arms}; {fix}", "kind")


def check_solvable(problem: Problem, name: str) -> None:
    """Refuse a problem whose optimum cannot be worked out."""
    if problem.law == "deterministic":
        require(problem, name, cold=True)
        supports(problem)
    elif problem.law != "bernoulli" or problem.arms != 2:
        cause = f"{name} needs two bernoulli arms, or deterministic arms with discrete priors"
        raise InputError(f"{cause}; use calibrated", "kind")
    elif problem.rounds > (most := solvable_rounds(problem)):
        cause = f"{name} can solve at most {most} rounds here, not {problem.rounds:,}"
        raise InputError(f"{cause}; lower rounds, or set optimum = true for a lower bound", "kind")


def solve(problem: Problem) -> Optimum | Solution:
    """The optimal plan for a problem that `check_solvable` accepts."""
    if problem.law == "bernoulli":
        return best_plan(problem, problem.rounds)[0]
    return Programme(problem).solve()


def _problem(arms: Any, name: str, rounds: int = 1, **needs: bool) -> Problem:
    if rounds < 1:
        raise InputError("should be at least 1", "rounds")
    with placed("arms"):
        problem = Arms.build(arms).posed(rounds)
        require(problem, name, **needs)
        if problem.lag and name != "least_warm_start":
            raise InputError(f"{name} needs rewards that are seen at once; remove this", "delay")
    return problem


def explorable(arms: Any) -> list[int]:
    """The arms that an incentive-compatible planner can ever have tried."""
    problem = _problem(arms, "explorable")
    return sorted(set(range(problem.arms)) - set(blockers(problem)))


def _duel(arms: Any, name: str) -> Duel:
    problem = _problem(arms, name, two=True, deterministic=True, cold=True)
    return Duel(problem, ranking(problem)[0])


def alpha(arms: Any) -> float:
    """E[(R2 − R1); R1 < R2, R1 ≤ E R2], where R1 has the higher prior mean."""
    return _duel(arms, "alpha").alpha()


def exploring_agents(arms: Any) -> float:
    """(E R1 − E R2) / α. Rounded up, it bounds how many agents after the second explore."""
    duel = _duel(arms, "exploring_agents")
    return (duel.x.mean - duel.y.mean) / duel.alpha() if duel.alpha() else math.inf


def thresholds(arms: Any, rounds: int) -> Partition:
    """The optimal policy for two deterministic arms, with its `values` and its `regret`."""
    problem = _problem(arms, "thresholds", rounds, two=True, deterministic=True, cold=True)
    return optimal_partition(problem)


def least_regret(arms: Any, rounds: int) -> float:
    """The least regret of any incentive-compatible planner, on two Bernoulli arms or on
    deterministic arms with discrete priors."""
    problem = _problem(arms, "least_regret", rounds)
    with placed("arms"):
        check_solvable(problem, "least_regret")
    return float(solve(problem).regret(rounds))


def regret_bound(arms: Any, rounds: int) -> float:
    """A regret that no incentive-compatible planner beats on two Bernoulli arms, at any horizon."""
    problem = _problem(arms, "regret_bound", rounds)
    if problem.law != "bernoulli" or problem.arms != 2:
        raise InputError("regret_bound needs two bernoulli arms", "arms")
    return lower_bound(problem)


def least_warm_start(arms: Any, planner: Any = "thompson", rounds: int = 1) -> int:
    """The fewest free pulls of each arm after which the planner's first `rounds` are incentive
    compatible. For Thompson sampling one round is enough (Sellke and Slivkins, 2021)."""
    from abm.models.bandit.incentives.warm_start import least

    return least(_problem(arms, "least_warm_start", rounds), planner)


def safe_epsilon(arms: Any, warmup: int) -> float:
    """The largest ε for which hidden exploration is proved to be incentive compatible."""
    if warmup < 0:
        raise InputError("should be at least 0", "warmup")
    return Safety(_problem(arms, "safe_epsilon")).stages(warmup).safe


def best_warmup(arms: Any, rounds: int) -> int:
    """The warm-up with the least regret bound: its own length plus √(rounds / ε)."""
    return Safety(_problem(arms, "best_warmup", rounds)).best().warmup
