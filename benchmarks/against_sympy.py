"""The verifier beside SymPy's best effort, on the catalogue's matrix identities.

SymPy gets each identity twice: with matrices of symbolic size, and with explicit 3 x 3 ones (which
would not be a proof for other sizes). An identity is decided if the difference simplifies to 0.
"""

import argparse
import statistics
import time
from concurrent.futures import TimeoutError
from functools import reduce
from operator import add, mul

import sympy
from pebble import ProcessPool

import identities
from derive import verify
from derive.language import algebra as a
from derive.language import symbols as s
from derive.language.goals import prepare
from derive.language.relations import Relation
from derive.language.shapes import is_scalar, shape
from derive.language.traverse import contains, walk

ALGEBRA = (a.Add, a.Neg, a.Mul, a.Quotient, a.Transpose, a.Inverse, a.Trace, a.Determinant, a.Block)
LEAVES = (a.Identity, a.Zero, s.Variable, s.Interval, s.Number, s.Named, Relation)


def matrix_identities():
    """The end-to-end statements that use matrix algebra alone, and need no hypothesis."""
    found = {}
    for claim in identities.catalogue([t for t in identities.TOPICS if t != "backend"]):
        for relation in () if claim.mistake or claim.assumptions else claim.conclusions:
            is_algebra = all(isinstance(node, ALGEBRA + LEAVES) for node in walk(relation))
            if (
                relation.symbol == "="
                and is_algebra
                and contains(relation, a.Inverse | a.Determinant)
            ):
                found[relation] = None
    return list(found)


def to_sympy(node, explicit):
    """A SymPy matrix, 1 x 1 for a scalar."""

    def sizes(node):
        return [
            size.subs(dict.fromkeys(size.free_symbols, 3)) if explicit else size
            for size in shape(node)
        ]

    def convert(node):
        match node:
            case s.Named(_, body):
                return convert(body)
            case s.Number(value):
                return sympy.Matrix([value])
            case s.Variable(name) if is_scalar(node):
                return sympy.Matrix([sympy.Symbol(name)])
            case s.Variable(name) if explicit:
                order = sorted if node.symmetric else list
                return sympy.Matrix(*sizes(node), lambda *at: sympy.Symbol(f"{name}{order(at)}"))
            case s.Variable(name):
                letter = sympy.MatrixSymbol(name, *sizes(node))
                if node.symmetric:
                    symmetric[letter.T] = letter
                return letter
            case a.Identity():
                return (sympy.eye if explicit else sympy.Identity)(sizes(node)[0])
            case a.Zero():
                return (sympy.zeros if explicit else sympy.ZeroMatrix)(*sizes(node))
            case a.Add(terms):
                return reduce(add, map(convert, terms))
            case a.Neg(operand):
                return -convert(operand)
            case a.Mul(factors):
                chain = [convert(f) for f in factors if not is_scalar(f)] or [sympy.eye(1)]
                return reduce(mul, [*chain, *(number(f) for f in factors if is_scalar(f))])
            case a.Quotient(top, bottom):
                return convert(top) / number(bottom)
            case a.Transpose(operand):
                return convert(operand).T
            case a.Inverse(operand):
                return convert(operand).inv()
            case a.Trace(operand):
                return sympy.Matrix([sympy.trace(convert(operand))])
            case a.Determinant(operand):
                return sympy.Matrix([sympy.det(convert(operand))])
            case a.Block(rows):
                blocks = sympy.BlockMatrix([list(map(convert, row)) for row in rows])
                return blocks.as_explicit() if explicit else blocks

    def number(node):
        return sympy.trace(convert(node))

    symmetric = {}
    return convert(node), symmetric


def by_sympy(relation, explicit):
    fitted = prepare(relation).relation
    gap, symmetric = to_sympy(a.Add((fitted.left, a.Neg(fitted.right))), explicit)
    if explicit:
        return gap.applyfunc(sympy.cancel).is_zero_matrix is True
    gap = sympy.block_collapse(gap).doit().expand().subs(symmetric).doit()
    gap = sympy.simplify(sympy.block_collapse(gap))
    return bool(getattr(gap, "is_ZeroMatrix", False) or getattr(gap, "is_zero_matrix", False))


CONTENDERS = {
    "derive, proved and checked": lambda relation: verify(relation).verdict == "proved",
    "SymPy, symbolic size": lambda relation: by_sympy(relation, False),
    "SymPy, explicit 3 x 3": lambda relation: by_sympy(relation, True),
}


def timed(name, relation):
    start = time.process_time()
    try:
        decided = CONTENDERS[name](relation)
    except (ValueError, TypeError, AttributeError, NotImplementedError):
        decided = False  # SymPy raises on some well-formed expressions
    return decided, time.process_time() - start


def warm_up():
    x = s.Variable("x", 2, 2)
    for name in CONTENDERS:
        timed(name, Relation(x.I * x * x, "=", x))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=5, help="seconds for one identity")
    limit = parser.parse_args().limit
    relations = matrix_identities()
    woodbury = identities.find("woodbury").conclusions[0]
    warm_up()
    print("| contender | decided | median | total | Woodbury |\n| --- | --- | --- | --- | --- |")
    with ProcessPool(1, initializer=warm_up) as pool:
        for name in CONTENDERS:
            results = {}
            for relation in relations:
                try:
                    results[relation] = pool.schedule(
                        timed, (name, relation), timeout=limit
                    ).result()
                except TimeoutError:
                    results[relation] = False, limit
            decided, times = zip(*results.values(), strict=True)
            headline = (
                f"{1000 * results[woodbury][1]:.0f} ms" if results[woodbury][0] else "undecided"
            )
            print(
                f"| {name} | {sum(decided)} of {len(relations)} | "
                f"{1000 * statistics.median(times):.0f} ms | {sum(times):.1f} s | {headline} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
