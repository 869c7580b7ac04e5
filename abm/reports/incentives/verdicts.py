"""An audit's findings, read from the cells' facts."""

import pandas as pd

from abm.core.words import counted
from abm.facts.incentives import AuditFacts
from abm.results import Cell, Cells, Results
from abm.results.export import to_csv
from abm.results.text import listed, number

COLUMNS = ["round", "recommended", "alternative", "gain", "stderr", "verdict"]


def comparisons(cell: Cell) -> pd.DataFrame:
    """A row for each round, recommended arm and alternative, with the recommendation's `chance`."""
    audit = cell.read(AuditFacts)["audit"]
    rows = pd.DataFrame(audit["rows"])
    if "exact" not in audit:  # version 0.2 counted worlds, and its "holds" allowed the tolerance
        rows["chance"] = rows["worlds"] / audit["worlds"]
        rows["verdict"] = rows["verdict"].replace("holds", "within_tolerance")
    return rows


def sentence(name: str, cell: Cell) -> str:
    """The verdict on one cell, in plain words."""
    rows, audit = comparisons(cell), cell.read(AuditFacts)["audit"]
    start, count = audit.get("start", 1), rows["verdict"].value_counts()
    audited, span = cell.rounds - start + 1, f" from round {start:,} on" * (start > 1)
    if "violated" in count:
        violated = rows[rows["verdict"] == "violated"]
        first = violated.sort_values(["round", "gain"]).iloc[0]
        loss = -first["gain"]
        who = f"{first['situation']} and " if first.get("situation") else ""
        return (
            f"{name} is not incentive compatible{span}: obeying loses in "
            f"{violated['round'].nunique():,} of {counted(audited, 'round')}, first in round "
            f"{first['round']:,}, when a consumer who {who}is told to take arm "
            f"{first['recommended']} would gain {number(loss, first['stderr'] or loss / 100)} by "
            f"taking arm {first['alternative']}."
        )
    if count.get("holds", 0) == len(rows):
        how = "exactly " if audit.get("exact") == audited else ""
        return f"{name} is incentive compatible{span}: every gain is shown {how}to be at least 0."
    parts = {
        "holds": "shown to be at least 0",
        "within_tolerance": f"shown only to be above −{audit['tolerance']:.2g}",
        "inconclusive": "in need of more worlds",
    }
    found = listed([f"{count[key]:,} {words}" for key, words in parts.items() if key in count])
    return f"{name} shows no violation{span}. Of {counted(len(rows), 'gain')}, it has {found}."


def sentences(cells: Cells) -> list[str]:
    """The verdict on each cell."""
    return [sentence("The planner" if x == "default" else x, cell) for x, cell in cells.named()]


class Findings:
    """An audit's `table`, its `sentences`, one for each cell, and the `results` of its run.

    The table joins each cell's `rows`, and is written as ``audit.csv``.
    """

    def __init__(self, results: Results, rows: list[pd.DataFrame], sentences: list[str]) -> None:
        joined = pd.concat(rows, ignore_index=True).fillna({"situation": ""})
        self.results, self.sentences = results, sentences
        self.table = results.labelled(results.cells, [len(each) for each in rows], joined)
        results.files.write_table("audit", to_csv(self.table))

    def __repr__(self) -> str:
        return "\n".join(self.sentences)


def findings(results: Results) -> Findings:
    """Those of an audited bandit study."""
    rows = [comparisons(cell).filter([*COLUMNS, "situation"]) for cell in results.cells]
    return Findings(results, rows, sentences(results.cells))
