import html
from pathlib import Path

import numpy as np
import pytest

import abm
from abm import InputError
from tests.support import assert_mean, bandit, finals, setup_of

COUNTS = {"arm": "headline", "trials": "views", "successes": "clicks"}
REWARDS = {"arm": "headline", "reward": "spend"}
UPWORTHY = Path(__file__).parents[4] / "shared/data/ab_upworthy_one.csv"


@pytest.fixture
def arms(tmp_path):
    def make(rows, columns=COUNTS):
        (tmp_path / "t.csv").write_text(",".join(columns.values()) + "\n" + rows, "utf-8")
        return {"kind": "table", "path": str(tmp_path / "t.csv"), "truth": "observed", **columns}

    return make


def built(table, planner="random", rounds=1):
    return setup_of("bandit", rounds=rounds, arms=table, planner=planner)


def test_rows_are_pooled_and_a_total_is_no_arm(arms):
    setup = built(
        arms("b,100,10\na,50,20\nb,300,10\nTotal,450,40") | {"cumulative": False, "strata": []}
    )
    facts = setup.facts()["arms"]
    assert (facts["names"], list(facts["means"])) == (["b", "a"], [0.05, 0.4])
    assert "Row 5 is a total, and was left out." in setup.notes()
    assert built(arms("a,100,10\nTotal,50,20\nc,10,1")).problem.arms == 3


def test_a_control_as_large_as_the_other_arms_is_no_total(arms):
    rows = "control,5000,250\n" + "".join(f"{name},1000,50\n" for name in "abcde")
    assert built(arms(rows)).problem.arms == 6


def test_subtotals_are_no_arms(arms):
    rows = "a,10,1\nb,10,2\nMonday total,20,3\na,30,3\nb,10,4\nTuesday total,40,7"
    assert list(built(arms(rows) | {"cumulative": False}).facts()["arms"]["means"]) == [0.1, 0.3]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,10,1\nb,10,11", "row 3: 11 successes in 10 trials"),
        ("a,10,1\nb,0,0", "row 3: arm 'b' has no trials"),
        ("a,10,0.5", "row 2: .* a whole number"),
        ("a,-10,1", "row 2: .* a whole number"),
        ("a,10,1\n,10,3", "row 3: column 'headline' is blank"),
        ("a,10,1\na,10,1\nA,10,1", "row 4: 'A' and 'a' differ only in case"),
    ],
)
def test_bad_rows_are_named(arms, rows, message):
    with pytest.raises(InputError, match=rf"arms: t\.csv, {message}"):
        built(arms(rows))


def test_numeric_rewards_are_resampled(arms):
    table = arms("a,0\nb,3\na,10\na,10\nb,5", REWARDS)
    rewards = finals(built(table), 30_000)["reward"]
    for value, chance in {0: 1 / 6, 10: 1 / 3, 3: 1 / 4, 5: 1 / 4}.items():
        assert_mean(rewards == value, chance)
    for planner in ("thompson", "ucb1", "kl_ucb", "exp3"):
        assert finals(built(table, planner, 2000), 100)["best_arm"].mean() > 0.85


def test_an_observation_of_no_known_arm_is_refused(arms):
    with pytest.raises(InputError, match="row 3: the arm 'NA' may be a missing value"):
        built(arms("a,0\nNA,9\nb,3", REWARDS))


def test_a_column_of_zeros_and_ones_equals_its_counts(arms):
    counted = finals(built(arms("a,3,1\nb,2,1"), "thompson", 50), 20)["reward"]
    listed = finals(built(arms("a,0\na,1\nb,yes\na,0\nb,no", REWARDS), "thompson", 50), 20)[
        "reward"
    ]
    assert np.array_equal(counted, listed)


def test_the_report_keeps_names_as_text_and_gives_the_savings(arms, tmp_path):
    name = r"<script>alert(1)</script> $\frac$ 見出し"
    variants = {"=1+1": {"planner": "thompson"}, "_$x^$": {"planner": "random"}}
    scenario = bandit(arms=arms(f"{name},100,30\nplain,100,10"), variants=variants)
    results = abm.run(scenario, tmp_path / "out", 1)
    page = results.files.report.read_text("utf-8")
    assert "<script" not in page
    assert html.escape(name) in page
    assert "an even split loses 0.1 clicks a visitor, or 20.00 over 200 visitors" in page
    assert f"{20 - results.summary['mean'][0]:.1f}"[:-2] in page.partition("Saved ±")[2][:400]
    assert "0.212 to 0.400" in page  # Clopper and Pearson's interval for 30 in 100
    assert results.files.summary.read_text().splitlines()[1].startswith("'=1+1,regret")
    assert abm.load(tmp_path / "out").summary["variant"][0] == "=1+1"


@pytest.mark.skipif(not UPWORTHY.exists(), reason="needs a test from the Upworthy archive")
def test_a_real_headline_test_loads_as_it_is():
    table = {
        "kind": "table",
        "path": UPWORTHY,
        **COUNTS,
        "trials": "impressions",
        "truth": "observed",
    }
    assert_mean(finals(built(table, rounds=1000), 2000)["regret"] / 1000, 0.008437)
