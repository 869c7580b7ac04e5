"""The decision process's parts, metrics and facts."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from abm.core.alias import AliasTable
from abm.core.arrays import spaced
from abm.core.errors import InputError, placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.facts.mdp import ChainFacts, Layout, MdpFacts
from abm.models.mdp.environments import Environment
from abm.models.mdp.learners import LearnerRule, Optimal, Random
from abm.models.mdp.process import MOST_VALUES, Problem
from abm.models.mdp.theory import evaluate, plan, policy_chain

METRICS = (
    Metric("regret", "Cumulative regret", least=0),
    Metric("reward", "Cumulative reward"),
)
MOST_DETAILED = 2500  # states, for traces and the analysis of a chain


class Mdp(Setup, kind="mdp"):
    """A learner acts in a Markov decision process for `rounds` steps, in episodes."""

    environment: Environment
    learner: LearnerRule

    world = ("environment",)
    played_by = "abm.models.mdp.model:MdpModel"

    def __post_init__(self) -> None:
        self.process = process = self.environment.process
        sizes = process.states, process.actions, self.environment.steps
        if (size := np.prod(sizes)) > MOST_VALUES:
            limit = f"horizon × states × actions is {size:,}, above the limit of {MOST_VALUES:,}"
            raise InputError(f"{limit}; shorten it, or use fewer states", "environment", "horizon")
        paid = float(process.reward.min()), float(process.reward.max())
        self.problem = Problem(*sizes, self.rounds, *paid)
        with placed("learner"):
            self.learner.check(self.problem)

    def prepare(self, streams: Streams) -> None:
        process = self.process
        self.plan = plan(process, self.problem.horizon)
        self.starts = AliasTable.of_rows(process.start[None])
        edges = np.searchsorted(process.pair, np.arange(process.states * process.actions + 1))
        self.outcomes = AliasTable(edges, process.chance, np.arange(len(process.chance)))
        self.terminal = process.terminal
        if isinstance(self.learner, Optimal):
            self.learner.tell(self.plan)

    def metrics(self) -> Sequence[Metric]:
        return [*METRICS, *self.learner.metrics()]

    def sections(self) -> Sequence[str]:
        shared = ["curve:regret", "mdp.episodes", "spread:regret", "paired:regret"]
        return [*shared, "theory", "mdp.visits", "mdp.chain", *self.learner.sections()]

    def notes(self) -> Sequence[str]:
        return [*self.environment.notes(), *self.learner.notes()]

    def facts(self) -> MdpFacts:
        process, horizon = self.process, self.problem.horizon
        blind = np.full((process.states, process.actions), 1 / process.actions)
        facts: MdpFacts = {
            "value": self.plan.value,
            "problem": {"states": process.states, "horizon": horizon, "low": self.problem.low},
            "theory": {},
        }
        if type(self.learner) in (Optimal, Random):  # a subclass may act otherwise
            policy = self.plan.policy if isinstance(self.learner, Optimal) else lambda step: blind
            rounds = spaced(0, self.rounds, 11)[1:]
            rewards, regrets = evaluate(process, self.plan, policy)
            for name, each in ("reward", rewards), ("regret", regrets):
                so_far = np.append(0, np.cumsum(each))
                values = rounds // horizon * so_far[-1] + so_far[rounds % horizon]
                facts["theory"][name] = {"rounds": rounds, "values": values}
        if process.states <= MOST_DETAILED:
            policies = {"optimal": self.plan.policy(0), "random": blind}
            facts["chains"] = {name: self._chain(each) for name, each in policies.items()}
        return {**facts, **cast(Layout, {**self.environment.facts(), **self.learner.facts()})}

    def _chain(self, policy: Any) -> ChainFacts:
        from abm.models.mdp.chain import Chain

        process = self.process
        chain = Chain(policy_chain(process, policy))
        return {
            "policy": policy,
            "classes": [
                {"states": np.asarray(c.states), "closed": c.closed, "period": c.period}
                for c in chain.classes
            ],
            "absorption": chain.absorption(process.start),
            "long_run": chain.long_run(process.start),
        }
