"""One rule: the user's source must be the same, and anything else must give the same records."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import abm
from abm import InputError, RunError
from abm.core.hashing import content_hash
from abm.experiment.running import jobs
from tests.support import bandit, command

FILES = {
    "s.toml": """
        model = "bandit"
        rounds = 3
        replications = 2
        arms = { kind = "deterministic", means = [0, 1] }
        planner.kind = "rule.py:Rule"
    """,
    "rule.py": """
import importlib, first

class Rule:
    def recommend(self, round):
        import late
        return first.arm() + late.ARM + importlib.import_module("by" + "_name").ARM

    def observe(self, arm, reward):
        pass
""",
    "first.py": "from second import ARM\ndef arm(): return ARM",
    **dict.fromkeys(["second.py", "late.py", "by_name.py"], "ARM = 0"),
}
VILLAGE = {
    "s.toml": """
        model = "mesa"
        rounds = 3
        replications = 2
        simulation.kind = "village/model.py:Village"
    """,
    "size.txt": "4",
    "village/__init__.py": "",
    "village/people.py": "import mesa\nclass Person(mesa.Agent): pass",
    "village/model.py": """
import pathlib, threading, mesa
from .people import Person

LOCK, EXTRA = threading.Lock(), 0

class Village(mesa.Model):
    TRADES = {"all": frozenset("abcdefgh")}

    def __init__(self, rng=None, trades=(frozenset("abcdefgh"),)):
        super().__init__(rng=rng)
        Person.create_agents(self, int(pathlib.Path("size.txt").read_text()))
        self.datacollector = mesa.DataCollector({"people": "people", "luck": "luck"})

    def step(self):
        from .people import Person as Late
        self.people, self.luck = len(self.agents_by_type[Late]) + EXTRA, self.random.random()
""",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "s.toml"


def run(scenario, out=None, **overrides):
    return abm.run(scenario, out, 1, report=False, overrides=overrides)


def edit_manifest(out, change):
    manifest = json.loads((out / "manifest.json").read_text())
    change(manifest)
    (out / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", ["second.py", "late.py", "by_name.py"])
def test_a_change_to_any_module_that_the_code_imports_is_refused_and_then_used(tmp_path, name):
    scenario, out = write(tmp_path, FILES), tmp_path / "out"
    assert run(scenario, out).cells[0].final("regret").tolist() == [3, 3]
    (tmp_path / name).write_text("ARM = 1")
    with pytest.raises(InputError, match=f"the code of {name} has changed"):
        run(scenario, out, replications=4)
    assert run(scenario).cells[0].final("regret").tolist() == [0, 0]
    with pytest.raises(RunError, match=r"regret was 1.0 and is now 0.0; your code has changed"):
        abm.rerun(out, 1)
    (tmp_path / name).write_text("ARM = 0")
    assert run(scenario, out, replications=4).complete


def test_two_folders_may_have_modules_of_the_same_names(tmp_path):
    write(tmp_path / "a", FILES)
    scenario = write(tmp_path / "b", FILES | {"late.py": "ARM = 1"})
    variants = {name: {"planner": f"../{name}/rule.py:Rule"} for name in "ab"}
    for isolate in (False, True):
        results = abm.run(scenario, None, 1, overrides={"variants": variants}, isolate=isolate)
        assert [cell.final("regret")[0] for cell in results.cells] == [3, 0]


def test_a_mesa_package_resumes_in_new_processes_and_after_a_move(tmp_path):
    write(old := tmp_path / "old", VILLAGE)
    code = "import abm; abm.run('s.toml', 'out', 1, report=False)"
    env = os.environ | {"PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, "-P", "-c", code], cwd=old, env=env, check=True)
    new = old.rename(tmp_path / "new")
    assert command("rerun", "out", cwd=new).stdout.count(",4.0,") == 3
    done = command("run", "s.toml", "--out", "out", "--set", "replications=3", cwd=new)
    assert done.returncode == 0, done.stderr
    assert abm.load(new / "out").cells[0].final("people").tolist() == [4] * 3


def test_a_changed_data_file_is_found_by_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(write(tmp_path, VILLAGE), "out", simulation="village.model:Village")
    Path("size.txt").write_text("5")
    with pytest.raises(InputError, match=r"your code reads has changed.* was 4.0 and is now 5"):
        run("s.toml", "out", replications=3, simulation="village.model:Village")


def test_an_imported_class_finds_its_own_modules_and_settings_on_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {name.replace("village", "hamlet"): text for name, text in VILLAGE.items()})
    monkeypatch.syspath_prepend(tmp_path)
    from hamlet import model

    model.EXTRA = 10
    results = abm.run("s.toml", overrides={"simulation": model.Village})
    assert results.cells[0].final("people").tolist() == [14, 14]


@pytest.mark.parametrize(
    ("constant", "use"),
    [
        ("{}", "RARELY"),
        ("dict(after={})", "RARELY['after']"),
        ("[eval('lambda: {}')]", "RARELY[0]()"),
        ("[{}]", "(RARELY.extend([]) or RARELY[0])"),
        ("pd.Series([{}]).to_numpy()", "RARELY[0]"),
    ],
)
def test_code_with_no_file_is_compared_by_its_text_and_constants(tmp_path, constant, use):
    def defined(rarely):
        space = {"__name__": "a_notebook", "pd": pd}
        exec(f"RARELY = {constant.format(rarely)}", space)
        lines = f"def recommend(s, round): return int(round > {use})", "def observe(*a): pass"
        exec("\n    ".join(["class Rule:", *lines]), space)
        return bandit(planner=space["Rule"], rounds=5)

    run(defined(100), tmp_path)
    assert run(defined(100), tmp_path, replications=21).complete
    with pytest.raises(InputError, match="the code of Rule, or a global value that it uses, has"):
        run(defined(200), tmp_path, replications=22)


def test_a_notebook_extends_its_study_though_its_results_and_generators_have_moved(tmp_path):
    cell = """
