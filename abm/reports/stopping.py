"""Stopping rules, and how each compares with the others of its kind."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from abm.facts.stopping import ParkingFacts, SecretaryFacts
from abm.results import Cell, Cells, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.plots import chart, mark, ring
from abm.results.stats import Estimate
from abm.results.text import number


def _mark(ax: Axes, start: int, name: str, value: Estimate, index: int) -> None:
    """A rule's simulated mean with its interval, at the place where it starts to take."""
    ax.plot([start] * 2, [value.low, value.high], color=mark(index)["color"], lw=1)
    ax.plot(start, value.mean, markersize=5, label=f"{name} (from {start:,})", **mark(index))


def _having(cells: Cells, fact: str) -> list[tuple[int, str, Cell, SecretaryFacts]]:
    """The searchers who stored a fact, each after its place among the cells."""
    every = enumerate(cells.having(SecretaryFacts))
    return [(index, name, cell, facts) for index, (name, cell, facts) in every if fact in facts]


@opening("parking", lowest=["cost", "failed"])
def begin_parking(cells: Cells) -> Opening:
    """What each driver pays."""
    return Opening(
        "How far from her destination should a driver take a free spot?",
        f"A driver passes {cells.setting('rounds')} spots, each free with probability "
        f"{cells.setting('street.free')}, and pays the distance left, or "
        f"{cells.setting('street.failure_cost')} if she passes the last.",
        compared(cells, "cost", "mean cost"),
        figure="thresholds",
    )


@opening("secretary", lowest=["rank"], highest=["best", "value"])
def begin_secretary(cells: Cells) -> Opening:
    """How often each searcher takes the best, and whom she takes on average."""
    best = compared(cells, "best", "chance of taking the best")
    return Opening(
        "When should a searcher stop looking?",
        f"A searcher sees {cells.setting('rounds')} candidates in turn, and must take or leave "
        "each for good.",
        f"{best}\n{compared(cells, 'rank', 'mean rank of the one taken')}",
        figure="list" if "secretary.list" in cells[0].sections else "best",
    )


@section("parking.thresholds")
def thresholds(cells: Cells) -> Blocks:
    """The expected cost of every threshold, for each lookahead."""
    figure, ax = chart("Distance from which a free spot is taken", "Expected cost")
    drivers, widest = cells.having(ParkingFacts), {}
    for _, cell, facts in sorted(drivers, key=lambda each: each[2]["distances"][-1]):
        widest[cell.setup["driver"]["lookahead"]] = facts
    for index, (lookahead, facts) in enumerate(sorted(widest.items())):
        label = f"theory, seeing {lookahead} ahead" if any(widest) else "theory"
        look = style.line(index, color=style.GREY, lw=1, label=label)
        ax.plot(facts["distances"], facts["costs"], **look)
    for index, (name, cell, facts) in enumerate(drivers):
        _mark(ax, facts["threshold"], name, cell.summary["cost"], index)
    ax.set_ylim(bottom=0)
    caption = "Marks are simulated means, with 95% intervals that may be smaller than the mark."
    yield Picture("thresholds", "The cost of each threshold", caption, figure)


@section("secretary.cutoffs")
def cutoffs(cells: Cells) -> Blocks:
    """The chance of taking the best, for every cutoff."""
    if not (chosen := _having(cells, "cutoffs")):
        return
    figure, ax = chart("First candidate who may be taken", "Chance of taking the best")
    exact = chosen[0][3]["cutoffs"]
    ax.plot(exact["firsts"], exact["chances"], color=style.GREY, lw=1, label="theory, without ties")
    for index, name, cell, facts in chosen:
        _mark(ax, facts["first"], name, cell.summary["best"], index)
    ax.set_ylim(bottom=0)
    caption = "Marks are simulated shares, with 95% intervals. Ties can only raise the chance."
    yield Picture("cutoffs", "The probability of taking the best, by cutoff", caption, figure)


@section("secretary.rules")
def rules(cells: Cells) -> Blocks:
    """What each rule demands of each candidate before the last."""
    last = cells[0].rounds - 1
    labels: dict[Literal["limits", "thresholds"], str] = {
        "limits": "Worst rank so far that is taken",
        "thresholds": "Least value that is taken",
    }
    kinds = [fact for fact in labels if _having(cells, fact)]
    if last < 2 or not kinds:
        return
    figure = style.new_figure(3.0)
    for ax, fact in zip(figure.subplots(1, len(kinds), squeeze=False)[0], kinds, strict=True):
        for index, name, _, facts in _having(cells, fact):
            rounds, values = facts[fact]["rounds"], facts[fact]["values"]
            rounds, values = rounds[rounds <= last], values[rounds <= last]
            steps = np.append(rounds, last + 1), np.append(values, values[-1])
            ax.step(*steps, where="post", label=name, **style.line(index))
        ax.set(xlabel="Candidate", ylabel=labels[fact])
        if fact == "limits":
            ax.set_yscale("symlog", linthresh=2)
            ticks = [0, 1, 2, *(d * 10**power for power in range(6) for d in (5, 10, 20))]
            ticks = [tick for tick in ticks if tick <= ax.get_ylim()[1]]
            ticks = ticks if len(ticks) < 12 else [0, *ticks[1::3]]
            ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    caption = "A rank of 0 means that no one is taken. The last candidate is always taken."
    yield Picture("rules", "What each rule demands", caption, figure)


@section("secretary.list")
def given_list(cells: Cells) -> Blocks:
    """A list in its given order, and whom each rule takes."""
    values = cells[0].read(SecretaryFacts)["list"]
    up = key if isinstance(key := cells[0].setup["candidates"].get("value"), str) else "Value"
    figure, ax = chart("Candidate", up, 3.2, ymargin=0.1)
    places, rows = np.arange(1, len(values) + 1), []
    ax.plot(places, values, ".", color=style.INK, markersize=4, label="candidates")
    records = np.maximum.accumulate(values)
    ax.step(places, records, where="post", color=style.GREY, lw=0.8, label="best so far")
    for index, name, cell, _ in _having(cells, "list"):
        final = cell.finals(["position", "rank"])
        chosen = final["position"].astype(int)
        taken, first, counts = np.unique(chosen, return_index=True, return_counts=True)
        ax.plot(taken, values[taken - 1], label=name, **ring(index))
        for i in np.argsort(-counts, kind="stable")[:5]:
            worth, rank = number(values[taken[i] - 1]), number(final["rank"][first[i]])
            rows.append((name, str(taken[i]), worth, rank, f"{counts[i] / counts.sum():.1%}"))
    caption = "One order shows what happened, not which rule is better; shuffle = true shows that."
    yield Picture("list", "Whom each rule takes", caption, figure)
    header = ("Variant", "Candidate", "Value", "Rank", "Share of replications")
    yield Table("", "Replications differ only in how they order equal candidates.", header, rows)
