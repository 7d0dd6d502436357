"""The symbolic judge: proofs that hold for every dimension.

`search` sets up each attempt, `translation` puts the goal in the normal form of `matrices`,
`canonical` decides whether that is zero, and `kernel` replays the certificate. What is taken on
trust is listed in `rules`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.language.goals import Goal
    from derive.prove.proof import Proof


def prove(goal: Goal) -> Proof | None:
    """A proof for all values where both sides are defined, or None. Reports skip this import."""
    from derive.prove import search

    return search.prove(goal)
