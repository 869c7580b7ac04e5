"""Rows that repeat an arm: running totals, and periods in which the split differed.

Adding such rows up would give a wrong answer, so they are a question unless a key explains them.
"""

import json
import re
from dataclasses import replace

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.observed.rows import Rows, combined, members_of, occurrences
from abm.core.observed.shrinkage import p_value
from abm.core.tables import Column

_DIP = 0.02  # the share by which a running total may fall when a platform corrects its data
_MOST_SEGMENTS = 12


def _growth(rows: Rows) -> Floats:
    """The two things that a running total never loses, as (row, 2): observations, and squares."""
    raw = rows.squares + rows.centre * (2 * rows.sums - rows.centre * rows.counts)
    return np.column_stack([rows.counts, raw])


def ask_about_running_totals(rows: Rows, columns: list[Column]) -> None:
    """Ask if the repeated rows could be snapshots of running totals.

    They could if they grow in some order, or in the file's with a few corrections, or in each of
    several segments whose rows take turns or come in blocks. They could not if they shrink in time.
    """
    series = [each for each in members_of(rows.arms) if len(each) > 1]
    growth = _growth(rows)

    def grows(orders: list[Array], slack: float, rising: float = 0.3) -> bool:
        """Whether rows grow along the last axis, with at most `slack` falls for each rise.

        The number of observations must rise in over the share `rising` of the steps.
        """
        later, earlier = (
            growth[np.concatenate([each[..., part].ravel() for each in orders])]
            for part in (slice(1, None), slice(-1))
        )
        up, kept = later > earlier * (1 + 1e-9), (later >= earlier * (1 - 1e-9)).all(axis=1)
        if not up.any():
            return bool(kept.all())
        return bool(up[:, 0].mean() > rising and (~kept).sum() <= slack * up[:, 1].sum())

    layouts = [(series, 0.2)]
    for count in range(2, _MOST_SEGMENTS + 1):
        if all(len(each) % count == 0 and len(each) > count for each in series):
            layouts.append(([each.reshape(count, -1) for each in series], 0.05))
            layouts.append(([each.reshape(-1, count).T for each in series], 0.05))
    either_way = (([x[..., ::way] for x in xs], slack) for xs, slack in layouts for way in (1, -1))
    by_size = [each[np.lexsort(growth[each].T[::-1])] for each in series]
    named = any(re.search("cumul|running|to.date|^cum[_ ]", str(name), re.I) for name in columns)
    growing = grows(by_size, 0.03, rising=0.5) or any(grows(*each) for each in either_way)
    if named or (growing and not _shrinks(rows, series, growth)):
        name = rows.names[rows.arms[series[0][0]]]
        cause = f"the rows of arm {name!r} may be running totals, which must not be added up"
        fix = "set cumulative = true if they are, or false if each has its own visitors"
        raise InputError(f"{rows.cite(series[0])}: {cause}; {fix}", "cumulative")


def _shrinks(rows: Rows, series: list[Array], growth: Floats) -> bool:
    """Whether the arms have one row at each time, and half of these have less than the last."""
    if rows.times is None:
        return False
    when = rows.times[rows.places]
    ordered = [each[np.argsort(when[each])] for each in series]
    earlier, later = (np.concatenate([x[part] for x in ordered]) for part in np.s_[:-1, 1:])
    falls = (growth[later] < (1 - _DIP) * growth[earlier]).any(axis=1)
    return bool((when[later] > when[earlier]).all() and falls.mean() >= 0.5)


def increments(rows: Rows) -> Rows:
    """Running totals as what each snapshot adds to the one before. They sum to the latest."""
    growth, before = _growth(rows), np.full(len(rows.arms), -1)
    dated = _is_dated(rows)
    for each in members_of(rows.arms):
        orders = [each, each[::-1], *[each[np.lexsort(growth[each].T[::-1])]] * dated]
        orders = [x for x in orders if tuple(growth[x[0]]) <= tuple(growth[x[-1]])]
        order = next((x for x in orders if _is_one_series(growth[x])), None)
        if order is None:
            cause = f"arm {rows.names[rows.arms[each[0]]]!r} is not one series of running totals"
            fix = "put its rows in time order, and pick one metric or segment with where"
            raise InputError(f"{rows.cite(each)}: {cause}; {fix}", "cumulative")
        before[order[1:]] = order[:-1]
    counts, sums, squares = (
        x - np.append(x, 0)[before] for x in (rows.counts, rows.sums, rows.squares)
    )
    return replace(rows, counts=counts, sums=sums, squares=squares)


def _is_dated(rows: Rows) -> bool:
    """Whether some column tells each of an arm's rows from its others."""
    return any(combined(rows.arms, x).max() + 1 == len(rows.arms) for x in rows.strata.values())


