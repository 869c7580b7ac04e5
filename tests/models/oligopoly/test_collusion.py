"""The test of collusion, against closed forms and brute force."""

import itertools

import numpy as np
import pytest

from abm.models.oligopoly.collusion import AFTER, Play
from abm.models.oligopoly.demand import Linear, Logit
from abm.models.oligopoly.game import Game, Prices


@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_a_grim_trigger_holds_from_the_textbook_discount(factor):
    game = Game(Linear(), Prices(count=5, margin=0), 2)
    high, low, tempting = game.profits[0, -1], game.profits[0, 0], game.profits_by_price(0)[:, -1]
    discount = factor * (tempting.max() - high) / (tempting.max() - low)
    grim = np.array([0] * 24 + [4], np.int32)
    play = Play(game, [grim, grim], [discount] * 2, state=24)
    cuts, grid = play.cuts(), game.grids[0]
    assert play.deviations() == (factor > 1, factor > 1)
    assert (cuts.punished, cuts.returned, cuts.pays) == (1, 0, factor < 1)
    own = [grid[4], grid[tempting.argmax()], *[grid[0]] * AFTER]
    np.testing.assert_allclose(cuts.response, [own, [grid[4], grid[4], *[grid[0]] * AFTER]])


def test_sellers_who_ignore_each_other_are_not_colluding():
    game = Game(Logit(), Prices(), 3)
    high, lowest = ([np.array([price], np.int32)] * 3 for price in (12, 0))
    play = Play(game, high, [0.95] * 3, state=7)
    assert (play.deviations(), play.cuts()[:3]) == ((False, False), (0, 1, 1))
    assert np.isnan(Play(game, lowest, [0.95] * 3, state=7).cuts().punished)


def brute_force(game, tables, discount, cycle):
    """Value iteration over the last two rounds' prices, written as pairs."""
    pairs = list(itertools.product(range(game.count), repeat=2))
    states = list(itertools.product(pairs, repeat=2))
    posted = [[table[i % len(table)] for table in tables] for i in range(len(states))]
    once = ever = True
    for seller in (0, 1):
        after = np.zeros((len(states), game.count), int)
        for i, price in np.ndindex(after.shape):
            pair = (price, posted[i][1]) if seller == 0 else (posted[i][0], price)
            after[i, price] = pairs.index(states[i][1]) * len(pairs) + pairs.index(pair)
        profit = game.profits[seller][after % len(pairs)]
        own, best, chosen = (
            np.zeros(len(states)),
            np.zeros(len(states)),
            np.array(posted)[:, seller],
        )
        for _ in range(150):
            own = (profit + discount * own[after])[np.arange(len(states)), chosen]
            best = (profit + discount * best[after]).max(axis=1)
        once &= ((profit + discount * own[after]).max(axis=1) - own)[cycle].max() < 1e-9
        ever &= (best - own)[cycle].max() < 1e-9
    return once, ever


def test_deviations_match_value_iteration_on_random_strategies():
    rng, seen = np.random.default_rng(1), set()
    game = Game(Logit(quality=[2, 2.1]), Prices(count=2, margin=0), 2)
    for _ in range(120):
        tables = [(rng.random(4 ** rng.integers(3)) < 0.35).astype(np.int32) for _ in range(2)]
        tables[0] = np.resize(tables[0], 16)
        play = Play(game, tables, [0.8] * 2, int(rng.integers(16)))
        assert play.deviations() == brute_force(game, tables, 0.8, play.cycle)
        seen.add(play.deviations())
    assert seen == {(False, False), (True, False), (True, True)}
