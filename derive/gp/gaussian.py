"""A multivariate Gaussian as a value, in moment and natural form."""

import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from derive.gp import linalg
from derive.gp.arrays import (
    EPSILON,
    Array,
    as_count,
    as_covariance,
    as_finite,
    as_matrix,
    as_noise,
    as_vector,
    deviations,
    noise_matrix,
)

Seed = int | np.random.Generator | np.random.RandomState | None


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31 - 1))
    return np.random.default_rng(seed)


class Gaussian:
    """N(mean, covariance). A singular covariance is allowed, but has no density or natural form.

    >>> pair = Gaussian([0, 0], [[1, 0.5], [0.5, 1]])
    >>> pair.conditional([1], [2.0])
    Gaussian(mean=[1.], covariance=[[0.75]])
    """

    def __init__(self, mean: ArrayLike, covariance: ArrayLike) -> None:
        centre = as_vector(mean, "mean")
        self._store(centre, as_covariance(covariance, "covariance", centre.size))

    @classmethod
    def from_natural(cls, information: ArrayLike, precision: ArrayLike) -> Self:
        """The Gaussian proportional to exp(information^T x - x^T precision x / 2)."""
        shift = as_vector(information, "information")
        factor = _definite_factor(as_covariance(precision, "precision", shift.size), "precision")
        covariance = linalg.mirrored(linalg.invert_factored(factor))
        return cls.unchecked(linalg.solve_factored(factor, shift), covariance)

    @classmethod
    def unchecked(cls, mean: Array, covariance: Array) -> Self:
        """For a computed covariance, which rounding may have left just short of semidefinite."""
        symmetric = (covariance + covariance.T) / 2
        np.fill_diagonal(symmetric, np.maximum(np.diag(symmetric), 0))
        gaussian = cls.__new__(cls)
        gaussian._store(mean.copy(), symmetric)
        return gaussian

    def _store(self, mean: Array, covariance: Array) -> None:
        mean.flags.writeable = covariance.flags.writeable = False
        self._mean, self._covariance = mean, covariance

    def __repr__(self) -> str:
        return f"Gaussian(mean={self.mean}, covariance={self.covariance})"

    @property
    def mean(self) -> Array:
        return self._mean

    @property
    def covariance(self) -> Array:
        return self._covariance

    @property
    def dimension(self) -> int:
        return self.mean.size

    @property
    def precision(self) -> Array:
        """The inverse of the covariance."""
        return linalg.mirrored(linalg.invert_factored(self._factor))

    @property
    def information(self) -> Array:
        """The precision times the mean."""
        return linalg.solve_factored(self._factor, self.mean)

    @cached_property
    def _factor(self) -> Array:
        return _definite_factor(self.covariance, "covariance")

    def log_density(self, x: ArrayLike) -> float | Array:
        """At one point, or at each row of a matrix."""
        points = as_finite(x, "x")
        rows = as_matrix(np.atleast_2d(points), "x", self.dimension)
        whitened = linalg.solve_lower(self._factor, (rows - self.mean).T)
        values: Array = (self.dimension - (whitened**2).sum(axis=0)) / 2 - self.entropy()
        return values if points.ndim == 2 else float(values[0])

    def density(self, x: ArrayLike) -> float | Array:
        return np.exp(self.log_density(x))

    def sample(self, count: int = 1, random_state: Seed = None) -> Array:
        """`count` draws, one in each row."""
        shape = as_count(count, "the number of samples"), self.dimension
        draws = generator(random_state).standard_normal(shape)
        return self.mean + draws @ linalg.square_root(self.covariance).T

    def affine(self, A: ArrayLike, b: ArrayLike | None = None) -> Self:
        """The law of A x + b."""
        matrix = as_matrix(A, "A", self.dimension)
        shift = 0.0 if b is None else as_vector(b, "b", len(matrix))
        return self.unchecked(matrix @ self.mean + shift, matrix @ self.covariance @ matrix.T)

    def marginal(self, indices: ArrayLike) -> Self:
        """The law of these coordinates, in this order."""
        kept = self._coordinates(indices)
        return self.unchecked(self.mean[kept], self.covariance[np.ix_(kept, kept)])

    def conditional(self, indices: ArrayLike, values: ArrayLike) -> Self:
        """The law of the other coordinates, given that these have these values."""
        seen = self._coordinates(indices)
        rest = np.setdiff1d(np.arange(self.dimension), seen)
        if not rest.size:
            raise ValueError("every coordinate is given, so none is left to have a law")
        observed = as_vector(values, "values", len(seen))
        return self.update(np.eye(self.dimension)[seen], observed, 0.0).marginal(rest)

    def update(self, A: ArrayLike, y: ArrayLike, noise: ArrayLike) -> Self:
        """Bayes' rule: the law of x after seeing y = A x + e, where e ~ N(0, noise)."""
        matrix = as_matrix(A, "A", self.dimension)
        observed, R = as_vector(y, "y", len(matrix)), as_noise(noise, len(matrix))
        root, expected = linalg.square_root(self.covariance), matrix @ self.mean
        data = linalg.decorrelated(R, np.column_stack([matrix @ root, observed - expected]))
        if data is None:
            return self._update_exactly(matrix, observed, noise_matrix(R, len(matrix)))
        # With x = mean + root v, the law of v comes from a least-squares problem. QR solves it
        # without adding the noise to a prior that may dwarf it, in time linear in the rows of A.
        size = self.dimension
        T = np.asarray(np.linalg.qr(np.vstack([data, np.eye(size, size + 1)]), mode="r"))
        spread = linalg.solve_lower(T[:size, :size].T, root.T).T
        return self.unchecked(self.mean + spread @ T[:size, size], spread @ spread.T)

    def _update_exactly(self, A: Array, y: Array, R: Array) -> Self:
        """The update when the noise R is singular, so that some of y is exact."""
        expected, cross = A @ self.mean, self.covariance @ A.T
        gain = _gain(cross, A @ cross + R, y, expected)
        # Joseph's form is a sum of semidefinite terms, so nothing cancels.
        kept = np.eye(self.dimension) - gain @ A
        covariance = kept @ self.covariance @ kept.T + gain @ R @ gain.T
        return self.unchecked(self.mean + gain @ (y - expected), covariance)

    def product(self, other: "Gaussian") -> tuple[Self, float]:
        """The normalised product of the two densities, and the log of its integral before that."""
        self._match(other)
        overlap = self.unchecked(self.mean, self.covariance + other.covariance)
        combined = self.update(np.eye(self.dimension), other.mean, other.covariance)
        return combined, float(overlap.log_density(other.mean))

    def entropy(self) -> float:
        """In nats."""
        constant = self.dimension * math.log(2 * math.pi * math.e)
        return (constant + linalg.log_determinant(self._factor)) / 2

    def kl(self, other: "Gaussian") -> float:
        """KL(self || other), in nats."""
        self._match(other)
        both = np.column_stack([self._factor, self.mean - other.mean])
        squares = float((linalg.solve_lower(other._factor, both) ** 2).sum())
        return max((squares - self.dimension) / 2 + other.entropy() - self.entropy(), 0.0)

    def _match(self, other: "Gaussian") -> None:
        if other.dimension != self.dimension:
            raise ValueError(f"the dimensions differ: {self.dimension} and {other.dimension}")

    def _coordinates(self, indices: ArrayLike) -> list[int]:
        try:
            chosen = np.arange(self.dimension)[np.atleast_1d(indices)]
        except IndexError as error:
            raise ValueError(f"{indices!r} are not coordinates of this Gaussian: {error}") from None
        if chosen.ndim != 1 or not chosen.size:
            raise ValueError(f"indices must be a non-empty list of coordinates, not {indices!r}")
        return [int(index) for index in chosen]


def _definite_factor(matrix: Array, name: str) -> Array:
    factor, jitter = linalg.jittered_cholesky(matrix.copy)
    if jitter:
        raise ValueError(f"the {name} is singular, so this Gaussian has no density")
    return factor


def _gain(cross: Array, covariance: Array, observed: Array, expected: Array) -> Array:
    """cross @ covariance^-1 on the directions in which the observation varies.

    In the other directions it is certain, and must be what was expected.
    """
    scale = deviations(covariance)
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    rounding = 4 * len(values) * EPSILON * max(values[-1], 1.0)
    varies, directions = values > rounding, vectors / scale[:, None]
    certain = directions[:, ~varies].T
    slack = 10 * math.sqrt(rounding) + 1e-12 * np.abs(certain) @ np.abs(observed)
    if (np.abs(certain @ (observed - expected)) > slack).any():
        raise ValueError("the observed values are impossible: they lie outside the law's support")
    return np.asarray((cross @ directions[:, varies] / values[varies]) @ directions[:, varies].T)
