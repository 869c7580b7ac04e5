"""What a report is made of, and the registries through which `abm.reports` supplies it."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from abm.core.errors import chosen
from abm.results.cells import Cells

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Text:
    """A paragraph, under a heading if it has a title."""

    text: str
    title: str = ""


@dataclass(frozen=True)
class Table:
    """Cells of text. The first `left` columns hold names, and the rest numbers.

    `bold` has the row and column of each cell that is set in bold. The report leaves out a table
    with no rows, and cuts a long one short.
    """

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    bold: frozenset[tuple[int, int]] = frozenset()

    @classmethod
    def of(cls, title: str, caption: str, rows: Sequence[Mapping[str, str]], left: int = 1) -> Self:
        """From rows whose cells are under their columns' headings. A row may lack some."""
        header = list(dict.fromkeys(name for row in rows for name in row))
        return cls(title, caption, header, [[row.get(n, "") for n in header] for row in rows], left)


@dataclass(frozen=True)
class Picture:
    """A figure, which is also saved as `name` with the endings .pdf and .png.

    If it is drawn against `swept` keys, the report adds no general figure against those.
    """

    name: str
    title: str
    caption: str
    figure: "Figure"
    swept: Sequence[str] = ()


@dataclass(frozen=True)
class Opening:
    """How a report begins. What is left empty comes from the next opening; see `opening`.

    `setup` is one sentence, `answer` gives its uncertainty, and `figure` is the name of a
    section's `Picture`, which moves to the top.
    """

    question: str = ""
    setup: str = ""
    answer: str = ""
    figure: str = ""


Block = Text | Table | Picture
Blocks = Iterator[Block]
Draw = Callable[..., Blocks]
Open = Callable[[Cells], Opening]
Best = Literal["lowest", "highest"]
D = TypeVar("D", bound=Draw)

_SECTIONS: dict[str, tuple[Draw, bool]] = {}
OPENINGS: dict[str, Open] = {}
BEST: dict[str, Mapping[str, Any]] = {}


def section(name: str, overview: bool = False) -> Callable[[D], D]:
    """Register a section, which a model then names in `Setup.sections`.

    The function is given a dozen or fewer cells that meet the same worlds, of which at least one
    named it, and then any argument in the name: "curve:regret" calls ``curve(cells, "regret")``.
    An `overview` is called once for the study, with all its cells. Stored folders hold these
    names, so a section that has been released keeps its name.
    """

    def register(function: D) -> D:
        _SECTIONS[name] = function, overview
        return function

    return register


def opening(
    name: str, lowest: Iterable[str] = (), highest: Iterable[str] = ()
) -> Callable[[Open], Open]:
    """Register the opening of a model, or of the studies that name a section.

    The function is given all the study's cells. Sections' openings are asked first, in the order
    of the sections, then the model's. Last comes a general one, which compares the first metric.
    A model's opening also lists the metrics whose `lowest` value is best, and whose `highest`.
    """
    BEST[name] = dict.fromkeys(lowest, "lowest") | dict.fromkeys(highest, "highest")
    return lambda function: OPENINGS.setdefault(name, function)


@functools.cache
def load_reports() -> None:
    """Fill the registries."""
    importlib.import_module("abm.results.sections")
    reports = importlib.import_module("abm.reports")
    for module in pkgutil.walk_packages(reports.__path__, "abm.reports."):
        importlib.import_module(module.name)


def drawn(cells: Cells, overview: bool = False) -> Blocks:
    """The blocks of the sections, or else of the overviews, that these cells name."""
    load_reports()
    for request in dict.fromkeys(request for cell in cells for request in cell.sections):
        name, *argument = request.split(":", 1)
        chosen("section of the report", name, _SECTIONS)
        draw, is_overview = _SECTIONS[name]
        if is_overview == overview:
            yield from (block for block in draw(cells, *argument) if getattr(block, "rows", True))
