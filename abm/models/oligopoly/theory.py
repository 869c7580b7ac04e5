"""Sales, customers' surplus, and the Nash and monopoly prices of one round.

`quality` and `cost` have an entry for each seller. So does the first axis of `prices`, whose second
runs over any number of markets.

>>> logit_nash([2, 2], [1, 1], outside=0, spread=0.25).round(6).tolist()
[1.472927, 1.472927]
>>> logit_monopoly([2, 2], [1, 1], outside=0, spread=0.25).round(6).tolist()
[1.924981, 1.924981]
>>> linear_nash([2, 2], [1, 1], substitution=0.5).round(6).tolist()
[1.333333, 1.333333]
"""

from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Array, Floats

Numbers = Sequence[float] | Floats


def logit_sales(
    prices: Array, quality: Numbers, outside: float, spread: float
) -> tuple[Array, Floats]:
    """Each seller's share exp((quality − price) / spread) / H, where H sums those terms and
    exp(outside / spread); and the customers' surplus over having no seller to buy from."""
    appeal = (np.asarray(quality)[:, None] - prices - outside) / spread
    total = np.logaddexp.reduce(appeal, initial=0.0)
    return np.exp(appeal - total), spread * total


def logit_nash(quality: Numbers, cost: Numbers, outside: float, spread: float) -> Floats:
    """The one equilibrium, in which each markup is spread / (1 − the seller's share).

    With x = share / (1 − share), that condition reads ln(share) + 1 + x = worth − ln H. Newton's
    method solves it for a given H, and H is then such that all the shares sum to 1.
    """
    worth = (np.subtract(quality, cost, dtype=float) - outside) / spread

    def log_odds(total: float) -> Floats:
        wanted = worth - total - 1
        y = np.where(wanted > 0, np.log1p(np.abs(wanted)), wanted)
        for _ in range(8):
            y -= (np.exp(y) - np.logaddexp(0, -y) - wanted) / (np.exp(y) + 1 / (1 + np.exp(y)))
        return y

    low, high = 0.0, float(np.logaddexp.reduce(worth, initial=0.0))
    for _ in range(80):
        total = (low + high) / 2
        shares = np.exp(-np.logaddexp(0, -log_odds(total)))
        low, high = (total, high) if shares.sum() + np.exp(-total) > 1 else (low, total)
    return np.asarray(cost + spread * (1 + np.exp(log_odds(total))))


def logit_monopoly(quality: Numbers, cost: Numbers, outside: float, spread: float) -> Floats:
    """The prices with the highest joint profit. They share one markup, given by Lambert's W."""
    from scipy.special import wrightomega

    worth = (np.subtract(quality, cost, dtype=float) - outside) / spread
    return np.asarray(np.add(cost, spread * (1 + wrightomega(np.logaddexp.reduce(worth) - 1))))


def linear_sales(prices: Array, quality: Numbers, substitution: float) -> tuple[Array, Floats]:
    """The quantities q with price = quality − q − substitution × the others' q, and the surplus.

    This is the demand of Singh and Vives (1984). A seller whose q would be negative sells nothing,
    and the others' sales are those of a market without it.
    """
    room = np.asarray(quality)[:, None] - prices
    ranked = -np.sort(-room, axis=0)
    counts = np.arange(1, len(room) + 1)[:, None]
    sold = np.maximum((ranked.cumsum(axis=0) / (1 + substitution * (counts - 1))).max(axis=0), 0)
    sales = np.maximum(room - substitution * sold, 0) / (1 - substitution)
    return sales, (sales * room).cumsum(axis=0)[-1] / 2


def linear_nash(quality: Numbers, cost: Numbers, substitution: float) -> Floats:
    """The equilibrium if every seller sells in it, which is so if each price is above its cost."""
    count = len(quality)
    slopes = np.linalg.inv((1 - substitution) * np.eye(count) + substitution)
    worth = np.subtract(quality, cost, dtype=float)
    return np.asarray(cost + np.linalg.solve(slopes + np.diag(slopes.diagonal()), slopes @ worth))


def linear_monopoly(quality: Numbers, cost: Numbers) -> Floats:
    """The prices with the highest joint profit, whatever the substitution."""
    return np.asarray(np.add(quality, cost) / 2)
