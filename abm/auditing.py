"""The audit from Python."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from abm.api import PathLike, run
from abm.core.errors import InputError

if TYPE_CHECKING:
    from abm.experiment.scenarios.study import Study
    from abm.reports.incentives.verdicts import Findings

DISCOUNTS = [0.5, 0.9, 0.99, 0.999, 1.0]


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

    Of a pricing study, measure what a patient buyer gains by misreporting to each seller. Unless
    its buyers are `patient` already they are replaced, and the discount is swept.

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
    if study.scenario["model"] == "pricing":
        for name, value in {"worlds": worlds, "tolerance": tolerance, "start": start}.items():
            if value is not None:
                raise InputError("applies only to the audit of a bandit study; leave it out", name)
        from abm.reports.pricing.audit import findings

        settings = {**(overrides or {}), **_patient_buyers(study)}
        return findings(run(scenario, out, workers, overrides=settings, **options))
    if not isinstance(study.cells[0].setup, Bandit):
        cause = (
            f"an audit is of a planner's recommendations, and {study.scenario['model']} has none"
        )
        raise InputError(f'{cause}; use model = "bandit" or "pricing"', "model")
    if worlds is None and all(cell.setup.describe().get("audit") is None for cell in study.cells):
        worlds = max(WORLDS, study.replications)
    asked = {"kind": "audit", "worlds": worlds, "tolerance": tolerance, "start": start}
    settings = {f"audit.{key}": value for key, value in asked.items() if value is not None}
    results = run(scenario, out, workers, overrides={**(overrides or {}), **settings}, **options)

    from abm.reports.incentives import verdicts

    return verdicts.findings(results)


def _patient_buyers(study: "Study") -> dict[str, Any]:
    """The overrides that put a patient buyer in every cell of a pricing study."""
    if all(cell.setup.describe()["buyer"]["kind"] == "patient" for cell in study.cells):
        return {}
    swept = study.scenario.get("sweep", {})
    kept = {key: swept[key] for key in swept if key.split(".")[0] != "buyer"}
    sweep = {"sweep": kept} if kept != swept else {}
    return {**sweep, "buyer": "patient", "sweep.buyer.discount": DISCOUNTS}
