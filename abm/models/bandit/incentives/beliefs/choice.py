"""A consumer's best response to each message, from means that may have margins of error."""

import math

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel


@kernel
def estimate(
    messages: Ints, means: Floats, arms: Floats, clarity: float, values: Floats, margins: Floats
) -> Floats:
    """Write each arm's expected mean given each message, and a margin of `clarity` standard errors.
    Return the messages' shares of the samples. `arms` has the prior means, and the widths of the
    means' ranges, which are 0 for an arm that no sample has tried.

    Over all messages an arm's expected mean is its prior mean, which serves as a control variate:
    a message that every sample hears, or an arm that none has tried, leaves no sampling noise. The
    margin has Bernstein's second term, for values that are too rare to have turned up.
    """
    size, counts, sums = len(messages), np.zeros(len(values)), np.empty((len(values), 2))
    for r in range(size):
        counts[np.uint32(messages[r])] += 1
    for a in range(len(means)):
        expected, width = arms[0, a], arms[1, a]
        sums[:] = 0
        for r in range(size if width else 0):
            heard, offset = np.uint32(messages[r]), means[a, r] - expected
            sums[heard, 0] += offset
            sums[heard, 1] += offset * offset
        total, squares = sums[:, 0].sum(), sums[:, 1].sum()
        for m in range(len(values)):
            count, others = max(counts[m], 1), max(size - counts[m], 1)
            inside, outside = sums[m, 0] / count, (total - sums[m, 0]) / others
            variance = max(sums[m, 1] / count - inside**2, 0) / count
            variance += max((squares - sums[m, 1]) / others - outside**2, 0) / others
            rest = 1 - counts[m] / size
            values[m, a] = expected + rest * (inside - outside)
            variance = rest**2 * variance + rest * (1 - rest) / size * (inside - outside) ** 2
            margins[m, a] = clarity * (math.sqrt(variance) + clarity / 3 * width / count)
    return counts / size


@kernel
def best_responses(
    heard: Floats,
    values: Floats,
    margins: Floats,
    allowed: Ints,
    tried: Array,
    tie: float,
    trusting: bool,
    responses: Ints,
) -> float:
    """Write the best of the `allowed` arms for each message that is heard. Return the share of
    consumers whose choice the margins leave unsettled.

    A tie goes to the recommended arm, and then to the lowest number. Among the arms that an
    unsettled choice leaves in the running, a `trusting` consumer prefers the recommended one, and
    then an untried one. A doubting one prefers a tried one, and then one that is not recommended.
    """
    unsettled = 0.0
    for m in range(len(heard)):
        if not heard[m]:
            continue
        told, floor, best, choice, rank = m % values.shape[1], -math.inf, -math.inf, 0, -1
        for a in allowed:
            floor = max(floor, values[m, a] - margins[m, a])
        for a in allowed:
            if values[m, a] + margins[m, a] >= floor - tie:
                own = 2 * (a == told) + (not tried[a]) if trusting else 2 * tried[a] + (a != told)
                if a == told and _lead(values[m], margins[m], allowed, a) >= -tie:
                    own = 4
                if own > rank or (own == rank and values[m, a] > best + tie):
                    choice, rank, best = a, own, values[m, a]
        responses[m] = choice
        if _lead(values[m], margins[m], allowed, choice) < -tie:
            unsettled += heard[m]
    return unsettled


@kernel
def _lead(values: Floats, margins: Floats, allowed: Ints, arm: int) -> float:
    """The least by which this arm beats every other."""
    most = -math.inf
    for a in allowed:
        most = most if a == arm else max(most, values[a] + margins[a])
    return float(values[arm] - margins[arm] - most)
