"""Choosing entries of the catalogue by id or by topic."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

import identities
from derive.cli.common import Refusal

if TYPE_CHECKING:
    from derive.language.claims import Claim

_MOST_MATCHES = 6


def select(names: Sequence[str] | None) -> list[Claim]:
    """The entries named, each once, or the whole catalogue. Only the topics needed are loaded."""
    if not names:
        return identities.catalogue()
    chosen: dict[str, Claim] = {}
    for name in names:
        entries = identities.catalogue([name]) if name in identities.TOPICS else [find(name)]
        chosen.update((claim.id, claim) for claim in entries)
    return list(chosen.values())


def find(name: str) -> Claim:
    if claim := identities.find(name):
        return claim
    if name in identities.TOPICS:
        raise Refusal(f"{name!r} is a topic: `derive list {name}` lists its entries")
    raise Refusal(f"no entry or topic is called {name!r}\n{_advice(name)}")


def _advice(name: str) -> str:
    if "." in name or "/" in name:
        return "To verify a file of your own, run `derive check PATH`."
    claims, wanted = identities.catalogue(), name.lower()
    known = [*identities.TOPICS, *(claim.id for claim in claims)]
    close = get_close_matches(wanted, known, 3)
    containing = [claim.id for claim in claims if wanted in f"{claim.id} {claim.title.lower()}"]
    if nearest := list(dict.fromkeys(close + containing))[:_MOST_MATCHES]:
        return f"Did you mean: {', '.join(nearest)}?"
    return "`derive list` shows them all."
