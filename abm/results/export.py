"""Tables for other programs, in which users' text stays text."""

import csv
import math
import re
import unicodedata
from types import SimpleNamespace
from typing import Any

import pandas as pd

from abm.results.blocks import Table
from abm.results.text import number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GREEK = {  # pdfLaTeX has these, and the symbols below, only in formulas
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
_SYMBOLS = {
    **{c: name.lower() if c.islower() else name.title() for c, name in _GREEK.items()},
    **{"ε": "varepsilon", "≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty", "√": "surd"},
}
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # arguments, after a row's end
        **{character: f"$\\{command}$" for character, command in _SYMBOLS.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "\n": " ",
        "\r": " ",
    }
)
_FORMULA = str.maketrans({"±": r"\pm", "%": r"\%", "(": r"\;("})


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


def _formula(numbers: str, bold: bool = False) -> str:
    """Our own numbers in LaTeX."""
    if numbers in ("", "n/a"):
        return "--"
    numbers = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", numbers.replace("inf", r"\infty"))
    numbers = re.sub(r",(?=\d)", "{,}", numbers.translate(_FORMULA))
    numbers = re.sub(r" (to|in|of) ", r"\\mbox{ \1 }", numbers)
    return rf"{{\boldmath${numbers}$}}" if bold else f"${numbers}$"


def _tabular(alignment: str, header: list[str], rows: list[list[str]]) -> str:
    first, *rest = (" & ".join(line) + r" \\" for line in [header, *rows])
    lines = [r"\toprule", first, r"\midrule", *rest, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}", ""])


def to_latex(frame: pd.DataFrame | pd.Series) -> str:
    """A `tabular` for the booktabs package. Text is escaped, and estimates are rounded to their
    `stderr` where the frame has one.

    The index comes first, unless it only numbers the rows: 0, 1, 2, or those of our own frames.
    """
    frame = pd.DataFrame(frame)
    index, numeric = frame.index, pd.api.types.is_any_real_numeric_dtype
    numbered = index.names == [None] and pd.api.types.is_integer_dtype(index)
    if not (numbered and ("variant" in frame or index.equals(pd.RangeIndex(len(frame))))):
        names = [name or "" for name in index.names]
        frame = frame.reset_index(allow_duplicates=True)
        frame.columns = [*names, *frame.columns[len(names) :]]
    estimates = {"mean", "exponent", "converged", "stderr", "ci_low", "ci_high"}
    errors = frame["stderr"] if list(frame).count("stderr") == 1 else [math.nan] * len(frame)
    header, columns = [], []
    for name, values in frame.items():
        levels = name if isinstance(name, tuple) else [name]
        header.append(" ".join(map(str, levels)).strip().translate(_LATEX))
        columns.append(
            [
                _formula(number(value, error if name in estimates else math.nan))
                if numeric(values) and pd.notna(value)
                else ("--" if pd.isna(value) is True else str(value).translate(_LATEX))
                for value, error in zip(values, errors, strict=True)
            ]
        )
    alignment = "".join("r" if numeric(kind) else "l" for kind in frame.dtypes)
    return _tabular(alignment, header, [list(row) for row in zip(*columns, strict=True)])


def latex(table: Table) -> str:
    """One of our tables as a `tabular` for the booktabs package."""
    rows = [
        [
            text.translate(_LATEX) if j < table.left else _formula(text, (i, j) in table.bold)
            for j, text in enumerate(row)
        ]
        for i, row in enumerate(table.rows)
    ]
    alignment = ("l" * table.left).ljust(len(table.header), "r")
    return _tabular(alignment, [text.translate(_LATEX) for text in table.header], rows)


def markdown(table: Table) -> str:
    """One of our tables in GitHub's Markdown."""

    def text(cell: str) -> str:
        return re.sub(r"([\\`*\[\]<>|~$&!]|\b_|_\b)", r"\\\1", " ".join(cell.split()))

    def entry(cell: str, row: int, column: int) -> str:
        shown = text(cell) if column < table.left else cell
        return f"**{shown}**" if (row, column) in table.bold else shown

    rule = [":--" if j < table.left else "--:" for j in range(len(table.header))]
    rows = [[entry(cell, i, j) for j, cell in enumerate(row)] for i, row in enumerate(table.rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [map(text, table.header), rule, *rows])
