"""Planners evaluated on made-up logs whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from abm import InputError, replay
from tests.support import command, finals, setup_of

RATES = np.array([0.2, 0.5, 0.7])
OPEN_BANDIT = Path(__file__).parents[3] / "shared/data"


@pytest.fixture
def saved(tmp_path):
    def save(**columns):
        pd.DataFrame(columns).to_csv(path := tmp_path / "log.csv", index=False)
        return path

    return save


def uniform_log(rows, seed=1):
    rng = np.random.default_rng(seed)
    arm = rng.integers(3, size=rows)
    return {"arm": arm, "reward": (rng.random(rows) < RATES[arm]).astype(int)}


def confounded_log(rows, seed=1):
    """Arm b pays 0.1 more, but a is mostly shown to the keen, so that it looks far better."""
    rng = np.random.default_rng(seed)
    keen = rng.random(rows) < 0.5
    b = rng.random(rows) < np.where(keen, 0.2, 0.8)
    reward = rng.random(rows) < 0.1 + 0.6 * keen + 0.1 * b
    propensity = np.where(keen == b, 0.2, 0.8)
    return {"arm": np.where(b, "b", "a"), "reward": reward.astype(int), "p": propensity}


def rows(comparison):
    return comparison.summary.set_index("planner")


def test_weights_match_a_calculation_by_hand(saved):
    log = saved(arm=list("aab"), reward=[1, 0, 1], p=[0.5, 0.25, 0.1])
    row = rows(replay(log, ["random"], propensity="p")).loc["random"]  # weights 1, 2 and 5
    assert (row.ipw, row.value) == pytest.approx((6 / 3, 6 / 8))
    assert row.effective_sample_size == pytest.approx(64 / 30)


def test_a_number_names_the_arm_however_it_was_saved(saved):
    for ids in ([17, 1, 0], [17.0, 1.0, 0.0]):
        log = saved(arm=ids, reward=[5, 6, 7])
        planners = [{"kind": "fixed", "arm": arm} for arm in (1, 17)]
        assert replay(log, planners, uniform=True).summary.value.tolist() == [6, 6, 5]


class Alternating:
    """Win, stay; lose, shift."""

    def __init__(self, arms):
        self.arms, self.arm = arms, 0

    def recommend(self, round):
        return self.arm

    def observe(self, arm, reward):
        self.arm = (arm + (reward == 0)) % self.arms


@pytest.mark.parametrize("rounds", [None, 50])
def test_replay_is_the_papers_loop(saved, rounds):
    log, planner, paid = uniform_log(600), Alternating(3), []
    for arm, reward in zip(log["arm"], log["reward"], strict=True):
        if planner.recommend(0) == arm and len(paid) < (rounds or 200):
            planner.observe(arm, reward)
            paid.append(reward)
    row = rows(replay(saved(**log), [Alternating], uniform=True, rounds=rounds)).loc["Alternating"]
    assert (row.value, row.effective_sample_size) == pytest.approx((np.mean(paid), len(paid)))


def test_replay_is_unbiased_and_its_intervals_cover(saved):
    arms = {"kind": "bernoulli", "means": RATES.tolist()}
    live = finals(setup_of("bandit", rounds=100, arms=arms, planner="thompson"), 5000)
    truth = live["reward"].mean() / 100
    found = pd.DataFrame(
        rows(replay(saved(**uniform_log(450, seed)), "thompson", uniform=True, rounds=100)).iloc[1]
        for seed in range(60)
    )
    assert abs(found.value.mean() - truth) < 4 * found.value.sem()
    assert found.ci_low.le(truth).sum() + found.ci_high.ge(truth).sum() >= 60 + 55


def test_weighted_intervals_cover(saved):
    found = pd.DataFrame(
        rows(replay(saved(**confounded_log(300, seed)), "fixed", propensity="p")).iloc[1]
        for seed in range(150)
    )
    assert 0.9 <= (found.ci_low.le(0.4) & found.ci_high.ge(0.4)).mean() < 1


def test_a_confounded_log_is_not_taken_at_face_value(saved):
    planners = {arm: {"kind": "fixed", "arm": arm} for arm in "ab"} | {"learner": "thompson"}
    table = rows(replay(saved(**confounded_log(20_000)), planners, propensity="p"))
    for name, truth in {"a": 0.4, "b": 0.5, "learner": 0.497}.items():
        assert abs(table.value[name] - truth) < 4 * table.stderr[name] < 0.05
    assert table.effective_sample_size["learner"] == pytest.approx(0.2 * 20_000, rel=0.03)


class ByAge:
    def recommend(self, round, context):
        return int(context[1] > 0)

    def observe(self, arm, reward):
        pass


def test_contexts_reach_the_planners_that_use_them(saved):
    rng = np.random.default_rng(2)
    age, arm = rng.uniform(20, 80, 3000), rng.integers(2, size=3000)
    reward = np.where(arm == 1, age - 50, 50 - age) + rng.normal(size=3000)
    log = saved(arm=arm, reward=reward, age=age, constant=1)
    result = replay(log, ["lin_ucb", "ucb1", "random"], uniform=True, features=["age", "constant"])
    assert result.best == "lin_ucb"
    assert rows(result).value["lin_ucb"] == pytest.approx(15, abs=1)
    own = replay(log, ByAge, uniform=True, features=["age"], replications=10)
    assert rows(own).value["ByAge"] == pytest.approx(15, abs=1)


def test_an_incentive_aware_planner_brings_its_own_priors(saved):
    log = saved(**uniform_log(3000))
    with pytest.raises(InputError, match="its own priors"):
        replay(log, ["full_transparency"], uniform=True)
    priors = [{"kind": "beta", "a": 1, "b": 1}] * len(RATES)
    kinds = {kind: {"kind": kind, "priors": priors} for kind in ("full_transparency", "greedy")}
    found = rows(replay(log, kinds, uniform=True))
    assert abs(found.value["full_transparency"] - found.value["greedy"]) < found.stderr["greedy"]


def test_overlapping_intervals_can_still_show_a_difference(saved):
    from statsmodels.stats.proportion import confint_proportions_2indep, proportions_ztest

    reward = np.concatenate([np.arange(20_000) < wins for wins in (600, 695)]).astype(int)
    log = saved(arm=np.repeat(["a", "b"], 20_000), reward=reward)
    planners = {arm: {"kind": "fixed", "arm": arm} for arm in "ab"}
    result = replay(log, planners, uniform=True, shuffle=True)
    (pair,) = result.differences.itertuples()
    assert (result.best, pair.planner, pair.less) == ("b", "b", "a")
    assert pair.p_value == pytest.approx(proportions_ztest([695, 600], [20_000] * 2)[1], 0.01)
    newcombe = confint_proportions_2indep(695, 20_000, 600, 20_000, method="newcomb")
    assert (pair.ci_low, pair.ci_high) == pytest.approx(newcombe, abs=5e-5)
    assert "p = 0.007" in result.verdict


def test_a_learner_and_the_arm_it_settles_on_share_their_error(saved):
    planners = {"best": {"kind": "fixed", "arm": 2}, "learner": "thompson"}
    result = replay(saved(**uniform_log(9000)), planners, uniform=True)
    assert result.differences.stderr[0] < 0.6 * result.summary.stderr[1]


def targeted_log(rows, seed=1):
    """Arm b pays x more, so the target, which takes b where x > 0, earns 1 / 4."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    b = rng.random(rows) < (chance := 0.5 - 0.35 * x)
    reward = 5 * x + b * x + rng.normal(0, 0.3, rows)
    log = {"arm": np.where(b, "b", "a"), "reward": reward, "p": np.where(b, chance, 1 - chance)}
    return {**log, "x": x, "new": np.where(x > 0, "B", "a"), "q": (b == (x > 0)) * 1.0}


