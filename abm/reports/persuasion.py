"""What a sender's signals mean, and the most that any could earn him."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.facts.persuasion import PersuasionFacts
from abm.results.answers import setting, varied
from abm.results.blocks import Block, Opening, Picture, Table, goals, opening, section
from abm.results.cell import Cell
from abm.results.plots import chart, mark, ring
from abm.results.style import GREY, INK
from abm.results.text import having, named, shorten

MOST_SIGNALS = 12  # listed for each sender
MOST_STATES = 6  # given a column each

goals("persuasion", highest=["sender_payoff", "receiver_payoff"])


def _names(cell: Cell, key: str, count: int) -> list[str]:
    return list(cell.setup["game"].get(key) or [f"{key[:-1]} {n}" for n in range(count)])


@opening("persuasion")
def begin(cells: Sequence[Cell]) -> Opening:
    """What each signalling scheme earns the sender."""
    states = varied([len(cell.setup["game"]["prior"]) for cell in cells])
    return Opening(
        "How much can a sender gain by choosing what to reveal?",
        f"A sender commits to a signal about one of {states} states, and in each of "
        f"{setting(cells, 'rounds')} independent cases a Bayesian receiver hears it and acts.",
        figure="envelope",
    )


@section("persuasion.envelope")
def envelope(cells: Sequence[Cell]) -> Iterator[Block]:
    """For two states, the sender's payoff at each belief, and its concave envelope."""
    facts = cells[0].read(PersuasionFacts)
    if "envelope" not in facts:
        return
    state, prior, curve = _names(cells[0], "states", 2)[1], facts["prior"][1], facts["curve"]
    figure, ax = chart(f"Receiver's belief in {state}", "Sender's payoff")
    pieces = np.insert(curve, np.flatnonzero(np.diff(curve[:, 0]) == 0) + 1, np.nan, axis=0)
    ax.plot(*pieces.T, color=INK, lw=1.8, label="at that belief")
    ax.plot(*facts["envelope"].T, "--", color=GREY, lw=1.2, label="concave envelope")
    ax.axvline(prior, color=GREY, lw=0.8, linestyle=":", label="prior")
    for index, (name, cell, own) in enumerate(having(cells, PersuasionFacts)):
        beliefs = own["posteriors"][sent := own["chances"] > 0]
        paid = np.array(cell.setup["game"]["sender_payoff"]).T[own["actions"]][sent]
        ax.plot(beliefs[:, 1], (beliefs * paid).sum(axis=1), **ring(index))
        ax.plot(prior, cell.summary["sender_payoff"].mean, ms=5, label=name, **mark(index))
    caption = (
        "A scheme splits the prior into posteriors (open marks) that average back to it, so no "
        "scheme earns more than the envelope at the prior. Filled marks are simulated payoffs."
    )
    yield Picture("envelope", "The concave envelope", caption, figure)


@section("persuasion.signals")
def signals(cells: Sequence[Cell]) -> Iterator[Block]:
    """Each signal's chance, the belief that it leaves, and the receiver's answer."""
    game, rows, cut = cells[0].setup["game"], [], False
    states = _names(cells[0], "states", len(game["prior"]))
    actions = _names(cells[0], "actions", len(game["sender_payoff"][0]))
    shown = np.sort(np.argsort(-np.array(game["prior"]), kind="stable")[:MOST_STATES])
    for name, cell in named(cells):
        facts = cell.read(PersuasionFacts)
        chances = facts["chances"]
        sent = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
        cut |= len(sent) > MOST_SIGNALS
        for signal in np.sort(sent[:MOST_SIGNALS]):
            given, belief = facts["scheme"][shown, signal], facts["posteriors"][signal, shown]
            numbers = chances[signal], *given, *belief
            answer = actions[facts["actions"][signal]]
            rows.append((name, str(signal), answer, *(f"{x:.4g}" for x in numbers)))
    columns = [f"{x} {shorten(states[s], 20)}" for x in ("Sent if", "Belief in") for s in shown]
    caption = "These are exact. An indifferent receiver takes the action that the sender prefers."
    if cut or len(shown) < len(states):
        caption += " Only the likeliest signals and states are shown."
    header = ("Variant", "Signal", "Action", "Chance", *columns)
    yield Table("The signals, and what the receiver makes of them", caption, header, rows, left=3)
