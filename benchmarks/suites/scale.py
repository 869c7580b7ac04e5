"""Ray's speed-up, the choice that `auto` makes, and the driver's limits. These use every core."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import psutil

from benchmarks.harness import markdown, timed
from benchmarks.suites.bandit import ARMS, scenario


def _whole_run(
    study: Mapping[str, Any], options: Mapping[str, Any], figure: str
) -> Callable[[], float]:
    """`abm.run` on every core. The figure is wall-clock seconds, or the report's megabytes."""
    import abm

    psutil.Process().cpu_affinity(range(os.cpu_count() or 1))
    abm.run(study, workers=1, overrides={"replications": 2, "rounds": 10, "sweep": {}})

    def work() -> float:
        with tempfile.TemporaryDirectory() as out:
            began = time.perf_counter()
            results = abm.run(study, out, **options)
            took = time.perf_counter() - began
            return took if figure == "seconds" else results.files.report.stat().st_size / 1e6

    return work


def _wall(study: Mapping[str, Any], workers: int | str, **options: Any) -> float:
    options = {"workers": workers, "report": False, **options}
    return timed(_whole_run, study, options, "seconds", repeats=1).figure


def _workers(longest: int) -> str:
    start = _wall(scenario("thompson", ARMS[10], 10, 2), 2)
    rows = []
    for rounds in (longest // 40, longest // 8, longest // 4, longest):
        one, two, auto = (
            _wall(scenario("thompson", ARMS[10], rounds, 10_000), n) for n in (1, 2, "auto")
        )
        gain = f"{one / (two - start):.2f}x" if rounds == longest else ""
        rows.append(
            (
                f"{rounds:,}",
                f"{one:.1f}",
                f"{two:.1f}",
                gain,
                f"{auto:.1f}",
                f"{auto / min(one, two):.2f}",
            )
        )
    title = f"Seconds, thompson, 10 arms, 10,000 replications. Ray starts in {start:.1f} s."
    header = "Rounds", "1 worker", "2 workers", "Gain, start-up apart", "auto", "auto / the better"
    return markdown(title, header, rows)


def _sizes(cells: int) -> str:
    def swept(count: int) -> dict[str, Any]:
        sweep = {"planner.epsilon": {"low": 0, "high": 1, "count": count}}
        return scenario("epsilon_greedy", ARMS[3], 100, 10) | {"sweep": sweep}

    cases = {
        f"{cells // 10:,} small cells": swept(cells // 10),
        f"{cells:,} small cells": swept(cells),
        f"{100 * cells:,} replications of 1,000 rounds": scenario(
            "ucb1", ARMS[3], 1000, 100 * cells
        ),
    }
    rows = []
    for name, study in cases.items():
        run = timed(_whole_run, study, {"workers": 1}, "report", repeats=1)
        rows.append((name, f"{run.seconds:.1f}", f"{run.megabytes:.0f}", f"{run.figure:.2f}"))
    return markdown(
        "In one process, with the report.", ("Study", "Seconds", "Peak MB", "Report, MB"), rows
    )


def _driver(tasks: int) -> Callable[[], float]:
    """The processor milliseconds that a task costs the caller and Ray's driver together."""
    from abm.core.folder import Folder
    from abm.experiment.running.runner import FIRST_LIMITS, jobs_of, outstanding
    from abm.experiment.running.scheduler import Scheduler
    from abm.experiment.scenarios.reading import read_study
    from abm.experiment.storage.manifest import describe
    from abm.experiment.storage.store import Store
    from abm.experiment.workers.ray_pool import ray_pool

    me = psutil.Process()
    me.cpu_affinity(range(os.cpu_count() or 1))
    study = read_study(scenario("ucb1", ARMS[3], 200, 1000 * tasks), {})

    def work() -> float:
        with tempfile.TemporaryDirectory() as out, ray_pool(2) as pool:
            store = Store(Folder(out), describe(study))
            store.begin()
            missing = outstanding(
                study, jobs_of(study, store.manifest, FIRST_LIMITS), store.missing
            )
            schedule = Scheduler(missing, 1000, store.save, lambda share: None)
            schedule.run(pool, schedule.trials())
            pool.task_seconds, drivers = 0, [me, *me.children()]  # one batch to a task
            before = sum(sum(process.cpu_times()[:2]) for process in drivers)
            schedule.run(pool, schedule.batches(2))
            spent = sum(sum(process.cpu_times()[:2]) for process in drivers) - before
        return float(1000 * spent / tasks)

    return work


def run(quick: bool) -> Iterator[str]:
    """The tables."""
    yield _workers(8000 if quick else 80_000)
    yield _sizes(1000 if quick else 10_000)
    cost = timed(_driver, 300, repeats=1).figure
    yield f"A task of 1,000 replications costs the driver {cost:.1f} ms of processor time."
