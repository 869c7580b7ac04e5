"""The report's answer, labels, plots on a user's axes, and a paper's table."""

import shutil
import subprocess

import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import abm
from abm import InputError
from abm.cli.app import app
from abm.core.folder import Folder
from abm.reports.bandit.arms import savings
from abm.reports.incentives.price import price
from abm.results import Cells, phone, plots
from abm.results.answers import compared, opening_of
from abm.results.blocks import Opening, Picture, Table
from abm.results.export import to_latex
from abm.results.names import short_names
from abm.results.report import Page
from abm.results.style import finish
from abm.results.text import plus_minus
from tests.support import bandit

ODD = r"[ε] 5% & $x_1$ | <b>"
DRIVERS = {"best": None, "twin": None, "far": 6, ODD: 0}
SCENARIO = {
    "model": "parking",
    "rounds": 10,
    "replications": 400,
    "street": {"free": 0.5, "failure_cost": 20},
    "variants": {
        name: {} if far is None else {"driver": {"kind": "threshold", "distance": far}}
        for name, far in DRIVERS.items()
    },
    "sweep": {"street.free": [0.5, 0.7]},
    "labels": {"cost": "Walk", "street.free": {"name": "Street", "values": ["busy", "calm"]}},
}
BUSY = {"street.free": 0.5}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return abm.run(SCENARIO, tmp_path_factory.mktemp("out"), 1, report=False)


def test_an_answer_names_a_leader_only_where_there_is_one(results):
    def answer(*variants, where=BUSY):
        return compared(results.select(variants, where), "cost")

    best, far = (cell.final("cost") for cell in results.select(["best", "far"], BUSY))
    assert f"lowest for best: {best.mean():.2f}" in answer("far", "best")
    assert f"leads far by {(far - best).mean():.2f}" in answer("far", "best")
    assert "cannot tell it from twin" in answer("best", "twin", "far")
    assert "for best in 2 of 2 settings. The lead is significant in each" in answer(
        "best", "far", where=None
    )
    assert "No one variant" in answer("best", "twin", where=None)
    assert "free with probability 0.5 or 0.7" in opening_of(results.cells).setup


def test_a_papers_table_has_the_chosen_rows_and_the_best_in_bold(results):
    records = results.records(rounds=10).groupby(["variant", "street.free"])["cost"]
    text = records.mean().map("{:.4f}".format) + records.sem().map(" ± {:.4f}".format)
    expected = [
        "| Variant | Street = busy | Street = calm |",
        "| :-- | --: | --: |",
        f"| far | {text['far', 0.5]} | {text['far', 0.7]} |",
        f"| best | **{text['best', 0.5]}** | **{text['best', 0.7]}** |",
    ]
    asked = {"variants": ["far", "best"], "across": "street.free", "digits": 4}
    assert results.table("cost", **asked).splitlines() == expected
    assert f"**{text['far', 0.5]}**" in results.table("cost", best="highest", **asked)
    assert r"| \[ε\] 5% \& \$x_1\$ \| \<b\> |" in results.table()
    words = "--metric cost --variant far --variant best --across street.free --digits 4"
    printed = CliRunner().invoke(app, ["table", str(results.folder), *words.split()])
    assert printed.stdout.splitlines() == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(results, tmp_path):
    tables = [results.table(format="latex", error=error) for error in ("stderr", "interval")]
    body = "\n".join([*tables, to_latex(results.summary.describe())])
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
    (tmp_path / "paper.tex").write_text(page % body, "utf-8")
    line = ["pdflatex", "-halt-on-error", "paper.tex"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-500:]


def test_to_latex_keeps_an_index(results):
    means = results.summary.pivot(index=["variant", "street.free"], columns="metric")[["mean"]]
    lines = to_latex(means).splitlines()
    assert lines[2] == r"variant & street.free & mean cost & mean failed \\"
    assert lines[6].startswith("best & $0.5$ & $")
    assert r"$100$ & $1.5$ \\" in to_latex(pd.Series([1.5], [100]))
    assert to_latex(results.summary[1::2]).splitlines()[2].startswith("variant &")


