"""The catalogue: statements only, a module per topic. A topic loads when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.language.claims import Claim

TOPICS = (
    "matrices",
    "integration",
    "gaussian",
    "independence",
    "conditioning",
    "information",
    "limits",
    "exponential-family",
    "concentration",
    "cdf",
    "regression",
    "gp",
    "sparse-gp",
    "backend",
)


def catalogue(topics: Iterable[str] | None = None) -> list[Claim]:
    """The entries of these topics, or of all, in the catalogue's order."""
    wanted = set(TOPICS if topics is None else topics)
    if unknown := wanted - set(TOPICS):
        raise ValueError(f"unknown topic {min(unknown)!r}: choose from {', '.join(TOPICS)}")
    return [claim for topic in TOPICS if topic in wanted for claim in _entries(topic)]


def find(id: str) -> Claim | None:
    """The entry with this id, or None. No topic after its own is loaded."""
    return next((claim for topic in TOPICS for claim in _entries(topic) if claim.id == id), None)


@cache
def _entries(topic: str) -> tuple[Claim, ...]:
    """The claims that a topic's module names. Those of another topic are reached through theirs.

    A topic that is a package lists its modules, in reading order, in `PARTS`.
    """
    from derive.language.claims import Claim

    module = import_module(f"{__name__}.{topic.replace('-', '_')}")
    parts: Iterable[ModuleType] = getattr(module, "PARTS", (module,))
    return tuple(
        replace(value, topic=topic)
        for part in parts
        for value in vars(part).values()
        if isinstance(value, Claim)
    )
