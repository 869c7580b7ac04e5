"""The rational consumer."""

import numpy as np
import pytest

import abm
from abm import InputError
from abm.core.progress import cut_short, following
from abm.core.streams import uniforms
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.incentives import FullTransparency
from abm.models.bandit.planners import Policy
from tests.models.bandit.incentives.cases import (
    CALIBRATED,
    HOPELESS,
    NOISY,
    TWO,
    arms,
    bandit,
    beta,
    discrete,
    history,
    uniform,
)
from tests.support import assert_conforms, assert_mean, finals

COINS = arms("deterministic", discrete([0, 1], [2, 3]), discrete([0, 1], [1, 1]))


class Liar:
    """Tries arm 0, and from then on names the arm that looks worse."""

    def __init__(self):
        self.values = [0.6, 0.5]

    def recommend(self, round):
        return 0 if round == 1 else int(self.values[1] < self.values[0])

    def observe(self, arm, reward):
        self.values[arm] = reward


class Pushy:
    """Asks for arm 1 until someone has tried it, and then names the better arm."""

    def __init__(self):
        self.second = None

    def recommend(self, round):
        return int(self.second != 0)

    def observe(self, arm, reward):
        self.second = reward if arm == 1 else self.second


def test_she_decodes_a_users_planner_that_lies():
    setup = bandit(COINS, 2, Liar, {"kind": "rational", "worlds": 2000})
    model, told, pulled = history(setup, 100)
    assert (pulled[0] == 0).all()
    assert (pulled[1] == 1 - told[1]).all()
    assert (pulled[1] == 1 - model.nature.means[0]).all()
    assert (model.measure()["followed"] == 0.5).all()


def test_she_allows_for_earlier_refusals():
    """Had the first consumer obeyed, arm 1 in round 2 would mean that it pays 1."""
    _, told, pulled = history(bandit(COINS, 5, Pushy, {"kind": "rational", "worlds": 5000}), 50)
    assert told.all()
    assert not pulled.any()


def test_obedient_consumers_make_a_planner_credible():
    """With a share q obedient, arm 1 is worth 1/2 ÷ (1 − p/2) when it is named, where p is the
    chance that it was tried. That passes arm 0's 0.6 at p = 1/3: for q = 1/4, in round 3."""
    consumer = {"kind": "rational", "share": 0.75}
    _, told, pulled = history(bandit(COINS, 4, Pushy, consumer), 4000)
    assert_mean(pulled[0], 0.25)
    assert_mean(pulled[1][told[1] == 1], 0.25)
    assert (pulled[2:] == told[2:]).all()


def test_her_beliefs_do_not_depend_on_the_true_means():
    consumer = {"kind": "rational", "priors": NOISY["priors"], "worlds": 5000}
    for means in ([0.9, 0.1], [0.1, 0.9]):
        setup = bandit({"kind": "bernoulli", "means": means}, 30, "ucb1", consumer)
        assert not history(setup, 20)[2].any()


@pytest.mark.parametrize("kind", ["no_information", "full_transparency", "periodic_disclosure"])
def test_with_other_priors_she_reads_the_record_herself(kind):
    hers, planner = [uniform(-2, 4), uniform(-1, 6)], {"kind": kind}
    planner |= {"period": 3} if kind == "periodic_disclosure" else {}
    setup = bandit(TWO, 12, planner, {"kind": "rational", "priors": hers})
    _, told, pulled = history(setup, 300)
    assert (told != pulled).any()
    assert (pulled == history(bandit(TWO, 12, {**planner, "priors": hers}), 300)[2]).all()
    assert not setup.facts()["theory"]


def test_a_pessimist_refuses_the_threshold_policy():
    """She expects −3 of arm 1, and arm 0 never pays less than −1."""
    consumer = {"kind": "rational", "priors": [uniform(-1, 5), uniform(-7, 1)]}
    _, told, pulled = history(bandit(TWO, 10, "threshold", consumer), 500)
    assert told.any()
    assert not pulled.any()


def test_public_recommendations_tell_her_more_than_the_last_one():
    """She expects 4 of arm 1, and in round 3 is told to take arm 0. If agent 2 was told to take
    arm 1, it has been beaten. If not, it is probably untried, and arm 0 is worth about 3."""
    hers = [uniform(-1, 5), discrete([-2, 6], [1, 3])]
    consumer = {"kind": "rational", "priors": hers, "share": 0.2, "worlds": 200_000}
    setup = bandit(TWO, 3, "public_recommendation", consumer).prepared()
    assert setup.consumer.grounds.table[2, 0, [0, 2]].tolist() == [1, 0]


@pytest.mark.parametrize("epsilon", [0.3, 1e-3])
def test_she_never_tries_an_unexplorable_arm_however_rarely_it_is_named(epsilon):
    planner = {"kind": "epsilon_greedy", "epsilon": epsilon}
    setup = bandit(HOPELESS, 20, planner, {"kind": "rational", "worlds": 100})
    _, told, pulled = history(setup, 2000)
    assert told.any()
    assert not pulled.any()
    assert "Arm 1 can never be explored" in setup.notes()[0]


def test_a_loss_that_shrinks_is_still_refused():
    """Thompson's arm 2 loses 0.11 at first and then ever less, but 200,000 worlds show that it
    always loses. Obeying it once would have it tried in every world that is told to."""
    five = arms("bernoulli", beta(5, 4), beta(3, 3), beta(4, 5), beta(2, 3), beta(1, 2))
    assert history(bandit(five, 120, "thompson", "rational"), 200)[2].max() == 1


