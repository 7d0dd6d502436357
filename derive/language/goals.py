"""A goal is what a judge receives: one fitted relation, and the assumptions that bear on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from derive.language.claims import Assumption, Citation
from derive.language.fitting import fit
from derive.language.node import Node
from derive.language.operators import size_of
from derive.language.probability import Law, Random
from derive.language.relations import MATRIX_ORDERS, Relation
from derive.language.shapes import Meaningless, ShapeError, mismatch, shape
from derive.language.symbols import Dimension, Named, Variable
from derive.language.traverse import fingerprint, free_symbols, substitute, walk


@dataclass(frozen=True)
class Goal:
    relation: Relation
    assumptions: tuple[Assumption, ...] = ()
    citations: tuple[Citation, ...] = ()

    @property
    def hypotheses(self) -> tuple[Relation, ...]:
        return tuple(assumption.relation for assumption in self.assumptions)

    @property
    def symbols(self) -> tuple[Node, ...]:
        """Everything that the goal is universally quantified over, each after what it needs."""
        relations = (self.relation, *self.hypotheses)
        return tuple(dict.fromkeys(s for relation in relations for s in free_symbols(relation)))

    @property
    def fingerprint(self) -> str:
        return "".join(map(fingerprint, (self.relation, *self.hypotheses)))


def prepare(
    relation: Relation, assumptions: Sequence[Assumption] = (), citations: Sequence[Citation] = ()
) -> Goal:
    """The goal of a step.

    Raises ShapeError if the step's shapes do not fit, and Meaningless if it cannot be judged.
    """
    relevant = relevant_assumptions(relation, assumptions)
    while equal_sizes := next(filter(None, (_equated(a.relation) for a in relevant)), None):
        relation = cast(Relation, substitute(relation, equal_sizes))
        relevant = [
            replace(a, relation=cast(Relation, substitute(a.relation, equal_sizes)))
            for a in relevant
        ]
    try:
        fitted = tuple(replace(a, relation=fit_relation(a.relation)) for a in relevant)
    except ShapeError as error:
        raise Meaningless(f"an assumption has shapes that do not fit: {error}") from error
    return Goal(fit_relation(relation), fitted, tuple(citations))


def fit_relation(relation: Relation) -> Relation:
    fitted = cast(Relation, fit(relation))
    rows, columns = shape(fitted.left)
    shape(fitted.right)
    if fitted.symbol in MATRIX_ORDERS and rows != columns:
        raise mismatch("order {} matrices by definiteness", (rows, columns))
    if fitted.symbol == "sim" and not is_law(fitted.right):
        raise Meaningless(r"the right side of $\sim$ is not a distribution")
    if fitted.symbol != "sim" and is_law(fitted.left) != is_law(fitted.right):
        raise Meaningless("a distribution is compared with a value: evaluate it at a point")
    if fitted.symbol in ("propto", "approx") and fitted.parameter is None:
        needed = "variable" if fitted.symbol == "propto" else "tolerance"
        raise Meaningless(f"the relation needs its {needed}")
    return fitted


def unnamed(node: Node) -> Node:
    """What a defined name stands for."""
    while isinstance(node, Named):
        node = node.body
    return node


def is_law(node: Node) -> bool:
    return isinstance(unnamed(node), Law)


def relevant_assumptions(relation: Node, assumptions: Sequence[Assumption]) -> list[Assumption]:
    """The assumptions linked to the relation through shared symbols.

    Sharing a dimension links only an assumption about scalars and sizes, or one that can hold
    at some sizes alone; the latter is any equation, such as `Q^T Q = I`, which needs k <= n.
    """
    reached = set(_symbols(relation))
    chosen: set[Assumption] = set()
    while new := [a for a in assumptions if a not in chosen and _links(a.relation) & reached]:
        chosen.update(new)
        reached.update(symbol for a in new for symbol in _symbols(a.relation))
    return [assumption for assumption in assumptions if assumption in chosen]


def _symbols(node: Node) -> set[Node]:
    return {*free_symbols(node), *(inner for inner in walk(node) if isinstance(inner, Random))}


def _links(relation: Relation) -> set[Node]:
    symbols = _symbols(relation)
    dimensions = {symbol for symbol in symbols if isinstance(symbol, Dimension)}
    as_numbers = {node for node in walk(relation) if isinstance(node, Dimension)}
    compares_sizes = relation.symbol == "=" and len(dimensions) > 1
    has_matrices = any(isinstance(s, Variable) and s.rows != 1 for s in symbols)
    return symbols if compares_sizes or not has_matrices else symbols - dimensions | as_numbers


def _equated(relation: Relation) -> dict[Node, Node]:
    """The substitution that an assumption such as `n = k + m` makes."""
    if relation.symbol != "=":
        return {}
    for name, value in ((relation.left, relation.right), (relation.right, relation.left)):
        if isinstance(name, Dimension) and name not in free_symbols(value):
            try:
                if size_of(value).is_positive:
                    return {name: value}
            except TypeError:
                continue
    return {}
