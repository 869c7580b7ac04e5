"""The report on information cascades."""

import numpy as np

from abm.core.arrays import spaced
from abm.facts.cascade import CascadeFacts
from abm.results import Cells, plots, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, opening, section


@opening("cascade", highest=["correct"], lowest=["wrong_cascade"])
def begin(cells: Cells) -> Opening:
    """Whether the crowd ends up right."""
    return Opening(
        "How often does a crowd choose rightly, when each person sees the choices before hers?",
        f"{cells.setting('rounds')} people choose in turn between two options, each with a "
        f"private signal that is right with probability {cells.setting('signals.accuracy')}.",
        compared(cells, "correct", "share of last people who choose rightly"),
        figure="correct",
    )


@section("cascade.start")
def start(cells: Cells) -> Blocks:
    """The share of replications in which a cascade has begun, by each early person."""
    figure, ax = plots.chart("Place in line", "Share in a cascade", ylim=(-0.02, 1.02))
    exact = [cell.read(CascadeFacts)["start"] for cell in cells]
    people = spaced(1, max(max(e["people"], default=1) for e in exact), 1000)
    for index, (name, cell) in enumerate(cells.named()):
        before = np.sort(cell.final("before_cascade"))
        begun = np.searchsorted(before, people) / len(before)
        ax.step(people, begun, where="post", label=name, **style.line(index))
    for each in exact:
        ax.plot(each["people"], each["begun"], ms=4, label="theory", **plots.EXACT)
    caption = (
        "A person is in a cascade if she would choose the same whatever her signal. Her choice "
        "then tells nothing, so everyone after her is in it too."
    )
    yield Picture("cascade-start", "When cascades start", caption, figure)
