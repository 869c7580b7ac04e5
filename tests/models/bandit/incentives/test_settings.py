"""Warm starts, delays, tastes and consumers who see each other, against brute force."""

import pytest

import abm
from abm import InputError
from abm.models.bandit.incentives import theory
from benchmarks import exact_play
from tests.models.bandit.incentives import brute_force
from tests.models.bandit.incentives.cases import NOISY, arms, audited, bandit, beta, history
from tests.support import assert_conforms, assert_mean, finals

PRIORS, FIRM = [(3, 2), (2, 2)], arms("bernoulli", beta(6, 2), beta(2, 2))
TASTES = [(0.7, (0.07, 0)), (0.3, (0, 0.16))]


def greedy(counts, shapes, offsets):
    worth = shapes[:, 0] / shapes.sum(axis=1) + offsets
    return (worth > worth.max() - 1e-12) / (worth > worth.max() - 1e-12).sum()


def epsilon_greedy(*known):
    return 0.9 * greedy(*known) + 0.05


def thompson(counts, shapes, offsets):
    return exact_play.thompson(counts[None], shapes[None])[0]


def parts(kind, warm=0, delay=0, batch=1, tastes=None, known=False, sees=0):
    listed = tastes and [{"share": share, "offsets": list(each)} for share, each in tastes]
    consumer = {"kind": kind, "tastes": listed, "tastes_known": known or None, "sees": sees or None}
    return {**NOISY, "warm_start": warm, "delay": delay, "batch": batch}, consumer


SETTINGS = [
    (thompson, {"warm": 2}),
    (epsilon_greedy, {"batch": 2}),
    (epsilon_greedy, {"delay": 1}),
    (epsilon_greedy, {"delay": 1, "batch": 2, "warm": 1}),
    (epsilon_greedy, {"sees": 2}),
    (epsilon_greedy, {"tastes": TASTES}),
    (epsilon_greedy, {"tastes": TASTES, "sees": 1, "batch": 2}),
]


@pytest.mark.parametrize(("rule", "keys"), SETTINGS)
def test_rational_consumers_play_as_brute_force_says(rule, keys):
    table, consumer = parts("rational", **keys)
    setup = bandit(table, 6, rule.__name__, consumer)
    found, (worth, followed, _) = finals(setup, 40_000), brute_force.play(PRIORS, rule, 6, **keys)
    assert setup.facts()["beliefs"]["basis"] == "exact"
    assert_mean(found["regret"], 6 * brute_force.best_worth(PRIORS, keys.get("tastes")) - worth)
    assert_mean(found["followed"], followed)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    ("rule", "keys"), [*SETTINGS, (epsilon_greedy, {"tastes": TASTES, "known": True})]
)
def test_the_audit_finds_the_gains_of_brute_force(rule, keys, declared):
    table, consumer = parts("obedient", **keys)
    planner = rule.__name__ if declared else exact_play.undeclared(rule.__name__)
    rows = audited(table, 5, planner, consumer, start=5, worlds=20_000)
    gains = brute_force.play(PRIORS, rule, 5, obey=True, **keys)[2]
    last = {(taste, seen[::-1], told): g for (t, taste, seen, told), g in gains.items() if t == 5}
    expected = [gain[1 - told] for (_, _, told), gain in sorted(last.items())]
    assert (abs(rows["gain"] - expected) <= 4.5 * rows["stderr"] + 1e-8).all()
    assert rows["stderr"].any() == (not declared or "known" in keys)


@pytest.mark.parametrize("known", [False, True])
def test_under_full_transparency_each_takes_what_is_best_for_her_taste(known):
    table, consumer = parts("rational", tastes=TASTES, known=known)
    found = finals(bandit(table, 6, "full_transparency", consumer), 40_000)
    worth, _, _ = brute_force.play(PRIORS, greedy, 6, tastes=TASTES, known=True)
    assert_mean(found["regret"], 6 * brute_force.best_worth(PRIORS, TASTES) - worth)
    assert (found["followed"].min() == 1) == known


def test_rounding_does_not_part_arms_that_a_consumer_likes_equally():
    table = {"kind": "deterministic", "means": [0.1, 0.3]}
    consumer = {"kind": "obedient", "tastes": [taste(1, 0.2, 0)], "tastes_known": True}
    found = finals(bandit(table, 3, "greedy", consumer), 400)
    assert not found["worse_pulls"].any()
    assert_mean(found["reward"], 3 * 0.2)


