"""Persuasion, cascades, stopping and reinforcement learning, against code written by hand.

The product's time is that of a whole `abm.run`, which also stores every replication's last round.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchmarks.harness import markdown, product, timed
from benchmarks.peers import mdp, small_models
from benchmarks.peers.small_models import contestant

COURT = {"prior": [0.7, 0.3], "receiver_payoff": [[1, 0], [0, 1]], "sender_payoff": [[0, 1]] * 2}
LAKE = "FrozenLake-v1"


class Case(NamedTuple):
    """A scenario, and the peer that is called with its size, its rounds and `arguments`."""

    name: str
    size: int
    rounds: int
    metric: str
    parts: dict[str, Any]
    peer: Callable[..., float]
    arguments: tuple[Any, ...] = ()

    def scenario(self, size: int) -> dict[str, Any]:
        """The product's side."""
        return {"rounds": self.rounds, "replications": size, "seed": 1, "record": [], **self.parts}


def _cases() -> Iterator[Case]:
    parts: dict[str, Any] = {"model": "persuasion", "game": COURT}
    yield Case("persuasion", 10_000, 5000, "sender_payoff", parts, small_models.persuasion)
    for unseen, size in (0, 1_000_000), (500, 200_000):
        parts = {"model": "cascade", "signals": {"accuracy": 0.55}, "people": {"unseen": unseen}}
        name = f"cascade, {unseen} unseen"
        yield Case(name, size, 1000, "correct", parts, small_models.cascade, (0.55, unseen))
    goals = {"cutoff": "best", "expected_rank": "rank", "known_distribution": "value"}
    for n, kind in (100, "cutoff"), *((1000, kind) for kind in goals):
        parts, goal = {"model": "secretary", "searcher": kind}, goals[kind]
        yield Case(
            f"secretary, {kind}", 10**8 // n, n, goal, parts, small_models.secretary, (goal,)
        )
    for spots, size in (100, 1_000_000), (10_000, 100_000):
        free = 10 / spots
        parts = {"model": "parking", "street": {"free": free, "failure_cost": spots}}
        yield Case("parking", size, spots, "cost", parts, small_models.parking, (free, spots))
    for name, planned in ("river_swim", 4000), (LAKE, 1000):
        environment = {"kind": "gymnasium", "id": name} if name == LAKE else name
        parts = {"model": "mdp", "environment": environment, "learner": "q_learning"}
        yield Case(f"q_learning, {name}", 2000, 10_000, "regret", parts, mdp.q_learning, (name,))
        for kind in "ucb_vi", "posterior_sampling":
            own, arguments = parts | {"learner": kind}, (name, kind != "ucb_vi")
            yield Case(f"{kind}, {name}", 1000, planned, "regret", own, mdp.model_based, arguments)


def stepping(scenario: dict[str, Any], metric: str) -> Callable[[], float]:
    """The product's Mesa models alone, in its own batches. Like the peers, this stores nothing."""
    from abm.experiment.running.batch import play
    from abm.experiment.running.cost import measure
    from abm.experiment.scenarios.reading import read_study

    setup, every = read_study(scenario, {}).cells[0].setup, range(scenario["replications"])
    batch = measure(setup.prepared(), len(every), len(every)).batch_size(setup, 1, 10)
    play(setup, range(2), [])

    def work() -> float:
        spans = (every[start : start + batch] for start in every[::batch])
        return float(sum(play(setup, s, []).records[metric].sum() for s in spans) / len(every))

    return work


def _against_numpy(scale: int) -> str:
    rows = []
    for case in _cases():
        size = case.size // scale
        ours = timed(product, case.scenario(size), case.metric)
        peer = timed(contestant, case.peer, size, case.rounds, *case.arguments, repeats=1)
        alone = ""
        if case.size >= 200_000:  # games so short that storing them is much of the work
            alone = (
                f"{peer.seconds / timed(stepping, case.scenario(size), case.metric).seconds:.1f}x"
            )
        rows.append(
            (
                case.name,
                f"{size:,} × {case.rounds:,}",
                f"{ours.seconds:.3f}",
                f"{peer.seconds:.3f}",
                f"{peer.seconds / ours.seconds:.1f}x",
                alone,
                f"{ours.megabytes:.0f}",
                f"{ours.figure:.4g} / {peer.figure:.4g}",
            )
        )
    header = ("Model", "Replications × rounds", "Ours, s", "NumPy, s", "Gain", "Without storing")
    return markdown("The smaller models against NumPy", (*header, "Our MB", "Means"), rows)


def _against_gymnasium(scale: int) -> str:
    episodes, many, few = 1000, 4000 // scale, 20 // scale
    parts = {"model": "mdp", "environment": {"kind": "gymnasium", "id": LAKE}, "seed": 1}
    scenario = {"rounds": 100 * episodes, "replications": many, "learner": "q_learning", **parts}
    ours = timed(product, scenario, "reward", repeats=1)
    loop = timed(contestant, mdp.gymnasium_loop, few, episodes, repeats=1)
    fast, slow = many * episodes / ours.seconds, few * episodes / loop.seconds
    means = f"{ours.figure:.4g} / {loop.figure:.4g}"
    row = f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.0f}x", f"{ours.megabytes:.0f}", means
    title = f"Q-learning on FrozenLake in episodes a second, ours with {many:,} replications"
    return markdown(title, ("Ours", "Loop over Gymnasium", "Gain", "Our MB", "Mean rewards"), [row])


def run(quick: bool) -> Iterator[str]:
    """Our episodes always take all their steps, while Gymnasium's stop at a terminal state."""
    yield _against_numpy(10 if quick else 1)
    yield _against_gymnasium(10 if quick else 1)
