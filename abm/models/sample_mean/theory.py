"""How fast an average's tail falls.

>>> round(chernoff_rate(Normal(mean=5, sd=2), margin=1), 9)  # margin² / (2 sd²)
0.125
"""

import math

import numpy as np

from abm.core.distributions import Beta, Discrete, Distribution, Normal, Uniform


def _beta_integral(a: float, b: float, tilt: float) -> float:
    """ln ∫ x^(a−1) (1−x)^(b−1) exp(tilt x) dx but for a constant, on log odds around the peak."""
    from scipy.special import expit, log_expit, logsumexp

    z = np.linspace(-28, 28, 4001)
    peak = math.log(a / b) / 2 + math.asinh((a - b + tilt) / (2 * math.sqrt(a * b)))
    odds = peak + 1e-6 * np.sinh(z)
    logs = a * log_expit(odds) + b * log_expit(-odds) + tilt * expit(odds)
    return float(logsumexp(logs, b=np.cosh(z)))


def cumulant(draws: Distribution, tilt: float) -> float:
    """ln E exp(tilt × (draw - mean)), for a tilt above 0."""
    from scipy import special

    match draws:
        case Normal():
            return (tilt * draws.sd) ** 2 / 2
        case Uniform():
            width = tilt * (draws.high - draws.low)
            return width / 2 + math.log(-math.expm1(-width) / width)
        case Beta(a=a, b=b):
            return _beta_integral(a, b, tilt) - _beta_integral(a, b, 0) - tilt * draws.expectation()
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

    def loss(doublings: float) -> float:
        tilt = if_normal * 2**doublings
        return cumulant(draws, tilt) - tilt * margin

    if_normal = margin / draws.variance()
    found = optimize.minimize_scalar(loss, bounds=(-40, 20), options={"xatol": 1e-9})
    return max(0.0, -float(found.fun))
