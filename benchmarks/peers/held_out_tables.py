"""The default seller's test set: made-up tables shaped like those of ten more trades.

They were written after its design was frozen. A design tuned on them needs a new test set.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchmarks.peers.item_tables import ROWS
from benchmarks.peers.trade_tables import Columns, labels


def taxi_rides(rng: Generator) -> Columns:
    """A flag fall and a rate, two rush hours, and rain that widens what riders would pay."""
    km, hour, rain = rng.gamma(2, 3, ROWS), rng.uniform(0, 24, ROWS), rng.random(ROWS) < 0.15
    rush = 1 + 0.4 * np.exp(-((hour - 8) ** 2) / 2) + 0.5 * np.exp(-((hour - 18) ** 2) / 3)
    value = (4 + 1.6 * km) * rush * rng.lognormal(0.2 * rain, 0.25 + 0.2 * rain)
    return {"km": km, "hour": hour, "rain": 1 * rain, "v": value}


def concerts(rng: Generator) -> Columns:
    """Front rows are dear, and the famous have fans who would pay several times as much."""
    row, fame = rng.integers(1, 60, ROWS), rng.beta(2, 4, ROWS)
    fan = np.where(rng.random(ROWS) < 0.4 * fame, rng.uniform(2, 4, ROWS), 1)
    value = (30 + 150 * fame) * row**-0.25 * fan * rng.gamma(10, 0.1, ROWS)
    return {"row": row, "fame": fame, "v": value}


def freight(rng: Generator) -> Columns:
    """Shippers know the going rate closely: distance times the greater of weight and bulk."""
    km, tonnes = rng.uniform(50, 1500, ROWS), rng.lognormal(1, 0.8, ROWS)
    bulk, urgent = tonnes * rng.lognormal(0, 0.5, ROWS), rng.random(ROWS) < 0.1
    going = (80 + 0.3 * km * np.maximum(tonnes, bulk) ** 0.7) * (1 + 0.6 * urgent)
    value = going * rng.triangular(0.8, 1, 1.3, ROWS)
    return {"km": km, "tonnes": tonnes, "bulk": bulk, "urgent": 1 * urgent, "v": value}


def loans(rng: Generator) -> Columns:
    """The highest rate that a borrower accepts falls with her score, within a legal cap."""
    score, months = rng.normal(680, 60, ROWS), 12 * rng.integers(1, 6, ROWS)
    value = (4 + 20 * expit((640 - score) / 40) + months / 30 + rng.gumbel(0, 2, ROWS)).clip(0, 30)
    return {"score": score, "months": months, "income": rng.lognormal(10.5, 0.5, ROWS), "v": value}


def groceries(rng: Generator) -> Columns:
    """Forty products near their list prices, worth less as they expire. A third want none."""
    product, days = rng.integers(0, 40, ROWS), rng.integers(1, 15, ROWS)
    value = rng.lognormal(1, 0.6, 40)[product] * (1 - np.exp(-days / 3)) * rng.normal(1, 0.2, ROWS)
    return {"product": labels(product), "days": days, "v": value * (rng.random(ROWS) < 2 / 3)}


def paintings(rng: Generator) -> Columns:
    """Log values are skewed, and fifteen correlated features explain little of them."""
    x = rng.normal(size=(15, ROWS)) + rng.normal(size=ROWS)
    value = 2000 * np.exp(rng.normal(0.03, 0.08, 15) @ x + rng.gamma(4, 0.4, ROWS))
    return {**{f"x{i}": column for i, column in enumerate(x)}, "v": value}


def parking(rng: Generator) -> Columns:
    """Drivers think in whole coins, by the hour up to a day's limit."""
    hours, zone = np.ceil(rng.exponential(3, ROWS)), rng.integers(0, 3, ROWS)
    value = np.round(np.minimum(hours, 6) * (1 + zone) * rng.weibull(3, ROWS) * 1.5)
    return {"hours": hours, "zone": labels(zone), "v": value}


def game_items(rng: Generator) -> Columns:
    """One player in seven would pay at all, keen ones more often, and a few a great deal."""
    level, sessions = rng.integers(1, 50, ROWS), rng.poisson(rng.gamma(2, 3, ROWS))
    pays = rng.random(ROWS) < expit(0.12 * sessions - 2.6)
    value = pays * (2 + level / 10) * (0.5 + rng.pareto(2.5, ROWS))
    return {"level": level, "sessions": sessions, "v": value}


def electricity(rng: Generator) -> Columns:
    """Power is dear in heat and in cold, cheap in wind, and now and then very dear."""
    degrees, wind = rng.normal(14, 9, ROWS), rng.weibull(2, ROWS)
    load = 45 + 0.08 * (degrees - 17) ** 2 - 15 * wind + rng.laplace(0, 5, ROWS)
    value = load.clip(0) * np.where(rng.random(ROWS) < 0.01, 6, 1)
    return {"degrees": degrees, "wind": wind, "v": value}


def repairs(rng: Generator) -> Columns:
    """A customer pays for the job, but never more than half of what a new machine costs."""
    job, new, age = (
        rng.integers(0, 12, ROWS),
        rng.lognormal(6.3, 0.5, ROWS),
        rng.uniform(0, 12, ROWS),
    )
    worth = rng.uniform(60, 300, 12)[job] * rng.lognormal(0, 0.25, ROWS)
    value = np.minimum(worth, new * (1 - age / 15) / 2)
    return {"job": labels(job), "new": new, "age": age, "v": value}


HELD_OUT = [taxi_rides, concerts, freight, loans, groceries]
HELD_OUT += [paintings, parking, game_items, electricity, repairs]
