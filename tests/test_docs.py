"""The manual's examples and the notebooks run, and what is generated is up to date."""

import json
import re
import runpy
import shlex
import sys
import tomllib
import types
from pathlib import Path

import matplotlib as mpl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import abm
from abm.cli.app import app
from abm.experiment.reference.catalogue import reference_page
from abm.experiment.reference.json_schema import scenario_schema
from abm.experiment.scenarios.sources import shipped
from abm.results import Results

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs code as a notebook's cells are run: in one module, in an empty folder."""
    mpl.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Results, "report", lambda self: self.files.report)  # slow, and tested apart
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    module.__file__ = str(tmp_path / "example.py")
    yield lambda code: exec(code, vars(module))
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def run_commands(text, *options):
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("abm "):
            words = [*shlex.split(line, comments=True)[1:], *options]
            assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, execute):
    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title and title != "excerpt":
            Path(title).write_text(body, "utf-8")
        elif title:
            continue
        elif language == "python":
            execute(body)
        elif language == "console":
            run_commands(body)
        elif language == "toml" and "model" in (scenario := tomllib.loads(body)):
            assert abm.run(scenario, workers=1, overrides={"replications": 2}).complete


def test_the_gallerys_commands_parse_and_name_shipped_scenarios():
    lines = re.findall(r"\| `abm (.+)` \|", (ROOT / "README.md").read_text("utf-8"))
    assert len(lines) > 10
    for name, *words in map(shlex.split, lines):
        given = get_command(app).commands[name].make_context(name, words).params
        assert given.get("scenario") in (None, *shipped())


def test_every_test_and_claim_that_the_manual_names_exists():
    sources = [*ROOT.glob("tests/**/*.py"), *ROOT.glob("abm/claims/*.py")]
    defined = set(re.findall(r"def (\w+)", "".join(path.read_text("utf-8") for path in sources)))
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert (
        set(re.findall(r"`(test_\w+_\w+)`", text) + re.findall(r"[Cc]laims? `(\w+)`", text))
        <= defined
    )


def test_generated_pages_are_current():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference_page(), "run make docs"
    assert json.loads((ROOT / "docs/scenario.schema.json").read_bytes()) == scenario_schema()


@pytest.mark.parametrize("path", sorted(ROOT.glob("analysis/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_on_the_results_that_it_asks_for(path, execute):
    cells = json.loads(path.read_bytes())["cells"]
    (_, _, command), *_ = BLOCK.findall("".join(cells[0]["source"]))
    run_commands(command, "--workers", "1", "--set", "replications=8")
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert "abm.load" in code[0]
    for source in code:
        execute(source)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("scenarios/[a-z]*.py")), ids=lambda path: path.stem
)
def test_a_scenario_script_runs(path, execute, capsys):
    runpy.run_path(str(path))["main"]("out", replications=4)
    assert abm.load("out").complete
    assert capsys.readouterr().out
