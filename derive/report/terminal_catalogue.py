"""The catalogue and its audit in the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.text import Text

from derive.language.claims import Claim
from derive.language.declarations import declarations
from derive.language.printing import latex, relation_latex
from derive.report.prose import counted
from derive.report.terminal import STYLES, line, paragraph
from derive.report.terminal_text import plain, unicode_math

if TYPE_CHECKING:
    from derive.verdicts.audit import Audit, Trial

_LONGEST_HANGING_SIDE = 24


def listing(claims: Sequence[Claim]) -> Iterator[Text]:
    column = max((len(claim.id) for claim in claims), default=0)
    for topic, entries in groupby(claims, key=lambda claim: claim.topic):
        yield line((topic, "bold"))
        for claim in entries:
            mark = "  (published mistake)" if claim.mistake else ""
            yield line(
                "  ", (claim.id.ljust(column), "cyan"), f"  {plain(claim.title)}", (mark, "dim")
            )


def entry(claim: Claim, width: int) -> Iterator[Text]:
    yield line((plain(claim.title), "bold"))
    yield line(("; ".join((claim.id, claim.topic, *map(str, claim.sources))), "dim"))
    for text in filter(None, (claim.why, _mistake(claim), _checked_part(claim))):
        yield line()
        yield from paragraph(plain(text), width)
    given = [f"{unicode_math(d.latex)}  {plain(d.words)}".strip() for d in declarations(claim)]
    assumed = [unicode_math(latex(assumption.relation)) for assumption in claim.assumptions]
    for heading, lines in (("Let", given), ("Assume", assumed)):
        if lines:
            yield from (line(), line((heading, "bold")), *(line("  " + text) for text in lines))
    yield from (line(), line(("As printed" if claim.mistake else "Then", "bold")))
    yield from _steps(claim, width)


def _mistake(claim: Claim) -> str:
    if not claim.mistake:
        return ""
    corrections = ", ".join(correction.id for correction in claim.mistake.corrections)
    return (
        f"This is a published mistake, a {claim.mistake.nature}, found in a text extraction of "
        f"the PDF. Corrected in: {corrections}."
    )


def _checked_part(claim: Claim) -> str:
    return claim.checked_part and f"Checked in part: {claim.checked_part}"


def _steps(claim: Claim, width: int) -> Iterator[Text]:
    for number, chain in enumerate(claim.chains):
        if number:
            yield line()
        steps = [(step, step.relation) for step in chain if step.relation is not None]
        left = unicode_math(latex(steps[0][1].left)) if steps else ""
        if len(left) > _LONGEST_HANGING_SIDE:
            yield line("  " + left)
            left = " "
        for step, relation in steps:
            yield line(f"  {left} {unicode_math(f'{relation_latex(relation)} {relation.right}')}")
            left = " " * len(left)
            cited = ", ".join(citation.claim.id for citation in step.citations)
            reason = plain(step.reason) + (cited and f" [{cited}]")
            for text in paragraph(reason.strip(), width, f"{left}       "):
                text.stylize("dim")
                yield text


def audit_lines(audit: Audit) -> Iterator[Text]:
    for fate, shown in (("survived", "SKIP"), ("false proof", "FAIL")):
        for trial in audit.trials:
            if trial.fate == fate:
                yield from _trial(trial, STYLES[shown])
    for trial in audit.trials:
        if trial.fate == "refuted" and trial.reason:
            yield from _trial(trial, "dim")
    for claim in audit.untested:
        yield line(("FAIL", STYLES["FAIL"]), f"  {claim.id}: none of its mutants was refuted")
    counts, entries = audit.counts, {trial.mutant.claim.id for trial in audit.trials}
    yield line(
        f"{counted(audit.planted, 'mistake')} planted in {counted(len(entries), 'claim')}: ",
        f"{counts['refuted']:,} refuted, {counts['equivalent']:,} proved equivalent, ",
        f"{counts['survived']:,} survived. ",
        (f"{counted(counts['false proof'], 'false proof')}.", "bold"),
    )
    if counts["weaker"] or counts["undefined"]:
        yield line(
            f"Not counted: {counted(counts['weaker'], 'edit')} that only loosened an inequality, "
            f"and {counts['undefined']:,} defined nowhere."
        )


def _trial(trial: Trial, style: str) -> Iterator[Text]:
    mutant, mutation = trial.mutant, trial.mutant.mutation
    edit = f"{unicode_math(latex(mutation.old))}  →  {unicode_math(latex(mutation.new))}"
    yield line((trial.fate, style), f": {mutant.claim.id}, step {mutant.position + 1}")
    yield line((f"  {mutation.kind}: ", "dim"), edit)
    yield line(("  gives: ", "dim"), unicode_math(latex(mutation.relation)))
    if trial.reason:
        yield line(("  why: ", "dim"), plain(trial.reason))
    yield line()
