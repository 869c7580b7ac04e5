"""The command that plans an experiment."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import abm
from abm.cli.app import Settings, Workers, app
from abm.core.errors import InputError

if TYPE_CHECKING:
    from abm.planning import Plan


def _option(help: str, metavar: str = "N") -> Any:
    return typer.Option(help=help, metavar=metavar)


@app.command()
def plan(
    context: typer.Context,
    traffic: Annotated[str, _option("Visitors a day over all arms, or seven numbers for a week.")],
    baseline: Annotated[str | None, _option("The control's conversion rate.", "3%")] = None,
    lift: Annotated[str | None, _option("Minimum detectable effect, relative.", "10%")] = None,
    variants: Annotated[int | None, _option("Arms besides the control; by default 1.")] = None,
    days: Annotated[int | None, _option("The longest that the test may run.")] = None,
    alpha: Annotated[
        str, _option("Two-sided significance level, over all variants.", "RATE")
    ] = "5%",
    power: Annotated[str, _option("The probability of detecting the lift.", "RATE")] = "80%",
    looks: Annotated[int, _option("How often the group-sequential test looks.")] = 5,
    order_value: Annotated[float | None, _option("The mean order, to test revenue.", "X")] = None,
    sigma: Annotated[
        float | None, _option("The sd of an order's logarithm; by default 1.", "X")
    ] = None,
    cap: Annotated[float | None, _option("The most that an order counts for.", "X")] = None,
    weekly: Annotated[str | None, _option("The seven days' relative rates.", "X,X,...")] = None,
    delay: Annotated[
        str | None, _option("Days until an order shows, or the shares by day: 70%,20%,10%.")
    ] = None,
    correlation: Annotated[
        str | None, _option("A CUPED covariate's correlation with the outcome.", "X")
    ] = None,
    lifetime: Annotated[
        int, _option("Days after the test for which the shipped arm counts.")
    ] = 365,
    table: Annotated[Path | None, _option("Past results, in place of --baseline.", "FILE")] = None,
    arm: Annotated[str | None, _option("The table's column of arm names.", "COLUMN")] = None,
    trials: Annotated[str | None, _option("Its column of visitors.", "COLUMN")] = None,
    successes: Annotated[str | None, _option("Its column of conversions.", "COLUMN")] = None,
    reward: Annotated[str | None, _option("Or its column of single rewards.", "COLUMN")] = None,
    control_arm: Annotated[
        str | None, _option("The name of the table's control arm.", "NAME")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="arms.KEY=VALUE", help="Any other key of the arms."),
    ] = None,
    replications: Annotated[int, _option("Simulated runs of each design.")] = 10_000,
    seed: int = 0,
    workers: Workers = "auto",
    out: Annotated[Path | None, _option("Write the records and a report here.", "DIR")] = None,
) -> None:
    """Size an A/B test, compare its designs, and recommend one."""
    from abm.cli.display import progress_bar, show_notes

    keys = {
        "order_value": order_value,
        "sigma": sigma,
        "cap": cap,
        "weekly": weekly and _split(weekly),
        "delay": delay and _delay(delay),
        "correlation": correlation,
        "path": table and str(table),
        "arm": arm,
        "trials": trials,
        "successes": successes,
        "reward": reward,
        "control_arm": control_arm,
    }
    arms = {key: value for key, value in keys.items() if value is not None} | _arms_keys(settings)
    try:
        with progress_bar() as progress:
            found = abm.plan(
                traffic=_visitors(traffic),
                baseline=baseline,
                lift=lift,
                days=days,
                variants=variants,
                arms=arms,
                alpha=alpha,
                power=power,
                looks=looks,
                lifetime=lifetime,
                replications=replications,
                seed=seed,
                out=out,
                workers=workers,  # type: ignore[arg-type]
                progress=progress,
            )
    except InputError as error:
        if not error.key:
            raise
        key = str(error.key[0])
        flag = f"--{key.replace('_', '-')}" if key in context.params else f"--set arms.{key}"
        raise InputError(error.message, flag) from None
    _show(found)
    show_notes(found.results.notes)
    if out:
        print(f"Summary: {found.results.files.summary}\nReport:  {found.results.files.report}")


def _split(text: str) -> list[str]:
    return re.split(r"\s*[,;\s]\s*", text.strip())


def _delay(text: str) -> int | str | list[str]:
    if len(shares := _split(text)) > 1:
        return shares
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else text


def _visitors(text: str) -> list[int]:
    """One number or seven, so that a comma between thousands is never taken for a list's."""
    for days in ([text.strip()], _split(text), re.split(r"[,;]?\s+|;", text.strip())):
        numbers = (re.fullmatch(r"[0-9]{1,12}|[1-9][0-9]{0,2}([,_][0-9]{3}){1,3}", n) for n in days)
        if len(days) in (1, 7) and all(numbers):
            return [int(re.sub("[,_]", "", each)) for each in days]
    forms = "a whole number such as 20000, or seven with commas between them"
    raise InputError(f"should be {forms}, not {text[:60]!r}", "traffic")


def _arms_keys(settings: Settings) -> dict[str, Any]:
    from abm.experiment.scenarios.sources import parse_setting

    keys = dict(map(parse_setting, settings or []))
    for key in keys:
        if not key.startswith("arms."):
            raise InputError(
                f"cannot set {key}; a plan takes keys of the arms, as in arms.sheet=Q3"
            )
    return {key.removeprefix("arms."): value for key, value in keys.items()}


def _show(found: "Plan") -> None:
    import shutil
    import textwrap

    from abm.cli.display import say, show_table
    from abm.reports.experiment.tables import designs, looks, sizes
    from abm.results.text import narrowed

    width, cells = min(shutil.get_terminal_size((110, 24)).columns, 110), found.results.cells
    for paragraph in [found.situation, *found.recommendation]:
        say(textwrap.fill(paragraph, width) + "\n")
    for table in [*sizes(cells), *designs(cells), *looks(cells)]:
        say(table.title)
        for part in narrowed(table.header, table.rows, table.left, width):
            show_table(*part, left=table.left)
        say(textwrap.fill(table.caption, width) + "\n")
