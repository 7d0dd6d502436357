"""Expressions evaluated in floating point by NumPy, sharing no code with the numeric judge."""

from functools import reduce
from itertools import product

import numpy as np

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.traverse import walk

WORST_CONDITION = 1e3
LARGEST_EXPONENT = 10


class Unreliable(Exception):
    """The value is undefined here, or too near to that for floating point."""


def _away_from_zero(value, positive=False):
    if np.any((value.real if positive else abs(value.real)) < 1 / WORST_CONDITION):
        raise Unreliable
    return value


def _inverse(matrix):
    singular_values = _away_from_zero(np.linalg.svd(matrix.real, compute_uv=False))
    if singular_values[0] > WORST_CONDITION * singular_values[-1]:
        raise Unreliable
    return np.linalg.inv(matrix)


def _exp(value):
    if np.any(value.real > LARGEST_EXPONENT):
        raise Unreliable
    return np.exp(value)


def _times(left, right):
    return left * right if 1 in (left.size, right.size) else left @ right


# Each is analytic away from its kinks, so that a complex step gives its derivative.
_FUNCTIONS = {
    "abs": lambda z: _away_from_zero(z) * np.sign(z.real),
    "sign": lambda z: np.sign(_away_from_zero(z).real),
    "sqrt": lambda z: np.sqrt(_away_from_zero(z, positive=True)),
    "log": lambda z: np.log(_away_from_zero(z, positive=True)),
    "exp": _exp,
    "max": lambda z, w: np.where(z.real > w.real, z, w),
}


class Plain:
    """`values` gives each dimension and variable by name. `largest` bounds what was cancelled."""

    def __init__(self, values):
        self.values, self.largest = values, 1.0

    def __call__(self, node):
        found = np.atleast_2d(self._value(node))
        self.largest = max(self.largest, abs(found).max())
        return found

    def _at(self, changes, node):
        inner = Plain(self.values | changes)
        found = inner(node)
        self.largest = max(self.largest, inner.largest)
        return found

    def _size(self, size):
        return int(size.xreplace({x: self.values[x.name] for x in size.free_symbols}))

    def _value(self, node):
        match node:
            case s.Number(value):
                return value.p / value.q
            case s.Variable() | s.Dimension() | p.Random():
                return 1.0 * self.values[node.name]
            case a.Identity(size):
                return np.eye(self._size(size))
            case a.Zero(rows, columns):
                return np.zeros((self._size(rows), self._size(columns)))
            case a.Add(terms):
                return sum(map(self, terms))
            case a.Neg(operand):
                return -self(operand)
            case a.Mul(factors):
                values = list(map(self, factors))
                return reduce(_times, sorted(values, key=lambda value: value.size == 1))
            case a.Quotient(numerator, denominator):
                return self(numerator) * _inverse(self(denominator))
            case a.Power(base, exponent):
                return self._power(self(base), self(exponent).real.item())
            case a.Transpose(operand):
                return self(operand).T
            case a.Inverse(operand):
                return _inverse(self(operand))
            case a.Trace(operand):
                return np.trace(self(operand))
            case a.Determinant(operand):
                matrix = self(operand)
                self.largest = max(self.largest, abs(matrix).max() ** len(matrix))
                return np.linalg.det(matrix)
            case a.Norm(operand):
                return _FUNCTIONS["sqrt"]((self(operand) ** 2).sum())
            case a.Block(rows):
                return np.block([list(map(self, row)) for row in rows])
            case a.Apply(name, arguments):
                return _FUNCTIONS[name](*map(self, arguments))
            case c.Derivative(body, variable, order):
                lower = body if order == 1 else c.Derivative(body, variable, order - 1)
                return self._derivative(lower, variable)
            case p.Expectation(body, ()):
                return self._mean(body)
            case p.Covariance(left, right, ()):
                right = left if right is None else right
                moment = self._mean(a.Mul((left, right.T)))
                return moment - self._mean(left) @ self._mean(right).T
        raise Unreliable

    def _power(self, base, exponent):
        if not exponent.is_integer():
            return _away_from_zero(base, positive=True) ** exponent
        return np.linalg.matrix_power(_inverse(base) if exponent < 0 else base, abs(int(exponent)))

    def _derivative(self, body, variable):
        point = self(variable)
        self(body)
        slopes = []
        for direction in np.eye(point.size).reshape(-1, *point.shape):
            if variable.symmetric:
                direction = (direction + direction.T) / 2
            slopes.append(self._slope(body, variable.name, point, direction))
        if point.size == 1 and variable.rows == 1:
            return slopes[0]
        return np.reshape(slopes, point.shape if slopes[0].size == 1 else (point.size, -1))

    def _slope(self, body, name, point, direction):
        if not any(map(np.iscomplexobj, self.values.values())):
            return self._at({name: point + 1e-20j * direction}, body).imag * 1e20
        ahead, behind = (self._at({name: point + h * direction}, body) for h in (1e-5, -1e-5))
        return (ahead - behind) / 2e-5

    def _mean(self, body):
        """The two-point Gauss-Hermite rule, which is exact for the cubics in a Gaussian."""
        unset = [x for x in walk(body) if isinstance(x, p.Random) and x.name not in self.values]
        if not unset:
            return self(body)
        variable = min(unset, key=lambda x: len(list(walk(x))))
        mean, covariance = map(self, variable.law.children)
        root = np.linalg.cholesky(covariance)
        corners = (np.array([signs]).T for signs in product((-1, 1), repeat=len(mean)))
        draws = ({variable.name: mean + root @ corner} for corner in corners)
        return np.mean([self._at(draw, p.Expectation(body)) for draw in draws], axis=0)
