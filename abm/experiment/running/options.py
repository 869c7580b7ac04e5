"""How a study is run. None of this changes its records."""

import re
import socket
from typing import Annotated, Any, Literal

import psutil
from pydantic import BeforeValidator

from abm.core.errors import InputError
from abm.core.fields import Count
from abm.core.parts import Part

MOST_WORKERS = 1024


def _workers(value: Any) -> Any:
    if value == "auto":
        return value
    if not str(value).isdecimal() or not 1 <= int(value) <= MOST_WORKERS:
        raise InputError(f"should be auto or a number from 1 to {MOST_WORKERS}, not {value!r}")
    return int(value)


class Options(Part, family="options", kind="options"):
    """Where the batches run, and how large they are."""

    workers: Annotated[int | Literal["auto"], BeforeValidator(_workers)] = "auto"
    address: str | None = None
    batch_size: Count | None = None

    def __post_init__(self) -> None:
        if self.address not in (None, "auto"):
            _check_reachable(self.address or "")


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    match = re.fullmatch(r"\[?([^/\s]+?)\]?:(\d{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise InputError("should be the HOST:PORT of the cluster's head, or auto", "address")
    try:
        socket.create_connection((match[1], int(match[2])), timeout=10).close()
    except OSError as error:
        fix = "check that the cluster is up, and that this is its head"
        raise InputError(f"nothing answers at {address} ({error}); {fix}", "address") from None


def usable_cores() -> int:
    """The cores that this process may run on."""
    process = psutil.Process()
    return (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    )
