"""Every planner, found from the registry, on every kind of arms that it accepts."""

import numpy as np
import pytest

from abm import InputError
from abm.models.bandit.planners import Policy
from tests.support import assert_conforms, setup_of

BETA = {"kind": "beta", "a": 3, "b": 2}
COIN = {"kind": "discrete", "values": [0.2, 0.9], "probs": [0.6, 0.4]}
NARROW = {"kind": "uniform", "low": 0.2, "high": 0.7}
ARMS = [
    {"kind": "bernoulli", "means": [0.2, 0.5, 0.5, 0.7]},
    {"kind": "bernoulli", "priors": [BETA, {"kind": "beta", "a": 2, "b": 2}]},
    {"kind": "bernoulli", "priors": [BETA, COIN, NARROW]},
    {"kind": "gaussian", "means": [-3, 0, 1], "sd": 2},
    {"kind": "gaussian", "priors": [{"kind": "normal"}, COIN, NARROW]},
    {"kind": "deterministic", "means": [-2, 5, 5]},
    {"kind": "deterministic", "priors": [BETA, COIN]},
    {"kind": "deterministic", "priors": [COIN, {**COIN, "values": [0, 1]}]},
]
RATES = {"kind": "bernoulli", "means": [0.2, 0.5, 0.7]}
COMINGS = {"arrivals": [{"arm": 2, "round": 9}], "retirements": [{"arm": 0, "round": 25}]}
UNSTEADY = [
    {**RATES, "delay": 3, "batch": 4},
    {**RATES, "delay": {"kind": "uniform", "low": 0, "high": 9}, "batch": 2},
    {**RATES, "drift": 0.05, "changes": [{"round": 9, "means": [0.9, 0.1, 0.1], "over": 5}]},
    {**RATES, **COMINGS},
    {"kind": "gaussian", "means": [-3, 0, 1], "delay": 4, **COMINGS},
    {"kind": "linear", "count": 3, "dimension": 4},
    {"kind": "linear", "count": 3, "dimension": 2, "delay": 5, **COMINGS},
]
# A value for each parameter that some planner requires.
REQUIRED = {"inner": {"kind": "thompson"}, "period": 5, "groups": 2, "size": 6}


@pytest.mark.parametrize("kind", Policy.kinds)
def test_planner_conforms(kind):
    parameters = Policy.kinds[kind].parameters()
    planner = {name: REQUIRED[name] for name, field in parameters.items() if field.is_required()}
    planner |= {"size": 6, "looks": 3} if kind == "ab_test" else {}
    accepted = 0
    for arms in ARMS + UNSTEADY:
        try:
            setup = setup_of("bandit", rounds=40, arms=arms, planner={"kind": kind, **planner})
        except InputError:
            continue
        accepted += 1
        regret = assert_conforms(setup)["regret"].reshape(-1, 40)
        assert (np.diff(regret, prepend=0) >= 0).all()
    assert accepted