def test_a_consumer_with_tastes_is_rational_unless_said_otherwise():
    assert bandit(NOISY, 2, "greedy", {"tastes": [taste(1, 0, 1)]}).consumer.kind == "rational"


def test_diverse_tastes_explore_for_free():
    def regret(spread):
        table, consumer = parts("rational", tastes=[(0.5, (spread, 0)), (0.5, (0, spread))])
        return finals(bandit(table, 800, "full_transparency", consumer), 2000)["regret"].mean()

    assert regret(0.4) < regret(0) / 4


@pytest.mark.parametrize(
    "keys", [{"batch": 5}, {"delay": 3}, {"warm": 2}, {"tastes": TASTES, "known": True}]
)
def test_calibrated_explores_and_passes_the_audit(keys):
    table, consumer = parts("rational", **keys)
    table, planner = {**table, **FIRM}, {"kind": "calibrated", "worlds": 2000}
    assert "violated" not in set(audited(table, 60, planner, consumer, worlds=20_000)["verdict"])
    ours, plain = (finals(bandit(table, 60, p, consumer), 4000) for p in (planner, "greedy"))
    assert ours["regret"].mean() < 0.98 * plain["regret"].mean()


def test_a_random_delay_is_sampled_and_conforms():
    table = {**NOISY, "delay": {"kind": "uniform", "low": 0, "high": 3}, "warm_start": 1}
    consumer = {**parts("rational", tastes=TASTES, sees=1)[1], "worlds": 500, "share": 0.8}
    setup = bandit(table, 12, "ucb1", consumer)
    assert assert_conforms(setup, 20)["followed"].min() < 1
    assert setup.facts()["beliefs"]["exact"] == 0


def test_hiding_exploration_does_not_survive_consumers_who_see_each_other():
    def verdicts(planner, **consumer):
        return set(
            audited(FIRM, 25, planner, {"kind": "obedient", **consumer}, worlds=5000)["verdict"]
        )

    assert verdicts("optimal_lp") == verdicts("greedy", sees=2) == {"holds"}
    assert "violated" in verdicts("optimal_lp", sees=1)


def test_the_audit_conditions_on_published_outcomes():
    """On average her own priors favour the advice, but not after every outcome."""
    hers = {"kind": "rational", "priors": [beta(30, 20), beta(2, 2)], "share": 0}
    rows = audited(NOISY, 6, "full_transparency", hers, start=6)
    assert set(rows["situation"][rows["verdict"] == "violated"]) >= {
        "finds that the outcomes favour arm 0"
    }


def test_groups_see_only_their_own_outcomes_until_they_merge():
    planner = {"kind": "selective_disclosure", "groups": 2, "size": 3}
    model, pulls = bandit({**NOISY, "warm_start": 0}, 8, planner, "rational").model(200), []
    while model.running:
        model.step()
        visible = pulls[3:] if 3 <= len(pulls) < 6 else pulls
        for r, arm in enumerate(model.consumer.arm):
            counts = brute_force.counted([(a[r], int(won[r])) for a, won in visible], 2)
            assert greedy(counts, counts + PRIORS, 0)[arm] > 0
        pulls.append((model.consumer.arm.copy(), model.nature.reward.copy()))


@pytest.mark.parametrize(
    ("first", "least", "before", "after"),
    [((3, 2), 3, -0.00275, 0.0261), ((6, 2), 10, -0.00086, 0.00826)],
)
def test_the_least_warm_start_for_thompson(first, least, before, after):
    table = arms("bernoulli", beta(*first), beta(2, 2))
    assert theory.least_warm_start(table) == theory.least_warm_start(table, rounds=8) == least
    gains = [
        audited({**table, "warm_start": n}, 1, "thompson")["gain"][1] for n in (least - 1, least)
    ]
    assert gains == pytest.approx([before, after], rel=6e-3)


def test_a_warm_start_is_free_and_known_to_the_planner():
    table = {"kind": "deterministic", "means": [0, 1, 0.5], "warm_start": 1}
    found = finals(bandit(table, 4, "greedy"), 5)
    assert (found["reward"] == 4).all()
    hidden = bandit({**NOISY, "warm_start": 50}, 4, "no_information", "rational")
    assert not history(hidden, 50)[2].any()


