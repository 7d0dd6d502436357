"""Cuts a display into chains `a R b R c`, each with the remarks that stand beside it."""

import re
from dataclasses import dataclass, field

from .bars import BARS
from .blocks import INLINE
from .tokens import CLOSERS, OPENERS, SCRIPTS, Token, depths, latex, outermost

SPACING = ("ALIGN", "GAP")
PUNCTUATION = (".", ",", ";")
OPERATORS = ("RELATION", "SIGN", "TIMES")
CONNECTIVE = re.compile(
    r"[,;. ]*(and|so|then|hence|thus|therefore|also|similarly|likewise|i\.e\.|that is|while|"
    r"and so|and thus|and hence|so that|we have|we get|which gives|giving|or equivalently)?[,: ]*",
    re.I,
)
CONDITIONAL = re.compile(
    r"\b(if|iff|when|whenever|unless|for|provided|assuming|suppose|where|with|given|only|under|at|"
    r"subject|such that|otherwise|or|as long as|up to)\b|s\.t\.",
    re.I,
)
IMPLICATION = "it is part of an implication, so it may be a condition: mark a hypothesis `given`"
UNCLEAR_ROW = (
    "it is unclear whether a row continues the one above: begin it with `+` or `\\times`, "
    "or end the row above with a comma"
)


@dataclass(frozen=True)
class Remark:
    """Words and formulas beside an equation, with `INLINE` in the text for each formula."""

    text: str
    formulas: tuple[list[Token], ...]
    line: int

    def __str__(self) -> str:
        formulas = iter(self.formulas)
        return re.sub(INLINE, lambda _: latex(next(formulas)), self.text)


@dataclass
class Link:
    """A relation and the side after it."""

    relation: str
    side: list[Token]
    line: int
    row: int
    remarks: list[Remark] = field(default_factory=list)
    doubt: str | None = None
    repeats: bool = False  # its row wrote the chain's left side again


@dataclass
class Chain:
    head: list[Token]  # empty when the display goes on from the one before
    line: int
    links: list[Link] = field(default_factory=list)
    label: str | None = None
    tag: str | None = None
    doubt: str | None = None
    closed: bool = False  # by punctuation

    @property
    def last(self) -> list[Token]:
        return self.links[-1].side if self.links else self.head

    @property
    def tokens(self) -> list[Token]:
        links = ([Token("RELATION", k.relation, k.line), *k.side] for k in self.links)
        return self.head + [token for link in links for token in link]


def cut(tokens: list[Token]) -> list[Chain]:
    cutter = _Cutter()
    for row in _rows(tokens):
        cutter.read_row(row)
    return cutter.chains


def _rows(tokens: list[Token]) -> list[list[Token]]:
    """Rows, with those joined that a bracket or a dangling operator ties together."""
    rows: list[list[Token]] = [[]]
    for token in tokens:
        rows.append([]) if token.kind == "BREAK" else rows[-1].append(token)
    joined: list[list[Token]] = []
    depth, last = 0, ""
    for row in rows:
        content = [t for t in row if t.kind not in (*SPACING, "LABEL", "TAG")]
        if not content:
            joined[-1:] = [joined[-1] + row] if joined else [row]
            continue
        # An unclosed bracket is a slip, not a tie, if the next row begins a new step.
        starts_step = content[0].kind == "RELATION" or any(
            (a.kind, b.kind) == ("ALIGN", "RELATION") for a, b in zip(row, row[1:], strict=False)
        )
        if joined and (not last or last in OPERATORS or (depth > 0 and not starts_step)):
            joined[-1] += row
            if last == content[0].kind and last in OPERATORS:
                _drop_repeated_operator(joined[-1], content[0])
        else:
            joined.append(row)
            depth = 0
        depth += sum((t.kind in OPENERS) - (t.kind in CLOSERS) for t in row)
        last = content[-1].kind
    return joined


def _drop_repeated_operator(row: list[Token], second: Token) -> None:
    """Some authors write the operator both at the end of a row and at the start of the next."""
    index = next((i for i in reversed(range(len(row))) if row[i] is second), 0)
    first = next((t for t in reversed(row[:index]) if t.kind == second.kind), None)
    if first and first.text == second.text:
        del row[index]


def _trim(tokens: list[Token]) -> list[Token]:
    start, end = 0, len(tokens)
    while start < end and tokens[start].kind in SPACING:
        start += 1
    while start < end and (tokens[end - 1].kind in SPACING or tokens[end - 1].text in PUNCTUATION):
        end -= 1
    return tokens[start:end]


