"""The symbolic judge: proofs that hold for every dimension."""

from derive.language.goals import Goal
from derive.prove.proof import Proof


def prove(goal: Goal) -> Proof | None:
    return None
