"""Power against the lift, and against the days."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from abm.reports.experiment.candidates import Candidate, candidates, has_winner
from abm.results import Cells, plots, style
from abm.results.blocks import Blocks, Picture, section


def _by_lift(ax: Axes, series: dict[str, list[Candidate]]) -> None:
    for index, options in enumerate(series.values()):
        look = style.line(index)
        if plan := options[0].plan:
            ax.plot(plan["lifts"], plan["powers"], **look)
        points = sorted(
            (max(o.facts["lifts"]), float(o.power.mean)) for o in options if has_winner(o.cell)
        )
        look["linestyle"] = "none" if plan else look["linestyle"]
        ax.plot(*np.reshape(points, (-1, 2)).T, marker="o", markersize=3.5, **look)
    ax.set(xlabel="True lift of the best variant", ylabel="Power", ylim=(-0.02, 1.02))
    ax.xaxis.set_major_formatter(style.percentage)


def _by_day(ax: Axes, options: Sequence[Candidate], real: bool) -> None:
    for index, option in enumerate(options):
        cell = option.cell
        counts = cell.final("shipped") - real * cell.final("false_winner")
        daily = np.bincount(cell.final("decided_round").astype(int), counts, cell.rounds + 1)
        ax.plot(daily.cumsum() / len(counts), drawstyle="steps-post", **style.line(index))
    for alpha in set() if real else {option.cell.setup["design"]["alpha"] for option in options}:
        ax.axhline(alpha / 2, color=style.GREY, lw=0.8, zorder=1)
    ax.set(xlabel="Day", ylabel="" if real else "Share with a false winner")


@section("experiment.power", overview=True)
def power(cells: Cells) -> Blocks:
    """Each design's chance of shipping a better variant."""
    options = candidates(cells)
    one_world, series = len({option.cell.world for option in options}) == 1, defaultdict(list)
    for option in options:
        series[option.name if one_world else option.cell.variant].append(option)
    swept = {key for cell in cells for key in cell.swept} - {"arms.lift"}
    if len(series) > plots.MOST_LINES or (swept and not one_world):
        return
    real, figure = any(map(has_winner, cells)), style.new_figure(3.0)
    by_lift = real and not options[0].facts["uncertain"]
    if not (by_lift or one_world):
        return
    axes = figure.subplots(1, by_lift + one_world, sharey=True, squeeze=False)[0]
    captions = []
    if by_lift:
        _by_lift(axes[0], series)
        captions.append(
            "Power against the lift: dots are simulated, and the curves of fixed and "
            "group-sequential tests are calculated for their planned days."
        )
    if one_world:
        _by_day(axes[-1], options, real)
        what = "a better variant" if real else "a variant, though none is better,"
        captions.append(f"The steps are the share of runs that have shipped {what} by each day.")
        captions += ["Grey marks half of alpha."] * (not real)
    axes[0].set_ylabel(axes[0].get_ylabel() or "Power")
    axes[0].yaxis.set_major_formatter(style.percentage)
    for index, name in enumerate(series):
        axes[0].plot([], label=name, **style.line(index))
    title = "Power" if real else "False winners"
    yield Picture("power", title, " ".join(captions), figure, ["arms.lift"] * by_lift)
