"""The exact and the sparse regressor, as scikit-learn estimators."""

import warnings
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from derive.gp import exact, titsias
from derive.gp.arrays import (
    Array,
    Noise,
    as_noise,
    as_vector,
    refuse_conflicting_duplicates,
    refuse_extreme_units,
    spread,
)
from derive.gp.estimator import GPEstimator, initial_inducing, search_origin
from derive.gp.gaussian import Gaussian, Seed
from derive.gp.inducing import step_sizes
from derive.gp.kernels import Kernel
from derive.gp.posterior import JitterWarning
from derive.gp.search import Box, Progress
from derive.gp.stationary import RBF

_NOISE_BOX = np.log([1e-6, 0.1, 10.0])
_LEAST_SPARSE_NOISE = 1e-10


class _Regressor(RegressorMixin, GPEstimator):
    """theta is the kernel's, then the log of the noise if that is one positive number."""

    noise: ArrayLike | None
    normalize_y: bool
    noise_: Noise

    def predict(
        self, X: ArrayLike, return_std: bool = False, return_cov: bool = False
    ) -> Array | tuple[Array, Array]:
        """The mean of the latent function, with its deviations or its covariance if asked."""
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        points = self._test_points(X)
        mean = self._y_mean + self._y_scale * self.posterior_.mean(points)
        if return_std:
            return mean, self._y_scale * np.sqrt(self.posterior_.variance(points))
        if return_cov:
            return mean, self._y_scale**2 * self.posterior_.covariance(points)
        return mean

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = 0) -> Array:
        """Draws of the latent function, one in each column. Before `fit`, they are the prior's."""
        if self.__sklearn_is_fitted__():
            law = Gaussian.unchecked(*self.predict(X, return_cov=True))
        else:
            law = exact.prior(self.kernel or RBF(), X)
        return law.sample(n_samples, random_state).T

    def _prepare(self, X: Array, y: ArrayLike) -> None:
        """Store the data, and the kernel and the noise that the search starts from."""
        targets = as_vector(y, "y")
        refuse_extreme_units(targets, "y")
        self._y_mean, self._y_scale = 0.0, 1.0
        if self.normalize_y:
            self._y_mean = float(targets[0] + (targets - targets[0]).mean())
            self._y_scale = float(spread(targets)) or 1.0
        self.X_train_, self.y_train_ = X, (targets - self._y_mean) / self._y_scale
        signal, variance = self._scales()
        self.kernel_ = self._initial_kernel(X, signal)
        self.noise_ = variance / 10 if self.noise is None else as_noise(self.noise, len(X))
        refuse_conflicting_duplicates(X, targets, self.noise_)

    def _scales(self) -> tuple[float, float]:
        """The targets' mean square, which the kernel explains, and variance, which noise may."""
        signal = float(np.mean(self.y_train_**2)) or 1.0
        return signal, float(spread(self.y_train_)) ** 2 or signal

    @property
    def _learns_noise(self) -> bool:
        return isinstance(self.noise_, float) and self.noise_ > 0

    def _pack(self) -> Array:
        theta = self.kernel_.theta
        return np.append(theta, np.log(self.noise_)) if self._learns_noise else theta

    def _unpack(self, theta: Array) -> tuple[Kernel, Noise]:
        size = self.kernel_.theta.size
        noise = float(np.exp(theta[size])) if self._learns_noise else self.noise_
        return self.kernel_.with_theta(theta[:size]), noise

    def _box(self) -> Box:
        signal, variance = self._scales()
        box = Box.of_kernel(self.kernel_, self.X_train_, signal)
        least, typical, greatest = np.log(variance) + _NOISE_BOX
        return box.extended(least, typical, greatest, np.ones(1)) if self._learns_noise else box


