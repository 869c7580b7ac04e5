"""Taking the arm that looks best, always or nearly always (Sutton and Barto, "Reinforcement
learning: an introduction", chapter 2)."""

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import Variable, kernel
from abm.core.fields import Probability
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE
from abm.learners.estimates import Arm, KeptAverages, PosteriorMeans
from abm.learners.highest import share_ties
from abm.learners.index import IndexPolicy
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy


class Greedy(IndexPolicy, BayesianPolicy, kind="greedy"):
    """Recommend the arm with the highest estimate.

    With priors, the estimate is the posterior mean. Without, every arm is first tried once, in
    random order, and the estimate is its average reward.
    """

    handles = (*CONTEXT_FREE, "tastes")
    kept = KeptAverages

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        if priors := self.believed(problem):
            self.estimates = PosteriorMeans(self.pulls, self.totals, Beliefs(priors, problem))

    def stops_exploring(self) -> bool:
        return True

    def is_proved(self) -> bool:
        return True

    def index(self, arm: Arm, t: float) -> float:
        return arm.mean

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        estimates = self.indices(pulls, totals, round)
        if isinstance(self.estimates, PosteriorMeans):
            self.estimates.beliefs.means(pulls, totals, estimates)
        return share_ties(estimates)


class EpsilonGreedy(Greedy, kind="epsilon_greedy"):
    """As `greedy`, but with probability `epsilon` recommend any arm, the best included.

    Without priors, this starts once every arm has had its first turn.
    """

    epsilon: Probability = 0.1

    handles = (*CONTEXT_FREE, "tastes")
    opening = Variable()  # the pulls before it explores

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.opening = 0 if self.believed(problem) else problem.arms

    def stops_exploring(self) -> bool:
        return not self.epsilon

    @kernel
    def recommend(self, round: int) -> Ints:
        if not self.observed:
            self.opening = min(self.opening, self.arms_offered)
        self.pick_by_index(round)
        return self.explore(self.epsilon, self.opening, self.keys, round)

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        epsilon = self.epsilon if self.problem.pulls_before(round) >= self.opening else 0.0
        greedy = super().choice_probabilities(pulls, totals, round)
        return (1 - epsilon) * greedy + epsilon / len(pulls)
