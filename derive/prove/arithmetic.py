"""Translating arithmetic, matrix operations and elementary functions."""

from __future__ import annotations

from functools import reduce
from operator import add, matmul
from typing import TYPE_CHECKING

import sympy

from derive.language import algebra as a
from derive.language.node import ONE, Node
from derive.language.shapes import is_scalar, shape
from derive.prove import definite, functions, inverses
from derive.prove.definedness import demand, demand_definite, demanded_inverse
from derive.prove.errors import Unsupported
from derive.prove.matrices import Expression, Matrix, Sizes, assemble, identity
from derive.prove.scalars import FUNCTIONS
from derive.prove.workspace import SEMIDEFINITE

if TYPE_CHECKING:
    from derive.prove.translation import Translator

HIGHEST_MATRIX_POWER = 16
LARGEST_EXPONENT = 5000


def translate_arithmetic(translator: Translator, node: Node) -> Matrix | None:
    space, translate = translator.space, translator.matrix
    match node:
        case a.Add(terms):
            return reduce(add, map(translate, terms))
        case a.Neg(operand):
            return -translate(operand)
        case a.Mul((a.Transpose(a.Vec() as left), a.Vec() as right)):
            return translate(a.Inner(left, right))
        case a.Mul(factors):
            chain = [translate(factor) for factor in factors if not is_scalar(factor)]
            scale = sympy.Mul(*map(translator.scalar, filter(is_scalar, factors)))
            return _product(chain or [space.constant(1)]).scaled(scale)
        case a.Quotient(numerator, denominator):
            return translate(numerator).scaled(demanded_inverse(translate(denominator)).scalar)
        case a.Power(base, exponent):
            return _power(translate(base), translator.scalar(exponent))
        case a.Transpose(operand):
            return translate(operand).T
        case a.Inverse(operand):
            return demanded_inverse(translate(operand))
        case a.Trace(operand):
            return space.constant(translate(operand).trace())
        case a.Determinant(operand):
            return space.constant(inverses.determinant(translate(operand)))
        case a.Inner(a.Vec(left), a.Vec(right)) if shape(left) == shape(right):
            return translate(a.Inner(left, right))
        case a.Inner(left, right):
            return space.constant((translate(left).T @ translate(right)).trace())
        case a.Norm(operand, order) if _is_euclidean(operand, order):
            return _power(translate(a.Inner(operand, operand)), sympy.S.Half, is_square=True)
        case a.Block(rows):
            return assemble([[translate(entry) for entry in row] for row in rows])
        case a.Part(operand, heights, widths, row, column):
            whole = translate(operand)
            down, across = _span(whole.heights, heights, row), _span(whole.widths, widths, column)
            return whole.block(down, across)
        case a.Entry(operand, row, None) if shape(operand)[0] is ONE:
            return _entry(translate(operand).T, translator.scalar(row))
        case a.Entry(operand):
            return _entry(translate(operand), *map(translator.scalar, node.children[1:]))
        case a.Diag(operand) if shape(operand)[1] is ONE:
            return functions.diagonal_matrix(translate(operand))
        case a.Apply(name, arguments):
            return _apply(name, [translate(argument) for argument in arguments])
    return None


def _is_euclidean(operand: Node, order: str) -> bool:
    return order == "F" or (order in ("", "2") and ONE in shape(operand))


def _product(factors: list[Matrix]) -> Matrix:
    """A product, noted as semidefinite if it is U^T P U before it is multiplied out."""
    product: Matrix = reduce(matmul, factors)
    half, odd = divmod(len(factors), 2)
    mirrored = half and all(factors[k].key == factors[-1 - k].T.key for k in range(half))
    if mirrored and (not odd or definite.positivity(factors[half])):
        if product.is_scalar:
            product.space.note_square(product.scalar)
        elif product.is_single and len(product.cell) > 1:
            definite.declare(product, SEMIDEFINITE)
    return product


def _entry(matrix: Matrix, *positions: Expression) -> Matrix:
    for position, size in zip(positions, matrix.shape, strict=False):
        matrix = matrix.T @ functions.unit_vector(matrix.space, size, position)
    return matrix


def _span(own: Sizes, cuts: Sizes, position: int) -> range:
    """Which of a matrix's own blocks make up one block of another partition."""
    offsets = [sympy.Add(*own[:k]) for k in range(len(own) + 1)]
    start, end = sympy.Add(*cuts[:position]), sympy.Add(*cuts[: position + 1])
    if start not in offsets or end not in offsets:
        raise Unsupported("two block structures that do not match")
    return range(offsets.index(start), offsets.index(end))


def _power(base: Matrix, exponent: Expression, is_square: bool = False) -> Matrix:
    space = base.space
    if exponent.is_Rational and abs(exponent) > LARGEST_EXPONENT:
        raise Unsupported("a power is too large")
    if base.is_scalar:
        if space.assumes_defined or not is_square:
            _demand_base(base, exponent)
        return space.constant(base.scalar**exponent)
    if not (2 * exponent).is_Integer or abs(exponent) > HIGHEST_MATRIX_POWER:
        raise Unsupported("this power of a matrix")
    if not exponent.is_Integer:
        demand_definite(base, SEMIDEFINITE)
        return _power(inverses.root(base), 2 * exponent)
    factor = demanded_inverse(base) if exponent < 0 else base
    return reduce(matmul, [factor] * abs(exponent), identity(space, base.heights))


def _demand_base(base: Matrix, exponent: Expression) -> None:
    space = base.space
    if exponent.is_Rational and not exponent.is_Integer:
        demand(space, base.scalar, ">=" if exponent > 0 else ">")
    elif exponent.is_integer and exponent.is_negative:
        demand(space, base.scalar, "!=")
    elif not space.assumes_defined and not (exponent.is_integer and exponent.is_nonnegative):
        demand(space, base.scalar, ">")  # enough for any exponent, so it is shown but not assumed


def _apply(name: str, arguments: list[Matrix]) -> Matrix | None:
    first, space = arguments[0], arguments[0].space
    if name == "sqrt" and first.shape[0] == first.shape[1]:
        return _power(first, sympy.S.Half)
    if not first.is_scalar:
        formula = FUNCTIONS[name](functions.ARGUMENT)
        return functions.each_entry(formula, first) if first.widths == (ONE,) else None
    values = [argument.scalar for argument in arguments]
    space.use("phi" if name in ("Phi", "erf") else "elementary-functions")
    if name == "log":
        demand(space, first.scalar, ">")
    if name == "binomial":  # it is 0 where a gamma function below the line has a pole
        space.divides_by_infinity = True
    is_huge = any(value.is_Number and abs(value) > LARGEST_EXPONENT for value in values)
    if is_huge and name in ("Gamma", "factorial", "binomial"):
        raise Unsupported("a factorial is too large")
    return space.constant(FUNCTIONS[name](*values))
