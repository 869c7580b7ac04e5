"""FrozenLake's value, and who explores RiverSwim."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from abm.claims.claim import Claim, check, exact, simulate, simulated, study
from abm.models.mdp.environments import Environment
from abm.models.mdp.theory import plan
from abm.results.stats import Estimate, estimate

_LAKE = exact(0.74419, "an independent backward induction", rounding=5e-6)
_GYMNASIUM = {"kind": "gymnasium", "id": "FrozenLake-v1"}


def _episode(environment: dict[str, Any], learner: str) -> Estimate:
    return simulate(study("mdp", 100, 100_000, environment=environment, learner=learner))["reward"]


@check("mdp")
def frozen_lake() -> Iterator[Claim]:
    """The best chance of crossing in 100 steps, on our own grid world."""
    lake = {"kind": "gridworld", "map": ["SFFF", "FHFH", "FFFH", "HFFG"], "slip": 2 / 3}
    value = plan(Environment.build(lake).process, 100).value
    yield _LAKE.claim("FrozenLake's value, in theory", value)
    yield _LAKE.claim("FrozenLake's value", _episode(lake, "optimal"))


@check("mdp", needs="gymnasium")
def frozen_lake_in_gymnasium() -> Iterator[Claim]:
    """The same policies in our copy of the table, and stepped through Gymnasium itself."""
    import gymnasium

    best = plan(Environment.build(_GYMNASIUM).process, 100)
    yield _LAKE.claim("FrozenLake-v1's value, in theory", best.value)
    lake, rng = gymnasium.make("FrozenLake-v1"), np.random.default_rng(1)
    moves = best.gaps.argmin(2)
    lake.reset(seed=1)
    for learner, episodes in ("optimal", 3000), ("random", 10_000):
        rewards = np.zeros(episodes)
        for episode in range(episodes):
            state, _ = lake.reset()
            for step in range(100):
                action = moves[step, state] if learner == "optimal" else rng.integers(4)
                state, reward, ended, _, _ = lake.step(int(action))
                rewards[episode] += float(reward)
                if ended:
                    break
        mean, stderr, *_ = map(float, estimate(rewards))
        known = simulated(mean, "Gymnasium's own steps", stderr)
        yield known.claim(f"the {learner} policy on FrozenLake-v1", _episode(_GYMNASIUM, learner))


@check("mdp")
def river_swim() -> Iterator[Claim]:
    """Regret over 500 episodes, which are worth 1,699. Q-learning stays by the near bank."""
    regrets = {"posterior_sampling": (58.34, 0.19), "ucb_vi": (208.7, 0.21)}
    for learner, (regret, stderr) in (regrets | {"q_learning": (1652.44, 0.12)}).items():
        known = simulated(regret, "a NumPy loop", stderr, rounding=0.005)
        found = simulate(study("mdp", 10_000, 300, environment="river_swim", learner=learner))
        yield known.claim(f"{learner}'s regret on RiverSwim", found["regret"])
