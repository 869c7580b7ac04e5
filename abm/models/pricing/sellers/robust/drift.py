"""A Gaussian belief about θ that widens again when the answers keep pointing one way.

It learns only from prices at its own median, where right and wrong answers alike should look like
coin flips. The drift test is the evolution path of Hansen and Ostermeier (2001), on answers.
"""

import math

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.models.pricing.sellers.elliptical import aim, parts, reshape
from abm.models.pricing.vectors import confine, dot

# The state's own first rows: a sale (+1) or a refusal (−1) at the mean, or nothing (0); a positive
# number where the spread may shrink; and how one-sided the answers have been, 0 for coin flips.
ANSWER, LOOSE, ALARM = range(3)

DOUBT = 0.12  # each answer is taken to be wrong with this probability
MOVE = (1 - 2 * DOUBT) * math.sqrt(2 / math.pi)  # the posterior mean's shift, in spreads
SHRINK = math.sqrt(1 - MOVE**2)  # and the posterior's spread, as a share of the prior's
MEMORY = 1.5  # the drift remembers this many answers for each dimension
WIDENING = 0.3  # the log volume gained for each unit of alarm
LOUDEST = 2.0  # the most alarm that counts
WIDEST = 0.5  # all directions widen together up to this share of the prior's size
RADIUS = 2.0  # of the ball that holds the mean; θ itself may lie on the unit sphere


@kernel
def _follow(drift: Floats, axis: Floats, answer: Floats, alarm: Floats) -> None:
    """Average the signed axes so that |drift|² has mean 1 for coin flips. `alarm` is the excess."""
    fading = 1 / (MEMORY * len(drift))
    gain = math.sqrt(fading * (2 - fading))
    for i in range(len(drift)):
        for r in range(len(answer)):
            drift[i, r] += gain * answer[r] * axis[i, r] - fading * abs(answer[r]) * drift[i, r]
    dot(drift, drift, alarm)
    for r in range(len(answer)):
        alarm[r] -= 1


@kernel
def _weigh(
    factor: Floats, reach: Floats, answer: Floats, alarm: Floats, loose: Floats, change: Floats
) -> None:
    """Shrink along the item where `loose` is positive, and widen where there is an alarm.

    Directions that no item probes never shrink, and may leave no room to widen all. The volume
    that is still owed then goes along the item alone, up to the prior's own spread.
    """
    d = len(reach)
    move, along, across = change[0], change[1], change[2]
    dot(factor, factor, across)
    dot(reach, reach, along)
    for r in range(len(answer)):
        owed = WIDENING * min(max(alarm[r], 0.0), LOUDEST) * abs(answer[r])
        everywhere = max(min(owed * (1 / d), 0.5 * log(WIDEST**2 / across[r])), 0.0)
        across[r] = exp(everywhere)
        move[r] = owed - d * everywhere
    for r in range(len(answer)):
        shrunk = across[r] * (SHRINK if loose[r] * abs(answer[r]) > 0 else 1.0)
        along[r] = max(shrunk, min(shrunk * exp(move[r]), 1 / math.sqrt(d * along[r])))
        move[r] = MOVE * answer[r]


@kernel
def absorb(state: Floats, d: int) -> None:
    """Take in the answers. The belief is N(centre, F F'), and the last d rows are the drift."""
    centre, axis, factor, _, spread, news = parts(state, d)
    reach, change = aim(factor, spread, axis), np.empty((3, len(spread)))
    _follow(news[-d:], axis, news[ANSWER], news[ALARM])
    _weigh(factor, reach, news[ANSWER], news[ALARM], news[LOOSE], change)
    reshape(centre, factor, axis, reach, change)
    confine(centre, RADIUS, change[0])
