"""A bound for a z-test that may be watched all the time."""

import math

from abm.core.compiled import formula
from abm.core.elementary import log


@formula
def always_valid_bound(variance: float, effect: float, alpha: float) -> float:
    """The |z| that an estimate with this variance ever reaches by chance in `alpha` of all runs.

    This is Robbins's (1970) normal mixture, the mSPRT of Johari, Pekelis and Walsh (2015), with
    differences drawn from N(0, `effect`²). So it is quickest for a true difference of about
    `effect`, and valid for any. With an estimated variance, it holds as the sample grows.
    """
    gain = effect * effect / max(variance, 1e-30 * effect * effect)
    return math.sqrt((1 + 1 / gain) * log((1 + gain) / (alpha * alpha)))
