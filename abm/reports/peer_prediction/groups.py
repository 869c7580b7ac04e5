"""Whether the mechanism pays for work: what each group of raters earns."""

from abm.facts.peer_prediction import PeerPredictionFacts
from abm.results import Cell, Cells, plots
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.text import listed, plus_minus, shorten, stated, swept_value, varied

_COLUMNS = {
    "payment": "Payment",
    "effort": "Share who look",
    "utility": "Net of effort",
    "accuracy": "Reports her signal",
    "correct": "Reports the true label",
}


def group_names(cell: Cell) -> list[str]:
    """Each table of raters, in a few words."""
    tables, sizes = cell.setup["raters"], cell.read(PeerPredictionFacts).get("groups", [])
    if len(sizes) < 2:
        return []
    kinds = [table["kind"] for table in tables]
    names = []
    for number, (table, size) in enumerate(zip(tables, sizes, strict=True)):
        keys = {key: value for key, value in table.items() if key != "count"}
        name = swept_value(keys) if kinds.count(table["kind"]) > 1 else table["kind"]
        names.append(f"{number}: {shorten(name.rpartition(':')[2], 36)} × {size}")
    return names


def _setup(cells: Cells) -> str:
    raters = varied([cell.read(PeerPredictionFacts)["raters"] for cell in cells])
    costly = any(cell.setup.get("effort_cost") for cell in cells)
    cost = f" Looking at an item costs {cells.setting('effort_cost')}." if costly else ""
    return (
        f"{raters} raters label {cells.setting('rounds')} items, and are paid by "
        f"{cells.setting('mechanism.kind')}.{cost}"
    )


@opening(
    "peer_prediction",
    highest=["truthful", "effort", "accuracy", "correct", "majority", "concordance", "auc"],
    lowest=["uninformative"],
)
def begin(cells: Cells) -> Opening:
    """Whether work pays or, among raters who are alike, whether they end up doing it."""
    if cells.where(group_names) and not cells[0].read(PeerPredictionFacts).get("learning"):
        ranked = compared(cells, "auc", "chance that a rater who looks outearns one who does not")
        answer = f"{_best_paid(cells)}\n{ranked}"
        return Opening("Does this mechanism pay for work?", _setup(cells), answer, "groups")
    if any(cell.setup.get("effort_cost") for cell in cells):
        answer = compared(cells, "effort", "share of raters who look in the last round")
        question = "Do raters who learn keep making an effort?"
        return Opening(question, _setup(cells), answer, "effort")
    answer = compared(cells, "truthful", "share of runs that end with all raters truthful")
    return Opening("Do the raters end up telling the truth?", _setup(cells), answer, "outcomes")


def _best_paid(cells: Cells) -> str:
    """The best-paid group in each of a few cells, with any that it is not shown to beat."""
    said = []
    for cell, name in list(cells.spoken_names().items())[:6]:
        names = [each.partition(": ")[2].partition(" ×")[0] for each in group_names(cell)]
        if not names:
            continue
        paid = list(cell.finals(f"payment_{n}" for n in range(len(names))).values())
        first = max(range(len(paid)), key=lambda n: paid[n].mean())
        level = [n for n, x in enumerate(paid) if not cell.estimate(paid[first] - x).low > 0]
        who = listed([names[n] for n in dict.fromkeys([first, *level])])
        where = "The" if len(cells) == 1 else f"With {name}, the"
        pay = stated(cell.summary[f"payment_{first}"])
        said.append(f"{where} best paid are the {who} raters, at {pay}.")
    return " ".join(said)


@section("peer_prediction.groups")
def groups(cells: Cells) -> Blocks:
    """Each group's payment, effort and accuracy."""
    mixed = cells.named(group_names)
    height = 0.6 + 0.26 * max(len(group_names(cell)) for _, cell in mixed)
    figure, panels = plots.panels([name for name, _ in mixed], height, columns=1)
    rows, shown = [], [m for m in _COLUMNS if any(f"{m}_0" in c.metrics for _, c in mixed)]
    caption = "Means with 95% intervals."
    for ax, (name, cell) in zip(panels, mixed, strict=True):
        names = group_names(cell)
        plots.intervals(ax, names, [cell.summary[f"payment_{n}"] for n in range(len(names))])
        if expected := cell.read(PeerPredictionFacts).get("expected"):
            ax.plot(expected, range(len(names)), ms=9, **plots.EXACT)
            caption = "Means with 95% intervals. Rings are the theory's, for the long run."
        for number, group in enumerate(names):
            values = [cell.summary.get(f"{metric}_{number}") for metric in shown]
            rows.append([name, group, *(plus_minus(x) if x else "" for x in values)])
    panels[-1].set_xlabel("Mean payment for an item")
    yield Picture("groups", "What each group earns", caption, figure)
    header = ["Variant", "Group", *(_COLUMNS[metric] for metric in shown)]
    yield Table("", "Means for one rater and item, ± one standard error.", header, rows, left=2)
