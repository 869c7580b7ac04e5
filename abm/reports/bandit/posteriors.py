"""The picture of the arms' posteriors narrowing as one replication goes on."""

import numpy as np
from scipy import special

from abm.core.arrays import Floats
from abm.core.distributions import Discrete, Distribution
from abm.core.words import counted
from abm.facts.bandit import BanditFacts
from abm.reports.bandit.arms import arm_names
from abm.results import Cells
from abm.results.blocks import Blocks, Picture, section
from abm.results.style import COLOURS, new_figure
from abm.results.text import shorten

_PANELS = 6
_GRID = 600
_THIN = 6  # one point in so many is drawn


def _log_likelihood(x: Floats, pulls: float, total: float, sd: float) -> Floats:
    if sd:
        return np.asarray(-pulls * ((x - total / max(pulls, 1)) / sd) ** 2 / 2)
    return np.asarray(special.xlogy(total, x) + special.xlog1py(pulls - total, -x))


def posterior(
    prior: Distribution | None, pulls: float, total: float, sd: float, window: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Points and the posterior's density at them or, for a discrete prior, its probabilities.

    Rewards are Bernoulli where `sd` is 0. The points crowd around the data, so a narrow peak is
    never missed, and reach past the window, so the density is that of the whole posterior.
    """
    if isinstance(prior, Discrete):
        x, probs = prior.atoms()
        return x, special.softmax(np.log(probs) + _log_likelihood(x, pulls, total, sd))
    levels = (np.arange(_GRID) + 0.5) / _GRID
    near = total / max(pulls, 1) + (sd or 0.5) / np.sqrt(max(pulls, 1)) * np.linspace(-6, 6, _GRID)
    wide = prior.quantile(levels) if prior else np.linspace(*window, 2) if sd else levels
    x = np.unique([*np.linspace(*window, _GRID), *near, *wide])
    x = x if sd else x[(x > 0) & (x < 1)]
    logs = _log_likelihood(x, pulls, total, sd) + (prior.frozen().logpdf(x) if prior else 0)
    density = np.exp(logs - logs.max())
    return x, density / np.trapezoid(density, x)


@section("bandit.posteriors")
def posteriors(cells: Cells) -> Blocks:
    """The posteriors in a typical replication of the best Thompson variant, if all obey."""
    sampling = cells.named(lambda c: c.traces and c.setup["planner"]["kind"] == "thompson")
    if not sampling or any(cell.setup["consumer"]["kind"] != "obedient" for cell in cells):
        return
    name, cell = min(sampling, key=lambda each: each[1].mean("regret"))
    problem, rounds = cell.read(BanditFacts)["problem"], cell.traces["round"]
    if problem["law"] == "deterministic":
        return
    gaps = np.ptp(cell.traces["means"][-1], axis=0)
    typical = int(np.argmax(gaps == np.sort(gaps)[len(gaps) // 2]))
    pulls, totals, truth = (cell.traces[key][..., typical] for key in ("pulls", "totals", "means"))
    arms = np.sort(np.argsort(-truth[-1], kind="stable")[: len(COLOURS)])
    tables = cell.setup["planner"].get("priors") or problem["priors"]
    tables = [tables] * problem["arms"] if isinstance(tables, dict) else tables
    if any(table["kind"] not in Distribution.kinds for table in tables or ()):
        return  # a prior of the user's own could only be drawn by running its code
    priors = {arm: Distribution.build(tables[arm]) if tables else None for arm in arms}
    sds = np.full(problem["arms"], problem["sd"], float)
    if problem["law"] == "bounded":  # no law is known, so the central limit theorem stands in
        sds = cell.read(BanditFacts)["arms"]["observed"]["sds"]
        sds = np.where(sds > 0, sds, (problem["high"] - problem["low"]) / 100)
    means = truth[-1, arms]
    noise = sds[arms].max() or np.sqrt(np.max(means * (1 - means))) or 0.5
    to_part = (noise / np.ptp(means)) ** 2 if np.ptp(means) else np.inf  # pulls of each arm
    first = min(cell.rounds / 10, 0.5 * len(truth[-1]) * to_part + len(arms))
    wanted = np.geomspace(max(1, min(first, cell.rounds)), cell.rounds, _PANELS)
    shown = np.unique(np.abs(np.log(rounds[:, None] / wanted)).argmin(axis=0))
    margin = max(np.ptp(means), noise / np.sqrt(cell.rounds / len(truth[-1])) * 8) * 1.5
    window = means.min() - margin, means.max() + margin
    window = window if sds.any() else (max(window[0], 0.0), min(window[1], 1.0))
    edge = (window[1] - window[0]) / 200

    figure = new_figure(3.9)
    axes = figure.subplots(2, _PANELS // 2, sharex=True).ravel()
    for ax, row in zip(axes, shown, strict=False):
        heights = [0.0]
        upright = ax.get_xaxis_transform()
        ax.vlines(truth[row, arms], 0, 1, colors=COLOURS, linestyles=":", lw=1, transform=upright)
        for arm, colour in zip(arms, COLOURS, strict=False):
            if priors[arm] or pulls[row, arm] or not sds[arm]:
                x, y = posterior(priors[arm], pulls[row, arm], totals[row, arm], sds[arm], window)
                if isinstance(priors[arm], Discrete):
                    ax.vlines(x, 0, y, color=colour, lw=3, alpha=0.6, transform=upright)
                    continue
                ax.fill_between(x[::_THIN], y[::_THIN], color=colour, alpha=0.2, lw=0)
                ax.plot(x[::_THIN], y[::_THIN], color=colour, lw=1.1)
                inside = (x > window[0] + edge) & (x < window[1] - edge)  # 0 and 1 may be poles
                heights.append(y[inside].max(initial=0))
        ax.set(title=f"After {counted(rounds[row], 'pull')}", yticks=[])
        ax.set_xlim(window[0] - 2 * edge, window[1] + 2 * edge)
        ax.set_ylim(0, 1.05 * max(heights) or 1)
        ax.grid(False)
    for ax in axes[len(shown) :]:
        ax.set_visible(False)
    axes[-2].set_xlabel("Mean reward")
    axes[0].set_ylabel("Posterior density")
    names = arm_names(cell)
    for arm, colour in zip(arms, COLOURS, strict=False):
        label = f"{shorten(names[arm], 85)} (n = {pulls[-1, arm]:,.0f})"
        axes[0].plot([], color=colour, lw=3, label=label)
    caption = (
        f"Replication {typical}{f' of {name}' * (name != 'default')}. Dotted lines are the true "
        "means, and n counts pulls. "
        + ("The priors are the scenario's." if tables else "The priors are flat.")
        + " The curves are normal approximations." * (problem["law"] == "bounded")
        + f" These are the best {len(arms)} of {len(names):,} arms." * (len(arms) < len(names))
    )
    yield Picture("posteriors", "The arms' posteriors narrow", caption, figure)
