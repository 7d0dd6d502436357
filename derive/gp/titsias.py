"""Titsias's sparse regression, Stratos (48) and (49), in O(N m^2) time and O(m^2) memory.

With k(Z, Z) = L L^T and A = L^-1 k(Z, X) Sigma^-1/2, the best q for the whitened inducing values
has precision B = I + A A^T and mean B^-1 A Sigma^-1/2 y. The noise Sigma is diagonal and positive.
"""

import math
from dataclasses import dataclass

import numpy as np

from derive.gp import linalg
from derive.gp.arrays import Array, Noise, noise_variances
from derive.gp.inducing import Whitening, whiten
from derive.gp.kernels import Kernel
from derive.gp.posterior import Posterior

_BLOCK = 512


@dataclass(frozen=True, eq=False)
class _Summary:
    """What one pass over the data leaves."""

    outer: Array  # the lower triangle of A A^T
    factor: Array  # of B
    mean: Array
    unexplained: float  # tr(Sigma^-1 (K - Q))
    bound: float


def fit(kernel: Kernel, X: Array, y: Array, noise: Noise, Z: Array) -> tuple[Posterior, float]:
    """The posterior (45, 46, 48), and the lower bound (49) on the log marginal likelihood.

    The bound is log N(y | 0, Q + Sigma) - tr(Sigma^-1 (K - Q)) / 2, where
    Q = k(X, Z) k(Z, Z)^-1 k(Z, X).
    """
    whitening = whiten(kernel, Z)
    summary = _summarise(whitening, X, y, noise_variances(noise, len(y)))
    return whitening.posterior(summary.mean, summary.factor), summary.bound


def bound_gradient(
    kernel: Kernel, X: Array, y: Array, noise: Noise, Z: Array
) -> tuple[float, Array, float, Array]:
    """The bound (49), and its derivatives by theta, by the log scale of the noise and by Z.

    With the predictive weights w and residuals e = y - k(X, Z) w, the derivative by k(Z, X) is
    (L^-T (I - B^-1) L^-1 k(Z, X) + w e^T) Sigma^-1: one product for each block of a second pass.
    """
    whitening, variances = whiten(kernel, Z), noise_variances(noise, len(y))
    summary = _summarise(whitening, X, y, variances)
    learned = np.eye(len(Z)) - linalg.mirrored(linalg.invert_factored(summary.factor))
    by_gram = learned - linalg.mirrored(summary.outer) - np.outer(summary.mean, summary.mean)
    by_theta, by_points = whitening.pull_back(by_gram / 2)
    weights = linalg.product(whitening.inverse.T, summary.mean)
    # The last column multiplies a row of residuals set beneath each block.
    operator = np.column_stack([linalg.sandwich(whitening.inverse, learned), weights])
    misfit = 0.0
    for rows in linalg.blocks(len(X), _BLOCK):
        K, pullback = kernel.linearise(Z, X[rows])
        precision = 1 / variances[rows]
        residual = y[rows] - linalg.product(K.T, weights)
        misfit += float(residual**2 @ precision)
        stacked = np.empty((len(Z) + 1, len(residual)))
        np.multiply(K, precision, out=stacked[:-1])
        stacked[-1] = residual * precision
        theta_part, points_part = pullback(linalg.product(operator, stacked))
        by_theta += theta_part + kernel.diag_gradient(X[rows], -precision / 2)
        by_points += points_part
    by_noise = (np.trace(learned) + misfit + summary.unexplained - len(y)) / 2
    return summary.bound, by_theta, float(by_noise), by_points


def _summarise(whitening: Whitening, X: Array, y: Array, variances: Array) -> _Summary:
    """Each block is whitened before it is accumulated: the other order squares the condition."""
    size = len(whitening.points)
    outer, projected = np.zeros((size, size), order="F"), np.zeros(size)
    unexplained, penalty = 0.0, len(y) * math.log(2 * math.pi)
    for rows in linalg.blocks(len(X), _BLOCK):
        root = variances[rows] ** -0.5
        A, scaled = whitening.project(X[rows]), y[rows] * root
        A *= root
        linalg.add_outer_products(outer, A)
        projected += linalg.product(A, scaled)
        unexplained += float(whitening.kernel.diag(X[rows]) @ root**2)
        penalty += scaled @ scaled + np.log(variances[rows]).sum()
    unexplained = max(unexplained - float(np.trace(outer)), 0.0)
    factor, _ = linalg.jittered_cholesky(lambda: linalg.add_to_diagonal(outer.copy("F"), 1.0))
    mean = linalg.solve_factored(factor, projected)
    penalty += linalg.log_determinant(factor) - float(projected @ mean) + unexplained
    return _Summary(outer, factor, mean, unexplained, float(-penalty / 2))