def test_a_target_is_a_column_of_arms_or_of_chances(saved):
    log = targeted_log(4000)
    result = replay(saved(**log), propensity="p", target="new", target_propensity="q")
    weights = log["q"] / log["p"]
    expected = weights @ log["reward"] / weights.sum()
    assert result.summary.planner.tolist() == ["(the log)", "new", "q"]
    assert result.summary.value[1:].tolist() == pytest.approx([expected] * 2)
    assert "(the log)" in result.differences["less"].tolist()


def test_doubly_robust_needs_only_the_model_or_the_propensities_to_be_right(saved):
    log = targeted_log(4000)
    how = {"propensity": "p", "target": "new", "estimator": "doubly_robust"}
    both = rows(replay(saved(**log), features=["x"], **how)).loc["new"]
    no_model = rows(replay(saved(**log), **how)).loc["new"]
    wrong = saved(**{**log, "p": 0.5 + log["x"] / 100})
    no_propensities = rows(replay(wrong, features=["x"], **how)).loc["new"]
    for row in (both, no_model, no_propensities):
        assert row.value == row.dr
        assert abs(row.dr - 0.25) < 4 * row.dr_stderr
    assert both.dr_stderr < 0.7 * both.ipw_stderr


def test_a_bad_target_is_named(saved):
    log = targeted_log(4000)
    with pytest.raises(InputError, match=r"row 2: column 'p' .* as a target propensity"):
        replay(saved(**log), propensity="p", target="p")
    with pytest.raises(InputError, match=r"column 'x' .* from 0 to 1"):
        replay(saved(**log), propensity="p", target_propensity="x")
    result = replay(saved(**log, half=0.25), propensity="p", target_propensity="half")
    assert result.best is None
    assert "not 1" in result.notes[0]


