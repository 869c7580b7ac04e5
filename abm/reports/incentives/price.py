"""The price of incentives: how regret grows with the horizon, and what obedience costs."""

import numpy as np

from abm.results import Cell, Cells, plots
from abm.results.analysis import fit_exponent
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.cell import side_by_side
from abm.results.stats import Estimate, estimate, ratio, stacked
from abm.results.text import interval, listed, plus_minus


def _series(cells: Cells) -> list[tuple[str, list[Cell]]]:
    """The cells that differ in their horizon alone, where a power of it can be fitted."""
    return [
        (name, sorted(group, key=lambda cell: cell.rounds))
        for name, group in cells.series("rounds").items()
        if len(group) > 1
        and all(cell.mean("regret") > 0 and not cell.summary["regret"].is_range for cell in group)
    ][: plots.MOST_LINES]


def _exponent(group: list[Cell]) -> Estimate:
    horizons, regrets = np.array([cell.rounds for cell in group]), side_by_side(group, "regret").T
    widest = max(group, key=lambda cell: cell.sampling.count)
    mean_of = widest.estimate if len(regrets) == widest.replications else estimate
    return Estimate(*(np.round(each, 9) for each in fit_exponent(horizons, regrets, mean_of)))


@opening("incentives.growth")
def begin(cells: Cells) -> Opening:
    """The fitted exponents, if the horizon is swept."""
    fits = sorted((float(_exponent(group).mean), name) for name, group in _series(cells))
    if not fits:
        return Opening()
    powers = listed([f"{power:z.2f} for {name}" for power, name in fits], most=plots.MOST_LINES)
    answer = f"Regret grows about as T to the power {powers}. A power of 1 is linear growth."
    return Opening("How does regret grow with the horizon T?", "", answer, "growth")


@section("incentives.growth", overview=True)
def growth(cells: Cells) -> Blocks:
    """Regret against a swept horizon, with the fitted exponent."""
    if not (shown := _series(cells)):
        return
    axes = "Horizon T, in rounds", "Regret at the horizon"
    (figure, ax), rows = plots.chart(*axes, 3.8, xscale="log", yscale="log"), []
    for index, (name, group) in enumerate(shown):
        means = stacked(cell.summary["regret"] for cell in group)
        whole, late = _exponent(group), _exponent(group[-2:])
        horizons = [cell.rounds for cell in group]
        plots.band(ax, horizons, means, index, f"{name}: {whole.mean:z.2f}", marker="o")
        rows.append((name, plus_minus(whole), interval(whole), plus_minus(late)))
    caption = "Each point is a run of its own length. The legend gives the fitted exponent of T."
    if len({repr(group[0].setup["arms"]) for _, group in shown}) > 1:
        caption += " The lines do not all have the same arms, so compare slopes and not heights."
    yield Picture("growth", "How regret grows with the horizon", caption, figure, ["rounds"])
    caption = (
        "1 is linear growth, and 0 constant regret. Errors cover sampling noise only; where the "
        "last column differs from the fit, the growth is not yet a power law."
    )
    header = ("Variant", "Exponent ± s.e.", "95% interval", "Between the last two horizons")
    yield Table("", caption, header, rows)


def _setting(cell: Cell, planner: object) -> str:
    """A planner in a cell's world, and with its consumers' tastes, by which regret is counted."""
    tastes = map(cell.setup["consumer"].get, ("tastes", "tastes_known"))
    return repr([cell.world, planner, *tastes])


def _ratio(cell: Cell, base: Cell) -> Estimate:
    """By the delta method, with the first cell's allowance for its ensembles."""
    above, below = side_by_side([cell, base], "regret")
    return ratio(above, below, cell.estimate if len(above) == cell.replications else estimate)


@section("incentives.price", overview=True)
def price(cells: Cells) -> Blocks:
    """Each wrapped planner's regret over that of its inner planner with obedient consumers."""
    free = {
        _setting(cell, cell.setup["planner"]): cell
        for cell in cells
        if cell.setup["consumer"]["kind"] == "obedient" and cell.mean("regret") > 0
    }
    pairs = [
        (name, cell, base)
        for name, cell in cells.named()
        if (base := free.get(_setting(cell, cell.setup["planner"].get("inner"))))
    ]
    if not pairs:
        return
    names, ratios = zip(*((name, _ratio(cell, base)) for name, cell, base in pairs), strict=True)
    label = "Regret, relative to the inner planner's when all obey"
    figure = plots.interval_figure(names, {label: ratios}, guide=1)
    yield Picture("price", "The price of incentives", "Ratios with 95% intervals.", figure)
    rows = [
        (name, *(plus_minus(each.summary["regret"]) for each in both), plus_minus(times))
        for (name, *both), times in zip(pairs, ratios, strict=True)
    ]
    yield Table("", "", ("Variant", "Regret", "Inner planner's, all obeying", "Ratio"), rows)
