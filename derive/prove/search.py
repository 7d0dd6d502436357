"""Attempts at a proof, from the plainest to the most elaborate."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from derive.language import algebra as a
from derive.language.claims import Citation, Claim
from derive.language.goals import Goal, prepare
from derive.language.probability import Indicator
from derive.language.relations import STRICT, Relation
from derive.language.shapes import Meaningless, ShapeError
from derive.language.traverse import contains, walk
from derive.prove import account, kernel
from derive.prove.citations import bring_in
from derive.prove.errors import Unsupported
from derive.prove.inverses import is_certainly_invertible
from derive.prove.proof import Proof
from derive.prove.relations import establish
from derive.prove.setting import Options, literal_sizes, set_up


@lru_cache(256)
def prove(goal: Goal) -> Proof | None:
    """A proof for every dimension and all values where both sides are defined, if one is found."""
    if goal.relation.symbol == "computes":
        return None
    for options, citations in _attempts(goal):
        with suppress(Unsupported, ZeroDivisionError, kernel.Rejected):
            if proof := _attempt(goal, options, citations):
                return proof
    return None


def _attempts(goal: Goal) -> Iterator[tuple[Options, list[Citation]]]:
    instances = [citation for citation in goal.citations if citation.instance]
    if instances and all(_is_proved(citation.claim) for citation in instances):
        yield Options(), instances
    yield Options(), []
    if literal_sizes(goal):
        yield Options(entrywise=True), []
    elif contains(goal.relation, a.Inverse):
        yield Options(square_inverses=True), []
    usable = [citation for citation in goal.citations if _is_proved(citation.claim)]
    if usable and usable != instances:
        yield Options(), usable


@lru_cache(1024)
def _is_proved(claim: Claim) -> bool:
    if claim.checked_part or claim.mistake:
        return False
    try:
        return all(
            step.relation is not None
            and prove(prepare(step.relation, claim.assumptions, step.citations)) is not None
            for step in claim.steps
        )
    except (ShapeError, Meaningless):
        return False


def _jumps(relation: Relation) -> bool:
    """Whether the claim can fail at a limit of points where it holds."""
    signs = (isinstance(node, a.Apply) and node.function == "sign" for node in walk(relation))
    return relation.symbol in (*STRICT, "!=") or any(signs) or contains(relation, Indicator)


def _attempt(goal: Goal, options: Options, citations: list[Citation]) -> Proof | None:
    translator = set_up(goal, options)
    space, cited = translator.space, []
    if citations and goal.relation.symbol != "sim":
        translator.matrix(goal.relation.left), translator.matrix(goal.relation.right)
    for citation in citations:
        with suppress(Unsupported):
            bring_in(citation, translator)
            cited.append(citation.claim.id)
    if not establish(goal.relation, translator):
        return None
    while space.obligations:
        if not space.canonical.vanishes(space.obligations.pop()):
            return None
    if not all(map(is_certainly_invertible, space.conditioned_on)):
        return None
    if "generic" in space.rules and _jumps(goal.relation):
        return None
    if space.varied & space.tied:
        return None  # a root or a citation constrains variables that were taken to be free
    rewriting = space.canonical.rewriting
    certificate = rewriting.completion.certificate()
    used = [matrix for line, (_, matrix) in rewriting.premises.items() if line in certificate.lines]
    return kernel.accept(
        certificate,
        [words for words, _ in rewriting.premises.values()],
        space.canonical.is_finite,
        method=account.method(goal.relation, bool(used), bool(cited)),
        relations=list(dict.fromkeys(map(account.equation, used))),
        rules=space.rules,
        cited=list(dict.fromkeys(cited)),
    )
