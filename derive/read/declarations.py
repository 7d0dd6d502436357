"""What `let` and `assume` say: symbols, their sets and laws, and hypotheses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive.language import algebra as a
from derive.language import probability as p
from derive.language import symbols as s
from derive.language.claims import Assumption
from derive.language.node import ONE, SCALAR, Node
from derive.language.relations import MIRRORED, STRICT, Relation
from derive.language.traverse import free_randoms, free_symbols

from . import sets
from .context import shape_of
from .definitions import define, head_of, is_new
from .errors import Unreadable
from .expressions import Expressions
from .literals import check_limits
from .names import Name, as_name, key, mentioned, sort_scripts
from .probability import SYMBOLS
from .scope import Binding, Densities, Family, Place, Scope
from .tokens import SCRIPTS, Token, latex, outermost, split
from .values import is_random_name
from .vocabulary import IID

KEYWORDS = ("independent", "random", "iid", "density")
DEFINING = (":=", r"\equiv")
ORDERS = ("<", ">", r"\le", r"\ge")
CONES = {"succ": "definite", "succeq": "semidefinite"}


@dataclass(frozen=True)
class Subject:
    r"""What is declared: one name, or the family `x_1, \dots, x_N`."""

    name: Name
    is_family: bool = False
    count: tuple[Token, ...] = ()

    @property
    def title(self) -> str:
        return self.name.family if self.is_family else str(self.name)

    @property
    def symbol(self) -> str:
        return str(self.name.unselected if self.is_family else self.name)


@dataclass(frozen=True)
class Statement:
    sides: list[list[Token]]
    relations: list[str]
    words: frozenset[str] = frozenset()

    @property
    def tokens(self) -> list[Token]:
        tokens = list(self.sides[0])
        for relation, side in zip(self.relations, self.sides[1:], strict=True):
            tokens += [Token("RELATION", relation, 0), *side]
        return tokens


def statements(tokens: Sequence[Token]) -> list[Statement]:
    """The statements of a list. A comma ends one only after its relation."""
    found: list[list[Token]] = []
    for part in split([t for t in tokens if t.kind not in ("ALIGN", "BREAK")], ";", "GAP", "and"):
        pieces = [
            piece for piece in split(part[:-1] if latex(part[-1:]) == "." else part, ",") if piece
        ]
        open_ended = False
        for index, piece in enumerate(pieces):
            related = any(outermost(later, "RELATION") for later in pieces[index : index + 50])
            if open_ended or (index and not related):
                found[-1] += [Token("SEPARATOR", ",", piece[0].line), *piece]
            else:
                found.append(list(piece))
            open_ended = not outermost(piece, "RELATION")
    return list(map(statement, found))


def statement(tokens: list[Token]) -> Statement:
    words = set()
    while word := _keyword(tokens):
        words.add(word[0])
        tokens = tokens[word[1] :]
    cuts = outermost(tokens, "RELATION")
    laws = [index for index in cuts if tokens[index].text in (r"\sim", IID)]
    cuts = laws[:1] if laws and outermost(tokens[: laws[0]], "|") else cuts
    ends = [-1, *cuts, len(tokens)]
    sides = [tokens[start + 1 : end] for start, end in zip(ends, ends[1:], strict=False)]
    return Statement(sides, [tokens[index].text for index in cuts], frozenset(words))


def _keyword(tokens: list[Token]) -> tuple[str, int] | None:
    for word in KEYWORDS:
        if "".join(token.text for token in tokens[: len(word)]) == word:
            return word, len(word)
        if tokens and re.sub(r"\\mathrm|\W", "", tokens[0].text) == word:
            return word, 1
    return None


def subjects(scope: Scope, tokens: Sequence[Token]) -> list[Subject]:
    """The names in a list; none if it holds anything else."""
    parts = [part for part in split(tokens, ",", "DOTS") if part]
    names = [name for name in map(as_name, parts) if name]
    names = [name.with_power if _is_label(name) else name for name in names]
    if len(names) < len(parts) or any(name.rest for name in names):
        return []
    if outermost(tokens, "DOTS"):
        if len({name.family for name in names}) != 1 or not names[0].selector:
            return []
        from_one = latex(names[0].selector) == "1" and not latex(names[-1].selector).isdigit()
        return [Subject(names[0], True, names[-1].selector if from_one else ())]
    generic = [index for index in ("i", "j") if scope.meaning(index) is None]
    return [Subject(name, latex(name.selector) in generic) for name in names]


def _is_label(name: Name) -> bool:
    """In a declaration, a superscript of letters can only be part of the name."""
    return (
        len(name.rest) == 1
        and re.fullmatch(r"\^\{([a-z]+|[A-SU-Z])\}", name.rest[0].text) is not None
    )


def declare(scope: Scope, said: Statement, place: Place, fresh: set[str]) -> Scope:
    """`fresh` holds the names just declared, which a further statement refines, not replaces."""
    from .laws import declare_random

    first = said.relations[0] if said.relations else ""
    if "density" in said.words and not first:
        for subject in _required(scope, said.sides[0]):
            scope = scope.bind(Binding(subject.title, Densities(), place))
        return scope
    if first == r"\to" and outermost(said.sides[0], "COLON"):
        return _declare_function(scope, said, place)
    if first == r"\in":
        names = _required(scope, said.sides[0])
        scope = with_sizes(scope, said.sides[1], names, place)
        scope = declare_in(scope, names, said.sides[1], said.words, place)
        fresh.update(key(subject.title) for subject in names)
        rest = Statement([said.sides[0], *said.sides[2:]], said.relations[1:])
        return declare(scope, rest, place, fresh) if rest.relations else scope
    if first in (r"\sim", IID):
        return declare_random(scope, said, place)
    if first in (*DEFINING, "=") and (head := head_of(said.sides[0])):
        return define(scope, head, said.sides[1], place)
    if first in (*ORDERS, r"\ne"):
        scope = _declare_scalars(scope, said, place, fresh)
    return assume(scope, said, place, refining=True)


def _required(scope: Scope, tokens: Sequence[Token]) -> list[Subject]:
    if names := subjects(scope, tokens):
        return names
    raise Unreadable(f"`{latex(tokens)}` is not a list of names")


def letters(tokens: Sequence[Token]) -> list[str]:
    """The names in a size such as `n_1 + d'`."""
    found = []
    for index, token in enumerate(tokens):
        if token.kind == "NAME":
            end = index + 1
            while end < len(tokens) and tokens[end].kind in SCRIPTS:
                end += 1
            found.append(str(sort_scripts(token.text, tokens[index + 1 : end])))
    return found


def with_sizes(
    scope: Scope, domain: Sequence[Token], names: Sequence[Subject], place: Place
) -> Scope:
    """Each letter that is used as a size becomes a dimension."""
    counts = [token for subject in names for token in subject.count]
    for letter in letters([*sets.size_tokens(domain), *counts]):
        scope = with_dimension(scope, letter, place)
    return scope


def with_dimension(scope: Scope, letter: str, place: Place) -> Scope:
    old, new = scope.meaning(letter), s.Dimension(letter)
    if old is None:
        return scope.bind(Binding(letter, new, place))
    if not isinstance(old, s.Variable) or shape_of(old) != SCALAR or key(letter) not in scope.names:
        return scope
    scope = scope.refine(key(letter), old, new)
    for relation in _bounds(new, old.interval) if old.interval is not s.POSITIVE else ():
        scope = scope.assume(Assumption(relation, place.line, place.file), frozenset({key(letter)}))
    return scope


def own_name(scope: Scope, subject: Subject) -> str:
    """The symbol's name, in braces if a family and a plain symbol would otherwise share it."""
    rival = scope.meaning(subject.symbol if subject.is_family else rf"{subject.symbol}_{{\cdot}}")
    rival = rival.node if isinstance(rival, Family) else rival
    return (
        f"{{{subject.symbol}}}" if getattr(rival, "name", "") == subject.symbol else subject.symbol
    )


