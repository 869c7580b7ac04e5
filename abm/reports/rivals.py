"""The payoff matrix of algorithms, for any model of rivals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from abm.core.arrays import Floats
from abm.core.words import counted, percent
from abm.results import Cells, plots, style
from abm.results.blocks import Blocks, Opening, Picture, Table, Text, opening, section
from abm.results.payoffs import PayoffMatrix, payoff_matrices
from abm.results.stats import Estimate
from abm.results.sweep import against
from abm.results.text import listed, number, plus_minus, stated, wrapped

MOST_MATRICES = 4
_JUDGED = (
    "A pairing is an equilibrium if neither rival gains by switching algorithm, judged by the 95% "
    "interval of the paired difference. Where an interval includes 0, more replications may tell."
)


def _settings(matrices: Sequence[PayoffMatrix]) -> list[str]:
    names = Cells(each.first for each in matrices).names(without=matrices[0].rivals["keys"])
    return [names[each.first] * (len(matrices) > 1) for each in matrices]


def _about(matrix: PayoffMatrix, metric: str) -> tuple[str, bool]:
    """A metric's label without the rival's number, and whether it is a share."""
    about = matrix.first.metrics[metric]
    return about["label"].partition(f", {matrix.rivals['role']} ")[0], about["scale"] != "real"


def _mix(names: Sequence[str], chances: Floats) -> str:
    used = zip(names, chances, strict=True)
    return ", ".join(f"{name} {percent(chance, 2)}" for name, chance in used if chance)


def _verdict(matrix: PayoffMatrix) -> str:
    verdicts = [
        (said, f"{matrix.names[0][i]} against {matrix.names[1][j]}", cell)
        for i, j, cell, said in matrix.equilibria()
    ]
    welfare, words = matrix.rivals["welfare"], []
    label = _about(matrix, welfare)[0].lower()
    sure = [(name, cell) for said, name, cell in verdicts if said == "yes"]
    unsure = [name for said, name, _ in verdicts if said == "cannot tell"]
    if len(sure) == 1:
        value = stated(sure[0][1].summary[welfare])
        words.append(f"{sure[0][0]} is an equilibrium, in which the {label} is {value}.")
    elif sure:
        words.append(f"The equilibria are {listed([name for name, _ in sure])}.")
    if unsure:
        one = "one" if sure else "an equilibrium"
        words.append(f"These replications cannot tell whether {listed(unsure, 'or')} is {one}.")
    means = matrix.means(welfare)
    if not np.isnan(means).all():
        low, high = (number(float(f"{end(means):.3g}")) for end in (np.nanmin, np.nanmax))
        words += [] if words else ["No pairing is an equilibrium, so the rivals would mix."]
        span = f"is about {low}" if low == high else f"runs from {low} to {high}"
        words.append(f"Over all pairings, the {label} {span}.")
    return " ".join(words)


@opening("payoffs")
def begin(cells: Cells) -> Opening:
    """The equilibria, if the study pairs algorithms."""
    if not (matrices := payoff_matrices(cells)):
        return Opening()
    setting = _settings(matrices)[0]
    answer = f"For {setting}: " * bool(setting) + _verdict(matrices[0])
    answer += f" The table of equilibria has all {len(matrices):,} settings." * bool(setting)
    played = {cell.id: cell for each in matrices for *_, cell in each.pairings()}.values()
    payoff = matrices[0].metrics[0]
    if missing := sum(cell.replications - int(cell.summary[payoff].count) for cell in played):
        answer += f" Left out for want of a payoff: {counted(missing, 'run')} that never converged."
    question = f"Which algorithm would a {matrices[0].rivals['role']} choose?"
    return Opening(question, answer=answer, figure="payoffs-1")


@section("payoffs", overview=True)
def payoffs(cells: Cells) -> Blocks:
    """The equilibria and the customers' welfare in each, and then the first few matrices."""
    if not (matrices := payoff_matrices(cells)):
        return
    named = list(zip(_settings(matrices), matrices, strict=True))
    yield _equilibria(named)
    yield from _welfare(matrices)
    for index, (setting, matrix) in enumerate(named[:MOST_MATRICES], 1):
        title = "Payoffs and welfare" + f", for {setting}" * bool(setting)
        figure = style.new_figure(1.9 + 0.42 * len(matrix.cells))
        shown = matrix.metrics[0], matrix.rivals["welfare"]
        for ax, metric in zip(figure.subplots(1, 2, sharey=True), shown, strict=True):
            _heat_map(ax, matrix, metric)
        caption = "A solid frame marks an equilibrium, and a dotted one a pairing that may be one."
        yield Picture(f"payoffs-{index}", title, caption, figure, matrix.rivals["keys"])
        yield _matrix(matrix)
    if len(named) > MOST_MATRICES:
        yield Text(f"payoffs.csv has the matrices of all {len(named):,} settings.")


def _heat_map(ax: Axes, matrix: PayoffMatrix, metric: str) -> None:
    means, role = matrix.means(metric), matrix.rivals["role"].capitalize()
    image = ax.imshow(means, cmap="cividis", aspect="auto")
    for i, j, _ in matrix.pairings():
        colour = "white" if np.asarray(image.norm(means[i, j])) < 0.6 else "black"
        text = number(float(f"{means[i, j]:.3g}"))
        ax.text(j, i, text, ha="center", va="center", color=colour, fontsize=8)
    for i, j, _, verdict in matrix.equilibria():
        look: Any = {"color": style.COLOURS[1], "lw": 2, "ls": "-" if verdict == "yes" else ":"}
        ax.add_patch(Rectangle((j - 0.45, i - 0.45), 0.9, 0.9, fill=False, **look))
    rows, columns = ([wrapped(x.replace("(", " ("), 20) for x in names] for names in matrix.names)
    ax.set_yticks(range(len(rows)), rows)
    ax.set_xticks(range(len(columns)), columns, rotation=30, ha="right", rotation_mode="anchor")
    ax.set(title=wrapped(matrix.first.metrics[metric]["label"], 40), xlabel=f"{role} 1")
    ax.set_ylabel(f"{role} 0" if metric in matrix.metrics else "")
    ax.grid(False)


