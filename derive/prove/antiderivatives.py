"""Integration by the fundamental theorem. A proposed antiderivative is checked before use."""

from __future__ import annotations

import sympy

from derive.prove.errors import Unsupported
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
    rate = slope(exponent, x)
    if rate.has(x):
        raise Unsupported("no antiderivative was found")
    if factor.is_polynomial(x):
        polynomial = sympy.Poly(factor, x)
        if exponent is ZERO:
            return polynomial.integrate().as_expr()
        orders = range(polynomial.degree() + 1)
        by_parts = sympy.Add(*(polynomial.diff((x, k)).as_expr() / (-rate) ** k for k in orders))
        return by_parts * sympy.exp(exponent) / rate
    if exponent is ZERO and factor.is_rational_function(x):
        return _of_rational(factor, x)
    terms = terms_in(space, factor, {x}).items()
    return sympy.Add(*(constant * _of_term(rate, piece, x) for (_, piece), constant in terms))


def _of_rational(function: Expression, x: Part) -> Expression:
    from sympy.integrals.rationaltools import ratint

    if sympy.count_ops(function) > MOST_RATIONAL_OPERATIONS or _has_high_power(function, 8):
        raise Unsupported("the integrand is too large")
    return ratint(function, x)


def _has_high_power(term: Expression, highest: int) -> bool:
    exponents = (power.exp for power in term.atoms(sympy.Pow) if power.exp.is_Rational)
    return any(max(abs(exponent.p), exponent.q) > highest for exponent in exponents)


def _of_term(rate: Expression, piece: Expression, x: Part) -> Expression:
    """An antiderivative of piece * exp(rate x)."""
    from sympy.integrals.manualintegrate import manualintegrate

    growth = sympy.exp(rate * x)
    term = piece * growth
    if isinstance(piece, sympy.sin | sympy.cos) and not (turn := slope(piece.args[0], x)).has(x):
        return (rate * term - slope(piece, x) * growth) / (rate**2 + turn**2)
    if piece.has(sympy.exp):
        return _of_exponentials(term, x)
    roots = any(not power.exp.is_Integer for power in piece.atoms(sympy.Pow))
    if piece.has(Phi) or (rate != 0 and (roots or piece.has(sympy.log))):
        raise Unsupported("the antiderivative is not elementary")
    if sympy.count_ops(term) > MOST_OPERATIONS or _has_high_power(term, 4):
        raise Unsupported("the integrand is too large")
    return manualintegrate(term, x).replace(sympy.Piecewise, lambda first, *others: first.expr)


def _of_exponentials(term: Expression, x: Part) -> Expression:
    """A rational function of u = exp(r x), by that substitution."""
    rates = {power: slope(power.args[0], x) for power in term.atoms(sympy.exp) if power.has(x)}
    unit, u = min(rates.values(), key=sympy.default_sort_key, default=x), sympy.Dummy(positive=True)
    powers = {
        power: power.xreplace({x: ZERO}) * u ** (rate / unit) for power, rate in rates.items()
    }
    function = term.xreplace(powers) / (unit * u)
    if function.has(x) or not function.is_rational_function(u):
        raise Unsupported("no antiderivative was found")
    return _of_rational(function, u).xreplace({u: sympy.exp(unit * x)})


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
