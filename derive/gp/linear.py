"""Ridge, kernel ridge and Bayesian linear regression, Stratos (103) to (106)."""

import numpy as np
from numpy.typing import ArrayLike

from derive.gp import exact, linalg
from derive.gp.arrays import (
    EPSILON,
    Array,
    as_finite,
    as_matrix,
    as_noise,
    as_vector,
    noise_matrix,
    refuse_conflicting_duplicates,
)
from derive.gp.gaussian import Gaussian
from derive.gp.kernels import Kernel


def ridge(X: ArrayLike, y: ArrayLike, *, penalty: float = 1.0, noise: ArrayLike = 1.0) -> Array:
    """The weights (X^T Sigma^-1 X + penalty I)^-1 X^T Sigma^-1 y of (103).

    The singular values serve tall and wide X alike. With no penalty this is generalised least
    squares, and the shortest solution if there are many.
    """
    points = as_matrix(X, "X")
    both = np.column_stack([points, as_vector(y, "y", len(points))])
    data = linalg.decorrelated(as_noise(noise, len(points)), both)
    if data is None:
        raise ValueError("ridge regression needs positive definite noise, and this is singular")
    design, targets = data[:, :-1], data[:, -1]
    left, values, right = np.linalg.svd(design, full_matrices=False)
    strength = _as_penalty(penalty)
    kept = values > (0 if strength else max(design.shape) * EPSILON * values[0])
    shrunk = values[kept] / (values[kept] ** 2 + strength)
    return np.asarray((targets @ left[:, kept] * shrunk) @ right[kept])


def kernel_ridge(
    kernel: Kernel, X: ArrayLike, y: ArrayLike, *, penalty: float = 1.0, noise: ArrayLike = 1.0
) -> Array:
    """The dual weights (K + penalty Sigma)^-1 y. Predict with kernel(X_test, X) @ weights."""
    points = as_matrix(X, "X")
    targets = as_vector(y, "y", len(points))
    kernel.check(points.shape[1])
    damping = _as_penalty(penalty) * as_noise(noise, len(points))
    refuse_conflicting_duplicates(points, targets, damping)
    posterior, _ = exact.fit(kernel, points, targets, damping)
    posterior.report_jitter()
    return posterior.weights


def bayesian_linear_regression(
    X: ArrayLike, y: ArrayLike, *, prior: Gaussian | None = None, noise: ArrayLike = 1.0
) -> Gaussian:
    """The posterior (104) over the weights, whose prior is N(0, I) unless given."""
    points = as_matrix(X, "X", prior.dimension if prior else None)
    size = points.shape[1]
    return (prior or Gaussian(np.zeros(size), np.eye(size))).update(points, y, noise)


def linear_predictive(weights: Gaussian, X_test: ArrayLike, *, noise: ArrayLike = 0.0) -> Gaussian:
    """The law of new targets at X_test: (105), or (106) without noise."""
    latent = weights.affine(as_matrix(X_test, "X_test", weights.dimension))
    extra = noise_matrix(as_noise(noise, latent.dimension), latent.dimension)
    return Gaussian.unchecked(latent.mean, latent.covariance + extra)


def _as_penalty(penalty: float) -> float:
    value = as_finite(penalty, "penalty")
    if value.ndim or value < 0:
        raise ValueError(f"penalty must be one number of at least 0, not {penalty}")
    return float(value)
