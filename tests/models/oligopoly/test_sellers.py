"""The sellers, the end of a replication, and bad input."""

import collections
import re

import numpy as np
import pytest

import abm
from abm.core.errors import InputError, RunError
from abm.models.oligopoly.sellers import FixedRule, SellerRule
from abm.reports.oligopoly import prices as price_section
from tests.support import assert_conforms, assert_mean, finals, setup_of

QUICK = {"kind": "q_learning", "decay": 0.02, "rate": 0.5, "discount": 0.6}


def market(sellers, **keys):
    small = {"rounds": 300, "patience": 40, "prices": {"count": 3}}
    return setup_of("oligopoly", sellers=sellers, **small | keys)


class Copycat:
    metrics = ("earned",)

    def __init__(self, seller, rng, slip=0.0):
        self.rival, self.rng, self.slip, self.earned = 1 - seller, rng, slip, 0.0

    def post(self, round, last):
        return 0 if self.rng.random() < self.slip else last[self.rival]

    def observe(self, posted, profit):
        self.earned += profit


def test_q_learners_follow_the_update_and_end_when_their_patience_does():
    sellers, demand = [QUICK | {"memory": m} for m in (0, 1, 2)], {"cost": [1, 1.1, 0.9]}
    setup = market(sellers, demand=demand, rounds=5000)
    model, grids, costs = setup.model(), setup.game.grids, np.array(demand["cost"])

    def profits(posted):
        prices = grids[range(3), posted]
        weights = np.exp((2 - prices) / 0.25)
        return (prices - costs) * weights / (1 + weights.sum())

    table = np.array([profits(each) for each in np.ndindex(3, 3, 3)]).reshape(3, 3, 3, 3)
    firsts = [np.moveaxis(table[..., i], i, 0).mean(axis=(1, 2)) / 0.4 for i in range(3)]
    tables = [collections.defaultdict(first.copy) for first in firsts]
    start = np.unravel_index(model.market.states[2, 0], [3] * 6)
    history, changed, greedy = [start[:3], start[3:]], 0, []
    while model.running:
        model.step()
        history.append(posted := tuple(model.market.posted[:, 0].tolist()))
        for i, q in enumerate(tables):
            row, ahead = q[tuple(history[-1 - i : -1])], q[tuple(history[len(history) - i :])]
            before = row.argmax()
            greedy.append((model.round, posted[i] == before))
            row[posted[i]] += 0.5 * (profits(posted)[i] + 0.6 * ahead.max() - row[posted[i]])
            changed = changed if row.argmax() == before else model.round
    assert model.measure()["converged_round"][0] == model.round == changed + 40
    for rule, q in zip(model.setup.rules, tables, strict=True):
        for state, row in q.items():
            number = int("0" + "".join(str(price) for each in state for price in each), 3)
            np.testing.assert_allclose(rule.table.q[0, number], row)
    rounds, followed = np.transpose(greedy)
    assert_mean(followed + np.exp(-0.02 * (rounds - 1)) * 2 / 3, 1)


def test_an_ended_replication_stays_as_it_was_while_others_play():
    model = market(QUICK, rounds=5000).model(20)
    while not model.ended.any():
        model.step()
    first = model.ended.argmax()
    q, measured = model.setup.rules[0].table.q[first].copy(), model.measure()["price"][first]
    model.advance(5000)
    assert model.ended[first] < model.round == model.ended.max() < 5000
    assert (model.setup.rules[0].table.q[first] == q).all()
    assert model.measure()["price"][first] == measured


class Midway(FixedRule):
    def respond(self, seat, own, rivals):
        return (rivals[0] + seat.game.monopoly.prices[seat.seller]) / 2


@pytest.mark.parametrize(
    ("sellers", "numbers"),
    [
        (["match", {"kind": "constant", "price": "monopoly"}], [8, 8]),
        ([{"kind": "undercut", "steps": 2}, {"kind": "constant", "price": "monopoly"}], [6, 8]),
        ("undercut", [0, 0]),
        ("constant", [0, 0]),
        ([Midway, {"kind": "constant", "price": 1.48}], [4, 0]),
    ],
)
def test_fixed_rules_reach_the_prices_worked_out_by_hand(sellers, numbers):
    found = finals(market(sellers, prices={"count": 9, "margin": 0}), 10)
    prices = np.linspace(1.472927, 1.924981, 9)[numbers]
    assert found["price_0"] == pytest.approx(prices[0], abs=1e-6)
    assert found["price_1"] == pytest.approx(prices[1], abs=1e-6)
    assert set(found["converged_round"]) == {40}
    assert set(found["best_responses"]) == {sellers == "constant"}


