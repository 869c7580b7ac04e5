"""The default `calibrated` beside the optimum: ``python -m benchmarks.near_optimum [CASES]``.

Each case has two Beta priors with shapes from 0.5 to 6, and from 20 to 200 rounds.
"""

import sys

import numpy as np

from abm.models.bandit import Bandit
from abm.models.bandit.incentives import theory


def main(count: int) -> None:
    """Print each case's ratio of regrets, and the audit's violations."""
    rng = np.random.default_rng(21)
    for seed in range(count):
        shapes, rounds = rng.uniform(0.5, 6, (2, 2)).round(1).tolist(), int(20 * 10 ** rng.random())
        arms = {
            "kind": "bernoulli",
            "priors": [{"kind": "beta", "a": a, "b": b} for a, b in shapes],
        }
        parts = {"arms": arms, "planner": "calibrated", "consumer": "rational", "audit": {}}
        setup = Bandit.build({**parts, "rounds": rounds, "seed": seed})
        model = setup.model(50_000)
        model.advance(rounds)
        ratios = np.asarray(model.measure()["regret"]) / theory.least_regret(arms, rounds)
        violations = np.count_nonzero(setup.facts()["audit"]["rows"]["verdict"] == "violated")
        found = f"{ratios.mean():.3f} ± {ratios.std() / len(ratios) ** 0.5:.3f}"
        print(f"{shapes!s:26} {rounds:4} rounds  {found}  {violations} violations", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
