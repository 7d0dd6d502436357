"""The one list of facts that the prover takes on trust."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    title: str
    statement: str  # words, with $mathematics$


RULES: dict[str, Rule] = {}
