"""Real roots of a function of one variable: exact if they are simple fractions, else enclosed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise

from flint import arb, ctx, fmpq

from derive.numeric import values as v
from derive.numeric.errors import Skip
from derive.numeric.values import Real

_POSITIVE = [fmpq(2) ** k for k in (-12, -6, -3, -2, -1, 0, 1, 2, 3, 6, 12)]
_GRID = [*(-x for x in reversed(_POSITIVE)), v.ZERO, *_POSITIVE]


def nearest_fraction(x: Real, largest_denominator: int) -> fmpq:
    exact = x if type(x) is fmpq else x.mid().fmpq()
    near = Fraction(int(exact.p), int(exact.q)).limit_denominator(largest_denominator)
    return fmpq(near.numerator, near.denominator)


def roots(function: Callable[[Real], Real], turn: int) -> Iterator[Real]:
    """The roots that a change of sign reveals, starting from one that `turn` picks."""

    def tried(t: Real) -> Real | None:
        try:
            return function(t)
        except Skip:
            return None

    samples = [(t, value) for t in _GRID if (value := tried(t)) is not None]
    brackets = [(t, t) for t, value in samples if value == 0]
    brackets += [(s, t) for (s, f), (t, g) in pairwise(samples) if f * g < 0]
    start = turn // 8 % max(1, len(brackets))
    for low, high in brackets[start:] + brackets[:start]:
        try:
            yield low if low == high else _narrowed(function, low, high)
        except Skip:
            continue


def _narrowed(function: Callable[[Real], Real], low: Real, high: Real) -> Real:
    """The Illinois method, then a change of sign across a narrow ball."""
    below, above = function(low), function(high)
    if v.is_exact(below) and v.is_exact(above):  # the root, if the function is affine
        secant = low - below * (high - low) / (above - below)
        if function(secant) == 0:
            return secant
    low, high, below, above = arb(low), arb(high), arb(below), arb(above)
    width = arb(2) ** (-ctx.prec * 3 // 4)
    for step in range(200):
        share = below / (below - above) if step > 7 else arb(0.5)
        trial = (low + (high - low) * share).mid()
        value = arb(function(trial))
        if not value.mid() * above.mid() < 0:
            below /= 2 if step > 7 else 1
        else:
            low, below = high, above
        moved, high, above = abs(trial - high), trial, value
        if moved < abs(trial) * width / 16 or value.contains(0):
            break
    simple = nearest_fraction(high, 10**6)
    if abs(simple - high) < abs(high) * width and function(simple) == 0:
        return simple
    enclosure = high + arb(0, (abs(high) * width).abs_upper())
    if not function(enclosure.lower()) * function(enclosure.upper()) < 0:
        raise Skip
    return enclosure
