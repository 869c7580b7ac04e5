"""What a test observed of each arm."""

import math
from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.observed.repeats import stratum_weights
from abm.core.observed.rows import Rows, members_of
from abm.core.observed.shrinkage import Observed, p_value


@dataclass(frozen=True, eq=False)
class ArmResults:
    """Each arm's mean, the variance of one observation, and the effective number of them.

    `binary` says that every observation is 0 or 1. Otherwise, if the rows are observations,
    `samples` has each arm's, sorted, and repeated by their weights if they have any.
    """

    names: list[str]
    counts: Floats
    means: Floats
    variances: Floats
    binary: bool
    samples: list[Floats] | None
    notes: list[str]
    skews: Floats  # 0 where the rows do not show them
    observed: Observed | None  # as shrinkage needs them; None if nothing varies


def summarise(rows: Rows, form: str, stratified: bool, notes: list[str]) -> ArmResults:
    """Pool the rows, which have the `form` counts, moments or observations."""
    weights, (counts, means, spreads) = None, rows.moments()
    if stratified:
        weights, note = stratum_weights(rows)
        total, means, spreads = rows.moments(weights)
        effective = total**2 / np.bincount(rows.arms, weights**2 * rows.counts)  # Kish's
        counts = np.maximum(effective.round(), 1)
    notes = [*notes, note] if stratified else notes + _split_note(rows.names, counts)
    variances, samples = spreads * counts / np.maximum(counts - 1, 1), None
    if form == "moments":  # rates, perhaps rounded, whose variance had either divisor
        coin = means * (1 - means)
        slack = coin * (0.01 + 1 / np.maximum(counts - 1, 1))
        binary = bool((abs(variances - coin) <= slack).all())
    else:
        binary = form == "counts" or bool(((rows.sums == 0) | (rows.sums == 1)).all())
    skews, kurtosis = np.zeros(len(counts)), 3.0
    if binary:
        means = means.clip(0, 1)
        variances = means * (1 - means)
        observed: Observed | None = Observed.of_rates(counts, means)
    elif form == "observations":
        least = 10**6 // len(counts)
        samples = [_sample(rows.sums, own, weights, least) for own in members_of(rows.arms)]
        means = np.array([math.fsum(each.tolist()) / len(each) for each in samples])
        spreads, cubes, fourths = np.array(list(map(_central_moments, samples, means))).T
        variances = spreads * counts / np.maximum(counts - 1, 1)
        scale = (np.average(spreads, weights=counts) or 1) ** 0.5
        kurtosis = float(np.average(fourths * (spreads / scale**2) ** 2, weights=counts))
        skews = cubes * ((counts - 1) / counts) ** 1.5
    if not binary:
        observed = Observed.of_means(counts, means, variances, kurtosis)
    return ArmResults(rows.names, counts, means, variances, binary, samples, notes, skews, observed)


def _central_moments(sample: Floats, mean: float) -> tuple[float, float, float]:
    """A sorted sample's mean squared deviation, skewness and kurtosis; zeros if it is constant."""
    if sample[0] == sample[-1] or not (spread := float(np.mean((sample - mean) ** 2))):
        return 0.0, 0.0, 0.0
    scores = (sample - mean) / math.sqrt(spread)
    squares = scores * scores
    return spread, float(np.mean(squares * scores)), float(np.mean(squares * squares))


def _sample(values: Floats, own: Array, weights: Floats | None, least: int) -> Floats:
    """An arm's observations in order, so that the luck of variants is alike."""
    if weights is None:
        return np.sort(values[own])
    own = own[np.argsort(values[own])]
    ends = np.cumsum(weights[own]) / weights[own].sum() * max(8 * len(own), min(least, 10**5))
    return np.repeat(values[own], np.diff(ends.round(), prepend=0).astype(int))


def _split_note(names: list[str], counts: Floats) -> list[str]:
    """The note, if any, that the arms' sizes are too unequal for an even split (p < 0.001)."""
    if p_value(counts.var() * len(counts) / counts.mean(), len(counts) - 1) >= 0.001:
        return []
    most, least = (f"{names[a][:40]!r} has {counts[a]:,.0f}" for a in np.argsort(counts)[[-1, 0]])
    return [
        f"The split is not even: {most} and {least} (p < 0.001). If it was meant to be, this is a "
        "sample ratio mismatch, and the arms' visitors may not be comparable."
    ]
