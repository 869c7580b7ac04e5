"""What a seller is told before the first round."""

from dataclasses import dataclass

from abm.core.errors import InputError


@dataclass(frozen=True)
class Problem:
    """The public description of a market. It never holds the hidden vector θ, of which |θ| ≤ 1.

    Sums of money are in multiples of `unit`, so that prices run from `low` to 1. An error within
    `tolerance` counts as none. `guess` is a fair first guess at θ, and `orthant` says that no
    coordinate of θ is negative. `noise` is the standard deviation of the buyers' errors, and is 0
    unless the seller's rule assumes that it is known. Unless values are exactly `linear` in the
    features, the first feature is an intercept and the others have mean 0.
    """

    dimension: int
    rounds: int
    low: float
    tolerance: float
    guess: tuple[float, ...]
    orthant: bool = False
    linear: bool = True
    unit: float = 1.0
    noise: float = 0.0

    @property
    def has_revenue(self) -> bool:
        """Whether values are never negative, without which revenue means nothing."""
        return self.low >= 0

    def require_revenue(self, kind: str) -> None:
        """Refuse this kind of seller or buyer where values may be negative."""
        if not self.has_revenue:
            cause = f"{kind} needs values that are never negative"
            raise InputError(f"{cause}; use the orthant market, or a table", "kind")
