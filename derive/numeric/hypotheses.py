"""Meeting hypotheses by construction: each equation is solved for one of its variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import cast

from flint import ctx, fmpq, fmpq_mat

from derive.language import algebra as a
from derive.language.calculus import Derivative, Sum
from derive.language.goals import unnamed
from derive.language.node import Node
from derive.language.relations import Relation
from derive.language.symbols import OWN_INDEX, REALS, Index, Named, Variable, number
from derive.language.traverse import CACHE_SIZE, contains, free_symbols, substitute, walk
from derive.numeric import values as v
from derive.numeric.comparison import truth
from derive.numeric.draws import Bounds
from derive.numeric.errors import Skip, Undefined, Unsettled
from derive.numeric.evaluate import Scope
from derive.numeric.forms import FORMS, orthonormal
from derive.numeric.point import Point, Slot, symbol_of
from derive.numeric.roots import roots
from derive.numeric.spectral import definiteness, is_asymmetric
from derive.numeric.values import Real

_LINEAR = (a.Add, a.Neg, a.Transpose, a.Trace, a.Block, a.Part, a.Diag, a.Vec, a.Entry, Relation)
_BILINEAR = (a.Mul, a.Hadamard, a.Kronecker, a.Inner)
_MOST_UNKNOWNS = 150
_MOST_INSTANCES = 400


def bounds_of(slot: Slot, point: Point) -> Bounds:
    symbol = symbol_of(slot)
    if isinstance(symbol, Index):
        return Bounds(v.UNIT, whole=True)
    if symbol.interval is REALS:
        return Bounds(whole=symbol.whole)
    scope, interval = Scope(point), symbol.interval
    if isinstance(slot, tuple):
        scope.known[OWN_INDEX] = fmpq(slot[1])
    ends = scope.end(interval.lower), scope.end(interval.upper)
    if any(end is not None and v.is_matrix(end) for end in ends):
        raise Undefined
    return Bounds(*ends, interval.lower_open, interval.upper_open, symbol.whole)


def is_admissible(slot: Slot, point: Point) -> bool:
    """Whether the slot's value is as its declaration says."""
    value, structure = point.values[slot], getattr(symbol_of(slot), "structure", "general")
    if structure != "general" and is_asymmetric(value):
        return False
    if structure in ("definite", "semidefinite"):
        least = definiteness(value)
        return least is not None and least >= (structure == "definite")
    try:
        bounds = bounds_of(slot, point)
    except Skip:
        return False
    return (bounds.unbounded and not bounds.whole) or all(map(bounds.admits, v.entries(value)))


def instances(relation: Relation, point: Point) -> list[Relation]:
    """The relation itself or, for one such as x_i > 0, what it says at each index."""
    indices = _running_indices(relation)
    if not indices:
        return [relation]
    drawn = [slot[1] for slot in point.values if isinstance(slot, tuple)]
    span = range(min([1, *drawn]), max([*point.sizes.values(), *drawn] or [4]) + 1)
    if len(span) ** len(indices) > _MOST_INSTANCES:
        raise Unsettled(f"${relation}$ has too many instances to check")
    point.meter.work += 10 * len(span) ** len(indices)
    found = (_instance(relation, chosen) for chosen in product(span, repeat=len(indices)))
    return [instance for instance in found if _in_range(instance, point, span)]


@lru_cache(CACHE_SIZE)
def _instance(relation: Relation, values: tuple[int, ...]) -> Relation:
    chosen = dict(zip(_running_indices(relation), map(number, values), strict=True))
    return cast(Relation, substitute(relation, chosen))


def _in_range(relation: Relation, point: Point, span: range) -> bool:
    """Whether it speaks only of entries that exist and of members within the span."""
    scope = Scope(point)
    indices = [node.index for node in walk(relation) if isinstance(node, a.Member)]
    try:
        if not all(scope.whole(i) in span for i in indices if not contains(i, Index)):
            return False
        scope.value(relation.left), scope.value(relation.right)
    except Undefined as error:
        return not isinstance(error.subject, a.Entry)
    return True


def _sides(relation: Relation, point: Point) -> list[tuple[Real, Real]]:
    scope = Scope(point)
    found = [(scope.value(r.left), scope.value(r.right)) for r in instances(relation, point)]
    point.meter.work += (
        (scope.ledger.work + 4) * (4 + sum(len(v.entries(x)) for x, _ in found[:1])) // 4
    )
    return found


