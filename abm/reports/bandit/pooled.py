"""The pooled answer of a sweep over many tests."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted
from abm.results.blocks import Block, Picture, Table, section
from abm.results.cell import Cell
from abm.results.pooled import POOLINGS, Pool, Pooling, pools
from abm.results.stats import estimate
from abm.results.style import grouped_digits, legend, line, new_figure
from abm.results.text import interval, plus_minus

MOST_LINES = 12


def even_loss(cell: Cell) -> float:
    """The regret of an even split between the arms."""
    means = np.array(cell.facts["arms"]["means"])
    return float((means.max() - means.mean()) * cell.rounds)


def _values(cell: Cell) -> dict[str, Floats]:
    """The metrics, and as `saved`, an even split's regret less the design's."""
    values = cell.finals(metric for metric in cell.metrics if metric != "decided_round")
    if not cell.facts["problem"]["rotating"]:
        values["saved"] = even_loss(cell) - values["regret"]
    return values


def _table(found: Sequence[Pool]) -> Table:
    """A row for each design."""
    rows = []
    for pool in found:
        means, saved = pool.means, pool.by_instance.get("saved")
        row = [pool.name, plus_minus(means["regret"]), "n/a", "n/a", "n/a", "n/a"]
        if saved is not None:
            even = np.mean([even_loss(cell) for cell in pool.cells])
            share = f"{saved.mean() / even:z.1%}" if even else "n/a"
            gains = f"{np.count_nonzero(saved > 0):,}"
            row[2:] = plus_minus(means["saved"]), interval(estimate(saved)), share, gains
        shares = (means.get(metric) for metric in ("best_arm", "declared", "false_winner"))
        rows.append(row + ["" if each is None else f"{each.mean:.1%}" for each in shares])
    header = [
        "Design",
        "Reward lost",
        "Saved",
        "For similar tests",
        "Share saved",
        "Tests that gain",
        "Ends on the best",
        "Declares",
        "False winner",
    ]
    tests = counted(len(found[0].by_instance["regret"]), "test")
    caption = (
        f"Means for one test, over {tests}, ± one standard error "
        "of the simulation. Savings are against an even split. The 95% interval is for the mean "
        "saving in a population of such tests. Each test's observed means are taken as the truth, "
        "which widens its gaps and so overstates the savings."
    )
    width = len(header) - 2 * all("declared" not in pool.means for pool in found)
    return Table("All the tests, pooled", caption, header[:width], [row[:width] for row in rows])


POOLINGS["bandit"] = Pooling("arms.test", "tests", _values, _table)


@section("bandit.pooled", overview=True)
def pooled(cells: Sequence[Cell]) -> Iterator[Block]:
    """Each design over all the tests, and how its loss varies between them."""
    if not (found := pools(cells)):
        return
    yield _table(found)
    figure, shown, handles = new_figure(), found[:MOST_LINES], []
    ax = figure.subplots()
    for index, pool in enumerate(shown):
        lost = np.sort(pool.by_instance["regret"])
        shares = np.arange(len(lost) + 1) / len(lost)
        handles += ax.step([lost[0], *lost], shares, where="post", **line(index))
    ax.set(xlabel="Reward lost in a test", ylabel="Share of tests that lose no more")
    ax.set_xlim(left=0)
    ax.xaxis.set_major_formatter(grouped_digits())
    legend(ax, handles, [pool.name for pool in shown])
    caption = "Each test's mean regret in the last round. A line further to the left is better."
    yield Picture("pooled", "", caption, figure)
