"""Types for the parameters of parts. Each carries its own check."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from abm.core.errors import InputError

LARGEST = 1e100  # squares and long sums of such numbers stay finite


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"should be a number, not {str(value).lower()}")
    return value


def _moderate(value: float) -> float:
    if abs(value) > LARGEST:
        raise InputError(f"{value:g} is beyond the limit of {LARGEST:g}; use larger units")
    return value


def _probability(value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{value:g} is not a probability; give a number from 0 to 1")
    return value


def listed(value: Any) -> Any:
    """A single value as a list of one."""
    return value if isinstance(value, list | tuple) or hasattr(value, "shape") else [value]


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    path = (Path(info.context or ".") / path.expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"there is no file {path}; paths are relative to the scenario file")
    return path


Integer = Annotated[int, BeforeValidator(_not_a_switch)]
Natural = Annotated[Integer, Field(ge=0)]
Count = Annotated[Integer, Field(ge=1)]
Real = Annotated[
    float, Field(allow_inf_nan=False), BeforeValidator(_not_a_switch), AfterValidator(_moderate)
]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Probability = Annotated[
    Real, AfterValidator(_probability), Field(json_schema_extra={"minimum": 0, "maximum": 1})
]
InputFile = Annotated[Path, AfterValidator(_existing_file)]


def check_sums_to_one(total: float, *key: str | int) -> None:
    """Refuse probabilities whose total is off by more than typing thirds as 0.333333 explains."""
    if abs(total - 1) > 1e-5:
        raise InputError(f"these sum to {total:.8g}; make them sum to 1", *key)
