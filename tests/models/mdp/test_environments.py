import itertools
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.models.mdp.environments import Environment
from abm.models.mdp.theory import plan
from tests.support import assert_mean, finals, setup_of

MACHINE = {
    "kind": "table",
    "horizon": 5,
    "transitions": [[[0.8, 0.2], [1, 0]], [[0, 1], [0.9, 0.1]]],
    "rewards": [[1, 0], [0.3, -0.5]],
}
ROWS = ["s2,a,s2,0.8,1", "s2,a,s10,0.2,1", "s2,b,s2,1,0", "s10,a,s10,1,0.3"]
ROWS += ["s10,b,s2,0.9,-0.5", "s10,b,s10,0.1,-0.5"]


def from_file(tmp_path, rows, **keys):
    path = tmp_path / "machine.csv"
    path.write_text("\n".join(["State,Action,Next state,Probability,Reward", *rows]))
    return Environment.build({"kind": "table", "horizon": 5, "path": path, "start": "s2", **keys})


def dense(process):
    chances = np.zeros((process.states * process.actions, process.states))
    np.add.at(chances, (process.pair, process.following), process.chance)
    return chances, process.expect(process.reward), process.start


@given(st.integers(1, 3), st.integers(1, 2), st.integers(1, 3), st.integers(0, 10**6))
def test_the_plan_is_the_best_of_all_policies(states, actions, horizon, seed):
    rng = np.random.default_rng(seed)
    moves = rng.multinomial(4, [1 / states] * states, (states, actions)) / 4
    rewards, start = rng.integers(-2, 3, moves.shape), rng.dirichlet([1] * states)
    table = {"transitions": moves.tolist(), "rewards": rewards.tolist(), "start": start.tolist()}
    best = plan(Environment.build({"kind": "table", "horizon": horizon, **table}).process, horizon)
    worths, every = [], range(states)
    for policy in itertools.product(
        itertools.product(range(actions), repeat=states), repeat=horizon
    ):
        where, worth, lost = start, 0, 0
        for rule, gaps in zip(policy, best.gaps, strict=True):
            worth += where @ (moves * rewards).sum(axis=2)[every, rule]
            lost += where @ gaps[every, rule]
            where = where @ moves[every, rule]
        assert worth + lost == pytest.approx(best.value)
        worths.append(worth)
    assert best.value == pytest.approx(max(worths))


def test_a_file_in_any_order_is_the_same_as_the_lists(tmp_path):
    expected = vars(Environment.build(MACHINE).process)
    np.testing.assert_equal(vars(from_file(tmp_path, ROWS[::-1]).process), expected)


def test_a_terminal_state_absorbs_and_pays_nothing(tmp_path):
    listed = Environment.build(MACHINE | {"terminal": [1]}).process
    filed = from_file(tmp_path, ROWS[:3], terminal=["s10"]).process
    np.testing.assert_equal(vars(listed), vars(filed))
    assert listed.terminal.tolist() == [False, True]
    assert "terminal state pays nothing" in from_file(tmp_path, ROWS, terminal=["s10"]).notes()[0]
    assert plan(listed, 3).value == pytest.approx(1 + 0.8 + 0.64)


def test_walls_block_and_every_step_is_charged():
    grid = {"kind": "gridworld", "map": "S#G\n.#.\n...", "step_reward": -1, "goal_reward": 10}
    setup = setup_of("mdp", rounds=25, environment=grid | {"horizon": 10}, learner="optimal")
    assert finals(setup, 3)["reward"].tolist() == [4 + 4 - 5] * 3


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (
            MACHINE | {"transitions": [[[0.8, 0.1]], [[0, 1]]], "rewards": [[0], [0]]},
            r"transitions\[0\]\[0\]: these sum to 0.9",
        ),
        (MACHINE | {"transitions": [[[1, 0]], [[1]]]}, r"transitions\[1\]\[0\]: has length 1"),
        (MACHINE | {"rewards": [[1, 0]]}, "rewards: has length 1"),
        (MACHINE | {"rewards": [[1, 0], [1]]}, r"rewards\[1\]: has length 1"),
        (MACHINE | {"start": [0.5, 0.4]}, "start: these sum to 0.9"),
        (MACHINE | {"start": 2}, "start: there is no state '2'"),
        ({"kind": "table", "horizon": 3}, "transitions: is missing"),
        ({"kind": "river_swim", "states": 10**9}, "states: 1,000,000,000 states are above"),
        ({"kind": "river_swim", "states": 999, "horizon": 10**5}, "horizon: .* above the limit"),
        ({"kind": "gridworld", "map": ["S" * 400] * 400}, "map: 160,000 states are above"),
        ({"kind": "gridworld", "map": ["S.", "x."]}, r"map\[1\]: 'x' is not a kind of square"),
        ({"kind": "gridworld", "map": ["S.", "G"]}, r"map\[1\]: has length 1"),
        ({"kind": "gridworld", "map": [".G"]}, "map: has no start"),
    ],
)
def test_bad_input_names_its_key(environment, message):
    with pytest.raises(InputError, match=rf"environment\.{message}"):
        setup_of("mdp", rounds=5, environment=environment, learner="random")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:-1], "row 6: the probabilities of 'b' in state 's10': these sum to 0.9"),
        ([*ROWS, ROWS[2]], "row 4: .* these sum to 2"),
        (ROWS[:4], "state 's10' has no action 'b'"),
        (["s2,a,s1O,0,1", *ROWS], "row 2: no row starts from 's1O'"),
        (["s2,a,s2,80,1", *ROWS[1:]], "row 2: 80 is not a probability"),
    ],
)
def test_a_bad_file_names_its_row(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, rows)


