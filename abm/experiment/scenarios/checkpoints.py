"""The rounds at which records are taken."""

from collections.abc import Sequence
from typing import Any

from abm.core.errors import InputError

Record = str | int | list[int] | None


def check_record(record: Any) -> Record:
    """A scenario's `record` in a normal form."""
    if record is None or record == "all" or (type(record) is int and record >= 1):
        return record  # type: ignore[no-any-return]
    if isinstance(record, list) and all(type(round) is int and round >= 1 for round in record):
        return sorted(set(record))
    forms = '"all", a list of rounds (which count from 1), or n for every nth round'
    raise InputError(f"should be {forms}", "record")


def checkpoints(record: Record, rounds: int) -> Sequence[int]:
    """The recorded rounds before the last, which is always recorded too.

    By default they are a hundred even steps, with 1, 2, 5, 10, ... before the first of them.

    >>> list(checkpoints(None, 1000)[:6]), list(checkpoints(40, 103))
    ([1, 2, 5, 10, 20, 30], [40, 80])
    """
    if record is None:
        steps = list(dict.fromkeys(-(-rounds * step // 100) for step in range(1, 101)))
        early = [digit * 10**power for power in range(8) for digit in (1, 2, 5)]
        return [round for round in early if round < steps[0]] + steps[:-1]
    if isinstance(record, list):
        return [round for round in record if round < rounds]
    step = 1 if record == "all" else int(record)
    return range(step, rounds, step)