@pytest.mark.parametrize("asked", [{}, {"against": "street.free"}])
def test_a_plot_stays_within_a_given_axis(results, asked):
    figure = Figure(figsize=(7, 5))
    (ax, right), (below, _) = figure.subplots(2, 2)
    labels = {"far": "Far", "cost": "The distance walked, or the cost of finding no spot at all"}
    results.plot(variants=["far", "best"], labels=labels, ax=ax, **asked)
    assert ax.get_legend().get_texts()[0].get_text().startswith("Far")
    assert ax.get_ylabel().startswith("The distance")
    assert not any(ax.get_tightbbox().overlaps(other.bbox) for other in (right, below))
    assert results.plot(legend=False, ax=right).get_legend() is None


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"labels": {"costs": "Walk"}}, "did you mean 'cost'"),
        ({"labels": {"street.free": ["one"]}}, "give 2 different names"),
        ({"labels": {"far": "best"}}, "names something else too"),
        ({"labels": ["one"]}, "each of 4 variants"),
        ({"where": {"street.free": 0.6}}, "never 0.6; choose from busy, calm"),
        ({"legend": "top left"}, "unknown place"),
    ],
)
def test_a_mistake_is_named(results, asked, message):
    with pytest.raises(InputError, match=message):
        results.plot(ax=Figure().subplots(), **asked)


def test_new_labels_need_no_new_simulation(results, tmp_path):
    folder = shutil.copytree(results.folder, tmp_path / "out")
    before = {path: path.stat().st_mtime_ns for path in folder.glob("records/*")}
    again = abm.run(SCENARIO | {"labels": {"cost": "Steps"}}, folder, 1, report=False)
    assert "| Steps |" in again.table()
    assert {path: path.stat().st_mtime_ns for path in folder.glob("records/*")} == before
    with pytest.raises(InputError, match="nothing named 'cots'"):
        abm.run(SCENARIO | {"labels": {"cots": "Steps"}})


@pytest.mark.parametrize(
    "values", [[0.1, 0.10000001], [1, "1"], [[0] * 50 + [n] * 50 for n in (1, 2)], [[], {}, None]]
)
def test_swept_values_never_share_a_name(values):
    assert len(set(short_names(values))) == len(values)


def test_variants_are_ranked_at_each_value_of_a_key_that_all_have():
    sweep = {"driver.lookahead": [0, 3]}
    results = abm.run(SCENARIO | {"sweep": sweep, "labels": {}}, workers=1)
    assert "in 2 of 2 settings" in compared(results.select(["best", "far"]), "cost")
    assert "lookahead = 3: " in compared(results.select("best"), "cost")
    assert results.table("cost", variants=["best", "far"]).count("**") == 4


def test_a_spread_of_unequal_horizons_names_no_one_round():
    results = abm.run(SCENARIO | {"sweep": {"rounds": [8, 10]}, "labels": {}}, workers=1)
    for where, when in ({}, "in the last round"), ({"rounds": 8}, "at round 8"):
        ax = results.plot(kind="spread", where=where, ax=Figure().subplots())
        assert " ".join(ax.get_xlabel().split()).endswith(when)


def test_a_mean_of_some_replications_says_so_in_every_form_of_table():
    planner = {"kind": "ab_test", "size": 50}
    results = abm.run(
        bandit(planner=planner, arms={"kind": "bernoulli", "means": [0.4, 0.6]}), workers=1
    )
    some = f"{results.cells[0].summary['decided_round'].count} of 20"
    for keys in {}, {"error": "interval"}, {"error": "none"}, {"digits": 1}:
        assert f" in {some}" in results.table("decided_round", **keys)
    assert r"\mbox{ of }20" in results.table("decided_round", format="latex")


