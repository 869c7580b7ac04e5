"""Every history of a few rounds on Bernoulli arms with Beta priors, one by one."""

import itertools
import math
from collections import defaultdict

import numpy as np
from scipy import stats


def counted(pulls, arms):
    counts = np.zeros((arms, 2))
    for arm, won in pulls:
        counts[arm, 1 - won] += 1
    return counts


def warm_starts(priors, warm):
    for wins in itertools.product(range(warm + 1), repeat=len(priors)):
        chance = math.prod(
            stats.betabinom.pmf(w, warm, *p) for w, p in zip(wins, priors, strict=True)
        )
        yield np.array([(w, warm - w) for w in wins]), (), chance


def play(
    priors, rule, rounds, *, warm=0, delay=0, batch=1, tastes=None, known=False, sees=0, obey=False
):
    """The expected worth to consumers, share followed, and each (round, taste, seen, told)'s gains.

    `rule(counts, shapes, offsets)` gives the chance of each recommendation."""
    priors, arms = np.array(priors, float), len(priors)
    tastes = [(share, np.array(offsets)) for share, offsets in tastes or [(1, [0] * arms)]]
    histories, worth, followed, gains = list(warm_starts(priors, warm)), 0.0, 0.0, {}
    for past in range(rounds):
        arrived, sums, cases = max(0, past // batch * batch - delay), defaultdict(float), []
        for free, pulls, chance in histories:
            counts, shapes = (
                free + counted(pulls[:arrived], arms),
                priors + free + counted(pulls, arms),
            )
            means, seen = shapes[:, 0] / shapes.sum(axis=1), tuple(a for a, _ in pulls[::-1][:sees])
            for taste, (share, offsets) in enumerate(tastes):
                for told, p in enumerate(rule(counts, counts + priors, offsets * known)):
                    if (weight := chance * share * p) > 0:
                        sums[taste, seen, told] += weight * np.append(means + offsets, 1)
                        cases.append((free, pulls, means, (taste, seen, told), weight))
        taken = {}
        for message, (*values, mass) in sums.items():
            told, values = message[2], np.array(values)
            gains[past + 1, *message] = (values[told] - values) / mass
            obeys = obey or gains[past + 1, *message].min() > -1e-9
            taken[message] = told if obeys else int(values.argmax())
            worth, followed = worth + values[taken[message]], followed + mass * obeys
        grown = defaultdict(float)
        for free, pulls, means, message, weight in cases:
            for won, p in enumerate((1 - means[taken[message]], means[taken[message]])):
                grown[tuple(free[:, 0]), (*pulls, (taken[message], won))] += weight * p
        histories = [(np.array([(w, warm - w) for w in f]), p, c) for (f, p), c in grown.items()]
    return worth, followed / rounds, gains


def best_worth(priors, tastes=None):
    """E max(μ + offset) on two arms, over the tastes."""
    worths = np.linspace(0, 2, 4001)
    return sum(
        share
        * np.trapezoid(
            1 - stats.beta.cdf(worths - a, *priors[0]) * stats.beta.cdf(worths - b, *priors[1]),
            worths,
        )
        for share, (a, b) in tastes or [(1, (0, 0))]
    )
