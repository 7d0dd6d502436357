"""What the numeric judge reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

METHODS = ("exact", "interval", "float", "quadrature", "monte-carlo")


@dataclass(frozen=True)
class Value:
    """A matrix (1 x 1 for a scalar). Entries are exact (`-3/2`) or decimals (`1.25e-3`)."""

    rows: tuple[tuple[str, ...], ...]
    exact: bool = True


@dataclass(frozen=True)
class Counterexample:
    """Keys are the symbols' LaTeX names; a family's members are listed as `x_{1}`, `x_{2}`."""

    dimensions: dict[str, int]
    values: dict[str, Value]
    left: Value | None
    right: Value | None
    choices: tuple[str, ...] = ()  # the laws and functions chosen, in words and $mathematics$
    remark: str = ""  # what `left` and `right` measure, if not the two sides themselves


@dataclass(frozen=True)
class Series:
    """Numbers for a figure.

    `convergence`: sample size, absolute error, standard error. `bound`: the parameter named by
    `label`, the smaller side, the larger side. `histogram`: bin centre, observed density,
    claimed density.
    """

    kind: Literal["convergence", "bound", "histogram"]
    label: str
    x: tuple[float, ...]
    first: tuple[float, ...]
    second: tuple[float, ...]


@dataclass(frozen=True)
class Evidence:
    """Texts may hold inline mathematics between dollar signs."""

    outcome: Literal["holds", "fails", "unknown"]
    reason: str = ""  # if unknown: why, and the mend
    checks: tuple[str, ...] = ()  # of METHODS
    points: int = 0  # values tried that met the assumptions and left both sides defined
    sizes: dict[str, tuple[int, int]] | None = None  # each dimension's least and greatest value
    samples: int = 0  # random draws, over all points
    error: float | None = None  # the largest relative difference seen; None if exact
    sensitivity: float | None = None  # the smallest relative error that would have shown
    tightness: float | None = None  # of an inequality: the least relative slack seen
    restrictions: tuple[str, ...] = ()  # what being defined imposed: "where $\det X > 0$"
    counterexample: Counterexample | None = None
    series: tuple[Series, ...] = ()
    # False if no point met the assumptions, so that a proof might be vacuous.
    witnessed: bool = True
