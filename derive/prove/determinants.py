"""Relations among determinants, by differentiating and checking one point.

If log det M - sum_i k_i log det M_i has zero gradient in some free letters, for whole numbers
k_i, then det M / prod_i det(M_i)^k_i is a rational function that does not vary with them. Its
value is read off at a base point that exists in every dimension.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy
from flint import fmpq

from derive.prove import derivatives, inverses
from derive.prove.errors import Unsupported
from derive.prove.matrices import Expression, Matrix
from derive.prove.ratios import Ratio, Scalar
from derive.prove.substitution import substitute

if TYPE_CHECKING:
    from derive.prove.canonical import Canonical
    from derive.prove.workspace import Workspace

Vector = dict[Any, Scalar]


def in_terms_of_earlier(canonical: Canonical, symbol: Any) -> Scalar | None:
    """A determinant as a product of those that are generators already, if it is one."""
    space = canonical.space
    keys = (
        canonical.keys[: canonical.keys.index(symbol)] if canonical.has(symbol) else canonical.keys
    )
    earlier = [key for key in keys if space.operation(key) == "determinant"]
    own = _argument(space, symbol)
    for other in earlier:
        if canonical.plainly_equal(own, _argument(space, other)):
            return canonical.value(other)
    if not own.is_single:
        return None
    if set(reduced := canonical.normal_form(own)) <= {""}:
        if not isinstance(scale := reduced.get("", fmpq(0)), Ratio):
            return canonical.value(sympy.Rational(int(scale.p), int(scale.q)) ** own.heights[0])
    if own.cell == {min(own.cell)[:1]: 1} and not earlier:
        return None  # one letter, with nothing to compare it to
    try:
        return _by_gradient(canonical, symbol, earlier)
    except Unsupported:
        return None


def _argument(space: Workspace, symbol: Any) -> Matrix:
    origin = space.origin(symbol)
    assert origin is not None
    return origin.arguments[0]


def _by_gradient(canonical: Canonical, symbol: Any, earlier: list[Any]) -> Scalar | None:
    space = canonical.space
    matrices = [_argument(space, other) for other in (symbol, *earlier)]
    letters = _varied_letters(matrices)
    if not matrices[0].depends.intersection(letters):
        return None
    moving = {
        other: matrix
        for other, matrix in zip((symbol, *earlier), matrices, strict=True)
        if matrix.depends.intersection(letters)
    }
    at_origin = all(_base_value(matrix, letters, True) is not None for matrix in moving.values())
    values = {other: _base_value(matrix, letters, at_origin) for other, matrix in moving.items()}
    at_base = {other: value for other, value in values.items() if value is not None}
    if symbol not in at_base:
        return None
    gradients = {other: _gradients(space, other, letters) for other in at_base}
    for blocks in gradients.values():
        canonical.rewriting.load("".join(word for block in blocks for word in block.cell))
    vectors = {
        other: {
            (k, word): value
            for k, block in enumerate(blocks)
            for word, value in canonical.normal_form(block).items()
        }
        for other, blocks in gradients.items()
    }
    target = vectors.pop(symbol)
    if (weights := _whole_combination(target, vectors)) is None:
        return None
    space.use("determinant-gradient")
    result = at_base[symbol]
    for other, weight in weights.items():
        result *= (other / at_base[other]) ** weight
    return canonical.value(result)


def _gradients(space: Workspace, symbol: Any, letters: list[str]) -> list[Matrix]:
    return [derivatives.gradient(sympy.log(symbol), space.matrix_of(x)) for x in letters]


def _varied_letters(matrices: list[Matrix]) -> list[str]:
    """The free letters, less those whose base value would make one of the matrices singular."""
    space = matrices[0].space
    letters = sorted({letter for matrix in matrices for letter in inverses.free_letters(matrix)})
    for matrix in matrices:
        letters = [letter for letter in letters if _is_rational(matrix, letter)]
    for matrix in matrices:
        if _base_value(matrix, letters) is None:
            square = [x for x in letters if len(set(space.shape(x))) == 1]
            letters = [x for x in letters if x in square or x not in matrix.depends]
    return letters


def _is_rational(matrix: Matrix, letter: str) -> bool:
    space = matrix.space
    for part in matrix.parts():
        if letter in space.depends(part) and (origin := space.origin(part)):
            if origin.operation not in ("inverse", "name"):
                return False
            key = ("rational", part, letter)
            if key not in space.cache:
                space.cache[key] = _is_rational(origin.arguments[0], letter)
            if not space.cache[key]:
                return False
    return True


def _base_value(matrix: Matrix, letters: list[str], origin: bool = False) -> Expression | None:
    try:
        with inverses.base_point(matrix.space, letters, origin) as values:
            moved = substitute(matrix, values)
            if inverses.is_generically_invertible(moved):
                return inverses.determinant(moved)
    except inverses.Singular:
        pass
    return None


def _whole_combination(target: Vector, vectors: dict[Any, Vector]) -> dict[Any, int] | None:
    """Whole weights that make the target from the vectors, by Gaussian elimination."""
    basis: list[tuple[Any, Vector, Vector]] = []

    def reduce(vector: Vector, weights: Vector) -> tuple[Vector, Vector]:
        for pivot, row, row_weights in basis:
            if pivot in vector:
                scale = vector[pivot] / row[pivot]
                vector, weights = _less(vector, row, scale), _less(weights, row_weights, scale)
        return vector, weights

    for name, vector in vectors.items():
        rest, weights = reduce(vector, {name: fmpq(1)})
        if rest:
            basis.append((next(iter(rest)), rest, weights))
    rest, weights = reduce(target, {})
    if rest or any(isinstance(weight, Ratio) or weight.q != 1 for weight in weights.values()):
        return None
    return {name: -int(weight.p) for name, weight in weights.items()}


def _less(first: Vector, second: Vector, scale: Scalar) -> Vector:
    keys = dict.fromkeys((*first, *second))
    return {k: value for k in keys if (value := first.get(k, 0) - scale * second.get(k, 0))}