@lru_cache(CACHE_SIZE)
def _running_indices(relation: Relation) -> tuple[Node, ...]:
    if not contains(relation, (a.Entry, a.Member)):
        return ()
    return tuple(symbol for symbol in free_symbols(relation) if isinstance(symbol, Index))


def is_met(relation: Relation, point: Point, *, solved: bool = False) -> bool:
    """Whether a hypothesis certainly holds.

    No ball shows an equation to hold, but one that was `solved` encloses a true solution.
    """
    try:
        sides = _sides(relation, point)
        if relation.symbol == "approx" and relation.parameter is not None:
            allowed = Scope(point).value(relation.parameter)
            return all(abs(x) <= allowed for left, right in sides for x in v.entries(left - right))
    except Skip:
        return False
    for left, right in sides:
        found = truth(left, relation.symbol, right)
        if found is None and solved and relation.symbol == "=":
            narrow = v.radius(left - right) < (v.magnitude(left) + 1) * 2.0 ** (-ctx.prec // 2)
            found = narrow and point.is_tame(16)  # near enough to 0, sin x = x would pass
        if not found:
            return False
    return True


def slots_in(relation: Relation, point: Point) -> list[Slot]:
    variables = [symbol for symbol in free_symbols(relation) if isinstance(symbol, Variable)]
    return [slot for slot in point.values if symbol_of(slot) in variables]


def solve_equations(equations: Sequence[Relation], point: Point) -> Point | None:
    """A point near this one at which all the equations hold."""
    start = point
    for _ in range(4):
        changed = False
        for i, equation in enumerate(equations):
            if is_met(equation, point, solved=point is not start):
                continue
            changed, fallback = True, None
            for found in _solutions(equation, equations[:i], point):
                fallback = fallback or found
                if all(is_met(earlier, found, solved=True) for earlier in equations[:i]):
                    break
            else:
                if fallback is None:
                    return None
                found = fallback
            point = found
        if not changed:
            return point
    return None


def _solutions(equation: Relation, earlier: Sequence[Relation], point: Point) -> Iterator[Point]:
    slots = slots_in(equation, point)
    start = point.turn % max(1, len(slots))
    slots = slots[start:] + slots[:start]
    yield from _by_rescaling_family(equation, point, slots)
    for method in (_by_definition, _by_linear_system, _by_form, _by_one_entry):
        for slot in slots:
            try:
                for value in method(equation, earlier, point, slot):
                    found = point.changed({slot: value})
                    if is_met(equation, found, solved=True) and is_admissible(slot, found):
                        yield found
            except Skip:
                continue


def _by_rescaling_family(equation: Relation, point: Point, slots: list[Slot]) -> Iterator[Point]:
    """All of a family's members scaled alike, which keeps weights that sum to 1 positive."""
    for family in dict.fromkeys(slot[0] for slot in slots if isinstance(slot, tuple)):
        members = [slot for slot in slots if isinstance(slot, tuple) and slot[0] is family]
        try:
            zeroed = point.changed({slot: point.values[slot] * 0 for slot in members})
            here, origin = (_residuals([equation], at)[0] for at in (point, zeroed))
            factor = v.divide(origin, origin - here)
        except Skip:
            continue
        found = point.changed({s: v.multiply(factor, point.values[s]) for s in members})
        met = factor != 0 and is_met(equation, found, solved=True)
        if met and all(is_admissible(slot, found) for slot in members):
            yield found


def _by_definition(
    equation: Relation, earlier: Sequence[Relation], point: Point, slot: Slot
) -> Iterator[Real]:
    for name, value in ((equation.left, equation.right), (equation.right, equation.left)):
        if unnamed(name) is slot and slot not in free_symbols(value):
            yield Scope(point).value(value)


def _by_form(
    equation: Relation, earlier: Sequence[Relation], point: Point, slot: Slot
) -> Iterator[Real]:
    raw = point.raw[slot]
    if v.is_exact(raw) and (v.is_matrix(raw) or symbol_of(slot).rows != 1):
        for form in FORMS:
            try:
                yield form(raw, point.turn)
            except Undefined:
                continue


@lru_cache(CACHE_SIZE)
def _degree(node: Node, variable: Node) -> int:
    """0 if the node is free of the variable, 1 if it is affine in it, otherwise 2 or more."""
    if node is variable or (isinstance(node, a.Member) and node.family is variable):
        return 1
    if variable not in free_symbols(node) or isinstance(node, Variable):
        return 0
    if isinstance(node, Derivative):  # a guess, right for a quadratic; every solution is checked
        return 1
    if isinstance(node, _BILINEAR):
        return min(2, sum(_degree(child, variable) for child in node.children))
    if isinstance(node, _LINEAR):
        return max(_degree(child, variable) for child in node.children)
    if isinstance(node, a.Quotient):
        return _degree(node.numerator, variable) + 2 * _degree(node.denominator, variable)
    return _degree(node.body, variable) if isinstance(node, Named | Sum | a.Table) else 2


def _residuals(equations: Sequence[Relation], point: Point) -> list[Real]:
    sides = (pair for equation in equations for pair in _sides(equation, point))
    return [x for left, right in sides for x in v.entries(left - right)]


def _by_linear_system(
    equation: Relation, earlier: Sequence[Relation], point: Point, slot: Slot
) -> Iterator[Real]:
    """Solutions of all the equations so far that are affine in this variable."""
    symbol, current = symbol_of(slot), point.values[slot]
    rows, columns = v.size(current)
    if _degree(equation, symbol) != 1 or rows * columns > _MOST_UNKNOWNS:
        return
    system = [equation, *(other for other in earlier if _degree(other, symbol) == 1)]
    cells = [(i, j) for i in range(rows) for j in range(i + 1 if symbol.symmetric else columns)]
    mirrored = [{(i, j), (j, i) if symbol.symmetric else (i, j)} for i, j in cells]
    basis = [v.tabulate(rows, columns, lambda i, j, m=m: fmpq(int((i, j) in m))) for m in mirrored]  # type: ignore[misc]
    base = _residuals(system, point)
    point.meter.work += len(base) * len(cells) ** 2 // 8
    moved = [_residuals(system, point.changed({slot: current + unit})) for unit in basis]
    slopes = [[after[i] - before for after in moved] for i, before in enumerate(base)]
    for steps in _steps(slopes, base, [len(m) for m in mirrored]):
        yield v.total([current, *map(v.multiply, steps, basis)])
    if len(base) == 1:  # rescaling keeps the signs, as weights that sum to 1 need
        at_zero = _residuals(system, point.changed({slot: current * 0}))[0]
        yield v.multiply(v.divide(at_zero, at_zero - base[0]), current)


def _steps(slopes: list[list[Real]], base: list[Real], weights: list[int]) -> Iterator[list[Real]]:
    """Solutions of slopes x = -base: one with few digits, then the shortest."""
    unknowns = len(weights)
    rows = [[*row, -b] for row, b in zip(slopes, base, strict=True)]
    if all(v.is_exact(x) for row in rows for x in row):
        reduced, rank = fmpq_mat(rows).rref()
        rows = reduced.tolist()[:rank]
        pivots = [next(j for j, x in enumerate(row) if x) for row in rows]
        if not pivots or pivots[-1] == unknowns:
            return
        sparse = dict(zip(pivots, (row[-1] for row in rows), strict=True))
        yield [sparse.get(j, v.ZERO) for j in range(unknowns)]
    system = v.matrix(len(rows), unknowns, [x for row in rows for x in row[:-1]])
    right = v.matrix(len(rows), 1, [row[-1] for row in rows])
    back = v.multiply(v.diagonal([fmpq(1, w) for w in weights]), v.transpose(system))
    yield v.entries(v.multiply(back, v.multiply(v.inverse(v.multiply(system, back)), right)))


def _by_one_entry(
    equation: Relation, earlier: Sequence[Relation], point: Point, slot: Slot
) -> Iterator[Real]:
    """Roots along one entry, along the variable itself, or along an orthonormal matrix."""
    current, raw = point.values[slot], point.raw[slot]
    lines = [(current * 0, orthonormal(raw, point.turn))] if v.is_exact(raw) else []
    if len(_residuals([equation], point)) == 1:
        corner = v.tabulate(*v.size(current), lambda i, j: fmpq(int(i == j == 0)))
        lines = [(current * 0, current)] * v.is_matrix(current)
        if v.is_exact(current):
            lines.insert(0, (current - corner * v.entry(current, 0, 0), corner))
    for origin, direction in lines:

        def at(t: Real, origin: Real = origin, direction: Real = direction) -> Real:
            return v.add(origin, v.multiply(t, direction))

        def residual(t: Real) -> Real:
            return _residuals([equation], point.changed({slot: at(t)}))[0]  # noqa: B023

        yield from map(at, roots(residual, point.turn))