def _is_one_series(growth: Floats) -> bool:
    return bool((growth >= (1 - _DIP) * np.maximum.accumulate(growth) - 1e-9).all())


def ask_about_split(rows: Rows, observations: bool) -> None:
    """Ask if adding up the rows would confound the arms with periods or segments."""
    groupings: dict[Column | None, Array] = dict(rows.strata.items())
    known = observations or _is_dated(rows)
    if not known and _is_regular(rows.arms, len(rows.names)):
        known, groupings[None] = True, occurrences(rows.arms)
    for column, periods in groupings.items():
        if (extremes := _confounded(rows, periods)) is not None:
            cause = "the split between the arms changed, and so did the results"
            raise _question(rows, np.flatnonzero(np.isin(periods, extremes)), cause, column)
    if not known and _rows_differ(rows):
        cause = "an arm's results differ between its rows, which the other arms' rows do not match"
        raise _question(rows, np.flatnonzero(np.bincount(rows.arms)[rows.arms] > 1), cause, None)


def _is_regular(arms: Array, count: int) -> bool:
    """Whether the arms take turns, or come in blocks of one size, so that their rows pair off."""
    steps, each = np.arange(len(arms)), len(arms) // count
    return not len(arms) % count and any((arms == x).all() for x in (steps % count, steps // each))


def _question(rows: Rows, indices: Array, cause: str, column: Column | None) -> InputError:
    named = json.dumps(column or "COLUMN", ensure_ascii=False)
    fix = f"set strata = {named} to compare the arms within each period or segment"
    harm = "so adding the rows up could reverse the answer"
    message = f"{rows.cite(indices)}: {cause}, {harm}; {fix}, or strata = [] to add them up"
    return InputError(message, "strata")


def _rows_differ(rows: Rows) -> bool:
    counts, means, spreads = rows.moments()
    filled = rows.counts > 0
    residuals = (rows.sums - rows.counts * means[rows.arms])[filled]
    statistic = (residuals**2 / rows.counts[filled]).sum() / (np.average(spreads, 0, counts) or 1)
    return len(counts) > 1 and p_value(statistic, filled.sum() - len(counts)) < 0.001


def _confounded(rows: Rows, periods: Array) -> Array | None:
    """The periods in which some arm's share was lowest and highest, if pooling them does harm.

    It does if the share changed by more than chance (p < 0.001), if within the arms the results
    follow that share (|z| > 2), and if this moves a comparison by a quarter of its standard error.
    """
    counts, means, spreads = rows.moments()
    variance, sizes = np.average(spreads, 0, counts), np.maximum(rows.counts, 0)
    residuals, traffic = rows.sums - rows.counts * means[rows.arms], np.bincount(periods, sizes)
    filled = np.flatnonzero(traffic)
    for arm in np.argsort(-counts)[:20] if len(counts) > 1 else ():
        own, usual = np.bincount(periods, sizes * (rows.arms == arm)), counts[arm] / counts.sum()
        shares = own / np.where(traffic, traffic, 1)
        statistic = traffic @ (shares - usual) ** 2 / (usual * (1 - usual))
        if p_value(statistic, len(filled) - 1) > 0.001:
            continue
        met = np.bincount(rows.arms, sizes * shares[periods]) / np.bincount(rows.arms, sizes)
        deviations = shares[periods] - met[rows.arms]
        score, information = deviations @ residuals, sizes @ deviations**2
        if information > 1e-9 and score**2 > 4 * variance * information:
            bias = score / information * (met - met[arm])
            if (abs(bias) > np.sqrt(variance * (1 / counts + 1 / counts[arm])) / 4).any():
                return filled[[shares[filled].argmin(), shares[filled].argmax()]]
    return None


def stratum_weights(rows: Rows) -> tuple[Floats, str]:
    """Weights that give each arm the whole test's mix of strata, and a note that says so.

    This is direct standardisation. A stratum that lacks some arm compares nothing, and gets 0.
    """
    strata = combined(*rows.strata.values())
    cells = combined(strata, rows.arms)
    own, traffic = np.bincount(cells, rows.counts)[cells], np.bincount(strata, rows.counts)
    present = np.bincount(strata, (own > 0) / np.bincount(cells)[cells])
    whole = present > len(rows.names) - 0.5
    names = " and ".join(map(repr, rows.strata))
    if not whole.any():
        fix = "use coarser strata, or pick arms that ran together with where"
        raise InputError(f"no value of {names} has every arm; {fix}", "strata")
    weights = (traffic * whole)[strata] / np.where(own > 0, own, 1)
    note = f"The arms are compared within each value of {names}, weighted by its share of traffic."
    if not whole.all():
        share = traffic[~whole].sum() / traffic.sum()
        note += f" Those that lack an arm, with {share:.1%} of the traffic, were left out."
    return weights, note
