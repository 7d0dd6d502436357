"""A figure as geometry, which the templates draw as SVG and as TikZ.

Both formats thus set the labels in their own type, the page's figures follow its colour scheme,
and `report.tex` needs no other file.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

SIDE = 1000  # a panel's geometry is in whole numbers from 0 to SIDE
# The two inks also differ in their dashes wherever both are lines in one panel.
Style = Literal["line", "dashed", "thin", "band", "dots", "spots", "ticks"]
Ink = Literal["first", "second", "grey"]


@dataclass(frozen=True)
class Mark:
    """Points in the data's units. Those of a band go round its edge."""

    style: Style
    x: Any
    y: Any
    ink: Ink = "first"
    label: str = ""


def band(x: Any, lower: Any, upper: Any, ink: Ink = "first", label: str = "") -> Mark:
    x, lower, upper = np.broadcast_arrays(x, lower, upper)
    return Mark("band", np.r_[x, x[::-1]], np.r_[lower, upper[::-1]], ink, label)


def bars(centres: Any, heights: Any, ink: Ink = "first", label: str = "") -> Mark:
    """A histogram, each of whose bins reaches halfway to its neighbours."""
    centres = np.asarray(centres, float)
    middles = (centres[1:] + centres[:-1]) / 2
    edges = np.r_[2 * centres[0] - middles[0], middles, 2 * centres[-1] - middles[-1]]
    x = np.repeat(edges, 2)
    return Mark("band", x, np.r_[0, np.repeat(heights, 2), 0], ink, label)


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None  # else those of the data
    log: bool = False


@dataclass(frozen=True)
class Path:
    style: Style
    ink: Ink
    label: str
    points: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    x_ticks: tuple[tuple[int, str], ...]
    y_ticks: tuple[tuple[int, str], ...]
    paths: tuple[Path, ...]


@dataclass(frozen=True)
class Figure:
    caption: str
    panels: tuple[Panel, ...]
    teaching: bool = True  # else it is part of a step's evidence

    @property
    def legend(self) -> list[Path]:
        return list({p.label: p for panel in self.panels for p in panel.paths if p.label}.values())


class Unplottable(ValueError):
    """There is nothing to draw."""


def panel(x: Axis, y: Axis, *marks: Mark, title: str = "") -> Panel:
    across, up = _Scale(x, [m.x for m in marks], 0), _Scale(y, [m.y for m in marks], 0.05)
    paths = []
    for mark in marks:
        points = np.column_stack(np.broadcast_arrays(across.place(mark.x), up.place(mark.y)))
        points = points[np.isfinite(points).all(axis=1)]
        if mark.style in ("dots", "spots", "ticks"):
            points = points[((points >= 0) & (points <= SIDE)).all(axis=1)]
        # Both formats clip to the frame; TeX overflows on a point far outside it.
        whole = np.rint(points.clip(-4 * SIDE, 5 * SIDE)).astype(int).tolist()
        if whole:
            paths.append(Path(mark.style, mark.ink, mark.label, tuple(map(tuple, whole))))
    return Panel(title, x.label, y.label, across.ticks(), up.ticks(), tuple(paths))


class _Scale:
    def __init__(self, axis: Axis, data: list[Any], margin: float) -> None:
        self.log = axis.log
        values = self._along(np.hstack(axis.limits or data))
        values = values[np.isfinite(values)]
        if not values.size:
            raise Unplottable("no value is finite")
        low, high = float(values.min()), float(values.max())
        flat = high - low <= 1e-9 * max(abs(low), abs(high))
        room = (abs(high) / 2 or 1) if flat else 0 if axis.limits else margin * (high - low)
        self.low, self.high = low if low == 0 and not flat else low - room, high + room

    def _along(self, values: Any) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(np.asarray(values, float)) if self.log else np.asarray(values, float)

    def place(self, values: Any) -> Any:
        return (self._along(values) - self.low) / (self.high - self.low) * SIDE

    def ticks(self) -> tuple[tuple[int, str], ...]:
        """At most seven round numbers, and their places."""
        span = self.high - self.low
        unit = 10.0 ** math.floor(math.log10(span / 6))
        step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
        step = max(step, 1) if self.log else step
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return tuple(
            (round((value - self.low) / span * SIDE), self._name(value))
            for value in (i * step for i in range(first, last + 1))
        )

    def _name(self, value: float) -> str:
        if self.log:
            return f"10^{{{value:.0f}}}" if abs(value) > 1 else f"{10**value:g}"
        digits, _, power = f"{value:.5g}".partition("e")
        return rf"{digits} \cdot 10^{{{int(power)}}}" if power else digits
