"""What the rows of a test's results mean, and when they are a question."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

from abm import InputError
from abm.core.observed.arms import ArmTable

COUNTS = {"arm": "arm", "trials": "n", "successes": "x"}
REWARDS = {"arm": "arm", "reward": "x"}
MOMENTS = {"arm": "arm", "count": "n", "mean": "m", "variance": "v"}
RUNNING = "day,arm,n,x 1,A,500,10 1,B,490,12 2,A,900,26 2,B,905,33 3,A,1500,63 3,B,1495,79"
RAMP = "day,arm,n,x 1,A,2000,500 1,B,2000,400 2,A,18000,900 2,B,2000,80"


class Results(ArmTable, family="results", kind="results"):
    pass


@pytest.fixture
def read(tmp_path):
    paths = (tmp_path / f"{number}.csv" for number in itertools.count())

    def results(rows, columns=COUNTS, **keys):
        if isinstance(rows, str):
            (path := next(paths)).write_text(rows.replace(" ", "\n").replace("~", " "), "utf-8")
            rows = path
        return Results.build({"path": rows, **columns, **keys}).results()

    return results


def frame(rows):
    return pd.read_csv(io.StringIO(rows.replace(" ", "\n")))


def by_name(results):
    return dict(zip(results.names, results.means.tolist(), strict=True))


def daily(rng, days, arms=2, visitors=2000, shares=None, swing=0.0):
    """A sound test, day by day, whose traffic and rates vary between days."""
    rows = []
    for day in range(days):
        split = rng.multinomial(int(visitors * rng.uniform(0.7, 1.3)), shares or [1 / arms] * arms)
        rate = 0.05 * np.exp(swing * rng.normal())
        rows += [(day, "ABCD"[arm], n, rng.binomial(n, rate)) for arm, n in enumerate(split)]
    return pd.DataFrame(rows, columns=["day", "arm", "n", "x"])


@pytest.mark.parametrize(
    "order", [range(6), range(5, -1, -1), [0, 2, 4, 1, 3, 5], [2, 5, 0, 1, 4, 3]]
)
def test_running_totals_are_a_question_in_any_order(read, order):
    rows = frame(RUNNING).iloc[list(order)]
    with pytest.raises(InputError, match=r"rows \d, \d, \d: .* cumulative = true"):
        read(rows)
    latest = read(rows, cumulative=True)
    assert by_name(latest) == {"A": 63 / 1500, "B": 79 / 1495}
    assert sorted(latest.counts) == [1495, 1500]
    assert by_name(read(rows, cumulative=False)) == {"A": 99 / 2900, "B": 124 / 2890}


def test_running_totals_are_noticed_and_daily_rows_are_pooled(read):
    rng = np.random.default_rng(1)
    for days, arms in itertools.product([7, 14, 60], [2, 4]):
        rows = daily(rng, days, arms, swing=0.3)
        sums = rows.groupby("arm")[["n", "x"]].sum()
        assert read(rows).means.tolist() == (sums.x / sums.n).tolist()
        running = rows.assign(**rows.groupby("arm")[["n", "x"]].cumsum())
        with pytest.raises(InputError, match="running totals"):
            read(running)
        assert read(running, cumulative=True).means.tolist() == (sums.x / sums.n).tolist()


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [("1", "2", False), ("2024-03-31", "2024-04-01", False), ("2", "1", True), ("1", "31", True)],
)
def test_rows_that_shrink_in_time_are_no_running_totals(read, first, second, asked):
    rows = f"day,arm,n,x {first},A,900,26 {first},B,905,33 {second},A,500,10 {second},B,490,12"
    if asked:
        with pytest.raises(InputError, match="may be running totals"):
            read(rows)
    else:
        assert by_name(read(rows)) == {"A": 36 / 1400, "B": 45 / 1395}


@pytest.mark.parametrize("later", ["2,A,1000,50 2,B,995,52", "2,A,1020,60 2,B,990,47"])
def test_two_days_in_which_successes_fall_are_no_running_totals(read, later):
    assert sum(read(f"day,arm,n,x 1,A,1010,55 1,B,1005,58 {later}").counts) > 4000


def test_running_totals_of_several_segments_are_not_taken_for_one_series(read):
    rows = frame(RUNNING)
    both = pd.concat([rows.assign(os="p"), rows.assign(os="q", n=rows.n + 9, x=rows.x * 4)])
    for table in both, both.sort_values("day", kind="stable"):
        with pytest.raises(InputError, match="may be running totals"):
            read(table)
        with pytest.raises(InputError, match=r"not one series .* where"):
            read(table, cumulative=True)
        assert by_name(read(table, cumulative=True, where={"os": "q"}))["A"] == 252 / 1509


def test_a_corrected_running_total_may_fall_a_little(read):
    assert by_name(read(f"{RUNNING} 4,A,1490,63 4,B,1500,78", cumulative=True))["A"] == 63 / 1490


@pytest.mark.parametrize("name", ["day", "wave"])
def test_a_changed_split_is_a_question_and_strata_answer_it(read, name):
    rows = frame(RAMP).rename(columns={"day": name})
    with pytest.raises(InputError, match=r"rows 0, 1, 2, 3: the split .* strata = "):
        read(rows)
    within = read(rows, strata=name)
    assert within.means == pytest.approx([(0.25 + 5 * 0.05) / 6, (0.2 + 5 * 0.04) / 6])
    assert within.counts[1] == round(1 / (1 / 36 / 2000 + 25 / 36 / 2000))
    assert by_name(read(rows, cumulative=False, strata=[])) == {"A": 0.07, "B": 0.12}


def test_a_changed_split_is_found_in_running_totals_and_in_observations(read):
    rows = frame(RAMP)
    running = rows.assign(**rows.groupby("arm")[["n", "x"]].cumsum())
    visits = rows.loc[rows.index.repeat(rows.n)]
    visits["x"] = 20.0 * (visits.groupby(level=0).cumcount() < visits.x)
    for table, columns, scale in (running, COUNTS | {"cumulative": True}, 1), (visits, REWARDS, 20):
        with pytest.raises(InputError, match='strata = "day"'):
            read(table, columns)
        means = read(table, columns, strata="day").means / scale
        assert means == pytest.approx([0.5 / 6, 0.4 / 6], abs=1e-5)


@pytest.mark.parametrize(
    "form", ["2024-03-0{}T{}:{:02}:00Z", "3/{}/2024 {}:{:02}", "171{}000{}{:02}"]
)
def test_the_times_of_visits_are_grouped_by_day(read, form):
    rows = frame("day,arm,n,x 1,A,200,100 1,B,200,80 2,A,540,54 2,B,60,3")
    visits = rows.loc[rows.index.repeat(rows.n)]
    visits["x"] = 1.0 * (visits.groupby(level=0).cumcount() < visits.x)
    minutes = zip(visits.pop("day"), visits.groupby(visits.index // 2).cumcount(), strict=True)
    visits["timestamp"] = [form.format(day, *divmod(minute, 60)) for day, minute in minutes]
    with pytest.raises(InputError, match='strata = "timestamp"'):
        read(visits, REWARDS)
    assert read(visits, REWARDS, strata="timestamp").means == pytest.approx([0.26, 0.19])


def test_an_arm_that_joined_late_is_compared_where_all_ran(read):
    rows = "day,arm,n,x 1,A,3000,900 1,B,3000,800 2,A,2000,100 2,B,2000,90 2,C,2000,120"
    for table in rows, rows.replace("day", "wave"):
        with pytest.raises(InputError, match="strata"):
            read(table, cumulative=False)
    results = read(rows, cumulative=False, strata="day")
    assert results.means == pytest.approx([0.05, 0.045, 0.06])
    assert "50.0% of the traffic, were left out" in results.notes[-1]


def test_a_changed_split_is_harmless_where_the_rates_stay(read):
    rows = "day,arm,n,x 1,A,9000,450 1,B,1000,60 2,A,5000,250 2,B,5000,300"
    assert by_name(read(rows, cumulative=False)) == {"A": 0.05, "B": 0.06}


@pytest.mark.parametrize(
    "row", ["Total,2985,105", "Total,900,9", "Yhteensä,3000,105", "Kaikki,2985,104", "99,3000,105"]
)
def test_a_doubtful_total_is_a_question(read, row):
    rows, name = f"arm,n,x A,1000,30 B,1010,40 C,990,35 {row}", row.partition(",")[0]
    with pytest.raises(InputError, match=rf'row 5: .* totals = \["{name}"\]'):
        read(rows)
    assert read(rows, totals=[name]).names == read(rows, totals=[5]).names == list("ABC")
    assert read(rows, totals=[]).names == [*"ABC", name]


@pytest.mark.parametrize("name", ["All~users", "Overall", "Combined"])
def test_an_exact_total_is_left_out(read, name):
    assert read(f"arm,n,x {name},2010,70 A,1000,30 B,1010,40").names == ["A", "B"]


def test_each_test_may_have_its_own_total(read):
    rows = "t,arm,n,x 1,A,10,1 2,A,20,1 1,B,10,2 2,B,20,5 1,Total,20,3"
    assert read(rows, test_column="t", test=1).names == ["A", "B"]


def test_an_uneven_split_gets_a_note(read):
    assert "The split is not even: 'A' has 5,000" in read("arm,n,x A,5000,150 B,4400,150").notes[0]
    assert read("arm,n,x A,5000,150 B,4900,150").notes == []


@pytest.mark.parametrize(
    ("rows", "rates"),
    [
        ("arm,x A,$10 A,¥1500 B,€10 B,4~€", {"$": 1, "¥": 0.01, "€": 1.5}),
        (
            "arm,x,Currency A,10,USD A,1500,JPY B,10,eur B,4,EUR",
            {"usd": 1, "JPY": 0.01, "EUR": 1.5},
        ),
    ],
)
def test_mixed_currencies_need_their_rates(read, rows, rates):
    for keys in {}, {"currencies": dict(list(rates.items())[:2])}:
        with pytest.raises(InputError, match=r"\(row 2\), .* \(row 3\), .* currencies = "):
            read(rows, REWARDS, **keys)
    assert by_name(read(rows, REWARDS, currencies=rates)) == {"A": 12.5, "B": 10.5}
    assert by_name(read(rows, REWARDS, currencies={})) == {"A": 755, "B": 7}


def test_blank_and_accountants_zeros(read):
    rows = "arm,x A, A,21 B,NULL B,31"
    with pytest.raises(InputError, match=r"row 2: column 'x' is blank; .*blank = 0"):
        read(rows, REWARDS)
    assert by_name(read(rows, REWARDS, blank=0)) == {"A": 10.5, "B": 15.5}
    with pytest.raises(InputError, match="row 6"):
        read(f"{rows} B,#DIV/0!", REWARDS, blank=0)
    with pytest.raises(InputError, match="row 6: 'Source: us' has no numbers"):
        read(f"{rows} Source:~us", REWARDS, blank=0)
    assert by_name(read("arm,x A,~$-~~ A,$21.00 B,$(5.00) B,$31", REWARDS)) == {"A": 10.5, "B": 13}


def test_moments_pool_as_their_observations_do(read):
    rng = np.random.default_rng(2)
    seen = pd.DataFrame({"arm": rng.choice(["A", "B"], 900), "part": rng.integers(0, 9, 900)})
    seen["x"] = 1e6 + rng.lognormal(0, 1, 900)
    parts = seen.groupby(["arm", "part"]).x.agg(n="count", m="mean", v="var", s="std")
    whole = seen.groupby("arm").x.agg(["count", "mean", "var"])
    for columns in MOMENTS, {**MOMENTS, "variance": None, "sd": "s"}:
        results = read(parts, columns, cumulative=False)
        found = np.column_stack([results.counts, results.means, results.variances])
        np.testing.assert_allclose(found, whole, rtol=1e-8)
        assert not results.binary
    assert read("arm,n,m,v A,1000,0.1,0.09 B,1000,0.2,0.1602", MOMENTS).binary


def test_a_control_in_its_own_columns_counts_once(read):
    rows = (
        "metric,day,arm,nc,mc,vc,n,m,v "
        "1,1,B,100,5,4,90,6,4 1,1,C,100,5,4,95,7,9 "
        "1,2,B,300,5.5,3,280,6.5,4 1,2,C,300,5.5,3,310,6,8 "
        "2,1,B,100,1,2,90,1,2 2,1,C,100,1,2,95,1,2"
    )
    columns = {**MOMENTS, "control": {"count": "nc", "mean": "mc", "variance": "vc"}}
    with pytest.raises(InputError, match=r'second metric.* where = \{"metric" = "1"\}'):
        read(rows, columns, cumulative=True)
    results = read(rows, columns, cumulative=True, where={"metric": 1})
    assert by_name(results) == pytest.approx({"control": 5.5, "B": 6.5, "C": 6})
    assert [*results.counts, *results.variances] == pytest.approx([300, 280, 310, 3, 4, 8])
    assert read(rows, columns, cumulative=False, strata=[], where={"metric": 1}).counts[0] == 400
    control = {"trials": "nc", "successes": "xc"}
    pair = read("nc,xc,n,x 100,5,200,30", {**COUNTS, "arm": None}, control=control)
    assert by_name(pair) == {"control": 0.05, "treatment": 0.15}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reward": "x"}, "give the columns of either"),
        ({"arm": None}, "arm: is missing"),
        (
            {"control": {"count": "day"}},
            "control: give the control's columns for trials, successes",
        ),
        ({"where": {"arm": "Z"}}, "where.arm: no row that is left has 'Z'"),
        ({"totals": ["Sum"]}, "totals: .* has no row 'Sum'"),
        ({"strata": "arm", "cumulative": False}, "no value of 'arm' has every arm"),
        ({"encoding": "klingon"}, "encoding: .* is not klingon text; name its encoding"),
    ],
)
def test_bad_keys_are_named(read, keys, message):
    with pytest.raises(InputError, match=message):
        read(RUNNING, **keys)
