"""The pooled answer of a sweep over many tests."""

from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted
from abm.facts.bandit import BanditFacts
from abm.results import Cell, Cells, plots, style
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.pooled import POOLINGS, Pool, Pooling, pools
from abm.results.stats import Uncertain
from abm.results.text import interval, plus_minus

_SHARES = {"best_arm": "Ends on the best", "declared": "Declares", "false_winner": "False winner"}


def has_saving(cell: Cell) -> bool:
    """Whether regret can be set against an even split of a real test: the arms come from a table,
    and one of them is best in every round and for every consumer."""
    facts, tastes = cell.read(BanditFacts), cell.setup["consumer"].get("tastes")
    return "observed" in facts["arms"] and not (facts["problem"]["rotating"] or tastes)


def even_loss(cell: Cell) -> float:
    """The mean regret of an even split between the arms."""
    if "saved" in cell.metrics:
        return float(cell.mean("saved") + cell.mean("regret"))
    means = np.array(cell.read(BanditFacts)["arms"]["means"])
    return float((means.max() - means.mean()) * cell.rounds)


def no_gain(cell: Cell) -> str:
    """The sentence that a table's arms may all be equal, or else nothing."""
    posterior = cell.read(BanditFacts)["arms"].get("posterior")
    p_value = posterior.get("tests_p_value", 0) if posterior else 0
    cause = f"the arms differ no more than equal arms would by chance (p = {p_value:.2f})"
    return f"No gain is shown: {cause}. " if p_value > 0.05 else ""


def _values(cell: Cell) -> dict[str, Floats]:
    """The metrics, and as `saved`, an even split's regret less the design's."""
    values = cell.finals(metric for metric in cell.metrics if metric != "decided_round")
    if "saved" not in values and has_saving(cell):
        values["saved"] = even_loss(cell) - values["regret"]
    return values


def drawn_loss(cell: Cell, values: dict[str, Floats]) -> Uncertain | None:
    """How far apart each replication's true means are, as an even split's regret."""
    if "saved" not in cell.metrics:
        return None
    generous = cell.read(BanditFacts)["arms"]["posterior"]["generous_losses"]
    return Uncertain(values["saved"] + values["regret"], cell.rounds * generous)


def _gains(cell: Cell) -> bool:
    """Whether a test's arms are shown to differ, and the design to save something."""
    if "saved" not in cell.metrics:
        return bool(cell.summary["regret"].high < even_loss(cell))
    differ = not no_gain(cell) and cell.read(BanditFacts)["arms"]["posterior"]["p_value"] <= 0.05
    return bool(differ and cell.summary["saved"].low > 0)


def _table(found: Sequence[Pool]) -> Table:
    """A row for each design."""
    rows = []
    for pool in found:
        means, saved = pool.means, pool.by_instance.get("saved")
        row = {"Design": pool.name, "Reward lost": plus_minus(means["regret"])}
        if saved is not None:
            even = np.mean([even_loss(cell) for cell in pool.cells])
            row["Saved"] = plus_minus(means["saved"])
            row["For similar tests"] = interval(pool.similar["saved"])
            row["Share saved"] = f"{saved.mean() / even:z.1%}" if even else "n/a"
            row["Tests that gain"] = f"{sum(map(_gains, pool.cells)):,}"
        rows.append(row | {_SHARES[m]: f"{means[m].mean:.1%}" for m in _SHARES if m in means})
    tests = counted(len(found[0].by_instance["regret"]), "test")
    first = found[0].cells[0]
    caption = (
        f"{no_gain(first)}Means for one test, over {tests}, ± one standard error of the "
        "simulation. Savings are against an even split. The 95% interval is for the mean saving in "
        "a population of such tests. "
    ) + (
        "It allows for the table's own noise. A test gains if its arms are shown to differ and "
        "the design is shown to save."
        if "posterior" in first.read(BanditFacts)["arms"]
        else "Each test's observed means are taken as the truth, which overstates the savings."
    )
    return Table.of("All the tests, pooled", caption, rows)


POOLINGS["bandit"] = Pooling("arms.test", "tests", _values, _table, drawn_loss)


@section("bandit.pooled", overview=True)
def pooled(cells: Cells) -> Blocks:
    """Each design over all the tests, and how its loss varies between them."""
    if not (found := pools(cells)):
        return
    yield _table(found)
    figure, ax = plots.chart("Reward lost in a test", "Share of tests that lose no more")
    for index, pool in enumerate(found[: plots.MOST_LINES]):
        ax.ecdf(pool.by_instance["regret"], label=pool.name, **style.line(index))
    ax.set(xlim=(0, None), ylim=(-0.02, 1.02))
    caption = "Each test's mean regret in the last round. A line further to the left is better."
    yield Picture("pooled", "How the loss varies between tests", caption, figure)
