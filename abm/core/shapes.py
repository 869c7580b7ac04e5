"""Checking the shape of the nested lists that a scenario gives."""

from collections.abc import Mapping, Sequence
from typing import Any

from abm.core.errors import InputError


def check_shape(table: Sequence[Any], sizes: Mapping[str, int], *key: str | int) -> None:
    """Refuse lists unless they have an entry for each of the first things, and so on inwards."""
    (things, count), *inner = sizes.items()
    if len(table) != count:
        fix = f"give an entry for each of the {count} {things}"
        raise InputError(f"has length {len(table)}; {fix}", *key)
    for index, row in enumerate(table if inner else []):
        check_shape(row, dict(inner), *key, index)
