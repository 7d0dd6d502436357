"""Inverses, determinants and roots in normal form.

An inverse is a new letter y with the premises M y = I = y M. Where elimination gives a formula
instead (blocks, rank-one updates), the formula is not trusted: M times it must be shown to be I.

Elimination may pivot on a matrix that is invertible only for almost all values of letters that
no equation ties. A rational identity that holds there holds, by continuity, wherever it is
defined.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import sympy

from derive.language.node import ONE, SCALAR
from derive.prove import definite
from derive.prove.completion import order
from derive.prove.errors import Unsupported
from derive.prove.matrices import Cell, Expression, Matrix, assemble, identity, zero
from derive.prove.substitution import substitute
from derive.prove.workspace import DEFINITE, SEMIDEFINITE, Origin, Part, Workspace

LARGEST_EXPLICIT = 5


class Singular(Unsupported):
    """A matrix could not be shown to be invertible."""


def inverse(matrix: Matrix, known: bool = False) -> Matrix:
    """`known` says that the inverse exists; otherwise that has to be shown."""
    space = matrix.space
    matrix = matrix.cut(matrix.heights, matrix.heights)
    if known:
        space.note_invertible(matrix)
    if ("inverse", matrix.key) not in space.cache:
        space.cache["inverse", matrix.key] = _invert(matrix, known or is_invertible(matrix))
    return space.cache["inverse", matrix.key]  # type: ignore[no-any-return]


def _invert(matrix: Matrix, known: bool) -> Matrix:
    space = matrix.space
    if matrix.is_zero:
        raise Singular
    if matrix.is_explicit or (matrix.is_single and set(matrix.cell) == {""}):
        return _invert_scalars(matrix, known)
    if not matrix.is_single:
        return _checked(matrix, _eliminate(matrix, known))
    if factors := _square_factors(matrix):
        space.use("square-factors")
        return inverse(factors[1], known) @ inverse(factors[0], known)
    origin, flipped = _lone_origin(matrix)
    if origin and origin.operation == "inverse":
        return origin.arguments[0].T if flipped else origin.arguments[0]
    if not (known or is_generically_invertible(matrix)):
        raise Singular
    if update := _low_rank(matrix):
        rest, columns, rows = update
        base = inverse(rest)
        capacity = identity(space, rows.heights) + rows @ base @ columns
        correction = base @ columns @ _invert_scalars(capacity, True) @ rows @ base
        return _checked(matrix, base - correction)
    return _inverse_letter(matrix, known)


def _invert_scalars(matrix: Matrix, known: bool) -> Matrix:
    entries = _entries(matrix)
    divisor = entries.det(method="berkowitz")
    if not (known or matrix.space.canonical.is_generically_nonzero(divisor)):
        raise Singular
    adjugate = entries.adjugate(method="berkowitz") if entries.rows > 1 else sympy.eye(1)
    return matrix.with_cells(lambda i, j, _: matrix.space.constant(adjugate[i, j] / divisor).cell)


def _entries(matrix: Matrix) -> Expression:
    if len(matrix.heights) > LARGEST_EXPLICIT:
        raise Unsupported("too many scalar entries")
    return sympy.Matrix([[cell.get("", 0) for cell in row] for row in matrix.cells])


def _inverse_letter(matrix: Matrix, known: bool) -> Matrix:
    space = matrix.space
    lead = matrix.cell[max(matrix.cell, key=order)]
    if lead.is_Rational and lead is not ONE:
        return inverse(matrix.scaled(1 / lead), known).scaled(1 / lead)
    if ("inverse", matrix.T.key) in space.cache:
        return inverse(matrix.T).T
    origin = Origin(
        "inverse",
        (matrix,),
        lambda changed: inverse(changed, known and not space.at_base_point),
        lambda change: -(result @ change @ result),
    )
    result = space.derived(origin, matrix.shape, symmetric=matrix.key == matrix.T.key)
    unit = identity(space, matrix.heights)
    space.entries[next(iter(result.cell))].premises += [
        matrix @ result - unit,
        result @ matrix - unit,
    ]
    if known:
        space.note_invertible(result)
    return result


def _checked(matrix: Matrix, candidate: Matrix) -> Matrix:
    if not matrix.space.at_base_point:
        matrix.space.obligations.append(matrix @ candidate - identity(matrix.space, matrix.heights))
    matrix.space.cache["inverse", candidate.key] = matrix
    matrix.space.cache["inverse of", candidate.key] = matrix
    return candidate


def _lone_origin(matrix: Matrix) -> tuple[Origin | None, bool]:
    """The origin of a matrix that is one derived letter, and whether it is transposed."""
    word = next(iter(matrix.cell))
    if matrix.cell != {word: ONE} or len(word) != 1:
        return None, False
    entry = matrix.space.entries[word]
    return entry.origin, entry.part != word


def _square_factors(matrix: Matrix) -> tuple[Matrix, Matrix] | None:
    """Two square factors: a scalar or a word that all terms begin or end with, and the rest."""
    space, size = matrix.space, matrix.heights[0]
    first = min(matrix.cell, key=order)
    if len(matrix.cell) == 1 and first and matrix.cell[first] is not ONE:
        return space.single({"": matrix.cell[first]}, matrix.shape), space.matrix_of(first)
    if len(matrix.cell) > 1 and matrix.key == matrix.T.key:
        return None  # a factor on one side would hide the symmetry
    for flipped, side in enumerate((matrix, matrix.T)):
        first = min(side.cell, key=order)
        ends = [k + 1 for k, letter in enumerate(first) if space.shape(letter)[1] == size]
        prefix = first[: ends[0]] if ends else ""
        if prefix and set(side.cell) != {prefix} and all(w.startswith(prefix) for w in side.cell):
            rest = space.single({w[len(prefix) :]: c for w, c in side.cell.items()}, side.shape)
            head = space.matrix_of(prefix)
            return (rest.T, head.T) if flipped else (head, rest)
    return None


def _low_rank(matrix: Matrix) -> tuple[Matrix, Matrix, Matrix] | None:
    """P, U and V with M = P + U V, if P is invertible and U has a few columns."""
    space, size = matrix.space, matrix.heights[0]
    rest: Cell = {}
    outer: dict[str, Cell] = {}
    for word, coefficient in matrix.cell.items():
        if cuts := space.unit_cuts(word):
            outer.setdefault(word[: cuts[0]], {})[word[cuts[0] :]] = coefficient
        else:
            rest[word] = coefficient
    remainder = space.single(rest, matrix.shape)
    if not 0 < len(outer) <= LARGEST_EXPLICIT or not is_generically_invertible(remainder):
        return None
    columns = assemble([[space.matrix_of(word) for word in outer]])
    return remainder, columns, assemble([[space.single(r, (ONE, size))] for r in outer.values()])


def _pivot(matrix: Matrix) -> int:
    simplest_first = sorted(range(len(matrix.heights)), key=lambda k: len(matrix.cells[k][k]))
    for test in (is_invertible, is_generically_invertible):
        for k in simplest_first:
            if test(matrix.at(k, k)):
                return k
    raise Singular


def schur_complement(matrix: Matrix, pivot: int) -> Matrix:
    rest = [k for k in range(len(matrix.heights)) if k != pivot]
    column, row = matrix.block(rest, [pivot]), matrix.block([pivot], rest)
    if column.is_zero or row.is_zero:
        return matrix.block(rest, rest)
    return matrix.block(rest, rest) - column @ inverse(matrix.at(pivot, pivot)) @ row


def _exchange(matrix: Matrix) -> list[int] | None:
    """Two block columns of one width to swap, if every diagonal block is 0."""
    columns = list(range(len(matrix.widths)))
    if all(matrix.at(k, k).is_zero for k in columns):
        for k in columns[1:]:
            if matrix.widths[k] == matrix.widths[0] and not matrix.at(0, k).is_zero:
                columns[0], columns[k] = k, 0
                return columns
    return None


def _eliminate(matrix: Matrix, known: bool) -> Matrix:
    if swap := _exchange(matrix):
        return inverse(matrix.block(sorted(swap), swap), known).block(swap, sorted(swap))
    pivot = _pivot(matrix)
    rest = [k for k in range(len(matrix.heights)) if k != pivot]
    corner = inverse(matrix.at(pivot, pivot))
    lower = inverse(schur_complement(matrix, pivot), known)
    across, down = corner @ matrix.block([pivot], rest), matrix.block(rest, [pivot]) @ corner
    result = assemble(
        [[corner + across @ lower @ down, -(across @ lower)], [-(lower @ down), lower]]
    )
    back = [[pivot, *rest].index(k) for k in range(len(matrix.heights))]
    return result.block(back, back)


def is_invertible(matrix: Matrix) -> bool:
    space = matrix.space
    if matrix.key in space.invertible or definite.positivity(matrix) == DEFINITE:
        return True
    if not matrix.is_single or len(matrix.cell) != 1:
        return False
    ((word, coefficient),) = matrix.cell.items()
    if matrix.cell == {word[:1]: ONE}:
        return not word
    letters = map(space.matrix_of, word)
    return all(map(is_invertible, letters)) and space.canonical.is_nonzero(coefficient)


def is_certainly_invertible(matrix: Matrix) -> bool:
    """As `is_invertible`, but also if it only equals a matrix that the claim inverts."""
    canonical = matrix.space.canonical
    if matrix.is_explicit:
        return canonical.is_nonzero(determinant(matrix))
    known = list(matrix.space.invertible.values())
    return is_invertible(matrix) or any(canonical.plainly_equal(matrix, other) for other in known)


def note_nonzero(space: Workspace, product: Expression) -> None:
    """The determinants that are factors of a nonzero product are of invertible matrices."""
    for factor in sympy.Mul.make_args(product):
        if isinstance(factor, sympy.Abs) or (factor.is_Pow and factor.exp.is_Rational):
            note_nonzero(space, factor.args[0])
        elif (origin := space.origin(factor)) and origin.operation == "determinant":
            space.note_invertible(*origin.arguments)


def free_letters(matrix: Matrix) -> list[str]:
    space = matrix.space
    return sorted(p for p in matrix.depends if isinstance(p, str) and p not in space.tied)


@contextmanager
def base_point(
    space: Workspace, letters: list[str], origin: bool
) -> Iterator[Mapping[Part, Matrix]]:
    """Values that exist in every dimension: 0, or distinct multiples of I where square."""
    values = {}
    for k, letter in enumerate(letters, 1):
        rows, columns = space.shape(letter)
        cell = {"": sympy.Integer(sympy.prime(k))} if rows == columns and not origin else {}
        values[letter] = space.single(cell, (rows, columns))
    space.varied.update(letters)
    previous, space.at_base_point = space.at_base_point, True
    try:
        yield values
    finally:
        space.at_base_point = previous


def is_generically_invertible(matrix: Matrix) -> bool:
    """Whether it is invertible for almost all values of the free letters, at every size."""
    space = matrix.space
    if matrix.is_zero or not matrix.is_single:
        return False
    if is_invertible(matrix):
        return True
    if set(matrix.cell) == {""}:
        return space.canonical.is_generically_nonzero(matrix.cell[""])
    if not (letters := free_letters(matrix)):
        return False
    try:
        with base_point(space, letters, False) as values:
            found = is_generically_invertible(substitute(matrix, values))
    except Singular:
        return False
    if found:
        space.use("generic")
    return found


def determinant(matrix: Matrix) -> Expression:
    space = matrix.space
    matrix = matrix.cut(matrix.heights, matrix.heights)
    if matrix.is_zero:
        return sympy.S.Zero
    if matrix.is_explicit:
        return _entries(matrix).det(method="berkowitz")
    space.use("determinant-product")
    if ("inverse of", matrix.key) in space.cache:
        return 1 / determinant(space.cache["inverse of", matrix.key])
    if not matrix.is_single:
        return _block_determinant(matrix)
    if set(matrix.cell) == {""}:
        return matrix.cell[""] ** matrix.heights[0]
    if factors := _square_factors(matrix):
        return determinant(factors[0]) * determinant(factors[1])
    origin, _ = _lone_origin(matrix)
    powers = {"inverse": -1, "root": sympy.S.Half, "name": 1}
    if origin and origin.operation in powers:
        return determinant(origin.arguments[0]) ** powers[str(origin.operation)]
    if update := _low_rank(matrix):
        rest, columns, rows = update
        capacity = identity(space, rows.heights) + rows @ inverse(rest) @ columns
        return determinant(rest) * determinant(capacity)
    return _determinant_symbol(matrix)


def _block_determinant(matrix: Matrix) -> Expression:
    indices = range(len(matrix.heights))
    if swap := _exchange(matrix):
        return (-1) ** matrix.widths[0] * determinant(matrix.block(indices, swap))
    triangular = [
        k
        for k in indices
        if any(
            side.block([i for i in indices if i != k], [k]).is_zero for side in (matrix, matrix.T)
        )
    ]
    try:
        pivot = triangular[0] if triangular else _pivot(matrix)
    except Singular:
        return _determinant_symbol(matrix)
    return determinant(matrix.at(pivot, pivot)) * determinant(schur_complement(matrix, pivot))


def _determinant_symbol(matrix: Matrix) -> Expression:
    space = matrix.space
    if ("determinant", matrix.T.key) in space.cache:
        matrix = matrix.T
    origin = Origin(
        "determinant",
        (matrix,),
        lambda changed: space.constant(determinant(changed)),
        lambda change: space.constant(symbol * (inverse(matrix) @ change).trace()),
    )
    symbol = space.derived(origin, SCALAR, positivity=definite.positivity(matrix)).scalar
    return symbol


def root(matrix: Matrix) -> Matrix:
    """The symmetric semidefinite square root."""
    space = matrix.space
    space.use("root")
    if matrix.is_zero:
        return zero(space, matrix.heights, matrix.widths)
    if set(matrix.cell) == {""}:
        return space.single({"": sympy.sqrt(matrix.cell[""])}, matrix.shape)
    word = min(matrix.cell)
    if len(matrix.cell) == 1 and matrix.cell[word].is_positive and len(word) == 2:
        half = space.matrix_of(word[0])
        if word[0] == word[1] and definite.positivity(half):
            return half.scaled(sympy.sqrt(matrix.cell[word]))
    level = max(definite.positivity(matrix), SEMIDEFINITE)
    origin = Origin("root", (matrix,), root)
    result = space.derived(origin, matrix.shape, symmetric=True, positivity=level)
    premises = space.entries[next(iter(result.cell))].premises
    premises[:] = [result @ result - matrix]
    space.tied |= matrix.depends
    return result
