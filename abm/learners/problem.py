"""What planners and consumers are told before the first round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator

from abm.core.distributions import Distribution
from abm.core.errors import InputError, suggest

MOST_ARMS = 100_000
RewardDistribution = Literal["bernoulli", "gaussian", "deterministic", "bounded"]
Feature = Literal["delay", "availability", "contexts", "idle rounds", "tastes"]


def _name_or_number(value: Any) -> Any:
    if type(value) not in (str, int):
        raise InputError(f"should be an arm's name, or its number from 0, not {value!r}")
    return value


ArmName = Annotated[str | int, BeforeValidator(_name_or_number)]


class Tastes(NamedTuple):
    """Each type of consumer's share, and what it adds to each arm's mean."""

    shares: tuple[float, ...]
    offsets: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Problem:
    """The public description of a bandit. It never holds an arm's true mean.

    `law` is how rewards scatter around a mean; `sd` is the Gaussian law's. Rewards lie between
    `low` and `high`, which may be infinite. `priors` is None where the means are fixed.
    """

    arms: int
    rounds: int
    law: RewardDistribution
    low: float
    high: float
    sd: float = 0.0
    priors: Sequence[Distribution] | None = None
    names: Sequence[str] | None = None  # of a table's or a log's arms
    lag: int = 0  # the most rounds for which a reward can be on its way
    overtaking: bool = False  # whether a reward can arrive before an earlier pull's
    moving: bool = False  # whether the means change or drift
    rotating: bool = False  # whether arms arrive or retire
    dimension: int = 0  # of the contexts
    idle: bool = False  # whether some rounds bring no customer
    usual: float = 0.0  # the arms' average mean to one digit, for sizing a test; 0 if unknown
    variances: Sequence[float] | None = None  # of each arm's "bounded" rewards, as a table has them
    warm_start: int = 0  # free rewards from each arm, seen before round 1
    delay: int | Distribution = 0  # of a reward, which then waits for the end of a `batch`
    batch: int = 1
    tastes: Tastes | None = None  # the consumers', if the planner is told each one's

    def __post_init__(self) -> None:
        for name in ("low", "high", "sd"):  # kernels would be compiled again for whole numbers
            object.__setattr__(self, name, float(getattr(self, name)))

    def pulls_before(self, round: int) -> int:
        """How many pulls a planner has been told of when it chooses for this round."""
        return round - 1 + self.warm_start * self.arms

    @property
    def features(self) -> list[Feature]:
        """What a planner must be able to handle."""
        present: dict[Feature, int] = {
            "delay": self.lag,
            "availability": self.rotating,
            "contexts": self.dimension,
            "idle rounds": self.idle,
            "tastes": self.tastes is not None,
        }
        return [feature for feature, has in present.items() if has]

    @property
    def static(self) -> bool:
        """Whether rewards are seen at once, from arms that stay on offer and keep one mean."""
        return not (self.moving or self.features)

    @property
    def noise(self) -> float:
        """The scale of a reward's tails: the Gaussian `sd`, or else half the range."""
        return self.sd or (self.high - self.low) / 2

    def number_of(self, arm: str | int) -> int:
        """The arm that a user means. Where arms are named by numbers, a number is a name."""
        names = list(self.names or ())
        if str(arm) in names:
            return names.index(str(arm))
        if str(arm).isdecimal() and int(arm) < self.arms and not any(map(str.isdecimal, names)):
            return int(arm)
        fix = suggest(arm, names) if names else f"give a number from 0 to {self.arms - 1}"
        raise InputError(f"there is no arm {arm!r}; {fix}")
