"""What a pull pays, and the kernel that pays it and keeps the score in one pass."""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm.core.arrays import BLOCK, Floats, Ints, Keys
from abm.core.compiled import formula, lean_kernel
from abm.core.streams import normal, uniform
from abm.models.bandit.arms.samples import Samples

Pull = Callable[[Floats, Ints, Keys, int, Any, Floats, Floats], bool]


@formula
def _look_up(means: Floats, arm: Ints, first: np.uint64, end: np.uint64, out: Floats) -> None:
    """The pulled arms' means. Up to four that all worlds share are selected, which is quicker."""
    last, shared = len(means) - 1, means.shape[1] == 1
    if shared and last < 4:
        m0, m1, m2, m3 = means[0, 0], means[min(1, last), 0], means[min(2, last), 0], means[last, 0]
        for r in range(first, end):
            low, high = (m1, m3) if arm[r] & 1 else (m0, m2)
            out[r] = high if arm[r] & 2 else low
    else:
        for r in range(first, end):
            out[r] = means[np.uint32(arm[r]), r * np.uint64(not shared)]


def puller(pay: Callable[[float, int, np.uint64, int, Any], float]) -> Pull:
    """Make the kernel for a law of rewards, the `formula` ``pay(mean, arm, key, round, shared)``.

    It returns False, and does nothing, if some arm does not exist. `score` has the rows that
    `Nature` names, and `traced` the first replications' pulls and totals.
    """

    @lean_kernel
    def pull(
        means: Floats, arm: Ints, keys: Keys, round: int, shared: Any, score: Floats, traced: Floats
    ) -> bool:
        highest = np.uint32(0)
        for r in range(len(arm)):
            highest = max(highest, np.uint32(arm[r]))
        if highest >= len(means) or len(arm) != len(keys):
            return False
        reward, best, regret, worse, earned = score[0], score[1], score[2], score[3], score[4]
        for start in range(0, len(arm), BLOCK):
            first, end = np.uint64(start), np.uint64(min(start + BLOCK, len(arm)))
            _look_up(means, arm, first, end, reward)
            for r in range(first, end):
                gap, paid = best[r] - reward[r], pay(reward[r], arm[r], keys[r], round, shared)
                regret[r] += gap
                worse[r] += 1.0 if gap > 0 else 0.0
                earned[r] += paid
                reward[r] = paid
        for r in range(traced.shape[2]):
            traced[0, arm[r], r] += 1
            traced[1, arm[r], r] += reward[r]
        return True

    return pull


@formula
def _coin(mean: float, arm: int, key: np.uint64, round: int, shared: None) -> float:
    return 1.0 if uniform(key, round) < mean else 0.0


@formula
def _noisy(mean: float, arm: int, key: np.uint64, round: int, sd: float) -> float:
    return mean + sd * normal(key, round)


@formula
def _unequally_noisy(mean: float, arm: int, key: np.uint64, round: int, sds: Floats) -> float:
    return float(mean + sds[arm] * normal(key, round))


@formula
def _exact(mean: float, arm: int, key: np.uint64, round: int, shared: None) -> float:
    return mean


@formula
def _resampled(mean: float, arm: int, key: np.uint64, round: int, samples: Samples) -> float:
    low, high = samples.means[arm, 0], samples.means[arm, 1]
    share_low = (high - mean) / (high - low) if high > low else 1.0
    luck = uniform(key, round)
    half = 0 if luck < share_low else 1
    place = (luck - share_low) / (1 - share_low) if half else luck / share_low
    first = samples.bounds[arm, half]
    size = samples.bounds[arm, half + 1] - first
    return float(samples.values[first + min(int(place * size), size - 1)])


pull_coin, pull_noisy = puller(_coin), puller(_noisy)
pull_exact, pull_resampled = puller(_exact), puller(_resampled)
pull_unequal = puller(_unequally_noisy)


@lean_kernel
def flip_coins(keys: Keys, round: int, chances: Floats) -> None:
    """Replace each of the chances by 1 with that chance, else by 0."""
    for r in range(len(chances)):
        chances[r] = _coin(chances[r], 0, keys[r], round, None)
