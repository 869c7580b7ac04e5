"""What a sender's signals mean, and the most that any could earn him."""

import numpy as np

from abm.facts.persuasion import PersuasionFacts
from abm.results import Cell, Cells, style
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.plots import chart, mark, ring
from abm.results.text import shorten, varied

MOST_SIGNALS = 12  # listed for each sender
MOST_STATES = 6  # given a column each


def _names(cell: Cell, key: str, count: int) -> list[str]:
    return list(cell.setup["game"].get(key) or [f"{key[:-1]} {n}" for n in range(count)])


@opening("persuasion", highest=["sender_payoff", "receiver_payoff"])
def begin(cells: Cells) -> Opening:
    """What each signalling scheme earns the sender."""
    states = varied([len(cell.setup["game"]["prior"]) for cell in cells])
    return Opening(
        "How much can a sender gain by choosing what to reveal?",
        f"A sender commits to a signal about one of {states} states, and in each of "
        f"{cells.setting('rounds')} independent cases a Bayesian receiver hears it and acts.",
        figure="envelope",
    )


@section("persuasion.envelope")
def envelope(cells: Cells) -> Blocks:
    """For two states, the sender's payoff at each belief, and its concave envelope."""
    facts = cells[0].read(PersuasionFacts)
    if "envelope" not in facts:
        return
    state, prior, curve = _names(cells[0], "states", 2)[1], facts["prior"][1], facts["curve"]
    figure, ax = chart(f"Receiver's belief in {state}", "Sender's payoff")
    pieces = np.insert(curve, np.flatnonzero(np.diff(curve[:, 0]) == 0) + 1, np.nan, axis=0)
    ax.plot(*pieces.T, color=style.INK, lw=1.8, label="at that belief")
    ax.plot(*facts["envelope"].T, "--", color=style.GREY, lw=1.2, label="concave envelope")
    ax.axvline(prior, color=style.GREY, lw=0.8, linestyle=":", label="prior")
    for index, (name, cell, own) in enumerate(cells.having(PersuasionFacts)):
        beliefs = own["posteriors"][sent := own["chances"] > 0]
        paid = np.array(cell.setup["game"]["sender_payoff"]).T[own["actions"]][sent]
        ax.plot(beliefs[:, 1], (beliefs * paid).sum(axis=1), **ring(index))
        ax.plot(prior, cell.mean("sender_payoff"), ms=5, label=name, **mark(index))
    caption = (
        "A scheme splits the prior into posteriors (open marks) that average back to it, so no "
        "scheme earns more than the envelope at the prior. Filled marks are simulated payoffs."
    )
    yield Picture("envelope", "The concave envelope", caption, figure)


@section("persuasion.signals")
def signals(cells: Cells) -> Blocks:
    """Each signal's chance, the belief that it leaves, and the receiver's answer."""
    game, rows, cut = cells[0].setup["game"], [], False
    states = _names(cells[0], "states", len(game["prior"]))
    actions = _names(cells[0], "actions", len(game["sender_payoff"][0]))
    shown = np.sort(np.argsort(-np.array(game["prior"]), kind="stable")[:MOST_STATES])
    for name, cell in cells.named():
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
