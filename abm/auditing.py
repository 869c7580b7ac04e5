"""The audit from Python."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from abm.api import PathLike, run
from abm.core.errors import InputError

if TYPE_CHECKING:
    from abm.reports.incentives.verdicts import Findings


def audit(
    scenario: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    workers: int | Literal["auto"] = "auto",
    *,
    worlds: int | None = None,
    tolerance: float | None = None,
    start: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Findings":
    """Run a bandit study, and measure whether it pays to obey each variant's planner.

    Args:
        scenario, out, workers, overrides, options: As for `abm.run`.
        worlds: The samples to measure on where the gains are not exact. By default 50,000, or
            the scenario's replications if those are more.
        tolerance: The loss from obeying that the verdict "within_tolerance" rules out.
        start: The first round to audit.
    """
    from abm.experiment.scenarios.reading import read_study
    from abm.models.bandit import Bandit
    from abm.models.bandit.incentives.audit import WORLDS

    study = read_study(scenario, overrides or {})
    if not isinstance(study.cells[0].setup, Bandit):
        cause = (
            f"an audit is of a planner's recommendations, and {study.scenario['model']} has none"
        )
        raise InputError(f'{cause}; use model = "bandit"', "model")
    if worlds is None and all(cell.setup.describe().get("audit") is None for cell in study.cells):
        worlds = max(WORLDS, study.replications)
    asked = {"kind": "audit", "worlds": worlds, "tolerance": tolerance, "start": start}
    settings = {f"audit.{key}": value for key, value in asked.items() if value is not None}
    results = run(scenario, out, workers, overrides={**(overrides or {}), **settings}, **options)

    from abm.reports.incentives.verdicts import Findings

    return Findings.write(results)
