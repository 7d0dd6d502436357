"""Notation for a sample of N independent draws, which several topics share."""

from collections.abc import Callable
from typing import Any

from derive import define, dimensions, index, summation

(N,) = dimensions("N")
i = index("i")


def total(term: Any) -> Any:
    """The sum of `term` as `i` runs over the sample."""
    return summation(term, i, 1, N)


def sample_mean(draw: Callable[..., Any]) -> Any:
    return define(rf"\bar{{{draw(i).family.name}}}", total(draw(i)) / N)


def sample_covariance(draw: Callable[..., Any], name: str = "S") -> Any:
    deviation = draw(index("j")) - sample_mean(draw)
    return define(name, summation(deviation * deviation.T, index("j"), 1, N) / (N - 1))
