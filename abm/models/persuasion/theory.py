"""What a scheme is worth, once the receiver answers it.

A scheme has a row for each state, which gives the chance of each signal.

>>> court = Tables(np.array([0.7, 0.3]), np.eye(2), np.array([[0, 1], [0, 1]]))
>>> outcome = respond(court, np.array([[4 / 7, 3 / 7], [0, 1]]))
>>> outcome.actions.tolist(), round(outcome.sender_payoff, 12)
([0, 1], 0.6)
"""

from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats

TIE = 1e-9  # as a share of what is at stake between two actions


class Tables(NamedTuple):
    """The prior over states, and each player's payoffs as (state, action)."""

    prior: Floats
    receiver: Floats
    sender: Floats


class Outcome(NamedTuple):
    """Each signal's chance, posterior and action, and the expected payoffs."""

    chances: Floats
    posteriors: Floats
    actions: Array
    sender_payoff: float
    receiver_payoff: float


def best_response(game: Tables, belief: Floats) -> int:
    """The receiver's best action. Between equals she takes the sender's favourite.

    Two actions are equal if her expected gains and losses from switching cancel to nine digits.
    That is so in any units, and whatever the other actions pay.
    """
    losses = game.receiver[:, [np.argmax(belief @ game.receiver)]] - game.receiver
    while np.any(better := belief @ losses < -TIE * (belief @ np.abs(losses))):
        losses = game.receiver[:, [np.argmax(better)]] - game.receiver  # a large sum hid this one
    equal = belief @ losses <= TIE * (belief @ np.abs(losses))
    return int(np.argmax(np.where(equal, belief @ game.sender, -np.inf)))


def respond(game: Tables, scheme: Floats) -> Outcome:
    """Update on each signal by Bayes' rule, and best-respond. One never sent leaves the prior."""
    joint = game.prior[:, None] * scheme
    chances = joint.sum(axis=0)
    posteriors = np.tile(game.prior * 1.0, (len(chances), 1))
    np.divide(joint.T, chances[:, None], out=posteriors, where=chances[:, None] > 0)
    actions = np.array([best_response(game, belief) for belief in posteriors])
    sender, receiver = (float(np.sum(joint * t[:, actions])) for t in (game.sender, game.receiver))
    return Outcome(chances, posteriors, actions, sender, receiver)


def value_curve(game: Tables) -> Floats:
    """With two states, the sender's payoff against the belief in the second, as rows (x, y).

    The curve is straight between rows. Where the receiver switches it has three: the limit from
    the left, the value, and the limit from the right.
    """
    first, second = (row[:, None] - row for row in game.receiver)
    crossing = np.sign(first) * np.sign(second) < 0
    points = np.unique([0, 1, *first[crossing] / (first - second)[crossing]])

    def action(x: float) -> int:
        return best_response(game, np.array([1 - x, x]))

    at = [action(x) for x in points]
    between = [action(x) for x in (points[:-1] + points[1:]) / 2]
    rows = [
        (x, (1 - x) * game.sender[0, a] + x * game.sender[1, a])
        for x, *actions in zip(points, [at[0], *between], at, [*between, at[-1]], strict=True)
        if x in (0, 1) or len(set(actions)) > 1
        for a in actions
    ]
    return np.array(rows)


def concave_envelope(curve: Floats) -> Floats:
    """The corners of the least concave function above a `value_curve`."""
    hull: list[tuple[float, float]] = []
    for x, y in sorted(dict(sorted(curve.tolist())).items()):  # the highest at each x
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) > (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append((x, y))
    return np.array(hull)
