"""The Laplace and the sparse variational classifier, as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from derive.gp import hensman, laplace
from derive.gp.arrays import Array, as_count
from derive.gp.estimator import GPEstimator, initial_inducing, search_origin, warn_unconverged
from derive.gp.gaussian import Seed, generator
from derive.gp.inducing import step_sizes, whiten
from derive.gp.kernels import Kernel
from derive.gp.logistic import class_probability
from derive.gp.search import Box, Progress
from derive.gp.variational import Training


class _Classifier(ClassifierMixin, GPEstimator):
    """Two classes; the latent function is the log odds of `classes_[1]`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def latent_mean_and_variance(self, X: ArrayLike) -> tuple[Array, Array]:
        points = self._test_points(X)
        return self.posterior_.mean(points), self.posterior_.variance(points)

    def predict_proba(self, X: ArrayLike) -> Array:
        """A column for each of `classes_`, by Stratos (35)."""
        mean, variance = self.latent_mean_and_variance(X)
        return np.column_stack([class_probability(sign * mean, variance) for sign in (-1, 1)])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        points = self._test_points(X)
        return np.asarray(self.classes_[(self.posterior_.mean(points) > 0).astype(int)])

    def _prepare(self, X: Array, y: ArrayLike) -> None:
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise ValueError(f"y holds only one class, {classes[0]}, and two classes are needed")
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. y holds {len(classes)} classes; "
                "wrap the model in sklearn.multiclass.OneVsRestClassifier"
            )
        self.classes_, self.X_train_, self._signs = classes, X, 2.0 * labels - 1
        self.kernel_ = self._initial_kernel(X, 1.0)

    def _box(self) -> Box:
        return Box.of_kernel(self.kernel_, self.X_train_, 1.0)


class GPClassifier(_Classifier):
    """Binary classification with a logistic likelihood, by the Laplace approximation.

    >>> GPClassifier(optimize=False).fit([[0.0], [1.0]], ["no", "yes"]).predict([[0.9]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        optimize: bool = True,
        max_iter: int = 500,
        n_restarts_optimizer: int = 0,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.optimize = optimize
        self.max_iter = max_iter
        self.n_restarts_optimizer = n_restarts_optimizer
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        points, labels = self._training_data(X, y)
        laplace.require_memory(len(points))
        self._prepare(points, labels)
        progress = Progress("log marginal likelihood", shown=self.verbose)
        if self.optimize:
            best = self._search(self._objective, self.kernel_.theta, self._box(), 1e-8, progress)
            self.kernel_ = self.kernel_.with_theta(best)
        posterior, value, mode = laplace.fit(self.kernel_, points, self._signs)
        _report_missed(mode)
        self.theta_, self.log_marginal_likelihood_value_ = self.kernel_.theta, value
        self.converged_ = mode.converged
        self._finish(posterior, value, progress)
        return self

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False
    ) -> float | tuple[float, Array]:
        """Laplace's approximation to it, at `theta` or else at `theta_`."""
        parameters = self._checked_theta(theta)
        if eval_gradient:
            return self._objective(parameters)
        if theta is None:
            return self.log_marginal_likelihood_value_
        _, value, mode = laplace.fit(
            self.kernel_.with_theta(parameters), self.X_train_, self._signs
        )
        _report_missed(mode)
        return value

    def _objective(self, theta: Array) -> tuple[float, Array]:
        return laplace.evidence_gradient(self.kernel_.with_theta(theta), self.X_train_, self._signs)


class SparseGPClassifier(_Classifier):
    """Hensman's sparse variational classifier, for data too large for `GPClassifier`.

    `inducing` is a count, for points started by k-means, or an array of points. With `optimize`
    they are learned along with the kernel; their coordinates end `theta_`. Data with more than
    `batch_size` rows is learned from in `max_iter` minibatches.
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        inducing: int | ArrayLike = 100,
        *,
        optimize: bool = True,
        batch_size: int = 1024,
        max_iter: int = 500,
        n_restarts_optimizer: int = 0,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.inducing = inducing
        self.optimize = optimize
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.n_restarts_optimizer = n_restarts_optimizer
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        as_count(self.batch_size, "batch_size")
        self._prepare(*self._training_data(X, y))
        self.inducing_ = initial_inducing(self.inducing, self.X_train_, self.random_state)
        progress = Progress("evidence lower bound", shown=self.verbose)
        start = (
            self._learn(progress) if self.optimize else hensman.Belief.prior(len(self.inducing_))
        )
        whitening = whiten(self.kernel_, self.inducing_)
        self._belief, self.elbo_, self.converged_ = hensman.best_belief(
            whitening, self.X_train_, self._signs, start, watch=progress.step
        )
        if not self.converged_:
            warn_unconverged(
                "the variational posterior did not converge; lower the kernel variance"
            )
        self.theta_, self.jitter_ = np.append(self.kernel_.theta, self.inducing_), whitening.jitter
        posterior = whitening.posterior(self._belief.mean, self._belief.factor)
        self._finish(posterior, self.elbo_, progress)
        return self

    def elbo(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False
    ) -> float | tuple[float, Array]:
        """The lower bound on the log evidence at `theta`, with the fitted whitened posterior."""
        parameters = self._checked_theta(theta)
        if theta is None and not eval_gradient:
            return self.elbo_
        training = Training(self.kernel_, self.X_train_, self._signs, self._belief)
        bound, gradient = training.evaluate(parameters)
        return (bound.value, gradient) if eval_gradient else bound.value

    def _learn(self, progress: Progress) -> hensman.Belief:
        origin = search_origin(self.kernel_, self.X_train_)
        X, Z = self.X_train_ - origin, self.inducing_ - origin
        training = Training(self.kernel_, X, self._signs, hensman.Belief.prior(len(Z)))
        start, box = np.append(self.kernel_.theta, Z), self._box().with_points(Z, step_sizes(Z, X))
        if len(X) <= self.batch_size:
            best = self._search(training.collapsed, start, box, 1e-5, progress)
        else:
            rng = generator(self.random_state)
            best = training.by_minibatches(
                start, box, self.batch_size, self.max_iter, rng, progress
            )
        self.kernel_, learned = training.unpack(best)
        self.inducing_ = learned + origin
        return training.belief


def _report_missed(mode: laplace.Mode) -> None:
    if not mode.converged:
        warn_unconverged(str(mode))
