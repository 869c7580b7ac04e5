import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import abm
from abm import InputError
from abm.core.distributions import Distribution
from abm.reports.bandit.posteriors import posterior
from tests.support import bandit

VARIANTS = {"ts": {"planner": "thompson"}, "eps": {"planner": "epsilon_greedy"}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    before = dict(mpl.rcParams.copy())
    scenario = bandit(variants=VARIANTS, sweep={"planner.epsilon": [0.05, 0.2]})
    done = abm.run(scenario, tmp_path_factory.mktemp("out"), 1, batch_size=7)
    assert dict(mpl.rcParams.copy()) == before
    return done


def test_the_summary_is_that_of_the_records(results):
    summary = pd.read_csv(results.files.summary)
    expected = ["metric", "mean", "stderr", "ci_low", "ci_high", "replications"]
    assert list(summary) == ["variant", "planner.epsilon", *expected]
    last = pd.read_parquet(results.files.records).query("round == 200 and variant == 'ts'")
    row = summary.iloc[0]
    assert (row["metric"], row["replications"]) == ("regret", 20)
    interval = stats.ttest_1samp(last["regret"], 0).confidence_interval()
    shorter = min(row["mean"] - row["ci_low"], row["ci_high"] - row["mean"])
    assert (row["mean"], shorter) == pytest.approx((np.mean(interval), np.ptp(interval) / 2))


def test_records_gives_only_what_is_asked_for(results):
    every = results.records()
    some = results.records("eps", [2, 200], "reward")
    expected = every[(every["variant"] == "eps") & every["round"].isin([2, 200])]
    assert list(some) == ["variant", "planner.epsilon", "replication", "round", "reward"]
    assert some.equals(expected[list(some)].reset_index(drop=True))
    for asked, message in [
        ({"metrics": "regrets"}, "did you mean 'regret'"),
        ({"variants": ["tss"]}, "did you mean 'ts'"),
        ({"rounds": "200"}, "should be a round"),
        ({"rounds": 3}, "round 3 was not recorded"),
    ]:
        with pytest.raises(InputError, match=message):
            results.records(**asked)


def test_pairs_are_of_the_same_replications_when_some_are_missing(results, tmp_path):
    shards = sorted((shutil.copytree(results.folder, tmp_path / "out") / "records").iterdir())
    for index in (0, 4):  # replications 0 to 6 of the first cell, and 7 to 13 of the second
        shards[index].unlink()
    with pytest.warns(UserWarning, match="unfinished"):
        first, second, _ = abm.load(tmp_path / "out").cells
    gaps = results.cells[0].final("regret") - results.cells[1].final("regret")
    assert first.minus(second, "regret").mean == pytest.approx(gaps[14:].mean())


def test_plots_draw_the_means_and_return_their_axes(results):
    ax = Figure().subplots()
    assert results.plot(variants="ts", ax=ax) is ax
    means = results.records("ts").groupby("round")["regret"].mean()
    np.testing.assert_allclose(ax.lines[0].get_xydata(), means.reset_index())
    swept = results.plot(against="planner.epsilon", ax=Figure().subplots())
    np.testing.assert_allclose(
        swept.lines[1].get_ydata(), results.summary.query("metric == 'regret'")["mean"][1:]
    )


def test_the_report_needs_nothing_else_and_saves_each_figure_twice(results):
    page = results.files.report.read_text("utf-8")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(link.startswith("data:") or f'id="{link[1:]}"' in page for link in links)
    assert str(results.folder.parent) not in page
    names = re.findall(r"figures/([\w-]+)\.pdf", page)
    assert {"regret", "best_arm", "regret-spread", "regret-paired", "posteriors"} <= set(names)
    for name in names:
        assert (results.files.figures / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (results.files.figures / f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("pulls", "wins"), [(0, 0), (7, 7), (10**6, 31)])
def test_the_drawn_posterior_is_the_conjugate_one(pulls, wins):
    prior = Distribution.build({"kind": "beta", "a": 2, "b": 3})
    x, density = posterior(prior, pulls, wins, 0, (0.0, 1.0))
    exact = stats.beta(2 + wins, 3 + pulls - wins).pdf(x)
    np.testing.assert_allclose(density, exact, atol=exact.max() / 100)


def test_reading_results_imports_no_model(results):
    code = "import abm.results.report, sys; abm.load(sys.argv[1]).summary; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, results.folder], text=True
    ).split()
    assert not {"abm.models", "abm.experiment", "mesa", "numba", "ray"} & set(loaded)


def test_a_browser_shows_every_figure(results, tmp_path):
    browser = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if browser is None:
        pytest.skip("needs Chromium or Chrome")
    probe = """<script>onload = () => document.title = JSON.stringify([
        [...document.images].filter(image => image.naturalWidth > 1000).length,
        document.documentElement.scrollWidth <= innerWidth])</script>"""
    page = results.files.report.read_text("utf-8")
    (tmp_path / "page.html").write_text(page + probe, "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update --window-size=600,800"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    line = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path}/p",
        (tmp_path / "page.html").as_uri(),
    ]
    shown = subprocess.run(line, capture_output=True, text=True, timeout=120, check=True).stdout
    assert f"<title>[{page.count('<img')},true]</title>" in shown


def test_results_stored_in_format_1_open_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    results = abm.load(folder)
    assert results.complete
    assert results.records().equals(pd.read_parquet(folder / "records"))
    stored, ends = pd.read_csv(folder / "summary.csv"), ["ci_low", "ci_high"]
    pd.testing.assert_frame_equal(results.summary.drop(columns=ends), stored.drop(columns=ends))
    assert ((results.summary[ends] - stored[ends]) * [-1, 1] > -1e-12).all(axis=None)  # for skew
    assert results.cells[0].traces["pulls"][-1].sum() == 6 * 3
    assert "posteriors narrow" in results.report().read_text("utf-8")