def test_one_prior_may_stand_for_every_arm():
    short = {"kind": "bernoulli", "count": 3, "priors": beta(2, 3)}
    planner, listed = {"kind": "thompson", "priors": beta(1, 1)}, [beta(1, 1)] * 3
    long = bandit(arms("bernoulli", *[beta(2, 3)] * 3), 9, {**planner, "priors": listed})
    assert (finals(bandit(short, 9, planner), 9)["regret"] == finals(long, 9)["regret"]).all()


class Copycat:
    """Does what the last consumer did, unless that paid nothing."""

    metrics = ("copied",)

    def __init__(self, stubborn: bool = False):
        self.stubborn, self.failed, self.copied = stubborn, False, 0

    def choose(self, round, recommended, recent):
        copies = bool(recent) and (self.stubborn or not self.failed)
        self.copied += copies
        return recent[-1] if copies else recommended

    def observe(self, arm, reward):
        self.failed = not reward


def test_a_consumer_may_be_a_plain_class():
    setup = bandit(NOISY, 10, "random", {"kind": Copycat, "sees": 2, "stubborn": True})
    _, told, pulled = history(setup, 30)
    assert (pulled == told[0]).all()
    records = assert_conforms(bandit(NOISY, 10, "random", {"kind": Copycat, "sees": 1}), 10)
    assert 0 < records["copied"].max() <= 9
    assert records["followed"].min() < 1


class Leader:
    """Follows the highest share of successes, and says so."""

    def __init__(self):
        self.pulls, self.totals = [0, 0], [0, 0]

    def choice_probabilities(self, pulls, totals, round):
        first, second = (
            (total + 1) / (count + 2) for count, total in zip(pulls, totals, strict=True)
        )
        return [first > second, first <= second]

    def recommend(self, round):
        return int(self.choice_probabilities(self.pulls, self.totals, round)[1])

    def observe(self, arm, reward):
        self.pulls[arm] += 1
        self.totals[arm] += reward


def test_a_plain_planner_may_declare_its_choice_probabilities():
    class Contrary(Leader):
        def recommend(self, round):
            return 0

    def basis(planner):
        return (
            bandit(NOISY, 6, planner, {"kind": "rational", "worlds": 400})
            .prepared()
            .facts()["beliefs"]["basis"]
        )

    assert (basis(Leader), basis(Contrary)) == ("exact", "sampled")


def taste(share, *offsets):
    return {"share": share, "offsets": list(offsets)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"consumer": {"tastes": [taste(0.5, 0, 0), taste(0.4, 0, 1)]}},
            "consumer.tastes: .*sum to",
        ),
        (
            {"consumer": {"tastes": [taste(1, 0)]}},
            r"consumer.tastes\[0\].offsets: give one for each",
        ),
        ({"consumer": {"tastes_known": True}}, "consumer.tastes_known"),
        (
            {"consumer": {"tastes": [taste(1, 0, 0)], "tastes_known": True}, "planner": "exp3"},
            "tastes",
        ),
        ({"consumer": {"kind": "rational", "sees": 20}}, "consumer.sees: .*fewer pulls"),
        ({"consumer": {"sees": 10**9}}, "consumer.sees: .*at most 30"),
        (
            {
                "consumer": {"kind": "rational", "sees": 1},
                "planner": {"kind": "selective_disclosure", "groups": 2, "size": 2},
            },
            "consumer.sees: .*is not modelled",
        ),
        ({"arms": {**NOISY, "warm_start": 1}, "planner": "exp3"}, "takes no warm start"),
        ({"arms": {**NOISY, "warm_start": 10**7}}, "arms.warm_start: may be at most"),
        ({"arms": {**NOISY, "delay": 1}, "planner": "hidden_exploration"}, "delayed"),
        ({"arms": {**NOISY, "priors": beta(1, 1)}}, "arms.count: is missing"),
        ({"arms": {**NOISY, "count": 3}}, "arms.count: is 3"),
    ],
)
def test_bad_input(keys, message):
    with pytest.raises(InputError, match=message):
        abm.run({"model": "bandit", "rounds": 5, "arms": NOISY, "planner": "thompson", **keys})


def test_the_rounds_are_compiled():
    for planner in ("thompson", "calibrated", "paying", "hidden_exploration", "optimal_lp"):
        assert bandit(NOISY, 5, planner, "rational").model(2).is_compiled, planner