def bind_subject(scope: Scope, subject: Subject, binding: Binding) -> Scope:
    assert isinstance(binding.meaning, Node)
    if subject.is_family:
        count = Expressions(scope).read(subject.count) if subject.count else None
        binding = replace(binding, meaning=Family(binding.meaning, count))
    elif (
        isinstance(binding.meaning, s.Dimension) and scope.meaning(binding.name) is binding.meaning
    ):
        return scope
    return scope.bind(binding)


def declare_in(
    scope: Scope,
    names: Sequence[Subject],
    tokens: Sequence[Token],
    words: frozenset[str],
    place: Place,
) -> Scope:
    domain, uses = sets.domain(Expressions(scope), tokens), mentioned(tokens, scope.names)
    is_random = bool(words & {"random", "iid"})
    if is_random and (domain.shape[1] != ONE or domain.whole):
        raise Unreadable("a random variable of any law must be a real scalar or vector")
    for subject in names:
        name = own_name(scope, subject)
        symbol = domain.symbol(name)
        if is_random:
            law = p.AnyLaw(f"P_{{{subject.symbol}}}", domain.shape[0], domain.interval)
            symbol = p.Random(name, law)
        elif subject.is_family and domain.counts:
            symbol = s.Variable(name, interval=s.POSITIVE, whole=True)
        stated = not is_random or bool(words & {"iid", "independent"})
        binding = Binding(
            subject.title, symbol, place, uses, doubt=domain.doubt, independent=stated
        )
        scope = bind_subject(scope, subject, binding)
    return scope


