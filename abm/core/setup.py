"""What the experiment layer needs to know of a model, without importing Mesa."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from abm.core.errors import InputError
from abm.core.fields import Count, Natural
from abm.core.parts import Part
from abm.core.streams import Streams

if TYPE_CHECKING:
    from abm.core.model import BatchModel

MOST_ROUNDS = 10**9  # counts are 32-bit integers
Rounds = Annotated[Count, Field(le=MOST_ROUNDS)]


@dataclass(frozen=True)
class Metric:
    """A column of the records.

    `scale` picks the confidence interval: "binary" values are 0 or 1 in each replication, a
    "share" lies in [0, 1], and a "real" is anything. No value is below `least`, so no interval
    is. With a `heavy_tail`, the interval allows for long runs that are too rare to be seen.
    """

    name: str
    label: str
    scale: Literal["real", "share", "binary"] = "real"
    least: float | None = None
    heavy_tail: bool = False

    def for_each(self, role: str, count: int) -> list["Metric"]:
        """A column for each of the agents in a role, named NAME_0, NAME_1 and so on."""
        return [
            replace(self, name=f"{self.name}_{number}", label=f"{self.label}, {role} {number}")
            for number in range(count)
        ]


def numbered(role: str, metrics: Sequence[Sequence[Metric]]) -> list[Metric]:
    """The columns of the agents in a role, if each has a list of metrics of its own."""
    return [
        column
        for metric in dict.fromkeys(metric for own in metrics for metric in own)
        for column, own in zip(metric.for_each(role, len(metrics)), metrics, strict=True)
        if metric in own
    ]


class Reporting(Part):
    """A part with something of its own to show. Its model passes these on."""

    def facts(self) -> Mapping[str, Any]:
        """What the report needs besides the records; see `abm.facts`. Called once prepared."""
        return {}

    def notes(self) -> Sequence[str]:
        """Sentences that users must see beside the results, such as rows left out of a table."""
        return []

    def sections(self) -> Sequence[str]:
        """The names of the report's sections, in order; see `abm.results.blocks.section`."""
        return []


class Rule(Reporting):
    """What an agent holds, in any role of any model. It acts in many replications at once.

    A family of rules adds `start`, which begins a batch, and the methods of its moves. Those are
    kernels, so a subclass that overrides one in plain Python has its rounds interpreted.
    """

    def metrics(self) -> Sequence[Metric]:
        """Columns that this rule adds to the records."""
        return []

    def measure(self) -> Mapping[str, Any]:
        """The present values of those columns: one for each replication, or one for all."""
        return {}


def own_metrics(rule: Rule) -> Sequence[Metric]:
    """A rule's metrics, unless it leaves them to be measured by the model that it was made for."""
    return [] if type(rule).measure is Rule.measure else rule.metrics()


class Setup(Reporting, family="model"):
    """One cell of a study: a model's parts, its horizon and its seed.

    A subclass declares the parts as fields, and checks that they fit in ``__post_init__``, which
    must be quick: it runs for every cell before any simulation.
    """

    rounds: Rounds
    seed: Natural = 0

    #: The parts that make up nature. Cells that agree on them, and on `rounds` and `seed`, meet
    #: the same worlds, so the report draws them together and compares them in pairs.
    world: ClassVar[tuple[str, ...]] = ()
    #: The Mesa model's class, as "module:Class". It is imported only when a batch is played.
    played_by: ClassVar[str]
    is_prepared = False

    def metrics(self) -> Sequence[Metric]:
        """What this cell records, the most telling first."""
        raise NotImplementedError

    def sections(self) -> Sequence[str]:
        first = self.metrics()[0].name
        return [f"curve:{first}", f"spread:{first}", f"paired:{first}"]

    def expected_rounds(self) -> int:
        """Roughly the rounds that a replication plays, if it may end early. It plans batches."""
        return self.rounds

    def largest_batch(self) -> int | None:
        """The most replications to step together, if a large state leaves room for only a few."""
        return None

    @classmethod
    def rivals(cls, table: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """For a scenario that lists `algorithms`: any parts that its `table` may then leave out,
        and the two keys that hold the rivals' algorithms."""
        raise InputError(f"{cls.kind} has no rivals to pair; use variants instead", "algorithms")

    def prepare(self, streams: Streams) -> None:
        """Work out, once for the cell, what every batch must know; keep it in attributes.

        `streams` is independent of the replications' and has none of its own yet: an ensemble
        takes ``streams.over(range(worlds))``.
        """

    def assemble(self, streams: Streams) -> "BatchModel[Any]":
        """Make the Mesa model."""
        return pkgutil.resolve_name(self.played_by)(self, streams)  # type: ignore[no-any-return]

    def prepared(self) -> Self:
        """This setup, prepared if it was not yet."""
        if not self.is_prepared:
            self.prepare(Streams(self.seed, range(0)).role("preparation"))
            self.is_prepared = True
        return self

    def model(self, replications: int | range = 1) -> "BatchModel[Any]":
        """A Mesa model of the given replications, ready to step."""
        chosen = range(replications) if isinstance(replications, int) else replications
        return self.prepared().assemble(Streams(self.seed, chosen))