TASTES = {
    "kind": "obedient",
    "tastes": [{"share": 0.5, "offsets": [1, 0]}, {"share": 0.5, "offsets": [0, 0]}],
}


@pytest.mark.parametrize("truth", ["observed", "posterior"])
def test_regret_by_taste_is_not_set_against_an_even_split(truth):
    table = pd.DataFrame({"arm": ["a", "b"], "shown": [10**5] * 2, "won": [30_000, 50_000]})
    columns = {"arm": "arm", "trials": "shown", "successes": "won"}
    arms = {"kind": "table", "path": table, "truth": truth, **columns}
    variants = {"varied": {"consumer": TASTES}, "alike": {}}
    study = bandit(arms=arms, planner={"kind": "fixed", "arm": "b"}, variants=variants)
    cells = abm.run(study, workers=1).cells
    text, _, saved = savings(cells)
    assert [row[0] for row in saved.rows] == ["alike"]
    assert float(text.text.split(" or ")[1].split()[0]) == pytest.approx(200 * 0.1, rel=0.02)
    assert "saves" not in opening_of(Cells(cells[:1])).answer


def test_the_price_of_incentives_compares_consumers_with_the_same_tastes():
    arms = {"kind": "bernoulli", "priors": [{"kind": "uniform"}] * 2}
    variants = {"paid": {"planner": "paying"}, "free": {}, "varied": {"consumer": TASTES}}
    cells = abm.run(bandit(arms=arms, planner="thompson", variants=variants), workers=1).cells
    _, table = price(cells)
    assert table.rows[0][2] == plus_minus(cells[1].summary["regret"])


def test_a_figure_for_a_phone_keeps_all_its_labels_in_sight():
    figure, axes = plots.panels(
        [f"a panel with a long title, number {n}" for n in range(5)], 2, "x"
    )
    names = [f"a series with quite a long name, {n}" for n in range(3)]
    for n, name in enumerate(names):
        axes[2].plot([0, n], label=name)
    finish(figure)
    figure.draw_without_rendering()
    phone.narrow(figure)
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.legends[0].get_texts()] == names
    assert [ax.get_xlabel() for ax in axes] == ["", "", "", "x", "x"]
    boxes = [each.get_tightbbox() for each in [*axes, *figure.legends]]
    assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_no_two_of_a_dozen_series_have_the_same_mark():
    assert len({(plots.mark(n)["color"], plots.mark(n)["marker"]) for n in range(12)}) == 12


def test_a_legend_names_every_series_and_ticks_keep_apart():
    figure, axes = plots.panels(["a", "b", "c"], 2)
    for ax in axes:
        ax.plot([1, 10**7], [0, 3], label="_first")
        ax.plot([1, 10**7], [0, 1], label="$5 or $6")
    finish(figure)
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_first", r"\$5 or \$6"]
    boxes = [label.get_window_extent() for label in axes[0].get_xticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(tick.is_integer() for tick in axes[0].get_yticks())


def test_figures_with_like_names_get_a_file_each_and_a_long_table_says_that_it_is_cut(tmp_path):
    pictures = [Picture(f"x-by-simulation.{key}", "", "", plots.chart()[0]) for key in "Nn"]
    table = Table("Long", "", ["Row"], [[f"row {n}"] for n in range(101)])
    page = Page(Folder(tmp_path), {"model": "mesa"}, [])
    text = page.write(Opening(), [("", "", [*pictures, table])]).read_text("utf-8")
    assert len({path.name.lower() for path in tmp_path.glob("figures/*.pdf")}) == 2
    assert "the first 100 of 101 rows" in text
    assert "row 100" not in text


def test_a_users_column_never_replaces_the_name_of_the_variant(results):
    frame = results.labelled(results.cells[:1], [2], {"variant": ["alpha", "delta"]})
    assert frame[["variant", "variant_"]].values.tolist() == [["best", "alpha"], ["best", "delta"]]
