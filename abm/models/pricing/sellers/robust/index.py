"""Linear indexes of an item's features, and the bends that let one follow a curved effect."""

from abm.core.arrays import FloatMatrix, Floats, zeros
from abm.core.compiled import kernel

FADING = 0.25  # round t weighs t to this power


class Index:
    """⟨w, x⟩ for the first `count` inputs, with a Gaussian belief about w.

    The inputs are uncorrelated and of one scale, so all weights share one variance v. At the start
    count × v is `prior`. Only a share 1 − `caution` × count × v / |w|² of the index is used, or
    none if that is negative: this is James and Stein's shrinkage. After `look`, `value` is the part
    in use, `rest` the remainder, and `error` and `used_error` the variances of the whole and part.
    """

    def __init__(self, count: int, size: int, prior: float, caution: float) -> None:
        self.weights, self.inverse = zeros((count, size)), 1 / max(count, 1)
        self.prior, self.threshold = prior * self.inverse, float(caution * count)
        self.variance, self.value, self.rest, self.error, self.used_error = zeros((5, size))

    @kernel
    def restart(self, r: int) -> None:
        """Return to the prior."""
        self.weights[:, r], self.variance[r] = 0.0, self.prior

    @kernel
    def look(self, inputs: FloatMatrix) -> None:
        """Work out the index of the item on show."""
        weights, value, error, length = self.weights, self.value, self.error, self.rest
        for r in range(len(value)):
            value[r], error[r], length[r] = 0.0, 0.0, 1e-300
        for i in range(len(weights)):
            for r in range(len(value)):
                w, x = weights[i, r], inputs[i, r]
                value[r] += w * x
                error[r] += x * x
                length[r] += w * w
        for r in range(len(value)):
            used = max(1 - self.threshold * self.variance[r] / length[r], 0.0)
            value[r], self.rest[r] = used * value[r], (1 - used) * value[r]
            error[r] *= self.variance[r]
            self.used_error[r] = used * error[r]

    @kernel
    def learn(
        self, inputs: FloatMatrix, slope: Floats, surprise: Floats, weight: Floats, pace: Floats
    ) -> None:
        """A Kalman step. `weight` is 1 over the surprise's variance, and `pace` is 1 / t."""
        weights, variance, step = self.weights, self.variance, self.rest
        for r in range(len(slope)):
            step[r] = variance[r] * slope[r] * weight[r] * surprise[r]
        for r in range(len(slope)):
            learnt = slope[r] ** 2 * self.error[r] * weight[r] * self.inverse
            variance[r] = min(variance[r] * (1 - learnt) * (1 + FADING * pace[r]), self.prior)
        for i in range(len(weights)):
            for r in range(len(slope)):
                weights[i, r] += step[r] * inputs[i, r]


class Bends:
    """min(|x|, 2) and the sign of x for each feature x, less their running regressions on x.

    What is left is uncorrelated with x, and fades to 0 for a feature with only two values.
    """

    def __init__(self, count: int, size: int) -> None:
        self.values, self.means, self.slopes = zeros((3, 2 * count, size))

    @kernel
    def look(self, round: int, features: FloatMatrix) -> None:
        """Fill in the `values` of the item on show, whose features have mean 0 and variance 1."""
        values, means, slopes, pace = self.values, self.means, self.slopes, 1 / (round + 1)
        for i in range(len(values)):
            for r in range(values.shape[1]):
                x = features[i // 2, r]
                bend = min(abs(x), 2.0) if i % 2 else (1.0 if x > 0 else -1.0)
                values[i, r] = left = bend - means[i, r] - slopes[i, r] * x
                means[i, r] += left * pace
                slopes[i, r] += left * x / (round + 1 + x * x)
