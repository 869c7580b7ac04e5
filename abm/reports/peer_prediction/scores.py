"""Real raters' scores, how well each mechanism ranks them, and the page that shows it."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from abm.core.errors import InputError
from abm.core.folder import Folder
from abm.core.words import counted
from abm.results.blocks import Block, Opening, Picture, Table
from abm.results.export import to_csv
from abm.results.stats import TAIL
from abm.results.text import shorten

MOST_LISTED = 50
MOST_DRAWN = 2000
_RANKING = ["mechanism", "raters", "spearman", "ci_low", "ci_high"]


def _ranking(name: str, rows: pd.DataFrame) -> tuple[Any, ...]:
    """Spearman's correlation of pay with accuracy, with Bonett and Wright's (2000) interval."""
    ranks = -rows["rank"].astype(float).rank(), rows["accuracy"].rank()
    if len(rows) < 4 or min(each.nunique() for each in ranks) < 2:
        return name, len(rows), math.nan, math.nan, math.nan
    value = float(np.corrcoef(*ranks)[0, 1])
    reach = special.ndtri(1 - TAIL) * math.sqrt((1 + value**2 / 2) / (len(rows) - 3))
    centre = math.atanh(value * (1 - 1 / len(rows) ** 2) if abs(value) > 1 - 1e-12 else value)
    return name, len(rows), value, math.tanh(centre - reach), max(value, math.tanh(centre + reach))


@dataclass(frozen=True, repr=False)
class Scores:
    """`table` has a row for each mechanism and rater, and `rankings` one for each mechanism.

    Without true labels, `rankings` is empty.
    """

    table: pd.DataFrame
    rankings: pd.DataFrame
    verdict: str
    notes: Sequence[str]

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        notes: Sequence[str],
        majority: tuple[float, int] | None,
        least: int,
    ) -> Self:
        """Judge the scores. A rater's accuracy counts if it rests on at least `least` items."""
        if majority is None:
            words = "There are no true labels, so the rankings cannot be checked against accuracy."
            return cls(table, pd.DataFrame(columns=_RANKING), words, notes)
        rows = [
            _ranking(str(name), own[own["payment"].notna() & (own["checked"] >= least)])
            for name, own in table.groupby("mechanism", sort=False)
        ]
        rankings = pd.DataFrame(rows, columns=_RANKING)
        right, items = majority
        share = f"{right:,.7g} of {counted(items, 'item')} right ({right / items:.1%})"
        words = f"The majority gets {share}."
        return cls(table, rankings, f"{_judgement(rankings.dropna())} {words}", notes)

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), "", self.verdict, *self.notes])

    def tables(self, most: int) -> list[Table]:
        """How well each mechanism ranks, and the first `most` raters' ranks side by side."""
        rows = [
            (name, f"{raters:,}", *_correlation(*values))
            for name, raters, *values in self.rankings.itertuples(index=False)
        ]
        caption = (
            "Spearman's correlation between payment and accuracy is 1 for a perfect ranking, and 0 "
            "for a random one. Its interval takes the raters as a sample of similar ones."
        )
        header = "Mechanism", "Raters", "Rank correlation", "95% interval"
        judged = [Table("How well each mechanism ranks the raters", caption, header, rows)]
        return [*judged * bool(rows), self._side_by_side(most)]

    def _side_by_side(self, most: int) -> Table:
        each = dict(list(self.table.set_index("rater").groupby("mechanism", sort=False)))
        first, known = next(iter(each.values())), "accuracy" in self.table
        columns = {"Items": first["items"].map("{:,}".format)}
        if known:
            scored = first["payment"].notna()
            ranked = first[scored].sort_values("accuracy", ascending=False, kind="stable")
            first = pd.concat([ranked, first[~scored]])
            columns["Accuracy"] = first["accuracy"].map("{:.1%}".format, na_action="ignore")
        shown = first.index[:most]
        for name, rows in each.items():
            ranks = rows.loc[shown, ["rank", "rank_low", "rank_high"]].dropna()
            texts = ["{:,} ({:,} to {:,})".format(*row) for row in ranks.itertuples(index=False)]
            columns[str(name)] = pd.Series(texts, ranks.index, dtype=object)
        cells = pd.DataFrame({k: x.reindex(shown) for k, x in columns.items()}).fillna("")
        caption = (
            f"Each rater's rank by payment, with its 95% interval; 1 is the best paid. They are in "
            f"order of {'accuracy' if known else 'the first mechanism'}."
        ) + f" These are the first {most} of {len(first):,}." * (most < len(first))
        listed = [(shorten(rater, 30), *rest) for rater, *rest in cells.itertuples()]
        return Table("The raters' ranks", caption, ["Rater", *columns], listed)

    def write(
        self, out: str | os.PathLike[str], settings: Mapping[str, Any], inputs: Sequence[Any]
    ) -> None:
        """Write ``scores.csv``, any ``rankings.csv`` and ``report.html`` to a folder."""
        from abm.results.report import Page

        files = Folder(out)
        ours = {files.table(name).resolve() for name in ("scores", "rankings")}
        if files.root.is_file() or files.manifest.exists():
            cause = f"{files.root} is a file, or holds a study"
            raise InputError(f"{cause}; give another folder", "out")
        if any(isinstance(path, Path) and path.resolve() in ours for path in inputs):
            raise InputError("the scores would replace their own input; give another folder", "out")
        files.root.mkdir(parents=True, exist_ok=True)
        files.withdraw_conclusions()
        files.write_table("scores", to_csv(self.table))
        if len(self.rankings):
            files.write_table("rankings", to_csv(self.rankings))
        raters = counted(self.table["rater"].nunique(), "rater")
        setup = f"The labels of {raters} in {settings['path']} are paid as each mechanism would."
        opening = Opening("Does the pay go to the best raters?", setup, self.verdict, "scores")
        blocks: list[Block] = [_picture(self.table), *self.tables(MOST_LISTED)]
        Page(files, settings, self.notes).write(opening, [("", "", blocks)])


