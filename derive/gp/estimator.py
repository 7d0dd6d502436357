"""What the four estimators share: checked settings, the vector theta, and the search over it."""

import copy
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from derive.gp.arrays import Array, as_count, as_matrix, as_vector, refuse_extreme_units
from derive.gp.gaussian import Seed, generator
from derive.gp.inducing import k_means
from derive.gp.kernels import Kernel
from derive.gp.memory import require_square_arrays
from derive.gp.posterior import Posterior
from derive.gp.search import Box, Objective, Progress, Search
from derive.gp.stationary import RBF


class GPEstimator(BaseEstimator):
    kernel: Kernel | None
    optimize: bool
    max_iter: int
    n_restarts_optimizer: int
    random_state: Seed
    verbose: bool

    X_train_: Array
    kernel_: Kernel
    posterior_: Posterior
    theta_: Array

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "posterior_")

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Any]:
        """Check the data and the settings. A fit that fails leaves the estimator unfitted."""
        as_count(self.max_iter, "max_iter")
        as_count(self.n_restarts_optimizer, "n_restarts_optimizer", least=0)
        if self.__sklearn_is_fitted__():
            del self.posterior_
        points, targets = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        refuse_extreme_units(points, "X")
        return points, targets

    def _test_points(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        points: Array = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        refuse_extreme_units(points, "X", tiny_too=False)
        return points

    def _initial_kernel(self, X: Array, signal: float) -> Kernel:
        if self.kernel is None:
            return RBF().with_theta(RBF().search_box(X, signal)[:, 1])
        if not isinstance(self.kernel, Kernel):
            given = repr(self.kernel)
            if type(self.kernel).__module__.startswith("sklearn"):
                given = f"sklearn's {given}"
            raise TypeError(f"kernel must be one of derive.gp's, such as RBF(), not {given}")
        self.kernel.check(X.shape[1])
        return copy.deepcopy(self.kernel)

    def _checked_theta(self, theta: ArrayLike | None) -> Array:
        check_is_fitted(self)
        return self.theta_ if theta is None else as_vector(theta, "theta", self.theta_.size)

    def _search(
        self, objective: Objective, start: Array, box: Box, tolerance: float, progress: Progress
    ) -> Array:
        """The best theta found. `tolerance` is in nats for each training point."""
        search = Search(objective, box, tolerance * len(self.X_train_), self.max_iter, progress)
        best = search.maximise(start, self.n_restarts_optimizer, generator(self.random_state))
        if not search.converged:
            warn_unconverged(
                f"the {progress.label} was still rising after max_iter={self.max_iter} steps; "
                "the best parameters so far are kept"
            )
        return best

    def _finish(self, posterior: Posterior, value: float, progress: Progress) -> None:
        self.posterior_ = posterior
        self.n_iter_ = max(progress.steps, 1)
        progress.finish(value)


def warn_unconverged(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def initial_inducing(inducing: int | ArrayLike, X: Array, seed: Seed) -> Array:
    """The given points, or that many k-means centres."""
    given = as_matrix(inducing, "inducing", X.shape[1]) if np.ndim(inducing) else None
    count = min(as_count(inducing, "inducing"), len(X)) if given is None else len(given)
    require_square_arrays(12, count, "a sparse model that induces at", "fewer inducing points")
    return k_means(X, count, generator(seed)) if given is None else given


def search_origin(kernel: Kernel, X: Array) -> Array:
    """Where to measure inducing points from while they move, so that an offset costs no digits."""
    origin = np.zeros(X.shape[1])
    return np.clip(origin, X.min(axis=0), X.max(axis=0)) if kernel.stationary else origin
