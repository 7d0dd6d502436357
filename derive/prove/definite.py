"""Which matrices are positive (semi)definite: sums of congruences of those known to be."""

from __future__ import annotations

from derive.prove import inverses
from derive.prove.completion import order
from derive.prove.matrices import Matrix
from derive.prove.workspace import DEFINITE, SEMIDEFINITE, Workspace


def declare(matrix: Matrix, level: int) -> None:
    """Record that a matrix is (semi)definite, and so are its diagonal blocks and complements."""
    space = matrix.space
    if matrix.is_zero or space.definite.get(matrix.key, (None, 0))[1] >= level:
        return
    space.definite[matrix.key] = matrix, level
    if matrix.is_single:
        if set(matrix.cell) == {""}:
            space.facts.append((matrix.cell[""], ">" if level == DEFINITE else ">="))
        return
    space.use("definiteness")
    indices = range(len(matrix.heights))
    for k in indices:
        rest = [i for i in indices if i != k]
        declare(matrix.block(rest, rest), level)
    for k in indices:
        if len(indices) <= 3 and positivity(matrix.at(k, k)) == DEFINITE:
            declare(inverses.schur_complement(matrix, k), level)


def positivity(matrix: Matrix, depth: int = 2) -> int:
    """DEFINITE, SEMIDEFINITE, or 0 if neither can be seen."""
    space = matrix.space
    if matrix.heights != matrix.widths:
        return 0
    known = space.definite.get(matrix.key, (None, 0))[1]
    if known == DEFINITE or matrix.is_zero:
        return known or SEMIDEFINITE
    if matrix.key != matrix.T.key:
        return known
    if not matrix.is_single:
        corner = positivity(matrix.at(0, 0))
        if corner < DEFINITE:
            return known
        return max(known, positivity(inverses.schur_complement(matrix, 0)))
    return max(known, _termwise(matrix) or (depth and _less_known(matrix, depth)))


def _termwise(matrix: Matrix) -> int:
    space, best = matrix.space, 0
    for word, coefficient in matrix.cell.items():
        level = word_positivity(space, word)
        if not (level := level and min(level, space.canonical.positivity(coefficient))):
            return 0
        best = max(best, level)
    return best


def _less_known(matrix: Matrix, depth: int) -> int:
    """Take away a positive multiple of a known matrix, and look at what is left."""
    space = matrix.space
    for known, level in list(space.definite.values()):
        if known.is_single and len(known.cell) > 1 and known.heights == matrix.heights:
            lead = max(known.cell, key=order)
            if lead in matrix.cell and (scale := matrix.cell[lead] / known.cell[lead]).is_positive:
                if rest := positivity(matrix - known.scaled(scale), depth - 1):
                    return max(level, rest)
    return 0


def word_positivity(space: Workspace, word: str) -> int:
    """A word U^T P U is semidefinite if P is, and definite if also U is one-to-one."""
    if word != space.transposed(word):
        return 0
    half, odd = divmod(len(word), 2)
    level = _letter_positivity(space, word[half]) if odd else DEFINITE
    if half and level == DEFINITE:
        injective = all(_is_injective(space, letter) for letter in word[-half:])
        return DEFINITE if injective else SEMIDEFINITE
    return level


def _is_injective(space: Workspace, letter: str) -> bool:
    """A letter is one-to-one if every term of some invertible matrix ends with it."""
    return inverses.is_invertible(space.matrix_of(letter)) or any(
        matrix.is_single and matrix.cell and all(word.endswith(letter) for word in matrix.cell)
        for matrix in space.invertible.values()
    )


def _letter_positivity(space: Workspace, letter: str) -> int:
    entry = space.entries[letter]
    level = max(entry.positivity, space.definite.get(space.matrix_of(letter).key, (None, 0))[1])
    if level < DEFINITE and entry.origin and entry.origin.operation in ("inverse", "name"):
        key = ("positivity", letter, len(space.definite), len(space.facts))
        if key not in space.cache:
            space.cache[key] = positivity(entry.origin.arguments[0])
        inner = space.cache[key]
        exists = entry.origin.arguments[0].key in space.invertible
        if entry.origin.operation == "inverse":  # one that may not exist has no sign
            inner = DEFINITE if inner == DEFINITE or (inner and exists) else 0
        level = max(level, inner)
    return level


def trace_positivity(space: Workspace, word: str) -> int:
    """tr(P Q) >= 0 for semidefinite P and Q."""
    best = 0
    for form in space.cyclic_forms(word):
        for cut in range(len(form)):
            if first := word_positivity(space, form[:cut]):
                best = max(best, min(first, word_positivity(space, form[cut:])))
    return best
