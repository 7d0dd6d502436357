"""From the statement language to the prover's normal form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

import sympy

from derive.language import algebra as a
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.node import ONE, Node
from derive.language.relations import Relation
from derive.language.shapes import shape
from derive.language.traverse import free_randoms, free_symbols, walk
from derive.prove import functions
from derive.prove.arithmetic import translate_arithmetic
from derive.prove.calculus import translate_calculus
from derive.prove.errors import Unsupported
from derive.prove.matrices import Expression, Matrix, Sizes, assemble, identity, zero
from derive.prove.probability import Model
from derive.prove.scalars import at_least
from derive.prove.symbols import Symbols, interval_of
from derive.prove.workspace import DEFINITE, Origin

_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "infinity": sympy.oo}


class Translator:
    """Translates expressions, with `bindings` standing in for bound variables."""

    def __init__(self, symbols: Symbols, bindings: Mapping[Node, Matrix] | None = None) -> None:
        self.symbols, self.space = symbols, symbols.space
        self.bindings = dict(bindings or {})
        self.abbreviates = False  # whether long chains of definitions keep their names
        self._done: dict[Node, Matrix] = dict(self.bindings)

    @cached_property
    def model(self) -> Model:
        return Model(self)

    def given(self, bindings: Mapping[Node, Matrix]) -> Translator:
        inner = Translator(self.symbols, self.bindings | dict(bindings))
        inner.abbreviates = self.abbreviates
        return inner

    def binding(self, variable: Node, *ends: Expression) -> tuple[Translator, Matrix]:
        """A translator in which the variable is a new one that runs between the ends."""
        level = min(map(self.space.canonical.positivity, ends), default=0)
        if isinstance(variable, s.Variable):
            like = s.Variable(variable.name, variable.rows, variable.columns)
            fresh = self.symbols.letters(like, "general", level and DEFINITE)
        else:
            fresh = self.space.variable(variable.name, (ONE,), (ONE,), whole=True, positivity=level)
        self.space.tied |= fresh.depends
        self.space.local |= fresh.depends
        return self.given({variable: fresh}), fresh

    def ends(self, interval: s.Interval) -> tuple[Expression, Expression]:
        lower, upper = interval.lower, interval.upper
        return (
            -sympy.oo if lower is None else self.scalar(lower),
            sympy.oo if upper is None else self.scalar(upper),
        )

    def sizes(self, node: Node) -> Sizes:
        return self.space.partition(shape(node)[0])

    def scalar(self, node: Node) -> Expression:
        return self.matrix(node).scalar

    def matrix(self, node: Node) -> Matrix:
        if node not in self._done:
            found = (
                self._leaf(node)
                or translate_arithmetic(self, node)
                or translate_calculus(self, node)
                or self._probability(node)
            )
            self._done[node] = found or self._opaque(node)
        return self._done[node]

    def indicator(self, events: Sequence[Node]) -> Expression:
        result = ONE
        for event in events:
            if not isinstance(event, Relation):
                raise Unsupported("an event that is not a relation")
            left, right = self.scalar(event.left), self.scalar(event.right)
            above, below = at_least(left, right), at_least(right, left)
            meanings = {">=": above, "<=": below, "<": 1 - above, ">": 1 - below}
            if event.symbol not in meanings:
                raise Unsupported("an event that is not an inequality")
            result *= meanings[event.symbol]
        return result

    def _opaque(self, node: Node) -> Matrix:
        """What has no rule is still a function of its symbols."""
        inputs = [x for x in free_symbols(node) if not isinstance(x, s.AnyFunction)]
        if isinstance(node, s.Computed | Relation | p.Law) or free_randoms(node):
            raise Unsupported(f"the prover has no rule for {type(node).__name__}")
        arguments = [self.matrix(symbol) for symbol in inputs]
        return self.space.opaque(node, arguments, shape(node), positivity=isinstance(node, a.Norm))

    def _leaf(self, node: Node) -> Matrix | None:
        space = self.space
        match node:
            case s.Number(value):
                return space.constant(value)
            case s.Constant(name):
                return space.constant(_CONSTANTS[name])
            case s.Dimension():
                space.facts.append((node.size - 1, ">="))
                return space.constant(node.size)
            case s.Index(name):
                return self.symbols.variable(s.Variable(name, whole=True), self)
            case s.Variable():
                return self.symbols.variable(node, self)
            case p.Random():
                return self.symbols.random(node, self)
            case s.Named(name, body):
                return self._named(name, self.matrix(body))
            case a.Member(family, position):
                member = self.symbols.member(family, self.matrix(position))
                if s.OWN_INDEX not in walk(family):
                    self.symbols.bound(member, interval_of(family), self)
                return member
            case a.Identity(size):
                return identity(space, space.partition(size))
            case a.Zero(rows, columns):
                return zero(space, space.partition(rows), space.partition(columns))
            case a.Ones(size) if all(piece is ONE for piece in space.partition(size)):
                return assemble([[space.constant(1)]] * size)
            case s.Call(function, arguments, False):
                return functions.call(function, [self.matrix(x) for x in arguments])
        return None

    def _named(self, name: str, body: Matrix) -> Matrix:
        """Nested definitions would expand exponentially, so each may become a letter."""
        if not self.abbreviates or not body.is_single or ONE in body.shape or len(body.cell) < 2:
            return body
        origin = Origin("name", (body,), lambda changed: changed, lambda change: change)
        letter = self.space.derived(origin, body.shape, name, symmetric=body.key == body.T.key)
        self.space.entries[next(iter(letter.cell))].premises[:] = [body - letter]
        return letter

    def _probability(self, node: Node) -> Matrix | None:
        space, translate = self.space, self.matrix
        match node:
            case p.Density(law, point):
                return space.constant(self.model.density_of(law, translate(point)))
            case p.Expectation(body, (), over) if over:
                return self.model.average(translate(body), over=over)
            case p.Expectation(body, given, ()):
                return self.model.expectation(translate(body), given)
            case p.Covariance(left, right, given):
                other = left if right is None else right
                return self.model.covariance(translate(left), translate(other), given)
            case p.Probability(events, given):
                return self.model.expectation(space.constant(self.indicator(events)), given)
            case p.Indicator(events):
                return space.constant(self.indicator(events))
            case p.Entropy(law, other):
                return space.constant(
                    self.model.cross_entropy(law, law if other is None else other)
                )
            case p.Divergence(law, other):
                entropy = self.model.cross_entropy(law, law)
                return space.constant(self.model.cross_entropy(law, other) - entropy)
            case p.Information(left, right):
                return space.constant(self.model.information(left, right))
        return None
