"""Verdicts: what the two judges' findings add up to."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.language.claims import Claim
    from derive.language.lemmas import Chain
    from derive.language.relations import Relation
    from derive.verdicts.results import ClaimResult


def verify(claim: Claim | Chain | Relation, *, seed: int = 0) -> ClaimResult:
    """Judge a claim, a chain or one relation, in this process and with no time limit.

    >>> from derive import dimensions, equal, matrix
    >>> (n,) = dimensions("n")
    >>> A, B = matrix("A", n, n), matrix("B", n, n)
    >>> result = verify(equal((A * B).I, A.I * B.I))
    >>> result.verdict, result.steps[0].suggestions
    ('refuted', ('B^{-1} A^{-1}',))
    """
    # The judges load here, so that `derive.verdicts.results` is cheap to import.
    from derive.language.claims import Claim
    from derive.language.lemmas import Lemma
    from derive.verdicts.runner import judge_claims
    from derive.verdicts.tasks import InProcess

    claims = [claim if isinstance(claim, Claim) else Lemma("Claim", claim)]
    return judge_claims(claims, InProcess(claims), seed)[0]
