"""What rational consumers knew, and whether they obeyed."""

from collections.abc import Iterator, Sequence

from abm.facts.incentives import Beliefs, PlanFacts, RationalFacts
from abm.results import plots
from abm.results.blocks import Block, Picture, Table, section
from abm.results.cell import Cell
from abm.results.text import having


def _basis(cell: Cell, beliefs: Beliefs) -> str:
    plan = cell.read(PlanFacts).get("calibration")
    fitted = plan.get("exact", cell.rounds) if plan else cell.rounds
    exact = beliefs.get("exact", 0)
    return {
        "proof": "exact: obeying is proved best"
        if fitted == cell.rounds
        else "the planner's own fit shows that obeying is best",
        "record": "exact: from the published outcomes",
        "exact": "exact",
        "sampled": f"exact to round {exact:,}, then Monte Carlo" if exact else "Monte Carlo",
        "ensemble": "one ensemble, whose error the intervals leave out",
    }[beliefs["basis"]]


def _row(name: str, cell: Cell, beliefs: Beliefs) -> dict[str, str]:
    followed, unsettled = cell.summary["followed"], beliefs.get("unsettled", beliefs.get("close"))
    span = f"{followed.low:.1%} to {followed.high:.1%}"
    return {
        "Variant": name,
        "Beliefs": _basis(cell, beliefs),
        "Followed": span if followed.is_range else f"{100 * followed.mean:.5g}%",
        "Rounds with refusals": "" if beliefs["basis"] == "record" else f"{beliefs['rounds']:,}",
        "First refusal": "".join(f"{round:,}" for round in beliefs["first"]),
        "Unsettled": f"{100 * unsettled:.2g}%" if unsettled else "",
    }


@section("incentives.refusals")
def refusals(cells: Sequence[Cell]) -> Iterator[Block]:
    """Whether rational consumers obey, and what they know."""
    rational = having(cells, RationalFacts)
    if any(cell.summary["followed"].mean < 1 for _, cell, _ in rational):
        figure, _ = plots.curve_figure(cells, "followed")
        caption = "The share of all recommendations up to each round, with 95% bands."
        yield Picture("followed", "Recommendations followed", caption, figure)
    rows = [_row(name, cell, facts["beliefs"]) for name, cell, facts in rational]
    caption = (
        "The last column is the share of choices that the samples did not settle. Half of the "
        "replications make those in favour of obeying and exploring, and half against, so the "
        "results are a range. More consumer.worlds narrow it."
    )
    unsettled = any(facts["beliefs"].get("unsettled") for _, _, facts in rational)
    yield Table.of("Rational consumers", caption if unsettled else "", rows, left=2)
