"""Operators that bind a variable."""

from derive.language.node import Node
from derive.language.symbols import Dimension, Index, Variable


class Derivative(Node):
    """The derivative of `body` at the current value of `variable`.

    Of a scalar it has the variable's shape; by a symmetric matrix it is the symmetric part of
    the gradient. By a scalar it has the body's shape. Of an m-vector by an n-vector it is n x m,
    the transposed Jacobian. `order` 2 of a scalar by a vector is the Hessian; by a scalar any
    order is allowed.
    """

    body: Node
    variable: Variable
    order: int = 1


class At(Node):
    """`body` with `variable` set to `value`, after any derivative inside is taken."""

    body: Node
    variable: Variable
    value: Node


class Integral(Node):
    """An absolutely convergent integral. Each entry of a vector runs from `lower` to `upper`.

    The limits alone give the range: the variable's own interval plays no part.
    """

    body: Node
    variable: Variable
    lower: Node
    upper: Node


class Sum(Node):
    """Both limits are included; `upper` may be infinite. With `upper = lower - 1` it is empty."""

    body: Node
    variable: Index
    lower: Node
    upper: Node


class Product(Node):
    """A product of scalars, with limits as for `Sum`."""

    body: Node
    variable: Index
    lower: Node
    upper: Node


class Extremum(Node):
    """The `sup` or `inf` of a scalar as `variable` ranges over its interval."""

    sense: str
    body: Node
    variable: Variable


class Limit(Node):
    """The limit as `variable` tends to `point`. `rate`, if given, is the order of the error."""

    body: Node
    variable: Variable | Dimension
    point: Node
    rate: Node | None = None
