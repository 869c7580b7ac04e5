"""How fast an average's tail falls.

>>> round(chernoff_rate(Normal(mean=5, sd=2), margin=1), 9)  # margin² / (2 sd²)
0.125
"""

import math

import numpy as np

from abm.core.distributions import Beta, Discrete, Distribution, Normal, Uniform

_MOST_TERMS = 10**6


def standard_deviation(draws: Distribution) -> float:
    """That of a single draw."""
    if isinstance(draws, Discrete):
        values, probs = draws.atoms()
        return math.sqrt(math.fsum(probs * (values - draws.expectation()) ** 2))
    return float(draws.frozen().std())


def cumulant(draws: Distribution, tilt: float) -> float:
    """ln E exp(tilt × (draw - mean)), for a tilt above 0. It is infinite where it overflows."""
    from scipy import special

    match draws:
        case Normal():
            return (tilt * draws.sd) ** 2 / 2
        case Uniform():
            width = tilt * (draws.high - draws.low)
            return width / 2 + math.log(-math.expm1(-width) / width)
        case Beta():
            if tilt > _MOST_TERMS:
                return math.inf
            k = np.arange(tilt + 10 * math.sqrt(tilt) + 30)  # Kummer's series, in logarithms
            terms = np.log(tilt * (draws.a + k) / ((draws.a + draws.b + k) * (k + 1))).cumsum()
            return float(np.logaddexp(0, special.logsumexp(terms))) - tilt * draws.expectation()
        case Discrete():
            values, probs = draws.atoms()
            return float(special.logsumexp(tilt * (values - draws.expectation()), b=probs))
    raise NotImplementedError(draws.kind)


def chernoff_rate(draws: Distribution, margin: float) -> float:
    """The rate f for which P(an average of n is at least `margin` above the mean) <= exp(-n f).

    It is the greatest value of tilt × margin - cumulant(tilt). Any tilt gives a true bound, so an
    imperfect search can only loosen it.
    """
    from scipy import optimize

    def loss(tilt: float) -> float:
        return cumulant(draws, tilt) - tilt * margin

    tilts = margin / standard_deviation(draws) ** 2 * 2.0 ** np.arange(-40, 21)
    losses = np.array([loss(tilt) for tilt in tilts])
    best = int(np.argmin(losses))
    near = tilts[max(0, best - 1) : best + 2][np.isfinite(losses[max(0, best - 1) : best + 2])]
    if len(near) < 2:
        return max(0.0, -float(losses[best]))
    close = {"xatol": 1e-9 * near[0]}
    found = optimize.minimize_scalar(loss, bounds=(near[0], near[-1]), options=close)
    return max(0.0, -float(min(found.fun, losses[best])))
