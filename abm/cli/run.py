"""The commands that run a study and read its results."""

import math
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

import abm
from abm.cli.app import Address, BatchSize, Scenario, Settings, Stored, Workers, app
from abm.core.errors import InputError, RunError
from abm.core.words import counted


@app.command()
def run(
    scenario: Scenario,
    out: Annotated[
        Path | None, typer.Option(help="The results folder: new, empty, or one to resume.")
    ] = None,
    workers: Workers = "auto",
    address: Address = None,
    batch_size: BatchSize = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The longest that one call to your own code may take. By default 30 if it only "
            "waits, and 600 if it computes.",
        ),
    ] = None,
    settings: Settings = None,
    report: Annotated[
        bool, typer.Option(help="Draw the report, which takes most of a small study's time.")
    ] = True,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only estimate the cells, time and disk.")
    ] = False,
) -> None:
    """Run a study, and write its records, summary and report."""
    from abm.cli.display import draw_report, progress_bar, show_notes, show_results
    from abm.experiment.scenarios.sources import parse_setting

    overrides = dict(map(parse_setting, settings or []))
    if dry_run:
        options = {"workers": workers, "batch_size": batch_size, "timeout": timeout}
        _show_forecast(scenario, overrides, options | {"isolate": True})
        return
    if out is None:
        raise InputError("add --out DIR, the folder for the results")
    with progress_bar() as progress:
        results = abm.run(
            scenario,
            out,
            workers,  # type: ignore[arg-type]
            address=address,
            batch_size=batch_size,
            timeout=timeout,
            isolate=True,
            overrides=overrides,
            report=False,
            progress=progress,
            notify=show_notes,
        )
    try:
        show_results(results)
    finally:  # even if the output goes to a pipe that has closed
        if report:
            draw_report(results)


def _show_forecast(scenario: str, overrides: dict[str, Any], options: dict[str, Any]) -> None:
    from abm.cli.display import say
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
def check(scenario: Scenario) -> None:
    """Check your own classes for legal moves and reproducibility."""
    abm.check(scenario)
    print("Every variant conforms.")


@app.command()
def report(folder: Stored) -> None:
    """Write the summary and the report again, from the folder alone."""
    from abm.cli.display import say, show_notes, show_results

    results = abm.load(folder)
    results.write_summary()
    path = results.report()
    show_notes(results.notes)
    show_results(results)
    say(f"Report:  {path}")


@app.command()
def rerun(
    folder: Stored,
    replication: Annotated[int, typer.Option(help="Counted from 0.")] = 0,
    cell: Annotated[int, typer.Option(help="The cell's id in manifest.json.")] = 0,
) -> None:
    """Run one replication again, check it, and print it as CSV."""
    from abm.results.export import to_csv

    print(to_csv(abm.rerun(folder, replication, cell)), end="")
