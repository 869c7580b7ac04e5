"""Differences between planners that were evaluated on the same log."""

import itertools
import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import special

from abm.core.arrays import Floats
from abm.evaluation.estimates import Evaluated, freedom, skew_of, typical_skew
from abm.evaluation.log import Log
from abm.results.stats import reach

COLUMNS = ["planner", "less", "difference", "stderr", "ci_low", "ci_high", "p_value"]


def differences(
    log: Log, found: Mapping[str, Evaluated], resample: Callable[[Floats], Floats]
) -> pd.DataFrame:
    """Every pair of planners, with the higher one first, allowing for the rows that both rest on.

    For rewards of 0 or 1, the interval joins the two planners' own by the method of variance
    estimates recovery (Newcombe, 1998). For others it is Student's, stretched for skew. `resample`
    gives the sum of some terms, one for each row or visitor, over each of the resampled logs.
    """
    ranked = sorted(
        (name for name, each in found.items() if not math.isnan(each.value.ci_low)),
        key=lambda name: -found[name].value.value,
    )
    passes = {name: found[name].resampled for name in ranked}
    if any(each is not None for each in passes.values()):
        passes |= {n: resample(x) for n in ranked if (x := found[n].influence) is not None}
    rows = []
    for first, second in itertools.combinations(ranked, 2):
        (a, ours, *_), (b, theirs, *_) = found[first], found[second]
        visitors = min(found[first].visitors, found[second].visitors)
        if ours is None or theirs is None:
            together = _correlation(passes[first], passes[second])
        else:  # errors that were raised to the log's own are not known to be shared
            together = float(ours @ theirs) / (a.stderr * b.stderr or math.inf)
        gap, stderr = a.value - b.value, _apart(a.stderr, b.stderr, together)
        if log.binary:
            below = _apart(a.value - a.ci_low, b.ci_high - b.value, together)
            above = _apart(a.ci_high - a.value, b.value - b.ci_low, together)
        else:
            size = min(a.effective_sample_size, b.effective_sample_size)
            if ours is None or theirs is None:  # the noisier of the two sets the skew
                excess = (a.stderr**3 - b.stderr**3) / (stderr**3 or math.inf)
                skew = typical_skew(log.residuals, size) * min(max(excess, -1), 1)
            else:
                skew = skew_of(ours - theirs)
            sides = reach(np.clip(skew, -1, 1), freedom(size, visitors))
            below, above = (float(side) * stderr for side in sides)
        p_value = 2 * special.stdtr(freedom(visitors), -gap / stderr) if stderr else math.nan
        rows.append((first, second, gap, stderr, gap - below, gap + above, p_value))
    return pd.DataFrame(rows, columns=COLUMNS)


def _apart(one: float, other: float, correlation: float) -> float:
    return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))


def _correlation(one: Floats | None, other: Floats | None) -> float:
    """Two planners' correlation over the resampled logs, less one standard error for safety."""
    pair = np.array([one, other], float)
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    if pair.shape[1] < 5 or not np.ptp(pair, axis=1).all():
        return 0.0
    fisher = math.atanh(np.clip(np.corrcoef(pair)[0, 1], -0.999999, 0.999999))
    return math.tanh(fisher - 1 / math.sqrt(pair.shape[1] - 3))
