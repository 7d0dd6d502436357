"""Sums, products and limits. An infinite process is followed until it settles, or given up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING

from flint import arb, ctx, fmpq

from derive.language.algebra import Member, Neg
from derive.language.calculus import Extremum, Integral, Limit, Product, Sum
from derive.language.goals import unnamed
from derive.language.node import SCALAR, Node
from derive.language.shapes import shape
from derive.language.symbols import INFINITY, Dimension, Variable
from derive.language.traverse import contains, free_symbols, walk
from derive.numeric import values as v
from derive.numeric.errors import Imprecise, Undefined, Unsettled, Unsupported
from derive.numeric.functions import EXACT_BITS
from derive.numeric.point import dimensions_in_shapes
from derive.numeric.values import Real

if TYPE_CHECKING:
    from derive.numeric.evaluate import Scope

_MOST_TERMS = 5000
_DOUBLINGS = 9  # a slow sequence is followed to term 2^9
_SAFETY = 64  # an estimated error is taken this many times over


def infinite_sign(node: Node) -> int:
    """1 for infinity, -1 for its negative, 0 for anything else."""
    node = unnamed(node)
    return -infinite_sign(node.operand) if isinstance(node, Neg) else int(node is INFINITY)


def summation(scope: Scope, node: Sum | Product) -> Real:
    """A sum or a product."""
    if isinstance(node, Sum):
        combine, empty = v.add, v.zeros(*map(scope.point.size, shape(node)))
    else:
        combine, empty = v.multiply, v.UNIT

    def term(k: int) -> Real:
        return scope.where({node.variable: fmpq(k)}).value(node.body)

    def joined(so_far: Real, item: Real) -> Real:
        return combine(v.ball(so_far) if v.height(so_far) > EXACT_BITS else so_far, item)

    below, above = infinite_sign(node.lower), infinite_sign(node.upper)
    if below > 0 or above < 0:
        raise Unsupported(f"the limits of ${node}$ are in the wrong order")
    if below or above:
        start = 0 if below and above else scope.whole(node.upper if below else node.lower)
        halves = [lambda k: term(start + k)] * above + [lambda k: term(start - above - k)] * -below
        return reduce(combine, (_series(scope, node, half, combine, empty) for half in halves))
    first, last = scope.whole(node.lower), scope.whole(node.upper)
    if last < first - 1:
        raise Undefined("where the limits of $@$ are in order", node)
    if last - first > _MOST_TERMS:
        raise Unsettled(f"${node}$ has more than {_MOST_TERMS} terms")
    return reduce(joined, map(term, range(first, last + 1)), empty)


def _series(
    scope: Scope,
    node: Node,
    term: Callable[[int], Real],
    combine: Callable[[Real, Real], Real],
    empty: Real,
) -> Real:
    """The terms from 0 on, combined."""
    if contains(node, Member):
        raise Unsupported(f"${node}$ has infinitely many free terms: use a finite upper limit")
    scope.ledger.methods.add("float")

    def weight(k: int) -> arb:
        return v.magnitude(term(k) - empty) * (k + 1)

    partial, partials, largest = v.ball(empty), [], arb(0)
    for j in range(1, _DOUBLINGS + 1):
        terms = [term(k) for k in range(2**j // 2 if partials else 0, 2**j)]
        partial = reduce(combine, terms, partial)
        partials.append(partial)
        last = max(v.magnitude(item - empty) for item in terms[len(terms) // 2 :]) * 2**j
        largest = max(largest, v.magnitude(partial))
        if j > 3 and last <= largest * arb(2) ** -90:
            break
    # Terms far out must be small as well, or what looks like the tail is a lull.
    far = [_far_weight(weight, 3**i + 2**j) for i in range(j // 2 + 2, 16)]
    if last <= largest * arb(2) ** -90 and all(size <= last for size in far):
        return v.widen(partial, _SAFETY * last)
    lasts = [v.magnitude(term(k) - empty) for k in (2**j // 4, 2**j - 1, 2**j, 3**15)]
    if not (max(lasts[1:3]) < lasts[0] * 0.9 and lasts[3] <= max(lasts[1:3]) / 2):
        raise Undefined("where $@$ converges", node)
    return _extrapolated(node, partials)


def _far_weight(weight: Callable[[int], arb], k: int) -> arb:
    try:
        return weight(k)
    except Unsettled:  # a term that is itself a long sum
        return arb(0)


def _extrapolated(node: Node, sequence: Sequence[Real]) -> Real:
    """The limit of values taken at doubling N, whose error is a sum of powers of N."""
    steps = [v.magnitude(v.middle(b - a)) for a, b in pairwise(sequence[-4:])]
    if steps[-1] <= _SAFETY * v.radius(v.ball(sequence[-1])) + v.magnitude(sequence[-1]) / 2**100:
        return v.widen(sequence[-1], _SAFETY * steps[-1])
    if not all(later < earlier * 0.9 for earlier, later in pairwise(steps)):
        raise Unsettled(f"${node}$ does not settle")
    columns = zip(*(v.entries(v.ball(item)) for item in sequence), strict=True)
    result = v.matrix(*v.size(sequence[0]), [_wynn(column) for column in columns])
    if not v.radius(result) < max(map(v.magnitude, sequence)) / 2**10:
        raise Unsettled(f"${node}$ settles too slowly to be evaluated")
    return result


def _wynn(sequence: Sequence[arb]) -> arb:
    """Wynn's epsilon algorithm, whose even columns each remove one geometric term of the error."""
    before, column = [arb(0)] * len(sequence), list(sequence)
    best = column[-1] + arb(0, (_SAFETY * (column[-1] - column[-2])).abs_upper())
    for depth in range(1, len(sequence) - 1):
        following = [before[i + 1] + 1 / (b - a) for i, (a, b) in enumerate(pairwise(column))]
        before, column = column, following
        if depth % 2 == 0:
            estimate = column[-1] + arb(0, (_SAFETY * (column[-1] - column[-2])).abs_upper())
            if estimate.is_finite() and estimate.rad() < best.rad():
                best = estimate
    return best


