"""What a planner declares to its consumers, and the rule that no declaration outlives its grounds.

A declaration describes the code of the class that makes it. A subclass keeps it only if it
overrides nothing but parameters' defaults, methods that merely report, and the methods that the
declaring class lists in `declared_for_any`:

>>> class Honest(Declarations):
...     def recommend(self, round): ...
...     def is_proved(self): return True
>>> class Renamed(Honest):
...     def notes(self): return ["The same planner."]
>>> class Changed(Honest):
...     def recommend(self, round): return 1
>>> Renamed().is_proved(), Changed().is_proved()
(True, False)
"""

from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, Literal

from abm.core.arrays import Floats

Publishes = Literal["nothing", "recommendations", "outcomes", "a group's outcomes"]

_DECLARATIONS = ("publishes", "is_proved", "choice_probabilities")
_HARMLESS = {
    *_DECLARATIONS,
    *(
        "kind",
        "declared_for_any",
        "handles",
        "needs",
        "check",
        "takes_warm_start",
        "stops_exploring",
    ),
    *("facts", "notes", "sections", "metrics", "measure"),
}


class Declarations:
    """The part of a planner that a rational consumer reasons from. By default it claims nothing."""

    #: What every consumer sees besides her own recommendation, in the attribute `public`: an
    #: earlier recommendation, or `Outcomes` on which alone the recommendation then depends.
    publishes: ClassVar[Publishes] = "nothing"
    #: Methods that this class's own declarations allow for, however a subclass fills them in.
    declared_for_any: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in _DECLARATIONS:
            if not still_declares(cls, name):
                setattr(cls, name, vars(Declarations)[name])

    def is_proved(self) -> bool:
        """Whether obeying is proved to be best for a consumer who holds this planner's priors."""
        return False

    def choice_probabilities(self, pulls: Floats, totals: Floats, round: int) -> Floats | None:
        """The chance of recommending each arm after each record, or None if it is not known.

        A record is a column of each arm's `pulls` and reward `totals`; all three arrays are
        (arm, record). Give them only if the choice depends on nothing but the record and the round.
        This is called on a started planner, and must neither use nor change what it has observed.
        """
        return None


def still_declares(cls: type, name: str) -> bool:
    """Whether a class has this declaration, and overrides nothing that it may rest on."""
    declarer = next((each for each in cls.__mro__ if name in vars(each)), None)
    if declarer is None:
        return False
    parameters = [field.name for field in fields(declarer)] if is_dataclass(declarer) else []
    allowed = {*_HARMLESS, *parameters, *vars(declarer).get("declared_for_any", ())}
    return not any(
        hasattr(declarer, own) and own not in allowed
        for added in set(cls.__mro__) - set(declarer.__mro__)
        for own in vars(added)
        if own in ("__init__", "__post_init__")[is_dataclass(declarer) :] or own[:2] != "__"
    )
