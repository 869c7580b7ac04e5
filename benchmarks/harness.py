"""Timing in a fresh process, so that start-up, compilation and peak memory can be told apart.

Times are processor seconds on one core, system time included, so other load matters little.
"""

import contextlib
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

_ENOUGH = 1.5  # seconds, after which the work is not repeated

#: Imports and compiles, then returns the work to time, which yields a figure to compare.
Contestant = Callable[..., Callable[[], float]]


@dataclass(frozen=True)
class Timing:
    """Median `seconds` of the work, the `start` before it, peak memory, and the work's figure."""

    seconds: float
    start: float
    megabytes: float
    figure: float


def peak_megabytes() -> float:
    """This process's peak memory. `getrusage` would count the parent's too, so this needs Linux."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def _measure(contestant: Contestant, arguments: Sequence[Any], repeats: int) -> Timing:
    began = time.process_time()
    work = contestant(*arguments)
    start, seconds = time.process_time() - began, list[float]()
    while len(seconds) < repeats and sum(seconds) < _ENOUGH:
        began = time.process_time()
        figure = work()
        seconds.append(time.process_time() - began)
    return Timing(statistics.median(seconds), start, peak_megabytes(), figure)


def timed(contestant: Contestant, *arguments: Any, repeats: int = 7) -> Timing:
    """Time a contestant in a new process, which inherits this one's core."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, contestant, arguments, repeats).result()


def _measure_all(jobs: Sequence[Sequence[Any]]) -> list[float]:
    return [_measure(contestant, arguments, 2).seconds for contestant, *arguments in jobs]


def timed_together(jobs: Sequence[Sequence[Any]]) -> list[float]:
    """The seconds of several contestants, each with its arguments, in one new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_all, jobs).result()


def product(scenario: Mapping[str, Any], metric: str | None = None) -> Callable[[], float]:
    """The product as a contestant: `abm.run`, from the scenario to stored records and summary."""
    import abm

    def work(**overrides: Any) -> float:
        summary = abm.run(scenario, workers=1, overrides=overrides).summary
        return float(summary["mean"][summary["metric"] == metric].iloc[0] if metric else 0)

    work(replications=min(scenario["replications"], 4), record=[])
    return work


@contextlib.contextmanager
def on_every_core() -> Iterator[None]:
    """Processes that start in this block are not held to the benchmarks' one core."""
    me = psutil.Process()
    pinned = me.cpu_affinity()
    me.cpu_affinity(range(os.cpu_count() or 1))
    yield
    me.cpu_affinity(pinned)


def tree_seconds(*arguments: object) -> tuple[float, float]:
    """The processor time of a new Python process and all that it starts, and the wall-clock time.

    Ray's workers are not waited for, so their times are read while they live.
    """
    used: dict[int, float] = {}
    with ThreadPoolExecutor(1) as pool:
        earlier = {child.pid for child in psutil.Process().children()}
        clock = pool.submit(process_seconds, *arguments)
        while wait([clock], 0.05).not_done:
            for each in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    used[each.pid] = sum(each.cpu_times()[:2])
    return sum(seconds for pid, seconds in used.items() if pid not in earlier), clock.result()


def process_seconds(*arguments: object, status: int = 0, **environment: str) -> float:
    """The wall-clock time of a new Python process with these arguments."""
    began = time.perf_counter()
    line = [sys.executable, *map(str, arguments)]
    environment["PYTHONDONTWRITEBYTECODE"] = ""  # an installed package has its bytecode
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, check=False)
    if done.returncode != status:
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - began


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table for the docs."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join([title, "", *(f"| {' | '.join(map(str, line))} |" for line in lines)])
