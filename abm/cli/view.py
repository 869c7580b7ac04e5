"""The command that shows a scenario live, in a browser."""

from typing import Annotated

import typer

from abm.cli.app import Scenario, Settings, app


@app.command()
def view(
    scenario: Scenario,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")
    ] = 8765,
    settings: Settings = None,
) -> None:
    """Play, adjust and save a scenario in a browser."""
    from abm.experiment.scenarios.sources import parse_setting
    from abm.view import starting_points

    starts = starting_points(scenario, dict(map(parse_setting, settings or [])))

    from abm.view.server import serve

    serve(starts, port, lambda url: print(f"Open {url} in a browser. Ctrl-C stops.", flush=True))
