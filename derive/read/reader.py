"""Goes through a document's paragraphs in order, keeping the scope and collecting claims."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from derive.language.claims import Claim, Step

from . import directives, prose
from .blocks import Directive, Formula, Notice, Prose
from .chains import Chain, cut
from .definitions import head_of
from .displays import DisplayReader
from .errors import Unreadable
from .names import key, mentioned
from .paragraphs import Item, continues_sentence
from .scope import Place, Scope
from .sentences import CUES, Sentence, sentences
from .sources import Span
from .steps import TOO_DEEP, Marks
from .tokens import Token, normalise, outermost

# Words just before a display that present it as something to be met, not as an identity.
LEADS_TO_CONDITION = re.compile(
    r"\b(solv(e|es|ing)|solutions? (of|to)|satisf\w+|such that|subject to|s\.t\.|suppose|assum(e|ing)|"
    r"requir\w+|constraints?|conditions?|normal equations|iff?|to zero|to 0)\b"
    r"(?:(?!then|have|get)[^.]){0,40}$",
    re.I,
)


@dataclass(frozen=True)
class Display:
    """One displayed formula. `directives` are those before it that the reader leaves to others."""

    file: str
    line: int
    span: Span
    scope: Scope = field(repr=False)
    claims: tuple[Claim, ...] = ()
    directives: tuple[Directive, ...] = ()
    chains: tuple[Chain, ...] = field(default=(), repr=False)


class Reader:
    """`scope` is what holds here; `lasting` is what will still hold after this paragraph."""

    def __init__(
        self, scope: Scope, words: Collection[str], answers: Mapping[str, Scope] | None = None
    ) -> None:
        self.scope = self.lasting = scope
        self.words, self.answers, self.restricted = words, answers or {}, answers is not None
        self.marks = Marks()
        self.foreign: list[Directive] = []
        self.previous: list[Token] = []
        self.displays: list[Display] = []
        self.definitions: list[Notice] = []
        self.warnings: list[Notice] = []

    def read(self, paragraph: list[Item]) -> None:
        said = {
            i: self.sentences(item) for i, item in enumerate(paragraph) if isinstance(item, Prose)
        }
        pending = {
            i: [(s, prose.changes(s, self.file_of(paragraph[i]))) for s in said[i]] for i in said
        }
        stated = [s for i in said for s in said[i] if _states_independence(s)]
        index = 0
        while index < len(paragraph):
            item, end = paragraph[index], index + 1
            if isinstance(item, Directive):
                self.directive(item)
            elif isinstance(item, Prose):
                for _, changes in pending[index]:
                    self.apply(changes)
            else:
                tokens, end = _whole_display(paragraph, index)
                following = next(
                    (
                        i
                        for i in range(end, len(paragraph))
                        if not isinstance(paragraph[i], Formula)
                    ),
                    end,
                )
                after = paragraph[following] if following in said else None
                clause = (
                    pending[following]
                    if isinstance(after, Prose) and _qualifies(after, said[following])
                    else []
                )
                before = paragraph[index - 1] if index else None
                self.display(
                    item, tokens, before if isinstance(before, Prose) else None, clause, stated
                )
            index = end
            self.note_independence(stated)
        self.scope = self.lasting

    def file_of(self, item: Item) -> str:
        return item.formulas[0].file if isinstance(item, Prose) and item.formulas else ""

    def sentences(self, text: Prose) -> list[Sentence]:
        formulas = []
        for formula in text.formulas:
            tokens: list[Token] = []
            with suppress(Unreadable):
                tokens = [] if formula.error else normalise(formula.tokens)
            formulas.append((tokens, formula.line))
        return sentences(text.text, formulas)

    def change(self, apply: Callable[[Scope], Scope], temporary: bool = False) -> None:
        same = self.scope is self.lasting
        self.scope = apply(self.scope)
        if not temporary:
            self.lasting = self.scope if same else apply(self.lasting)

    def apply(self, changes: list[prose.Change]) -> list[prose.Change]:
        """Makes the changes, each as soon as what it needs is known. Returns those that failed."""
        failed = changes
        while changes:
            failed = [change for change in changes if not self.attempt(change)]
            changes = failed if len(failed) < len(changes) <= 20 else []
        for change in failed:
            with suppress(Unreadable):
                self.change(partial(self.tried, change), change.temporary)
        return failed

    def attempt(self, change: prose.Change) -> bool:
        before = self.scope
        try:
            after = self.permitted(before, change.apply(before))
        except (Unreadable, RecursionError):
            return False
        if not change.temporary:
            self.lasting = after if before is self.lasting else self.tried(change, self.lasting)
        self.scope = after
        if after.names is not before.names:
            self.note_definitions(before, after)
        return True

    def permitted(self, before: Scope, after: Scope) -> Scope:
        return before.with_definitions_of(after) if self.restricted else after

    def tried(self, change: prose.Change, scope: Scope) -> Scope:
        try:
            return self.permitted(scope, change.apply(scope))
        except Unreadable as error:
            return self.permitted(scope, change.otherwise(scope, error))
        except RecursionError:
            return self.permitted(scope, change.otherwise(scope, Unreadable(TOO_DEEP)))

    def note_definitions(self, before: Scope, after: Scope) -> None:
        for name, binding in after.names.items():
            old = before.names.get(name)
            if (
                binding.inferred
                and binding.meaning is not None
                and (not old or old.place != binding.place)
            ):
                body = getattr(binding.meaning, "body", None)
                text = (
                    f"{binding.name} := {body}"
                    if hasattr(body, "fields")
                    else f"{binding.name}, a function"
                )
                self.definitions.append(Notice(binding.place.file, binding.place.line, text))

    def note_independence(self, stated: list[Sentence]) -> None:
        for sentence in stated:
            tokens = [token for mention in sentence.mentions for token in mention.tokens]

            def clear(scope: Scope, tokens: list[Token] = tokens) -> Scope:
                names = mentioned(tokens, scope.names) if tokens else scope.names
                return scope.amend(
                    [n for n in names if not scope.names[n].independent], independent=True
                )

            self.change(clear, sentence.conditional)

    def directive(self, directive: Directive) -> None:
        word, complaints = directive.word, []
        try:
            if word in self.words:
                self.foreign.append(directive)
                if word == "answer" and directive.argument in self.answers:
                    start = self.answers[directive.argument].with_definitions_of(
                        self.scope, directive.file
                    )
                    self.scope = self.lasting = start
            elif word in ("let", "assume", *directives.SHORTHANDS):
                complaints = (
                    directives.stated(self.scope, directive, self.restricted)[1]
                    if self.scope is not self.lasting
                    else []
                )

                def state(scope: Scope) -> Scope:
                    scope, found = directives.stated(scope, directive, self.restricted)
                    complaints[:] = complaints or found
                    return scope

                self.change(state)
            elif word not in directives.OWN_WORDS:
                complaints = [directives.unknown_word(word, self.words)]
            elif self.restricted and word != "in":
                pass
            elif word == "reset":
                self.scope = self.lasting = Scope(
                    numerator_layout=self.scope.numerator_layout,
                    reset_at=Place(directive.file, directive.line, "directive"),
                )
                self.previous = []
            elif word == "layout":
                self.change(lambda scope: directives.layout(scope, directive))
            else:
                self.marks = directives.mark(self.marks, directive)
        except (Unreadable, RecursionError) as error:
            cause = TOO_DEEP if isinstance(error, RecursionError) else error
            complaints = [f"this directive was not read: {cause}"]
            doubt = f"the directive at line {directive.line} was not read: {cause}"
            if word in ("let", "assume"):
                self.change(lambda scope: replace(scope, doubt=doubt))
        self.warnings += [Notice(directive.file, directive.line, text) for text in complaints]

    def display(
        self,
        formula: Formula,
        tokens: list[Token] | Unreadable,
        before: Prose | None,
        clause: list[tuple[Sentence, list[prose.Change]]],
        stated: list[Sentence],
    ) -> None:
        chains = [] if isinstance(tokens, Unreadable) else cut(tokens)
        if clause:  # "where ..." after a display is needed in it
            heads = {
                key(str(h.name))
                for c in chains
                if c.links and c.links[0].relation in ("=", ":=") and (h := head_of(c.head))
            }
            early = [change for change in clause[0][1] if not change.names & heads]
            failed = self.apply(early)
            clause[0] = (clause[0][0], failed)
            self.note_independence(stated)
        scope = replace(self.scope, macros=formula.macros)
        claims: list[Claim] = []
        if self.marks.role != "skip":
            try:
                if isinstance(tokens, Unreadable):
                    raise tokens
                claims = self.claims(formula, chains, before)
            except (Unreadable, RecursionError) as error:
                problem = TOO_DEEP if isinstance(error, RecursionError) else str(error)
                step = Step(None, line=formula.line, problem=problem)
                claims = [Claim(_label(formula), (step,), file=formula.file, line=formula.line)]
                self.previous = []
        else:
            self.previous = list(chains[-1].last) if chains else []
        used = tuple(chains) if self.marks.role != "skip" else ()
        self.displays.append(
            Display(
                formula.file,
                formula.line,
                formula.span,
                scope,
                tuple(claims),
                tuple(self.foreign),
                used,
            )
        )
        self.marks, self.foreign = Marks(), []

    def claims(self, formula: Formula, chains: list[Chain], before: Prose | None) -> list[Claim]:
        lead = LEADS_TO_CONDITION.search(before.text[-80:]) if before else None
        doubt = (
            f'the words "{lead[1]}" present it as a condition: mark it `derive: given`'
            if lead
            else ""
        )
        readers = [
            DisplayReader(scope, formula.file, self.marks, self.restricted, doubt, self.previous)
            for scope in (
                [self.scope] if self.scope is self.lasting else [self.scope, self.lasting]
            )
        ]
        for reader in readers:
            reader.read(chains)
        self.scope, self.lasting = readers[0].scope, readers[-1].scope
        self.previous = list(readers[0].previous)
        self.definitions += readers[0].definitions
        self.warnings += readers[0].warnings
        claims = readers[0].claims
        owned = {claim.id for claim in claims}
        spare = [
            name for chain in chains if (name := chain.label or chain.tag) and name not in owned
        ]
        fallback = formula.label or (spare[0] if len(spare) == 1 and not any(owned) else "")
        if len(chains) == 1:
            claims = [replace(claim, line=formula.line) for claim in claims]
        return [replace(claim, id=claim.id or fallback) for claim in claims]


def _label(formula: Formula) -> str:
    label = re.search(r"\\label\{([^{}]*)\}", "".join(token.text for token in formula.tokens))
    return label[1] if label else formula.label or ""


def _states_independence(sentence: Sentence) -> bool:
    words = set(sentence.words)
    return bool(words & {"independent", "independently", "iid"}) and not words & {
        "not",
        "dependent",
        "conditionally",
    }


def _qualifies(text: Prose, said: list[Sentence]) -> bool:
    """Whether the words after a display begin with a clause about it."""
    first = next((word for word in said[0].words if word.isalpha()), "") if said else ""
    is_cue = CUES.get(first) in ("if", "for", "where", "assume") or first in (
        "since",
        "because",
        "using",
        "which",
    )
    return continues_sentence(text) and is_cue


def _tokens(formula: Formula) -> list[Token] | Unreadable:
    try:
        return Unreadable(formula.error) if formula.error else normalise(formula.tokens)
    except Unreadable as error:
        return error


def _whole_display(paragraph: list[Item], index: int) -> tuple[list[Token] | Unreadable, int]:
    """A display's tokens, with those of any displays after it that only go on with its sum."""
    first = paragraph[index]
    assert isinstance(first, Formula)
    tokens, end = _tokens(first), index + 1
    while (
        isinstance(tokens, list)
        and end < len(paragraph)
        and isinstance(item := paragraph[end], Formula)
    ):
        start = next(
            (t.text for t in item.tokens if t.text not in (" ", "&", r"\quad", r"\qquad")), ""
        )
        more = _tokens(item) if start in ("+", "-", r"\times", r"\cdot") else None
        if not isinstance(more, list) or (start == "-" and outermost(more, "RELATION")):
            break
        tokens += [Token("BREAK", r"\\", item.line), *more]
        end += 1
    return tokens, end
