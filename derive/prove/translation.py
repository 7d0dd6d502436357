"""From the statement language to the prover's normal form."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce
from operator import add, matmul

import sympy

from derive.language import algebra as a
from derive.language import calculus as c
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.node import ONE, SCALAR, Node
from derive.language.relations import Relation
from derive.language.shapes import shape
from derive.language.traverse import free_randoms, free_symbols, walk
from derive.prove import definite, derivatives, functions, inverses
from derive.prove.completion import Unsupported
from derive.prove.integrals import integrate
from derive.prove.matrices import Expression, Matrix, Sizes, assemble, identity, zero
from derive.prove.probability import Model
from derive.prove.scalars import FUNCTIONS, at_least
from derive.prove.substitution import assignment, parts_of, substitute
from derive.prove.sums import LONGEST_EXPANDED_SUM, add_up
from derive.prove.symbols import Symbols, interval_of
from derive.prove.workspace import DEFINITE, SEMIDEFINITE, Origin

HIGHEST_MATRIX_POWER = 16
LARGEST_NUMBER_POWER = 5000
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "infinity": sympy.oo}


class Translator:
    """Being defined is a source of facts: a claim with log x in it is about x > 0."""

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

    def demand(self, value: Expression, relation: str) -> None:
        """The expression is defined only where `value` compares so with 0."""
        canonical = self.space.canonical
        if self.space.assumes_defined and relation != ">=":
            inverses.note_nonzero(self.space, value)
        if not self.space.assumes_defined:
            needed = {">": DEFINITE, ">=": SEMIDEFINITE}.get(relation)
            if not (
                canonical.positivity(value) >= needed if needed else canonical.is_nonzero(value)
            ):
                raise Unsupported("a cited result may be undefined here")
        elif not (
            value.is_Number or value.is_positive or self.space.involves(value, self.space.local)
        ):
            self.space.facts.append((value, relation))

    def demand_definite(self, matrix: Matrix, level: int) -> None:
        """A matrix that is symmetric only by coincidence is a slip, not a hypothesis."""
        space = self.space
        if definite.positivity(matrix) >= level:
            return
        if not space.assumes_defined:
            raise Unsupported("a cited result may be undefined here")
        if not space.canonical.vanishes(matrix - matrix.T):
            raise Unsupported("a covariance that is not known to be symmetric")
        if matrix.depends.isdisjoint(space.local):
            definite.declare(matrix, level)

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
            for translate in (self._leaf, self._algebra, self._calculus, self._probability):
                if (found := translate(node)) is not None:
                    break
            self._done[node] = self._opaque(node) if found is None else found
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

    def _algebra(self, node: Node) -> Matrix | None:
        space, translate = self.space, self.matrix
        match node:
            case a.Add(terms):
                return reduce(add, map(translate, terms))
            case a.Neg(operand):
                return -translate(operand)
            case a.Mul((a.Transpose(a.Vec() as left), a.Vec() as right)):
                return translate(a.Inner(left, right))
            case a.Mul(factors):
                chain = [translate(f) for f in factors if shape(f) != SCALAR]
                scale = sympy.Mul(*(self.scalar(f) for f in factors if shape(f) == SCALAR))
                return self._chain(chain).scaled(scale)
            case a.Quotient(numerator, denominator):
                return translate(numerator).scaled(self._inverse(translate(denominator)).scalar)
            case a.Power(base, exponent):
                return self._power(translate(base), self.scalar(exponent))
            case a.Transpose(operand):
                return translate(operand).T
            case a.Inverse(operand):
                return self._inverse(translate(operand))
            case a.Trace(operand):
                return space.constant(translate(operand).trace())
            case a.Determinant(operand):
                return space.constant(inverses.determinant(translate(operand)))
            case a.Inner(a.Vec(left), a.Vec(right)) if shape(left) == shape(right):
                return translate(a.Inner(left, right))
            case a.Inner(left, right):
                return space.constant((translate(left).T @ translate(right)).trace())
            case a.Norm(operand, order) if order == "F" or (
                order in ("", "2") and ONE in shape(operand)
            ):
                square = self.scalar(a.Inner(operand, operand))
                self.space.facts += [(square, ">=")] * (
                    not self.space.involves(square, space.local)
                )
                return space.constant(sympy.sqrt(square))
            case a.Block(rows):
                return assemble([[translate(entry) for entry in row] for row in rows])
            case a.Part(operand, heights, widths, row, column):
                whole = translate(operand)
                return whole.block(
                    _span(whole.heights, heights, row), _span(whole.widths, widths, column)
                )
            case a.Entry(operand, row, column):
                return self._entry(translate(operand), row, column)
            case a.Diag(operand) if shape(operand)[1] is ONE:
                return functions.diagonal_matrix(translate(operand))
            case a.Apply(name, arguments):
                return self._apply(name, [translate(argument) for argument in arguments])
        return None

    def _chain(self, factors: list[Matrix]) -> Matrix:
        """A product, noted as semidefinite if it is U^T P U before it is multiplied out."""
        product: Matrix = reduce(matmul, factors) if factors else self.space.constant(1)
        half, odd = divmod(len(factors), 2)
        if half and all(factors[k].key == factors[-1 - k].T.key for k in range(half)):
            if not odd or definite.positivity(factors[half]):
                if product.is_scalar:
                    self.space.note_square(product.scalar)
                elif product.is_single and len(product.cell) > 1:
                    definite.declare(product, SEMIDEFINITE)
        return product

    def _entry(self, matrix: Matrix, row: Node, column: Node | None) -> Matrix:
        if column is None and matrix.shape[0] is ONE:
            matrix = matrix.T
        for position, size in zip((row, column), matrix.shape, strict=True):
            if position is not None:
                matrix = (
                    functions.unit_vector(self.space, size, self.scalar(position)).T @ matrix
                ).T
        return matrix

    def _inverse(self, matrix: Matrix) -> Matrix:
        if matrix.is_explicit or (matrix.is_single and set(matrix.cell) == {""}):
            self.demand(
                inverses.determinant(matrix) if matrix.is_explicit else matrix.cell[""], "!="
            )
        elif not self.space.assumes_defined and not inverses.is_invertible(matrix):
            raise Unsupported("a cited result may be undefined here")
        return inverses.inverse(matrix, known=True)

    def _power(self, base: Matrix, exponent: Expression) -> Matrix:
        if exponent.is_Rational and abs(exponent) > LARGEST_NUMBER_POWER:
            raise Unsupported("a power is too large")
        if base.is_scalar:
            if exponent.is_Rational and not exponent.is_Integer:
                self.demand(base.scalar, ">=" if exponent > 0 else ">")
            elif exponent.is_negative:
                self.demand(base.scalar, "!=")
            elif not self.space.assumes_defined and not (
                exponent.is_integer and exponent.is_nonnegative
            ):
                self.demand(base.scalar, ">")
            return self.space.constant(base.scalar**exponent)
        if not (2 * exponent).is_Integer or abs(exponent) > HIGHEST_MATRIX_POWER:
            raise Unsupported("this power of a matrix")
        if not exponent.is_Integer:
            self.demand_definite(base, SEMIDEFINITE)
            return self._power(inverses.root(base), 2 * exponent)
        factor = self._inverse(base) if exponent < 0 else base
        return reduce(matmul, [factor] * abs(exponent), identity(self.space, base.heights))

    def _apply(self, name: str, arguments: list[Matrix]) -> Matrix | None:
        first = arguments[0]
        if name == "sqrt" and first.shape[0] == first.shape[1]:
            return self._power(first, sympy.S.Half)
        if name not in FUNCTIONS:
            return None
        if not first.is_scalar:
            formula = FUNCTIONS[name](functions.ARGUMENT)
            return functions.each_entry(formula, first) if first.widths == (ONE,) else None
        self.space.use("phi" if name in ("Phi", "erf") else "elementary-functions")
        if name == "log":
            self.demand(first.scalar, ">")
        if name in ("Gamma", "factorial") and first.scalar.is_Number:
            if abs(first.scalar) > LARGEST_NUMBER_POWER:
                raise Unsupported("a factorial is too large")
        return self.space.constant(FUNCTIONS[name](*(argument.scalar for argument in arguments)))

    def _calculus(self, node: Node) -> Matrix | None:
        match node:
            case c.Derivative(body, variable, order):
                return self._derivative(body, variable, order)
            case c.At(body, variable, value):
                return self.given({variable: self.matrix(value)}).matrix(body)
            case c.Integral(body, variable, lower, upper):
                return self._operator(integrate, body, variable, lower, upper)
            case c.Sum(body, index, lower, upper):
                return self._operator(add_up, body, index, lower, upper)
            case c.Product(body, index, lower, upper):
                return self._product(body, index, lower, upper)
        return None

    def _operator(
        self, operator: Callable[..., Expression], body: Node, variable: Node, *ends: Node
    ) -> Matrix:
        limits = tuple(map(self.matrix, ends))
        inner, fresh = self.binding(variable, *(limit.scalar for limit in limits))
        if fresh.widths != (ONE,):
            raise Unsupported("an integral over matrices")
        return derivatives.entrywise(lambda term: operator(term, fresh, limits), inner.matrix(body))

    def _product(self, body: Node, index: Node, lower: Node, upper: Node) -> Matrix | None:
        limits = (self.matrix(lower), self.matrix(upper))
        count = limits[1].scalar - limits[0].scalar + 1
        if count.is_Integer and 0 <= count <= LONGEST_EXPANDED_SUM:
            positions = (self.space.constant(limits[0].scalar + k) for k in range(count))
            return self.space.constant(
                sympy.Mul(*(self.given({index: k}).scalar(body) for k in positions))
            )
        inner, fresh = self.binding(index, *(limit.scalar for limit in limits))
        factor = inner.scalar(body)
        if self.space.canonical.positivity(factor) < DEFINITE:
            return None
        return self.space.constant(sympy.exp(add_up(FUNCTIONS["log"](factor), fresh, limits)))

    def _derivative(self, body: Node, variable: s.Variable, order: int) -> Matrix:
        """Taken as if the variable were unconstrained, and only then evaluated."""
        if any(variable in free_symbols(random) for random in free_randoms(body)):
            raise Unsupported("the derivative of a random variable by its own parameter")
        point = self.matrix(variable)
        symbols = self.symbols
        special = (self.bindings, symbols.constrained, symbols.structures, symbols.rooted)
        if not any(variable in group for group in special):
            return _differentiate(self.matrix(body), point, order)
        is_positive = point.is_scalar and bool(point.scalar.is_positive)
        free = symbols.letters(variable, variable.structure, DEFINITE * is_positive)
        self.space.local |= free.depends
        result = _differentiate(self.given({variable: free}).matrix(body), free, order)
        return substitute(result, assignment(free, point))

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


def _differentiate(body: Matrix, variable: Matrix, order: int) -> Matrix:
    if variable.is_scalar:
        for _ in range(order):
            body = derivatives.by_scalar(body, *parts_of(variable))
        return body
    if not body.is_scalar:
        body.space.use("differentials")
        return derivatives.jacobian(body, variable).T
    return (derivatives.gradient if order == 1 else derivatives.hessian)(body.scalar, variable)


def _span(own: Sizes, cuts: Sizes, position: int) -> range:
    """Which of a matrix's own blocks make up one block of another partition."""
    offsets = [sympy.Add(*own[:k]) for k in range(len(own) + 1)]
    start, end = sympy.Add(*cuts[:position]), sympy.Add(*cuts[: position + 1])
    if start not in offsets or end not in offsets:
        raise Unsupported("two block structures that do not match")
    return range(offsets.index(start), offsets.index(end))
