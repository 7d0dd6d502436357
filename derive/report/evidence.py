"""Both judges' findings on one step, put into words and formulas."""

from __future__ import annotations

import re
from dataclasses import dataclass

from derive.language.printing import latex
from derive.numeric.evidence import Evidence, Value
from derive.report.prose import counted, listed, sentence
from derive.report.snippet import numpy_snippet
from derive.verdicts.results import StepResult

_METHODS = {
    "exact": "exact rational arithmetic",
    "interval": "interval arithmetic",
    "float": "floating point",
    "quadrature": "quadrature",
    "monte-carlo": "Monte Carlo",
}


@dataclass(frozen=True)
class Refutation:
    """A counterexample for display: `values` and `sides` are formulas, the rest is prose."""

    values: tuple[str, ...]
    choices: tuple[str, ...]
    sides: tuple[str, ...]
    remark: str
    snippet: str


def number_latex(text: str) -> str:
    r"""
    >>> print(number_latex("-3/2"), number_latex("1.25e-03"))
    -\frac{3}{2} 1.25 \times 10^{-3}
    """
    if fraction := re.fullmatch(r"(-?)(\d+)/(\d+)", text):
        return r"{}\frac{{{}}}{{{}}}".format(*fraction.groups())
    if scientific := re.fullmatch(r"(-?[\d.]+)[eE]([-+]?\d+)", text):
        power = f"10^{{{int(scientific[2])}}}"
        return power if float(scientific[1]) == 1 else rf"{scientific[1]} \times {power}"
    return text.replace("inf", r"\infty")


def value_latex(value: Value) -> str:
    if len(value.rows) == 1 and len(value.rows[0]) == 1:
        return number_latex(value.rows[0][0])
    # Stacked fractions in neighbouring rows would touch.
    cells = ([c if "/" in c else number_latex(c) for c in row] for row in value.rows)
    return r"\begin{bmatrix}" + r" \\ ".join(map(" & ".join, cells)) + r"\end{bmatrix}"


def _equals(value: Value) -> str:
    return ("= " if value.exact else r"\approx ") + value_latex(value)


def refutation(result: StepResult) -> Refutation | None:
    found = result.evidence.counterexample if result.evidence else None
    if result.verdict != "refuted" or found is None:
        return None
    sizes = [f"{name} = {size}" for name, size in found.dimensions.items()]
    values = [f"{name} {_equals(value)}" for name, value in found.values.items()]
    sides = (("left", found.left), ("right", found.right))
    return Refutation(
        values=(*sizes, *values),
        choices=found.choices,
        sides=tuple(rf"\text{{{side} side}} {_equals(v)}" for side, v in sides if v),
        remark=sentence(found.remark),
        snippet=numpy_snippet(result, found),
    )


def _small(number: float) -> str:
    return f"${number_latex(f'{number:.2g}')}$"


def _sizes(evidence: Evidence) -> str:
    ranges: dict[tuple[int, int], list[str]] = {}
    for name, extent in (evidence.sizes or {}).items():
        ranges.setdefault(extent, []).append(name)
    return listed(
        [
            f"${' = '.join(names)} = {least}$"
            if least == most
            else f"${', '.join(names)}$ from {least} to {most}"
            for (least, most), names in ranges.items()
        ]
    )


def numeric_account(evidence: Evidence | None) -> str:
    """How the numeric check went, in a few sentences."""
    if evidence is None or not evidence.checks:
        return ""
    method = listed([_METHODS.get(check, check) for check in evidence.checks])
    if evidence.points:
        method += f" at {counted(evidence.points, 'point')}"
    if sizes := _sizes(evidence):
        method += f", with {sizes}"
    if evidence.samples:
        method += f"; {counted(evidence.samples, 'random draw')}"
    findings = [method, *_findings(evidence), *(f"Holds {r}" for r in evidence.restrictions)]
    return " ".join(map(sentence, findings if evidence.outcome == "holds" else findings[:1]))


def _findings(evidence: Evidence) -> list[str]:
    found = []
    if evidence.tightness is not None:
        slack = f"The least relative slack was {_small(evidence.tightness)}"
        found.append(slack if evidence.tightness > 0 else "The sides were equal at some point")
    elif evidence.error is not None:
        found.append(f"The largest relative difference was {_small(evidence.error)}")
    if evidence.sensitivity is not None:
        found.append(
            f"A relative error as small as {_small(evidence.sensitivity)} could have shown"
        )
    return found or ["No point failed"]


def assumptions_used(result: StepResult) -> str:
    """The hypotheses that bear on the step, each with its line if it comes from a document."""
    return listed(
        [
            f"${latex(assumption.relation)}$"
            + (f" (line {assumption.line})" if assumption.file and assumption.line else "")
            for assumption in result.assumptions
        ]
    )