def test_a_missing_gymnasium_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match=r"incentive-lab\[gymnasium\]"):
        Environment.build({"kind": "gymnasium", "id": "Anything-v0"})


class TestGymnasium:
    @pytest.fixture(autouse=True)
    def gymnasium(self):
        return pytest.importorskip("gymnasium")

    def test_our_grid_is_frozen_lake(self):
        theirs = Environment.build({"kind": "gymnasium", "id": "FrozenLake8x8-v1"})
        ours = Environment.build(
            {"kind": "gridworld", "map": theirs.facts()["grid"], "slip": 2 / 3}
        )
        assert theirs.steps == 200
        for our, their in zip(dense(ours.process), dense(theirs.process), strict=True):
            np.testing.assert_allclose(our, their)

    def test_a_name_without_a_version_gets_a_note_and_no_warning(self, recwarn):
        lake = Environment.build({"kind": "gymnasium", "id": "FrozenLake"})
        assert lake.notes() == ["FrozenLake was taken as FrozenLake-v1."]
        assert not recwarn.list

    @pytest.mark.parametrize("name", ["Taxi", "CliffWalking"])
    def test_episodes_end_where_gymnasiums_do(self, gymnasium, name):
        id = max(key for key in gymnasium.registry if key.startswith(f"{name}-"))
        environment = {"kind": "gymnasium", "id": id, "horizon": 30}
        setup = setup_of("mdp", rounds=30, environment=environment, learner="optimal")
        ours, moves = finals(setup, 2000)["reward"], setup.plan.gaps.argmin(axis=2)
        world, theirs = gymnasium.make(id), np.zeros(300)
        for episode in range(300):
            (state, _), step, ended = world.reset(seed=episode), 0, False
            while not ended:
                state, reward, ended, _, _ = world.step(int(moves[step, state]))
                theirs[episode], step = theirs[episode] + reward, step + 1
        assert_mean(theirs, setup.plan.value)
        assert_mean(ours, setup.plan.value)

    @pytest.mark.parametrize(
        ("keys", "message"),
        [
            ({"id": "Blackjack-v1"}, "id: Blackjack-v1 has no transition table"),
            ({"id": "CartPole-v1"}, "id: CartPole-v1 has no transition table"),
            ({"id": "FrozenLak-v1"}, "id: Gymnasium cannot make .* `FrozenLake`"),
            ({"options": {"slippery": False}}, "options: Gymnasium cannot make .* 'slippery'"),
            ({"options": {"map_name": None}}, "options: these make a new random world"),
        ],
    )
    def test_bad_input_names_its_key(self, keys, message):
        with pytest.raises(InputError, match=message):
            Environment.build({"kind": "gymnasium", "id": "FrozenLake-v1", **keys})


@pytest.mark.parametrize("sign", [1, -1])
def test_a_detour_whose_rewards_cancel_ties_with_staying(sign):
    moves = np.eye(4)[[[3, 1], [2, 2], [3, 3], [3, 3]]].tolist()
    rewards = (sign * np.array([[0, -0.3], [0.1, 0.1], [0.2, 0.2], [0, 0]])).tolist()
    table = Environment.build(
        {"kind": "table", "horizon": 3, "transitions": moves, "rewards": rewards}
    )
    assert plan(table.process, 3).policy(0)[0].tolist() == [0.5, 0.5]
