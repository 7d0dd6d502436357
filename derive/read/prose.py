"""Turns what a sentence says into declarations and hypotheses, or into doubts where it is unclear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from derive.language import algebra as a
from derive.language import symbols as s
from derive.language.node import ONE, SCALAR, Node
from derive.language.traverse import free_symbols

from . import sets
from .context import shape_of
from .declarations import (
    DEFINING,
    ORDERS,
    Statement,
    Subject,
    assume,
    declare,
    declare_in,
    statement,
    statements,
    subjects,
    with_sizes,
)
from .definitions import define, head_of, is_new, lose
from .errors import Unreadable
from .expressions import Expressions
from .laws import declare_random, drawn
from .names import key, mentioned
from .scope import Family, Place, Scope
from .sentences import RESTRICTING, Mention, Sentence
from .tex import tokenize
from .tokens import Token, latex, normalise, outermost
from .values import is_random_name
from .vocabulary import IID

INTRODUCING = ("let", "for")
STATING = ("let", "for", "where", "assume")
OPPOSITES = {"=": r"\ne", r"\ne": "=", "<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<"}
# What an adjective says of a square matrix, any matrix, a vector or a scalar X.
ADJECTIVES = {
    "square": {
        "symmetric": r"X = X^\top",
        "definite": r"X \succ 0",
        "precision": r"X \succ 0",
        "semidefinite": r"X \succeq 0",
        "covariance": r"X \succeq 0",
        "skew": r"X^\top = -X",
        "idempotent": "X X = X",
        "orthogonal": r"X^\top X = I",
    },
    "matrix": {"isometric": r"X^\top X = I", "orthonormal": r"X^\top X = I"},
    "vector": {"unit": r"X^\top X = 1", "nonzero": r"X^\top X > 0"},
    "scalar": {
        "positive": "X > 0",
        "negative": "X < 0",
        "nonnegative": r"X \ge 0",
        "nonzero": r"X \ne 0",
    },
}
DESCRIPTIVE = {"covariance", "precision"}  # nouns, which say nothing of other shapes


@dataclass(frozen=True)
class Change:
    """One thing that prose says. If `apply` fails, `otherwise` keeps later steps from a guess."""

    apply: Callable[[Scope], Scope]
    otherwise: Callable[[Scope, Unreadable], Scope]
    temporary: bool  # it lasts to the end of the paragraph
    names: frozenset[str] = frozenset()  # those whose shape it gives


def changes(sentence: Sentence, file: str, origin: str = "prose") -> list[Change]:
    """Shapes come first, since the rest of a sentence may lean on ones given later in it."""
    fresh: set[str] = set()
    ranked: list[tuple[int, Change]] = []
    for mention in sentence.mentions:
        place = Place(file, mention.line, "display" if origin == "display" else "prose")
        for said in _statements(mention):
            fact = _Fact(said, mention, place, fresh, sentence)
            first = said.relations[0] if said.relations else ""
            if first == r"\in":
                names = frozenset(key(s.title) for s in subjects(Scope(), said.sides[0]))
                ranked.append((0, Change(fact.shape, fact.failed, False, names)))
            if first:
                rank = 1 if first == r"\in" else 3 if first in (r"\sim", IID, "=", *DEFINING) else 2
                lasts = not mention.temporary and mention.mode != "reason"
                ranked.append((rank, Change(fact.apply, fact.failed, not lasts)))
                if mention.mode == "for" and lasts:
                    ranked.append((rank, Change(fact.quantified, fact.failed, True)))
            if mention.words:
                ranked.append(
                    (
                        2,
                        Change(
                            fact.described,
                            fact.doubted,
                            mention.temporary or mention.mode == "reason",
                        ),
                    )
                )
    if sentence.unknown:
        ranked.append(
            (4, Change(partial(_not_understood, sentence), partial(_doubt_all, sentence), True))
        )
    return [change for _, change in sorted(ranked, key=lambda pair: pair[0])]


def _template(text: str, **parts: list[Token]) -> list[Token]:
    return [t for token in normalise(tokenize(text)) for t in parts.get(token.text, [token])]


def _statements(mention: Mention) -> Iterator[Statement]:
    r"""A mention's statements. "An $n \times k$ matrix $A$" is one too."""
    words = set(mention.words)
    for said in statements(mention.tokens):
        space = None
        if mention.size and not said.relations:
            power = Token("SUP", f"^{{{latex(mention.size)}}}", mention.line, tuple(mention.size))
            space = [*_template(r"\mathbb{R}"), power]
        elif not said.relations and not words & {
            "function",
            "functions",
            "valued",
            "matrix",
            "vector",
        }:
            if words & {"scalar", "scalars"} or ("real" in words and words & {"number", "numbers"}):
                space = _template(r"\mathbb{R}")
            elif "positive" in words and words & {"integer", "integers"}:
                space = _template(r"\mathbb{N}")
        said = Statement([said.sides[0], space], [r"\in"]) if space else said
        if said.relations[:1] == [r"\in"]:
            said = replace(said, words=frozenset(words & {"random", "iid", "independent"}))
        yield said


