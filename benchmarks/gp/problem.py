"""The data and the parameters that every contender is given."""

from dataclasses import dataclass

import numpy as np

DIMENSION = 8
INDUCING = 200


@dataclass
class Problem:
    X: np.ndarray
    y: np.ndarray
    labels: np.ndarray
    Z: np.ndarray
    lengthscale: np.ndarray
    variance: float
    noise: float
    q_mean: np.ndarray  # of the whitened inducing values
    q_root: np.ndarray  # the Cholesky factor of their covariance


def make_problem(size: int, variance: float = 1.0) -> Problem:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, DIMENSION))
    f = np.sin(X @ rng.normal(size=DIMENSION) / 2)
    below = np.tril(rng.normal(size=(INDUCING, INDUCING)), -1)
    return Problem(
        X=X,
        y=f + 0.3 * rng.normal(size=size),
        labels=(3 * f > rng.logistic(size=size)).astype(float),
        Z=rng.normal(size=(INDUCING, DIMENSION)),
        lengthscale=np.linspace(1.5, 3.0, DIMENSION),
        variance=variance,
        noise=0.1,
        q_mean=0.5 * rng.normal(size=INDUCING),
        q_root=0.7 * np.eye(INDUCING) + 0.01 * below,
    )
