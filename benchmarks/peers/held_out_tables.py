"""The default seller's test set: made-up tables shaped like those of ten more trades.

They were written after its design was frozen. A design tuned on them needs a new test set.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchmarks.peers.item_tables import ROWS
from benchmarks.peers.trade_tables import Columns, labels


def wines(rng: Generator) -> Columns:
    """A bottle peaks at some age, and the last points of a critic's score count most."""
    age, score, region = rng.gamma(2, 5, ROWS), rng.normal(90, 3, ROWS), rng.integers(0, 6, ROWS)
    worth = (15 + 6 * np.exp((score - 90) / 3)) * (1 + age / 6 * np.exp(-age / 18))
    value = worth * rng.lognormal(0, 0.3, 6)[region] * rng.lognormal(0, 0.4, ROWS)
    return {"age": age, "score": score, "region": labels(region), "v": value}


def museum(rng: Generator) -> Columns:
    """Visitors think in fives for each adult, and tourists would pay more."""
    adults, tourist = rng.choice([1, 2, 3], ROWS, p=[0.4, 0.5, 0.1]), rng.random(ROWS) < 0.45
    value = 5 * adults * rng.poisson(2 + 1.2 * tourist)
    return {"adults": adults, "tourist": 1 * tourist, "hour": rng.integers(9, 18, ROWS), "v": value}


def servers(rng: Generator) -> Columns:
    """Parts add up to a list price, off which each customer expects her own discount."""
    cores, gpus = 2 ** rng.integers(1, 7, ROWS), rng.choice([0, 1, 4], ROWS, p=[0.85, 0.1, 0.05])
    memory, disk = cores * 2 ** rng.integers(1, 4, ROWS), rng.exponential(500, ROWS)
    value = (18 * cores + 2.5 * memory + 600 * gpus + 0.08 * disk) * rng.beta(6, 2, ROWS)
    return {"cores": cores, "memory": memory, "gpus": gpus, "disk": disk, "v": value}


def books(rng: Generator) -> Columns:
    """Half of the browsers want the book, and what is known of it says little."""
    pages, stars, genre = rng.gamma(6, 55, ROWS), rng.beta(8, 2, ROWS), rng.integers(0, 10, ROWS)
    value = (9 + pages / 100) * (0.6 + stars / 2) * rng.wald(1, 5, ROWS) * (rng.random(ROWS) < 0.5)
    return {"pages": pages, "stars": 5 * stars, "genre": labels(genre), "v": value}


def upgrades(rng: Generator) -> Columns:
    """A fifth would pay for a better seat, more of them by night, and more on a long flight."""
    hours, night = 1 + rng.gamma(1.5, 2.5, ROWS), rng.random(ROWS) < 0.3
    tempted = rng.random(ROWS) < expit(0.08 * hours + 0.7 * night - 2)
    value = tempted * 25 * hours**0.8 * (1 + 0.4 * night) * rng.gamma(3, 1 / 3, ROWS)
    return {"hours": hours, "night": 1 * night, "fare": hours * rng.gamma(5, 12, ROWS), "v": value}


def farmland(rng: Generator) -> Columns:
    """An acre's worth follows its soil, but near a town a builder may bid far more."""
    soil, km, wet = rng.uniform(20, 100, ROWS), rng.exponential(25, ROWS), rng.random(ROWS) < 0.2
    farming = 90 * soil * (1 + 0.3 * wet * (soil < 60)) * np.exp(rng.logistic(0, 0.09, ROWS))
    building = (rng.random(ROWS) < 0.5 * np.exp(-km / 8)) * rng.lognormal(9.6, 0.4, ROWS)
    return {"soil": soil, "km": km, "irrigated": 1 * wet, "v": np.maximum(farming, building)}


def lessons(rng: Generator) -> Columns:
    """Parents know the usual hourly rate, which differs little by subject and tutor."""
    subject, years = rng.integers(0, 7, ROWS), rng.geometric(0.15, ROWS)
    usual = rng.normal(35, 3, 7)[subject] + 2 * np.log(years)
    value = usual + rng.triangular(-12, -2, 18, ROWS)
    return {
        "subject": labels(subject),
        "years": years,
        "online": rng.random(ROWS) // 0.5,
        "v": value,
    }


def domains(rng: Generator) -> Columns:
    """Short names, real words and the usual ending are dear, and bids have a heavy tail."""
    letters, word = 3 + rng.poisson(6, ROWS), rng.random(ROWS) < 0.2
    ending = rng.choice(4, ROWS, p=[0.5, 0.2, 0.2, 0.1])
    worth = 9000 * letters**-1.5 * (1 + 2 * word) * np.array([1, 0.3, 0.25, 0.6])[ending]
    value = 10 + worth * np.exp(rng.logistic(0, 0.45, ROWS))
    return {"letters": letters, "word": 1 * word, "ending": labels(ending), "v": value}


def phones(rng: Generator) -> Columns:
    """Each model has a going price, less the cost of repairs. Some are worth nothing."""
    model, battery, cracked = rng.integers(0, 20, ROWS), *rng.random((2, ROWS))
    going = (900 * 0.88**model) * (0.75 + 0.25 * battery) - 110 * (cracked < 0.25)
    value = (going * rng.normal(1, 0.08, ROWS)).clip(0)
    return {"model": labels(model), "battery": battery, "cracked": 1 * (cracked < 0.25), "v": value}


def ski_passes(rng: Generator) -> Columns:
    """Locals pay little and mind the weather. Visitors, who come on holidays, ski anyway."""
    snow, sun, holiday = rng.gamma(2, 40, ROWS), rng.beta(0.7, 0.7, ROWS), rng.random(ROWS) < 0.3
    local = 55 * np.tanh(snow / 50) * (0.5 + sun / 2) * rng.uniform(0.6, 1.3, ROWS)
    visiting = rng.random(ROWS) < 0.3 + 0.35 * holiday
    value = np.where(visiting, rng.normal(85, 16, ROWS), local)
    return {"snow": snow, "sun": sun, "holiday": 1 * holiday, "v": value}


HELD_OUT = [wines, museum, servers, books, upgrades]
HELD_OUT += [farmland, lessons, domains, phones, ski_passes]
