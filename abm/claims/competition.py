"""Market shares of rival platforms, in the setting of Aridor, Mansour, Slivkins and Wu."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from abm.claims.claim import Claim, check, simulate, simulated

_FLAT = {"kind": "beta", "a": 1, "b": 1}
_PLANNERS = {
    "thompson": {"kind": "thompson", "priors": _FLAT},
    "greedy": {"kind": "greedy", "priors": _FLAT},
    "epsilon_greedy": {"kind": "epsilon_greedy", "epsilon": 0.05, "priors": _FLAT},
}
_ARMS: dict[str, dict[str, Any]] = {
    "heavy tail": {"count": 10, "priors": {"kind": "beta", "a": 0.6, "b": 0.6}},
    "needle": {"means": [0.7] + [0.5] * 9},
    "uniform": {"count": 10, "priors": {"kind": "uniform", "low": 0.25, "high": 0.75}},
}


class Duel(NamedTuple):
    """Two platforms on ten Bernoulli arms. The second may have a head start."""

    first: str
    second: str
    instance: str = "heavy tail"
    warm_start: int = 20
    head_start: int = 0
    noise: float = 0.0
    rounds: int = 2000

    def __str__(self) -> str:
        changed = [
            f"{key} = {value}"
            for key, value in self._asdict().items()
            if value != self._field_defaults.get(key, value)
        ]
        return ", ".join([f"{self.first}'s share against {self.second}", *changed])

    def scenario(self, replications: int) -> dict[str, Any]:
        """This duel as a scenario."""
        first, second = (
            {"planner": _PLANNERS[name], "warm_start": self.warm_start} for name in self[:2]
        )
        return {
            "model": "competition",
            "rounds": self.rounds,
            "replications": replications,
            "arms": {"kind": "bernoulli", **_ARMS[self.instance]},
            "customers": {"noise": self.noise},
            "platforms": [first, second | {"head_start": self.head_start}],
        }


SHARES = {
    Duel("thompson", "greedy"): 0.290,
    Duel("thompson", "epsilon_greedy", warm_start=250): 0.869,
    Duel("greedy", "epsilon_greedy", "needle", warm_start=500): 0.412,
    Duel("thompson", "greedy", head_start=200): 0.154,
    Duel("thompson", "greedy", noise=0.1): 0.412,
}


@check("competition")
def market_shares() -> Iterator[Claim]:
    """Exploring loses a young market, and wins an older one."""
    for duel, share in SHARES.items():
        known = simulated(share, "a scalar numba loop", 0.006, 0.0005)
        yield known.claim(str(duel), simulate(duel.scenario(2000))["share_0"])
