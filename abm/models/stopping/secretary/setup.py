"""The secretary problem's parts, metrics and facts."""

from collections.abc import Sequence
from dataclasses import field

from abm.core.arrays import spaced
from abm.core.errors import InputError, placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.facts import Curve
from abm.facts.stopping import SecretaryFacts
from abm.models.stopping.secretary.candidates import Candidates, Given, Uniform
from abm.models.stopping.secretary.searchers import Cutoff, SearcherRule

MOST_CANDIDATES = 1_000_000
METRICS = (
    Metric("best", "Share who took the best", "binary"),
    Metric("rank", "Rank of the one taken", least=1),
    Metric("value", "Value of the one taken"),
    Metric("position", "Place in line of the one taken", least=1),
)


class Secretary(Setup, kind="secretary"):
    """A searcher sees `rounds` candidates in turn, and must take or leave each for good."""

    candidates: Candidates = field(default_factory=Uniform)
    searcher: SearcherRule = field(default_factory=Cutoff)

    world = ("candidates",)
    played_by = "abm.models.stopping.secretary.model:SecretaryModel"

    def __post_init__(self) -> None:
        if self.rounds > MOST_CANDIDATES:
            limit = f"is above the limit of {MOST_CANDIDATES:,} candidates; use fewer"
            raise InputError(limit, "rounds")
        if isinstance(self.candidates, Given) and self.rounds != (n := len(self.candidates.listed)):
            raise InputError(f"the number of candidates is {n:,}; set rounds = {n}", "candidates")
        with placed("searcher"):
            self.searcher.check(self.rounds, self.candidates)

    def prepare(self, streams: Streams) -> None:
        self.searcher.prepare(self.rounds, self.candidates)

    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def sections(self) -> Sequence[str]:
        if not self.candidates.in_random_order:
            return ["secretary.list", "secretary.rules"]
        own = ["secretary.cutoffs", "secretary.rules"]
        return ["theory", "curve:best", *own, "spread:rank", "paired:value"]

    def notes(self) -> Sequence[str]:
        ties = (
            "Candidates can be equal. Searchers put equals in a random order; any of the equal "
            "best counts as the best, and a rank counts only those who are strictly better."
        )
        return [*self.candidates.notes(), *[ties] * self.candidates.has_ties]

    def facts(self) -> SecretaryFacts:
        theory: dict[str, Curve] = {}
        moves = self.searcher.set_bar, self.searcher.recalls
        unchanged = all(move.__module__ == SearcherRule.__module__ for move in moves)
        for name, values in self.searcher.exact(self.candidates).items() if unchanged else ():
            kept = spaced(len(values), 1, 11)
            theory[name] = {"rounds": kept + self.rounds - len(values), "values": values[kept - 1]}
        facts: SecretaryFacts = {"theory": theory, **self.searcher.facts()}
        if isinstance(self.candidates, Given) and not self.candidates.shuffle:
            facts["list"] = self.candidates.listed
        return facts