def returning_log(seed, rows=(80,) * 5 + (1,) * 100, sticky=False):
    """Each visitor has rates of her own, which average 0.4 for both arms."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(len(rows)), rows))
    arm = rng.integers(2, size=len(rows))[who] if sticky else rng.integers(2, size=len(who))
    rates = rng.uniform(0, 0.4, (len(rows), 2)) + rng.uniform(0, 0.4, (len(rows), 1))
    return pd.DataFrame(
        {"userId": who, "arm": arm, "reward": rng.random(len(who)) < rates[who, arm]}
    )


@pytest.mark.parametrize("scale", [1, 20])
def test_intervals_cover_where_five_visitors_have_most_rows(scale):
    planners = {"a": {"kind": "fixed", "arm": 0}, "b": {"kind": "fixed", "arm": 1}, "c": "thompson"}
    covered = []
    for seed in range(40):
        log = returning_log(seed).eval(f"reward = reward * {scale}")
        found = replay(log, planners, uniform=True, replications=20)
        values, pairs = found.summary, found.differences
        inside = values.ci_low.le(0.4 * scale) & values.ci_high.ge(0.4 * scale)
        covered.append([*inside, *pairs.ci_low.le(0)])
    assert np.mean(covered, axis=0).min() >= 0.95 - 3 * (0.95 * 0.05 / 40) ** 0.5
    assert "Column 'userId' has 105, of whom the most frequent has 16.0%" in found.notes[-1]


def test_the_error_is_the_jackknife_over_visitors():
    log = returning_log(1).rename(columns={"userId": "who"})
    own = log[log.arm == 0]
    moves = [own.reward[own.who != who].mean() - own.reward.mean() for who in own.who.unique()]
    named, unnamed = (replay(log, "fixed", uniform=True, visitor=x) for x in ("who", None))
    assert named.summary.stderr[1] == pytest.approx(np.linalg.norm(moves))
    assert unnamed.summary.stderr[1] == pytest.approx(own.reward.std(ddof=0) / len(own) ** 0.5)
    assert "give their column as visitor" in unnamed.notes[-1]


def test_visitors_who_come_once_or_are_blank_change_nothing():
    log = returning_log(1)
    apart = replay(log, "thompson", uniform=True, visitor=False).summary
    for ids in log.index, "", "NULL":
        assert replay(log.assign(userId=ids), "thompson", uniform=True).summary.equals(apart)


def test_one_visitor_gives_no_interval():
    result = replay(returning_log(1, [500]), ["random", "fixed"], uniform=True)
    assert result.summary.ci_low.isna().all()
    assert "too little data" in result.verdict


def test_visitors_who_keep_their_arm_are_still_uniformly_random():
    log = returning_log(1, [300] * 41, sticky=True)
    with pytest.raises(InputError, match="not uniformly random"):
        replay(log, "fixed", uniform=True, visitor=False)
    assert len(replay(log, "fixed", uniform=True).notes) == 1


def test_a_thin_log_says_so(saved):
    planners = ["random", "thompson"]
    assert replay(saved(**uniform_log(3000)), planners, uniform=True).best == "thompson"
    few, no_clicks = uniform_log(60), uniform_log(3000) | {"reward": 0}
    rare = confounded_log(3000)
    rare["p"][0] = 1e-5
    for log, how in ((few, {}), (no_clicks, {}), (rare, {"propensity": "p", "uniform": False})):
        result = replay(saved(**log), planners, **{"uniform": True, **how})
        assert result.best is None
        assert "too little data to rank" in result.verdict
        assert not (result.summary.ci_high == 0).any()


def test_propensities_that_do_not_fit_rank_nothing(saved):
    log = uniform_log(6000)
    result = replay(saved(**log, p=np.array([0.6, 0.2, 0.2])[log["arm"]]), propensity="p")
    assert result.best is None
    assert "do not fit how often each was chosen" in result.notes[0]


@pytest.mark.parametrize("bad", [None, 0, 1.5, -0.1, "high"])
def test_a_bad_propensity_names_its_row(saved, bad):
    with pytest.raises(InputError, match=r"log.csv, row 3: column 'p'"):
        replay(saved(arm=list("aba"), reward=[0, 1, 0], p=[0.5, bad, 0.5]), propensity="p")


@pytest.mark.parametrize("label", ["Total", None, 3])
def test_a_row_of_totals_is_no_decision(saved, label):
    log = saved(arm=[1, 2] * 5 + [label], reward=[1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 6])
    result = replay(log, ["random"], uniform=True)
    assert result.summary.value.tolist() == pytest.approx([0.6, 0.6])
    assert "Row 12 is a total, and was left out." in result.notes


@pytest.mark.parametrize("gap", ["NA", "NaN", "#N/A"])
def test_a_mark_for_no_value_is_no_arm(saved, gap):
    with pytest.raises(InputError, match=f"row 3: the arm '{gap}' may be a missing value"):
        replay(saved(arm=["a", gap, "b"], reward=[0, 1, 0]), uniform=True)


def test_a_log_is_not_uniform_for_being_called_so(saved):
    log = uniform_log(900)
    uneven = {**log, "arm": np.minimum(log["arm"], 1), "p": 0.5}
    for how in ({"uniform": True}, {"propensity": "p"}):
        with pytest.raises(InputError, match="not uniformly random: its arms were chosen"):
            replay(saved(**uneven), **how)
    with pytest.raises(InputError, match="say how the logged arms were chosen"):
        replay(saved(**log))
    with pytest.raises(InputError, match="which is impossible"):
        replay(saved(**log, p=1), propensity="p")


@pytest.mark.parametrize("key", ["arm", "reward"])
def test_a_sorted_log_must_be_shuffled(saved, key):
    log = saved(**pd.DataFrame(confounded_log(900)).sort_values(key))
    with pytest.raises(InputError, match=f"sorted by {key}"):
        replay(log, propensity="p")
    assert rows(replay(log, "ucb1", propensity="p", shuffle=True)).value["ucb1"] > 0.3


def test_the_command_prints_and_saves_its_answer(saved, tmp_path):
    log = confounded_log(4000)
    path = saved(**{"Shown": np.char.add("=", log["arm"]), "Clicked": log["reward"], "p": log["p"]})
    columns = "--arm", "shown", "--reward", "1", "--propensity", "p"
    planners = "--planner", '{kind = "fixed", arm = "=b"}', "--planner", "random"
    options = "--set", "visitor=false", "--out", tmp_path / "out"
    done = command("replay", path, *columns, *planners, *options)
    assert done.returncode == 0, done.stderr
    assert "effective rows" in done.stdout
    assert (tmp_path / "out/replay.txt").read_text("utf-8").strip() in done.stdout
    table = pd.read_csv(tmp_path / "out/replay.csv")
    assert table.planner.tolist() == ["(the log)", 'fixed(arm="=b")', "random"]


@pytest.mark.skipif(not OPEN_BANDIT.exists(), reason="needs the Open Bandit Dataset's sample")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("random", (0.0046, 0.0046, 10_000)), ("bts", (0.003009, 0.003189, 655.7))],
)
def test_the_open_bandit_logs(name, expected):
    columns = {"arm": "item_id", "reward": "click", "propensity": "propensity_score"}
    result = replay(OPEN_BANDIT / f"log_obd_{name}_men.csv", **columns)
    row = rows(result).loc["random"]
    assert (row.ipw, row.value, row.effective_sample_size) == pytest.approx(expected, rel=2e-4)
    assert "too little data to rank" in result.verdict
