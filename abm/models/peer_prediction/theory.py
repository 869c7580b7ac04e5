"""The game among raters who each keep to one strategy.

A profile has a strategy for each rater: a matrix (row = signal, column = report), or for a pure
one the list of its reports. Payments are for one paid round, in the long run. With an
`effort_cost`, any strategy that depends on the signal costs that much.

>>> paid = mechanism_for([[0.4, 0.1], [0.1, 0.4]], "correlated_agreement")
>>> expected_payment(paid, [[0, 1], [0, 1]]).round(3).tolist()
[0.3, 0.3]
>>> best_responses(paid, [[0, 1], [1, 0]], rater=0)
[[1, 0]]
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.parts import plain
from abm.models.peer_prediction.mechanisms import Mechanism
from abm.models.peer_prediction.signals import Signals
from abm.models.peer_prediction.strategies import pure_strategies

MOST_PROFILES = 100_000
_CHUNK = 2**18  # numbers in the profiles that are worked on together


def mechanism_for(
    signals: Any, mechanism: Any = "correlated_agreement", raters: int | None = None
) -> Mechanism:
    """A mechanism fitted to signals, which the other functions take.

    Both are given as in a scenario; the signals may also be a bare joint matrix.
    """
    named = isinstance(signals, Mapping | Signals)
    source = Signals.build(signals if named else {"kind": "joint", "matrix": plain(signals)})
    if raters is not None and raters < 2:
        raise InputError("give at least 2", "raters")
    fitted = Mechanism.build(mechanism)
    fitted.fit(source.fit(raters or source.raters()), source.with_truth)
    if not fitted.has_theory():
        cause = "a mechanism of your own has a theory only for two raters"
        raise InputError(f"{cause}, and without observe, rng or random", "mechanism")
    return fitted


def _matrices(mechanism: Mechanism, profile: Any) -> Floats:
    identity, strategies = np.eye(mechanism.labels), [np.asarray(each) for each in profile]
    matrices = [x[:, None] == np.arange(len(identity)) if x.ndim == 1 else x for x in strategies]
    if len(matrices) != mechanism.raters or not all(
        each.shape == identity.shape and each.min() >= 0 and np.allclose(each.sum(axis=1), 1)
        for each in matrices
    ):
        each = f"{len(identity)} reports, or a square matrix of chances whose rows sum to 1"
        raise InputError(f"give each of {mechanism.raters} raters a list of {each}", "profile")
    return np.array(matrices, float)


def truth(mechanism: Mechanism) -> Floats:
    """The profile in which everyone reports her signal."""
    return np.tile(np.eye(mechanism.labels), (mechanism.raters, 1, 1))


def tolerance(mechanism: Mechanism) -> float:
    """The difference below which two expected payments count as equal."""
    honest = truth(mechanism)
    return 1e-9 * float(abs(mechanism.expected(honest, mechanism.best_reply(honest))).max())


def expected_payment(mechanism: Mechanism, profile: ArrayLike) -> Floats:
    """What each rater earns."""
    matrices = _matrices(mechanism, profile)
    return mechanism.expected(matrices, matrices)


def best_responses(mechanism: Mechanism, profile: ArrayLike, rater: int) -> list[list[int]]:
    """The pure strategies that pay this rater most, if the others keep to the profile."""
    _refuse_many(mechanism.labels**mechanism.labels, "strategies")
    matrices, options = _matrices(mechanism, profile), pure_strategies(mechanism.labels)
    own = np.eye(mechanism.labels)[options][:, None]
    payments = mechanism.expected(matrices, own)[:, rater]
    return list(options[payments >= payments.max() - tolerance(mechanism)].tolist())


def temptation(mechanism: Mechanism, profile: ArrayLike, effort_cost: float = 0) -> Floats:
    """What each rater could gain by changing her strategy alone. An equilibrium has all 0."""
    return _examine(mechanism, _matrices(mechanism, profile), tolerance(mechanism), effort_cost)[1]


def fixed_reports(mechanism: Mechanism, profiles: Floats) -> Floats:
    """What each rater would earn by always making each report, as (report, ..., rater)."""
    rows = np.eye(mechanism.labels)
    return np.array([mechanism.expected(profiles, 0 * profiles + row) for row in rows])


def _examine(
    mechanism: Mechanism, profiles: Floats, equal: float, cost: float
) -> tuple[Floats, Floats]:
    if not cost >= 0:
        raise InputError("should be greater than or equal to 0", "effort_cost")
    payments = mechanism.expected(profiles, profiles)
    best = mechanism.expected(profiles, mechanism.best_reply(profiles)) - cost
    if cost:
        best = np.maximum(best, fixed_reports(mechanism, profiles).max(axis=0))
        best += cost * np.ptp(profiles, axis=-2).any(axis=-1)
    gains = best - payments
    return np.where(abs(payments) > equal, payments, 0.0), np.where(gains > equal, gains, 0.0)


def equilibria_among(
    mechanism: Mechanism, candidates: Array, effort_cost: float = 0
) -> tuple[Array, Floats]:
    """The equilibria among pure profiles, as (profile, rater, signal), with their mean payments.

    The best paid come first.
    """
    identity, equal = np.eye(mechanism.labels), tolerance(mechanism)
    chunks = np.array_split(candidates, math.ceil(candidates.size * len(identity) / _CHUNK))
    examined = [_examine(mechanism, identity[chunk], equal, effort_cost) for chunk in chunks]
    payments, gains = map(np.concatenate, zip(*examined, strict=True))
    stable = ~gains.any(axis=1)
    means = payments[stable].mean(axis=1)
    order = np.argsort(-means, kind="stable")
    return candidates[stable][order], means[order]


def pure_equilibria(
    mechanism: Mechanism, alike: bool = False, effort_cost: float = 0
) -> tuple[Array, Floats]:
    """Every pure equilibrium or, with `alike`, those in which all raters play one strategy."""
    free = 1 if alike else mechanism.raters
    _refuse_many(mechanism.labels ** (mechanism.labels * free), "profiles")
    options = pure_strategies(mechanism.labels)
    picks = np.indices([len(options)] * free).reshape(free, -1).T
    profiles = options[picks].repeat(mechanism.raters // free, axis=1)
    return equilibria_among(mechanism, profiles, effort_cost)


def _refuse_many(count: int, things: str) -> None:
    if count > MOST_PROFILES:
        fix = "use fewer labels or raters"
        raise InputError(f"there are over {MOST_PROFILES:,} pure {things}, the limit; {fix}")


def positively_correlated(joint: ArrayLike) -> bool:
    """Feng, Yu and Chen's assumption: every way to agree is likelier than every way to disagree."""
    cells = np.asarray(joint, float)
    return bool(cells.diagonal().min() > cells[~np.eye(len(cells), dtype=bool)].max() + 1e-12)