def _correlation(value: float, low: float, high: float) -> tuple[str, str]:
    return ("n/a", "n/a") if math.isnan(value) else (f"{value:z.2f}", f"{low:z.2f} to {high:z.2f}")


def _judgement(rankings: pd.DataFrame) -> str:
    if rankings.empty:
        return "Too few raters have both a score and enough true labels to judge the rankings."
    ordered = rankings.sort_values("spearman", ascending=False, kind="stable")
    said = [
        f"{value} for {name} (95% interval {ends})"
        for name, _, *values in ordered.itertuples(index=False)
        for value, ends in [_correlation(*values)]
    ]
    if len(said) == 1:
        return f"The rank correlation between payment and accuracy is {said[0]}."
    overlap = ordered["ci_high"].iloc[1] >= ordered["ci_low"].iloc[0]
    return (
        f"The rank correlation between payment and accuracy is highest at {said[0]}, and lowest at "
        f"{said[-1].replace('95% interval ', '')}."
    ) + " The two highest intervals overlap." * bool(overlap)


def _picture(table: pd.DataFrame) -> Picture:
    """Each mechanism's payments, against accuracy or else in rising order."""
    from abm.results import plots, style

    groups, known = list(table.groupby("mechanism", sort=False)), "accuracy" in table
    across = "Share of labels that are right" if known else "Rank"
    titles, columns = [str(name) for name, _ in groups], min(2, len(groups))
    figure, panels = plots.panels(titles, 2.2, across, "Payment for an item", columns)
    for index, (ax, (_, rows)) in enumerate(zip(panels, groups, strict=True)):
        rows = rows[rows["payment"].notna()]
        rows = rows.iloc[:: 1 + len(rows) // MOST_DRAWN]
        x, colour = rows["accuracy" if known else "rank"].astype(float), style.colour(index)
        ax.vlines(x, rows["ci_low"], rows["ci_high"], color=colour, lw=0.8, alpha=0.3)
        ax.plot(x, rows["payment"], "o", color=colour, ms=3.5 if len(rows) < 200 else 1.5)
    caption = "Each dot is a rater, and its line the 95% interval of her mean payment."
    return Picture("scores", "Payments against accuracy" if known else "Payments", caption, figure)