def _not_understood(sentence: Sentence, scope: Scope) -> Scope:
    raise Unreadable(f'the words "{" ".join(sentence.unknown[:6])}" were not understood')


def _doubt_all(sentence: Sentence, scope: Scope, error: Unreadable) -> Scope:
    doubt = f"it stands under a condition in which {error}: state it with `derive: assume ...`"
    names = {
        name for m in sentence.mentions if m.temporary for name in mentioned(m.tokens, scope.names)
    }
    return scope.amend(names, doubt=doubt) if names else replace(scope, doubt=doubt)


@dataclass(frozen=True)
class _Fact:
    said: Statement
    mention: Mention
    place: Place
    fresh: set[str]
    sentence: Sentence

    def outranked(self, scope: Scope, name: str) -> bool:
        binding = scope.find(name)
        return bool(binding and binding.meaning is not None and binding.place.origin == "directive")

    def shape(self, scope: Scope) -> Scope:
        """Declares each name in a set. Within a condition only the shape is kept for later."""
        names = subjects(scope, self.said.sides[0])
        if not names or self.mention.negated:
            return scope
        tokens = self.said.sides[1]
        scope = with_sizes(scope, tokens, names, self.place)
        domain = sets.domain(Expressions(scope), tokens)
        for subject in names:
            if self.outranked(scope, subject.title):
                scope = self._contradicted(scope, subject, domain)
            elif self._introduces(scope, subject, domain):
                kept = (
                    tokens if not self.mention.temporary or domain.whole else _plain(domain, tokens)
                )
                scope = declare_in(scope, [subject], kept, self.said.words, self.place)
                self.fresh.add(key(subject.title))
        return scope

    def _contradicted(self, scope: Scope, subject: Subject, domain: sets.Domain) -> Scope:
        binding = scope.find(subject.title)
        assert binding
        is_far = self.place.file != binding.place.file or self.place.line > binding.place.line + 5
        if (
            isinstance(binding.meaning, Node)
            and shape_of(binding.meaning) != domain.shape
            and is_far
        ):
            doubt = (
                f"line {self.place.line} gives ${subject.name}$ another shape than the directive "
                f"at line {binding.place.line}: add `derive: reset`, or declare it again"
            )
            return scope.amend([key(binding.name)], doubt=doubt)
        return scope

    def _introduces(self, scope: Scope, subject: Subject, domain: sets.Domain) -> bool:
        """Whether this is a new symbol, not a reminder of an old one's shape."""
        old = scope.meaning(subject.title)
        old = old.node if isinstance(old, Family) else old
        if not isinstance(old, Node) or shape_of(old) != domain.shape:
            return True
        if self.said.words & {"random", "iid"}:
            return not is_random_name(old) or self.mention.mode == "let"
        if self.mention.mode == "for" and not self.mention.temporary:
            return old is not domain.symbol(subject.symbol)
        return self.mention.mode == "let" and not self.mention.temporary

    def apply(self, scope: Scope) -> Scope:
        said, mode = self.said, self.mention.mode
        first = said.relations[0]
        if self.mention.negated:
            if len(said.relations) > 1 or first not in OPPOSITES:
                raise Unreadable('what follows "unless" has no simple opposite')
            return assume(scope, replace(said, relations=[OPPOSITES[first]]), self.place)
        if first == r"\in":
            return self._restricted(scope)
        if first in (r"\sim", IID):
            return self._random(scope)
        if first == r"\to":
            colons = outermost(said.sides[0], "COLON")
            names = subjects(scope, said.sides[0][: colons[0]]) if colons else []
            is_open = names and not any(self.outranked(scope, subject.title) for subject in names)
            is_news = is_open and (mode in STATING or scope.meaning(names[0].title) is None)
            return declare(scope, said, self.place, self.fresh) if is_news else scope
        if any(outermost(side, "DOTS") for side in said.sides[1:]):
            return scope  # i = 1, \dots, N
        if first in ("=", *DEFINING):
            return self._equation(scope)
        return self._inequality(scope) if mode != "result" else scope

    def _restricted(self, scope: Scope) -> Scope:
        """What a set says beyond the shape, of a name that it did not just declare."""
        names = subjects(scope, self.said.sides[0])
        if not self.mention.temporary:
            known = [n for n in names if key(n.title) not in self.fresh]
            if not known or any(self.outranked(scope, n.title) for n in known):
                return scope
            if self.mention.mode in ("result", "reason") or not all(
                _is_free(scope, n) for n in known
            ):
                return scope
        if not names:
            return scope
        membership = Statement(self.said.sides[:2], [r"\in"])
        return assume(scope, membership, self.place, refining=not self.mention.temporary)

    def quantified(self, scope: Scope) -> Scope:
        """ "For $t > 0$" narrows a symbol of a directive, to the end of the paragraph."""
        names = [n for side in self.said.sides for n in subjects(scope, side)]
        is_bound = self.said.relations[0] in (*ORDERS, r"\in", r"\succ", r"\succeq")
        if is_bound and any(self.outranked(scope, subject.title) for subject in names):
            return assume(scope, self.said, self.place)
        return scope

    def _random(self, scope: Scope) -> Scope:
        names, _ = drawn(scope, self.said.sides[0])
        if not names or any(self.outranked(scope, subject.title) for subject in names):
            return scope
        if self.mention.mode not in STATING and not all(is_undrawn(scope, n) for n in names):
            return scope  # a remark about a variable that already has a law
        if self.mention.mode in ("result", "reason"):
            raise Unreadable("its law is concluded there, not declared")
        self.fresh.update(key(subject.title) for subject in names)
        return declare_random(scope, self.said, self.place)

    def _equation(self, scope: Scope) -> Scope:
        said, mode = self.said, self.mention.mode
        head, explicit = head_of(said.sides[0]), said.relations[0] != "="
        if head and not (explicit or is_new(scope, head, said.sides[1])):
            old = scope.meaning(str(head.name))
            explains = mode in ("let", "where") and not self.mention.temporary
            if explains and isinstance(old, s.Variable) and not head.arguments:
                return set_to(scope, str(head.name), said.sides[1], self.place)
            explicit = explains and old is not None and not isinstance(old, s.Dimension)
            if not explicit:
                head = None
        if head and (explicit or mode in STATING):
            if self.outranked(scope, str(head.name)):
                return scope
            return define(scope, head, said.sides[1], self.place, inferred=said.relations[0] == "=")
        return scope if head or mode in ("plain", "result") else self._hypothesis(scope)

    def _inequality(self, scope: Scope) -> Scope:
        said, mode = self.said, self.mention.mode
        names = [
            n for side in said.sides for n in subjects(scope, [t for t in side if t.text != "^{2}"])
        ]
        if self.mention.temporary or mode == "reason":
            if self.mention.temporary and names and scope.meaning(names[0].title) is None:
                return declare(scope, said, self.place, set())
            return self._hypothesis(scope)
        if any(self.outranked(scope, subject.title) for subject in names):
            return self._hypothesis(scope) if mode in ("assume", "where") else scope
        if mode == "plain" and not (
            len(names) == 1 and (_is_free(scope, names[0]) or scope.meaning(names[0].title) is None)
        ):
            return scope
        if not names and mode == "plain":
            return scope
        kept = {key(n.title) for n in names if mode not in INTRODUCING or not _is_scalar(scope, n)}
        return declare(scope, said, self.place, self.fresh | kept)

    def _hypothesis(self, scope: Scope) -> Scope:
        """A fact given as a reason is not assumed: it may be the very mistake."""
        if self.mention.mode != "reason":
            return assume(scope, self.said, self.place)
        return _cited(scope, self.said, self.place)

    def described(self, scope: Scope) -> Scope:
        """What the adjectives say of each name."""
        mode, words = self.mention.mode, self.mention.words
        for subject in subjects(scope, self.said.sides[0]) if mode != "result" else ():
            value = scope.meaning(subject.title)
            binds = self.mention.temporary or mode in ("assume", "reason")
            if not isinstance(value, Node) or not (binds or _is_free(scope, subject)):
                continue
            if self.outranked(scope, subject.title) and not binds:
                continue
            if (
                "random" in words
                and isinstance(value, s.Variable)
                and not self.outranked(scope, subject.title)
            ):
                raise Unreadable("it is called random, but has no law")
            table = _adjectives(value, subject)
            for word in dict.fromkeys(words):
                if word in table and not self.mention.negated:
                    name = [Token("NAME", str(subject.name), self.place.line)]
                    said = statement(_template(table[word], X=name))
                    lasts = not self.mention.temporary
                    scope = (
                        _cited(scope, said, self.place)
                        if mode == "reason"
                        else assume(scope, said, self.place, lasts)
                    )
            known = {word for table in ADJECTIVES.values() for word in table} - DESCRIPTIVE
            unread = [
                w
                for w in words
                if (w in known or RESTRICTING.search(w))
                and (w not in table or self.mention.negated)
            ]
            if unread and not (unread == ["positive"] and isinstance(value, s.Dimension)):
                if self.mention.temporary:
                    raise Unreadable(f'the word "{unread[0]}" was not understood')
                scope = scope.amend(
                    [key(subject.title)], doubt=self._doubt(subject.title, f'"{unread[0]}"')
                )
        return scope

    def _doubt(self, name: str, cause: object) -> str:
        return (
            f"line {self.place.line} says more of ${name}$ than was understood ({cause}): "
            "state it with `derive: let ...` or `derive: assume ...`"
        )

    def doubted(self, scope: Scope, error: Unreadable) -> Scope:
        for name in mentioned(self.said.tokens, scope.names):
            if not isinstance(scope.names[name].meaning, s.Dimension) or self.mention.temporary:
                scope = scope.amend([name], doubt=self._doubt(scope.names[name].name, error))
        return scope

    def failed(self, scope: Scope, error: Unreadable) -> Scope:
        """A name that was being introduced loses any older meaning; others come under doubt."""
        said, first = self.said, self.said.relations[0]
        titles = [subject.title for subject in drawn(scope, said.sides[0])[0]]
        if first in ("=", *DEFINING) and (head := head_of(said.sides[0])):
            titles = [head.title(first == "=")]
        introduces = (
            first in (r"\in", r"\sim", IID, "=", *DEFINING) and self.mention.mode != "reason"
        )
        for title in titles:
            if introduces and not self.outranked(scope, title):
                is_kept = first in ("=", r"\in") and isinstance(scope.meaning(title), s.Variable)
                if not is_kept or (first == r"\in" and self.mention.mode in INTRODUCING):
                    scope = lose(scope, title, self.place, error)
                    continue
            if key(title) in scope.names and (
                self.mention.temporary or not self.outranked(scope, title)
            ):
                scope = scope.amend([key(title)], doubt=self._doubt(title, error))
        return (
            scope
            if titles or self.mention.mode in ("plain", "result")
            else self.doubted(scope, error)
        )


