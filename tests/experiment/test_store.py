"""Records do not depend on how they were made, and a folder is continued or left alone."""

import io
import json
import os
import warnings

import filelock
import numpy as np
import pandas as pd
import pytest

import abm
from abm import InputError, RunError
from abm.core.folder import LAST
from abm.experiment.running import jobs, runner
from abm.experiment.running.batch import Played
from abm.experiment.storage.shards import Columns
from abm.results.results import UnfinishedWarning
from tests.support import bandit, command

TWO = {"eps": {"planner": {"kind": "epsilon_greedy"}}, "ts": {"planner": {"kind": "thompson"}}}


def run(scenario, out=None, **options):
    return abm.run(scenario, out, 1, report=False, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same(results, expected):
    pd.testing.assert_frame_equal(results.records(), expected.records(), check_exact=True)
    assert results.files.summary.read_bytes() == expected.files.summary.read_bytes()
    assert len(pd.read_parquet(results.files.records)) == len(expected.records())


@pytest.fixture
def played(monkeypatch):
    """The replications that are simulated from now on."""
    spans, play = [], jobs.play
    monkeypatch.setattr(jobs, "play", lambda s, span, *a: spans.extend(span) or play(s, span, *a))
    return spans


def test_records_are_the_same_for_any_batch_size_and_when_replications_are_added():
    scenario = bandit(variants=TWO, replications=100, rounds=60)
    expected = run(scenario)
    for size in (1, 7, 64):
        results = run(scenario, batch_size=size)
        assert_same(results, expected)
        assert pd.read_parquet(results.files.records).equals(expected.records())
    more = run({**scenario, "replications": 1000}).records().query("replication < 100")
    assert more.reset_index(drop=True).equals(expected.records())


@pytest.mark.parametrize("odd", [7, 0.5, 2**15, -(2**40), 1e300, np.inf, np.nan])
def test_any_value_is_stored_as_it_is(odd):
    values = np.arange(90_000.0).reshape(30_000, 3) % 5  # more rows than are encoded at once
    values[-1] = odd
    batch = Played(range(5, 30_005), np.array([1, 4, 9]), {"x": values})
    shard = Columns({}, ["x"]).encode({"variant": "v"}, batch)
    stored = pd.read_parquet(io.BytesIO(shard))
    np.testing.assert_array_equal(stored["x"], values.ravel())
    assert stored.iloc[-2, :3].tolist() == ["v", 30_004, 4]
    np.testing.assert_array_equal(np.load(io.BytesIO(jobs._details(batch)))[LAST][0], values[:, -1])


def test_replications_differ_and_a_seed_repeats_them():
    scenario = bandit(replications=10, seed=42, rounds=1000)
    records = run(scenario).records()
    assert records.groupby("replication")["reward"].agg(tuple).nunique() == 10
    assert records.equals(run(scenario).records())
    assert not records.equals(run({**scenario, "seed": 43}).records())


def test_one_replication_is_rerun_in_a_new_process(tmp_path):
    stored = run(bandit(variants=TWO), tmp_path).records("ts").query("replication == 7")
    rerun = command("rerun", tmp_path, "--cell", 1, "--replication", 7)
    assert rerun.stdout == stored.to_csv(index=False, lineterminator="\n")


def test_a_small_job_does_not_start_ray(monkeypatch):
    monkeypatch.setattr(runner, "ray_pool", None)
    assert abm.run(bandit(replications=2, rounds=100)).complete


def test_a_temporary_folder_lasts_as_long_as_its_results():
    cell = run(bandit()).cells[0]
    assert len(cell.final("regret")) == 20
    results = run(bandit())
    folder = results.folder
    del results
    assert not folder.exists()


def test_a_study_grows_and_reuses_what_is_there(tmp_path, played):
    run(bandit(variants={"eps": TWO["eps"]}), tmp_path, batch_size=7)
    grown = bandit(
        variants={"ts": TWO["ts"], "eps": TWO["eps"]},
        sweep={"planner.epsilon": [0.3, 0.1]},
        replications=25,
    )
    played.clear()
    results = run(grown, tmp_path, batch_size=4)
    assert len(played) == 25 + 25 + 5
    assert pd.read_parquet(tmp_path / "records")["planner.epsilon"].iloc[0] == 0.1
    played.clear()
    run(grown, tmp_path)
    assert played == []
    assert_same(results, run(grown))


@pytest.mark.parametrize("truncated", [True, False])
def test_a_damaged_shard_is_noticed_and_redone(tmp_path, played, truncated):
    run(bandit(), tmp_path, batch_size=5)
    shard = sorted((tmp_path / "records").iterdir())[1]
    data = shard.read_bytes()
    shard.write_bytes(data[:99] + (b"" if truncated else bytes([data[99] ^ 1]) + data[100:]))
    unfinished = pytest.warns(UnfinishedWarning, match="15 of 20")
    with unfinished if truncated else pytest.raises(InputError, match="is damaged; run the same"):
        abm.load(tmp_path).records()
    played.clear()
    results = run(bandit(), tmp_path)
    assert played == [5, 6, 7, 8, 9]
    assert_same(results, run(bandit()))


@pytest.mark.parametrize("pattern", ["*.json", "*.npz"])
def test_damaged_facts_and_traces_are_redone(tmp_path, pattern):
    expected = run(bandit(), tmp_path, batch_size=5).cells[0]
    facts, pulls = expected.facts, expected.traces["pulls"]
    next((tmp_path / "cells").glob(pattern)).write_bytes(b"")
    cell = run(bandit(), tmp_path).cells[0]
    assert cell.facts == facts
    assert (cell.traces["pulls"] == pulls).all()


def test_an_unfinished_run_is_marked_everywhere(tmp_path):
    def interrupt(share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(bandit(variants=TWO), tmp_path, batch_size=5, progress=interrupt)
    assert json.loads((tmp_path / "manifest.json").read_text())["complete"] is False
    with pytest.warns(UnfinishedWarning):
        results = abm.load(tmp_path)
    assert "unfinished" in repr(results)
    assert "unfinished" in results._repr_html_()
    assert "10 of 40 replications" in command("report", tmp_path).stdout
    assert "This run is unfinished" in results.files.report.read_text("utf-8")
    assert not pd.read_csv(results.files.summary)["complete"].any()
    with warnings.catch_warnings(action="error", category=UnfinishedWarning):
        assert_same(run(bandit(variants=TWO), tmp_path), run(bandit(variants=TWO)))
    assert not list(results.files.figures.iterdir())  # they showed the unfinished run


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed was 1 and is now 2"),
        ({"rounds": 201}, "rounds was 200 and is now 201"),
        ({"replications": 19}, "replications was 20 and is now 19"),
        ({"record": "all"}, "record was unset and is now 'all'"),
        ({"arms": {"kind": "bernoulli", "means": [0.3]}}, r"arms.means was \[0.3, 0.5, 0.6\]"),
        ({"variants": {"ts": TWO["ts"]}, "sweep": {}}, "variant 'eps', which this scenario lacks"),
        ({"sweep": {"planner.epsilon": [0.1]}}, "swept values .*0.2"),
    ],
)
def test_other_results_are_never_touched(tmp_path, change, message):
    scenario = bandit(variants=TWO, sweep={"planner.epsilon": [0.1, 0.2]})
    run(scenario, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds other results: .*{message}"):
        run({**scenario, **change}, tmp_path)
    assert contents(tmp_path) == before


def test_a_changed_table_or_format_is_refused(tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "out"
    table.write_text("a,1\nb,0\n")
    scenario = bandit(arms={"kind": "table", "path": table, "arm": 0, "reward": 1})
    manifest = run(scenario, out).manifest
    table.write_text("a,0\nb,1\n")
    with pytest.raises(InputError, match=r"contents of .*t\.csv have changed"):
        run(scenario, out)
    table.write_text("a,1\nb,0\n")
    assert abm.load(out).complete
    (out / "manifest.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        abm.load(out)


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "summary.csv"])
def test_someone_elses_files_are_never_touched(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for out in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        with pytest.raises(InputError, match="as --out"):
            run(bandit(), out)
    assert os.listdir(tmp_path) == [name]  # noqa: PTH208


def test_two_runs_cannot_share_a_folder(tmp_path):
    (tmp_path / ".work").mkdir()
    with filelock.FileLock(tmp_path / ".work/lock"), pytest.raises(InputError, match="another run"):
        run(bandit(), tmp_path)


class Unlucky:
    """Fails in the few replications whose first four pulls all pay."""

    def __init__(self):
        self.wins = 0

    def recommend(self, round):
        return 1 // (round != 5 or self.wins < 4)

    def observe(self, arm, reward):
        self.wins += reward


def test_a_failing_cell_stops_no_other_and_is_named_with_its_replication(tmp_path):
    variants = {"bad": {"planner": Unlucky}, **TWO}
    with pytest.raises(RunError) as caught:
        run(bandit(variants=variants, replications=60), tmp_path)
    message = str(caught.value)
    assert "variant 'bad', replication" in message
    assert "ZeroDivisionError" in message
    assert "(in round 5)" in message
    culprit = int(message.rpartition("--replication ")[2])
    with pytest.raises(ZeroDivisionError):
        abm.rerun(tmp_path, culprit)
    with pytest.warns(UnfinishedWarning):
        assert [cell.replications for cell in abm.load(tmp_path).cells][1:] == [60, 60]


def test_a_cell_that_failed_at_once_can_be_mended_and_the_rest_is_reused(tmp_path, played):
    class Broken(Unlucky):
        def recommend(self, round):
            return -1

    with pytest.raises(RunError):
        run(bandit(variants={"mine": {"planner": Broken}, **TWO}), tmp_path)
    mended = bandit(variants={"mine": {"planner": "ucb1"}, **TWO})
    played.clear()
    results = run(mended, tmp_path)
    assert len(played) == 20
    assert pd.read_parquet(tmp_path / "records").equals(run(mended).records())
    assert results.complete


def test_stored_names_become_json_when_a_table_joins_their_sweep(tmp_path):
    run(bandit(sweep={"planner": ["ucb1"]}), tmp_path)
    results = run(bandit(sweep={"planner": ["ucb1", {"kind": "exp3"}]}, replications=21), tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(results.files.records), results.records())
