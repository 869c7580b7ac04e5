"""Ulam's game: the questions asked, and the candidates that they leave."""

import numpy as np

from abm.facts.ulam import UlamFacts
from abm.results import Cells, plots, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.text import number, plus_minus, varied


@opening("ulam")
def begin(cells: Cells) -> Opening:
    """The questions asked, and the fewest that could make a questioner sure."""
    bounds = varied([cell.read(UlamFacts)["bound"] for cell in cells])
    return Opening(
        "How many yes-or-no questions find a number, when some answers are lies?",
        f"One of {cells.setting('game.size')} numbers is hidden, and the most answers that may "
        f"be false is {cells.setting('game.lies')}.",
        f"{compared(cells, 'questions', 'mean number of questions')} No questioner can be sure to "
        f"finish in fewer than {bounds}.",
        figure="candidates",
    )


@section("ulam.bound", overview=True)
def against_bound(cells: Cells) -> Blocks:
    """The questions asked beside the volume bound."""
    rows = [
        {
            "Variant": name,
            "Volume bound": str(cell.read(UlamFacts)["bound"]),
            "Mean questions ± s.e.": plus_minus(cell.summary["questions"]),
            "Most questions": number(cell.final("questions").max()),
        }
        for name, cell in cells.named()
    ]
    caption = (
        "No questioner can be sure to finish in fewer questions than the bound. A responder who "
        "wastes lies, or is unlucky, lets the game end sooner."
    )
    yield Table.of("Questions against Berlekamp's bound", caption, rows)


@section("ulam.candidates")
def candidates(cells: Cells) -> Blocks:
    """The numbers still possible in the first replication."""
    figure, ax = plots.chart("Questions asked", "Candidates left", 2.8, yscale="log")
    for index, (name, cell) in enumerate(cells.named()):
        if cell.traces:
            asked = np.append(0, cell.traces["asked"][:, 0])
            left = np.append(float(cell.setup["game"]["size"]), cell.traces["candidates"][:, 0])
            ax.plot(asked, left, marker="o", markersize=2.5, label=name, **style.line(index))
    caption = "The first replication. A number is out once more answers contradict it than may lie."
    yield Picture("candidates", "Candidates left", caption, figure)
