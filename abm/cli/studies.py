"""The commands that run a study and read its results."""

import math
from datetime import timedelta
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

import abm
from abm.cli.app import app
from abm.cli.display import MOST_ROWS, progress_bar, say, show_notes, show_results
from abm.cli.options import WORKERS, Scenario, Stored, flag, option, passed, setting, settings_of
from abm.core.errors import InputError, RunError
from abm.core.words import counted

_OUT = "The results folder: new, empty, or one to resume."
_ADDRESS = option("Run on this existing Ray cluster.")
_BATCH_SIZE = option("Replications stepped together. It never changes the records.")
_OVERRIDES = setting("Override a key of the scenario; repeatable.")


@app.command()
def run(
    context: typer.Context,
    scenario: Scenario,
    out: Path | None = option(_OUT),
    workers: str = WORKERS,
    address: str | None = _ADDRESS,
    batch_size: int | None = _BATCH_SIZE,
    timeout: float | None = option(
        "The longest that one call to your own code may take. By default 30 if it only waits, and "
        "600 if it computes.",
        "SECONDS",
    ),
    settings: list[str] = _OVERRIDES,
    report: bool = option("Draw the report, which takes most of a small study's time.", None, True),
    dry_run: bool = flag("--dry-run", "Only estimate the cells, time and disk."),
) -> None:
    """Run a study, and write its records, summary and report."""
    overrides, given = settings_of(context), passed(context, "report", "dry_run")
    if dry_run:
        options = {"workers": workers, "batch_size": batch_size, "timeout": timeout}
        _show_forecast(scenario, overrides, options | {"isolate": True})
        return
    if out is None:
        raise InputError("add --out DIR, the folder for the results")
    with progress_bar() as bar:
        given |= {"overrides": overrides, "progress": bar, "notify": show_notes}
        results = abm.run(**given, isolate=True, report=False)
    try:
        show_results(results)  # first, so that nobody waits for the report to read it
    finally:  # even if the output goes to a pipe that has closed
        if report:
            with Console(stderr=True).status("Drawing the report"):
                path = results.report()
            say(f"Report:  {path}")


def _show_forecast(scenario: str, overrides: dict[str, Any], options: dict[str, Any]) -> None:
    from abm.experiment.running.options import Options
    from abm.experiment.scenarios.reading import read_study

    checked, study = Options.build(options), read_study(scenario, overrides)

    from abm.experiment.running.capacity import size_text
    from abm.experiment.running.forecast import forecast

    plan = forecast(study, checked)
    alone, spread = (timedelta(seconds=math.ceil(s)) for s in (plan.core_seconds, plan.seconds))
    say(f"Cells: {plan.cells:,}, of {counted(plan.replications, 'replication')} each")
    say(f"Time:  about {alone} on one core" + f", {spread} on {plan.workers}" * (plan.workers > 1))
    say(f"Disk:  at most {size_text(plan.disk_bytes)}, for {counted(plan.rows, 'record')}")
    if plan.failures:
        raise RunError("\n".join(plan.failures[:5]))


@app.command()
def audit(
    context: typer.Context,
    scenario: Scenario,
    out: Path = option(_OUT, default=...),
    worlds: int | None = option(
        "Monte Carlo samples. By default 50,000, or the replications if more."
    ),
    tolerance: float | None = option(
        "The loss to tolerate. By default a tenth of the widest prior's sd."
    ),
    start: int | None = option("The first round to audit."),
    workers: str = WORKERS,
    address: str | None = _ADDRESS,
    batch_size: int | None = _BATCH_SIZE,
    settings: list[str] = _OVERRIDES,
) -> None:
    """Test planners or sellers for incentive compatibility.

    In a bandit study, this measures a consumer's gain from obeying each planner. In a pricing
    study, it measures a buyer's gain from lying to each seller.
    """
    overrides = settings_of(context)
    with progress_bar() as bar:
        found = abm.audit(**passed(context), overrides=overrides, progress=bar, notify=show_notes)
    show_results(found.results)
    files, sentences = found.results.files, found.sentences
    say(f"Report:  {files.report}", f"Audit:   {files.table('audit')}\n", *sentences[:MOST_ROWS])
    if len(sentences) > MOST_ROWS:
        say(f"These are the first {MOST_ROWS} of {len(sentences):,} cells.")


@app.command()
def check(scenario: Scenario) -> None:
    """Check your own classes for legal moves and reproducibility."""
    abm.check(scenario)
    print("Every variant conforms.")


@app.command()
def view(
    context: typer.Context,
    scenario: Scenario,
    port: int = typer.Option(
        8765, min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one."
    ),
    settings: list[str] = _OVERRIDES,
) -> None:
    """Play, adjust and save a scenario in a browser."""
    from abm.view import starting_points

    starts = starting_points(scenario, settings_of(context))

    from abm.view.server import serve

    serve(starts, port, lambda url: print(f"Open {url} in a browser. Ctrl-C stops.", flush=True))


@app.command()
def report(folder: Stored) -> None:
    """Write the summary and the report again, from the folder alone."""
    results = abm.load(folder)
    results.write_summary()
    path = results.report()
    show_notes(results.notes)
    show_results(results)
    say(f"Report:  {path}")


@app.command()
def table(
    context: typer.Context,
    folder: Stored,
    metric: list[str] | None = option("A metric to show; repeatable."),
    variant: list[str] | None = option("A variant to show; repeatable."),
    where: list[str] = option("Keep this value of a swept key; repeatable.", "KEY=VALUE", []),
    across: str | None = option("'variant' or a swept key, whose values become columns."),
    format: str = option("", "markdown|latex", "markdown"),
    error: str = option("", "stderr|interval|none", "stderr"),
    digits: int | None = option("Decimal places."),
    best: str | None = option("What is bold; by default, the best.", "lowest|highest|none"),
) -> None:
    """Print the means in the last round as a table for a paper."""
    given = passed(context, "folder", "metric", "variant")
    given |= {"where": {}, "best": best is None or (best != "none" and best)}
    for key, _, value in (text.partition("=") for text in where):
        given["where"].setdefault(key.strip(), []).append(value.strip())
    say(abm.load(folder).table(metric or None, variants=variant or None, **given).rstrip())


@app.command()
def rerun(
    folder: Stored,
    replication: int = option("Counted from 0.", default=0),
    cell: int = option("The cell's id in manifest.json.", default=0),
) -> None:
    """Run one replication again, check it, and print it as CSV."""
    from abm.results.export import to_csv

    print(to_csv(abm.rerun(folder, replication, cell)), end="")
