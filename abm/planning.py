"""Planning an experiment: the scenario that compares every design, and its recommendation."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from abm.api import PathLike, run
from abm.core.errors import InputError
from abm.core.words import percent

if TYPE_CHECKING:
    from abm.models.experiment.designs import Fixed
    from abm.results import Results

Fraction = float | str
_SPARE = 1.5  # times a fixed test's days, which gives the always-valid designs a chance
_FEWEST_REPLICATIONS = 100
_COLUMNS = "arm", "trials", "successes", "reward", "control_arm"
_ARGUMENTS = {"rates": "baseline", "rounds": "days", "path": "table"}


@dataclass(frozen=True)
class Plan:
    """What `plan` found. A fixed test needs `visitors` an arm and `days` for the `lift`."""

    situation: str
    recommendation: list[str]
    lift: float
    visitors: int | None
    days: int | None
    results: "Results"

    def __str__(self) -> str:
        return "\n\n".join([self.situation, *self.recommendation])


def plan(
    *,
    traffic: int | Sequence[int],
    baseline: Fraction | None = None,
    lift: Fraction | None = None,
    days: int | None = None,
    variants: int | None = None,
    arms: Mapping[str, Any] | None = None,
    alpha: Fraction = 0.05,
    power: Fraction = 0.8,
    looks: int = 5,
    lifetime: int = 365,
    replications: int = 10_000,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int | Literal["auto"] = "auto",
    **options: Any,
) -> Plan:
    """Simulate every design, with one variant better by `lift` and with none, and recommend one.

    Args:
        traffic: Visitors a day over all arms, or a list that repeats.
        baseline: The control's conversion rate, as 0.03 or "3%".
        lift: The smallest relative lift that matters. By default, what `days` can detect.
        days: The longest that the test may run. By default, whole weeks with some to spare.
        variants: The arms besides the control: one, or as many as a table has.
        arms: More keys of the arms, such as `weekly`; `order_value` for revenue; or a table's
            `path` and columns in place of `baseline`.
        alpha, power, looks, lifetime: As in the experiment model and its designs.
        replications, seed, out, workers, options: As in a scenario, and for `abm.run`.
    """
    if lift is None and days is None:
        raise InputError(
            "is missing; give the lift that matters, the days you have, or both", "lift"
        )
    if replications < _FEWEST_REPLICATIONS:
        least = f"give at least {_FEWEST_REPLICATIONS}"
        raise InputError(f"are too few to compare the designs; {least}", "replications")
    arms = {
        **_control(baseline, arms or {}),
        **({} if variants is None else {"variants": variants}),
    }
    shared = {"traffic": traffic, "lifetime": lifetime, "seed": seed}
    sized = {"alpha": alpha, "power": power}
    with _named_as_arguments():
        fixed = _fixed_test({**sized, "lift": lift}, {**arms, "lift": 0}, shared, days)
        lift, days = lift or _detectable_lift(fixed), days or _ample_days(fixed)
        tuned = {"alpha": alpha, "lift": lift}
        designs = {
            "fixed": {"kind": "fixed", **tuned, **sized},
            "group_sequential": {"kind": "group_sequential", **tuned, **sized, "looks": looks},
            "sequential": {"kind": "sequential", **tuned},
            "thompson": {"kind": "thompson", **tuned},
            "top_two": {"kind": "thompson", **tuned, "top_two": True},
        }
        null = {"arms": {**arms, "lift": 0}}
        scenario = {
            "title": "The plan of an experiment",
            "model": "experiment",
            "rounds": days,
            "replications": replications,
            "record": [],
            **shared,
            "arms": {**arms, "lift": lift},
            "variants": {name: {"design": design} for name, design in designs.items()}
            | {f"{name} (no lift)": {"design": each, **null} for name, each in designs.items()},
        }
        return _read(run(scenario, out, workers, **options))


def _control(baseline: Fraction | None, arms: Mapping[str, Any]) -> dict[str, Any]:
    if "path" in arms and baseline is not None:
        raise InputError("is taken from the table; remove one of the two", "baseline")
    if "path" in arms:
        return {"kind": "table", **arms}
    if baseline is None:
        raise InputError("is missing; give the control's rate, as in 3%, or a table", "baseline")
    if key := next((k for k in _COLUMNS if k in arms), None):
        raise InputError("is for a table; give one in place of the baseline, or remove it", key)
    if "order_value" not in arms and (
        key := next((k for k in ("cap", "sigma") if k in arms), None)
    ):
        raise InputError("is for revenue; add the mean order value, or remove it", key)
    return {"kind": "revenue" if "order_value" in arms else "conversion", "rates": baseline, **arms}


@contextlib.contextmanager
def _named_as_arguments() -> Iterator[None]:
    """Place an error at the argument that was given, and not in the scenario made from it."""
    try:
        yield
    except InputError as error:
        key = [_ARGUMENTS.get(part, part) for part in error.key if isinstance(part, str)][-1:]
        raise InputError(error.message, *(key if key != ["arms"] else [])) from None


def _fixed_test(
    design: dict[str, Any], arms: dict[str, Any], shared: dict[str, Any], days: int | None
) -> "Fixed":
    from abm.models.experiment.designs import Fixed
    from abm.models.experiment.setup import MOST_DAYS, Experiment

    rounds = MOST_DAYS if days is None else days
    table = {**shared, "rounds": rounds, "arms": arms, "design": {"kind": "fixed", **design}}
    fixed = Experiment.build(table).design
    assert isinstance(fixed, Fixed)
    return fixed


def _detectable_lift(fixed: "Fixed") -> str:
    """Rounded up to two digits."""
    if (lift := fixed.detectable_lift(fixed.power)) is None:
        raise InputError("bring too few visitors to detect any lift; allow more", "days")
    step = 10 ** (math.floor(math.log10(lift)) - 1)
    rounded, problem = math.ceil(lift / step) * step, fixed.problem
    if rounded < problem.baseline.largest_lift:  # a simulated power may dip just above the lift
        lift = rounded + step * (fixed.power_at(rounded, problem.days) < fixed.power)
    return percent(min(lift, problem.baseline.largest_lift), 10).replace(",", "")


def _ample_days(fixed: "Fixed") -> int:
    needed, most = fixed.days_needed, fixed.problem.days
    if needed is None or needed > most:
        length = f"{needed:,} days" if needed else f"over {most:,} days"
        raise InputError(f"needs {length} at this traffic; plan for a larger one", "lift")
    return min(7 * math.ceil(_SPARE * needed / 7), most)


def _read(results: "Results") -> Plan:
    from abm.facts.experiment import ExperimentFacts
    from abm.reports.experiment.advice import recommendation, situation

    cells = results.cells
    fixed = cells[0].read(ExperimentFacts)["plan"]
    size = next(size for size in fixed["sizes"] if size["lift"] == fixed["lift"])
    words = situation(cells), recommendation(cells)
    return Plan(*words, size["lift"], size["visitors"], size["days"], results)