def _plain(domain: sets.Domain, tokens: list[Token]) -> list[Token]:
    """The set of all arrays of that shape."""
    size = sets.size_tokens(tokens)
    if domain.structure != "general" and not outermost(size, r"\times"):
        size = [*size, Token("TIMES", r"\times", 0), *size]
    power = [Token("SUP", f"^{{{latex(size)}}}", 0, tuple(size))] if size else []
    return [*_template(r"\mathbb{R}"), *power]


def _is_free(scope: Scope, subject: Subject) -> bool:
    return isinstance(scope.meaning(subject.title), s.Variable | s.Dimension)


def _is_scalar(scope: Scope, subject: Subject) -> bool:
    return isinstance(value := scope.meaning(subject.title), Node) and shape_of(value) == SCALAR


def is_undrawn(scope: Scope, subject: Subject) -> bool:
    """Whether a name has no law yet, so that giving it one declares it."""
    old = scope.meaning(subject.title)
    old = old.node if isinstance(old, Family) else old
    if getattr(getattr(old, "law", None), "interval", None) is not None:  # "a random vector $X$"
        binding = scope.find(subject.title)
        return bool(binding and binding.place.origin != "directive")
    return not isinstance(old, Node) or isinstance(old, s.Variable | s.Dimension)


def _adjectives(value: Node, subject: Subject) -> dict[str, str]:
    rows, columns = shape_of(value) or (None, None)
    if rows is None:
        return {}
    if columns == ONE:
        return ADJECTIVES["scalar" if rows == ONE else "vector"]
    table = ADJECTIVES["matrix"] | (ADJECTIVES["square"] if rows == columns else {})
    is_block = subject.name.subscript and len(subject.name.subscript.inner) > 1
    return {word: text for word, text in table.items() if not (is_block and word in DESCRIPTIVE)}


