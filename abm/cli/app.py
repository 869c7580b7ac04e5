"""The command's frame: its own option, and how each kind of ending is reported."""

import atexit
import errno
import gc
import io
import signal
import sys
import warnings
from types import FrameType
from typing import NoReturn

import typer

from abm.cli.options import flag
from abm.core.errors import InputError, RunError

app = typer.Typer(
    help="Simulate learning algorithms among people who can refuse, lie, or learn too.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_RESUME = "finished work is kept, and the same command resumes it"


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"abm {version('incentive-lab')}")
        raise typer.Exit


@app.callback()
def _options(version: bool = flag("--version", "Print the version.", callback=_version)) -> None:
    pass


class _Stopped(BaseException):
    """A signal arrived. Typer would swallow a KeyboardInterrupt without a word."""


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    raise _Stopped(number)


def _exit(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)


def main() -> None:
    """Run the command. Status 2 is bad input, 1 a run that failed, and 128 + n a signal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    warnings.filterwarnings("ignore", "This run is unfinished")  # the command's notes say so
    gc.set_threshold(200_000)  # the libraries make half a million objects, and no garbage
    atexit.register(gc.freeze)  # nor need they be searched on the way out
    try:
        app(prog_name="abm")
    except InputError as error:
        _exit(2, f"error: {error}")
    except RunError as error:
        _exit(1, f"error: {error}")
    except _Stopped as stopped:
        _exit(128 + stopped.args[0], f"stopped: {_RESUME}")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _exit(1, f"error: the disk is full; {_RESUME} once there is room")
        _exit(1, f"error: {error}")
