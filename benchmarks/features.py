"""Features as calls in Python and as commands, on inputs of any size."""

import json
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import abm
from abm.core.words import counted

_SWEPT = """
model = "bandit"
rounds = 200
replications = 50
planner.kind = "epsilon_greedy"
arms = { kind = "gaussian", means = [0, 0.5, 1] }
[sweep]
"""
_RANGES = """
"planner.epsilon" = { low = 0.01, high = 1 }
"arms.sd" = { low = 0.5, high = 2 }
"""
_SELECTIVE = {"rounds": 500, "planner.kind": "selective_disclosure"}
_SELECTIVE |= {"planner.groups": 5, "planner.size": 20}
_FORMULA = """
from abm.learners import IndexPolicy

class Hopeful(IndexPolicy):
    def index(self, arm, t):
        return arm.mean + arm.inverse_root
"""
_OWN = """
model = "bandit"
rounds = 10000
planner.kind = '%s:Hopeful'
arms = { kind = "bernoulli", means = [0.2, 0.4, 0.5, 0.6] }
"""
_STRATA = """
model = "bandit"
rounds = 500
planner = "thompson"
arms = { kind = "table", path = '%s', arm = "arm", reward = "reward", strata = "page" }
"""


class Case(NamedTuple):
    """A `call` may use `abm`, `pd` and `view`. A `command` of a study also takes ``--workers``."""

    name: str
    size: str
    call: str
    command: tuple[object, ...] = ()
    study: bool = False


def view(overrides: dict[str, Any]) -> None:
    """What the view's server does for a changed control, up to the finished figures."""
    from abm.view import figures, recording, starting_points

    settings = next(iter(starting_points("start_bandit", overrides).values()))
    shown: list[recording.Recording] = []
    recording.record(settings.setup(), settings.replications, shown.append, threading.Event())
    figures.world(shown[-1], 1)
    for metric in shown[-1].metrics[:3]:
        figures.Curve(shown[-1], metric).image(1)


def called(call: str) -> Callable[[], float]:
    """A case's call as a contestant."""

    def work() -> float:
        eval(call, {"abm": abm, "pd": pd, "view": view})
        return 0

    return work


def cases(folder: Path, scale: int) -> Iterator[Case]:
    """Every feature, with about `scale` times the work of a small input. It is a power of two."""
    random, rows, out = np.random.default_rng(scale), 1000 * scale, ("--out", "{out}")

    def study(name: str, size: str, scenario: object, verb: str = "run", **keys: Any) -> Case:
        settings = [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]
        call = f"abm.{verb}({str(scenario)!r}, workers=1, overrides={keys})"
        return Case(name, size, call, (verb, scenario, *settings, *out), study=True)

    def written(name: str, content: str | dict[str, Any]) -> str:
        text = content if isinstance(content, str) else pd.DataFrame(content).to_csv(index=False)
        (path := folder / f"{scale}{name}").write_text(text)
        return str(path)

    base = max(16, 2 * scale)
    sample = f"sample = {{ kind = 'saltelli', points = {base} }}"
    yield study(
        "Sobol indices", f"{4 * base:,} cells", written("s.toml", _SWEPT + sample + _RANGES)
    )
    points = {key: random.uniform(0.1, 1, 8 * scale) for key in ("planner.epsilon", "arms.sd")}
    scenario = written("p.toml", f"{_SWEPT}points = '{written('p.csv', points)}'")
    yield (swept := study("Your own points", f"{8 * scale:,} cells", scenario))

    stored = folder / f"{scale}stored"
    abm.run(scenario, stored, workers=1, report=False)
    yield Case(
        "A paper's table", swept.size, f"abm.load({str(stored)!r}).table()", ("table", stored)
    )

    for name, scenario, verb, least, keys in (
        ("Pricing audit", "start_pricing", "audit", 2, {"rounds": 300}),
        ("Payoff matrices", "rival_platforms", "run", 10, {"customers.noise": 0.1}),
        ("Payments, exact beliefs", "payments", "run", 100, {"rounds": 50}),
        ("Mixed crowds", "paying_for_work", "run", 10, {}),
        ("Tastes", "tastes", "run", 100, {"rounds": 500}),
        ("Selective disclosure", "tastes", "run", 100, _SELECTIVE),
        ("Shading buyers", "pricing_shading", "run", 10, {"rounds": 2000}),
        ("A Mesa model's agents", "start_mesa", "run", 1, {"keep": ["agents"]}),
        ("Your own formula", written("f.toml", _OWN % written("f.py", _FORMULA)), "run", 100, {}),
    ):
        count = least * scale
        yield study(name, counted(count, "replication"), scenario, verb, replications=count, **keys)

    plan = {"traffic": 20000, "baseline": 0.03, "lift": 0.1, "replications": 500 * scale}
    flags = [f"--{key}={value}" for key, value in plan.items()]
    size = f"{500 * scale:,} replications"
    yield Case("`abm plan`", size, f"abm.plan(**{plan}, workers=1)", ("plan", *flags, *out), True)

    items, raters = np.arange(5 * rows) // 5, 4 * scale
    who = np.arange(5 * rows) % 5 * raters + random.integers(raters, size=5 * rows)
    label = (items + (random.random(5 * rows) < 0.2)) % 2
    labels = written("l.csv", {"rater": who, "item": items, "label": label})
    yield Case(
        "`abm score`", f"{5 * rows:,} labels", f"abm.score({labels!r})", ("score", labels, *out)
    )

    arms = {name: random.choice(["A", "B", "C"], 10 * rows) for name in ("arm", "mine", "page")}
    log = written("r.csv", {**arms, "reward": random.binomial(1, 0.1, 10 * rows)})
    size, robust = f"{10 * rows:,} rows", {"estimator": "doubly_robust"}
    call = f"abm.replay({log!r}, uniform=True, target='mine', features=['page'], **{robust})"
    flags = ["--uniform", "--target=mine", "--feature=page", "--estimator=doubly_robust"]
    yield Case("Doubly robust replay", size, call, ("replay", log, *flags))

    table = f"dict(kind='table', arm='arm', reward='reward', path=pd.read_csv({log!r}))"
    scenario = f"{{'model': 'bandit', 'rounds': 500, 'planner': 'thompson', 'arms': {table}}}"
    yield Case("A DataFrame as arms", size, f"abm.run({scenario}, workers=1)", study=True)

    yield study("Arms in strata", size, written("t.toml", _STRATA % log))

    settings = {"rounds": 1000 * scale, "replications": 100}
    yield Case("The view's redraw", f"{1000 * scale:,} rounds", f"view({settings})")
