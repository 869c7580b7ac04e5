"""`abm plan`, its recommendation, and its report."""

import html

import pytest
from typer.testing import CliRunner

import abm
import abm.cli
from abm.cli.app import app
from abm.core.errors import InputError

CHECKOUT = {"baseline": "3%", "lift": "10%", "traffic": 20_000, "replications": 500, "workers": 1}


def plan(line):
    words = ["plan", "--replications", "200", "--workers", "1", *line.split()]
    return " ".join(CliRunner().invoke(app, words, catch_exceptions=False).output.split())


def test_the_report_opens_with_what_the_terminal_recommends(tmp_path):
    text = plan(
        f"--baseline 3% --lift 10% --variants 3 --traffic 20,000 --days 28 --out {tmp_path}"
    )
    assert "relative lift of 10%, to 3.3%" in text
    assert "10% 69,014 14 98.6%" in text
    advice = "Run a group-sequential test for at most 15 days."
    page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert advice in text
    assert page.index(advice) < page.index("<table")
    assert (tmp_path / "figures/power.png").exists()


def test_with_one_day_to_run_the_simplest_design_is_recommended():
    found = abm.plan(**{**CHECKOUT, "traffic": 500_000}, days=7)
    assert (found.visitors, found.days) == (53_211, 1)
    assert found.recommendation[0].startswith("Run a fixed test for 1 day")


def test_a_plan_that_is_too_short_says_what_it_needs():
    found = abm.plan(**{**CHECKOUT, "traffic": 2000}, days=14)
    assert "A fixed test needs 54 days for a lift of 10%" in found.recommendation[0]


def test_without_a_lift_the_plan_is_for_the_one_that_the_days_detect():
    found = abm.plan(**{**CHECKOUT, "lift": None, "traffic": 106_422}, days=1)
    assert (found.lift, found.days) == (0.1, 1)


def test_a_plan_from_past_results(tmp_path):
    (path := tmp_path / "past.csv").write_text(
        "page,visitors,orders\nnew,900,50\ncontrol,1000,30\n"
    )
    text = plan(
        f"--table {path} --arm page --trials visitors --successes orders --lift 10% --traffic 9000"
    )
    assert "The control converts at 3%" in text
    assert "10% 53,211 12" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--baseline 3 --lift 10%", "--baseline: 3 could mean 3% or 300%"),
        ("--baseline 3% --lift 10", "--lift: 10 could mean 10% or 1,000%"),
        ("--baseline 3%", "--lift: is missing"),
        ("--lift 5%", "--baseline: is missing"),
        ("--baseline 3% --lift 0.01%", "--lift: needs [0-9,]+ days"),
        ("--baseline 3% --lift 5% --days 0", "--days: should be greater"),
        ("--baseline 3% --lift 5% --delay 2.5", "--delay: should be whole days"),
        ("--baseline 3% --lift 5% --cap 3", "--cap: is for revenue"),
        ("--baseline 3% --lift 5% --traffic 500,60", "--traffic: should be a whole number"),
    ],
)
def test_bad_input_names_its_flag(line, message):
    with pytest.raises(InputError, match=message):
        plan(f"--traffic 20000 {line}")
