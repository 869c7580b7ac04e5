"""Ulam's game: the questions asked, and the candidates that they leave."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.facts.ulam import UlamFacts
from abm.results import plots
from abm.results.answers import compared, setting, varied
from abm.results.blocks import Block, Opening, Picture, Table, opening, section
from abm.results.cell import Cell
from abm.results.style import line
from abm.results.text import named, number, plus_minus

MOST_ROWS = 60


@opening("ulam")
def begin(cells: Sequence[Cell]) -> Opening:
    """The questions asked, and the fewest that could make a questioner sure."""
    bounds = varied([cell.read(UlamFacts)["bound"] for cell in cells])
    return Opening(
        "How many yes-or-no questions find a number, when some answers are lies?",
        f"One of {setting(cells, 'game.size')} numbers is hidden, and the most answers that may "
        f"be false is {setting(cells, 'game.lies')}.",
        f"{compared(cells, 'questions', 'mean number of questions')} No questioner can be sure to "
        f"finish in fewer than {bounds}.",
        figure="candidates",
    )


@section("ulam.bound", overview=True)
def against_bound(cells: Sequence[Cell]) -> Iterator[Block]:
    """The questions asked beside the volume bound."""
    rows = [
        {
            "Variant": name,
            "Volume bound": str(cell.read(UlamFacts)["bound"]),
            "Mean questions ± s.e.": plus_minus(cell.summary["questions"]),
            "Most questions": number(cell.final("questions").max()),
        }
        for name, cell in named(cells)[:MOST_ROWS]
    ]
    caption = (
        "No questioner can be sure to finish in fewer questions than the bound. A responder who "
        "wastes lies, or is unlucky, lets the game end sooner."
    ) + f" The first {MOST_ROWS} cells are shown." * (len(cells) > MOST_ROWS)
    yield Table.of("Questions against Berlekamp's bound", caption, rows)


@section("ulam.candidates")
def candidates(cells: Sequence[Cell]) -> Iterator[Block]:
    """The numbers still possible in the first replication."""
    figure, ax = plots.chart("Questions asked", "Candidates left", 2.8, yscale="log")
    for index, (name, cell) in enumerate(named(cells)):
        if cell.traces:
            asked = np.append(0, cell.traces["asked"][:, 0])
            left = np.append(float(cell.setup["game"]["size"]), cell.traces["candidates"][:, 0])
            ax.plot(asked, left, marker="o", markersize=2.5, label=name, **line(index))
    caption = "The first replication. A number is out once more answers contradict it than may lie."
    yield Picture("candidates", "Candidates left", caption, figure)
