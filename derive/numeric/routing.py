"""Which expressions are left to the stochastic half of the judge."""

from __future__ import annotations

from functools import lru_cache

from derive.language import probability as p
from derive.language.calculus import Integral
from derive.language.goals import unnamed
from derive.language.node import SCALAR, Node
from derive.language.relations import Relation
from derive.language.shapes import shape
from derive.language.traverse import CACHE_SIZE, free_symbols, walk

_AVERAGES = (p.Expectation, p.Covariance, p.Probability, p.Entropy, p.Divergence, p.Information)


@lru_cache(CACHE_SIZE)
def is_stochastic(node: Node) -> bool:
    """Whether it needs a law (other than a Gaussian density) or a multiple integral."""
    match node:
        case p.Density(law, point) if isinstance(normal := unnamed(law), p.Normal):
            return any(map(is_stochastic, (point, normal.mean, normal.covariance)))
        case p.Law() | p.Random() | Relation(_, "sim" | "independent"):
            return True
        case Integral(body, variable) if shape(variable) != SCALAR or any(
            isinstance(inner, Integral) and variable in free_symbols(inner) for inner in walk(body)
        ):
            return True
    return isinstance(node, _AVERAGES) or any(map(is_stochastic, node.children))
