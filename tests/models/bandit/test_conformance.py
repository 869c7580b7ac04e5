"""Every planner in the registry plays every kind of arms that it is not known to refuse."""

import numpy as np
import pytest

from abm import InputError
from abm.learners import Policy
from tests.support import assert_conforms, setup_of

BETA = {"kind": "beta", "a": 3, "b": 2}
FLAT = {"kind": "beta", "a": 2, "b": 2}
COIN = {"kind": "discrete", "values": [0.2, 0.9], "probs": [0.6, 0.4]}
NARROW = {"kind": "uniform", "low": 0.2, "high": 0.7}
RATES = {"kind": "bernoulli", "means": [0.2, 0.5, 0.7]}
TURNOVER = {"arrivals": [{"arm": 2, "round": 9}], "retirements": [{"arm": 0, "round": 25}]}
ARMS = {
    "rates": {"kind": "bernoulli", "means": [0.2, 0.5, 0.5, 0.7]},
    "betas": {"kind": "bernoulli", "priors": [BETA, FLAT]},
    "mixed_rates": {"kind": "bernoulli", "priors": [BETA, COIN, NARROW]},
    "gaussian": {"kind": "gaussian", "means": [-3, 0, 1], "sd": 2},
    "mixed_gaussian": {"kind": "gaussian", "priors": [{"kind": "normal"}, COIN, NARROW]},
    "exact": {"kind": "deterministic", "means": [-2, 5, 5]},
    "mixed_exact": {"kind": "deterministic", "priors": [BETA, COIN]},
    "discrete_exact": {"kind": "deterministic", "priors": [COIN, {**COIN, "values": [0, 1]}]},
    "batched": {**RATES, "delay": 3, "batch": 4},
    "late": {**RATES, "delay": {"kind": "uniform", "low": 0, "high": 9}, "batch": 2},
    "moving": {**RATES, "drift": 0.05, "changes": [{"round": 9, "means": [1, 0, 0], "over": 5}]},
    "turnover": {**RATES, **TURNOVER},
    "late_turnover": {"kind": "gaussian", "means": [-3, 0, 1], "delay": 4, **TURNOVER},
    "linear": {"kind": "linear", "count": 3, "dimension": 4},
    "late_linear": {"kind": "linear", "count": 3, "dimension": 2, "delay": 5, **TURNOVER},
}
PARAMETERS = {
    "ab_test": {"size": 6, "looks": 3},
    "periodic_disclosure": {"period": 5},
    "selective_disclosure": {"groups": 2, "size": 6},
}

ROTATING = {"turnover", "late_turnover", "late_linear"}
UNSTEADY = ROTATING | {"batched", "late", "linear"}
EXACT = {"exact", "mixed_exact", "discrete_exact"}
MIXED = {"mixed_rates", "mixed_gaussian"}
WITHOUT_PRIORS = UNSTEADY | {"rates", "gaussian", "exact", "moving"}
REFUSED = {
    "river": UNSTEADY | EXACT | {"gaussian", "mixed_gaussian"},
    "mabwiser": UNSTEADY,
    "discounted_thompson": EXACT,
    "exp3": ROTATING | {"gaussian", "mixed_gaussian", "linear"},
    "fixed": ROTATING,
    "bayes_optimal": ARMS.keys() - {"betas"},
    **dict.fromkeys(["ab_test", "explore_then_commit", "sequential_test"], ROTATING | {"linear"}),
    **dict.fromkeys(["calibrated", "finite_horizon", "hidden_exploration"], WITHOUT_PRIORS),
    **dict.fromkeys(["no_information", "full_transparency", "paying"], WITHOUT_PRIORS),
    **dict.fromkeys(["periodic_disclosure", "selective_disclosure"], WITHOUT_PRIORS),
    **dict.fromkeys(["threshold", "public_recommendation"], WITHOUT_PRIORS | MIXED | {"betas"}),
    "batched_threshold": WITHOUT_PRIORS | MIXED,
    "optimal_lp": WITHOUT_PRIORS | MIXED | {"mixed_exact"},
}
PLAIN = {"river", "mabwiser"}
NEED_SCIPY = MIXED | EXACT  # for a posterior's mean or its draws


@pytest.mark.parametrize("kind", Policy.kinds)
def test_planner_conforms(kind):
    planner = {"kind": kind, **PARAMETERS.get(kind, {})}
    for name, arms in ARMS.items():
        if name in REFUSED.get(kind, ()):
            with pytest.raises(InputError):
                setup_of("bandit", rounds=40, arms=arms, planner=planner)
            continue
        setup = setup_of("bandit", rounds=40, arms=arms, planner=planner)
        regret = assert_conforms(setup)["regret"].reshape(-1, 40)
        assert (np.diff(regret, prepend=0) >= 0).all(), name
        assert kind in PLAIN or name in NEED_SCIPY or setup.model().is_compiled, name
