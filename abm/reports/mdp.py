"""How near a learner comes to the optimum, where it goes, and the chains of two policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from abm.core.arrays import Floats
from abm.core.words import counted
from abm.facts.mdp import MdpFacts
from abm.results import Cell, Cells, plots, style
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.stats import Moments
from abm.results.text import number, shorten, varied, wrapped

MOST_LISTED = 12
MOST_LABELLED = 20  # squares along a side of a map
_ARROWS = {"left": "←", "down": "↓", "right": "→", "up": "↑"}


def _state_names(cell: Cell) -> list[str]:
    facts = cell.read(MdpFacts)
    if "grid" not in facts:
        return list(facts.get("states") or map(str, range(facts["problem"]["states"])))
    return [
        f"{square.strip('.F')}({row}, {column})"
        for row, squares in enumerate(facts["grid"])
        for column, square in enumerate(squares)
        if square != "#"
    ]


@opening("mdp", lowest=["regret"], highest=["reward"])
def begin(cells: Cells) -> Opening:
    """Which learner loses least against the optimal policy."""
    problems = [cell.read(MdpFacts)["problem"] for cell in cells]
    return Opening(
        "How much reward does each learner lose against the optimal policy?",
        f"A learner takes {cells.setting('rounds')} steps among "
        f"{varied([each['states'] for each in problems])} states, in episodes of "
        f"{varied([each['horizon'] for each in problems])} steps.",
        figure="regret",
    )


@section("mdp.episodes")
def episodes(cells: Cells) -> Blocks:
    """What an episode is worth to each learner, as it learns."""
    facts = cells[0].read(MdpFacts)
    horizon, best = facts["problem"]["horizon"], facts["value"]
    rounds, _ = cells[0].curve("regret")
    ends = np.flatnonzero(rounds % horizon == 0)
    if not len(ends):
        return
    done = rounds[ends] // horizon
    figure, ax = plots.chart("Episode", "Expected reward of an episode")
    for index, (name, cell) in enumerate(cells.named()):
        moments = Moments()
        for _, block in cell.blocks(["regret"]):
            lost = np.diff(block["regret"][:, ends], prepend=0) / np.diff(done, prepend=0)
            moments.add(best - lost)
        plots.band(ax, done, moments.estimate(), index, name)
    ax.axhline(best, color=style.INK, lw=0.8, label=f"exact optimum, {number(best)}")
    ax.set_xlim(left=0)
    worst, (bottom, top) = horizon * facts["problem"]["low"], ax.get_ylim()
    ax.set_ylim(bottom=max(bottom, worst - 0.02 * (top - worst)))  # below that is only noise
    caption = (
        f"An episode has {counted(horizon, 'step')}. Each point is the optimum less the regret "
        "of an episode, averaged since the point before, with a 95% band."
    )
    yield Picture("episodes", "Learning curves", caption, figure)


def _draw_map(ax: Axes, cell: Cell, shares: Floats, norm: LogNorm) -> None:
    """A grid's shares as colours, under the optimal first moves."""
    facts = cell.read(MdpFacts)
    grid = np.array([list(row) for row in facts["grid"]])
    image = np.full(grid.shape, np.nan)
    image[grid != "#"] = shares
    ax.imshow(np.where(grid == "#", 1, np.nan), cmap="Greys", vmin=0, vmax=1.5)
    ax.imshow(image, cmap="Blues", norm=norm)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(True)
    if max(grid.shape) > MOST_LABELLED:
        return
    policy, moves = facts["chains"]["optimal"]["policy"], facts["actions"]
    for (row, column), chances, share in zip(np.argwhere(grid != "#"), policy, shares, strict=True):
        best = [_ARROWS[move] for move, chance in zip(moves, chances, strict=True) if chance]
        square = grid[row, column].strip(".F")
        text = square if square in ("G", "H") else square + "".join(best[: 2 * (len(best) < 3)])
        colour = "white" if share > 0 and norm(share) > 0.6 else "black"
        size = min(9, 90 / max(grid.shape))
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)


