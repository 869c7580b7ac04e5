"""How a consumer responds to a recommendation."""

from typing import TYPE_CHECKING, Any

from abm.core.arrays import Array, Ints
from abm.core.compiled import kernel
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.learners.problem import Problem

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit


class Conduct(Rule, family="consumer", default="obedient"):
    """A consumer's rule. She knows the round, her recommendation and what the planner publishes."""

    def check(self, setup: "Bandit") -> None:
        """Raise `InputError` if this rule does not fit the arms or the planner."""

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        """Work out her beliefs, once the planner is prepared."""

    def start(self, problem: Problem, streams: Streams, public: Any) -> None:
        """Begin, in ``len(streams)`` replications. `public` is the planner's attribute of that
        name, which it keeps up to date, or None."""

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        """The arm that she pulls in each replication."""
        raise NotImplementedError

    def followed(self, round: int) -> Array | float:
        """The share of the recommendations so far that were followed."""
        raise NotImplementedError


class Obedient(Conduct, kind="obedient"):
    """Always pull the recommended arm."""

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        return recommended

    def followed(self, round: int) -> float:
        return 1.0
