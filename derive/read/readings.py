"""Other ways to read a step: accepted conventions, and excuses that keep it from being accused."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import cast

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.claims import Assumption, Reading
from derive.language.goals import unnamed
from derive.language.node import ONE, SCALAR, Node
from derive.language.relations import Relation
from derive.language.traverse import free_randoms, free_symbols, rewrite, substitute, walk

from .context import shape_of
from .scope import Binding, Family, Scope


def _changed(relation: Relation, change: Callable[[Node], Node]) -> Relation:
    return cast(Relation, rewrite(relation, change))


def conventions(relation: Relation, numerator_layout: bool) -> Iterator[Reading]:
    nodes = list(walk(relation))
    gradients = [n for n in nodes if isinstance(n, c.Derivative) and n.order == 1]

    def applied(chosen: Sequence[Node], change: Callable[[Node], Node]) -> Relation:
        kinds = {(type(node), node.fields[1]) for node in chosen}
        return _changed(
            relation,
            lambda n: (
                change(n)
                if len(n.fields) > 1 and (type(n), n.fields[1]) in kinds and _like(n, chosen)
                else n
            ),
        )

    if chosen := [n for n in gradients if n.variable.columns == ONE != n.variable.rows]:
        laid = "a column" if numerator_layout else "a row"
        yield Reading(
            applied(chosen, a.Transpose),
            "accepted",
            f"the derivative by a vector is laid out as {laid}",
        )
    if chosen := [n for n in gradients if n.variable.symmetric]:
        note = "the derivative by a symmetric matrix is in the Matrix Cookbook's form"
        yield Reading(applied(chosen, _cookbook), "accepted", note)
    if chosen := [n for n in gradients if n.variable.columns != ONE and not n.variable.symmetric]:
        note = "it holds with the derivative transposed: for that convention, "
        note += "remove" if numerator_layout else "add"
        yield Reading(applied(chosen, a.Transpose), "hinting", note + " `derive: layout numerator`")
    norms = [n for n in nodes if isinstance(n, a.Norm) and n.order in ("", "2")]
    if chosen := [n for n in norms if ONE not in (shape_of(n.operand) or SCALAR)]:
        frobenius = applied(chosen, lambda norm: norm.with_fields(order="F"))
        yield Reading(frobenius, "accepted", "the matrix norm is read as the Frobenius norm")


def _like(node: Node, chosen: Sequence[Node]) -> bool:
    if isinstance(node, a.Norm):
        return ONE not in (shape_of(node.operand) or SCALAR)
    return getattr(node, "order", None) == 1


def _cookbook(gradient: Node) -> Node:
    return a.Add((a.Mul((s.number(2), gradient)), a.Neg(a.Diag(a.Diag(gradient)))))


def mirrored_blocks(relation: Relation, scope: Scope) -> Iterator[Reading]:
    r"""The step with each `\Sigma_{YX}` as the transpose of `\Sigma_{XY}`."""
    matrices = {v.name: v for v in free_symbols(relation) if isinstance(v, s.Variable)}
    values: dict[Node, Node] = {}
    for name, matrix in matrices.items():
        other = matrices.get(_mirrored(name))
        if other is not None and other is not matrix and matrix not in values:
            if (other.rows, other.columns) == (matrix.columns, matrix.rows):
                values[other] = a.Transpose(matrix)
    if values:
        equations = [Relation(block, "=", value) for block, value in values.items()]
        used = {symbol for hypothesis in scope.hypotheses for symbol in hypothesis.symbols}
        extra = tuple(Assumption(equation) for equation in equations if equation.left in used)
        note = (
            f"it holds if ${equations[0]}$: add `derive: assume {'; '.join(map(str, equations))}`"
        )
        yield Reading(cast(Relation, substitute(relation, values)), "excusing", note, extra)


def _mirrored(name: str) -> str:
    unit = r"(\\[a-z]+\{[^{}]*\}|\\[a-zA-Z]+|[^,{}\\ ])"
    pair = re.fullmatch(rf"(.*)_\{{{unit}(,?) ?{unit}\}}(.*)", name)
    pair = pair or re.fullmatch(r"(.*)_\{([^,]+)(,)([^,]+)\}(.*)", name)
    if not pair:
        return name
    space = " " * bool(
        pair[4][0] == "\\" and pair[4][-1].isalpha() and not pair[3] and pair[2][0].isalpha()
    )
    return f"{pair[1]}_{{{pair[4]}{pair[3]}{space}{pair[2]}}}{pair[5]}"


def settings(relation: Relation, bindings: Sequence[Binding]) -> Iterator[Reading]:
    """The step with the equations substituted that earlier read as conditions."""
    used = [b for b in bindings if b.setting is not None and isinstance(b.meaning, Node)]
    changed: Node = relation
    for binding in used * min(len(used), 3):
        assert isinstance(binding.meaning, Node) and binding.setting is not None
        changed = substitute(changed, {binding.meaning: binding.setting})
    if changed is not relation:
        equation = f"{used[0].name} = {used[0].setting}"
        note = (
            f"it holds if ${equation}$, which nothing assumes: mark that equation `derive: define`"
        )
        yield Reading(cast(Relation, changed), "excusing", note)


def mixed_pairs(
    relation: Relation, bindings: Sequence[Binding]
) -> Iterator[tuple[Binding, Node, Node]]:
    """Variables that meet within one average, though the text does not say they are independent."""
    unstated = {_random(b): b for b in bindings if not b.independent and _random(b) is not None}
    if not unstated:
        return
    order = {_random(binding): binding.place.line for binding in bindings}
    for group in _groups(relation):
        parts = list(walk(*group))
        randoms = sorted(
            (n for n in parts if isinstance(n, p.Random) and n in order), key=order.__getitem__
        )
        for first, second in combinations(randoms, 2):
            linked = first in walk(second.law) or second in walk(first.law)
            same_line = order[first] == order[second]
            loose = (
                second if second in unstated else first if same_line and first in unstated else None
            )
            if not linked and loose is not None:
                yield unstated[loose], loose, first if loose is second else second
        members = [n for n in parts if isinstance(n, a.Member) and n.family in unstated]
        if members and (len(members) > 1 or any(isinstance(n, c.Sum | c.Product) for n in parts)):
            yield unstated[members[0].family], members[0].family, members[0].family


def _random(binding: Binding) -> Node | None:
    node = binding.meaning.node if isinstance(binding.meaning, Family) else binding.meaning
    if isinstance(node, s.Named) and isinstance(node.body, a.Part):
        node = node.body.operand
    return node if isinstance(node, p.Random) else None


def _groups(relation: Relation) -> Iterator[tuple[Node, ...]]:
    """The expressions whose joint law matters. An expectation is linear, so terms part company."""
    if relation.symbol == "sim":
        yield (relation.left,)
    for node in walk(relation):
        if isinstance(node, p.Expectation):
            yield from ((term, *node.given) for term in _terms(node.body))
        elif isinstance(node, p.Covariance | p.Probability | p.LawOf | p.Information):
            yield node.children


def _terms(node: Node) -> Iterator[Node]:
    pending, seen = [node], set()
    while pending:
        node = unnamed(pending.pop())
        random = [child for child in node.children if free_randoms(child)]
        is_linear = isinstance(node, a.Add | a.Neg | a.Transpose | a.Trace | c.Sum) or (
            len(random) == 1
            and (
                isinstance(node, a.Mul)
                or (isinstance(node, a.Quotient) and random[0] is node.numerator)
            )
        )
        if node not in seen:
            seen.add(node)
            pending += random if is_linear else []
            yield from () if is_linear else (node,)


def dependent(relation: Relation, pairs: Sequence[tuple[Binding, Node, Node]]) -> Reading:
    """The step with variables of any law depending on each other in any way."""
    parents: dict[str, list[str]] = {}
    for _, variable, other in pairs:
        parents.setdefault(variable.name, []).append(other.name)
    randoms = {n.name: n for n in walk(relation) if isinstance(n, p.Random)}
    changed: Node = relation
    for name, others in parents.items():
        old = randoms[name]
        law = old.law.with_fields(parents=tuple(randoms[other] for other in dict.fromkeys(others)))
        new = old.with_fields(law=law)
        changed = rewrite(changed, lambda node, old=old, new=new: new if node is old else node)  # type: ignore[misc]
        randoms = {n.name: n for n in walk(changed) if isinstance(n, p.Random)}
    _, one, other = pairs[0]
    note = rf"it needs independence: add `derive: assume {other} \perp {one}`"
    return Reading(cast(Relation, changed), "doubting", note)
