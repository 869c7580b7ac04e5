"""The commands that help to write a scenario."""

import json
from pathlib import Path
from typing import Annotated

import typer

from abm.cli.app import app
from abm.core.errors import InputError, suggest


@app.command()
def new(
    model: Annotated[str, typer.Argument(help="A model, or any shipped scenario.")] = "bandit",
    file: Annotated[Path | None, typer.Argument(help="By default MODEL.toml; - prints it.")] = None,
) -> None:
    """Write a commented scenario to start from."""
    from abm.cli.display import say
    from abm.experiment.scenarios.sources import shipped, standalone_text

    names = {name.removeprefix("start_"): path for name, path in shipped().items()}
    if model not in names:
        raise InputError(
            f"no model or shipped scenario is called {model!r}; {suggest(model, names)}"
        )
    text, file = standalone_text(names[model]), file or Path(f"{model}.toml")
    if str(file) == "-":
        print(text, end="")
        return
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError(
            f"{file} exists; give another name, as in: abm new {model} mine.toml"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}; give another path") from None
    say(f"Wrote {file}. Run it with: abm run {file} --out results/{file.stem}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from abm.experiment.reference.json_schema import scenario_schema

    print(json.dumps(scenario_schema(), indent=1))