def _cited(scope: Scope, said: Statement, place: Place) -> Scope:
    """Casts doubt, unless the fact that is cited is already in force."""
    after = assume(scope, said, place, refining=True)
    known = {h.assumption.relation for h in scope.hypotheses}
    names = mentioned(said.tokens, scope.names)
    same = all(after.names[name].meaning is scope.names[name].meaning for name in names)
    added = [
        h.assumption.relation
        for h in assume(scope, said, place).hypotheses[len(scope.hypotheses) :]
    ]
    if (same and len(after.hypotheses) == len(scope.hypotheses)) or all(
        _in_force(r, known) for r in added
    ):
        return scope
    doubt = f"it may rest on ${latex(said.tokens)}$ (line {place.line}): add `derive: assume {latex(said.tokens)}`"
    free = [n for n in names if isinstance(scope.names[n].meaning, s.Variable)]
    return scope.amend(free, doubt=doubt)


def _in_force(relation: Node, known: set[Node]) -> bool:
    left, symbol, right = relation.fields[:3]
    if symbol == "=" and (
        relation.with_fields(left=right, right=left) in known or _same(left, right)
    ):
        return True
    is_sign = symbol in (">", ">=") and right is s.number(0)
    return relation in known or (is_sign and getattr(left, "interval", None) is s.POSITIVE)


def _same(left: Node, right: Node) -> bool:
    pairs = ((left, right), (right, left))
    return any(
        (isinstance(one, s.Named) and one.body is other)
        or (getattr(one, "symmetric", False) and other is a.Transpose(one))
        for one, other in pairs
    )


def set_to(scope: Scope, name: str, tokens: list[Token], place: Place) -> Scope:
    """Notes that the text sets a declared symbol to a value, which later steps may rely on."""
    binding = scope.find(name)
    assert binding and isinstance(binding.meaning, Node)
    try:
        value = Expressions(scope).read(tokens)
    except Unreadable:
        value = None
    fits = value is not None and (
        value is s.number(0) or shape_of(value) in (None, shape_of(binding.meaning))
    )
    if value is not None and fits and binding.meaning not in free_symbols(value):
        return scope.amend([key(binding.name)], setting=value)
    doubt = (
        f"line {place.line} sets ${name}$ to something: define it with `derive: let {name} := ...`"
    )
    return scope.amend([key(binding.name)], doubt=doubt)
