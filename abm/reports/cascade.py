"""The report on information cascades."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.facts.cascade import CascadeFacts
from abm.results import plots
from abm.results.answers import compared, setting
from abm.results.blocks import Block, Opening, Picture, goals, opening, section
from abm.results.cell import Cell
from abm.results.style import line
from abm.results.text import named

goals("cascade", highest=["correct"], lowest=["wrong_cascade"])


@opening("cascade")
def begin(cells: Sequence[Cell]) -> Opening:
    """Whether the crowd ends up right."""
    return Opening(
        "How often does a crowd choose rightly, when each person sees the choices before hers?",
        f"{setting(cells, 'rounds')} people choose in turn between two options, each with a "
        f"private signal that is right with probability {setting(cells, 'signals.accuracy')}.",
        compared(cells, "correct", "share of last people who choose rightly"),
        figure="correct",
    )


@section("cascade.start")
def start(cells: Sequence[Cell]) -> Iterator[Block]:
    """The share of replications in which a cascade has begun, by each early person."""
    figure, ax = plots.chart("Place in line", "Share in a cascade", ylim=(-0.02, 1.02))
    exact = [cell.read(CascadeFacts)["start"] for cell in cells]
    people = np.unique(
        np.linspace(1, max(max(e["people"], default=1) for e in exact), 1000).round()
    )
    for index, (name, cell) in enumerate(named(cells)):
        before = np.sort(cell.final("before_cascade"))
        begun = np.searchsorted(before, people) / len(before)
        ax.step(people, begun, where="post", label=name, **line(index))
    for each in exact:
        ax.plot(each["people"], each["begun"], ms=4, label="theory", **plots.EXACT)
    caption = (
        "A person is in a cascade if she would choose the same whatever her signal. Her choice "
        "then tells nothing, so everyone after her is in it too."
    )
    yield Picture("cascade-start", "When cascades start", caption, figure)
