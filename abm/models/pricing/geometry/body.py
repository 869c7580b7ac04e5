"""A knowledge set: a polytope, with points sampled from it and its thin directions."""

import functools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.models.pricing.geometry.sampling import analytic_centre, times, walk
from abm.models.pricing.geometry.simplex import SLACK, minimise

THINNEST = 1e-9  # no cut leaves less than this, so that rounding never empties a body


@kernel
def _span(normals: Floats, offsets: Floats, direction: Floats) -> tuple[float, float]:
    return minimise(normals, offsets, direction)[0], -minimise(normals, offsets, -direction)[0]


@kernel
def _touching(normals: Floats, offsets: Floats) -> Array:
    """Which faces touch the polytope. A corner found for one vouches for all that meet there."""
    touching = np.zeros(len(offsets), np.bool_)
    for face in range(len(offsets)):
        if not touching[face]:
            least, _, basis = minimise(normals, offsets, normals[face])
            touching[face] = least <= offsets[face] + 100 * SLACK
            for row in basis:
                touching[row] |= row >= 0
    return touching


@dataclass(frozen=True, eq=False)
class Body:
    """The z with normals z ≥ offsets. A cut makes a new body.

    `cloud` has uniform points of it. The rows of `small` are orthonormal directions in which it
    is no wider than `thin`. Its cylinder is its projection along them, times its range in each.
    """

    normals: Floats
    offsets: Floats
    cloud: Floats
    small: Floats
    thin: float
    centre: Floats  # the cylinder's centroid, which may lie outside the body

    @classmethod
    def cube(cls, d: int, low: float, samples: int, thin: float, rng: np.random.Generator) -> Self:
        """[low, 1] in every coordinate."""
        normals, offsets = np.vstack([np.eye(d), -np.eye(d)]), np.repeat([low, -1.0], d)
        cloud, centre = rng.uniform(low, 1, (samples, d)), np.full(d, (low + 1) / 2)
        return cls(normals, offsets, cloud, np.empty((0, d)), thin, centre)

    def span(self, direction: Floats) -> tuple[float, float]:
        """The least and the greatest ⟨direction, z⟩ in the body."""
        return _span(self.normals, self.offsets, direction)

    def lowest(self, direction: Floats) -> Floats:
        """A corner at which ⟨direction, z⟩ is least."""
        return minimise(self.normals, self.offsets, np.ascontiguousarray(direction))[1]

    @functools.cached_property
    def _small_spans(self) -> Floats:
        return np.array([self.span(direction) for direction in self.small]).reshape(-1, 2)

    def cylinder_width(self, direction: Floats) -> float:
        """The cylinder's width, which is at least the body's."""
        across = self.small @ direction
        low, high = self.span(direction - across @ self.small)
        return high - low + float(np.abs(across) @ np.diff(self._small_spans)[:, 0])

    def sample(self, rng: np.random.Generator, loosened: float) -> Floats:
        """Uniform points of the body with every face moved out by this much."""
        return self._walk(self.cloud.mean(axis=0), self.small[:0], rng, loosened)

    def _walk(
        self, start: Floats, along: Floats, rng: np.random.Generator, loosened: float = 0.0
    ) -> Floats:
        """Uniform points of the projection along the given directions, from a point inside."""
        start, root = analytic_centre(self.normals, self.offsets - loosened, start)
        guides = times(rng.standard_normal(self.cloud.shape), root.T - root.T @ along.T @ along)
        slack = self.normals @ start - self.offsets + loosened
        free = np.column_stack([slack, self.normals @ along.T])
        steps, key = len(start) - len(along), rng.integers(2**64, dtype=np.uint64)
        return start + walk(slack, times(guides, self.normals.T.copy()), free, guides, steps, key)

    def cut(self, normal: Floats, offset: float, rng: np.random.Generator) -> Self | None:
        """The part with ⟨normal, z⟩ ≥ offset, or None if there is none to speak of."""
        length = float(np.linalg.norm(normal))
        normal, offset = normal / length, offset / length
        low, high = self.span(normal)
        if offset <= low:
            return self
        if offset > high - THINNEST:
            return None
        kept = self.cloud[self.cloud @ normal > offset]
        if len(kept):
            start = kept.mean(axis=0)
        else:  # halfway from the cut to the far corner
            mean, corner = self.cloud.mean(axis=0), self.lowest(-normal)
            start = corner + (mean - corner) * (high - offset) / (high - mean @ normal) / 2
        normals, offsets = np.vstack([self.normals, normal]), np.append(self.offsets, offset)
        body = replace(self, normals=normals, offsets=offsets)._pruned()
        body = replace(body, cloud=body._walk(start, self.small[:0], rng))
        return body._cylindrified(rng)

    def _pruned(self) -> Self:
        """Without the faces that no longer touch it, so that memory and time stay bounded."""
        keep = _touching(self.normals, self.offsets)
        return replace(self, normals=self.normals[keep], offsets=self.offsets[keep])

    def _cylindrified(self, rng: np.random.Generator) -> Self:
        """With any newly thin directions, sought among the cloud's axes, and with its centre."""
        mean, small = self.cloud.mean(axis=0), self.small
        large = np.linalg.svd(small)[2][len(small) :] if len(small) else np.eye(len(mean))
        scatter = times((self.cloud - mean).T.copy(), self.cloud - mean)
        for axis in np.linalg.eigh(large @ scatter @ large.T).eigenvectors.T @ large:
            low, high = self.span(axis)
            if high - low > self.thin:
                break
            small = np.vstack([small, axis])
        body = replace(self, small=small)
        centre = body._walk(mean, small, rng).mean(axis=0) if 0 < len(small) < len(mean) else mean
        middles = body._small_spans.mean(axis=1)
        return replace(body, centre=centre + (middles - small @ centre) @ small)
