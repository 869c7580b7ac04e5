"""Arms as users give them: percentages, tables, and mistakes."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from abm.core.errors import InputError
from abm.core.setup import Setup
from tests.models.experiment.cases import conversion, experiment, revenue, simulated
from tests.support import assert_conforms, assert_mean

COUNTS = {"kind": "table", "arm": "arm", "trials": "n", "successes": "k"}


@pytest.mark.parametrize("written", [0.1, "0.1", "10%", " 10 % ", "1e1%", np.float64(0.1)])
def test_a_lift_may_be_a_fraction_or_a_percentage(written):
    assert experiment(conversion(0.03, 0.03), {"kind": "fixed", "lift": written}).design.lift == 0.1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"design": {"kind": "fixed", "lift": 10}}, r"design.lift: 10 could mean 10% or 1,000%"),
        ({"design": {"kind": "fixed", "lift": 1}}, "1 could mean 1% or 100%"),
        ({"design": {"kind": "fixed", "lift": "2,5%"}}, "written as 2.5% or as 0.025"),
        ({"design": {"kind": "fixed", "lift": True}}, "written as 2.5%"),
        ({"design": {"kind": "fixed", "lift": "5000%"}}, "rate of 3% past 100%"),
        ({"design": {"kind": "fixed", "alpha": "95%"}}, "to 50%, not 95%"),
        ({"design": {"kind": "thompson", "floor": 0.6}}, "floor: is above an even share"),
        ({"arms": conversion(3, 3.3)}, r"arms.rates\[0\]: 3 could mean 3%"),
        ({"arms": conversion(0.03, "120%")}, "from 0% to 100%"),
        ({"arms": conversion(0.03)}, "a control and 1 to 200 variants"),
        ({"arms": conversion(0, 0.1)}, "control must be above 0"),
        ({"arms": conversion(0.6, 0.6, weekly=[1] * 6 + [9])}, "arms.weekly: takes a rate to"),
        ({"arms": conversion(0.1, 0.1, delay=14)}, "no order arrive within 14 days"),
        ({"arms": conversion(0.1, 0.1, delay=[0.5, 0.2])}, "sum to 0.7"),
        ({"arms": revenue(0.1, 0.1, order_value=[1, 2, 3])}, "one for each of 2 rates"),
        ({"traffic": 0}, "no visitor"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        experiment(**{"arms": conversion(0.03, 0.03), **keys})


def test_a_stored_description_with_large_percentages_is_read_again():
    arms = revenue("100%", lift="150%", delay=2)
    described = experiment(arms, {"kind": "fixed", "lift": "100%"}).describe()
    again = Setup.build(described)
    assert (again.arms.lift, again.design.lift, again.describe()) == (1.5, 1, described)


def test_a_plan_that_is_too_short_says_how_many_days_it_needs():
    setup = experiment(conversion(0.03, 0.033), {"kind": "fixed", "lift": 0.1}, traffic=2000)
    assert "fixed needs 54 days for 80% power" in setup.notes()[0]  # 2 × 53,211 / 2,000


def test_a_cap_that_changes_the_lift_is_pointed_out():
    setup = experiment(revenue(0.03, order_value=[80, 96], cap=100))
    orders = (stats.lognorm(1.5, scale=mean * np.exp(-(1.5**2) / 2)) for mean in (80, 96))
    control, variant = (integrate.quad(each.sf, 0, 100)[0] for each in orders)
    assert f"lift of variant 1 from 20% to {variant / control - 1:.1%}" in setup.notes()[0]


@pytest.mark.parametrize(
    ("names", "keys", "control"),
    [
        (["New", "Old (Control)"], {}, 1),
        (["B", "A"], {}, 1),
        (["red", "blue"], {}, 0),
        (["control", "blue"], {"control_arm": "Blue"}, 1),
    ],
)
def test_the_control_of_a_table(names, keys, control):
    frame = pd.DataFrame({"arm": names, "n": 1000, "k": [30, 50]})
    setup = experiment({**COUNTS, "path": frame, **keys})
    assert setup.problem.baseline.rate == [0.03, 0.05][control]
    assert f"The control is {names[control]!r}" in setup.notes()[0]


def test_the_noise_of_a_table_is_not_taken_for_a_lift():
    frame = pd.DataFrame({"arm": ["A", "B"], "n": 5000, "k": [150, 165]})
    drawn, observed = (
        simulated({**COUNTS, "path": frame, "truth": truth}, traffic=40_000)
        for truth in ("posterior", "observed")
    )
    assert observed["shipped"].mean() > 0.99
    assert drawn["shipped"].mean() < 0.5
    assert drawn["lift_covered"].mean() > 0.93


@pytest.mark.parametrize("form", ["rows", "moments"])
def test_a_history_of_revenue_gives_its_mean_and_variance(form):
    rng = np.random.default_rng(1)
    spent = (rng.random(5000) < 0.05) * rng.lognormal(4, 1, 5000)
    summary = pd.DataFrame({"n": [5000], "m": spent.mean(), "v": spent.var()})
    keys = {
        "rows": {"path": pd.DataFrame({"spent": spent}), "reward": "spent"},
        "moments": {"path": summary, "count": "n", "mean": "m", "variance": "v"},
    }
    model = experiment({"kind": "table", "lift": 0.1, **keys[form]}).model(4000)
    model.step()
    for totals, lift in zip(model.nature.cohort(1, 1).totals, (0, 0.1), strict=True):
        assert_mean(totals / 1000, spent.mean() * (1 + lift))
    assert_mean(
        (model.nature.cohort(1, 1).totals[0] - 1000 * spent.mean()) ** 2, 1000 * spent.var()
    )


def test_a_table_of_revenue_with_an_arm_that_never_sold_runs_in_any_batch():
    spent = [*[0] * 90, *range(10, 110, 10)] * 2 + [0] * 100
    frame = pd.DataFrame({"arm": np.repeat(["A", "B", "C"], 100), "spent": spent})
    arms = {"kind": "table", "path": frame, "arm": "arm", "reward": "spent", "cap": 80}
    records = assert_conforms(experiment(arms, "thompson", rounds=3), 30)
    assert np.isfinite(records["lift_error"]).all()


def test_arms_of_equal_worth_tie_whatever_the_rounding():
    arms = {"kind": "revenue", "rates": [0.03, 0.1], "order_value": [10, 3]}
    found = simulated(arms, rounds=1, traffic=2000)
    assert found["shipped"].any()
    assert (found["false_winner"] == found["shipped"]).all()
    assert found["best_shipped"].all()