import numpy as np
from random import choice
from scipy.stats import beta
seen, generator = [], np.random.default_rng()

class Rule:
    def __init__(self, rng=generator, pick=choice): self.rng = rng
    def recommend(self, round): return int(self.rng.random() < beta.a + 0.5)
    def observe(self, arm, reward): seen.append(reward)
"""
    exec(cell, space := {"__name__": "a_notebook"})
    run(scenario := bandit(planner=space["Rule"], rounds=5), tmp_path)
    exec("generator.random(), beta.rvs(1, 1), choice([0, 1])", space)
    assert space["seen"]
    assert run(scenario, tmp_path, replications=21).records().replication.nunique() == 21


def test_other_versions_resume_if_and_only_if_they_give_the_same_records(tmp_path, monkeypatch):
    def older(manifest):
        manifest["versions"]["scipy"] = "1.0"
        del manifest["cells"][0]["setup"]["arms"]["delay"]  # as if it were added since

    run(bandit(), tmp_path)
    edit_manifest(tmp_path, older)
    with monkeypatch.context() as patch:
        play = jobs.play

        def drifting(*arguments):
            played = play(*arguments)
            played.values["reward"][9, -1] += 1e-9
            return played

        patch.setattr(jobs, "play", drifting)
        with pytest.raises(InputError, match=r"scipy has gone from 1.0 to .*replication 9, reward"):
            run(bandit(replications=30), tmp_path)
    results = run(bandit(replications=30), tmp_path)
    assert results.records().equals(run(bandit(replications=30)).records())
    for _ in range(2):
        assert [each["scipy"] for each in results.manifest["earlier_versions"]] == ["1.0"]
        results = run(bandit(replications=31), tmp_path)


@pytest.mark.parametrize("text", [None, '{"product": "incen'])
def test_a_lost_manifest_is_named_and_restored(tmp_path, text):
    expected = run(bandit(), tmp_path).records()
    path = tmp_path / "manifest.json"
    path.write_text(text) if text else path.unlink()
    with pytest.raises(InputError, match=r"manifest.json is missing or damaged; run the same"):
        abm.load(tmp_path)
    with pytest.raises(InputError, match="seed was 1"):
        run(bandit(seed=2), tmp_path)
    assert run(bandit(), tmp_path).records().equals(expected)
    path.unlink()
    shutil.rmtree(tmp_path / ".work")
    with pytest.raises(InputError, match=r"manifest.json is missing or damaged; restore it"):
        run(bandit(), tmp_path)


def test_a_hash_depends_on_contents_alone():
    whole = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    pieced = pd.concat([whole[["a"]], whole[["b"]]], axis=1)
    assert content_hash(whole) == content_hash(pieced) != content_hash(whole[::-1])
    assert content_hash([frozenset([1, 9, 17])]) == content_hash([frozenset([17, 9, 1])])
