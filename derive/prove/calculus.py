"""Translating derivatives, integrals, sums and products."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sympy

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import symbols as s
from derive.language.node import ONE, Node
from derive.language.shapes import is_scalar
from derive.language.traverse import free_randoms, free_symbols, walk
from derive.prove import derivatives
from derive.prove.errors import Unsupported
from derive.prove.integrals import integrate
from derive.prove.matrices import Expression, Matrix
from derive.prove.scalars import logarithm
from derive.prove.substitution import assignment, parts_of, substitute
from derive.prove.sums import LONGEST_EXPANDED_SUM, add_up
from derive.prove.workspace import DEFINITE, Workspace

if TYPE_CHECKING:
    from derive.prove.translation import Translator

_SMOOTH = (a.Add, a.Neg, a.Mul, s.Call, s.AnyFunction, s.Number, s.Variable, s.Interval, s.Named)


def translate_calculus(translator: Translator, node: Node) -> Matrix | None:
    match node:
        case c.Derivative(body, variable, order):
            return _derivative(translator, body, variable, order)
        case c.At(body, variable, value):
            return translator.given({variable: translator.matrix(value)}).matrix(body)
        case c.Integral(c.Derivative(body, x, 1), variable, lower, upper) if (
            x is variable and is_scalar(x) and _is_smooth(body, lower, upper)
        ):
            translator.space.use("antiderivative")
            return translator.matrix(c.At(body, x, upper) - c.At(body, x, lower))
        case c.Integral(body, variable, lower, upper):
            return _operator(translator, integrate, body, variable, lower, upper)
        case c.Sum(body, index, lower, upper):
            return _operator(translator, add_up, body, index, lower, upper)
        case c.Product(body, index, lower, upper):
            return _product(translator, body, index, lower, upper)
    return None


def _is_smooth(*nodes: Node) -> bool:
    """Whether they are finite polynomials in arbitrary smooth functions."""
    return all(isinstance(node, _SMOOTH) for node in walk(*nodes))


def _operator(
    translator: Translator,
    operator: Callable[..., Expression],
    body: Node,
    variable: Node,
    *ends: Node,
) -> Matrix:
    limits = tuple(map(translator.matrix, ends))
    inner, fresh = translator.binding(variable, *(limit.scalar for limit in limits))
    if fresh.widths != (ONE,):
        raise Unsupported("an integral over matrices")
    extent = limits[1].scalar - limits[0].scalar + int(operator is add_up)
    with _over(translator.space, extent):
        return derivatives.entrywise(lambda term: operator(term, fresh, limits), inner.matrix(body))


@contextmanager
def _over(space: Workspace, extent: Expression) -> Iterator[None]:
    """What stands under an operator with an empty range need not be defined."""
    before = space.in_empty_range
    space.in_empty_range |= bool(extent.is_finite) and not space.canonical.is_nonzero(extent)
    try:
        yield
    finally:
        space.in_empty_range = before


def _product(translator: Translator, body: Node, index: Node, *ends: Node) -> Matrix | None:
    space = translator.space
    lower, upper = map(translator.scalar, ends)
    if (count := upper - lower + 1).is_Integer and 0 <= count <= LONGEST_EXPANDED_SUM:
        each = (translator.given({index: space.constant(lower + k)}) for k in range(count))
        return space.constant(sympy.Mul(*(inner.scalar(body) for inner in each)))
    inner, fresh = translator.binding(index, lower, upper)
    with _over(space, count):
        factor = inner.scalar(body)
    if space.canonical.positivity(factor) < DEFINITE:
        return None
    limits = (space.constant(lower), space.constant(upper))
    return space.constant(sympy.exp(add_up(logarithm(factor), fresh, limits)))


def _derivative(translator: Translator, body: Node, variable: s.Variable, order: int) -> Matrix:
    """Taken as if the variable were unconstrained, and only then evaluated."""
    if any(variable in free_symbols(random) for random in free_randoms(body)):
        raise Unsupported("the derivative of a random variable by its own parameter")
    if variable.whole:
        raise Unsupported("a derivative by a whole number")
    point, symbols = translator.matrix(variable), translator.symbols
    special = (symbols.constrained, symbols.structures, symbols.rooted)
    if not translator.bindings and not any(variable in group for group in special):
        return _differentiate(translator.matrix(body), point, order)
    is_positive = point.is_scalar and bool(point.scalar.is_positive)
    free = symbols.letters(variable, variable.structure, DEFINITE * is_positive)
    translator.space.local |= free.depends
    result = _differentiate(translator.given({variable: free}).matrix(body), free, order)
    return substitute(result, assignment(free, point))


def _differentiate(body: Matrix, variable: Matrix, order: int) -> Matrix:
    if variable.is_scalar:
        for _ in range(order):
            body = derivatives.by_scalar(body, *parts_of(variable))
        return body
    if not body.is_scalar:
        body.space.use("differentials")
        return derivatives.jacobian(body, variable).T
    return (derivatives.gradient if order == 1 else derivatives.hessian)(body.scalar, variable)
