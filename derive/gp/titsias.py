"""Titsias's sparse regression, Stratos (48) and (49), in O(N m^2) time and O(m^2) memory.

With k(Z, Z) = L L^T and A = L^-1 k(Z, X) Sigma^-1/2, the best q for the whitened inducing values
has precision B = I + A A^T and mean B^-1 A Sigma^-1/2 y. The noise Sigma is diagonal and positive.
"""

import math
from dataclasses import dataclass

import numpy as np

from derive.gp import linalg
from derive.gp.arrays import EPSILON, Array, Noise, noise_variances
from derive.gp.inducing import Whitening, whiten
from derive.gp.kernels import Kernel
from derive.gp.posterior import Posterior

_BLOCK = 512
_ROUNDING_FOR_EACH_POINT = 1e-9  # nats


@dataclass(frozen=True, eq=False)
class _Summary:
    """What one pass over the data leaves."""

    outer: Array  # A A^T
    factor: Array  # of B
    mean: Array
    unexplained: float  # tr(Sigma^-1 (K - Q))
    bound: float
    whiten_once: bool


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
    (L^-T (I - B^-1) L^-1 k(Z, X) + w e^T) Sigma^-1, formed a block at a time in a second pass.
    """
    whitening, variances = whiten(kernel, Z), noise_variances(noise, len(y))
    summary = _summarise(whitening, X, y, variances)
    learned = np.eye(len(Z)) - linalg.mirrored(linalg.invert_factored(summary.factor))
    by_gram = learned - summary.outer - np.outer(summary.mean, summary.mean)
    by_theta, by_points = whitening.pull_back(by_gram / 2)
    weights = whitening.adjoint(summary.mean)
    operator = whitening.adjoint(whitening.adjoint(learned).T) if summary.whiten_once else learned
    misfit = 0.0
    for rows in linalg.blocks(len(X), _BLOCK):
        K, pullback = kernel.linearise(Z, X[rows])
        if summary.whiten_once:
            G = linalg.product(operator, K)
        else:
            G = whitening.adjoint(linalg.product(operator, linalg.solve_lower(whitening.factor, K)))
        precision, residual = 1 / variances[rows], y[rows] - linalg.product(K.T, weights)
        misfit += float(residual**2 @ precision)
        G = linalg.add_outer_product(G, weights, residual)
        G *= precision
        theta_part, points_part = pullback(G)
        by_theta += theta_part + kernel.diag_gradient(X[rows], -precision / 2)
        by_points += points_part
    by_noise = (np.trace(learned) + misfit + summary.unexplained - len(y)) / 2
    return summary.bound, by_theta, float(by_noise), by_points


def _summarise(whitening: Whitening, X: Array, y: Array, variances: Array) -> _Summary:
    signal = float((whitening.kernel.diag(X) / variances).sum())
    # Applying L^-1 once, to m x m matrices, halves the work but amplifies rounding by the condition
    # of k(Z, Z). Where that could show in the bound, or N <= 2m and it would save nothing, each
    # block is whitened on its own.
    harmless = EPSILON * whitening.amplification * signal < _ROUNDING_FOR_EACH_POINT * len(X)
    whiten_once = harmless and len(X) > 2 * len(whitening.points)
    outer, projected = _accumulate(whitening, X, y, variances, whiten_once)
    unexplained = max(signal - float(np.trace(outer)), 0.0)
    factor, _ = linalg.jittered_cholesky(lambda: linalg.add_to_diagonal(outer.copy("F"), 1.0))
    mean = linalg.solve_factored(factor, projected)
    misfit = (y**2 / variances).sum() - projected @ mean
    volume = np.log(2 * math.pi * variances).sum() + linalg.log_determinant(factor)
    bound = float(misfit + volume + unexplained) / -2
    return _Summary(outer, factor, mean, unexplained, bound, whiten_once)


def _accumulate(
    whitening: Whitening, X: Array, y: Array, variances: Array, whiten_once: bool
) -> tuple[Array, Array]:
    """A A^T and A Sigma^-1/2 y."""
    Z, kernel, factor = whitening.points, whitening.kernel, whitening.factor
    outer, projected = np.zeros((len(Z), len(Z)), order="F"), np.zeros(len(Z))
    for rows in linalg.blocks(len(X), _BLOCK):
        root = variances[rows] ** -0.5
        A = kernel.matrix(Z, X[rows]) if whiten_once else whitening.project(X[rows])
        A *= root
        linalg.add_gram(outer, A)
        projected += linalg.product(A, y[rows] * root)
    outer = linalg.mirrored(outer)
    if whiten_once:
        outer = linalg.solve_lower(factor, linalg.solve_lower(factor, outer).T)
        projected = linalg.solve_lower(factor, projected)
    return outer, projected
