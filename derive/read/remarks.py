r"""Words beside an equation: side conditions, definitions after "where", and reasons."""

import re
from dataclasses import dataclass, replace

from derive.language import symbols as s
from derive.language.claims import Step
from derive.language.traverse import free_symbols

from .blocks import INLINE
from .chains import Remark
from .errors import Unreadable
from .prose import Change, changes
from .scope import Scope
from .sentences import CUES, FILLERS, TRAITS, sentences
from .tokens import outermost

CONDITION = re.compile(
    r"^\W*(for|with|given|under|at|only|in the)\b|\b(if|iff|when|whenever|unless|provided|assuming|"
    r"suppose|where|subject to|such that|as long as|up to|otherwise)\b|s\.t\.",
    re.I,
)
REASON = re.compile(r"^\W*(by|since|because|as|using|from|see)\b", re.I)
EXPLANATION = re.compile(r"^\W*(where|with)\b", re.I)
UNSTATED = re.compile(
    r"orthogonal|orthonormal|commut|diagonal|idempoten|assumption|hypothesis", re.I
)


@dataclass(frozen=True)
class Aside:
    """A remark, sorted by what it does."""

    remark: Remark
    kind: str  # explanation, condition or reason
    changes: list[Change]
    understood: bool


def sort_remark(remark: Remark, file: str) -> Aside:
    text = remark.text
    states = any(outermost(formula, "RELATION") for formula in remark.formulas)
    is_bare = INLINE in text and not text.startswith("(") and not re.search(r"\w{3}", text)
    is_bound = (
        text.startswith("(") and not re.search(r"\w", text) and states and "=" not in str(remark)
    )
    describes = INLINE in text and bool(
        re.search(r"(?i)\b(is|are)\b", text) or set(re.findall(r"\w+", text)) & TRAITS
    )
    if EXPLANATION.match(text):
        kind, mode = "explanation", "where"
    elif REASON.match(text) and not re.search(r"(?i)\b(if|when|provided|assuming)\b", text):
        kind, mode = "reason", "reason"
    elif CONDITION.search(text) or is_bare or is_bound or describes:
        kind, mode = "condition", "if"
    else:
        kind, mode = "reason", "reason"
    read = sentences(text, [(formula, remark.line) for formula in remark.formulas], mode)
    known = FILLERS | TRAITS | set(CUES) | {"and"}
    understood = all(
        set(sentence.words) <= known and not sentence.unknown and sentence.mentions
        for sentence in read
    )
    for mention in (mention for sentence in read for mention in sentence.mentions):
        is_quantified = re.match(r"(?i)\W*for\b", text) and len(mention.tokens) < 4
        understood &= bool(outermost(mention.tokens, "RELATION") or mention.words or is_quantified)
    return Aside(
        remark,
        kind,
        [c for sentence in read for c in changes(sentence, file, "display")],
        understood,
    )


def under(scope: Scope, aside: Aside) -> tuple[Scope, str]:
    """The scope with what the remark says, and the problem if it was not understood."""
    problem = "" if aside.understood or aside.kind == "reason" else "?"
    for change in aside.changes:
        try:
            scope = change.apply(scope)
        except Unreadable as error:
            scope = change.otherwise(scope, error)
            problem = "?" if aside.kind != "reason" else ""
    if problem:
        words = str(replace(aside.remark, formulas=aside.remark.formulas))
        problem = (
            f"the side condition `{words}` was not understood: "
            "state it with `derive: assume ...` and leave it to the prose"
        )
    return scope, problem


def unstated_reason(step: Step, aside: Aside, scope: Scope) -> str | None:
    """A doubt, if the reason given for a step names a property that nothing declares."""
    if step.relation is None or aside.kind != "reason":
        return None
    symbols = [v for v in free_symbols(step.relation) if isinstance(v, s.Variable)]
    has_general = any(v.rows == v.columns != 1 and not v.symmetric for v in symbols)
    symmetry = "symmetr" in aside.remark.text.lower() and not any(v.symmetric for v in symbols)
    if ((symmetry and has_general) or UNSTATED.search(aside.remark.text)) and not scope.hypotheses:
        return (
            f"its reason, `{aside.remark}`, is not among the hypotheses: add `derive: assume ...`"
        )
    return None
