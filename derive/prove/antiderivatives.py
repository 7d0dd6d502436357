"""Integration by the fundamental theorem. A proposed antiderivative is checked before use."""

from __future__ import annotations

import sympy

from derive.prove.completion import Unsupported
from derive.prove.matrices import Expression
from derive.prove.monomials import ZERO, by_exponent, terms_in
from derive.prove.ranges import between, divides_safely, is_smooth
from derive.prove.scalars import Phi, slope
from derive.prove.workspace import DEFINITE, Part, Workspace

MOST_OPERATIONS = 10  # SymPy's search by rules has no bound of its own
MOST_RATIONAL_OPERATIONS = 30
_INDETERMINATE = (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.AccumBounds, sympy.Limit)


def by_antiderivative(
    space: Workspace, body: Expression, x: Part, lower: Expression, upper: Expression
) -> Expression:
    inside = between(space, lower, upper)
    body = body.xreplace({x: inside})
    groups = by_exponent(space, body, {inside})
    primitive = sympy.Add(*(_proposed(space, *group, inside) for group in groups.items()))
    if primitive.has(sympy.Integral, sympy.I, sympy.RootSum):
        raise Unsupported("no antiderivative was found")
    if not (is_smooth(space, primitive, inside) and divides_safely(space, primitive, inside)):
        raise Unsupported("the antiderivative may jump")
    if not space.canonical.is_zero(slope(primitive, inside) - body):
        raise Unsupported("the antiderivative could not be confirmed")
    space.use("antiderivative")
    return _end(space, primitive, inside, upper, "-") - _end(space, primitive, inside, lower, "+")


def _proposed(space: Workspace, exponent: Expression, factor: Expression, x: Part) -> Expression:
    from sympy.integrals.manualintegrate import manualintegrate
    from sympy.integrals.rationaltools import ratint

    rate = slope(exponent, x)
    if rate.has(x):
        raise Unsupported("no antiderivative was found")
    if factor.is_polynomial(x):
        polynomial = sympy.Poly(factor, x)
        if exponent is ZERO:
            return polynomial.integrate().as_expr()
        parts = (
            polynomial.diff((x, k)).as_expr() / (-rate) ** k for k in range(polynomial.degree() + 1)
        )
        return sympy.Add(*parts) * sympy.exp(exponent) / rate
    if exponent is ZERO and factor.is_rational_function(x):
        if sympy.count_ops(factor) > MOST_RATIONAL_OPERATIONS:
            raise Unsupported("the integrand is too large")
        return ratint(factor, x)
    total = ZERO
    for (_, piece), constant in terms_in(space, factor, {x}).items():
        term = piece * sympy.exp(exponent)
        high_power = any(power.exp.is_Integer and power.exp > 4 for power in term.atoms(sympy.Pow))
        if sympy.count_ops(term) > MOST_OPERATIONS or high_power or piece.has(Phi):
            raise Unsupported("the integrand is too large")
        if piece.has(sympy.exp) and piece.xreplace(dict.fromkeys(piece.atoms(sympy.exp), 2)).has(x):
            raise Unsupported("no antiderivative was found")
        if isinstance(piece, sympy.sin | sympy.cos) and not (turn := slope(piece.args[0], x)).has(
            x
        ):
            total += (
                constant
                * (rate * term - slope(piece, x) * sympy.exp(exponent))
                / (rate**2 + turn**2)
            )
            continue
        found = manualintegrate(term, x)
        total += constant * found.replace(sympy.Piecewise, lambda first, *others: first.expr)
    return total


def _end(
    space: Workspace, primitive: Expression, x: Part, point: Expression, side: str
) -> Expression:
    if point is sympy.oo and _decays(space, primitive, x):
        return ZERO
    value = primitive.xreplace({x: point})
    if value.has(*_INDETERMINATE):
        try:
            value = sympy.limit(primitive, x, point, side)
        except (NotImplementedError, ValueError, TypeError) as error:
            raise Unsupported("the limit at an end is unknown") from error
    if value.has(*_INDETERMINATE):
        raise Unsupported("the limit at an end is unknown")
    return value


def _decays(space: Workspace, primitive: Expression, x: Part) -> bool:
    """Whether every term is a falling exponential times a polynomial in x, sines and cosines."""
    for exponent, factor in terms_in(space, primitive, {x}):
        rate, bounded = slope(exponent, x), dict.fromkeys(factor.atoms(sympy.sin, sympy.cos), x)
        if rate.has(x) or space.canonical.positivity(-rate) < DEFINITE:
            return False
        if not all(
            piece.xreplace(bounded).is_polynomial(x) for piece in sympy.Mul.make_args(factor)
        ):
            return False
    return True
