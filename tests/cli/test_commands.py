import json
import resource
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from typer.testing import CliRunner

import abm
from abm import InputError, RunError
from abm.claims import claim
from abm.cli.app import app
from abm.core.setup import Setup
from abm.experiment.reference.catalogue import catalogue
from abm.experiment.reference.json_schema import scenario_schema, summary
from abm.experiment.scenarios.sources import read_toml, shipped
from tests.support import command

SMALL = """
model = "bandit"
rounds = 50
planner.kind = "ucb1"
arms = { kind = "bernoulli", means = [0.2, 0.6] }
"""


def invoke(*arguments):
    """A command in this process, which is quicker but shows errors as exceptions."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(SMALL)


def test_a_full_disk_ends_with_one_line_and_the_run_resumes():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    line = ["run", "s.toml", "--out", "out", "--set", "replications=3000"]
    abm.run("s.toml", overrides={"replications": 3000})  # so that numba has nothing to write
    full = command(*line, preexec_fn=limit)
    assert full.returncode == 1
    assert full.stderr.startswith("error: the disk is full; finished work is kept")
    assert full.stderr.count("\n") == 1
    done = command(*line)
    assert (done.returncode, done.stderr) == (0, "")
    assert "over 3,000 replications" in done.stdout
    assert str(Path("out/report.html").absolute()) in done.stdout
    assert set(pd.read_csv("out/summary.csv")["replications"]) == {3000}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["s.toml", "--set", "arms.means=[1.3]"],
            "s.toml: arms.means[0]: 1.3 is not a probability",
        ),
        (["three_arm"], "did you mean 'three_arms'"),
        (["s.toml", "--workers", "0"], "workers: should be auto or a number"),
        (["s.toml", "--set", "rounds"], "KEY=VALUE"),
        ([sys.executable], "not UTF-8"),
    ],
)
def test_bad_input_is_one_line_with_status_2_and_no_heavy_import(arguments, message):
    line = [sys.executable, "-X", "importtime", "-m", "abm", "run", *arguments, "--out", "out"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    *imports, last = done.stderr.splitlines()
    assert done.returncode == 2
    assert message in last
    assert all(each.startswith("import time:") for each in imports)
    loaded = {each.rpartition(" ")[2] for each in imports}
    assert not loaded & {"mesa", "numba", "ray", "matplotlib", "pandas", "scipy"}
    assert not Path("out").exists()


def test_a_dry_run_counts_and_writes_nothing():
    shown = invoke("run", "s.toml", "--out", "out", "--dry-run", "--set", "sweep.seed=[1, 2, 3]")
    assert "Cells: 3, of 100 replications each" in shown
    assert "for 15,000 records" in shown
    assert not Path("out").exists()


def test_list_shows_every_kind_with_its_defaults():
    shown = invoke("list")
    assert "epsilon = 0.1" in shown
    kinds = [kind for kinds in catalogue().values() for kind in kinds]
    assert all(f"  {kind.kind}" in shown and summary(kind) for kind in kinds)


@pytest.mark.parametrize("model", Setup.kinds)
def test_new_writes_a_commented_scenario_that_runs_and_never_overwrites(model):
    invoke("new", model, "mine.toml")
    assert "#" in Path("mine.toml").read_text("utf-8")
    assert read_toml(Path("mine.toml"))["model"] == model
    assert "Time:" in invoke("run", "mine.toml", "--dry-run")
    with pytest.raises(InputError, match="exists"):
        invoke("new", model, "mine.toml")


def test_the_schema_accepts_every_shipped_scenario_and_finds_mistakes():
    checker = jsonschema.Draft7Validator(json.loads(invoke("schema")))
    checker.check_schema(scenario_schema())
    for path in shipped().values():
        checker.validate(read_toml(path))
    assert checker.is_valid(tomllib.loads(SMALL))
    for right, wrong in [("means", "mean"), ("ucb1", "ucb"), ("0.6", "1.6"), ("= 50", "= 0")]:
        assert not checker.is_valid(tomllib.loads(SMALL.replace(right, wrong))), wrong


def test_reproduce_fails_on_a_miss_and_skips_what_it_cannot_run(monkeypatch):
    def checks(measured):
        found = claim.Claim("two is two", claim.Known(2, "exact theory", "counting"), measured)
        return [claim.Check("a", lambda: [found]), claim.Check("a", list, needs="no_such_package")]

    monkeypatch.setattr(claim, "CHECKS", checks(2))
    shown = invoke("reproduce")
    assert "exact theory [1]" in shown
    assert "skipped: needs no_such_package" in shown
    monkeypatch.setattr(claim, "CHECKS", checks(3))
    with pytest.raises(RunError, match="missed"):
        invoke("reproduce")


def test_a_run_can_leave_out_the_report():
    assert "Report" not in invoke("run", "s.toml", "--out", "out", "--no-report")
    assert Path("out/summary.csv").exists()
    assert not Path("out/report.html").exists()
