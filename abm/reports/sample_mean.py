"""The law of large numbers, the central limit theorem and the Chernoff bound."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from abm.facts.sample_mean import SampleMeanFacts
from abm.results import plots
from abm.results.answers import compared, listed, setting
from abm.results.blocks import Block, Opening, Picture, opening, section
from abm.results.cell import Cell
from abm.results.stats import Estimate
from abm.results.style import COLOURS, GREY, INK, legend, line, new_figure
from abm.results.text import cell_names

_MOST_PATHS = 20_000  # replications behind the band of averages


@opening("sample_mean")
def begin(cells: Sequence[Cell]) -> Opening:
    """How often the average is in the tail, beside the bound."""
    bounds = [math.exp(-cell.read(SampleMeanFacts)["rate"] * cell.rounds) for cell in cells]
    return Opening(
        "How often does an average stray far above its mean?",
        f"Each replication averages {setting(cells, 'rounds')} independent "
        f"{setting(cells, 'draws.kind')} draws, and the tail begins {setting(cells, 'margin')} "
        "above their mean.",
        f"{compared(cells, 'tail', 'chance of an average in the tail')} The Chernoff bound on it "
        f"is {listed([f'{100 * bound:.3g}%' for bound in sorted(bounds)], 'or')}.",
        figure="chernoff",
    )


@section("sample_mean.large_numbers")
def large_numbers(cells: Sequence[Cell]) -> Iterator[Block]:
    """The averages close in on the mean."""
    cell, figure = cells[0], new_figure()
    ax, (rounds, _), blocks = figure.subplots(), cell.curve("average"), []
    for span, block in cell.blocks(["average"]):
        blocks.append(block["average"][: max(0, _MOST_PATHS - span.start)])
        if span.stop >= _MOST_PATHS:
            break
    averages = np.vstack(blocks)
    low, high = np.quantile(averages, [0.025, 0.975], axis=0)
    facts = cell.read(SampleMeanFacts)
    mean, reach = facts["mean"], special.ndtri(0.975) * facts["sd"] / np.sqrt(rounds)
    handles = [
        ax.fill_between(rounds, low, high, color=COLOURS[0], alpha=0.2, lw=0),
        ax.plot(rounds, averages[:3].T, color=COLOURS[0], lw=0.8)[0],
        ax.axhline(mean, color=INK, lw=1),
        ax.plot(rounds, np.transpose([mean - reach, mean + reach]), "--", color=GREY, lw=1)[0],
    ]
    ax.set(xlabel="Draws, n", ylabel="Average of the draws", xscale="log")
    legend(ax, handles, ["middle 95%", "single replications", "mean", "mean ± 1.96 sd / √n"])
    caption = "Each replication's average closes in on the mean, at the rate 1 / √n."
    yield Picture("large-numbers", "The law of large numbers", caption, figure)


@section("sample_mean.central_limit")
def central_limit(cells: Sequence[Cell]) -> Iterator[Block]:
    """The last round's standardised averages, against the normal law."""
    values, figure = np.sort(cells[0].final("standardised")), new_figure()
    ax, z = figure.subplots(), np.linspace(-4, 4, 801)
    shares = np.searchsorted(values, z, side="right") / len(values)
    handles = [
        ax.plot(z, shares, drawstyle="steps-post", **line(0))[0],
        ax.plot(z, special.ndtr(z), "--", color=INK, lw=1)[0],
    ]
    ax.set(xlabel="z = √n (average − mean) / sd", ylabel="Share at or below z")
    legend(ax, handles, [f"n = {cells[0].rounds:,}", "standard normal"])
    caption = "Whatever the draws, their standardised average tends to the standard normal."
    yield Picture("central-limit", "The central limit theorem", caption, figure)


@section("sample_mean.chernoff")
def chernoff(cells: Sequence[Cell]) -> Iterator[Block]:
    """How often the average is far above the mean, against the bound."""
    figure = new_figure()
    ax, handles = figure.subplots(), []
    for index, cell in enumerate(cells):
        (rounds, tail), colour = cell.curve("tail"), line(index)["color"]
        facts = cell.read(SampleMeanFacts)
        seen = Estimate(*(np.where(tail.mean > 0, each, math.nan) for each in tail))
        handles.append(plots.band(ax, rounds, seen, index))
        handles[-1].set_linestyle("-")
        n = np.linspace(1, cell.rounds, 200)
        ax.plot(n, np.exp(-facts["rate"] * n), "--", color=colour, lw=1)
        z = cell.setup["margin"] * np.sqrt(n) / facts["sd"]
        ax.plot(n, special.ndtr(-z), ":", color=colour, lw=1.2)
    ax.set(xlabel="Draws, n", ylabel="P(average ≥ mean + margin)")
    ax.set(ylim=(0.3 / max(cell.replications for cell in cells), 1.2), yscale="log")
    ax.set_xlim(left=0)
    names = cell_names(cells) if len(cells) > 1 else ["simulated"]
    handles += [ax.plot([], dashes, color=GREY, lw=1)[0] for dashes in ("--", ":")]
    legend(ax, handles, [*names, "Chernoff bound", "normal approximation"])
    caption = (
        "The bound exp(−n f) holds for every n, and has the tail's true rate of decay; the normal "
        "approximation is no bound. Bands are 95% intervals, and a tail never seen is not drawn."
    )
    yield Picture("chernoff", "The Chernoff bound", caption, figure)
