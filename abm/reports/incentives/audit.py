"""The audit's verdicts, and the gain from obeying over the rounds."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from abm.facts.incentives import AuditFacts
from abm.reports.incentives.verdicts import comparisons, sentences
from abm.results import Cells, plots, style
from abm.results.blocks import Blocks, Opening, Picture, Text, opening, section

MOST_SENTENCES = 40
MOST_ARMS = 6
_VIOLATED = style.COLOURS[1]
_COLOURS = [colour for colour in style.COLOURS if colour != _VIOLATED]


def _audited(cells: Cells) -> Cells:
    return cells.where(lambda cell: "audit" in cell.facts)


@opening("incentives.verdicts")
def begin(cells: Cells) -> Opening:
    """Whether it pays to obey."""
    audited = _audited(cells)
    answer = " ".join(sentences(audited))
    if len(audited) > 2:
        failed = sum("violated" in set(comparisons(cell)["verdict"]) for cell in audited)
        answer = f"Obeying is shown to lose in {failed:,} of {len(audited):,} cases."
    question = "Does it pay to follow the planner's recommendations?"
    return Opening(question, "", answer, figure="audit")


@section("incentives.verdicts", overview=True)
def verdicts(cells: Cells) -> Blocks:
    """A sentence for each audited cell."""
    cells = _audited(cells)
    about = cells[0].read(AuditFacts)["audit"]
    yield Text(
        "A planner is Bayesian incentive compatible (BIC) if the gain from obeying is never below "
        f"0. Where a gain is not exact, it was measured on {about['worlds']:,} fresh samples. A "
        f"planner that is incentive compatible fails in at most {about['level']:.0%} of "
        "audits, however many rounds and arms there are. audit.csv has every comparison.",
        "The audit: does it pay to obey?",
    )
    yield from map(Text, sentences(cells)[:MOST_SENTENCES])
    if len(cells) > MOST_SENTENCES:
        yield Text(f"These are the first {MOST_SENTENCES} of {len(cells):,} cells.")


def _panel(ax: Axes, rows: pd.DataFrame, arms: Sequence[int], rounds: int) -> None:
    ax.axhline(0, color=style.GREY, lw=0.8)
    worst = rows[rows["shown"]].sort_values("gain").drop_duplicates(["round", "recommended"])
    for arm, colour in zip(arms, _COLOURS, strict=False):
        own = worst[worst["recommended"] == arm].set_index("round")
        own = own.reindex(range(1, rounds + 1))
        reach = 1.96 * own["stderr"]
        ends = own["gain"] - reach, own["gain"] + reach
        ax.fill_between(own.index, *ends, color=colour, alpha=0.2, lw=0, rasterized=rounds > 2000)
        alone = own["gain"].shift(1).isna() & own["gain"].shift(-1).isna()
        label = f"told arm {arm}"
        ax.plot(own["gain"], ".-", color=colour, lw=1.1, markevery=[*alone], label=label)
    violated = rows[rows["verdict"] == "violated"].sort_values("gain")
    violated = violated.drop_duplicates(["round", "recommended"])
    crosses = violated["round"], violated["gain"], "x"
    ax.plot(*crosses, color=_VIOLATED, ms=4, rasterized=True, label="violated")
    ax.set_xscale("log")


@section("incentives.audit")
def gains(cells: Cells) -> Blocks:
    """The gain from obeying each recommendation, against its best alternative."""
    cells = _audited(cells)
    tables = [comparisons(cell) for cell in cells]
    for table, cell in zip(tables, cells, strict=True):
        samples = table["chance"] * cell.read(AuditFacts)["audit"]["worlds"]
        table["shown"] = (samples >= 30) | (table["stderr"] == 0)
    told = pd.concat(tables).groupby("recommended")["chance"].sum()
    arms, titles = sorted(told.nlargest(MOST_ARMS).index), cells.names().values()
    figure, panels = plots.panels(titles, 1.8, "Round", "Gain from obeying", min(2, len(cells)))
    for ax, table, cell in zip(panels, tables, cells, strict=True):
        _panel(ax, table, arms, cell.rounds)
    caption = (
        "The expected worth of the recommended arm less that of the best alternative, given the "
        "recommendation and the least favourable thing that a consumer may know besides. It is "
        "shown where it is exact or rests on at least 30 samples. Bands are 95% intervals for each "
        "round alone; the crosses allow for the number of comparisons."
    )
    yield Picture("audit", "The gain from obeying", caption, figure)
