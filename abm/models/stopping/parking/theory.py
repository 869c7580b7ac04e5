"""The exact cost of every parking threshold.

A driver with threshold d takes a free spot at distance d or less, unless she can see a nearer one.

>>> costs = threshold_costs(spots=100, free=0.1, failure_cost=100)
>>> best = best_threshold(costs, failure_cost=100)
>>> best, round(float(costs[best]), 4)
(22, 22.7492)
"""

import numpy as np

from abm.core.arrays import Floats


def threshold_costs(spots: int, free: float, failure_cost: float, lookahead: int = 0) -> Floats:
    """The expected cost of thresholds 0 to ``spots - 1``, seeing `lookahead` spots ahead."""
    costs, at_free = np.empty(spots), np.empty(spots)  # the second is given that spot d is free
    taken = 1 - free
    first_free = free * taken ** np.arange(lookahead)[::-1]  # by distance, over the spots in sight
    cost = failure_cost
    for d in range(spots):
        sight = min(d, lookahead)
        at_free[d] = first_free[lookahead - sight :] @ at_free[d - sight : d] + taken**sight * d
        costs[d] = cost = free * at_free[d] + taken * cost
    return costs


def best_threshold(costs: Floats, failure_cost: float, lookahead: int = 0) -> int:
    """The farthest spot that costs no more than driving on past all those in sight."""
    driving_on = np.concatenate([np.full(lookahead + 1, failure_cost), costs])[: len(costs)]
    worth_taking = np.arange(len(costs)) <= driving_on * (1 + 1e-10)  # equal, if rounded
    return int(np.argmin(np.append(worth_taking, False))) - 1
