"""Array types, and the checks on what users pass as points, noise and covariances."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Noise = float | Array
"""One variance for all points, a variance for each, or a full covariance matrix."""

EPSILON = float(np.finfo(np.float64).eps)
_COVARIANCE_ROUNDING = 1e-10
_LARGEST_UNIT = 1e120


def as_finite(value: ArrayLike, name: str) -> Array:
    """A float64 copy of `value`, refused unless every entry is a finite real number."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cUSMm":
            raise TypeError(f"found {array.dtype}")
        array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if not np.isfinite(array).all():
        place = f" at index {np.argwhere(~np.isfinite(array))[0].tolist()}" if array.ndim else ""
        raise ValueError(f"{name} contains NaN or infinity{place}")
    return array


def as_vector(value: ArrayLike, name: str, size: int | None = None) -> Array:
    vector = np.atleast_1d(as_finite(value, name))
    if vector.ndim != 1 or vector.size == 0 or size not in (None, vector.size):
        wanted = "a vector" if size is None else f"a vector of length {size}"
        raise ValueError(f"{name} must be {wanted}, not an array of shape {vector.shape}")
    return vector


def as_matrix(value: ArrayLike, name: str, columns: int | None = None) -> Array:
    matrix = as_finite(value, name)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"{name} must be a non-empty 2D array, not one of shape {matrix.shape}; "
            "for points on a line, use reshape(-1, 1)"
        )
    if columns not in (None, matrix.shape[1]):
        raise ValueError(f"{name} has {matrix.shape[1]} columns where {columns} are needed")
    return matrix


def as_covariance(value: ArrayLike, name: str, size: int) -> Array:
    """A symmetric positive semidefinite matrix, judged whatever the units of each coordinate."""
    matrix = np.atleast_2d(as_finite(value, name))
    if matrix.shape != (size, size):
        raise ValueError(f"{name} must have shape {(size, size)}, not {matrix.shape}")
    if (np.diag(matrix) < 0).any():
        raise ValueError(f"{name} is not positive semidefinite: its diagonal has a negative entry")
    scale = deviations(matrix)
    correlation = matrix / scale / scale[:, None]
    if np.abs(correlation - correlation.T).max() > _COVARIANCE_ROUNDING:
        raise ValueError(f"{name} is not symmetric, so it is not a positive semidefinite matrix")
    try:
        np.linalg.cholesky(correlation + _COVARIANCE_ROUNDING * np.eye(size))
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{name} is not positive semidefinite: it has a negative eigenvalue"
        ) from None
    return (matrix + matrix.T) / 2


def as_noise(value: ArrayLike, size: int) -> Noise:
    noise = as_finite(value, "noise")
    if noise.shape not in ((), (size,), (size, size)):
        raise ValueError(
            f"noise must be one variance, a vector of {size} or a {size} x {size} matrix, "
            f"not an array of shape {noise.shape}"
        )
    if noise.ndim == 2:
        return as_covariance(noise, "the noise matrix", size)
    if (noise < 0).any():
        raise ValueError(f"noise is a variance and cannot be negative, but holds {noise.min():g}")
    return noise if noise.ndim else float(noise)


def as_count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def noise_variances(noise: Noise, size: int) -> Array:
    """The diagonal of the noise covariance."""
    return np.diag(noise) if np.ndim(noise) == 2 else np.broadcast_to(noise, size)


def noise_matrix(noise: Noise, size: int) -> Array:
    return np.asarray(noise) if np.ndim(noise) == 2 else noise * np.eye(size)


def deviations(covariance: Array) -> Array:
    """The roots of the diagonal, fit to divide by: a zero takes the largest, or else 1."""
    roots = np.sqrt(np.maximum(np.diag(covariance), 0))
    return np.where(roots > 0, roots, roots.max() or 1.0)


def spread(values: Array) -> Array:
    """The standard deviation of each column; exactly 0 for a constant one."""
    return np.asarray((values - values[0]).std(axis=0))


def refuse_extreme_units(values: Array, name: str, *, tiny_too: bool = True) -> None:
    """Squares of the data, and their reciprocals, must stay well inside float64."""
    for size in np.atleast_1d(np.maximum(values.max(axis=0), -values.min(axis=0))):
        if size > _LARGEST_UNIT or (tiny_too and 0 < size < 1 / _LARGEST_UNIT):
            raise ValueError(
                f"{name} has a column of magnitude {size:.1g}, outside the supported "
                f"{1 / _LARGEST_UNIT:g} to {_LARGEST_UNIT:g}; rescale it"
            )


def refuse_conflicting_duplicates(X: Array, y: Array, noise: Noise) -> None:
    """No function takes two values at one point, so noise-free duplicates must agree."""
    rows = np.flatnonzero(noise_variances(noise, len(y)) == 0)
    if rows.size < 2:
        return
    _, first, group = np.unique(X[rows], axis=0, return_index=True, return_inverse=True)
    twins = rows[first[group.ravel()]]
    gaps = np.abs(y[rows] - y[twins])
    worst = gaps.argmax()
    if gaps[worst] > 1e-8 * np.ptp(y) + 8 * EPSILON * np.abs(y).max():
        raise ValueError(
            f"rows {twins[worst]} and {rows[worst]} of X are duplicates with zero noise, but "
            "their targets disagree; give a positive noise, or drop one of them"
        )
