"""Tables for other programs, in which users' text stays text."""

import csv
import math
import re
from types import SimpleNamespace
from typing import Any

import pandas as pd

from abm.results.text import number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # arguments, after a row's end
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
    }
)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def to_csv(frame: pd.DataFrame) -> str:
    """CSV text. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    lines: list[str] = []
    # The writer quotes only the line breaks that end its own lines, so these have both kinds.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(_inert, frame.columns))
    writer.writerows(map(_inert, row) for row in frame.to_numpy(object, na_value=None))
    return "".join(f"{line[:-2]}\n" for line in lines)


def to_latex(frame: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package. Text is escaped, and estimates are rounded to their
    `stderr` where the frame has one."""
    numeric = frame.select_dtypes("number").columns
    estimates = {"mean", "exponent", "converged", "stderr", "ci_low", "ci_high"}

    def cell(name: str, row: dict[str, Any]) -> str:
        if pd.isna(value := row[name]):
            return "--"
        if name not in numeric:
            return str(value).translate(_LATEX)
        error = row.get("stderr", math.nan) if name in estimates else math.nan
        digits = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", number(value, error))
        return f"${digits.replace(',', '{,}')}$"

    header = [str(name).translate(_LATEX) for name in frame.columns]
    rows = [[cell(name, row) for name in frame.columns] for row in frame.to_dict("records")]
    first, *rest = (" & ".join(line) + r" \\" for line in [header, *rows])
    alignment = "".join("r" if name in numeric else "l" for name in frame.columns)
    lines = [r"\toprule", first, r"\midrule", *rest, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}", ""])
