"""Classification by the Laplace approximation, Stratos (40) and (41).

`signs` holds 2 r - 1 for labels r in {0, 1}. The latent values are kept as f = K a, so K is never
inverted; all solves are with B = I + W^1/2 K W^1/2, whose eigenvalues are at least 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from derive.gp import linalg
from derive.gp.arrays import EPSILON, Array
from derive.gp.gram import gram_gradient, lower_gram
from derive.gp.kernels import Kernel
from derive.gp.memory import require_square_arrays
from derive.gp.posterior import Posterior

TOLERANCE = 1e-10
_LARGEST_DRIFT = 1e-3
_NEWTON_STEPS = 200
_CONJUGATE_STEPS = 100
# Up to this size a factorisation costs less than the Python loop of conjugate gradients.
_ALWAYS_FACTORISE = 200


@dataclass(frozen=True, eq=False)
class Mode:
    """The most probable latent values, f = K weights.

    At the mode weights = r - sigmoid(f); `residual` is the relative gap left between the two.
    `drift` is how far rounding has carried f from K weights.
    """

    latent: Array
    weights: Array
    residual: float
    drift: float

    @property
    def converged(self) -> bool:
        return self.residual <= TOLERANCE and self.drift <= _LARGEST_DRIFT

    def __str__(self) -> str:
        return (
            f"Newton's method stopped off the mode (stationarity residual {self.residual:.1g}, "
            f"rounding in the latent values {self.drift:.1g}); lower the kernel variance"
        )


def require_memory(size: int) -> None:
    require_square_arrays(2, size, "Laplace classification on", "SparseGPClassifier")


def find_mode(K: Array, signs: Array) -> Mode:
    """Maximise sum log sigmoid(signs * f) - f^T K^-1 f / 2 by damped Newton steps.

    Only the lower triangle of K is read.
    """
    f, a = np.zeros(len(K)), np.zeros(len(K))
    iterative, peak = len(K) > _ALWAYS_FACTORISE, 0.0
    for steps_left in range(_NEWTON_STEPS, -1, -1):
        slope = signs * expit(-signs * f)
        gap = slope - a
        residual = float(np.abs(gap).max() / max(np.abs(slope).max(), np.abs(a).max()))
        if residual <= TOLERANCE or not steps_left:
            break
        # The Newton step is (I + W K)^-1 gap = gap - W^1/2 B^-1 W^1/2 K gap.
        root = _root_curvature(f)
        target = root * linalg.symmetric_product(K, gap)
        accuracy = max(min(0.1, residual), 0.1 * TOLERANCE / residual) * np.linalg.norm(gap)
        solved = _conjugate_gradients(K, root, target, float(accuracy)) if iterative else None
        if solved is None:
            iterative = False
            solved = linalg.solve_factored(_factorise(K, root), target)
        step = gap - root * solved
        move = linalg.symmetric_product(K, step)
        length = _step_length(signs, f, a, move, step)
        if not length and not iterative:
            break
        iterative = iterative and length > 0
        f, a = f + length * move, a + length * step
        # Updating f, not recomputing it, lets the residual fall below the rounding in K a. But
        # separable classes shrink a by orders of magnitude, and the early rounding must then go.
        peak = max(peak, np.abs(a).max())
        if np.abs(a).max() < peak / 10:
            f, peak = linalg.symmetric_product(K, a), 0.0
    return Mode(f, a, residual, float(np.abs(f - linalg.symmetric_product(K, a)).max()))


def fit(kernel: Kernel, X: Array, signs: Array) -> tuple[Posterior, float, Mode]:
    """The posterior (40, 41), the approximate log evidence, and the mode they are built on."""
    require_memory(len(X))
    K = lower_gram(kernel, X)
    mode = find_mode(K, signs)
    root = _root_curvature(mode.latent)
    factor = _factorise(K, root, out=K)
    penalty = mode.weights @ mode.latent + linalg.log_determinant(factor)
    value = float(log_expit(signs * mode.latent).sum() - penalty / 2)
    return Posterior(kernel, X, mode.weights, factor, scale=root), value, mode


def evidence_gradient(kernel: Kernel, X: Array, signs: Array) -> tuple[float, Array]:
    """The approximate log evidence and its gradient by theta.

    With R = (K + W^-1)^-1, a change dK changes it by tr((a a^T - R) dK) / 2 directly, and by
    u^T dK a through the mode, which moves W.
    """
    posterior, value, mode = fit(kernel, X, signs)
    if not mode.converged:
        raise np.linalg.LinAlgError(str(mode))
    a, root = mode.weights, _root_curvature(mode.latent)
    R = linalg.invert_factored(posterior.factor, overwrite=True)
    # The derivative of -log det(B) / 2 by f, since W (K^-1 + W)^-1 has the diagonal of I - B^-1.
    by_mode = (1 - np.diag(R)) * np.tanh(mode.latent / 2) / 2
    R *= root
    R *= root[:, None]
    moved = linalg.symmetric_product(lower_gram(kernel, X), by_mode)
    u = by_mode - linalg.symmetric_product(R, moved)
    left, right = np.column_stack([a + u, a]), np.column_stack([a, u])

    def strip(rows: slice, columns: slice) -> Array:
        return linalg.product(left[rows], right[columns].T) - R.T[rows, columns]

    return value, gram_gradient(kernel, X, strip)


def _root_curvature(f: Array) -> Array:
    """The diagonal of W^1/2."""
    return np.asarray(np.sqrt(expit(f) * expit(-f)))


def _factorise(K: Array, root: Array, out: Array | None = None) -> Array:
    B = np.multiply(K, root, out=out)
    B *= root[:, None]
    try:
        return linalg.cholesky(linalg.add_to_diagonal(B, 1.0))
    except np.linalg.LinAlgError:
        raise np.linalg.LinAlgError(
            "the kernel's values are too large for the Laplace approximation in float64; "
            "lower its variance or rescale X"
        ) from None


def _conjugate_gradients(K: Array, root: Array, target: Array, accuracy: float) -> Array | None:
    """B^-1 target, or None if that takes longer than factorising would."""
    solution, residual, direction = np.zeros_like(target), target.copy(), target.copy()
    size = residual @ residual
    for _ in range(_CONJUGATE_STEPS):
        if size <= accuracy**2:
            return solution
        image = direction + root * linalg.symmetric_product(K, root * direction)
        length = size / (direction @ image)
        solution += length * direction
        residual -= length * image
        size, previous = residual @ residual, size
        direction = residual + size / previous * direction
    return None


def _step_length(signs: Array, f: Array, a: Array, move: Array, step: Array) -> float:
    """The first of 1, 1/2, 1/4, ... that loses no more than rounding, or else 0."""
    before = log_expit(signs * f)
    rounding = 16 * EPSILON * (np.abs(before).sum() + np.abs(a) @ np.abs(f))
    for halvings in range(40):
        length = 0.5**halvings
        gain = (log_expit(signs * (f + length * move)) - before).sum()
        if gain - length * move @ (a + length / 2 * step) >= -rounding:
            return length
    return 0.0
