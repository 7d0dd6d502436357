"""The shape of an expression. Sizes fit only if they are equal for all dimensions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

import sympy

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.node import ONE, SCALAR, Node, Shape, Size
from derive.language.relations import Relation
from derive.language.traverse import CACHE_SIZE


class ShapeError(Exception):
    """Shapes that do not fit. It refutes the step."""


class Meaningless(Exception):
    """An expression whose meaning is not settled. It leaves the step unchecked."""


def describe(value: Shape) -> str:
    return " × ".join(f"({size})" if size.is_Add else str(size) for size in value).replace("\\", "")


def mismatch(action: str, *shapes: Shape) -> ShapeError:
    return ShapeError("cannot " + action.format(*map(describe, shapes)))


def shape(node: Node) -> Shape:
    """Rows and columns; (1, 1) for a scalar. A law has the shape of one draw."""
    found = known_shape(node)
    if found is None:
        raise Meaningless(f"nothing gives the size of I or 0 in ${node}$: write it, as in $I_n$")
    return found


def is_scalar(node: Node) -> bool:
    return known_shape(node) == SCALAR


def flexible_shape(node: Node) -> Shape | None:
    """The shape in a place where a literal 0 may stand for a zero matrix."""
    return None if node is s.number(0) else known_shape(node)


def common_shape(nodes: Iterable[Node], action: str) -> Shape | None:
    shapes = [found for found in map(flexible_shape, nodes) if found is not None]
    for other in shapes[1:]:
        if other != shapes[0]:
            raise mismatch(action, shapes[0], other)
    return shapes[0] if shapes else None


def _square(node: Node, action: str) -> Shape | None:
    found = known_shape(node)
    if found is not None and found[0] != found[1]:
        raise mismatch(action + " a {} matrix", found)
    return found


def _scalars(action: str, *nodes: Node) -> Shape:
    for node in nodes:
        if shape(node) != SCALAR:
            raise mismatch(action + " a {} matrix", shape(node))
    return SCALAR


def grouped_factors(factors: Sequence[Node]) -> tuple[tuple[Node, ...], Shape | None]:
    """The factors and their product's shape, with 1 x 1 runs bracketed where that makes them fit.

    In `x^T A x B` and in `B x^T A x` the quadratic form is a scalar that scales `B`.
    """
    sized = [(i, found) for i, f in enumerate(factors) if (found := known_shape(f)) != SCALAR]
    chain = [(i, found) for i, found in sized if found is not None]
    if not chain:
        return tuple(factors), None if sized else SCALAR
    for k, ((_, left), (_, right)) in enumerate(zip(chain, chain[1:], strict=False)):
        if left[1] == right[0]:
            continue
        starts = [i for i, found in chain[: k + 1] if found[0] == ONE]
        ends = [i for i, found in chain[k + 1 :] if found[1] == ONE]
        if left[1] == ONE and starts:
            start, end = starts[-1], chain[k][0]
        elif right[0] == ONE and ends:
            start, end = chain[k + 1][0], ends[0]
        else:
            raise mismatch("multiply {} by {}", left, right)
        run = a.Mul(tuple(factors[start : end + 1]))
        return grouped_factors((*factors[:start], run, *factors[end + 1 :]))
    rows, columns = chain[0][1][0], chain[-1][1][1]
    outside = sized[0][1] is None or sized[-1][1] is None
    # In `x^T x I` the identity is scaled by the form, and keeps a size of its own.
    return tuple(factors), None if outside and (rows, columns) == SCALAR else (rows, columns)


def block_sizes(node: a.Block) -> tuple[list[Size | None], list[Size | None]]:
    """The heights and widths of a block matrix, as far as its entries give them."""
    if len({len(row) for row in node.rows}) != 1:
        raise ShapeError("the rows of a block matrix differ in length")
    heights: list[Size | None] = [None] * len(node.rows)
    widths: list[Size | None] = [None] * len(node.rows[0])
    cells = [(i, j, entry) for i, row in enumerate(node.rows) for j, entry in enumerate(row)]
    for i, j, entry in cells:
        if found := flexible_shape(entry):
            expected = (heights[i] or found[0], widths[j] or found[1])
            if found != expected:
                raise mismatch("place a {} block where a {} one belongs", found, expected)
            heights[i], widths[j] = found
    square = [(i, j) for i, j, entry in cells if known_shape(entry) is None]
    for i, j in square * len(square):
        heights[i], widths[j] = heights[i] or widths[j], widths[j] or heights[i]
    if all(known_shape(entry) == SCALAR for _, _, entry in cells) and any(heights):
        return [ONE] * len(heights), [ONE] * len(widths)
    return heights, widths


def _derivative_shape(node: c.Derivative) -> Shape:
    body, variable = shape(node.body), shape(node.variable)
    if variable == SCALAR:
        return body
    if body == SCALAR and node.order == 1:
        return variable
    if variable[1] == ONE and body == SCALAR and node.order == 2:
        return variable[0], variable[0]
    if variable[1] == ONE and body[1] == ONE and node.order == 1:
        return variable[0], body[0]
    raise Meaningless(f"the derivative ${node}$ is not a matrix")


def _applied_shape(node: a.Apply) -> Shape:
    if len(node.arguments) > 1:
        return _scalars(f"take {node.function} of", *node.arguments)
    found = shape(node.arguments[0])
    if node.function in ("max", "min", "binomial"):
        raise Meaningless(f"${node}$ needs two arguments")
    if ONE in found or (node.function == "sqrt" and found[0] == found[1]):
        return found
    raise Meaningless(f"{node.function} of a matrix, in ${node}$, has several readings")


def _normal_shape(node: p.Normal) -> Shape | None:
    mean, covariance = flexible_shape(node.mean), flexible_shape(node.covariance)
    size = (mean or covariance or (None,))[0]
    if mean and mean[1] != ONE:
        raise Meaningless(f"the mean of ${node}$ is not a column vector")
    if covariance and covariance != (size, size):
        raise mismatch("give a {} Gaussian a {} covariance", (size, ONE), covariance)
    return None if size is None else (size, ONE)


def _call_shape(node: s.Call) -> Shape:
    given = tuple(map(shape, node.arguments))
    if len(given) != len(node.function.inputs):
        raise Meaningless(f"${node}$ has the wrong number of arguments")
    for found, expected in zip(given, node.function.inputs, strict=True):
        if found != expected:
            raise mismatch("pass a {} argument for a {} one", found, expected)
    return node.function.output


@lru_cache(CACHE_SIZE)
def known_shape(node: Node) -> Shape | None:
    """The shape, or None while it hangs on an `I` or `0` whose size the context must give."""
    match node:
        case s.Variable(_, rows, columns) | a.Table(_, _, rows, _, columns):
            return rows, columns
        case a.Zero(rows, columns):
            return None if rows is None else (rows, columns)
        case a.Identity(size):
            return None if size is None else (size, size)
        case a.Ones(size) | p.AnyLaw(_, size):
            return size, ONE
        case s.Named(_, inner) | a.Neg(inner) | a.Member(inner) | p.Random(_, inner):
            return known_shape(inner)
        case a.Add(terms):
            found = common_shape(terms, "add {} and {}")
            return found or (SCALAR if all(map(is_scalar, terms)) else None)
        case a.Hadamard(left, right):
            return common_shape((left, right), "multiply {} and {} entry by entry")
        case a.Mul(factors):
            return grouped_factors(factors)[1]
        case a.Quotient(numerator, denominator):
            if not is_scalar(denominator):
                raise Meaningless(f"${node}$ divides by a matrix: write an inverse on one side")
            return known_shape(numerator)
        case a.Power(base, exponent):
            if not is_scalar(exponent):
                raise Meaningless(f"${node}$ has a matrix as its exponent")
            if (found := known_shape(base)) and found != SCALAR and ONE in found:
                raise Meaningless(f"${node}$, a power of a vector, has several readings")
            return _square(base, "take a power of")
        case a.Inverse(operand):
            return _square(operand, "invert")
        case a.Transpose(operand):
            found = known_shape(operand)
            return found and (found[1], found[0])
        case a.Trace(operand) | a.Determinant(operand):
            _square(operand, f"take the {type(node).__name__.lower()} of")
        case a.Block():
            heights, widths = block_sizes(node)
            return None if None in heights + widths else (sympy.Add(*heights), sympy.Add(*widths))
        case a.Part(operand, heights, widths, row, column):
            whole = (sympy.Add(*heights), sympy.Add(*widths))
            if known_shape(operand) not in (None, whole):
                raise mismatch("cut a {} matrix into blocks that make {}", shape(operand), whole)
            return heights[row], widths[column]
        case a.Entry(operand, _, None) if ONE not in shape(operand):
            raise Meaningless(f"${node}$ gives a matrix only one index")
        case a.Diag(operand):
            rows, columns = shape(operand)
            if ONE in (rows, columns):
                return rows * columns, rows * columns
            _square(operand, "take the diagonal of")
            return rows, ONE
        case a.Kronecker(left, right):
            first, second = shape(left), shape(right)
            return sympy.expand(first[0] * second[0]), sympy.expand(first[1] * second[1])
        case a.Vec(operand):
            return sympy.expand(sympy.Mul(*shape(operand))), ONE
        case a.Inner(left, right):
            common_shape((left, right), "take the inner product of {} and {}")
        case a.Apply():
            return _applied_shape(node)
        case s.Call():
            return _call_shape(node)
        case s.Computed():
            return node.like
        case c.Derivative():
            return _derivative_shape(node)
        case c.At(body, variable, value):
            common_shape((variable, value), "set a {} variable to a {} value")
            return known_shape(body)
        case c.Integral(body, _, lower, upper) | c.Sum(body, _, lower, upper):
            _scalars("take as a limit", lower, upper)
            return known_shape(body)
        case c.Product(body) | c.Extremum(_, body) if not is_scalar(body):
            raise Meaningless(f"${node}$ needs a scalar under its operator")
        case c.Limit(body) | p.Expectation(body) | p.LawOf(body) | p.Weighted(_, body):
            return known_shape(body)
        case p.Normal():
            return _normal_shape(node)
        case p.Standard("wishart" | "bernoulli", parameters):
            return shape(parameters[-1])
        case p.Standard(family, parameters):
            _scalars(f"give a {family} law", *parameters)
        case p.Density(law, point):
            common_shape((law, point), "evaluate a {} law at a {} point")
        case p.Covariance(left, right):
            first, second = shape(left), shape(left if right is None else right)
            if (first[1], second[1]) != SCALAR:
                raise Meaningless(f"${node}$ needs scalars or column vectors")
            return first[0], second[0]
        case p.Entropy(law, Node() as other) | p.Divergence(law, other):
            common_shape((law, other), "compare a {} law with a {} one")
        case Relation(left, symbol, right) if symbol != "independent":
            return common_shape((left, right), "compare {} with {}")
    return SCALAR
