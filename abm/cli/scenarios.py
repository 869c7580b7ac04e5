"""The commands that say what can be run, and what is known of it."""

import importlib.util
import json
import textwrap
from pathlib import Path

import typer

from abm.cli.app import app
from abm.cli.display import progress_bar, say, show_table
from abm.cli.options import flag
from abm.core.errors import InputError, RunError, chosen
from abm.core.words import counted
from abm.experiment.scenarios.sources import read_toml, shipped, standalone_text


@app.command()
def new(
    model: str = typer.Argument("bandit", help="A model, or any shipped scenario."),
    file: Path | None = typer.Argument(None, help="By default MODEL.toml; - prints it."),
) -> None:
    """Write a commented scenario to start from."""
    names = {name.removeprefix("start_"): path for name, path in shipped().items()}
    chosen("model or shipped scenario", model, names)
    text, file = standalone_text(names[model]), file or Path(f"{model}.toml")
    if str(file) == "-":
        print(text, end="")
        return
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        fix = f"give another name, as in: abm new {model} mine.toml"
        raise InputError(f"{file} exists; {fix}") from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}; give another path") from None
    say(f"Wrote {file}. Run it with: abm run {file} --out results/{file.stem}")


@app.command("list")
def list_kinds(
    name: str | None = typer.Argument(
        None, help="List only this model's kinds, or describe this kind."
    ),
    markdown: bool = flag("--markdown", "Print the manual's reference page."),
) -> None:
    """List every kind, its parameters, and the shipped scenarios."""
    from abm.experiment.reference.catalogue import catalogue, defaults, reference_page, title
    from abm.experiment.reference.json_schema import description, summary

    if markdown:
        print(reference_page(), end="")
        return
    parts = catalogue()
    chosen("model or kind", name, (kind.kind for kinds in parts.values() for kind in kinds))
    for heading, kinds in parts.items():
        shown = [kind for kind in kinds if name in (None, heading.partition(":")[0], kind.kind)]
        if shown:
            say("", heading)
        for kind in shown:
            text = description(kind) if name == kind.kind else summary(kind)
            keys = ", ".join(f"{k} {v}".replace(" ", "\0") for k, v in defaults(kind).items())
            text += "\n" + textwrap.fill(keys, 94).replace("\0", " ")
            say(f"  {title(kind)}", textwrap.indent(text.rstrip(), " " * 6))
    if name is None:
        say("", "shipped scenarios")
        say(*(f"  {k:<28} {read_toml(path).get('title', '')}" for k, path in shipped().items()))


@app.command()
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from abm.experiment.reference.json_schema import scenario_schema

    print(json.dumps(scenario_schema(), indent=1))


@app.command()
def reproduce(models: list[str] | None = typer.Argument(None, help="Only these models.")) -> None:
    """Rerun the known results of every model, and say which hold."""
    from abm.claims.claim import CHECKS
    from abm.results.text import number

    asked = chosen("model", models or None, (check.model for check in CHECKS))
    checks = [check for check in CHECKS if check.model in asked]
    rows, sources = [], dict[str, int]()
    with progress_bar() as progress:
        for done, check in enumerate(checks):
            progress(done / len(checks))
            if check.needs and not importlib.util.find_spec(check.needs):
                text = (check.measure.__doc__ or "").strip().partition("\n")[0]
                rows.append((check.model, text, "", "", "", f"skipped: needs {check.needs}"))
                continue
            for claim in check.measure():
                was, bound = claim.known, "" if claim.relation == "equals" else f"{claim.relation} "
                source = f"{was.basis} [{sources.setdefault(was.source, len(sources) + 1)}]"
                expected, measured = (
                    number(value, error) + (f" ± {number(error, error)}" if error > 1e-9 else "")
                    for value, error in ((was.value, was.stderr), (claim.measured, claim.stderr))
                )
                verdict = "holds" if claim.holds else "MISS"
                rows.append((check.model, claim.text, source, bound + expected, measured, verdict))
    show_table(
        ("model", "claim", "source", "expected", "measured", "verdict"), rows, 3, split=False
    )
    say(*(f"[{index}] {source}" for source, index in sources.items()), "")
    verdicts = [row[-1] for row in rows]
    say(f"{verdicts.count('holds')} claims hold, to within four standard errors and rounding.")
    if "MISS" in verdicts:
        raise RunError(f"missed {counted(verdicts.count('MISS'), 'claim')}")
