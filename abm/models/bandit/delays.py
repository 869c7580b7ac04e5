"""Delayed feedback, in ring buffers. Memory grows with the lag, never with the horizon."""

import numpy as np

from abm.arms.timing import Timing
from abm.core.alias import AliasTable
from abm.core.arrays import BLOCK, Floats, Ints, copy_into, scratch
from abm.core.compiled import Variable, kernel
from abm.core.distributions import Discrete, Distribution
from abm.core.streams import Streams, uniform
from abm.learners.feedback import Feedback
from abm.learners.problem import MOST_ARMS

_ARM_BITS = MOST_ARMS.bit_length()


class FixedQueue:
    """A ring with a row for each round. Each delivery is a run of whole rows, and is not copied."""

    def __init__(self, timing: Timing, rounds: int, size: int) -> None:
        self.delay, self.batch = timing.longest_delay(), timing.batch
        self.last = rounds - rounds % self.batch - self.delay  # later rewards never arrive
        rows = self.batch * (self.last > 0)
        length = max(1, rows * (-(-self.delay // self.batch) + 1))
        self.arms, self.rewards = np.empty((length, size), np.int32), np.empty((length, size))
        self.who = np.tile(np.arange(size, dtype=np.int32), rows)
        self.ages = (self.delay + np.arange(rows, dtype=np.int32)[::-1]).repeat(size)

    @kernel
    def pass_on(self, round: int, arm: Ints, reward: Floats) -> Feedback:
        """Take this round's rewards, and give those that are due."""
        if round <= self.last:
            row = (round + self.delay - 1) % len(self.arms)
            copy_into(self.arms[row], arm)
            copy_into(self.rewards[row], reward)
        count = 0 if round % self.batch else max(0, min(self.batch, round - self.delay))
        end, skipped = (round - 1) % len(self.arms) + 1, len(self.who) - count * len(arm)
        arms, rewards = self.arms[end - count : end], self.rewards[end - count : end]
        return Feedback(self.who[skipped:], arms.ravel(), rewards.ravel(), self.ages[skipped:])


class RandomQueue:
    """A ring with a linked list of pages for each coming delivery. All share one pool of pages.

    Filing misses the cache, so an entry is only two words: its age, replication and arm in one,
    and its reward's bits in the other.
    """

    spare = Variable()  # the first page that is not in use

    def __init__(self, timing: Timing, delay: Distribution, rounds: int, streams: Streams) -> None:
        size, (low, high) = len(streams), map(int, delay.support())
        values, chances = delay.atoms() if isinstance(delay, Discrete) else ([low], [1.0])
        self.table = AliasTable(np.array([0, len(values)]), np.array(chances), np.array(values))
        self.is_listed, self.low, self.spread = len(values) > 1, low, high - low + 1
        self.keys, self.rounds, self.batch = streams.keys(), rounds, timing.batch
        self.age_shift = _ARM_BITS + size.bit_length()
        self.page_bits = min(6, (size * self.batch).bit_length() - 1)
        deliveries, most = timing.lag(rounds) // self.batch + 1, (timing.lag(rounds) + 1) * size
        pages = (most >> self.page_bits) + deliveries + 1
        self.entries = np.empty((pages << self.page_bits, 2), np.int64)
        self.following, self.spare = np.arange(1, pages + 1), deliveries
        self.first_pages = np.arange(deliveries)
        self.ends = self.first_pages << self.page_bits  # where each delivery's next entry goes
        self.due = Feedback(*(np.empty(most, kind) for kind in ("i4", "i4", "f8", "i4")))

    @kernel
    def pass_on(self, round: int, arm: Ints, reward: Floats) -> Feedback:
        """Take this round's rewards, and give those that are due."""
        current = (round + self.batch - 1) // self.batch
        self._file(round, current, arm, reward)
        count = 0 if round % self.batch else self._deliver(current % len(self.ends))
        due = self.due
        return Feedback(due.who[:count], due.arm[:count], due.reward[:count], due.age[:count])

    @kernel
    def _file(self, round: int, current: int, arm: Ints, reward: Floats) -> None:
        places, tags = scratch(BLOCK, np.int64), scratch(BLOCK, np.int64)
        batch, count, paid = self.batch, len(self.ends), reward.view(np.int64)
        behind, last = current - current % count, (1 << self.page_bits) - 1
        for start in range(0, len(arm), BLOCK):
            first, size = np.uint64(start), np.uint64(min(BLOCK, len(arm) - start))
            if self.is_listed:
                self.table.draw(None, self.keys[start:], round, places[:size])
            else:
                for i in range(size):
                    places[i] = self.low + int(uniform(self.keys[first + i], round) * self.spread)
            for i in range(size):
                delivery = int(np.ceil((round + places[i]) / batch))  # unlike //, it vectorises
                place, age = delivery - behind, delivery * batch - round
                places[i] = place - count * (place >= count) if round + age <= self.rounds else -1
                tags[i] = age << self.age_shift | np.int64(first + i) << _ARM_BITS | arm[first + i]
            for i in range(size):
                if places[i] >= 0:
                    end = np.uint64(self.ends[np.uint64(places[i])])
                    self.entries[end, 0], self.entries[end, 1] = tags[i], paid[first + i]
                    self.ends[np.uint64(places[i])] = end + np.uint64(1)
                    if np.int64(end) & last == last:
                        page, self.spare = self.spare, self.following[self.spare]
                        self.following[np.int64(end) >> self.page_bits] = page
                        self.ends[places[i]] = page << self.page_bits

    @kernel
    def _deliver(self, place: int) -> int:
        """Unpack a delivery into `due`, count its entries, and free all its pages but the last."""
        (who, arm, reward, age), page, count = self.due, self.first_pages[place], 0
        bits, shift, paid = self.page_bits, self.age_shift, reward.view(np.int64)
        while True:
            is_last = page == self.ends[place] >> bits
            entries = self.entries[page << bits : self.ends[place] if is_last else page + 1 << bits]
            for i in range(len(entries)):
                at, tag = np.uint64(count + i), entries[i, 0]
                who[at], arm[at] = (tag & (1 << shift) - 1) >> _ARM_BITS, tag & (1 << _ARM_BITS) - 1
                age[at], paid[at] = tag >> shift, entries[i, 1]
            count += len(entries)
            if is_last:
                self.first_pages[place], self.ends[place] = page, page << bits
                return count
            following = self.following[page]
            self.following[page], self.spare, page = self.spare, page, following


def queue_for(timing: Timing, rounds: int, streams: Streams) -> FixedQueue | RandomQueue:
    """The queue that delays rewards as `timing` says."""
    if isinstance(timing.delay, Distribution):
        return RandomQueue(timing, timing.delay, rounds, streams)
    return FixedQueue(timing, rounds, len(streams))
