"""Repairs: the one small edit that makes a false step true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from derive.language.claims import Claim
from derive.language.printing import latex
from derive.language.relations import MATRIX_ORDERS, ORDERS
from derive.language.symbols import Dimension
from derive.numeric.evidence import Evidence
from derive.verdicts.goals import is_cheap, judge_goal, search
from derive.verdicts.mutations import Mutation, Side, mutations
from derive.verdicts.results import StepResult

# Work is counted, not timed, so that a suggestion does not depend on the machine's load.
_BUDGET = 400
_COSTLY_SCREEN = 10  # an edit that needs quadrature or sampling, against one that does not
_FULL_CHECK = 40


@dataclass(frozen=True)
class Repair:
    side: Side
    latex: str


def find_repair(
    claim: Claim, position: int, results: Sequence[StepResult], seed: int
) -> Repair | None:
    """An edit under which the step passes the same judgement as any other."""
    step = claim.steps[position]
    if step.relation is None:
        return None
    # A left side that the previous step vouches for is not where the slip is.
    vouched = step.continues and position > 0 and results[position - 1].passed
    sides: tuple[Side, ...] = ("right",) if vouched else ("right", "left")
    inequality = step.relation.symbol in ORDERS + MATRIX_ORDERS
    budget = _BUDGET
    for mutation in mutations(step.relation, claim.assumptions, sides=sides):
        goal = mutation.goal(claim.assumptions, step.citations)
        if budget <= 0 or goal is None:
            break
        if inequality and _changes_the_subject(mutation):
            continue
        budget -= 1 if is_cheap(goal) else _COSTLY_SCREEN
        if search(goal, seed, "quick").outcome != "holds":
            continue
        budget -= _FULL_CHECK
        mended = judge_goal(goal, seed)
        if mended.passed and not _narrower(mended.evidence, results[position].evidence):
            return Repair(mutation.side, latex(mutation.edited_side))
    return None


def _changes_the_subject(mutation: Mutation) -> bool:
    """Many edits make an inequality true. These make it another one, not the one meant."""
    if mutation.kind == "sibling":
        return not isinstance(mutation.old, Dimension)
    return mutation.kind == "sign" and len(mutation.path) == 1


def _narrower(mended: Evidence | None, original: Evidence | None) -> bool:
    """Whether the edit passes only by leaving the counterexamples undefined."""
    if mended is None or original is None:
        return False
    return len(mended.restrictions) > len(original.restrictions)
