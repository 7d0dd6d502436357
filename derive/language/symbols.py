"""The leaves of an expression. Every name is LaTeX, such as `\\Sigma_{XY}`."""

from __future__ import annotations

from typing import Any

import sympy

from derive.language.node import ONE, Node, Shape, Size


class Number(Node):
    """An exact rational. `text` keeps a decimal as it was written."""

    value: Any
    text: str = ""


class Constant(Node):
    """`pi`, `e` or `infinity`."""

    name: str


PI, E, INFINITY = Constant("pi"), Constant("e"), Constant("infinity")


def number(numerator: int, denominator: int = 1) -> Number:
    return Number(sympy.Rational(numerator, denominator))


class Dimension(Node):
    """A whole number from 1 up: the size of a matrix or of a sample."""

    name: str

    @property
    def size(self) -> Size:
        """The plain SymPy symbol that stands for this dimension inside shapes."""
        return sympy.Symbol(self.name, integer=True, positive=True)


class Index(Node):
    """The whole-number variable of a sum, a product or a table."""

    name: str


OWN_INDEX = Index(r"\cdot")  # in the law of a sample's member, that member's index


class Interval(Node):
    """The range of a scalar, or of each entry of a matrix. A missing end is infinite."""

    lower: Node | None = None
    upper: Node | None = None
    lower_open: bool = False
    upper_open: bool = False


REALS = Interval()
POSITIVE = Interval(number(0), None, True)
NONNEGATIVE = Interval(number(0))

STRUCTURES = ("general", "symmetric", "semidefinite", "definite")


class Variable(Node):
    """A real scalar (1 x 1), column vector (n x 1) or matrix; `structure` is of STRUCTURES."""

    name: str
    rows: Size = ONE
    columns: Size = ONE
    structure: str = "general"
    interval: Interval = REALS
    whole: bool = False

    @property
    def symmetric(self) -> bool:
        return self.structure != "general"


class Named(Node):
    """A defined name: it prints as `name` or `name(arguments)` and means `body`.

    The arguments are already substituted into the body, so a judge reads the body alone.
    """

    name: str
    body: Node
    arguments: tuple[Node, ...] = ()


FUNCTION_TRAITS = ("positive", "convex", "invertible", "increasing", "decaying")


class AnyFunction(Node):
    """A smooth function about which nothing is known but its traits.

    `invertible` is one-to-one and onto, with a Jacobian that never vanishes. `decaying` falls off
    with all its derivatives fast enough to be integrable against any exponential.
    """

    name: str
    inputs: tuple[Shape, ...] = ((ONE, ONE),)
    output: Shape = (ONE, ONE)
    traits: tuple[str, ...] = ()

    def __call__(self, *arguments: Any) -> Node:
        from derive.language.operators import lift

        return Call(self, tuple(map(lift, arguments)))


class Call(Node):
    """An arbitrary function, or its inverse, at a point."""

    function: AnyFunction
    arguments: tuple[Node, ...]
    inverted: bool = False


class Routine(sympy.Atom):
    """A Python function, wrapped so that it can stand inside an expression."""

    def __new__(cls, function: Any) -> Routine:
        routine: Routine = sympy.Atom.__new__(cls)
        routine.function = function
        return routine

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Routine, (self.function,)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.function,)


class Computed(Node):
    """What a Python function returns for these arguments; it has the shape of `like`.

    Scalars are passed as floats, dimensions as ints, vectors as 1-D and matrices as 2-D arrays.
    """

    name: str
    routine: Routine
    arguments: tuple[Node, ...]
    like: Shape
