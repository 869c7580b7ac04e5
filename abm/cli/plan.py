"""The command that plans an experiment."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import Any

import typer

import abm
from abm.cli.app import app
from abm.cli.display import progress_bar, say, show_notes, show_table
from abm.cli.options import WORKERS, option, passed, setting, settings_of
from abm.core.errors import InputError
from abm.planning import Plan

_TABLE = "path", "arm", "trials", "successes", "reward", "control_arm"
_ARMS = "order_value", "sigma", "cap", "weekly", "delay", "correlation", *_TABLE


@app.command()
def plan(
    context: typer.Context,
    traffic: str = option("Visitors a day over all arms, or seven numbers for a week.", "N", ...),
    baseline: str | None = option("The control's conversion rate.", "3%"),
    lift: str | None = option("Minimum detectable effect, relative.", "10%"),
    variants: int | None = option("Arms besides the control; by default 1.", "N"),
    days: int | None = option("The longest that the test may run.", "N"),
    alpha: str = option("Two-sided significance level, over all variants.", "RATE", "5%"),
    power: str = option("The probability of detecting the lift.", "RATE", "80%"),
    looks: int = option("How often the group-sequential test looks.", "N", 5),
    order_value: float | None = option("The mean order, to test revenue.", "X"),
    sigma: float | None = option("The sd of an order's logarithm; by default 1.", "X"),
    cap: float | None = option("The most that an order counts for.", "X"),
    weekly: str | None = option("The seven days' relative rates.", "X,X,..."),
    delay: str | None = option("Days until an order shows, or shares by day: 70%,20%,10%.", "N"),
    correlation: str | None = option("A CUPED covariate's correlation with the outcome.", "X"),
    lifetime: int = option("Days after the test for which the shipped arm counts.", "N", 365),
    path: str | None = option("Past results, in place of --baseline.", "FILE", None, "--table"),
    arm: str | None = option("The table's column of arm names.", "COLUMN"),
    trials: str | None = option("Its column of visitors.", "COLUMN"),
    successes: str | None = option("Its column of conversions.", "COLUMN"),
    reward: str | None = option("Or its column of single rewards.", "COLUMN"),
    control_arm: str | None = option("The name of the table's control arm.", "NAME"),
    settings: list[str] = setting("Any other key of the arms.", "arms.KEY=VALUE"),
    replications: int = option("Simulated runs of each design.", "N", 10_000),
    seed: int = 0,
    workers: str = WORKERS,
    out: Path | None = option("Write the records and a report here.", "DIR"),
) -> None:
    """Size an A/B test, compare its designs, and recommend one."""
    given = passed(context)
    given |= {"weekly": weekly and _split(weekly), "delay": delay and _delay(delay)}
    arms: dict[str, Any] = {key: value for key in _ARMS if (value := given.pop(key)) is not None}
    for key, value in settings_of(context).items():
        if not key.startswith("arms."):
            fix = "a plan takes keys of the arms, as in arms.sheet=Q3"
            raise InputError(f"cannot set {key}; {fix}")
        arms[key.removeprefix("arms.")] = value
    try:
        with progress_bar() as bar:
            given["traffic"] = _visitors(traffic)
            found = abm.plan(**given, arms=arms, progress=bar)
    except InputError as error:
        if not error.key:
            raise
        key = str(error.key[0])
        is_flag = key in [*context.params, "table"]
        place = f"--{key.replace('_', '-')}" if is_flag else f"--set arms.{key}"
        raise InputError(error.message, place) from None
    _show(found)
    show_notes(found.results.notes)
    if out:
        say(f"Summary: {found.results.files.summary}", f"Report:  {found.results.files.report}")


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


def _show(found: Plan) -> None:
    from abm.reports.experiment.tables import designs, looks, sizes

    width, cells = min(shutil.get_terminal_size((110, 24)).columns, 110), found.results.cells
    for paragraph in [found.situation, *found.recommendation]:
        say(textwrap.fill(paragraph, width), "")
    for table in [*sizes(cells), *designs(cells), *looks(cells)]:
        say(table.title)
        show_table(table.header, table.rows, table.left)
        say(textwrap.fill(table.caption, width), "")