def truth_is_equilibrium(mechanism: Mechanism, effort_cost: float = 0) -> bool:
    """Whether no rater gains by lying, or by not looking, while the others tell the truth."""
    return not temptation(mechanism, truth(mechanism), effort_cost).any()


def highest_effort_cost(mechanism: Mechanism) -> float:
    """The highest cost at which it is an equilibrium for all to look and tell the truth.

    It is the least that any rater would lose by making her best fixed report instead. It is NaN
    if lying pays even where looking is free.

    >>> round(highest_effort_cost(mechanism_for([[0.4, 0.1], [0.1, 0.4]], "peer_truth_serum")), 9)
    0.6
    """
    if not truth_is_equilibrium(mechanism):
        return math.nan
    honest = truth(mechanism)
    loss = (mechanism.expected(honest, honest) - fixed_reports(mechanism, honest).max(axis=0)).min()
    return float(loss) if loss > tolerance(mechanism) else 0.0


class Price(NamedTuple):
    """What buys effort: a factor on the payments, and then a truthful rater's mean `payment`.

    `never_negative` is that payment if all are shifted so that the lowest possible one is 0.
    """

    scale: float
    payment: float
    never_negative: float


def least_payment(mechanism: Mechanism, effort_cost: float) -> Price:
    """The least multiple of the payments that makes effort an equilibrium, or infinity."""
    if not effort_cost > 0:
        raise InputError("should be greater than 0", "effort_cost")
    if not (highest := highest_effort_cost(mechanism)) > 0:
        return Price(math.inf, math.inf, math.inf)
    scale = effort_cost / highest
    honest = float(expected_payment(mechanism, truth(mechanism)).mean())
    return Price(scale, scale * honest, scale * (honest - mechanism.low))


def truth_is_best_paid(mechanism: Mechanism) -> bool:
    """Whether truth-telling is an equilibrium, and no pure equilibrium pays more on average."""
    honest = expected_payment(mechanism, truth(mechanism)).mean() + tolerance(mechanism)
    return truth_is_equilibrium(mechanism) and bool(pure_equilibria(mechanism)[1][0] <= honest)
