"""Made-up tables shaped like those of twenty trades, for developing the default seller."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from abm.core.arrays import Array
from benchmarks.peers.item_tables import ROWS

Columns = dict[str, Array]


def labels(codes: Array) -> Array:
    return np.char.add("kind ", codes.astype(str))


def insurance(rng: Generator) -> Columns:
    """Rating factors multiply, the young and the old pay more, and tastes are gamma."""
    age, region, claims = (
        rng.uniform(18, 85, ROWS),
        rng.integers(0, 8, ROWS),
        rng.poisson(0.3, ROWS),
    )
    risk = (1 + 2 * np.exp((18 - age) / 6) + (age / 90) ** 6) * 1.3**claims
    value = 400 * risk * rng.lognormal(0, 0.2, 8)[region] * rng.gamma(8, 1 / 8, ROWS)
    return {"age": age, "region": labels(region), "claims": claims, "v": value}


def used_cars(rng: Generator) -> Columns:
    """Value decays to that of scrap, with age and mileage, which go together."""
    age, make = rng.gamma(3, 2.5, ROWS), rng.choice(6, ROWS, p=[0.3, 0.25, 0.2, 0.15, 0.07, 0.03])
    miles, new = age * rng.lognormal(9.2, 0.4, ROWS), np.array([18, 22, 26, 32, 50, 90])[make]
    value = 400 + 1000 * new * np.exp(-0.1 * age - miles / 2e5) * rng.lognormal(0, 0.18, ROWS)
    return {"age": age, "miles": miles, "make": labels(make), "v": value}


def hotel_rooms(rng: Generator) -> Columns:
    """A summer season, dearer weekends, and rare events that the seller does not see."""
    day, weekend, stars = (
        rng.integers(0, 365, ROWS),
        rng.random(ROWS) < 2 / 7,
        rng.integers(2, 6, ROWS),
    )
    season = 1 - 0.3 * np.cos(2 * np.pi * (day - 15) / 365)
    event = np.where(rng.random(ROWS) < 0.04, 2.5, 1)
    value = 30 * stars * season * (1 + 0.25 * weekend) * event * rng.lognormal(0, 0.3, ROWS)
    return {"day": day, "weekend": 1 * weekend, "stars": stars, "v": value}


def air_fares(rng: Generator) -> Columns:
    """Business travellers book late, pay more, and vary more."""
    ahead, distance = rng.exponential(30, ROWS), rng.lognormal(6.8, 0.7, ROWS)
    business = rng.random(ROWS) < 0.1 + 0.6 * np.exp(-ahead / 10)
    taste = np.where(business, rng.lognormal(1, 0.5, ROWS), rng.lognormal(0, 0.3, ROWS))
    return {"ahead": ahead, "distance": distance, "v": (40 + 2 * distance**0.6) * taste}


def budgets(rng: Generator) -> Columns:
    """A buyer pays the lesser of the item's worth and her budget."""
    x = rng.normal(size=(5, ROWS))
    worth = 100 * np.exp(np.array([0.6, 0.4, 0.2, 0.1, 0]) @ x + rng.normal(0, 0.15, ROWS))
    value = np.minimum(worth, rng.lognormal(5, 0.6, ROWS))
    return {**{f"x{i}": column for i, column in enumerate(x)}, "v": value}


def rival_shop(rng: Generator) -> Columns:
    """Six in ten compare with a rival's price, which the seller sees, and pay little more."""
    cost, rating = rng.lognormal(3, 0.6, ROWS), rng.uniform(3, 5, ROWS)
    rival = cost * rng.uniform(1.2, 1.6, ROWS)
    own = cost * rating / 2 * rng.lognormal(0, 0.35, ROWS)
    limit = np.where(rng.random(ROWS) < 0.6, rival + rng.exponential(1, ROWS), np.inf)
    return {"cost": cost, "rating": rating, "rival": rival, "v": np.minimum(own, limit)}


def ad_slots(rng: Generator) -> Columns:
    """A reserve price meets the highest of a few bids, or none. Features are rare tags."""
    tags = 1 * (rng.random((25, ROWS)) < rng.uniform(0.02, 0.3, (25, 1)))
    bidders = rng.poisson(1.5 * np.exp(rng.normal(0, 0.2, 25) @ tags))
    bids = rng.lognormal(0, 0.7, (20, ROWS)) * (np.arange(20)[:, None] < bidders)
    value = bids.max(axis=0) * np.exp(rng.normal(0, 0.3, 25) @ tags)
    return {**{f"tag{i}": column for i, column in enumerate(tags)}, "v": value}


def houses(rng: Generator) -> Columns:
    """Floor area times a district's rate, with heavy-tailed errors."""
    area, district = rng.lognormal(4.5, 0.45, ROWS), rng.zipf(1.3, ROWS) % 30
    rooms, built = np.ceil(area / 30 + rng.random(ROWS)), rng.integers(1900, 2020, ROWS)
    value = 3 * area * rng.lognormal(0, 0.4, 30)[district] * (1 + ((built - 1965) / 150) ** 2)
    value *= np.exp(0.12 * rng.standard_t(4, ROWS))
    return {"area": area, "rooms": rooms, "built": built, "district": labels(district), "v": value}


def subscriptions(rng: Generator) -> Columns:
    """People have a familiar sum in mind, or nothing, and keen users a higher one."""
    visits, phone, tenure = rng.negative_binomial(2, 0.2, ROWS), *rng.random((2, ROWS))
    keenness = np.log1p(visits) + 0.5 * (phone < 0.4) + tenure + rng.logistic(size=ROWS)
    value = np.array([0, 4.99, 9.99, 14.99, 29.99])[np.searchsorted([2, 3.2, 4.8, 6], keenness)]
    return {"visits": visits, "phone": 1 * (phone < 0.4), "tenure": tenure, "v": value}


def licences(rng: Generator) -> Columns:
    """Firms' sizes have a heavy tail, large ones expect discounts, and small ones often leave."""
    seats, trade = np.ceil(5 * (1 + rng.pareto(1.3, ROWS))), rng.integers(0, 5, ROWS)
    serious = rng.random(ROWS) < expit(np.log(seats) - 1)
    value = 90 * seats**0.8 * (1 + 0.15 * trade) * rng.weibull(2.5, ROWS) * serious
    return {"log_seats": np.log(seats), "trade": labels(trade), "v": value}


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


FOURTH = [insurance, used_cars, hotel_rooms, air_fares, budgets]
FOURTH += [rival_shop, ad_slots, houses, subscriptions, licences]
FIFTH = [taxi_rides, concerts, freight, loans, groceries]
FIFTH += [paintings, parking, game_items, electricity, repairs]


def trades(
    makers: Sequence[Callable[[Generator], Columns]], seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table by name. The value is in the column `v`."""
    rng = np.random.default_rng(seed)
    for make in makers:
        yield make.__name__, pd.DataFrame(make(rng)).round(5)
