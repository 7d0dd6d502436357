"""Integrals and finite sums: closed forms where a rule gives one, else linearity alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy.concrete.gosper import gosper_term

from derive.language.node import ONE
from derive.prove import gaussians
from derive.prove.completion import Unsupported
from derive.prove.matrices import Expression, Matrix, symbols_in
from derive.prove.measures import Measure, apply_linearly
from derive.prove.monomials import ZERO, is_explicit, terms_in
from derive.prove.ranges import between, is_smooth
from derive.prove.scalars import Phi, Step, erf, slope
from derive.prove.substitution import parts_of
from derive.prove.workspace import DEFINITE, Part, Workspace

MOST_OPERATIONS = 40
LONGEST_EXPANDED_SUM = 12
WHOLE_LINE = (-sympy.oo, sympy.oo)


def integrate(integrand: Expression, variable: Matrix, limits: tuple[Matrix, ...]) -> Expression:
    space = variable.space
    lower, upper = (limit.scalar for limit in limits)
    groups: dict[Expression, Expression] = {}
    for (exponent, factor), constant in terms_in(space, integrand, parts_of(variable)).items():
        groups[exponent] = groups.get(exponent, ZERO) + constant * factor
    finite = lower.is_finite and upper.is_finite
    total = (upper - lower) ** variable.shape[0] if finite else None
    measure = Measure(("integral",), limits, integrate, total)
    result = ZERO
    for exponent, factor in groups.items():
        found = None
        if (lower, upper) == WHOLE_LINE:
            with suppress(Unsupported):
                found = gaussians.integral(exponent, factor, variable, len(groups) == 1)
        whole = factor * sympy.exp(exponent)
        if found is None and variable.is_scalar and is_explicit(space, whole, variable.scalar):
            with suppress(Unsupported):
                found = _closed_form(space, whole, variable.scalar, lower, upper, len(groups) == 1)
        result += apply_linearly(measure, whole, variable) if found is None else found
    return result


def _closed_form(
    space: Workspace, body: Expression, x: Part, lower: Expression, upper: Expression, alone: bool
) -> Expression:
    for kink in sorted(body.atoms(sympy.Abs, Step), key=sympy.default_sort_key):
        if x in kink.free_symbols:
            return _in_two_pieces(space, body, kink, x, lower, upper)
    if (lower, upper) == WHOLE_LINE:
        both = _closed_form(space, body.xreplace({x: -x}), x, ZERO, upper, False)
        return both + _closed_form(space, body, x, ZERO, upper, False)
    if lower == -sympy.oo:
        return _closed_form(space, body.xreplace({x: -x}), x, -upper, sympy.oo, alone)
    if lower == 0 and upper in (1, sympy.oo):
        with suppress(Unsupported):
            y = space.fresh_like(space.constant(x), positivity=DEFINITE).scalar
            terms = terms_in(space, body.xreplace({x: y}), {y})
            euler = _beta if upper == 1 else _gamma
            return sympy.Add(
                *(
                    c * euler(space, u, f, y, alone and len(terms) == 1)
                    for (u, f), c in terms.items()
                )
            )
    return _by_antiderivative(space, body, x, lower, upper)


def _in_two_pieces(
    space: Workspace,
    body: Expression,
    kink: Expression,
    x: Part,
    lower: Expression,
    upper: Expression,
) -> Expression:
    argument = kink.args[0]
    rate = slope(argument, x)
    sense = next((s for s in (1, -1) if space.canonical.positivity(s * rate) == DEFINITE), 0)
    if x in rate.free_symbols or not sense:
        raise Unsupported("the kink cannot be located")
    point = -argument.xreplace({x: ZERO}) / rate
    if not all(
        gap is sympy.oo or space.canonical.positivity(gap) for gap in (point - lower, upper - point)
    ):
        raise Unsupported("the kink may lie outside the range")
    total = ZERO
    for side, start, end in ((-sense, lower, point), (sense, point, upper)):
        plain = side * argument if isinstance(kink, sympy.Abs) else sympy.Integer(int(side > 0))
        if start != end and (piece := body.xreplace({kink: plain})) != 0:
            total += _closed_form(space, piece, x, start, end, False)
    return total


def _powers(factor: Expression, x: Part, *bases: Expression) -> list[Expression]:
    """The exponents with which the bases make up the factor."""
    found = dict.fromkeys(bases, ZERO)
    for piece in () if factor is ONE else sympy.Mul.make_args(factor):
        base, power = piece.as_base_exp()
        if base not in found or x in power.free_symbols:
            raise Unsupported("not an Euler integral")
        found[base] += power
    return list(found.values())


def _require_positive(space: Workspace, alone: bool, *values: Expression) -> None:
    """The only term of an integral that is defined must converge; any other has to be shown to."""
    for value in values:
        if space.canonical.positivity(value) < DEFINITE:
            if not alone or value.is_number:
                raise Unsupported("the integral is not known to converge")
    space.use("euler-integrals")


def _gamma(
    space: Workspace, exponent: Expression, factor: Expression, x: Part, alone: bool
) -> Expression:
    inner = terms_in(space, exponent, {x})
    if len(inner) != 1 or exponent is ZERO:
        raise Unsupported("not an Euler integral")
    (((nested, monomial), constant),) = inner.items()
    (order,), (power,) = _powers(monomial, x, x), _powers(factor, x, x)
    if nested is not ZERO or not order.is_positive:
        raise Unsupported("not an Euler integral")
    shape = (power + 1) / order
    _require_positive(space, alone, shape, -constant)
    return sympy.gamma(shape) / (order * (-constant) ** shape)


def _beta(
    space: Workspace, exponent: Expression, factor: Expression, x: Part, alone: bool
) -> Expression:
    a, b = (power + 1 for power in _powers(factor, x, x, 1 - x))
    if exponent is not ZERO:
        raise Unsupported("not an Euler integral")
    _require_positive(space, alone, a, b)
    return sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)


def _by_antiderivative(
    space: Workspace, body: Expression, x: Part, lower: Expression, upper: Expression
) -> Expression:
    """SymPy proposes an antiderivative; its derivative and its continuity are checked here."""
    if sympy.count_ops(body) > MOST_OPERATIONS or body.has(Phi):
        raise Unsupported("the integrand is too large")
    inside = between(space, lower, upper)
    body = body.xreplace({x: inside})
    for primitive in _antiderivatives(body, inside):
        if primitive.has(sympy.Integral, sympy.I, sympy.RootSum):
            continue
        ours = primitive.replace(sympy.erf, erf)
        if is_smooth(space, ours, inside) and space.canonical.is_zero(slope(ours, inside) - body):
            space.use("antiderivative")
            ends = _end(primitive, inside, upper, "-") - _end(primitive, inside, lower, "+")
            return ends.replace(sympy.erf, erf)
    raise Unsupported("no antiderivative was found")


def _antiderivatives(body: Expression, x: Part) -> Iterator[Expression]:
    from sympy.integrals.manualintegrate import manualintegrate
    from sympy.integrals.rationaltools import ratint

    if body.is_polynomial(x):
        yield sympy.Poly(body, x).integrate().as_expr()
    elif body.is_rational_function(x):
        yield ratint(body, x)
    else:
        found = manualintegrate(sympy.powsimp(body), x)
        yield found.replace(sympy.Piecewise, lambda first, *others: first.expr)


def _end(primitive: Expression, x: Part, point: Expression, side: str) -> Expression:
    indeterminate = (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.AccumBounds, sympy.Limit)
    value = primitive.xreplace({x: point})
    if value.has(*indeterminate):
        try:
            value = sympy.limit(primitive, x, point, side)
        except (NotImplementedError, ValueError, TypeError) as error:
            raise Unsupported("the limit at an end is unknown") from error
    if value.has(*indeterminate):
        raise Unsupported("the limit at an end is unknown")
    return value


def add_up(summand: Expression, index: Matrix, limits: tuple[Matrix, ...]) -> Expression:
    space, k = index.space, index.scalar
    lower, upper = (limit.scalar for limit in limits)
    count = upper - lower + 1
    if count.is_Integer and 0 <= count <= LONGEST_EXPANDED_SUM:
        values = (space.constant(lower + offset) for offset in range(count))
        return sympy.Add(*(gaussians.value_at(summand, index, value) for value in values))
    if count.is_finite and not space.canonical.positivity(count):
        raise Unsupported("the sum may run backwards")
    measure = Measure(("sum",), limits, add_up, count if count.is_finite else None)
    total = ZERO
    for (exponent, factor), constant in terms_in(space, summand, {k}).items():
        term = factor * sympy.exp(exponent)
        closed = _telescoped(space, term, k, lower, upper) if is_explicit(space, term, k) else None
        total += constant * (apply_linearly(measure, term, index) if closed is None else closed)
    return total


def _telescoped(
    space: Workspace, term: Expression, k: Part, lower: Expression, upper: Expression
) -> Expression | None:
    """Gosper's algorithm proposes T with T(k + 1) - T(k) = term, which is then checked."""
    if k not in symbols_in(term) or not upper.is_finite or sympy.count_ops(term) > MOST_OPERATIONS:
        return None
    try:
        multiplier = gosper_term(term, k)
    except sympy.PolynomialError:
        return None
    if multiplier is None:
        return None
    primitive = sympy.factor(multiplier * term)
    if not space.canonical.is_zero(primitive.xreplace({k: k + 1}) - primitive - term):
        return None
    space.use("antiderivative")
    return primitive.xreplace({k: upper + 1}) - primitive.xreplace({k: lower})
