"""What the theory says of one mechanism on one distribution of signals, for the report."""

import math
from typing import Any, Literal

import numpy as np

from abm.core.arrays import Array, Floats
from abm.facts.peer_prediction import Lie, Verdict
from abm.models.peer_prediction import theory
from abm.models.peer_prediction.mechanisms import Mechanism
from abm.models.peer_prediction.mechanisms.correlated_agreement import delta

MOST_LISTED = 8
_QUICK = 1000  # profiles, for one of many joints
_MOST_CELLS = 2**26  # of joints, over all the profiles examined; about a second of work
_RECENT: dict[tuple[Any, ...], Verdict] = {}


def verdict(mechanism: Mechanism, effort_cost: float = 0, quick: bool = False) -> Verdict:
    """The signals' assumption, the most tempting lie, and the best-paid equilibria.

    Cells that differ only in their raters' rules share one search.
    """
    joints, most = mechanism.joints, _QUICK if quick else theory.MOST_PROFILES
    signals = joints.shape, joints.tobytes(), np.array(mechanism.truths, float).tobytes()
    key = *map(type, mechanism.walk()), repr(mechanism.describe()), signals, effort_cost, most
    if key not in _RECENT:
        if len(_RECENT) == 4:
            _RECENT.clear()
        _RECENT[key] = _answer(mechanism, effort_cost, most)
    return _RECENT[key]


def _answer(mechanism: Mechanism, cost: float, most: int) -> Verdict:
    pairs = mechanism.joints[np.triu_indices(mechanism.raters, 1)]
    honest, equal = theory.truth(mechanism), theory.tolerance(mechanism)
    payment = float(theory.expected_payment(mechanism, honest).mean())
    gains = theory.temptation(mechanism, honest)
    liar = int(gains.argmax())
    reports = mechanism.best_reply(honest)[liar].argmax(axis=1).tolist()
    lie: Lie = {"rater": liar, "gain": gains[liar], "reports": reports}
    highest = theory.highest_effort_cost(mechanism)
    searched, profiles, payments = _search(mechanism, cost, most)
    relabelled = (np.sort(profiles, axis=2) == np.arange(mechanism.labels)).all(axis=(1, 2))
    truthful = (profiles == np.arange(mechanism.labels)).all(axis=(1, 2))
    tied = (abs(payments - payment) <= equal) & ~truthful
    order = np.argsort(-(payments + 2 * equal * truthful), kind="stable")[:MOST_LISTED]
    return {
        "joint": pairs[0],
        "delta": delta(pairs[0]),
        "pairs_alike": bool(np.allclose(pairs, pairs[0]) and np.allclose(pairs[0], pairs[0].T)),
        "assumption": all(map(theory.positively_correlated, pairs)),
        "payment": payment * (abs(payment) > equal),
        "lie": lie if gains.any() else None,
        "searched": searched,
        "equilibria": len(profiles),
        "better": int((payments > payment + equal).sum()),
        "tied_relabellings": int((tied & relabelled).sum()),
        "tied_others": int((tied & ~relabelled).sum()),
        "best": [{"profile": profiles[i].tolist(), "payment": payments[i]} for i in order],
        "effort": {
            "highest_cost": highest if math.isfinite(highest) else None,
            "lowest_payment": mechanism.low if math.isfinite(mechanism.low) else None,
        },
    }


def _search(
    mechanism: Mechanism, cost: float, most: int
) -> tuple[Literal["all", "alike", "simple"], Array, Floats]:
    """The widest search that is quick: "all" profiles, those "alike", or the "simple" ones."""
    labels, raters = mechanism.labels, mechanism.raters
    most = min(most, _MOST_CELLS // (raters * labels) ** 2)
    if labels ** (labels * raters) <= most:
        return "all", *theory.pure_equilibria(mechanism, False, cost)
    if labels**labels <= most:
        return "alike", *theory.pure_equilibria(mechanism, True, cost)
    simple = np.vstack([np.arange(labels), np.indices((labels, labels))[0]])
    profiles = simple[:, None].repeat(raters, axis=1)
    return "simple", *theory.equilibria_among(mechanism, profiles, cost)