@section("mdp.visits")
def visits(cells: Cells) -> Blocks:
    """Where each learner spent its steps, in the traced replications."""
    if not (traced := dict(cells.named(lambda cell: "visits" in cell.traces))):
        return
    counts = np.array([cell.traces["visits"][-1].sum(axis=-1) for cell in traced.values()])
    shares, first = counts / counts.sum(axis=1, keepdims=True), next(iter(traced.values()))
    norm = LogNorm(max(1e-6, shares[shares > 0].min() / 3), 1)
    caption = f"From {counted(first.traces['visits'].shape[-1], 'replication')}."
    caption += " A white state was never visited."
    if grid := first.read(MdpFacts).get("grid"):
        height, width = len(grid), len(grid[0])
        columns = min(len(traced), 3 if width <= 6 else 2 if width < 2 * height else 1)
        each = 0.2 + min(3, 5.4 / columns * height / width)
        figure, axes = plots.panels(list(traced), each, columns=columns)
        for ax, own in zip(axes, shares, strict=True):
            _draw_map(ax, first, own, norm)
        caption += " Arrows are the optimal first moves, not the learner's, if at most two tie."
    else:
        figure, ax = plots.chart("State", height=max(1.9, 1 + 0.34 * len(traced)))
        ax.imshow(shares, cmap="Blues", norm=norm, aspect="auto", interpolation="nearest")
        if len(states := _state_names(first)) <= MOST_LISTED:
            ax.set_xticks(range(len(states)), [wrapped(state, 10) for state in states])
        plots.name_rows(ax, list(traced)).grid(False)
    figure.colorbar(ax.images[-1], ax=figure.axes, label="Share of steps", shrink=0.9)
    yield Picture("visits", "Where the learners go", caption, figure)


@section("mdp.chain")
def chain(cells: Cells) -> Blocks:
    """The classes of the optimal and the random policy's chains, and their long run."""
    if not (chains := cells[0].read(MdpFacts).get("chains")):
        return
    states, rows = _state_names(cells[0]), []
    for policy, facts in chains.items():
        classes, ends = facts["classes"], facts["absorption"]
        order = sorted(range(len(classes)), key=lambda i: (not classes[i]["closed"], -ends[i]))
        for index in order[:MOST_LISTED]:
            own = classes[index]
            members, closed, period = own["states"], own["closed"], own["period"]
            kind = "transient" if not closed else "recurrent" if len(members) > 1 else "absorbing"
            listed = shorten(", ".join(states[state] for state in members[:30]), 50)
            ending = number(round(ends[index], 12)) if closed else ""
            rows.append((policy, listed, kind, f"{len(members):,}", str(period or ""), ending))
        if len(classes) > MOST_LISTED:
            rows.append((policy, f"and {len(classes) - MOST_LISTED:,} more", "", "", "", ""))
    caption = (
        "Exact, for a policy that is followed for ever with no new episodes: the optimal rule for "
        "an episode's first step, with equal actions equally likely, and the uniformly random one."
    )
    header = ("Policy", "Class", "Kind", "States", "Period", "Chance of ending here")
    yield Table("The policies' Markov chains", caption, header, rows, left=3)
    shares = np.array([facts["long_run"] for facts in chains.values()], float)
    most = np.sort(np.argsort(-shares.max(axis=0), kind="stable")[:MOST_LISTED])
    caption = (
        "The long-run share of time in each state: each recurrent class's stationary distribution, "
        f"times the chance of ending there. At most the {MOST_LISTED} likeliest states are shown."
    )
    visited = [state for state in most if shares[:, state].any()]
    table = [(states[s], *(number(round(x, 12)) for x in shares[:, s])) for s in visited]
    yield Table("", caption, ("State", *map(str.capitalize, chains)), table)