def _declare_function(scope: Scope, said: Statement, place: Place) -> Scope:
    names, inputs = split(said.sides[0], "COLON")[:2]
    spaces = [*split(inputs, r"\times"), said.sides[1]]
    for space in spaces:
        scope = with_sizes(scope, space, (), place)
    *domains, values = (sets.domain(Expressions(scope), space) for space in spaces)
    positive = values.interval is s.POSITIVE or values.interval is s.NONNEGATIVE
    plain = all(d == sets.Domain(d.shape) for d in domains) and (
        positive or values == sets.Domain(values.shape)
    )
    for subject in _required(scope, names):
        shapes = tuple(domain.shape for domain in domains)
        function = s.AnyFunction(subject.title, shapes, values.shape, ("positive",) * positive)
        doubt = f"${subject.title}$ was read as any smooth function on the whole space"
        if place.origin != "directive":
            doubt += f": if it is a particular one, add `derive: let {subject.title}(x) := ...`"
        uses = mentioned([token for space in spaces for token in space], scope.names)
        sure = plain and place.origin == "directive"
        scope = scope.bind(
            Binding(subject.title, function, place, uses, doubt="" if sure else doubt)
        )
    return scope


def _declare_scalars(scope: Scope, said: Statement, place: Place, fresh: set[str]) -> Scope:
    r"""`\sigma > 0` declares its subject anew; `a < b` declares what is not yet known."""
    lists = [subjects(scope, _without_square(side)) for side in said.sides]
    is_bound = sum(map(bool, lists)) == 1 and all(
        names or not letters(side) for names, side in zip(lists, said.sides, strict=True)
    )
    for subject in (subject for names in lists for subject in names):
        old = scope.meaning(subject.title)
        again = is_bound and key(subject.title) not in fresh and not isinstance(old, s.Dimension)
        if (old is None and subject.title not in (r"\pi", r"\infty")) or (
            again and old is not None
        ):
            symbol = s.Variable(own_name(scope, subject))
            scope = bind_subject(scope, subject, Binding(subject.title, symbol, place))
            fresh.add(key(subject.title))
    return scope


def _without_square(side: list[Token]) -> list[Token]:
    return [token for token in side if token.text != "^{2}"]


def assume(scope: Scope, said: Statement, place: Place, refining: bool = False) -> Scope:
    """With `refining`, a bound or definiteness becomes part of its symbol if it can."""
    if not said.relations:
        raise Unreadable(f"`{latex(said.tokens)}` is not a relation")
    head = head_of(said.sides[0]) if said.relations[0] in (*DEFINING, "=") else None
    if head and (said.relations[0] != "=" or _must_define(scope, said)):
        return define(scope, head, said.sides[1], place)
    for left, relation, right in zip(said.sides, said.relations, said.sides[1:], strict=False):
        for one in _each(scope, left, refining):
            for other in [right] if relation == r"\in" else _each(scope, right, refining):
                scope = _assume_one(scope, one, relation, other, place, refining)
    return scope


def _must_define(scope: Scope, said: Statement) -> bool:
    """A new name, or a constant set to something random, cannot be a hypothesis."""
    head = head_of(said.sides[0])
    if head is None or is_new(scope, head, said.sides[1]):
        return head is not None
    old = scope.meaning(str(head.name))
    if head.arguments:
        return isinstance(old, s.AnyFunction)
    is_constant = isinstance(old, s.Variable) and key(str(head.name)) not in mentioned(
        said.sides[1], scope.names
    )
    return is_constant and bool(free_randoms(Expressions(scope).read(said.sides[1])))


