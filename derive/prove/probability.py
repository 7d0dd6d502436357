"""Expectations, conditioning and laws of expressions, for variables that form a directed model.

Variables are averaged out one at a time, children before parents. Conditioning is by the
regression formula if everything is jointly Gaussian, and by Bayes' rule otherwise.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING

import sympy

from derive.language import probability as p
from derive.language.algebra import Member
from derive.language.goals import unnamed
from derive.language.node import ONE, Node
from derive.language.relations import Relation
from derive.language.symbols import OWN_INDEX
from derive.language.traverse import free_randoms, walk
from derive.prove import laws, samples
from derive.prove.definedness import demand, demand_definite
from derive.prove.derivatives import entrywise, jacobian
from derive.prove.errors import Unsupported
from derive.prove.integrals import integrate
from derive.prove.inverses import inverse
from derive.prove.matrices import Expression, Matrix, stack, zero
from derive.prove.monomials import degree
from derive.prove.scalars import Step, logarithm
from derive.prove.substitution import assignment, parts_of, substitute
from derive.prove.workspace import DEFINITE, SEMIDEFINITE, Part

if TYPE_CHECKING:
    from derive.prove.translation import Translator

Observation = tuple[Matrix, Matrix]  # what is observed, and its value


def ancestors(variable: p.Random) -> list[p.Random]:
    return [node for node in walk(variable.law) if isinstance(node, p.Random)]


def parents(variable: p.Random) -> list[Node]:
    return [v.family if isinstance(v, Member) else v for v in free_randoms(variable.law)]


class Model:
    def __init__(self, translator: Translator) -> None:
        self.translator, self.space = translator, translator.space
        self.symbols = translator.symbols

    def variables_in(self, *matrices: Matrix) -> list[p.Random]:
        """The variables and samples that the matrices depend on, children first."""
        depends = frozenset().union(*(matrix.depends for matrix in matrices))
        found = [v for v, parts in self.symbols.random_parts.items() if parts & depends]
        return sorted(found, key=lambda v: (-len(ancestors(v)), v.name))

    def law(self, node: Node) -> laws.Law:
        translate, space = self.translator.matrix, self.space
        match node := unnamed(node):
            case p.Normal(mean, covariance):
                demand_definite(translate(covariance), SEMIDEFINITE)
                return laws.Gaussian(translate(mean), translate(covariance))
            case p.Standard(family, parameters) if family in laws.STANDARD:
                space.use("standard-laws")
                values = [translate(parameter).scalar for parameter in parameters]
                for value, relation in laws.requirements(family, values):
                    demand(space, value, relation)
                return laws.STANDARD[family](*values)
            case p.Standard():
                return laws.Arbitrary(node.family, tuple(map(translate, node.parameters)))
            case p.AnyLaw(_, _, interval, continuous, given):
                ends = self.translator.ends(interval)
                limits = [space.constant(end) for end in ends if end.is_finite]
                arguments = (*map(translate, given), *limits, *self._own_index(node))
                return laws.Arbitrary(node, arguments, *ends, continuous=continuous)
            case p.SubGaussian(_, factor):
                arguments = (translate(factor), *self._own_index(node))
                return laws.Arbitrary(node, arguments, variance_factor=translate(factor).scalar)
            case p.Weighted():
                return self._weighted(node)
            case p.LawOf(body, given):
                return self.law_of(body, given)
        raise Unsupported("an unknown law")

    def _own_index(self, law: Node) -> list[Matrix]:
        return [self.translator.matrix(OWN_INDEX)] if OWN_INDEX in walk(law) else []

    def _weighted(self, node: p.Weighted) -> laws.Law:
        ends = self.translator.ends(node.variable.interval)
        inner, variable = self.translator.binding(node.variable, *ends)
        weight = inner.matrix(node.weight)
        mass = integrate(weight.scalar, variable, tuple(map(self.space.constant, ends)))
        demand(self.space, mass, ">")
        return laws.Continuous(
            lambda point: substitute(weight, assignment(variable, point)).scalar, mass, *ends
        )

    def average(
        self, body: Matrix, held: Collection[Node] = (), over: Collection[Node] = ()
    ) -> Matrix:
        """The mean over the variables not held, or over those named."""
        while found := [
            v for v in self.variables_in(body) if v not in held and (not over or v in over)
        ]:
            variable = found[0]
            if self.symbols.sample_token(variable) in body.depends:
                body = samples.average_sample(self, body, variable)
            else:
                law, letters = self._next_to_average(body, found, held, over)
                body = self.average_under(law, body, letters)
                if not body.depends.isdisjoint(parts_of(letters)):
                    raise Unsupported("a variable could not be averaged out")
        return body

    def _next_to_average(
        self, body: Matrix, found: list[p.Random], held: Collection[Node], over: Collection[Node]
    ) -> tuple[laws.Law, Matrix]:
        """One variable, or all at once if they are Gaussian: an event may be flat in just one."""
        has_event = any(c.has(Step) for _, _, cell in body.places() for c in cell.values())
        tokens = {self.symbols.sample_token(variable) for variable in found}
        if has_event and len(found) > 1 and not over and tokens.isdisjoint(body.depends):
            letters = [self.translator.matrix(variable) for variable in found]
            if self.is_gaussian(*letters, held=held):
                return self._moments(stack(letters), held), stack(letters)
        return self.law(found[0].law), self.translator.matrix(found[0])

    def average_under(self, law: laws.Law, body: Matrix, variable: Matrix) -> Matrix:
        self.space.use("linearity")
        return entrywise(lambda scalar: law.mean(scalar, variable), body)

    def expectation(self, body: Matrix, given: Sequence[Node]) -> Matrix:
        if not given:
            return self.average(body)
        observed, events = self._conditions(given)
        if events:
            weight = self.translator.indicator(events)
            self.space.use("bayes")
            chance = self._given(self.space.constant(weight), observed).scalar
            demand(self.space, chance, ">")
            return self._given(body.scaled(weight), observed).scaled(1 / chance)
        return self._given(body, observed)

    def covariance(self, left: Matrix, right: Matrix, given: Sequence[Node]) -> Matrix:
        observed, events = self._conditions(given)
        if not events and self.is_gaussian(left, right, *(seen for seen, _ in observed)):
            both = self._regress(stack([left, right]), observed).covariance
            rows = len(left.heights)
            return both.block(range(rows), range(rows, len(both.widths)))
        means = self.expectation(left, given) @ self.expectation(right, given).T
        return self.expectation(left @ right.T, given) - means

    def _conditions(self, given: Sequence[Node]) -> tuple[list[Observation], list[Node]]:
        translate = self.translator.matrix
        observed, events = [], []
        for condition in given:
            if not isinstance(condition, Relation):
                observed.append((translate(condition), translate(condition)))
            elif condition.symbol != "=":
                events.append(condition)
            elif free_randoms(condition.right):
                raise Unsupported("a condition that equates two random expressions")
            else:
                observed.append((translate(condition.left), translate(condition.right)))
        return observed, events

    def _given(self, body: Matrix, observed: list[Observation]) -> Matrix:
        variables = [self._variable_named(seen) for seen, _ in observed]
        held = [variable for variable in variables if variable is not None]
        hidden = [v for v in held if not set(parents(v)) <= set(held)]
        whole = len(held) == len(variables)
        if (hidden or not whole) and self.is_gaussian(*(seen for seen, _ in observed)):
            with suppress(Unsupported):
                return self._gaussian_given(body, observed)
        if not whole:
            raise Unsupported("a condition on something other than a variable")
        if hidden:
            self.space.use("bayes")
        weight = self._likelihood(hidden)
        evidence = self.average(self.space.constant(weight), held).scalar
        result = self.average(body.scaled(weight), held).scaled(1 / evidence)
        return substitute(result, _values(observed))

    def _likelihood(self, variables: Iterable[p.Random]) -> Expression:
        translate = self.translator.matrix
        return sympy.Mul(*(self.density(self.law(v.law), translate(v)) for v in variables))

    def density(self, law: laws.Law, point: Matrix, inside: bool = False) -> Expression:
        if isinstance(law, laws.Gaussian):
            demand_definite(law.covariance, DEFINITE)
        return law.inner_density(point) if inside else law.density(point)

    def _variable_named(self, matrix: Matrix) -> p.Random | None:
        known = self.symbols.randoms
        return next((v for v, letters in known.items() if letters.key == matrix.key), None)

    def is_gaussian(self, *matrices: Matrix, held: Collection[Node] = ()) -> bool:
        """Whether they are affine in variables that are all Gaussian with affine means."""
        bases = {
            part
            for variable, parts in self.symbols.random_parts.items()
            if variable not in held
            for part in parts
        }
        if any(degree(self.space, matrix, bases) > 1 for matrix in matrices):
            return False
        for variable in self.variables_in(*matrices):
            if variable in held:
                continue
            if OWN_INDEX in walk(variable.law) or not isinstance(unnamed(variable.law), p.Normal):
                return False
            law = self.law(variable.law)
            assert isinstance(law, laws.Gaussian)
            if set(self.variables_in(law.covariance)) - set(held):
                return False
            if not self.is_gaussian(law.centre, held=held):
                return False
        return True

    def _moments(self, vector: Matrix, held: Collection[Node] = ()) -> laws.Gaussian:
        """The law of a vector that `is_gaussian`."""
        self.space.use("affine-gaussian")
        with suppress(Unsupported):
            return self._affine_image(vector, held)
        mean = self.average(vector, held)
        offset = vector - mean
        return laws.Gaussian(mean, self.average(offset @ offset.T, held))

    def _affine_image(self, vector: Matrix, held: Collection[Node]) -> laws.Gaussian:
        """Each variable is its mean plus independent noise, which adds J S J^T to the spread."""
        spread = zero(self.space, vector.heights, vector.heights)
        while found := [v for v in self.variables_in(vector) if v not in held]:
            if self.symbols.sample_token(found[0]) in vector.depends:
                raise Unsupported("a sample has a noise for each member")
            law, letters = self.law(found[0].law), self.translator.matrix(found[0])
            if not isinstance(law, laws.Gaussian) or {vector.widths, letters.widths} != {(ONE,)}:
                raise Unsupported("not a Gaussian vector")
            slope = jacobian(vector, letters)
            spread += slope @ law.covariance @ slope.T
            vector = substitute(vector, assignment(letters, law.centre))
            if found[0] in self.variables_in(vector) or set(self.variables_in(spread)) - set(held):
                raise Unsupported("not an affine map")
        return laws.Gaussian(vector, spread)

    def _regress(self, vector: Matrix, observed: list[Observation]) -> laws.Gaussian:
        """The law of a vector that is jointly Gaussian with what is observed."""
        joint = self._moments(stack([vector, *(seen for seen, _ in observed)]))
        if not observed:
            return joint
        self.space.use("gaussian-conditioning")
        ours, theirs = (
            range(len(vector.heights)),
            range(len(vector.heights), len(joint.centre.heights)),
        )
        cross = joint.covariance.block(ours, theirs)
        # A conditional law jumps where this loses rank, so almost always invertible will not do.
        spread = joint.covariance.block(theirs, theirs)
        self.space.conditioned_on.append(spread)
        gain = cross @ inverse(spread)
        surprise = stack([value for _, value in observed]) - joint.centre.block(theirs, [0])
        return laws.Gaussian(
            joint.centre.block(ours, [0]) + gain @ surprise,
            joint.covariance.block(ours, ours) - gain @ cross.T,
        )

    def _gaussian_given(self, body: Matrix, observed: list[Observation]) -> Matrix:
        variables = self.variables_in(body)
        if not variables:
            return body
        if any(self.symbols.sample_token(variable) in body.depends for variable in variables):
            raise Unsupported("conditioning a sample")
        blocks = [self.translator.matrix(variable) for variable in variables]
        used = [
            whole.at(i, 0)
            for whole in blocks
            for i in range(len(whole.heights))
            if whole.at(i, 0).depends <= body.depends
        ]
        letters = stack(used)
        if not self.is_gaussian(letters):
            raise Unsupported("not jointly Gaussian")
        fresh = self.space.fresh_like(letters)
        renamed = substitute(body, assignment(letters, fresh))
        return self.average_under(self._regress(letters, observed), renamed, fresh)

    def law_of(self, body: Node, given: Sequence[Node]) -> laws.Law:
        vector = self.translator.matrix(body)
        observed, events = self._conditions(given)
        if events or vector.widths != (ONE,):
            raise Unsupported("the law given an event, or of a matrix")
        held = [self._variable_named(seen) for seen, _ in observed]
        closed = all(v is not None and set(parents(v)) <= set(held) for v in held)
        if closed and self.is_gaussian(vector, held=held):  # type: ignore[arg-type]
            law, values = self._moments(vector, held), _values(observed)  # type: ignore[arg-type]
            return laws.Gaussian(substitute(law.centre, values), substitute(law.covariance, values))
        if self.is_gaussian(vector, *(seen for seen, _ in observed)):
            return self._regress(vector, observed)
        variable = self._variable_named(vector)
        if variable is not None and not given and not parents(variable):
            return self.law(variable.law)
        raise Unsupported("the law of this expression is not known")

    def density_of(self, law: Node, point: Matrix) -> Expression:
        try:
            return self.density(self.law(law), point)
        except Unsupported:
            if not isinstance(law := unnamed(law), p.LawOf):
                raise
        # p(x | y) = p(x, y) / p(y), each a product of factors averaged over the other variables.
        observed, events = self._conditions(law.given)
        if events:
            raise Unsupported("a density given an event")
        self.space.use("bayes")
        joint = self._joint_density([(self.translator.matrix(law.body), point), *observed])
        return joint / self._joint_density(observed)

    def _joint_density(self, observed: list[Observation]) -> Expression:
        variables = [v for seen, _ in observed if (v := self._variable_named(seen)) is not None]
        if len(set(variables)) < len(observed):
            raise Unsupported("the density of something other than distinct variables")
        marginal = self.average(self.space.constant(self._likelihood(variables)), variables)
        return substitute(marginal, _values(observed)).scalar

    def cross_entropy(self, first: Node, second: Node) -> Expression:
        """-E log q(X), for X drawn from the first law and q the density of the second."""
        law, other = self.law(first), self.law(second)
        if isinstance(law, laws.Finite) and first is second:
            return -sympy.Add(*(mass * sympy.log(mass) for mass in law.masses.values()))
        sizes = (
            law.centre.heights if isinstance(law, laws.Gaussian) else self.translator.sizes(first)
        )
        point = self.space.variable("z", sizes, (ONE,))
        self.space.tied |= point.depends
        inside = isinstance(law, laws.Continuous) and isinstance(other, laws.Continuous)
        inside = inside and (law.lower, law.upper) == (other.lower, other.upper)  # type: ignore[attr-defined]
        return -law.mean(logarithm(self.density(other, point, inside)), point)

    def information(self, left: Node, right: Node) -> Expression:
        """H(left) - H(left | right), for jointly Gaussian variables."""
        if not self.is_gaussian(*map(self.translator.matrix, (left, right))):
            raise Unsupported("the information between variables that are not Gaussian")
        alone, informed = p.LawOf(left), p.LawOf(left, (right,))
        remaining = self.average(self.space.constant(self.cross_entropy(informed, informed)))
        return self.cross_entropy(alone, alone) - remaining.scalar

    def are_independent(self, left: Node, right: Node) -> bool:
        first, second = self.translator.matrix(left), self.translator.matrix(right)
        sources = [
            {a for v in self.variables_in(side) for a in (v, *ancestors(v))}
            for side in (first, second)
        ]
        self.space.use("independence")
        if sources[0].isdisjoint(sources[1]):
            return True
        if not self.is_gaussian(first, second):
            return False
        self.space.use("gaussian-conditioning")
        return self.space.canonical.vanishes(self.covariance(first, second, ()))


def _values(observed: list[Observation]) -> dict[Part, Matrix]:
    changed = [assignment(seen, value) for seen, value in observed if seen is not value]
    return reduce(dict.__or__, changed, {})
