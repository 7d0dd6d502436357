"""Distances between two sets of points, and the weighted sums that their derivatives need."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from derive.gp.arrays import Array
from derive.gp.linalg import product

# Expanding (x - z)^2 about a centre c errs by epsilon times |x - c|^2, in lengthscales. Values of
# the kernel go on to be factorised and can bear little of that; gradients can bear more.
_REACH_FOR_VALUES = 50.0
_REACH_FOR_GRADIENTS = 1e5
_FEWEST_COLUMNS_TO_EXPAND = 4


class Differences:
    """Sums over u_ij = (x_i - z_j) / scale, by matrix products where that is safe.

    Only the rows X need be near their centre: a z far from them all has nothing to cancel.
    """

    def __init__(self, X: Array, Z: Array, scale: Array, *, smooth: bool) -> None:
        self.X, self.Z, self.scale = X, Z, scale
        centre = X.mean(axis=0)
        self.rows = (X - centre) / scale
        self.columns = (Z - centre) / scale
        self.row_squares = np.einsum("ij,ij->i", self.rows, self.rows)
        self.reach = self.row_squares.max() if smooth else math.inf

    def minus_half_squares(self) -> Array:
        """-|u_ij|^2 / 2."""
        X, Z, rows, columns = self.X, self.Z, self.rows, self.columns
        if X is Z or X.shape[1] < _FEWEST_COLUMNS_TO_EXPAND or not self.reach < _REACH_FOR_VALUES:
            squares: Array = cdist(X, Z, "sqeuclidean", w=self.scale**-2)
            return np.multiply(squares, -0.5, out=squares)
        column_squares = np.einsum("ij,ij->i", columns, columns)
        left = np.column_stack([rows, self.row_squares / -2, np.ones(len(X))])
        return product(left, np.column_stack([columns, np.ones(len(Z)), column_squares / -2]).T)

    def moments(self, H: Array) -> tuple[Array, Array]:
        """sum_j H_ij u_ij and sum_ij H_ij u_ij^2, for each column of the points."""
        rows, columns = self.rows, self.columns
        if self.reach < _REACH_FOR_GRADIENTS:
            sums = product(H, np.column_stack([columns, columns**2, np.ones(len(columns))]))
            linear, square = sums[:, : rows.shape[1]], sums[:, rows.shape[1] : -1]
            first = rows * sums[:, -1:] - linear
            return first, (rows * (first - linear) + square).sum(axis=0)
        first, second = np.empty_like(rows), np.empty_like(self.scale)
        for j, length in enumerate(self.scale):
            difference = np.subtract.outer(self.X[:, j], self.Z[:, j])
            weighted = H * difference
            first[:, j] = weighted.sum(axis=1) / length
            second[j] = np.einsum("ij,ij->", weighted, difference) / length**2
        return first, second
