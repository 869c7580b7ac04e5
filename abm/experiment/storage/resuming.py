"""Whether a study asks for the same as the one that a folder holds.

This compares parameters, input files and the user's source. Whether our code and the libraries
still give the same records is found out by replaying some: see `abm.experiment.running.replays`.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from abm.core.errors import InputError
from abm.experiment.storage.fingerprint import digest, portable
from abm.experiment.storage.manifest import version_changes

Table = dict[str, Any]


def continue_from(old: Table, new: Table, begun: Collection[int]) -> None:
    """Give the new manifest's cells the ids that they have in the old one, and its versions.

    A study may grow by replications, variants or swept values. A cell that has `begun` to store
    records must stay as it is; the others, such as one that failed at once, may change or go.
    """
    if not begun:
        return
    before, after = old["scenario"], new["scenario"]
    for key in ("model", "record"):
        if portable({"kind": before.get(key)}, {}) != portable({"kind": after.get(key)}, {}):
            raise InputError(_change(key, before.get(key), after.get(key)))
    if before["replications"] > after["replications"]:
        raise InputError(_change("replications", before["replications"], after["replications"]))
    changed, waiting = bool(version_changes(old, new)), defaultdict(list)
    # A later release may add a parameter, whose default the replay then has to prove harmless.
    added = frozenset(_words(new["cells"]) - _words([old["cells"], after]) if changed else ())

    def identity(cell: Table, manifest: Table) -> str:
        setup = portable(cell["setup"], manifest["inputs"], added)
        return digest([cell["labels"]["variant"], setup, cell["code"], cell["metrics"]])

    for cell in new["cells"]:
        cell["id"] = None
        waiting[identity(cell, new)].append(cell)
    for stored in old["cells"]:
        alike = waiting[identity(stored, old)]
        match = next((c for c in alike if c["id"] is None and _same_point(stored, c)), None)
        if match is not None:
            match["id"] = stored["id"]
        elif stored["id"] in begun:
            raise InputError(_why_not(stored, old, new, added))
    taken = {cell["id"] for cell in new["cells"]}
    free = (number for number in itertools.count() if number not in taken)
    for cell in new["cells"]:
        cell["id"] = next(free) if cell["id"] is None else cell["id"]
    latest = [old["engine"] | old["versions"]] * changed
    new["earlier_versions"] = [*old.get("earlier_versions", []), *latest]


def _words(value: Any) -> set[str]:
    return set(re.findall(r'(\w+)["\.]', json.dumps(value)))


def _same_point(stored: Table, cell: Table) -> bool:
    return all(cell["swept"].get(key, value) == value for key, value in stored["swept"].items())


def _why_not(stored: Table, old: Table, new: Table, added: frozenset[str]) -> str:
    variant = stored["labels"]["variant"]
    same_variant = [cell for cell in new["cells"] if cell["labels"]["variant"] == variant]
    if not same_variant:
        return f"they include variant {variant!r}, which this scenario lacks"
    cell = next((cell for cell in same_variant if _same_point(stored, cell)), None)
    if cell is None:
        return f"they include the swept values {stored['swept']}, which this scenario lacks"
    paths = {f"sha256:{hashed}": path for path, hashed in new["inputs"].items()}
    setups = portable(stored["setup"], old["inputs"]), portable(cell["setup"], new["inputs"], added)
    for key, was, now in _differences(*setups, ""):
        if str(now) in paths and str(was).startswith("sha256:"):
            return f"the contents of {paths[now]} have changed"
        return f"in variant {variant!r}, {_change(key, was, now)}"
    if stored["code"] and "earlier_versions" not in old:
        return "the release that wrote them kept no hash of your source files"
    for name, _, _ in _differences(stored["code"], cell["code"], ""):
        values = "" if name.endswith(".py") else ", or a global value that it uses,"
        return f"the code of {name}{values} has changed"
    return f"in variant {variant!r}, {_change('metrics', stored['metrics'], cell['metrics'])}"


def _differences(was: Any, now: Any, key: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(was, dict) and isinstance(now, dict):
        for name in {**was, **now}:
            yield from _differences(was.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif digest(was) != digest(now):
        yield key, was, now


def _change(key: str, was: Any, now: Any) -> str:
    shown = ["unset" if value is None else f"{value!r:.80}" for value in (was, now)]
    return f"{key} was {shown[0]} and is now {shown[1]}"
