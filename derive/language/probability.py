"""Laws, random variables, and the operators on them.

A condition (an item of `given`) is `Y = y`, an event such as `X > 0`, or a bare random
expression, in which case the result is itself random.
"""

from derive.language.node import ONE, Node, Size
from derive.language.symbols import REALS, Interval, Variable


class Law(Node):
    """A distribution. Its shape is that of one draw."""


class Normal(Law):
    """The covariance may be singular, in which case there is no density."""

    mean: Node
    covariance: Node


# Each family's LaTeX and parameters.
FAMILIES = {
    "uniform": (r"\operatorname{Uniform}", ("lower", "upper")),
    "exponential": (r"\operatorname{Exponential}", ("rate",)),
    "gamma": (r"\operatorname{Gamma}", ("shape", "rate")),
    "beta": (r"\operatorname{Beta}", ("a", "b")),
    "laplace": (r"\operatorname{Laplace}", ("location", "scale")),
    "cauchy": (r"\operatorname{Cauchy}", ("location", "scale")),
    "student": (r"\operatorname{Student}", ("degrees",)),
    "chi-square": (r"\chi^2", ("degrees",)),
    "bernoulli": (r"\operatorname{Bernoulli}", ("probability",)),
    "binomial": (r"\operatorname{Binomial}", ("trials", "probability")),
    "poisson": (r"\operatorname{Poisson}", ("rate",)),
    "rademacher": (r"\operatorname{Rademacher}", ()),
    "wishart": (r"\mathcal{W}", ("degrees", "scale")),
}


class Standard(Law):
    """A member of one of FAMILIES. A Bernoulli law of a vector has independent entries."""

    family: str
    parameters: tuple[Node, ...]


class AnyLaw(Law):
    """Any law on the interval (each entry, for a vector) under which the claim is defined.

    It may depend in any way on the variables in `parents`. A `continuous` law has a density.
    Two arbitrary laws are the same law only if they are the same node, hence `name`.
    """

    name: str
    rows: Size = ONE
    interval: Interval = REALS
    continuous: bool = False
    parents: tuple[Node, ...] = ()


class SubGaussian(Law):
    """Any scalar law with mean 0 and `E exp(t S) <= exp(factor t^2 / 2)` for every t."""

    name: str
    factor: Node


class Weighted(Law):
    """The law whose density, on the variable's interval, is proportional to `weight`."""

    weight: Node
    variable: Variable


class LawOf(Law):
    """The law of a random expression, given the conditions."""

    body: Node
    given: tuple[Node, ...] = ()


class Random(Node):
    """A random variable, independent of all others given those that its law names.

    Jointly distributed variables are `Part`s of one `Random`.
    """

    name: str
    law: Node


class Density(Node):
    """A law's density at a point, or its mass if the law is discrete."""

    law: Node
    point: Node


class Expectation(Node):
    """The mean over every random variable or, if `over` names some, over those alone."""

    body: Node
    given: tuple[Node, ...] = ()
    over: tuple[Random, ...] = ()


class Covariance(Node):
    """`E[(left - E left)(right - E right)^T]`. Without `right` it is the variance."""

    left: Node
    right: Node | None = None
    given: tuple[Node, ...] = ()


class Probability(Node):
    """The chance that all the events, each a `Relation` of scalars, happen."""

    events: tuple[Node, ...]
    given: tuple[Node, ...] = ()


class Indicator(Node):
    """1 where all the events happen, else 0."""

    events: tuple[Node, ...]


class Entropy(Node):
    """`-E_p log p`, or with `other` the cross entropy `-E_p log q`."""

    law: Node
    other: Node | None = None


class Divergence(Node):
    """The Kullback-Leibler divergence `E_p log(p / q)`."""

    law: Node
    other: Node


class Information(Node):
    """The mutual information of two random expressions."""

    left: Node
    right: Node
