"""The law of large numbers, the central limit theorem and the Chernoff bound."""

import math

import numpy as np
from scipy import special

from abm.facts.sample_mean import SampleMeanFacts
from abm.results import Cells, plots, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, opening, section
from abm.results.stats import Estimate
from abm.results.text import listed

_MOST_PATHS = 20_000  # replications behind the band of averages


@opening("sample_mean")
def begin(cells: Cells) -> Opening:
    """How often the average is in the tail, beside the bound."""
    bounds = [math.exp(-cell.read(SampleMeanFacts)["rate"] * cell.rounds) for cell in cells]
    return Opening(
        "How often does an average stray far above its mean?",
        f"Each replication averages {cells.setting('rounds')} independent "
        f"{cells.setting('draws.kind')} draws, and the tail begins {cells.setting('margin')} "
        "above their mean.",
        f"{compared(cells, 'tail', 'chance of an average in the tail')} The Chernoff bound on it "
        f"is {listed([f'{100 * bound:.3g}%' for bound in sorted(bounds)], 'or')}.",
        figure="chernoff",
    )


@section("sample_mean.large_numbers")
def large_numbers(cells: Cells) -> Blocks:
    """The averages close in on the mean."""
    cell, (rounds, _), blocks = cells[0], cells[0].curve("average"), []
    for span, block in cell.blocks(["average"]):
        blocks.append(block["average"][: max(0, _MOST_PATHS - span.start)])
        if span.stop >= _MOST_PATHS:
            break
    averages = np.vstack(blocks)
    low, high = np.quantile(averages, [0.025, 0.975], axis=0)
    facts = cell.read(SampleMeanFacts)
    mean, reach = facts["mean"], special.ndtri(0.975) * facts["sd"] / np.sqrt(rounds)
    figure, ax = plots.chart("Draws, n", "Average of the draws", xscale="log")
    ax.fill_between(rounds, low, high, color=style.COLOURS[0], alpha=0.2, lw=0, label="middle 95%")
    ax.plot(rounds, averages[:3].T, color=style.COLOURS[0], lw=0.8, label="single replications")
    ax.axhline(mean, color=style.INK, lw=1, label="mean")
    for side in mean - reach, mean + reach:
        ax.plot(rounds, side, "--", color=style.GREY, lw=1, label="mean ± 1.96 sd / √n")
    caption = "Each replication's average closes in on the mean, at the rate 1 / √n."
    yield Picture("large-numbers", "The law of large numbers", caption, figure)


@section("sample_mean.central_limit")
def central_limit(cells: Cells) -> Blocks:
    """The last round's standardised averages, against the normal law."""
    figure, ax = plots.chart("z = √n (average − mean) / sd", "Share at or below z")
    values, z = np.sort(cells[0].final("standardised")), np.linspace(-4, 4, 801)
    shares = np.searchsorted(values, z, side="right") / len(values)
    ax.step(z, shares, where="post", label=f"n = {cells[0].rounds:,}", **style.line(0))
    ax.plot(z, special.ndtr(z), "--", color=style.INK, lw=1, label="standard normal")
    caption = "Whatever the draws, their standardised average tends to the standard normal."
    yield Picture("central-limit", "The central limit theorem", caption, figure)


@section("sample_mean.chernoff")
def chernoff(cells: Cells) -> Blocks:
    """How often the average is far above the mean, against the bound."""
    figure, ax = plots.chart("Draws, n", "P(average ≥ mean + margin)")
    for index, (name, cell, facts) in enumerate(cells.having(SampleMeanFacts)):
        (rounds, tail), colour = cell.curve("tail"), style.colour(index)
        seen = Estimate(*(np.where(tail.mean > 0, each, math.nan) for each in tail))
        plots.band(ax, rounds, seen, index, name, linestyle="-")
        n = np.linspace(1, cell.rounds, 200)
        ax.plot(n, np.exp(-facts["rate"] * n), "--", color=colour, lw=1)
        z = cell.setup["margin"] * np.sqrt(n) / facts["sd"]
        ax.plot(n, special.ndtr(-z), ":", color=colour, lw=1.2)
    ax.set(ylim=(0.3 / max(cell.replications for cell in cells), 1.2), yscale="log")
    ax.set_xlim(left=0)
    ax.plot([], "--", color=style.GREY, lw=1, label="Chernoff bound")
    ax.plot([], ":", color=style.GREY, lw=1, label="normal approximation")
    caption = (
        "The bound exp(−n f) holds for every n, and has the tail's true rate of decay; the normal "
        "approximation is no bound. Bands are 95% intervals, and a tail never seen is not drawn."
    )
    yield Picture("chernoff", "The Chernoff bound", caption, figure)
