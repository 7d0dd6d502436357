"""Verdicts, and the results that every report is made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from derive.language.claims import Assumption, Claim, Step
    from derive.numeric.evidence import Evidence
    from derive.prove.proof import Proof

Verdict = Literal["refuted", "unchecked", "supported", "proved"]
WORST_FIRST: tuple[Verdict, ...] = ("refuted", "unchecked", "supported", "proved")
SHOWN_AS = {"proved": "PASS", "supported": "PASS", "refuted": "FAIL", "unchecked": "SKIP"}


@dataclass(frozen=True)
class StepResult:
    """Texts may hold inline mathematics between dollar signs."""

    step: Step
    verdict: Verdict
    reason: str = ""  # why it is unchecked, with the mend; or the shapes that do not fit
    proof: Proof | None = None
    evidence: Evidence | None = None
    assumptions: tuple[Assumption, ...] = ()
    notes: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()  # each a mended side, in LaTeX
    contradiction: bool = False  # the judges disagree: our bug


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    steps: tuple[StepResult, ...]

    @property
    def verdict(self) -> Verdict:
        return min((step.verdict for step in self.steps), key=WORST_FIRST.index)

    @property
    def passed(self) -> bool:
        return SHOWN_AS[self.verdict] == "PASS"

    def failed(self, strict: bool = False) -> bool:
        """Whether it fails a run. A published mistake fails unless it is refuted."""
        if self.claim.mistake:
            return self.verdict != "refuted"
        return self.verdict == "refuted" or (strict and self.verdict == "unchecked")


@dataclass(frozen=True)
class Run:
    results: tuple[ClaimResult, ...]
    seed: int = 0
    strict: bool = False
    notes: tuple[str, ...] = ()  # inferred definitions and warnings, each with its place
