"""Reducing each kind of relation to the vanishing or the sign of something."""

from __future__ import annotations

from collections.abc import Iterator

import sympy

from derive.language import algebra as a
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.goals import is_law, unnamed
from derive.language.node import Node
from derive.language.relations import MATRIX_ORDERS, ORDERS, STRICT, Relation
from derive.language.shapes import is_scalar
from derive.language.traverse import free_randoms
from derive.prove import definite, laws
from derive.prove.inequalities import Inequalities, Range
from derive.prove.scalars import logarithm
from derive.prove.setting import SMALLER_FIRST, difference
from derive.prove.symbols import interval_of
from derive.prove.translation import Translator
from derive.prove.workspace import DEFINITE, SEMIDEFINITE, Part

_INCREASING = ("log", "exp", "sqrt", "Phi", "sigmoid")


def establish(relation: Relation, translator: Translator) -> bool:
    canonical, symbol = translator.space.canonical, relation.symbol
    level = DEFINITE if symbol in STRICT else SEMIDEFINITE
    if symbol == "sim" or (symbol == "=" and is_law(relation.left)):
        return _same_law(relation.left, relation.right, translator)
    if symbol == "approx" and not canonical.positivity(translator.scalar(relation.children[2])):
        return False
    if symbol in ("=", "approx"):
        return canonical.vanishes(difference(relation, translator))
    if symbol == "independent":
        return translator.model.are_independent(relation.left, relation.right)
    if symbol == "propto":
        return _proportional(relation, translator)
    if symbol == "!=":
        return canonical.is_nonzero(difference(relation, translator).scalar)
    if symbol in MATRIX_ORDERS and not is_scalar(relation.left):
        gap = difference(relation, translator)
        translator.space.use("definiteness")
        return definite.positivity(gap) >= level or (level < DEFINITE and canonical.vanishes(gap))
    if symbol in (*ORDERS, *MATRIX_ORDERS):
        for reduced, rules in _sufficient(relation):
            if _in_order(reduced, translator, level):
                translator.space.use(*rules)
                return True
            if "monotone-mean" in rules and _by_jensen(reduced, translator, level):
                translator.space.use(*rules, "jensen")
                return True
    return False


def _in_order(relation: Relation, translator: Translator, level: int) -> bool:
    gap = difference(relation, translator).scalar
    inequalities = Inequalities(translator.space, _ranges(translator))
    if inequalities.holds(gap, level):
        return True
    left, right = translator.scalar(relation.left), translator.scalar(relation.right)
    if not (left.is_positive and right.is_positive and gap.has(sympy.exp)):
        return False
    translator.space.use("monotone")
    logs = logarithm(left) - logarithm(right)
    return inequalities.holds(-logs if relation.symbol in SMALLER_FIRST else logs, level)


def _by_jensen(pointwise: Relation, translator: Translator, level: int) -> bool:
    """A gap that is convex in one random scalar has a mean of at least its value at the mean."""
    variables = free_randoms(pointwise)
    if len(variables) != 1 or not is_scalar(variables[0]):
        return False
    inequalities = Inequalities(translator.space, _ranges(translator))
    gap, x = difference(pointwise, translator).scalar, translator.scalar(variables[0])
    at_mean = gap.xreplace({x: translator.scalar(p.Expectation(variables[0]))})
    return inequalities.is_convex(gap, x) and inequalities.holds(at_mean, level)


def _same_law(left: Node, right: Node, translator: Translator) -> bool:
    model, canonical = translator.model, translator.space.canonical
    found = model.law(left) if is_law(left) else model.law_of(left, ())
    # That the claimed covariance is one at all is part of the claim, so it is not assumed.
    if isinstance(normal := unnamed(right), p.Normal):
        claimed: laws.Law = laws.Gaussian(*map(translator.matrix, normal.children))
    else:
        claimed = model.law(right)
    if isinstance(found, laws.Gaussian) and isinstance(claimed, laws.Gaussian):
        gaps = (found.centre - claimed.centre, found.covariance - claimed.covariance)
        return all(map(canonical.vanishes, gaps))
    return (
        isinstance(drawn := unnamed(left), p.Random)
        and drawn.law is right
        and not free_randoms(right)
    )


def _proportional(relation: Relation, translator: Translator) -> bool:
    """The ratio takes the same value at any two points, and is never 0."""
    variable = relation.parameter
    if not isinstance(variable, s.Variable):
        return False
    elsewhere = translator.matrix(variable.with_fields(name=variable.name + "'" * 9))
    if variable in translator.symbols.constrained or variable in translator.symbols.structures:
        return False
    here, there = (
        side.scalar(relation.left) / side.scalar(relation.right)
        for side in (translator, translator.given({variable: elsewhere}))
    )
    canonical = translator.space.canonical
    return canonical.vanishes(translator.space.constant(here - there)) and canonical.is_nonzero(
        here
    )


def _sufficient(relation: Relation) -> Iterator[tuple[Relation, tuple[str, ...]]]:
    """The inequality, then others that imply it, each with the rules that say so."""
    yield relation, ()
    left, right = unnamed(relation.left), unnamed(relation.right)
    if inner := _inside_increasing(left, right):
        for reduced, rules in _sufficient(Relation(inner[0], relation.symbol, inner[1])):
            yield reduced, ("monotone", *rules)
        return
    pointwise = Relation(_pointwise(left), relation.symbol, _pointwise(right))
    if pointwise is not Relation(left, relation.symbol, right) and not free_randoms(relation):
        yield pointwise, ("monotone-mean",)


def _inside_increasing(left: Node, right: Node) -> tuple[Node, Node] | None:
    """u and v, if the sides are f(u) and f(v) for one strictly increasing f."""
    match left, right:
        case a.Apply(name, (u,)), a.Apply(other, (v,)) if name == other and name in _INCREASING:
            return u, v
        case a.Add(ours), a.Add(theirs) if len(ours) == len(theirs):
            differing = [(u, v) for u, v in zip(ours, theirs, strict=True) if u is not v]
            return differing[0] if len(differing) == 1 else None
    return None


def _pointwise(node: Node) -> Node:
    """A random expression whose mean is the given one."""
    match node:
        case p.Expectation(body, (), ()):
            return body
        case p.Covariance(left, None, ()) if is_scalar(left):
            return a.Power(left - p.Expectation(left), s.number(2))
        case p.Probability(events, ()):
            return p.Indicator(events)
        case a.Add() | a.Neg():
            return node.map_children(_pointwise)
        case a.Quotient(numerator, denominator):
            return a.Quotient(_pointwise(numerator), denominator)
        case a.Mul(factors):
            for k, factor in enumerate(factors):
                if (inner := _pointwise(factor)) is not factor:
                    return a.Mul((*factors[:k], inner, *factors[k + 1 :]))
    return node


def _ranges(translator: Translator) -> dict[Part, Range]:
    """The interval of each scalar variable, narrowed by hypotheses that compare it to a number."""
    symbols, ranges = translator.symbols, {}
    for symbol, matrix in (*symbols.variables.items(), *symbols.randoms.items()):
        if matrix.is_scalar:
            lower, upper = translator.ends(interval_of(symbol))
            x = matrix.scalar
            for fact, relation in translator.space.facts:
                if relation in (">", ">=") and (fact - x).is_Number and lower == -sympy.oo:
                    lower = x - fact
                if relation in (">", ">=") and (fact + x).is_Number and upper == sympy.oo:
                    upper = x + fact
            ranges[x] = lower, upper
    return ranges