def _each(scope: Scope, side: list[Token], declaring: bool) -> list[list[Token]]:
    r"""The items of `a, b > 0`. A declaration `\sigma^2 > 0` is taken to be of `\sigma`."""
    if outermost(side, "DOTS") and (family := subjects(scope, side)):
        index = Token("NAME", "i", 0)
        stem = Token("NAME", family[0].symbol, 0)
        return [[stem, Token("SUB", "_{i}", 0, (index,))]]
    return split(side, ",")


def _assume_one(
    scope: Scope, left: list[Token], relation: str, right: list[Token], place: Place, refining: bool
) -> Scope:
    context, uses = Expressions(scope), mentioned([*left, *right], scope.names)
    squared = refining and (relation, latex(right)) == (">", "0") and latex(left[-1:]) == "^{2}"
    value = context.read(left[:-1] if squared and as_name(left) else left)
    if relation == r"\perp":
        if not (is_random_name(value) and is_random_name(context.read(right))):
            raise Unreadable(r"$\perp$ is read only between two random variables")
        return scope.amend(uses, independent=True)
    if relation == r"\in":
        facts = _membership(value, sets.domain(context, right))
    elif relation in SYMBOLS and relation not in (r"\sim", r"\propto", r"\approx"):
        facts = [Relation(value, SYMBOLS[relation], context.read(right))]
    else:
        raise Unreadable(f"`{relation}` cannot be assumed")
    for fact in facts:
        check_limits(fact)
        refined = _refined(scope, fact, uses) if refining and len(facts) == 1 else None
        scope = refined or scope.assume(Assumption(fact, place.line, place.file), uses)
    return scope


def _bounds(value: Node, interval: s.Interval) -> list[Relation]:
    ends = (
        (interval.lower, ">" if interval.lower_open else ">="),
        (interval.upper, "<" if interval.upper_open else "<="),
    )
    return [Relation(value, symbol, end) for end, symbol in ends if end is not None]


def _membership(value: Node, domain: sets.Domain) -> list[Relation]:
    is_whole = isinstance(value, s.Dimension) or getattr(value, "whole", False)
    if shape_of(value) != domain.shape or (domain.whole and not is_whole):
        raise Unreadable(f"${value}$ was declared otherwise: declare it again with `derive: let`")
    if domain.structure == "symmetric":
        return [Relation(value, "=", a.Transpose(value))]
    if domain.structure != "general":
        return [
            Relation(value, "succ" if domain.structure == "definite" else "succeq", s.number(0))
        ]
    return _bounds(value, domain.interval)


def _refined(scope: Scope, fact: Relation, uses: frozenset[str]) -> Scope | None:
    """The scope with the fact built into the one declared symbol that it is about."""
    for left, symbol, right in (
        fact.fields[:3],
        (fact.right, MIRRORED.get(fact.symbol), fact.left),
    ):
        old = (
            left.family if isinstance(left, a.Member) and isinstance(left.index, s.Index) else left
        )
        if not isinstance(old, s.Variable) or (new := _narrowed(old, symbol, right)) is None:
            continue
        for filed in uses:
            meaning = scope.names[filed].meaning
            if (meaning.node if isinstance(meaning, Family) else meaning) is old:
                return scope.refine(filed, old, new)
    return None


def _narrowed(old: s.Variable, symbol: str | None, right: Node) -> s.Variable | None:
    is_square = old.rows == old.columns != ONE
    if is_square and symbol == "=" and right is a.Transpose(old):
        return old if old.symmetric else old.with_fields(structure="symmetric")
    if is_square and symbol in CONES and (right is s.number(0) or isinstance(right, a.Zero)):
        return old if old.structure == "definite" else old.with_fields(structure=CONES[symbol])
    if symbol in ("<", "<=", ">", ">=") and old.columns == ONE and not free_symbols(right):
        end = "lower" if symbol[0] == ">" else "upper"
        is_finite = right not in (s.INFINITY, a.Neg(s.INFINITY))
        if getattr(old.interval, end) is None and is_finite and shape_of(right) == SCALAR:
            changes = {end: right, f"{end}_open": symbol in STRICT}
            return old.with_fields(interval=old.interval.with_fields(**changes))
    return None
