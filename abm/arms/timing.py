"""When a reward reaches the planner."""

from typing import Annotated, Any

from pydantic import PlainValidator, TypeAdapter, ValidationError

from abm.core.distributions import Discrete, Distribution, Uniform
from abm.core.errors import InputError
from abm.core.fields import Real
from abm.core.parts import Part
from abm.core.setup import MOST_ROUNDS, Rounds

MOST_LAG = 10_000_000
_NUMBER = TypeAdapter[float](Real, config={"defer_build": True})


def _rounds_or_distribution(value: Any) -> int | Distribution:
    if isinstance(value, dict | Distribution):
        if not isinstance(value := Distribution.build(value), Uniform | Discrete):
            raise InputError("a random delay should be uniform or discrete", "kind")
        ends = value.values if isinstance(value, Discrete) else value.support()
    else:
        try:
            ends = [_NUMBER.validate_python(value)]
        except ValidationError:
            raise InputError(f"should be a number or a distribution, not {value!r}") from None
    for end in ends:
        if not 0 <= end <= MOST_ROUNDS or end != int(end):
            fix = f"give a whole number of rounds, from 0 to {MOST_ROUNDS:,}"
            raise InputError(f"a delay cannot be {end:g}; {fix}")
    return value if isinstance(value, Distribution) else int(ends[0])


Delay = Annotated[int | Distribution, PlainValidator(_rounds_or_distribution, int | Distribution)]


class Timing(Part):
    """The reward of round t is ready at the end of round t + `delay`. The planner collects what is
    ready at the end of every `batch`-th round.

    A random delay is drawn afresh for each pull. A uniform one takes each whole number from `low`
    to `high` equally often.
    """

    delay: Delay = 0
    batch: Rounds = 1

    def longest_delay(self) -> int:
        """The most that the delay can be."""
        return int(self.delay.support()[1] if isinstance(self.delay, Distribution) else self.delay)

    def lag(self, rounds: int) -> int:
        """The most rounds for which a reward can be on its way."""
        lag = min(self.longest_delay() + self.batch - 1, rounds)
        if lag > MOST_LAG:
            key = "delay" if self.longest_delay() > self.batch else "batch"
            limit = f"{lag:,} rewards would be waiting, above the limit of {MOST_LAG:,}"
            raise InputError(f"{limit}; lower this", key)
        return lag

    def late_notes(self, rounds: int) -> list[str]:
        """A warning if no reward can arrive before the last choice."""
        shortest = self.delay.support()[0] if isinstance(self.delay, Distribution) else self.delay
        first = -(-(int(shortest) + 1) // self.batch) * self.batch
        if first == 1 or first < rounds:
            return []
        cause = f"The first reward arrives after round {first:,}, and the run ends with {rounds:,}"
        return [f"{cause}, so no planner can learn. Lower the delay or batch, or raise rounds."]
