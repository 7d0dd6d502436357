"""Free text: words, with $mathematics$ and `code`."""

import re
from collections.abc import Iterator
from typing import Literal

# As in Pandoc, "$5 and $10" is not mathematics.
_SPAN = re.compile(r"`([^`]+)`|\$(?!\s)((?:[^$\\]|\\.)+)(?<![^\\]\s)\$(?!\d)", re.DOTALL)


def spans(text: str) -> Iterator[tuple[Literal["words", "code", "formula"], str]]:
    position = 0
    for found in _SPAN.finditer(text):
        yield "words", text[position : found.start()]
        yield ("code", found[1]) if found[1] else ("formula", found[2])
        position = found.end()
    yield "words", text[position:]


def sentence(text: str) -> str:
    """The text with a full stop and, unless it opens with a file's name, a capital."""
    text = text.strip()
    if re.match(r"[a-z]+(?:-[a-z]+)*[ ,]", text):
        text = text[0].upper() + text[1:]
    return text if not text or text.endswith((".", "?", "!")) else text + "."


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "step"), counted(20000, "draw")
    ('1 step', '20,000 draws')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