class GPRegressor(_Regressor):
    """Exact Gaussian-process regression.

    `noise` is a variance: one number, one for each point, or a covariance matrix. With
    `optimize`, the kernel is learned, and so is a noise that is one positive number. With
    `normalize_y`, the kernel and the noise describe the standardised targets.

    >>> model = GPRegressor(RBF(), noise=1.0, optimize=False).fit([[0.0]], [4.0])
    >>> model.predict([[0.0]]).round(6)  # halfway between the prior and the observation
    array([2.])
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        noise: ArrayLike | None = None,
        *,
        optimize: bool = True,
        normalize_y: bool = False,
        max_iter: int = 500,
        n_restarts_optimizer: int = 0,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.optimize = optimize
        self.normalize_y = normalize_y
        self.max_iter = max_iter
        self.n_restarts_optimizer = n_restarts_optimizer
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        points, targets = self._training_data(X, y)
        exact.require_memory(len(points))
        self._prepare(points, targets)
        progress = Progress("log marginal likelihood", shown=self.verbose)
        if self.optimize:
            best = self._search(self._objective, self._pack(), self._box(), 1e-8, progress)
            self.kernel_, self.noise_ = self._unpack(best)
        posterior, value = exact.fit(self.kernel_, points, self.y_train_, self.noise_)
        posterior.report_jitter()
        self.theta_, self.jitter_ = self._pack(), posterior.jitter
        self.log_marginal_likelihood_value_ = value
        self._finish(posterior, value, progress)
        return self

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False
    ) -> float | tuple[float, Array]:
        """At `theta`, laid out like `theta_`, or else at the fitted parameters."""
        parameters = self._checked_theta(theta)
        if eval_gradient:
            return self._objective(parameters)
        if theta is None:
            return self.log_marginal_likelihood_value_
        kernel, noise = self._unpack(parameters)
        return exact.fit(kernel, self.X_train_, self.y_train_, noise)[1]

    def _objective(self, theta: Array) -> tuple[float, Array]:
        kernel, noise = self._unpack(theta)
        value, gradient, by_noise = exact.evidence_gradient(
            kernel, self.X_train_, self.y_train_, noise
        )
        return value, np.append(gradient, by_noise) if self._learns_noise else gradient


class SparseGPRegressor(_Regressor):
    """Titsias's sparse regression, for data too large for `GPRegressor`.

    `inducing` is a count, for points started by k-means, or an array of points. With `optimize`
    they are learned along with the kernel and the noise; their coordinates end `theta_`.
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        noise: ArrayLike | None = None,
        inducing: int | ArrayLike = 100,
        *,
        optimize: bool = True,
        normalize_y: bool = False,
        max_iter: int = 500,
        n_restarts_optimizer: int = 0,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.inducing = inducing
        self.optimize = optimize
        self.normalize_y = normalize_y
        self.max_iter = max_iter
        self.n_restarts_optimizer = n_restarts_optimizer
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.noise is not None and np.ndim(self.noise) > 1:
            raise ValueError(
                "a sparse model takes no noise matrix; give a vector, or use GPRegressor"
            )
        points, targets = self._training_data(X, y)
        self._prepare(points, targets)
        self._lift_zero_noise()
        self.inducing_ = initial_inducing(self.inducing, points, self.random_state)
        progress = Progress("evidence lower bound", shown=self.verbose)
        if self.optimize:
            self._learn(progress)
        posterior, self.elbo_ = titsias.fit(
            self.kernel_, points, self.y_train_, self.noise_, self.inducing_
        )
        self.theta_, self.jitter_ = np.append(self._pack(), self.inducing_), posterior.jitter
        self._finish(posterior, self.elbo_, progress)
        return self

    def elbo(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False
    ) -> float | tuple[float, Array]:
        """The lower bound on the log marginal likelihood, at `theta` or else at `theta_`."""
        parameters = self._checked_theta(theta)
        if eval_gradient:
            return self._objective(self.X_train_, parameters)
        if theta is None:
            return self.elbo_
        kernel, noise = self._unpack(parameters)
        return titsias.fit(kernel, self.X_train_, self.y_train_, noise, self._points(parameters))[1]

    def _lift_zero_noise(self) -> None:
        """The bound divides by the noise."""
        if np.all(self.noise_):
            return
        least = _LEAST_SPARSE_NOISE * (float(self.kernel_.diag(self.X_train_).mean()) or 1.0)
        lifted = np.where(self.noise_ == 0, least, self.noise_)
        self.noise_ = lifted if lifted.ndim else least
        warnings.warn(
            f"a sparse model needs positive noise, so zero was replaced by a jitter of {least:g}",
            JitterWarning,
            stacklevel=3,
        )

    def _learn(self, progress: Progress) -> None:
        origin = search_origin(self.kernel_, self.X_train_)
        X, Z = self.X_train_ - origin, self.inducing_ - origin
        start, box = np.append(self._pack(), Z), self._box().with_points(Z, step_sizes(Z, X))
        best = self._search(partial(self._objective, X), start, box, 1e-5, progress)
        self.kernel_, self.noise_ = self._unpack(best)
        self.inducing_ = self._points(best) + origin

    def _points(self, theta: Array) -> Array:
        return theta[-self.inducing_.size :].reshape(self.inducing_.shape)

    def _objective(self, X: Array, theta: Array) -> tuple[float, Array]:
        kernel, noise = self._unpack(theta)
        value, gradient, by_noise, by_points = titsias.bound_gradient(
            kernel, X, self.y_train_, noise, self._points(theta)
        )
        if self._learns_noise:
            gradient = np.append(gradient, by_noise)
        return value, np.append(gradient, by_points)
