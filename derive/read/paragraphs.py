"""Groups a document's blocks into paragraphs, as a person would read them."""

import re
from collections.abc import Iterator, Sequence

from .blocks import Block, Directive, Formula, Notice, ParagraphBreak, Prose

Item = Formula | Directive | Prose


def paragraphs(blocks: Sequence[Block]) -> Iterator[list[Item]]:
    """A blank line ends a paragraph, unless a sentence runs on through a display."""
    current: list[Item] = []
    held: list[Item] = []  # directives, which go with whatever follows them
    last: Formula | Prose | None = None
    broken = False
    for block in blocks:
        if isinstance(block, ParagraphBreak):
            broken = True
        elif isinstance(block, Directive):
            held.append(block)
        elif not isinstance(block, Notice):
            if broken and last and not _runs_on(last, block):
                yield current
                current = []
            current += [*held, block]
            held, last, broken = [], block, False
    yield current
    yield held


def _runs_on(last: Formula | Prose, following: Formula | Prose) -> bool:
    if isinstance(following, Prose):
        return isinstance(last, Formula) and continues_sentence(following)
    if isinstance(last, Prose):
        return not re.search(r"^#|[.?!][*_})]*$", last.text) and not _ends_in_stop(last)
    first = next((t.text for t in following.tokens if t.text not in (" ", "&")), "")
    return first in ("=", "+", "-", "<", ">", r"\le", r"\leq", r"\ge", r"\geq", r"\times")


def _ends_in_stop(prose: Prose) -> bool:
    ends_in_formula = bool(prose.formulas) and prose.text.endswith("\ufffc")
    return ends_in_formula and [t.text for t in prose.formulas[-1].tokens[-1:]] == ["."]


def continues_sentence(prose: Prose) -> bool:
    return (
        re.match(r"[\W\d]*?(?:[a-z]|Where\b|Here\b)", prose.text.partition("\ufffc")[0]) is not None
    )