def limit(scope: Scope, node: Limit) -> Real:
    variable = node.variable
    if shape(variable) != SCALAR or variable in dimensions_in_shapes(node.body):
        raise Unsupported(f"${node}$ is not a limit in a number: the shapes must stay fixed")
    scope.ledger.methods.add("float")
    is_whole = isinstance(variable, Dimension) or variable.whole
    if direction := infinite_sign(node.point):
        approaches = [lambda n: fmpq(direction * n)]
    elif is_whole:
        raise Unsupported(f"a whole number can only tend to infinity, unlike in ${node}$")
    else:
        target = scope.value(node.point)
        sides = _sides(scope, variable, target)
        approaches = [lambda n, side=side: target + fmpq(side, n) for side in sides]  # type: ignore[misc]
    found, outside = [], Undefined("where $@$ exists", node)
    for approach in approaches:
        try:
            found.append(_follow(scope, node, approach))
        except Undefined as error:  # as for log x left of 0: the limit is then one-sided
            outside = error
    if not found:
        raise outside
    if not all(item.contains(0) for item in v.entries(found[0] - found[-1])):
        raise Undefined("where $@$ exists", node)
    return found[0]


def _sides(scope: Scope, variable: Node, target: Real) -> list[int]:
    assert isinstance(variable, Variable)
    lower, upper = scope.end(variable.interval.lower), scope.end(variable.interval.upper)
    return [1] * (upper is None or target < upper) + [-1] * (lower is None or target > lower)


def _follow(scope: Scope, node: Limit, approach: Callable[[int], Real]) -> Real:
    """The limit of the body at approach(n) as n grows."""

    def at(n: int, expression: Node = node.body) -> Real:
        return v.ball(scope.where({node.variable: approach(n)}).value(expression))

    if any(
        isinstance(inner, Sum | Product | Integral | Extremum | Limit)
        and node.variable in free_symbols(inner)
        for inner in walk(node.body)
    ):
        steps = [2**j for j in range(1, _DOUBLINGS + 1)]
        sequence = list(map(at, steps))
        result = _extrapolated(node, sequence)
        odd = v.magnitude(at(steps[-2] + 1) - result)
        if odd > 4 * v.magnitude(sequence[-3] - result):
            raise Unsettled(f"${node}$ does not settle")
        steps = steps[-4:]
    else:  # a closed form can be followed very far, at both odd and even n
        steps = [3**20, 2 * 3**30, 3**40, 2 * 3**50]
        far = [at(n) for n in (3**60, 2 * 3**70, 3**79)]
        first, second = (v.magnitude(b - a) for a, b in pairwise(far))
        if not second <= (v.magnitude(far[-1]) + 1) / 2**20 or second > first + arb(2) ** -100:
            if ctx.prec < 1000 and not v.radius(far[-1]) < second / 4:
                raise Imprecise
            raise Unsettled(f"${node}$ does not settle")
        result = v.widen(far[-1], _SAFETY * second)
    if node.rate is not None:
        errors = [max(x.abs_lower() for x in v.entries(at(n) - result)) for n in steps]
        ratios = [e / v.magnitude(at(n, node.rate)) for e, n in zip(errors, steps, strict=True)]
        if all(later > 1.3 * earlier > 0 for earlier, later in pairwise(ratios)):
            scope.ledger.remark = f"the error of the limit falls more slowly than ${node.rate}$"
    return result