def _segments(row: list[Token]) -> list[tuple[int, list[Token]]]:
    """The row cut at commas, gaps, words and arrows; each piece with its column."""
    segments: list[tuple[int, list[Token]]] = [(0, [])]
    aligns = 0
    following = [*row, Token("END", "", 0)][1:]
    for index in reversed(range(len(row) - 1)):
        if following[index].kind in SPACING:
            following[index] = following[index + 1]
    for token, after, depth in zip(row, following, depths(row), strict=True):
        current = segments[-1][1]
        aligns += token.kind == "ALIGN" and depth == 0
        if depth or (
            token.kind not in (*SPACING, "TEXT", "ARROW", "COLON") and token.text not in PUNCTUATION
        ):
            if token.kind == "OPEN" and after.kind == "TEXT" and depth == 0:
                segments.append((aligns // 2, []))
            segments[-1][1].append(token)
        elif token.kind in SPACING:
            new_column = token.kind == "ALIGN" and aligns % 2 == 0
            inside = current and (current[-1].kind in OPERATORS or after.kind in OPERATORS)
            begins = (
                new_column and after.text == "-" and current and current[-1].kind not in OPERATORS
            )
            next_step = new_column and after.kind == "RELATION" and outermost(current, "RELATION")
            bare = token.kind == "ALIGN" and aligns == 1 and not outermost(current, "RELATION")
            if (not inside and not bare) or begins or next_step:
                segments.append((aligns // 2, []))
        else:
            segments += [(aligns // 2, [token]), (aligns // 2, [])]
    return [segment for segment in segments if segment[1]]


def _relations(tokens: list[Token]) -> list[int]:
    r"""Where a statement's relations are. In `Y | X = x \sim P` there is only one."""
    found = outermost(tokens, "RELATION")
    laws = [index for index in found if tokens[index].text == r"\sim"]
    if laws and laws[0] != found[0]:
        bars = [tokens[i] for i in outermost(tokens[: found[0]], "|")]
        if len(bars) % 2 or any(bar.kind not in BARS for bar in bars):
            return found[found.index(laws[0]) :]
    return found


def is_condition(tokens: list[Token]) -> bool:
    """Whether a statement is of the kind written after an equation to qualify it: `x > 0`."""
    found = outermost(tokens, "RELATION")
    if not found:
        return True
    relations = {tokens[index].text for index in found}
    if relations <= {r"\in", r"\ne"}:
        return True
    simple = {"NAME", "NUMBER", "SIGN", "RELATION", "SEPARATOR", "DOTS", "SUB", "PRIME"}
    names = [t.kind == "NAME" for t in tokens if t.kind not in SCRIPTS]
    no_product = not any(a and b for a, b in zip(names, names[1:], strict=False))
    is_simple = no_product and all(token.kind in simple for token in tokens)
    return is_simple and not relations & {"=", ":=", r"\equiv", r"\sim"}


class _Cutter:
    def __init__(self) -> None:
        self.chains: list[Chain] = []
        self.columns: dict[int, Chain] = {}
        self.row = 0
        self.aligned = False  # whether the rows so far put & before their relations
        self.implied = False
        self.waiting: list[Remark] = []

    def read_row(self, row: list[Token]) -> None:
        self.row += 1
        marks = {t.kind: t.text for t in reversed(row) if t.kind in ("LABEL", "TAG")}
        row = [token for token in row if token.kind not in ("LABEL", "TAG")]
        if row and row[0].kind == "INTERTEXT":
            if re.search(r"(?i)\b(if|when|assum\w+|suppos\w+|setting|provided)\b", row[0].text):
                self.waiting.append(Remark(row[0].text, (), row[0].line))
            return
        statements, remark = self.sort(_segments(row))
        touched = [
            self.place(tokens, column, row if index == 0 else None, "LABEL" in marks)
            for index, (column, tokens) in enumerate(statements)
        ]
        for chain in touched or self.chains[-1:]:
            chain.label, chain.tag = (
                chain.label or marks.get("LABEL"),
                chain.tag or marks.get("TAG"),
            )
            chain.closed = row[-1].text in PUNCTUATION if row else chain.closed
            chain.doubt = chain.doubt or (IMPLICATION if self.implied else None)
            own = [link for link in chain.links if link.row == self.row] or chain.links[-1:]
            for link in own:
                link.remarks += [*self.waiting, *([remark] if remark else [])]
        if remark and not self.chains:
            self.waiting.append(remark)
        pairs = zip(row, row[1:], strict=False)
        self.aligned |= any({a.kind, b.kind} == {"ALIGN", "RELATION"} for a, b in pairs)

    def sort(
        self, segments: list[tuple[int, list[Token]]]
    ) -> tuple[list[tuple[int, list[Token]]], Remark | None]:
        """The row's statements, and its remark: whatever else stands before or after them."""
        statements: list[tuple[int, list[Token]]] = []
        aside: list[list[Token]] = []
        held: list[Token] = []  # names before a comma, as in `a, b > 0`
        for index, (column, tokens) in enumerate(segments):
            first = tokens[0]
            if first.kind == "ARROW":
                self.implied = True
                for chain in self.chains[-1:]:
                    chain.doubt = IMPLICATION
            elif first.kind == "TEXT" and CONNECTIVE.fullmatch(first.text):
                continue
            elif first.kind in ("STOP", "COLON", "SEPARATOR") and len(tokens) == 1:
                held += tokens if held and first.text == "," else []
            elif first.kind == "TEXT" or (
                first.kind == "OPEN" and tokens[1:2] and tokens[1].kind == "TEXT"
            ):
                rest = [tokens for _, tokens in segments[index:]]
                leads = not statements and not held and self.leads(rest)
                if not leads:
                    aside += [held, *rest] if statements else rest
                    held = held if not statements else []
                    break
                end = max(i for i, part in enumerate(rest) if outermost(part, "RELATION"))
                if CONDITIONAL.search(first.text):
                    aside += rest[:end] + rest[end + 1 :]
                    statements.append((0, rest[end]))
                    break
            elif statements and not held and self.qualifies(statements[-1][1], segments[index:]):
                aside += [tokens for _, tokens in segments[index:]]
                break
            elif outermost(tokens, "RELATION"):
                is_list = held and held[-1].text == ","
                statements += [(column, _trim(held))] if held and not is_list else []
                statements.append((column, held + tokens if is_list else tokens))
                held = []
            else:
                held += tokens
        statements += [(0, _trim(held))] if held else []
        return statements, _remark([part for part in aside if part])

    def leads(self, parts: list[list[Token]]) -> bool:
        """Whether words at the start of a row introduce an equation of that row."""
        count = sum(bool(outermost(part, "RELATION")) for part in parts)
        if (
            re.match(r"(?i)\W*(since|because|by|as|using)\b", parts[0][0].text)
            or parts[0][0].kind == "OPEN"
        ):
            return False
        if CONDITIONAL.search(parts[0][0].text):
            return count >= 1 and not self.chains
        return count >= 1

    def qualifies(self, before: list[Token], segments: list[tuple[int, list[Token]]]) -> bool:
        """Whether what follows a statement is a condition on it, not another statement."""
        tokens = segments[0][1]
        if tokens[0].kind == "RELATION":
            return False
        is_range = [part[0].text for _, part in segments[1:5]].count(r"\dots") > 0
        return is_range or (
            is_condition(tokens) and not (is_condition(before) and _relations(tokens))
        )

    def place(
        self, tokens: list[Token], column: int, row: list[Token] | None, labelled: bool
    ) -> Chain:
        """Add a statement to the chain that it continues, or begin a new one."""
        cuts = _relations(tokens)
        head = tokens[: cuts[0]] if cuts else tokens
        links = [
            Link(tokens[i].text, tokens[i + 1 : end], tokens[min(i + 1, end - 1)].line, self.row)
            for i, end in zip(cuts, [*cuts[1:], len(tokens)], strict=False)
        ]
        above = self.columns.get(column) or (self.chains[-1] if self.chains else None)
        if above and not head:
            chain = above
        elif above and row and self.continues(above, head, links, row):
            chain = above
            chain.last.extend(head)
        elif above and row and _repeats(above, head, links) and not (labelled and above.label):
            chain, links[0].repeats = above, True
        else:
            chain = Chain(head, tokens[0].line)
            self.chains.append(chain)
            if above and row and head[0].text == "-" and not self.aligned and not above.closed:
                for link in (*above.links[-1:], *links[:1]):
                    link.doubt = UNCLEAR_ROW
        chain.links += links
        self.columns[column] = chain
        return chain

    def continues(
        self, above: Chain, head: list[Token], links: list[Link], row: list[Token]
    ) -> bool:
        if head[0].kind == "TIMES" or head[0].text == "+":
            return True
        if above.closed or row[0].kind == "ARROW":
            return False
        if head[0].text == "-":
            return not links or not above.links or (self.aligned and row[0].kind in SPACING)
        if not links and above.links:
            above.links[-1].doubt = UNCLEAR_ROW
            return True
        if links and not above.links:
            links[0].doubt = UNCLEAR_ROW
        return False


def _repeats(above: Chain, head: list[Token], links: list[Link]) -> bool:
    """`a = b` and then `a = c` is the chain `a = b = c`."""
    equalities = all(link.relation == "=" for link in above.links + links[:1])
    return bool(links and above.links) and equalities and latex(head) == latex(above.head)


def _remark(parts: list[list[Token]]) -> Remark | None:
    words: list[str] = []
    formulas: list[list[Token]] = []
    for part in parts:
        if (part[0].text, part[-1].text) in (("(", ")"), ("[", "]")) and min(
            depths(part)[1:-1], default=1
        ):
            inner = _remark([tokens for _, tokens in _segments(part[1:-1])])
            words.append(f"({inner.text if inner else ''})")
            formulas += inner.formulas if inner else ()
        elif part[0].kind in ("TEXT", "STOP", "COLON", "SEPARATOR", "ARROW"):
            words.append(part[0].text)
        elif word := re.fullmatch(r"\\mathrm\{(\w{2,})\}", latex(part)):
            words.append(word[1])
        elif words[-2:] == [INLINE, ","] and (
            not outermost(formulas[-1], "RELATION") or not outermost(part, "RELATION")
        ):
            formulas[-1] = [*formulas[-1], Token("SEPARATOR", ",", part[0].line), *part]
            words.pop()
        else:
            words.append(INLINE)
            formulas.append(part)
    return Remark(" ".join(words), tuple(formulas), parts[0][0].line) if parts else None
