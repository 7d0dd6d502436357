"""Arithmetic and matrix operations. A 1 x 1 matrix and a scalar are the same thing."""

from derive.language.node import Node, Size
from derive.language.symbols import Index


class Add(Node):
    terms: tuple[Node, ...]


class Neg(Node):
    operand: Node


class Mul(Node):
    """Factors in order. Once fitted, those that are not 1 x 1 form a conformable chain."""

    factors: tuple[Node, ...]


class Quotient(Node):
    """Anything over a scalar."""

    numerator: Node
    denominator: Node


class Power(Node):
    """A real power. A matrix takes whole powers, and fractional ones if semidefinite.

    A scalar base must be positive unless the exponent is whole (or the base 0 and the exponent
    positive). `0^0` is 1.
    """

    base: Node
    exponent: Node


class Transpose(Node):
    operand: Node


class Inverse(Node):
    operand: Node


class Trace(Node):
    operand: Node


class Determinant(Node):
    operand: Node


class Identity(Node):
    """`size` is None until the context gives it; `shown` prints it as a subscript."""

    size: Size | None = None
    shown: bool = False


class Zero(Node):
    """A zero matrix, made from a literal 0 when shapes are fitted."""

    rows: Size | None = None
    columns: Size | None = None


class Ones(Node):
    """The column vector of ones."""

    size: Size


class Block(Node):
    """A matrix of blocks or of scalars, row by row."""

    rows: tuple[tuple[Node, ...], ...]


class Part(Node):
    """Block (`row`, `column`), counted from 0, of a matrix cut into the given sizes."""

    operand: Node
    row_sizes: tuple[Size, ...]
    column_sizes: tuple[Size, ...]
    row: Size
    column: Size


class Entry(Node):
    """One entry, counted from 1. A vector's entry has no column."""

    operand: Node
    row: Node
    column: Node | None = None


class Member(Node):
    """A member of a family: a `Variable` of its own, or an independent copy of a `Random`."""

    family: Node
    index: Node


class Table(Node):
    """The matrix whose entry (`row`, `column`) is the scalar `body`."""

    body: Node
    row: Index
    rows: Size
    column: Index
    columns: Size


class Diag(Node):
    """Of a vector, the diagonal matrix; of a square matrix, the vector of its diagonal."""

    operand: Node


class Hadamard(Node):
    left: Node
    right: Node


class Kronecker(Node):
    left: Node
    right: Node


class Vec(Node):
    """The columns of a matrix, stacked."""

    operand: Node


class Norm(Node):
    """`order` is `2`, `F`, `1`, `inf`, or empty: Euclidean for a vector, spectral for a matrix."""

    operand: Node
    order: str = ""


class Inner(Node):
    """The sum of the entrywise products."""

    left: Node
    right: Node


# Each function's LaTeX. `sqrt`, `abs`, `factorial` and `binomial` have a notation of their own.
FUNCTIONS = {
    **{
        name: "\\" + name
        for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "max", "min")
    },
    **{name: "\\" + name for name in ("arcsin", "arccos", "arctan", "Phi", "Gamma")},
    **{name: rf"\operatorname{{{name}}}" for name in ("erf", "sigmoid", "sign")},
    **dict.fromkeys(("sqrt", "abs", "factorial", "binomial"), ""),
}


class Apply(Node):
    """A function of FUNCTIONS. Of one vector it acts on each entry.

    Of a square matrix only `sqrt`, the semidefinite root, is defined.
    """

    function: str
    arguments: tuple[Node, ...]
