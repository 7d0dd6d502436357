"""Random expressions of a wanted shape."""

from functools import cache

from hypothesis import strategies as st

import derive as d
from derive.language.operators import lift

n, k = d.dimensions("n k")
A, B, C = (d.matrix(name, n, n) for name in "ABC")
U, F = (d.matrix(name, n, k) for name in "UF")
V, G, D = d.matrix("V", k, n), d.matrix("G", k, n), d.matrix("D", k, k)
S, R = d.positive_definite("S", n), d.positive_definite("R", k)
P, L = d.positive_definite("P", n, semi=True), d.positive_definite("L", k, semi=True)
W, M = d.symmetric("W", n), d.symmetric("M", k)
x, y, u, v = d.vector("x", n), d.vector("y", n), d.vector("u", k), d.vector("v", k)
c, t, s = d.scalar("c"), d.scalar("t"), d.scalar("s", above=0)
X = d.random("X", d.normal(d.vector("m", n), S))

LETTERS = {
    (n, n): (A, B, C, S, W, P),
    (k, k): (D, R, M, L),
    (n, k): (U, F),
    (k, n): (V, G),
    (n, 1): (x, y),
    (k, 1): (u, v),
    (1, n): (x.T, y.T),
    (1, k): (u.T, v.T),
    (1, 1): (c, t, s, c, t, lift(2), lift(3), d.half, n),
}
DEFINITE, SEMIDEFINITE = {n: S, k: R, 1: s}, {n: P, k: L, 1: c**2}


@cache
def _below(count):
    return st.integers(0, count - 1)


class Terms:
    """Every choice is a draw, and the first option is the simplest, so that failures shrink."""

    def __init__(self, draw):
        self.draw = draw

    def pick(self, *options):
        return options[self.draw(_below(len(options)))]

    def size(self):
        return self.pick(n, k)

    def term(self, rows, columns, depth=1, *, smooth=False):
        """`smooth` keeps to polynomials, which have derivatives and means everywhere."""
        if depth == 0:
            return self.pick(*LETTERS[rows, columns])

        def inner(rows=rows, columns=columns):
            return self.term(rows, columns, depth - 1, smooth=smooth)

        forms = [
            inner,
            lambda: inner() + inner(),
            lambda: inner() - inner(),
            lambda: inner(1, 1) * inner(),
            lambda: inner(rows, middle := self.pick(n, k, 1)) * inner(middle, columns),
            lambda: inner(columns, rows).T if (rows, columns) != (1, 1) else -inner(),
        ]
        if rows == columns == 1:
            forms += self._scalar_forms(inner, smooth)
        elif rows == columns:
            forms += [lambda: inner() + d.identity(rows), lambda: inner() ** 2]
            forms += [] if smooth else [lambda: inner().I]
        if not smooth:
            forms.append(lambda: self.pick(inner, inner, lambda: inner() / inner(1, 1))())
        return self.pick(*forms)()

    def _scalar_forms(self, inner, smooth):
        size = self.size()
        forms = [lambda: d.tr(inner(size, size)), lambda: inner() ** 2]
        if smooth:
            return forms
        return [*forms, lambda: d.det(inner(size, size)), lambda: self._function(inner, size)]

    def _function(self, inner, size):
        return self.pick(
            lambda: abs(inner()),
            lambda: d.sqrt(inner()),
            lambda: d.log(inner()),
            lambda: d.exp(inner()),
            lambda: d.norm(inner(size, 1)),
            lambda: d.norm(inner(size, self.size()), "F"),
        )()

    def square(self, size):
        return self.term(size, size, self.pick(0, 1))

    def definite(self, size):
        return self.pick(
            lambda: DEFINITE[size],
            lambda: DEFINITE[size].I,
            lambda: s * d.identity(size),
            lambda: DEFINITE[size] + self.semidefinite(size),
        )()

    def semidefinite(self, size):
        other = self.pick(n, k, 1)
        factor = self.term(size, other, 0)
        return self.pick(SEMIDEFINITE[size], factor * factor.T, factor * DEFINITE[other] * factor.T)

    def expression(self):
        """Anything that has a value: a plain term, blocks, a derivative or a mean."""
        rows, columns = self.pick(n, k, 1), self.pick(n, k, 1)

        def block():
            sizes = (n, self.pick(k, n, 1))
            whole = d.blocks(*([self.term(a, b) for b in sizes] for a in sizes))
            return self.pick(whole, whole.T, whole.I, d.det(whole), d.tr(whole * whole))

        def derivative():
            shape, variable = self.pick(
                *(((1, 1), letter) for letter in (x, A, U, S, W)),
                ((rows, 1), x),
                ((rows, columns), c),
            )
            return d.derivative(self.term(*shape, 2), variable)

        def mean():
            first, second = (
                self.term(size, n) * X + self.term(size, 1) for size in (rows, columns)
            )
            return self.pick(d.expectation(first * second.T), d.covariance(first, second))

        def plain():
            return self.term(rows, columns, self.pick(2, 3))

        return self.pick(plain, plain, plain, plain, block, derivative, derivative, mean)()


@st.composite
def expressions(draw):
    return Terms(draw).expression()
