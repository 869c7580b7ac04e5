"""Small games, and slow definitions to test against."""

import math

import numpy as np
from scipy import stats

from abm.models.peer_prediction.mechanisms import Mechanism
from tests.support import setup_of

PEER_KINDS = [kind for kind in Mechanism.kinds if kind != "spot_check"]
TWO = [[0.4, 0.1], [0.1, 0.4]]
THREE = [[0.3, 0.04, 0.02], [0.04, 0.16, 0.11], [0.02, 0.11, 0.2]]  # 1 and 2 go together


def joint(matrix):
    return {"kind": "joint", "matrix": matrix}


def game(raters="hedge", signals=None, rounds=30, **keys):
    signals = signals or joint(TWO)
    return setup_of("peer_prediction", rounds=rounds, signals=signals, raters=raters, **keys)


def assert_distributed(codes, chances):
    """A chi-square test, as strict as four standard errors."""
    chances = np.ravel(chances)
    counts, possible = np.bincount(codes, minlength=len(chances)), chances > 1e-12
    assert not counts[~possible].any()
    if possible.sum() > 1:
        expected = chances[possible] / chances[possible].sum() * len(codes)
        assert stats.chisquare(counts[possible], expected).pvalue > 6e-5


def last_payment(kind, joints, history, rater):
    """What the last row of reports, as (round, rater), pays a rater, by the definitions."""
    (rounds, raters), labels, payments = history.shape, joints.shape[2], []
    for peer in set(range(raters)) - {rater}:
        x, y = history[:, rater], history[:, peer]
        if kind == "correlated_agreement":
            pair = joints[rater, peer]
            score = 1.0 * (pair - np.outer(pair.sum(axis=1), pair.sum(axis=0)) > 1e-12)
            payments.append(score[x[-1], y[-1]] - score[x[-1], y[-2]] if rounds > 1 else 0)
        elif kind == "output_agreement":
            payments.append(x[-1] == y[-1])
        elif kind == "peer_truth_serum":
            share = (1 + (history[:-1] == x[-1]).sum()) / (labels + history[:-1].size)
            payments.append((x[-1] == y[-1]) / share)
        elif rounds < 2 * labels:
            payments.append(0)
        else:
            counts = np.zeros((2, labels, labels))
            for age in range(2 * labels):
                counts[age // labels, x[-1 - age], y[-1 - age]] += 1
            payments.append(np.linalg.det(counts).prod() / math.factorial(labels) ** 2)
    return np.mean(payments)
