"""Small experiments."""

from tests.support import finals, setup_of

DESIGNS = {
    "fixed": {"kind": "fixed"},
    "group_sequential": {"kind": "group_sequential"},
    "sequential": {"kind": "sequential"},
    "thompson": {"kind": "thompson"},
    "top_two": {"kind": "thompson", "top_two": True, "floor": 0.02},
}
WEEKLY = [1, 1, 1, 1, 1.2, 2, 1.8]
LATE = [0.4, 0.3, 0, 0.3]


def conversion(*rates, **keys):
    return {"kind": "conversion", "rates": list(rates), **keys}


def revenue(*rates, **keys):
    return {"kind": "revenue", "rates": list(rates), "order_value": 80, "sigma": 1.5, **keys}


def experiment(arms, design="fixed", rounds=14, traffic=2000, **keys):
    return setup_of("experiment", arms=arms, design=design, rounds=rounds, traffic=traffic, **keys)


def simulated(arms, design="fixed", replications=4000, **keys):
    return finals(experiment(arms, design, **keys), replications)
