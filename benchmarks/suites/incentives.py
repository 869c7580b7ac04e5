"""What rational consumers, the audit and the threshold policy's preparation cost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from benchmarks.harness import markdown, product, timed
from benchmarks.peers.incentives import with_numpy

REPLICATIONS = 10_000
TWO, FIVE = [(3, 2), (2, 2)], [(5, 4), (3, 3), (4, 5), (2, 3), (1, 2)]
FIRM = [(30, 10), (2, 2)]
REVEALED = {
    "kind": "deterministic",
    "priors": [{"kind": "uniform", "low": low, "high": 5} for low in (-1, -5)],
}


def _bernoulli(shapes: Sequence[tuple[int, int]]) -> dict[str, Any]:
    return {"kind": "bernoulli", "priors": [{"kind": "beta", "a": a, "b": b} for a, b in shapes]}


def _auditing(scenario: Mapping[str, Any]) -> Callable[[], float]:
    import abm

    abm.audit({**scenario, "rounds": 5}, workers=1)
    return lambda: len(abm.audit(scenario, workers=1).table)


def _preparing(agents: int) -> Callable[[], float]:
    from abm.models.bandit import Bandit

    def work() -> float:
        table = {"arms": REVEALED, "planner": "threshold", "consumer": "rational", "rounds": agents}
        facts = Bandit.build({"kind": "bandit", **table}).prepared().facts()
        return float(facts["theory"]["regret"]["values"][-1])

    work()
    return work


def _solving(shapes: Sequence[tuple[int, int]], rounds: int) -> Callable[[], float]:
    from abm.models.bandit.incentives import theory

    theory.least_regret(_bernoulli(shapes), 5)
    return lambda: theory.least_regret(_bernoulli(shapes), rounds)


def run(quick: bool) -> Iterator[str]:
    """Whole runs through `abm.run`, preparation included."""
    rounds = 100 if quick else 1000
    base = {"model": "bandit", "rounds": rounds, "replications": REPLICATIONS, "record": []}
    cases: list[tuple[str, Any]] = [
        *((kind, TWO) for kind in ("ucb1", "epsilon_greedy", "thompson", "calibrated")),
        *((kind, FIVE) for kind in ("ucb1", "thompson")),
        ("hidden_exploration", TWO),
        ("threshold", None),
    ]
    rows = []
    for kind, shapes in cases:
        inner = {"inner": "thompson"} if kind in ("calibrated", "hidden_exploration") else {}
        arms = _bernoulli(shapes) if shapes else REVEALED
        scenario = {**base, "arms": arms, "planner": {"kind": kind, **inner}}
        obedient, rational = (
            timed(product, {**scenario, "consumer": consumer}, "regret")
            for consumer in ("obedient", "rational")
        )
        row = [kind, len(arms["priors"]), f"{obedient.seconds:.3f}", f"{rational.seconds:.3f}"]
        row += [f"{rational.seconds / obedient.seconds:.1f}x", f"{rational.figure:.1f}", "", ""]
        if kind in ("ucb1", "thompson"):
            peer = timed(with_numpy, kind, shapes, rounds, REPLICATIONS, repeats=1)
            row[-2:] = f"{peer.seconds:.2f}", f"{peer.figure:.1f}"
        rows.append(row)
    title = f"Rational consumers: seconds for {REPLICATIONS:,} replications of {rounds:,} rounds"
    header = ("Planner", "Arms", "Obedient", "Rational", "Ratio", "Regret", "NumPy", "Its regret")
    yield markdown(title, header, rows)

    rows = []
    for kind in ("ucb1", "thompson", "finite_horizon"):
        alone, *wrapped = (
            timed(product, {**base, "arms": _bernoulli(TWO), "planner": planner}, "regret").seconds
            for planner in (kind, *({"kind": k, "inner": kind} for k in ("paying", "calibrated")))
        )
        rows.append([kind, f"{alone:.3f}", *(f"{each / alone:.1f}x" for each in wrapped)])
    yield markdown("Wrapped planners", ("Inner planner", "Seconds", "paying", "calibrated"), rows)

    horizon = 40 if quick else 200
    solved = [(shapes, timed(_solving, shapes, horizon, repeats=1)) for shapes in (TWO, FIRM)]
    rows = [[str(shapes), f"{each.seconds:.1f}", f"{each.figure:.5f}"] for shapes, each in solved]
    yield markdown(f"The optimum for {horizon} rounds", ("Beta priors", "Seconds", "Regret"), rows)

    prepared = [(agents, timed(_preparing, agents, repeats=25)) for agents in (10**3, 10**6)]
    rows = [[f"{n:,}", f"{1000 * each.seconds:.1f}", f"{each.figure:.5f}"] for n, each in prepared]
    yield markdown("Preparing `threshold`", ("Agents", "Milliseconds", "Regret"), rows)

    rows = []
    for kind, shapes in (("ucb1", TWO), ("thompson", FIVE)):
        scenario = {**base, "replications": 100, "arms": _bernoulli(shapes), "planner": kind}
        found = timed(_auditing, scenario, repeats=1)
        rows.append([kind, len(shapes), f"{found.figure:,.0f}", f"{found.seconds:.2f}"])
    title = f"The audit, on 50,000 worlds of {rounds:,} rounds"
    yield markdown(title, ("Planner", "Arms", "Comparisons", "Seconds"), rows)