@pytest.mark.parametrize("cost", [1, 0.8, 0.7])
def test_a_price_halfway_between_two_goes_to_the_lower(cost):
    setup = market(Midway, prices={"count": 15, "margin": 0}, demand={"cost": cost})
    responses = setup.model().setup.rules[0].responses
    assert responses.tolist() == ((setup.game.numbers[1] + 14) // 2).tolist()


def test_a_fixed_rule_cannot_have_another_memory():
    class Forgetful(Midway):
        memory = 0

    with pytest.raises(InputError, match="responds to the last round alone"):
        market(Forgetful).model()


def test_a_note_says_if_a_q_learner_is_scored_while_it_explores():
    early, late = (market([QUICK, Copycat], rounds=rounds).notes() for rounds in (90, 300))
    assert "still posts 37% of its prices at random" in early[-1]  # exp(−0.02 × 50)
    assert len(late) == 1


def test_a_bandit_seller_finds_the_best_response_through_the_noise():
    sellers = [{"kind": "bandit", "planner": "thompson"}, {"kind": "constant", "price": "monopoly"}]
    setup = market(
        sellers,
        rounds=4000,
        demand={"kind": "linear", "noise": 0.2},
        prices={"count": 3, "margin": 2},
    )
    best = setup.game.grids[0, setup.game.profits_by_price(0)[:, 1].argmax()]
    found = finals(setup, 20)
    assert found["price_0"].mean() == pytest.approx(best, abs=0.01)
    assert np.isnan(found["converged"]).all()
    assert "last 40 rounds" in setup.notes()[0]


def test_noise_scatters_each_sellers_profit_around_its_expectation():
    setup = market("constant", demand={"noise": 0.3}, prices={"margin": 0})
    model = setup.model(4000)
    model.step()
    first, second = model.market.profit / setup.game.nash.profits[:, None] - 1
    assert_mean(first, 0)
    assert_mean(first**2, 0.3**2 / 3)
    assert_mean(first * second, 0)


RULES = {
    **{kind: kind for kind in SellerRule.kinds},
    "q_learning": QUICK,
    "bandit": {"kind": "bandit", "planner": "thompson"},
    "plain": {"kind": Copycat, "slip": 0.1},
}


@pytest.mark.parametrize("name", RULES)
def test_every_seller_conforms(name):
    setup = market([QUICK, RULES[name]], rounds=120, patience=15, demand={"noise": 0.1})
    assert setup.model().is_compiled == (name != "plain")
    assert np.isfinite(assert_conforms(setup, 12)["profit_gain"]).any()


def test_a_plain_seller_sees_the_last_prices_and_its_profits():
    found = finals(
        market([Copycat, {"kind": "constant", "price": "monopoly"}], prices={"margin": 0}), 3
    )
    assert found["profit_gain"] == pytest.approx(1)
    assert found["earned_0"] == pytest.approx(300 * found["profit_0"], rel=0.01)


def test_an_illegal_price_is_refused():
    class Wild(Copycat):
        def post(self, round, last):
            return 1.5

    with pytest.raises(RunError, match=r"Wild\.post returned 1\.5 in round 1"):
        finals(market(Wild), 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sellers": QUICK | {"count": 1}}, "sellers.count: an oligopoly has from 2"),
        ({"sellers": [QUICK]}, "sellers: an oligopoly has from 2"),
        ({"sellers": QUICK | {"count": 3, "memory": 2}}, "sellers.memory: one replication's Q-tab"),
        ({"sellers": QUICK | {"count": 8}}, "prices.count: 15 prices make too many"),
        ({"sellers": [QUICK, QUICK | {"discount": 1}]}, "sellers[1].discount: should be less"),
        ({"sellers": "ucb1"}, 'write { kind = "bandit"'),
        ({"sellers": {"kind": "constant", "price": 5}}, "sellers.price: this seller's prices run"),
        ({"prices": [1.5, 1.7]}, "prices: prices are evenly spaced"),
        ({"demand": {"kind": "linear", "substitution": 1}}, "demand.substitution: from 1 up"),
        ({"demand": {"kind": "linear", "substitution": 0}}, "demand.substitution: the Nash profit"),
        ({"demand": {"kind": "linear", "cost": [1, 1.9]}}, "demand.cost: there is no equilibrium"),
        ({"demand": {"spread": 1e-30}}, "demand.spread: is too small"),
        ({"demand": {"cost": 500}}, "demand.quality: the Nash profit"),
        ({"demand": {"cost": [1, 1, 1]}}, "demand.cost: give one number, or one for each of the 2"),
    ],
)
def test_bad_markets_are_refused_by_key(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        setup_of("oligopoly", **{"rounds": 10, "sellers": QUICK} | keys)


def test_runs_that_reach_the_cap_are_counted_and_left_out():
    scenario = {"model": "oligopoly", "rounds": 150, "patience": 40, "prices": {"count": 3}}
    variants = {"q": {"sellers": QUICK}, "b": {"sellers": {"kind": "bandit", "planner": "ucb1"}}}
    results = abm.run(scenario | {"variants": variants}, workers=1, batch_size=30)
    cell = results.cells[0]
    done = cell.final("converged") > 0
    assert 0 < done.sum() == cell.summary["profit_gain"].count < 100
    assert np.isnan(cell.conclusion("impulse_response")[..., ~done]).all()
    page = results.report().read_text("utf-8")
    assert f"{(~done).sum()} of 100 runs reached the cap" in page
    assert "The response to a forced price cut" in page


def test_the_figure_of_prices_reaches_the_first_record_after_convergence():
    scenario = {"model": "oligopoly", "rounds": 900, "patience": 4, "sellers": "match"}
    results = abm.run(scenario | {"replications": 2, "record": [300, 600]}, workers=1)
    (picture,) = price_section(results.cells)
    assert 300 <= picture.figure.axes[0].get_xlim()[1] < 600
