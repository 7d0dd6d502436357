"""Figures that come with any claim of their kind, from the numbers that its check produced."""

from __future__ import annotations

import re

import numpy as np

from derive.numeric.evidence import Series
from derive.report.figures.plot import Axis, Figure, Mark, Unplottable, bars, panel


def general_figure(series: Series, step: str) -> Figure:
    """`step` names the step in the caption, as in "step 2" or "the statement"."""
    if len(series.x) < 2:
        raise Unplottable("a curve needs two points")
    return {"convergence": _convergence, "bound": _bound, "histogram": _histogram}[series.kind](
        series, step
    )


def _formula(label: str) -> str:
    """A label is a symbol's name, unless it is made of words or marks its own mathematics."""
    return label if "$" in label or re.fullmatch(r"([a-z]{2,} ?.*)?", label) else f"${label}$"


def _convergence(series: Series, step: str) -> Figure:
    drawn = panel(
        Axis("sample size", log=True),
        Axis("error", log=True),
        Mark("line", series.x, series.first, label="difference between the sides"),
        Mark("spots", series.x, series.first),
        Mark("dashed", series.x, series.second, "second", "standard error"),
    )
    caption = (
        f"Monte Carlo error in {step}. If the sides are equal, their difference falls with the "
        r"standard error, as $1/\sqrt{N}$; otherwise it levels off."
    )
    return Figure(caption, (drawn,), teaching=False)


def _spans_decades(values: tuple[float, ...]) -> bool:
    """Whether a linear scale would press most of the values against zero."""
    return bool(min(values) > 0 and max(values) > 30 * np.median(values))


def _bound(series: Series, step: str) -> Figure:
    name = _formula(series.label)
    drawn = panel(
        Axis(name, log=_spans_decades(series.x)),
        Axis(log=_spans_decades(series.first + series.second)),
        Mark("line", series.x, series.first, label="claimed smaller"),
        Mark("dashed", series.x, series.second, "second", "claimed larger"),
    )
    caption = f"The two sides of {step} as {name} varies, with all else held fixed."
    return Figure(caption, (drawn,), teaching=False)


def _histogram(series: Series, step: str) -> Figure:
    drawn = panel(
        Axis(_formula(series.label)),
        Axis("density"),
        bars(series.x, series.first, label="draws"),
        Mark("line", series.x, series.second, "second", "claimed law"),
    )
    caption = f"Draws of the left side of {step}, against the law that is claimed for it."
    return Figure(caption, (drawn,), teaching=False)
