"""Cholesky factors with the least jitter, and BLAS calls that do not copy.

NumPy and SciPy each bring their own BLAS, whose thread pools fight when calls alternate. The
factorisations are SciPy's, so the large products go through SciPy too.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import blas, lapack

from derive.gp.arrays import EPSILON, Array, Noise

_JITTERS = tuple(10.0**power for power in range(-15, -5))


def blocks(size: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, size)) for start in range(0, size, step))


def product(A: Array, B: Array) -> Array:
    """A @ B, for a matrix A and a matrix or vector B."""
    right, flip_right = (A.T, False) if A.flags.c_contiguous else (A, True)
    result: Array
    if B.ndim == 1:
        result = blas.dgemv(1.0, right, B, trans=not flip_right)
    else:
        left, flip_left = (B.T, False) if B.flags.c_contiguous else (B, True)
        result = blas.dgemm(1.0, left, right, trans_a=flip_left, trans_b=flip_right).T
    return result


def add_outer_product(total: Array, left: Array, right: Array) -> Array:
    """total + left right^T. Overwrites `total`."""
    result: Array = blas.dger(1.0, right, left, a=total.T, overwrite_a=1)
    return result.T


def add_gram(total: Array, A: Array) -> None:
    """Add A @ A.T to the lower triangle of the Fortran-ordered `total`."""
    blas.dsyrk(1.0, A.T, beta=1.0, c=total, trans=1, lower=1, overwrite_c=1)


def symmetric_product(lower: Array, vector: Array) -> Array:
    """A @ vector, from the lower triangle of the symmetric A."""
    result: Array = blas.dsymv(1.0, lower, vector, lower=1)
    return result


def mirrored(lower: Array) -> Array:
    """The symmetric matrix that has this lower triangle."""
    return np.where(np.tri(len(lower), dtype=bool), lower, lower.T)


def add_to_diagonal(matrix: Array, values: float | Array) -> Array:
    np.einsum("ii->i", matrix)[:] += values
    return matrix


def cholesky(lower: Array) -> Array:
    """The Cholesky factor, from a lower triangle, which is overwritten if Fortran-ordered."""
    factor: Array
    factor, failed = lapack.dpotrf(lower, lower=1, overwrite_a=1)
    if failed or not np.isfinite(np.diag(factor)).all():
        raise np.linalg.LinAlgError("the matrix is not positive definite in float64")
    return factor


def jittered_cholesky(build: Callable[[], Array], least: float = 0.0) -> tuple[Array, float]:
    """Factorise `build()` with its diagonal times 1 + jitter, for the least jitter that works.

    A factorisation works if every pivot stands clear of rounding: above n * epsilon of its
    diagonal entry. Each attempt builds the matrix anew, so that only one copy ever exists.
    """
    jitter = least
    while True:
        matrix = build()
        diagonal = np.diag(matrix).copy()
        if not np.isfinite(diagonal).all():
            raise np.linalg.LinAlgError("the covariance overflows float64; rescale the data")
        diagonal[diagonal == 0] = diagonal.max() or 1.0
        rounding = len(matrix) * EPSILON
        add_to_diagonal(matrix, jitter * diagonal)
        matrix, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
        if not failed and (np.diag(matrix) ** 2 > rounding * diagonal).all():
            return matrix, jitter
        del matrix
        larger = [step for step in _JITTERS if step > max(jitter, rounding)]
        if not larger:
            raise np.linalg.LinAlgError(
                f"the covariance is not positive definite, even with a jitter of {jitter:g}"
            )
        jitter = larger[0]


def solve_lower(factor: Array, B: Array, *, transpose: bool = False) -> Array:
    """L^-1 B, or L^-T B, for a matrix or vector B."""
    result: Array
    if B.ndim == 1:
        result = blas.dtrsv(factor, B, lower=1, trans=transpose)
    elif B.flags.c_contiguous:
        result = blas.dtrsm(1.0, factor, B.T, side=1, lower=1, trans_a=not transpose).T
    else:
        result = blas.dtrsm(1.0, factor, B, lower=1, trans_a=transpose)
    return result


def solve_factored(factor: Array, vector: Array) -> Array:
    """(L L^T)^-1 vector."""
    return solve_lower(factor, solve_lower(factor, vector), transpose=True)


def invert_lower(factor: Array) -> Array:
    result: Array = lapack.dtrtri(factor, lower=1)[0]
    return result


def invert_factored(factor: Array, *, overwrite: bool = False) -> Array:
    """The lower triangle of (L L^T)^-1."""
    result: Array = lapack.dpotri(factor, lower=1, overwrite_c=overwrite)[0]
    return result


def log_determinant(factor: Array) -> float:
    """log det(L L^T)."""
    return 2 * float(np.log(np.diag(factor)).sum())


def decorrelated(noise: Noise, M: Array) -> Array | None:
    """Sigma^-1/2 M, whose rows have unit noise; or None if the noise Sigma is singular."""
    covariance = np.asarray(noise)
    if covariance.ndim < 2:
        return M / np.sqrt(covariance).reshape(-1, 1) if covariance.all() else None
    factor, jitter = jittered_cholesky(covariance.copy)
    return None if jitter else solve_lower(factor, M)


def square_root(covariance: Array) -> Array:
    """A matrix R with R R^T = covariance, which may be singular."""
    try:
        return cholesky(covariance.copy())
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(covariance)
        values[values < len(values) * EPSILON * values.max()] = 0
        return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))
