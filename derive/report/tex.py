"""Text and formulas as LaTeX, in ASCII, for the fonts that every TeX installation has."""

import re
import unicodedata
from functools import lru_cache

from markupsafe import Markup
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from derive.report import notation
from derive.report.formulas import Unprintable, leaves, pieces
from derive.report.prose import spans

PIECE_WIDTH = 20  # em
LONGEST_SOURCE = 2000  # characters of a line of source that are shown
_SPECIAL = {
    **{sign: "\\" + sign for sign in "#%&_"},
    **{sign: rf"\texttt{{\upshape\symbol{{{ord(sign)}}}}}" for sign in '\\{}^~"`'},
    **{sign: rf"\ensuremath{{{sign}}}" for sign in "<>|"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # else they could pass for a command's options
    **dict(zip("‘’“”–—\xa0", ("{`}", "'", "{``}", "''", "--", "---", "~"), strict=True)),
    **{
        letter: rf"\{name}{{}}"
        for letter, name in re.findall(r"(.):(\w+)", "ß:ss æ:ae Æ:AE œ:oe Œ:OE ø:o Ø:O ł:l Ł:L ı:i")
    },
    "$": r"\textup{\symbol{36}}",
    "…": r"\dots{}",
    "×": r"\ensuremath{\times}",
    "·": r"\ensuremath{\cdot}",
    "−": r"\ensuremath{-}",
    "±": r"\ensuremath{\pm}",
    "→": r"\ensuremath{\to}",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc", strict=True)
)  # fmt: skip


@lru_cache(4096)
def _character(character: str) -> str:
    """A character that the fonts lack is shown by its code point, so that nothing is lost."""
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = rf"\{_ACCENTS[mark]}{{{base}}}"
        return base
    spelling = get_builtin_uni2latex_dict().get(ord(character), "")
    symbol = re.fullmatch(r"\\ensuremath\{(\\[A-Za-z]+|\\mathbb\{[A-Z]\})\}", spelling)
    if symbol and (symbol[1] in notation.PLAIN or "{" in symbol[1]):
        return str(spelling)
    return rf"\mbox{{\scriptsize[U+{ord(character):04X}]}}"


def _word(word: str) -> str:
    """A word too long to hyphenate, such as a path, may break anywhere."""
    spelt = list(map(_character, word))
    if "--" in word:  # an option such as --seed, which TeX would join into a dash
        spelt = [r"\mbox{-}" if character == "-" else character for character in spelt]
    unwieldy = len(word) > 24 or sum("[U+" in character for character in spelt) > 2
    return ("\\anywhere\n" if unwieldy else "").join(spelt)


def text(words: str) -> Markup:
    parts = re.split(r"[ \t\r\n]+", unicodedata.normalize("NFC", words))
    lines = (" ".join(map(_word, parts[i : i + 40])) for i in range(0, len(parts), 40))
    return Markup(" %\n".join(lines))


def bookmark(words: str) -> Markup:
    """Text for the PDF's outline and title, which have every character but no commands."""
    spelt = (
        character if re.match("[A-Za-z0-9 .:-]", character) else rf"\unichar{{{ord(character)}}}"
        for character in " ".join(words.split())[:200]
        if character.isprintable()
    )
    return Markup("".join(spelt))


def code(source: str) -> Markup:
    """Typewriter text, character for character."""
    if len(source) > LONGEST_SOURCE:
        source = source[:LONGEST_SOURCE] + "…"
    spelt, run = "", 0
    for character in unicodedata.normalize("NFC", source):
        run = 0 if character.isspace() else run + 1
        spelt += "\\anywhere\n" * (run > 16) + _typed(character)
    return Markup(rf"\code{{{spelt}}}")


def _typed(character: str) -> str:
    if character.isspace():
        return "\\ "
    if character in "\\{}$&#^_%~`":
        return rf"\symbol{{{ord(character)}}}"
    if character.isascii() and character.isprintable():
        return character
    return rf"\textrm{{{_character(character)}}}"


@lru_cache(4096)
def formula(latex: str, display: bool = True) -> Markup:
    r"""A formula as boxes (`\piece`, shrunk if wider than the line) with breaks between them."""
    try:
        cut = list(leaves(pieces(latex, PIECE_WIDTH)))
    except Unprintable:
        return code(latex)
    spelt = ""
    for depth, piece in cut:
        piece = re.sub(r"[^ -~]", lambda found: rf"{{\text{{{_character(found[0])}}}}}", piece)
        spelt += f"\\mayturn{{{min(depth, 6)}}}%\n" * bool(spelt)
        spelt += rf"\piece{{\{'display' if display else 'text'}style {piece}}}"
    return Markup(spelt)


def prose(words: str) -> Markup:
    return Markup("").join(
        formula(span, False) if kind == "formula" else code(span) if kind == "code" else text(span)
        for kind, span in spans(words)
    )
