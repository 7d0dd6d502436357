"""Where functions of one chart coordinate change sign, for a whole batch at once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from derive.numeric.stochastic.arrays import Array, padded
from derive.numeric.stochastic.frames import Frame

MOST_CROSSINGS = 12
Curve = Callable[[Frame, Array], Array]  # of t in [-1, 1]: a column of functions


def crossings(frame: Frame, curve: Curve, final: bool = True) -> tuple[Array, Array]:
    """The crossings along a new first axis, and which are real; the others are put at t = 1.

    If `final`, a function that comes near zero unseen to cross it makes the pass doubtful.
    """
    count = int((48 if frame.nodes < 50 else 16) * 1.5**frame.run.level)
    grid = np.linspace(-1, 1, count)
    grid[1:-1] += frame.run.rng.uniform(-0.8, 0.8) / count
    wide = frame.widened(count)
    values = padded(curve(wide, wide.along(grid)), wide.depth)
    values = np.broadcast_to(values, (count, *values.shape[1:]))
    finite, positive = np.isfinite(values), values > 0
    changes = (positive[1:] != positive[:-1]) & finite[1:] & finite[:-1]
    if final and _grazes(values, changes):
        frame.run.doubtful = True

    def listed(table: Array) -> Array:
        """Each cell of the grid for each function, along the first axis."""
        return np.moveaxis(table, -2, 0).reshape(-1, *table.shape[1:-2], 1, 1)

    flat = listed(changes)
    most = int(flat.sum(0).max())
    frame.run.doubtful |= most > MOST_CROSSINGS
    chosen = np.argsort(~flat, 0, kind="stable")[: min(most, MOST_CROSSINGS)]
    real = np.take_along_axis(flat, chosen, 0)
    if not most:
        return np.ones(real.shape), real
    function, cell = np.divmod(chosen, count - 1)
    low, high = (np.take_along_axis(listed(v), chosen, 0) for v in (values[:-1], values[1:]))
    narrow = frame.widened(len(chosen))

    def chosen_curve(t: Array) -> Array:
        return np.take_along_axis(padded(curve(narrow, t), narrow.depth), function, -2)

    roots = _refined(chosen_curve, grid[cell], grid[cell + 1], low, high, real)
    return np.where(real, roots, 1.0), real


def _grazes(values: Array, changes: Array) -> bool:
    """Whether a function with no crossing at all dips so low that two could hide in one cell."""
    never = ~changes.any((*range(changes.ndim - 2), -1))
    if not never.any():
        return False
    sizes = np.abs(values[..., never, :])
    before, middle, after = sizes[:-2], sizes[1:-1], sizes[2:]
    return bool(((middle < before) & (middle < after) & (3 * middle < before + after)).any())


def _refined(
    curve: Callable[[Array], Array], old: Array, new: Array, low: Array, high: Array, real: Array
) -> Array:
    """Regula falsi as improved by Anderson and Björck, on brackets from `old` to `new`."""
    for _ in range(14):
        step = np.where(real & (high != low), high * (old - new) / (high - low), 0.0)
        step = np.where(np.isfinite(step), step, 0.0)
        t = new + step
        if np.abs(step).max() < 1e-13:
            break
        value = curve(t)
        crossed = (value > 0) != (high > 0)
        damping = 1 - value / high
        low = np.where(crossed, high, low * np.where(damping > 0, damping, 0.5))
        old, new, high = np.where(crossed, new, old), t, value
    return t