def _matrix(matrix: PayoffMatrix) -> Table:
    label, is_share = _about(matrix, matrix.metrics[0])
    role, welfare = matrix.rivals["role"], matrix.rivals["welfare"]
    rows, bold = list[list[str]](), set()
    for i, j, cell in matrix.pairings():
        texts = [stated(cell.summary[metric], is_share, "") for metric in matrix.metrics]
        texts.append(stated(cell.summary[welfare], False, ""))
        verdict, count = matrix.is_equilibrium(i, j), int(cell.summary[matrix.metrics[0]].count)
        bold |= {(len(rows), column) for column in range(2) if verdict == "yes"}
        rows.append([matrix.names[0][i], matrix.names[1][j], *texts, f"{count:,}", verdict])
    header = [f"{role.capitalize()} {seat}" for seat in (0, 1)]
    header += [*(f"{label} {seat}" for seat in (0, 1)), _about(matrix, welfare)[0]]
    caption = "Means with 95% intervals."
    if any(row[-2] != f"{matrix.first.replications:,}" for row in rows):
        caption += " A run that never converged has no payoff, and is not counted."
    return Table("", caption, [*header, "Runs", "Equilibrium"], rows, 2, frozenset(bold))


def _equilibria(named: Sequence[tuple[str, PayoffMatrix]]) -> Table:
    rows = []
    for setting, matrix in named:
        metrics, (first, second) = [*matrix.metrics, matrix.rivals["welfare"]], matrix.names
        found: list[tuple[str, str, str, list[Estimate]]] = [
            (first[i], second[j], verdict, [cell.summary[metric] for metric in metrics])
            for i, j, cell, verdict in matrix.equilibria()
        ]
        for mix in matrix.mixed():
            means = [matrix.under(mix, metric) for metric in metrics]
            found.append((_mix(first, mix[0]), _mix(second, mix[1]), "mixed", means))
        shares = [_about(matrix, metric)[1] for metric in metrics]
        rows += [[setting, *names, *map(plus_minus, values, shares)] for *names, values in found]
    role = matrix.rivals["role"].capitalize()
    labels = [matrix.first.metrics[metric]["label"] for metric in metrics]
    header, skip = ["Setting", f"{role} 0", f"{role} 1", "Equilibrium", *labels], len(named) == 1
    caption = f"Means ± one standard error. {_JUDGED}"
    if any(row[3] == "mixed" for row in rows):
        caption += " A mixed equilibrium is that of the mean payoffs, so its chances are estimates."
    return Table("Equilibria", caption, header[skip:], [row[skip:] for row in rows], left=4 - skip)


def _welfare(matrices: Sequence[PayoffMatrix]) -> Blocks:
    """Each pairing's welfare against a swept number, with the equilibria ringed."""
    first, welfare = matrices[0].first, matrices[0].rivals["welfare"]
    keys = [key for key in first.swept if key not in matrices[0].rivals["keys"]]
    numeric = [k for k in keys if all(type(m.first.swept.get(k)) in (int, float) for m in matrices)]
    for key in numeric[:1] if len(matrices) > 1 else ():
        if first.names.has_values(key):
            return
        figure, ax = plots.chart(first.names.of(key), height=4.2)
        cells = Cells(cell for matrix in matrices for *_, cell in matrix.pairings())
        if len(cells.series(key)) <= plots.MOST_LINES:
            against(ax, cells, welfare, key)
        else:
            _by_algorithm(ax, matrices, key)
        for matrix in matrices:
            for *_, cell, verdict in matrix.equilibria():
                point = [cell.swept[key]], [cell.mean(welfare)]
                dashes = "-" if verdict == "yes" else ":"
                ax.scatter(*point, 220, "none", edgecolors="black", ls=dashes, zorder=3)
        title = f"{_about(matrices[0], welfare)[0]} against {first.names.of(key)}"
        caption = "A solid ring marks an equilibrium, and a dotted one a pairing that may be one."
        yield Picture("welfare-in-equilibrium", title, caption, figure)


def _by_algorithm(ax: Axes, matrices: Sequence[PayoffMatrix], key: str) -> None:
    """Pairings that are too many for a line each: a colour for one rival, a shape for the other."""
    rivals, (rows, columns) = matrices[0].rivals, matrices[0].names
    for matrix in matrices:
        for i, j, cell in matrix.pairings():
            look = plots.ring(j, color=style.colour(i), markersize=4 + i % 4)
            ax.plot(cell.swept[key], cell.summary[rivals["welfare"]].mean, **look)
    for i, name in enumerate(rows):
        ax.plot([], color=style.colour(i), lw=4, label=f"{rivals['role']} 0: {name}")
    for j, name in enumerate(columns):
        ax.plot([], **plots.ring(j, color=style.GREY, label=f"{rivals['role']} 1: {name}"))
    plots.measuring(ax.yaxis, matrices[0].first.metrics[rivals["welfare"]])
