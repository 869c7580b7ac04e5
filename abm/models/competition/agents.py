"""The Mesa agents of a market of platforms."""

import copy
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.arrays import Floats, Ints, Keys, zeros
from abm.core.compiled import Variable, kernel
from abm.core.model import BatchAgent
from abm.learners.feedback import Feedback
from abm.models.competition.platforms import Firm
from abm.models.competition.reputation import Reputation

if TYPE_CHECKING:
    from abm.models.competition.model import CompetitionModel


class Nature(BatchAgent):
    """Knows the arms' true means, which all platforms share, and keeps the customers' score."""

    def __init__(self, model: "CompetitionModel") -> None:
        super().__init__(model, "nature")
        self.arms, size = model.setup.arms, len(self.streams)
        self.rewards, self.moves = self.arms.rewards(), self.streams.role("moves").keys()
        self.means = self.arms.true_means(self.streams.role("means"))
        self.best, self.regret, self.earned = (zeros((size,)) for _ in range(3))
        self.best[:], self.moving = self.means.max(axis=0), model.setup.problem.moving

    @kernel
    def step(self) -> None:
        """Move the means, if they change or drift."""
        means, best = self.means, self.best
        if self.moving and self.arms.move(means, self.moves, self.model.round):
            for r in range(len(best)):
                best[r] = -math.inf
                for arm in range(len(means)):
                    best[r] = max(best[r], means[arm, min(r, means.shape[1] - 1)])

    @kernel
    def pull(
        self, who: Ints, arm: Ints, keys: Keys, position: int, scored: bool, out: Floats
    ) -> None:
        """Write the reward of `arm[i]` in the replication `who[i]`."""
        means, last = self.means, np.uint32(self.means.shape[1] - 1)
        for i in range(len(who)):
            r, pulled = np.uint32(who[i]), np.uint32(arm[i])
            if pulled >= len(means):
                raise IndexError("a planner must give each replication one of the arms, from 0 on")
            mean = means[pulled, min(r, last)]
            out[i] = self.rewards.draw(mean, arm[i], keys[r], position)
            if scored:
                self.regret[r] += self.best[r] - mean
                self.earned[r] += out[i]


class Customers(BatchAgent):
    """The customer of each round, who sees the `reputations` and makes her `choice` of platform."""

    open = Variable()  # how many platforms have entered

    def __init__(self, model: "CompetitionModel") -> None:
        super().__init__(model, "customers")
        setup, size = model.setup, len(self.streams)
        self.rule, self.choice = setup.customers, zeros((size,), np.int32)
        self.reputations = np.full((len(setup.platforms), size), -math.inf)
        self.counts = np.zeros(self.reputations.shape, np.int32)  # of the rewards behind each
        self.entered = np.zeros(len(setup.platforms), np.int32)
        self.has_newcomers = not all(firm.warm_start for firm in setup.platforms)
        self.rule.start(len(setup.platforms), setup.rounds, self.streams)

    @kernel
    def step(self) -> None:
        if self.has_newcomers:
            self._rate_newcomers()
        self.rule.choose(self.model.round, self.reputations, self.entered[: self.open], self.choice)

    @kernel
    def admit(self, entries: Ints) -> None:
        """List the platforms that have entered by this round."""
        self.open = 0
        for number in range(len(entries)):
            if entries[number] <= self.model.round:
                self.entered[self.open] = number
                self.open += 1

    @kernel
    def _rate_newcomers(self) -> None:
        """A platform that has no reward yet ranks with the best."""
        reputations, counts, entered = self.reputations, self.counts, self.entered[: self.open]
        for r in range(len(self.choice)):
            best = -math.inf
            for number in entered:
                best = max(best, reputations[number, r] if counts[number, r] else -math.inf)
            for number in entered:
                if not counts[number, r]:
                    reputations[number, r] = best if best > -math.inf else 0.0

    def measure(self) -> Mapping[str, Any]:
        return self.rule.measure()


class Platform(BatchAgent):
    """Serves the customers who choose it, and learns from them alone.

    If it is to lose its data, a second copy of its policy waits in `policies` to take over.
    """

    current = Variable()  # of the policies
    clock = Variable()  # rounds since it opened, counting those that it served alone

    def __init__(self, model: "CompetitionModel", firm: Firm, number: int) -> None:
        super().__init__(model, f"platform {number}")
        self.firm, self.number, size = firm, number, len(self.streams)
        self.loses_data = firm.loses in ("data", "both")
        self.loses_reputation = firm.loses in ("reputation", "both")
        self.policies = [copy.deepcopy(firm.policy) for _ in range(1 + self.loses_data)]
        for index, policy in enumerate(self.policies):
            policy.start(firm.problem, self.streams.role(f"planner {index}"))
        window = min(model.setup.customers.window, firm.problem.rounds)
        shown = model.customers.reputations[number], model.customers.counts[number]
        self.reputation = Reputation(window, np.abs(model.nature.means).max(axis=0), *shown)
        self.keys, self.reward = self.streams.role("rewards").keys(), zeros((size,))
        self.who, self.arm, self.ages, self.served = (zeros((size,), np.int32) for _ in range(4))

    @kernel
    def step(self) -> None:
        if self.model.round >= self.firm.enters:
            self.serve(self._count_customers(), True)

    @kernel
    def get_ready(self, last_entry: int) -> None:
        """Open, or meet the last entrant, if this is the round for it."""
        firm, round = self.firm, self.model.round
        if round == firm.enters:
            self._serve_alone(firm.head_start)
        loses = round == last_entry and (self.loses_data or self.loses_reputation)
        if loses and self.loses_data:
            self.current = 1
        if loses and self.loses_reputation:
            self.reputation.forget()
        if loses or round == firm.enters:
            self._serve_alone(firm.warm_start)

    @kernel
    def _serve_alone(self, customers: int) -> None:
        for r in range(len(self.who)):
            self.who[r] = r
        for _ in range(customers):
            self.serve(len(self.who), False)

    @kernel
    def _count_customers(self) -> int:
        choice, count = self.model.customers.choice, np.uint64(0)
        for r in range(len(choice)):
            self.who[count] = r
            count += np.uint64(choice[r] == self.number)
        for r in range(len(choice)):
            self.served[r] += np.int32(choice[r] == self.number)
        return int(count)

    @kernel
    def serve(self, count: int, scored: bool) -> None:
        """Serve a customer in each of the first `count` replications in `who`."""
        self.clock += 1
        policy, who = self.policies[self.current], self.who[:count]
        policy.attend(who)
        recommended = policy.recommend(self.clock)
        arm, reward = self._arms_of(who, recommended), self.reward[:count]
        self.model.nature.pull(who, arm, self.keys, self.clock, scored, reward)
        self.reputation.add(who, reward)
        policy.pulled(recommended)
        policy.receive(Feedback(who, arm, reward, self.ages[:count]))

    @kernel
    def _arms_of(self, who: Ints, recommended: Ints) -> Ints:
        if len(recommended) != len(self.arm):
            raise IndexError("a planner must give each replication one of the arms, from 0 on")
        for i in range(len(who)):
            self.arm[i] = recommended[np.uint32(who[i])]
        return self.arm[: len(who)]

    def measure(self) -> Mapping[str, Any]:
        return {
            "share": self.served / max(self.model.round, 1),
            "reputation": np.where(self.reputation.count, self.reputation.mean, np.nan),
            **self.policies[self.current].measure(),
        }
