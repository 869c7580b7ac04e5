"""How a study is run. None of this changes its records."""

import contextlib
import importlib.util
import re
import socket
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from abm.core.errors import InputError
from abm.core.fields import Count, Positive
from abm.core.parts import Part

MOST_WORKERS = 1024
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"


def _workers(value: Any) -> Any:
    if value == "auto":
        return value
    if not str(value).isdecimal() or not 1 <= int(value) <= MOST_WORKERS:
        raise InputError(f"should be auto or a number from 1 to {MOST_WORKERS}, not {value!r}")
    return int(value)


class Options(Part, family="options", kind="options"):
    """Where the batches run, how large they are, and how long a call to users' code may take."""

    workers: Annotated[int | Literal["auto"], BeforeValidator(_workers)] = "auto"
    address: str | None = None
    batch_size: Count | None = None
    timeout: Positive | None = None
    isolate: bool | None = None

    def __post_init__(self) -> None:
        if self.isolate is None:
            self.isolate = self.workers != 1 or self.timeout is not None
        if (self.address or self.workers != 1) and not importlib.util.find_spec("ray"):
            if self.address or self.workers != "auto":
                cause = "this needs Ray, which is not installed and has no build for some machines"
                raise InputError(f"{cause}; leave it out", "address" if self.address else "workers")
            self.workers = 1
        if self.address not in (None, "auto"):
            _check_reachable(self.address or "")


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    match = re.fullmatch(r"\[?([^/\s]+?)\]?:(\d{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise InputError("should be the HOST:PORT of the cluster's head, or auto", "address")
    answer = b""
    try:
        with socket.create_connection((match[1], int(match[2])), timeout=10) as connection:
            connection.settimeout(2)
            with contextlib.suppress(OSError):  # a head that uses TLS may only hang up
                connection.sendall(_HTTP2_GREETING)
                answer = connection.recv(16)
    except OSError as error:
        fix = "check that the cluster is up, and that this is its head"
        raise InputError(f"nothing answers at {address} ({error}); {fix}", "address") from None
    if answer[:1].isalpha() or answer.startswith(b"<"):  # Ray's head answers in binary
        fix = "give the head's own port, usually 6379, and not the dashboard's"
        raise InputError(f"{address} is a web server or the like, not Ray; {fix}", "address")
