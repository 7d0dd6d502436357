"""The kernel: the only code that makes a `Proof`.

A certificate is a list of lines, each a noncommutative polynomial that is claimed to vanish. A
line is either one of the stated premises (an inverse times its matrix is the identity, or a
hypothesis), or a sum of multiples `c * left * earlier line * right`. The kernel multiplies each
sum out and compares. How the lines were found does not matter to it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from derive.prove.proof import Proof
from derive.prove.ratios import Scalar
from derive.prove.rules import RULES

Words = dict[str, Scalar]  # a polynomial: each word, a string of letters, with its coefficient
Multiple = tuple[Scalar, str, int, str]  # coefficient, left word, earlier line, right word


class Rejected(Exception):
    """The certificate does not show what it claims."""


@dataclass(frozen=True)
class Line:
    polynomial: Words
    multiples: tuple[Multiple, ...] | None = None  # None for a premise


@dataclass(frozen=True)
class Certificate:
    lines: Mapping[int, Line]
    conclusions: Sequence[Words]  # what the proof needs to vanish


def replay(
    certificate: Certificate, premises: Sequence[Words], is_finite: Callable[[Scalar], bool]
) -> None:
    """Raise Rejected unless every conclusion follows from the premises.

    `is_finite` vouches that a coefficient divides by nothing that the hypotheses let vanish.
    """
    shown: dict[int, Words] = {}
    for number, line in sorted(certificate.lines.items()):
        if line.multiples is None:
            if line.polynomial not in premises:
                raise Rejected(f"line {number} is not a premise")
        elif _expand(line.multiples, shown, is_finite) != line.polynomial:
            raise Rejected(f"line {number} is not the sum that it cites")
        shown[number] = line.polynomial
    for conclusion in certificate.conclusions:
        if conclusion not in shown.values():
            raise Rejected("a conclusion is not among the lines")


def _expand(
    multiples: Sequence[Multiple], shown: Mapping[int, Words], is_finite: Callable[[Scalar], bool]
) -> Words:
    total: Words = {}
    for coefficient, left, earlier, right in multiples:
        if earlier not in shown:
            raise Rejected(f"line {earlier} is cited before it is shown")
        if not is_finite(coefficient):
            raise Rejected("a coefficient divides by a scalar that can vanish")
        for word, value in shown[earlier].items():
            total[left + word + right] = total.get(left + word + right, 0) + coefficient * value
    return {word: value for word, value in total.items() if value}


def accept(
    certificate: Certificate,
    premises: Sequence[Words],
    is_finite: Callable[[Scalar], bool],
    *,
    method: str,
    relations: Sequence[str],
    rules: Collection[str],
    cited: Sequence[str],
) -> Proof:
    """The proof, if its certificate replays and it trusts nothing outside the list of rules."""
    if unlisted := set(rules) - set(RULES):
        raise Rejected(f"{min(unlisted)} is not a listed rule")
    replay(certificate, premises, is_finite)
    listed = tuple(rule for rule in RULES if rule in rules)
    return Proof(method, tuple(relations), listed, tuple(cited), len(certificate.lines))
