"""The cores and the memory that this process may use, inside a container too."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def _groups() -> Iterator[Path]:
    """This process's control groups and those above them, of either version. Only Linux has any."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        yield from (CGROUPS / controllers / each for each in [group, *group.parents])


def _numbers(group: Path, *files: str) -> list[int]:
    """The numbers in a group's files, or none if it lacks one of them or has no limit."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for file in files for word in (group / file).read_text().split()]
    return []


def usable_cores() -> int:
    """The cores that this process may run on, and has the quota to keep busy."""
    process = psutil.Process()
    has_affinity = hasattr(process, "cpu_affinity")
    cores = [len(process.cpu_affinity()) if has_affinity else psutil.cpu_count()]
    for group in _groups():
        limit = _numbers(group, "cpu.max")
        limit = limit or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if limit and limit[0] > 0:
            cores.append(math.floor(limit[0] / limit[1]))
    return max(1, min(count or 1 for count in cores))


def free_memory() -> int:
    """The bytes that can still be taken. A group's cache of files counts as free."""
    free = [psutil.virtual_memory().available]
    for group in _groups():
        limit = _numbers(group, "memory.max", "memory.current")
        limit = limit or _numbers(group, "memory.limit_in_bytes", "memory.usage_in_bytes")
        if limit:
            stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            cache = int(stat.get("total_cache") or stat.get("file", "0"))
            free.append(limit[0] - limit[1] + cache)
    return max(0, int(min(free)))


def object_store_bytes(workers: int) -> int:
    """A size for Ray's store, which refuses under 75 MiB, over 2 GiB on macOS, or too much."""
    return int(max(80 * 2**20, min((workers + 1) * 2**27, 2**31 - 2**27, free_memory() // 5)))
