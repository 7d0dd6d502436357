"""From the chains of one display to claims, definitions and hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from derive.language import symbols as s
from derive.language.claims import Claim, Step
from derive.language.goals import relevant_assumptions
from derive.language.probability import Random

from . import prose, remarks
from .blocks import Notice
from .chains import Chain, Link
from .declarations import DEFINING, ORDERS, assume, declare, statement, subjects
from .definitions import Head, define, head_of, is_new, lose, near_miss
from .errors import Unreadable
from .laws import declare_random, drawn
from .names import mentioned
from .scope import Place, Scope
from .sentences import Mention, Sentence
from .steps import Marks, build_step, is_stationary, read_side, set_symbol, with_doubt
from .tokens import Token, latex, outermost
from .vocabulary import IID

NO_CLAIM = (r"\in", r"\to", r"\subset")
CONDITION = (
    "it reads as a condition, not an identity: mark it `derive: given` or `derive: define`, "
    "or `derive: skip`"
)


@dataclass
class DisplayReader:
    """Reads one display. A `restricted` one is a student's: nothing in it is taken on trust."""

    scope: Scope
    file: str
    marks: Marks = field(default_factory=Marks)
    restricted: bool = False
    doubt: str = ""  # from the words that lead up to it
    previous: Sequence[Token] = ()  # the last side of the display before
    claims: list[Claim] = field(default_factory=list)
    definitions: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def read(self, chains: list[Chain]) -> None:
        for chain in chains:
            place = Place(self.file, chain.line, "directive" if self.marks.role else "display")
            asides = {
                id(remark): remarks.sort_remark(remark, self.file)
                for link in chain.links
                for remark in link.remarks
            }
            problems = {}
            for number, aside in asides.items():
                if aside.kind == "explanation":
                    self.scope, problems[number] = self._explained(aside)
            if chain.links and self.marks.role == "given":
                self._given(chain, place)
            elif chain.links:
                self._chain(chain, place, asides, problems)
            self.previous = chain.last

    def _explained(self, aside: remarks.Aside) -> tuple[Scope, str]:
        scope, problem = remarks.under(self.scope, aside)
        return (self.scope.with_definitions_of(scope), "") if self.restricted else (scope, problem)

    def _given(self, chain: Chain, place: Place) -> None:
        said = statement(list(chain.tokens if chain.head else [*self.previous, *chain.tokens]))
        try:
            is_declaration = said.relations[0] in (r"\sim", IID) or (
                said.relations[0] in (r"\in", *ORDERS)
                and any(
                    self.scope.meaning(n.title) is None for n in subjects(self.scope, said.sides[0])
                )
            )
            if is_declaration:
                self.scope = declare(self.scope, said, place, set())
            else:
                self.scope = assume(self.scope, said, place)
        except Unreadable as error:
            self.warn(place, f"this hypothesis was not read: {error}")
            self.scope = self.scope.doubting(mentioned(said.tokens, self.scope.names), place, error)

    def warn(self, place: Place, message: str) -> None:
        self.warnings.append(Notice(place.file, place.line, message))

    def _chain(
        self, chain: Chain, place: Place, asides: dict[int, remarks.Aside], problems: dict[int, str]
    ) -> None:
        head, links = chain.head or list(self.previous), chain.links
        is_first = bool(chain.head)
        if is_first and self._declares(chain, place):
            return
        if is_first and (defined := self._defines(chain, place)) is not None:
            head, links, is_first = links[0].side, links[1:], False
        if links and links[-1].relation == "=:" and (named := head_of(links[-1].side)):
            if self._may_define(named, explicit=True, body=[]):
                self._define(named, [links[-2].side if len(links) > 1 else head], place, False)
                links = links[:-1]
        scope = self.scope
        for number, aside in asides.items():
            if aside.kind == "condition" and not self.restricted:
                scope, problems[number] = remarks.under(scope, aside)
        steps = self._steps(scope, head, links, asides, problems)
        if steps and not self.restricted:
            steps = self._spared(steps, links, chain, is_first, place)
        if steps:
            relations = [step.relation for step in steps if step.relation is not None]
            every = [hypothesis.assumption for hypothesis in scope.hypotheses]
            used = (
                {a for r in relations for a in relevant_assumptions(r, every)} if every else set()
            )
            assumptions = tuple(assumption for assumption in every if assumption in used)
            name = chain.label or chain.tag or ""
            self.claims.append(
                Claim(name, tuple(steps), assumptions, file=self.file, line=chain.line)
            )

    def _declares(self, chain: Chain, place: Place) -> bool:
        r"""A displayed `x \in S`, or `X \sim P` of a name that has no law yet."""
        said = statement(list(chain.tokens))
        first = chain.links[0].relation
        names = drawn(self.scope, chain.head)[0]
        is_bound = first in (*ORDERS, r"\succ", r"\succeq") and latex(chain.last) == "0"
        is_unknown = bool(names) and all(self.scope.meaning(n.title) is None for n in names)
        if first in (r"\sim", IID) and names and not self.restricted:
            if self.marks.role != "define" and not all(
                prose.is_undrawn(self.scope, n) for n in names
            ):
                return False
            try:
                self.scope = declare_random(self.scope, said, place)
            except Unreadable as error:
                self.warn(place, f"this declaration was not read: {error}")
                for subject in names:
                    self.scope = lose(self.scope, subject.title, place, error)
            return True
        is_function = first == r"\to" and bool(outermost(chain.head, "COLON"))
        if (
            first == r"\in"
            or is_function
            or (is_bound and is_unknown and first in ORDERS and len(chain.links) == 1)
        ):
            sentence = Sentence([Mention(chain.tokens, place.line, "where")], [], [], False)
            for change in (
                prose.changes(sentence, self.file, "display") if not self.restricted else ()
            ):
                try:
                    self.scope = change.apply(self.scope)
                except Unreadable as error:
                    self.scope = change.otherwise(self.scope, error)
            return True
        return False

    def _may_define(self, head: Head, explicit: bool, body: Sequence[Token]) -> bool:
        return (explicit and not self.restricted) or is_new(self.scope, head, body)

    def _defines(self, chain: Chain, place: Place) -> Head | None:
        first = chain.links[0].relation
        explicit = first in DEFINING or (first == "=" and self.marks.role == "define")
        head = head_of(chain.head) if first in (*DEFINING, "=") else None
        if head and self._may_define(head, explicit, chain.links[0].side):
            count = next(
                (i for i, k in enumerate(chain.links) if i and k.relation != "="), len(chain.links)
            )
            self._define(head, [link.side for link in chain.links[:count]], place, not explicit)
            return head
        if (
            explicit and first != r"\equiv" and not self.restricted
        ):  # of notation, such as N(x) := ...
            if self.marks.role == "define":
                self.warn(place, f"`{latex(chain.head)}` is not a name, so it was not defined")
            return Head(chain.head, None)  # type: ignore[arg-type]
        return None

    def _define(self, head: Head, bodies: list[list[Token]], place: Place, inferred: bool) -> None:
        """Defines the name as the first of its equal values that can be read."""
        title, errors = head.title(inferred), []
        for body in bodies:
            try:
                before, self.scope = self.scope, define(self.scope, head, body, place, inferred)
            except Unreadable as error:
                errors.append(error)
                continue
            if inferred:
                self.definitions.append(
                    Notice(place.file, place.line, f"{latex(head.tokens)} := {latex(body)}")
                )
                if other := near_miss(before, title):
                    self.warn(
                        place,
                        f"${title}$ is taken as a new name and defined here: did you mean ${other}$?",
                    )
            return
        self.warn(place, f"the definition of ${title}$ was not read: {errors[0]}")
        self.scope = lose(self.scope, title, place, errors[0])

    def _steps(
        self,
        scope: Scope,
        head: Sequence[Token],
        links: list[Link],
        asides: dict[int, remarks.Aside],
        problems: dict[int, str],
    ) -> list[Step]:
        steps: list[Step] = []
        if not links:
            return steps
        left = read_side(scope, head, self.marks, links[0].relation in (r"\sim", IID))
        if not head:
            left.problem = "the left side is missing, and no display before it supplies one"
        joined = False
        for link in links:
            right = read_side(scope, link.side, self.marks)
            if link.relation not in NO_CLAIM:
                own = [asides[id(remark)] for remark in link.remarks]
                cited = scope
                for aside in own if not self.restricted else ():
                    cited = remarks.under(cited, aside)[0] if aside.kind == "reason" else cited
                step = build_step(cited, left, link.relation, right, self.marks)
                for aside in own:
                    step = with_doubt(step, remarks.unstated_reason(step, aside, scope))
                problem = next(
                    (problems[id(r)] for r in link.remarks if problems.get(id(r))), step.problem
                )
                step = with_doubt(step, link.doubt)
                if link is not links[-1]:  # a condition on the last row may be meant for all
                    step = with_doubt(
                        step, next((problems.get(id(r)) for r in links[-1].remarks), None)
                    )
                if self.restricted:
                    step = replace(
                        step,
                        doubt="",
                        readings=tuple(
                            r
                            for r in step.readings
                            if r.effect != "excusing" or "brackets" in r.note
                        ),
                    )
                follows = joined and _follows(steps[-1], step)
                steps.append(replace(step, line=link.line, continues=follows, problem=problem))
            joined = link.relation not in NO_CLAIM
            left = right
        return steps

    def _spared(
        self, steps: list[Step], links: list[Link], chain: Chain, is_first: bool, place: Place
    ) -> list[Step]:
        """The steps, with a doubt on each that may be a condition and not an identity."""
        first = steps[0].relation
        symbol = set_symbol(first) if first is not None and is_first else None
        repeated = {link.line for link in links if link.repeats}
        for index, step in enumerate(steps):
            sets = symbol is not None and (index == 0 or step.line in repeated)
            head = first.left if first is not None and is_first else None
            stationary = (
                step.relation is not None
                and is_stationary(head, step.relation)
                and (index == 0 or head is not None)
            )
            doubt = (
                CONDITION
                if sets or stationary
                else chain.doubt or (self.doubt if index == 0 else "")
            )
            steps[index] = with_doubt(step, doubt)
        named = head_of(chain.head) if is_first and links[0].relation == "=" else None
        old = self.scope.meaning(str(named.name)) if named and not named.arguments else None
        if named and isinstance(old, s.Variable | Random) and (symbol is old or first is None):
            if str(named.name) not in mentioned(links[0].side, self.scope.names):
                self.scope = prose.set_to(self.scope, str(named.name), links[0].side, place)
        return steps


def _follows(before: Step, step: Step) -> bool:
    """Whether the side that two steps share means the same in both."""
    return (
        before.relation is None
        or step.relation is None
        or before.relation.right is step.relation.left
    )
