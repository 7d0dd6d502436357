"""Parts of a claim as functions, so that a figure draws the very expression that was verified."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from derive.language.claims import Claim
from derive.language.fitting import fit
from derive.language.node import Node
from derive.language.probability import Density, Normal
from derive.language.relations import Relation
from derive.language.shapes import is_scalar
from derive.language.symbols import Dimension
from derive.language.traverse import free_symbols, walk
from derive.report.figures.plot import Unplottable
from derive.report.numpy_code import Program, Untranslatable


def statement(claim: Claim, symbol: str) -> Relation:
    """The claim's last conclusion with this relation."""
    found = [relation for relation in claim.conclusions if relation.symbol == symbol]
    if not found:
        raise Unplottable(f"it needs a statement with the relation {symbol}")
    return found[-1]


def gaussians(claim: Claim, count: int) -> list[Density]:
    """The Gaussian densities of the claim's first conclusion, in the order written."""
    nodes = walk(claim.conclusions[0])
    found = [node for node in nodes if isinstance(node, Density) and isinstance(node.law, Normal)]
    if len(found) != count:
        raise Unplottable(f"it needs a statement about {count} Gaussian densities")
    return found


def function_of(node: Node) -> Callable[[dict[str, Any]], Any]:
    """The expression's value, given its symbols' values by name. A size is 1 unless given."""
    program, fitted = Program(), fit(node)
    names = {symbol: program.name(symbol) for symbol in free_symbols(fitted)}
    try:
        # The source is made of numbers, operators and names that `Program` chose: no user's text.
        code = compile(program.source([f"left = {program.code(fitted)}"], []), "<figure>", "exec")
    except Untranslatable as error:
        raise Unplottable(f"it cannot evaluate ${node}$") from error

    def evaluate(values: dict[str, Any]) -> Any:
        scope = {name: _value(symbol, values) for symbol, name in names.items()}
        try:
            exec(code, scope)
        except (ValueError, ArithmeticError) as error:
            raise Unplottable(f"its values do not suit ${node}$") from error
        return np.squeeze(scope["left"])

    return evaluate


def curve(node: Node, variable: str, points: Any, values: dict[str, Any] | None = None) -> Any:
    evaluate = function_of(node)
    return np.array([evaluate({**(values or {}), variable: point}) for point in points])


def _value(symbol: Node, values: dict[str, Any]) -> Any:
    if isinstance(symbol, Dimension):
        return values.get(symbol.name, 1)
    if symbol.name not in values:
        raise Unplottable(f"it has no value for ${symbol.name}$")
    value = values[symbol.name]
    return value if is_scalar(symbol) else np.atleast_2d(np.asarray(value, float))
