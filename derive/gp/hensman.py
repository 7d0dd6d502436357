"""Hensman's sparse variational classification, Stratos (50).

The inducing values are L v, where k(Z, Z) = L L^T, and q is a Gaussian over v. Its prior is
N(0, I) whatever the kernel. `signs` holds 2 r - 1 for labels r in {0, 1}.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from derive.gp import linalg
from derive.gp.arrays import Array
from derive.gp.inducing import Whitening, whiten
from derive.gp.kernels import Kernel
from derive.gp.logistic import expected_log_sigmoid

_BLOCK = 512
_KEPT_ENTRIES = 2**20
_NATURAL_STEPS = 1000


class Belief:
    """q(v) = N(mean, precision^-1)."""

    def __init__(self, mean: Array, precision: Array) -> None:
        self.mean = mean
        self.precision = precision
        self.factor = linalg.cholesky(precision.copy().T)
        self.covariance = linalg.mirrored(linalg.invert_factored(self.factor))

    @classmethod
    def prior(cls, size: int) -> Self:
        return cls(np.zeros(size), np.eye(size))

    def divergence(self) -> float:
        """KL(q || N(0, I))."""
        spread = np.trace(self.covariance) - len(self.mean) + linalg.log_determinant(self.factor)
        return float(spread + self.mean @ self.mean) / 2


@dataclass(frozen=True, eq=False)
class Bound:
    """The bound (50), and its derivatives by the mean and the covariance of q."""

    value: float
    by_mean: Array
    by_covariance: Array


class _Sums:
    """The expected log likelihood and its derivatives by q, gathered a block at a time."""

    def __init__(self, q: Belief, weight: float = 1.0) -> None:
        self.q, self.weight = q, weight
        self.excess = q.covariance - np.eye(len(q.mean))
        self.value = 0.0
        self.slope = np.zeros_like(q.mean)
        self.curvature = np.zeros_like(q.precision, order="F")  # lower triangle

    def add(self, A: Array, variance: Array, signs: Array) -> tuple[Array, Array]:
        """Take in A = L^-1 k(Z, X) and Var f. Returns the slopes by each f's mean and variance."""
        variance = np.maximum(variance, 0)
        margin = signs * linalg.product(A.T, self.q.mean)
        value, by_margin, by_variance = self.weight * expected_log_sigmoid(margin, variance)
        self.value += value.sum()
        self.slope += linalg.product(A, signs * by_margin)
        linalg.add_gram(self.curvature, A * np.sqrt(-2 * by_variance))
        return signs * by_margin, by_variance

    def bound(self) -> Bound:
        q = self.q
        best_precision = linalg.add_to_diagonal(linalg.mirrored(self.curvature), 1.0)
        value = float(self.value) - q.divergence()
        return Bound(value, self.slope - q.mean, (q.precision - best_precision) / 2)


def bound(kernel: Kernel, X: Array, signs: Array, Z: Array, q: Belief) -> Bound:
    """sum_i E[log sigmoid(signs_i f_i)] - KL(q || N(0, I)), a lower bound on the log evidence."""
    return _bound_function(whiten(kernel, Z), X, signs)(q)


def bound_gradient(
    kernel: Kernel, X: Array, signs: Array, Z: Array, q: Belief, weight: float = 1.0
) -> tuple[Bound, Array, Array]:
    """The bound, and its derivatives by theta and by Z with q held fixed.

    For a minibatch, a `weight` of N / batch size makes all of them unbiased.
    """
    whitening, sums = whiten(kernel, Z), _Sums(q, weight)
    by_theta, by_points = np.zeros_like(kernel.theta), np.zeros_like(Z)
    weights = whitening.adjoint(q.mean)
    operator = whitening.adjoint(sums.excess)
    for rows in linalg.blocks(len(X), _BLOCK):
        K, pullback = kernel.linearise(Z, X[rows])
        A = linalg.solve_lower(whitening.factor, K)
        # One product gives both the variances and half their derivative by K.
        G = linalg.product(operator, A)
        variance = kernel.diag(X[rows]) + np.einsum("ij,ij->j", K, G)
        by_mean, by_variance = sums.add(A, variance, signs[rows])
        G *= 2 * by_variance
        part = pullback(linalg.add_outer_product(G, weights, by_mean))
        by_theta += part[0] + kernel.diag_gradient(X[rows], by_variance)
        by_points += part[1]
    # M = (d bound / dA) A^T. Through the Cholesky factor only its lower triangle counts.
    M = np.outer(q.mean, sums.slope) - linalg.product(sums.excess, linalg.mirrored(sums.curvature))
    part = whitening.pull_back(linalg.mirrored(M) / -2)
    return sums.bound(), by_theta + part[0], by_points + part[1]


def natural_step(q: Belief, slopes: Bound, length: float) -> Belief:
    """Move along the natural gradient. A length of at most 1 keeps the precision positive."""
    moved = Belief(q.mean, q.precision - 2 * length * slopes.by_covariance)
    moved.mean = q.mean + length * linalg.solve_factored(moved.factor, slopes.by_mean)
    return moved


def best_belief(
    whitening: Whitening,
    X: Array,
    signs: Array,
    start: Belief,
    tolerance: float = 1e-10,
    watch: Callable[[float], None] = lambda value: None,
) -> tuple[Belief, float, bool]:
    """The q that maximises the bound, that bound, and whether the search converged.

    It has converged when a full natural step promises under `tolerance` nats for each point.
    """
    evaluate = _bound_function(whitening, X, signs)
    q, here, length = start, evaluate(start), 1.0
    for _ in range(_NATURAL_STEPS):
        if _promised_gain(q, here) <= tolerance * len(X):
            return q, here.value, True
        watch(here.value)
        trial = natural_step(q, here, length)
        there = evaluate(trial)
        if there.value > here.value:
            q, here, length = trial, there, min(1.0, 1.5 * length)
        elif length < 1e-8:
            break
        else:
            length /= 2
    return q, here.value, False


def _promised_gain(q: Belief, slopes: Bound) -> float:
    """Half the squared length of the gradient in the Fisher metric of q."""
    turned = linalg.product(q.covariance, slopes.by_covariance)
    by_mean = slopes.by_mean @ linalg.product(q.covariance, slopes.by_mean)
    return float(by_mean / 2 + np.einsum("ij,ji->", turned, turned))


def _bound_function(whitening: Whitening, X: Array, signs: Array) -> Callable[[Belief], Bound]:
    """The bound as a function of q alone. The projections are kept only if they are small."""

    def projections() -> Iterable[tuple[Array, Array, Array]]:
        for rows in linalg.blocks(len(X), _BLOCK):
            yield whitening.project(X[rows]), whitening.kernel.diag(X[rows]), signs[rows]

    kept = list(projections()) if len(X) * len(whitening.points) <= _KEPT_ENTRIES else None

    def evaluate(q: Belief) -> Bound:
        sums = _Sums(q)
        for A, prior_variance, block_signs in kept or projections():
            change = np.einsum("ij,ij->j", A, linalg.product(sums.excess, A))
            sums.add(A, prior_variance + change, block_signs)
        return sums.bound()

    return evaluate
