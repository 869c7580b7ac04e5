"""Turning the missing replications into batches, and keeping a pool busy with them."""

import functools
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from abm.core.parts import Part
from abm.experiment.running.cost import Cost
from abm.experiment.running.jobs import Failure, Job, Outcome
from abm.experiment.scenarios.study import Cell
from abm.experiment.workers.pools import Pool

_SHARES = 8  # batches for each core where steps allow it, so that none idles long at the end


@dataclass
class PendingCell:
    """What is left of a cell. `job` is the pattern for its jobs, with its setup as it stands."""

    id: int
    cell: Cell
    rows: int
    missing: list[range]
    job: Job
    prepared: bool = False
    failure: Failure | None = None
    cost: Cost | None = None  # once its like has been timed
    seconds: float = 0.0  # on one core, by that cost

    def __post_init__(self) -> None:
        self.replications = self.left = sum(map(len, self.missing))

    @functools.cached_property
    def likeness(self) -> tuple[object, ...]:
        """Cells that agree on this are taken to cost the same for each replication and round.

        It has their kinds and files, and their counts and lists' lengths to within a factor of two.
        """
        setup, shape = self.cell.setup, list[object]()
        for part in (item for item in setup.walk() if isinstance(item, Part)):
            shape.append(part.kind)
            for name, value in part.given().items():
                size = len(value) if isinstance(value, list) else value
                if name != "seed" and isinstance(size, int | Path):
                    shape.append((name, size.bit_length() if isinstance(size, int) else size))
        return self.cell.variant, *dict.fromkeys(shape)


@dataclass(frozen=True)
class PlannedJob:
    """A job of some cell's, and the seconds that it should take."""

    work: PendingCell
    seconds: float
    replications: range | None = None
    trial: tuple[int, int] | None = None
    then: tuple["PlannedJob", ...] = ()


class Scheduler:
    """Runs the work of a study on one pool or another, and hands each outcome to `save`."""

    def __init__(
        self,
        work: list[PendingCell],
        batch_size: int | None,
        save: Callable[[int, range | None, Outcome], None],
        progress: Callable[[float], None],
    ) -> None:
        self.work, self.batch_size, self.save, self.progress = work, batch_size, save, progress
        self._alike = defaultdict(list)
        for each in work:
            self._alike[each.likeness].append(each)
        self.alone = 0.0  # the seconds on one core of the cells whose like has been timed
        self._indivisible = 0.0
        self._total = sum(each.replications * each.cell.setup.rounds for each in work)
        self._done = 0

    def trials(self) -> Iterator[PlannedJob]:
        """For each group of like cells not yet timed, a job that prepares and times a sound one."""
        for group in self._alike.values():
            for work in itertools.islice((w for w in group if not w.cost and not w.failure), 1):
                largest = self.batch_size or work.replications
                total = sum(each.replications for each in group)
                yield PlannedJob(work, math.inf, trial=(min(largest, work.replications), total))

    def time_all(self, pool: Pool, enough: Callable[[], bool] | None = None) -> None:
        """Time every group of like cells or, one by one, until there is `enough` to go by."""
        while trials := list(self.trials()):  # again, if the cell that stood for a group failed
            for some in [[trial] for trial in trials] if enough else [trials]:
                self.run(pool, some)
                if enough and enough():
                    return

    def saving(self, cores: int) -> float:
        """The seconds that so many cores would save of those that `alone` counts."""
        return self.alone - max(self.alone / cores, self._indivisible)

    def batches(self, cores: int) -> Iterator[PlannedJob]:
        """The steps that finish the study, slowest cells first."""
        for work in sorted(self.work, key=lambda work: -work.seconds):
            if work.failure or (cost := work.cost) is None:
                continue
            steps = tuple(
                PlannedJob(work, cost.seconds(work.cell.setup, len(span), work.rows), span)
                for span in self._spans(work, cost, cores)
            )
            if work.prepared:
                yield from steps
            elif len(steps) == 1:
                yield replace(steps[0], seconds=work.seconds)
            else:
                yield PlannedJob(work, cost.preparation, then=steps)

    def _spans(self, work: PendingCell, cost: Cost, cores: int) -> Iterator[range]:
        size, fair_share = self.batch_size, self.alone / cores
        if size is None:
            aim = fair_share / _SHARES if cores > 1 else math.inf
            count = math.ceil(work.replications / cost.batch_size(work.cell.setup, work.rows, aim))
            sharers = max(1, round(work.seconds / fair_share))  # the cores that it fills, evenly
            size = math.ceil(work.replications / (math.ceil(count / sharers) * sharers))
            size += -size % 16 if size > 128 else 0  # so that rows of arrays start on cache lines
        for gap in work.missing:
            yield from (gap[start : start + size] for start in range(0, len(gap), size))

    def run(self, pool: Pool, steps: Iterable[PlannedJob]) -> None:
        """Do the steps, with a bounded number in flight."""
        steps, urgent = iter(steps), deque[PlannedJob]()
        flying: dict[int, list[PlannedJob]] = {}
        numbers = itertools.count()
        while True:
            while len(flying) < pool.cores * pool.depth and (task := _pack(urgent, steps, pool)):
                flying[number := next(numbers)] = task
                jobs = [
                    replace(s.work.job, replications=s.replications, trial=s.trial) for s in task
                ]
                pool.submit(number, jobs)
            if not flying:
                return
            size = len(next(iter(flying.values()))[0].replications or ())
            number, outcomes = pool.collect(lambda rounds, size=size: self._report(rounds * size))  # type: ignore[misc]
            for step, outcome in zip(flying.pop(number), outcomes, strict=True):
                self._accept(step, outcome)
                urgent.extend(step.then)

    def _accept(self, step: PlannedJob, outcome: Outcome) -> None:
        work = step.work
        self.save(work.id, step.replications, outcome)
        work.failure = work.failure or outcome.failure
        if outcome.prepared is not None:
            work.job, work.prepared = replace(work.job, setup=outcome.prepared), True
        if step.trial and not outcome.failure:
            self._estimate(self._alike[work.likeness], outcome.cost or Cost())
        if step.replications and not outcome.failure:
            work.left -= len(step.replications)
            self._done += len(step.replications) * work.cell.setup.rounds
            self._report(0)
        if work.left == 0 or work.failure:  # let go of what was prepared
            work.job = replace(work.job, setup=work.cell.setup)

    def _estimate(self, alike: list[PendingCell], cost: Cost) -> None:
        for work in alike:
            work.cost, setup = cost, work.cell.setup
            if not work.failure:
                work.seconds = cost.seconds(setup, work.replications, work.rows)
                is_kept = work.prepared and not work.job.timing_only
                work.seconds += 0.0 if is_kept else cost.preparation
                self.alone += work.seconds
                self._indivisible = max(self._indivisible, cost.shortest(setup))

    def _report(self, underway: float) -> None:
        self.progress((self._done + underway) / self._total)


def _pack(urgent: deque[PlannedJob], steps: Iterator[PlannedJob], pool: Pool) -> list[PlannedJob]:
    """The next task: steps until it is long enough, leaving out those of failed cells."""
    task: list[PlannedJob] = []
    seconds = 0.0
    while step := (urgent.popleft() if urgent else next(steps, None)):
        if step.work.failure:
            continue
        if task and seconds + step.seconds > pool.task_seconds:
            urgent.appendleft(step)
            break
        task.append(step)
        seconds += step.seconds
    return task
