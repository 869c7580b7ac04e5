"""A study's notes, each with the cells that it is about."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MOST_NAMED = 3


def attributed(cells: Iterable[tuple[Mapping[str, Any], Sequence[str]]]) -> list[str]:
    """Each note once, given each cell's labels and notes. One that not all share says whose it is.

    >>> attributed([({"variant": v, "size": n}, ["All.", *["Big."] * (v == "b" and n > 5)])
    ...             for v in "ab" for n in (5, 50)])
    ['All.', 'For b, size = 50: Big.']
    """
    everyone, holders = [], defaultdict(list)
    for labels, notes in cells:
        everyone.append({key: str(value) for key, value in labels.items()})
        for note in dict.fromkeys(notes):
            holders[note].append(everyone[-1])
    choices = {key: len({cell[key] for cell in everyone}) for key in everyone[0]} if holders else {}
    said = []
    for note, some in holders.items():
        whose = _named(some, choices)
        is_clear = len(some) == len(everyone) or (
            len(some) == 1 and note.startswith((f"{whose} ", f"{whose},"))
        )
        said.append(note if is_clear else f"For {whose}: {note}")
    return said


def _named(cells: Sequence[Mapping[str, str]], choices: Mapping[str, int]) -> str:
    """By the labels of which these cells have only some values."""
    parts = []
    for key, count in choices.items():
        values = list(dict.fromkeys(cell[key] for cell in cells))
        if len(values) < count and values != ["None"]:
            more = len(values) - _MOST_NAMED
            shown = [value[:60] for value in values[:_MOST_NAMED]] + [f"{more:,} more"] * (more > 0)
            names = " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
            parts.append(f"{key} = " * (key != "variant") + names)
    return ", ".join(parts) or "some cells"