@pytest.mark.parametrize(
    ("priors", "planner"),
    [
        ([beta(300, 200), beta(2, 2)], {"kind": "epsilon_greedy", "epsilon": 0.01}),
        ([beta(30, 10), beta(2, 2)], {"kind": "epsilon_greedy", "epsilon": 0.001}),
        ([beta(2.04, 1.96), beta(2, 2)], "ucb1"),
        ([beta(20 - arm / 2, 20) for arm in range(6)], "random"),
    ],
)
def test_a_rare_or_small_loss_does_not_get_an_arm_tried(priors, planner):
    """These messages say next to nothing, so everyone keeps to the favourite."""
    _, told, pulled = history(bandit(arms("bernoulli", *priors), 200, planner, "rational"), 200)
    assert told.any()
    assert not pulled.any()


def test_she_obeys_again_once_it_pays():
    """Exploring arm 1 loses 0.005 a round. Exploiting it gains 0.9 / 70 from round 3 on."""
    _, told, pulled = history(bandit(NOISY, 6, "epsilon_greedy", "rational"), 200)
    assert told[:2].any()
    assert not pulled[:2].any()
    assert (pulled[2:] == told[2:]).all()


class Dabbler(Policy):
    """From round 2 on, sends one consumer in 1,000 to arm 1."""

    def recommend(self, round):
        return (uniforms(self.keys, round) < 1e-3 * (round > 1)).astype(np.int32)


def test_a_loss_that_is_too_rare_for_the_samples_gives_a_range():
    """Nobody should ever try arm 1, which is worth 0.5 against 0.6."""
    parts = {"arms": NOISY, "planner": Dabbler, "rounds": 40, "replications": 4000}
    consumer = {"kind": "rational", "worlds": 2000}
    cell = abm.run({"model": "bandit", **parts, "consumer": consumer}, workers=1).cells[0]
    followed = cell.summary["followed"]
    assert followed.is_range
    assert followed.low < 1 - 39 / 40_000 < followed.high
    assert cell.facts["beliefs"]["unsettled"] > 0


def test_a_subclass_that_changes_the_advice_is_not_trusted():
    class Worse(FullTransparency):
        def recommend(self, round):
            return np.ones_like(self.choice)

    _, told, pulled = history(bandit(NOISY, 5, Worse, {"kind": "rational", "worlds": 2000}), 50)
    assert told.all()
    assert not pulled.any()


def test_choice_probabilities_that_are_not_probabilities_are_an_error():
    class Careless(Policy):
        def choice_probabilities(self, pulls, totals, round):
            return np.ones(pulls.shape)

    with pytest.raises(abm.RunError, match="must sum to 1"):
        bandit(NOISY, 5, Careless, "rational").prepared()


def test_a_trial_of_the_preparation_stops_early_and_can_be_played():
    setup, tasks = bandit(NOISY, 3000, Dabbler, "rational"), set()
    with cut_short(0.0) as trial, following(lambda task, share: tasks.add(task), every=0):
        setup.prepared()
    assert trial.skipped > 0
    assert tasks == {"Sampling beliefs"}
    assert finals(setup, 2)["followed"].min() > 0.9


def test_tight_constraints_are_not_mistaken_for_losses():
    for seed in range(30):
        consumer = {"kind": "rational", "exact": False, "worlds": 2000}
        facts = bandit(TWO, 20, "threshold", consumer, seed=seed).prepared().facts()
        assert facts["beliefs"]["rounds"] == 0
        assert "ensembles" not in facts


def test_her_grounds_follow_what_the_planner_declares():
    def basis(table, planner, **consumer):
        setup = bandit(table, 5, planner, {"kind": "rational", "worlds": 100, **consumer})
        return setup.prepared().facts()["beliefs"]["basis"]

    assert basis(TWO, "threshold") == basis(TWO, "threshold", priors=TWO["priors"]) == "proof"
    assert basis(TWO, {"kind": "threshold", "priors": TWO["priors"][::-1]}) == "sampled"
    assert basis(NOISY, "full_transparency", priors=NOISY["priors"][::-1]) == "record"
    assert basis(NOISY, CALIBRATED, exact=False) == basis(COINS, "ucb1") == "exact"


def test_she_conforms_and_ignores_the_number_of_replications():
    setup = bandit(NOISY, 30, "thompson", {"kind": "rational", "share": 0.7, "worlds": 5000})
    assert assert_conforms(setup)["followed"].min() < 1


class Astray(Policy):
    def recommend(self, round):
        return np.full_like(self.choice, 7)


@pytest.mark.parametrize("planner", [Astray, {**CALIBRATED, "inner": Astray}])
def test_an_arm_that_does_not_exist_is_an_error(planner):
    with pytest.raises(IndexError, match="one of the arms"):
        finals(bandit(NOISY, 3, planner, "rational"), 5)


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ({"kind": "bernoulli", "means": [0.1, 0.2]}, {}, "a rational consumer needs priors"),
        ({**NOISY, "drift": 0.1}, {}, "do not change"),
        (NOISY, {"priors": [beta(1, 1)]}, "one for each of the 2 arms"),
        (NOISY, {"priors": TWO["priors"]}, r"consumer.priors\[0\]"),
        (NOISY, {"share": 1.5}, "not a probability"),
    ],
)
def test_bad_input(table, keys, message):
    with pytest.raises(InputError, match=message):
        bandit(table, 10, "thompson", {"kind": "rational", **keys})


def test_a_planners_exact_regret_is_shown_only_if_it_is_obeyed():
    class Contrary(ConsumerRule):
        def choose(self, round, recommended):
            return 1 - recommended

    def theory(consumer):
        return bandit(TWO, 20, "threshold", consumer).prepared().facts()["theory"]

    assert theory("obedient").keys() == theory("rational").keys() == {"regret"}
    assert not theory(Contrary)
