"""Reading large tables, beside `pandas.read_csv` on the same file."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import markdown, timed


def _log(path: Path, rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 14 * 86_400, rows)).astype("timedelta64[s]")
    columns = {
        "time": np.datetime64("2024-03-01") + seconds,
        "user": rng.integers(0, 10**7, rows),
        "arm": rng.choice([f"variant {letter}" for letter in "ABCDEFGH"], rows),
        "reward": rng.binomial(1, 0.05, rows),
        "propensity": rng.uniform(0.1, 0.15, rows).round(5),
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return {"path": path, "arm": "arm", "reward": "reward", "propensity": "propensity"}


def _items(path: Path, rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    columns = {f"x{index}": rng.normal(50, 10, rows).round(4) for index in range(36)}
    columns |= {f"kind{index}": rng.choice(["ash", "elm", "oak"], rows) for index in range(3)}
    pd.DataFrame(columns | {"price": rng.lognormal(5, 1, rows).round(2)}).to_csv(path, index=False)
    return {"path": path, "features": list(columns), "value": "price"}


def _pandas(keys: dict[str, Any]) -> Callable[[], float]:
    return lambda: len(pd.read_csv(keys["path"]))


def _columns(keys: dict[str, Any]) -> Callable[[], float]:
    """From the file to the wanted columns, as checked numbers or as categories."""
    from abm.core.tables import source

    names = [*keys["features"], "price"] if "features" in keys else ["arm", "reward", "propensity"]

    def work() -> float:
        source._read.cache_clear()
        table = source.TableSource(path=keys["path"]).read(*names)
        for name in names:
            (table.labels if name.startswith(("arm", "kind")) else table.numbers)(name)
        return len(table)

    return work


def _part(keys: dict[str, Any]) -> Callable[[], float]:
    """From the file to a checked log, or to a market with whitened features."""
    from abm import InputError
    from abm.core.tables import source
    from abm.evaluation.log import Log
    from abm.models.pricing.markets.table import TableMarket

    def work() -> float:
        source._read.cache_clear()
        try:
            (Log if "arm" in keys else TableMarket).build(keys)
        except InputError as error:
            if "the limit" not in error.message:
                raise
            return 0
        return 1

    return work


def run(quick: bool) -> Iterator[str]:
    """One table."""
    rows, share = [], 10 if quick else 1
    cases = (
        ("Log, {:,} × 5", _log, 2_000_000 // share),
        ("Items, {:,} × 40", _items, 50_000 // share),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, write, size in cases:
            keys = write(path, size)
            theirs, *ours = (timed(each, keys).seconds for each in (_pandas, _columns, _part))
            rows.append(
                (
                    name.format(size),
                    f"{theirs:.3f}",
                    *(f"{x:.3f} ({x / theirs:.1f}x)" for x in ours),
                )
            )
        path.write_bytes(b"arm,reward\n" + b"A,0\nB,1\n" * 10_500_000)
        refusal = timed(_part, {"path": path, "arm": "arm", "reward": "reward", "uniform": True})
        rows.append(("Log of 21,000,000 rows, refused", "", "", f"{refusal.seconds:.3f}"))
    header = "CSV file", "`pandas.read_csv`", "Read as columns", "Made into a log or market"
    yield markdown("Seconds to read a table.", header, rows)
