"""The command that audits planners."""

from typing import Annotated

import typer

import abm
from abm.cli.app import Address, BatchSize, Out, Scenario, Settings, Workers, app


@app.command()
def audit(
    scenario: Scenario,
    out: Out,
    worlds: Annotated[
        int | None,
        typer.Option(help="Monte Carlo samples. By default 50,000, or the replications if more."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(help="The loss to tolerate. By default a tenth of the widest prior's sd."),
    ] = None,
    start: Annotated[int | None, typer.Option(help="The first round to audit.")] = None,
    workers: Workers = "auto",
    address: Address = None,
    batch_size: BatchSize = None,
    settings: Settings = None,
) -> None:
    """Test planners or sellers for incentive compatibility.

    In a bandit study, this measures a consumer's gain from obeying each planner. In a pricing
    study, it measures a buyer's gain from lying to each seller.
    """
    from abm.cli.display import MOST_ROWS, progress_bar, say, show_notes, show_results
    from abm.experiment.scenarios.sources import parse_setting

    overrides = dict(map(parse_setting, settings or []))
    with progress_bar() as progress:
        findings = abm.audit(
            scenario,
            out,
            workers,  # type: ignore[arg-type]
            worlds=worlds,
            tolerance=tolerance,
            start=start,
            overrides=overrides,
            address=address,
            batch_size=batch_size,
            progress=progress,
            notify=show_notes,
        )
    show_results(findings.results)
    say(f"Report:  {findings.results.files.report}")
    say(f"Audit:   {findings.results.files.table('audit')}\n")
    for sentence in findings.sentences[:MOST_ROWS]:
        say(sentence)
    if len(findings.sentences) > MOST_ROWS:
        say(f"These are the first {MOST_ROWS} of {len(findings.sentences):,} cells.")
