"""LaTeX as Unicode that reads well on one line, and users' text made harmless."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RAISED = dict(zip("0123456789+-()nikd⊤T*′'", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏᵈᵀᵀ*′′", strict=True))
_LOWERED = dict(zip("0123456789+-=()ijkmntx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ᵢⱼₖₘₙₜₓ", strict=True))
_ACCENTS = {
    **dict.fromkeys(("hat", "widehat"), "\u0302"),
    **dict.fromkeys(("tilde", "widetilde"), "\u0303"),
    **dict.fromkeys(("bar", "overline"), "\u0304"),
    "dot": "\u0307",
    "ddot": "\u0308",
    "check": "\u030c",
    "vec": "\u20d7",
}
_BOLD = ("mathbf", "boldsymbol", "bm")
_UPRIGHT = ("mathrm", "mathsf", "mathtt", "mathit", "mathcal", "operatorname", "text")
_SYMBOLS = {
    **dict.fromkeys(("left", "right", "big", "Big", "displaystyle", "!"), ""),
    **dict.fromkeys(("lvert", "rvert", "mid"), "|"),
    **dict.fromkeys(("lVert", "rVert", "|"), "‖"),
    **dict.fromkeys((",", ";", " ", "quad", "qquad"), " "),
    "top": "⊤",
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "preceq": "⪯",
    "succeq": "⪰",
    "\\": ";",
    "doteq": "≐",
    "odot": "⊙",
    "otimes": "⊗",
    "to": "→",
    "ast": "*",
    "star": "*",
    "dots": "…",
    "langle": "⟨",
    "rangle": "⟩",
    "cdot": "·",
    "perp": "⊥",
    "prime": "′",
    "sim": "~",
}
_FRACTIONS = {("1", "2"): "½", ("1", "4"): "¼"}
_ENDS_TERM = re.compile(
    r"[-+=<>})\],&]|\\(\\|right|end|rvert|rVert|mid|[lgn]e$|sim$|propto|approx)"
)
_NUMBER_SETS = {"R": "ℝ", "N": "ℕ", "Z": "ℤ", "S": "𝕊"}


def harmless(text: str) -> str:
    """One line that neither a terminal nor a CI runner will take for a command."""
    text = _CONTROL.sub(lambda found: " " if found[0] == "\n" else "\ufffd", text)
    return re.sub(r"^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [")


def plain(text: str) -> str:
    """Words with $mathematics$ in them. `Code` is left as it is, to be pasted."""
    return re.sub(r"`[^`]*`|\$([^$]+)\$", lambda m: unicode_math(m[1]) if m[1] else m[0], text)


def unicode_math(latex: str) -> str:
    r"""A formula for reading, not for parsing.

    >>> unicode_math(r"\frac{1}{2} x^{\top} \Sigma^{-1} x")
    '½ xᵀ Σ⁻¹ x'
    """
    tokens = _TOKEN.findall(re.sub(r" (?=(\\right)?\\r[vV]ert)", "", latex))[::-1]
    text = ""
    while tokens:  # past any closing brace that nothing opened
        text += _group(tokens)
    text = re.sub(r"\s+", " ", text).strip()
    return re.sub(r"(?<=[(\[⟨]) | (?=[)\]⟩,;])", "", text)


def _group(tokens: list[str]) -> str:
    text = ""
    while tokens and (token := tokens.pop()) != "}":
        text += _piece(token, tokens)
    return text


def _argument(tokens: list[str]) -> str:
    while tokens and tokens[-1].isspace():
        tokens.pop()
    return _piece(tokens.pop(), tokens).strip() if tokens else ""


def _piece(token: str, tokens: list[str]) -> str:
    if token == "{":
        return _group(tokens)
    if token in "^_":
        return _script(token, _argument(tokens))
    if token.startswith((r"\begin{", r"\end{")):
        return "" if "matrix" not in token else "[" if token[1] == "b" else "]"
    if token[0] == "\\" and len(token) > 1:
        return _command(token[1:], tokens)
    return "," if token == "&" else token


def _command(name: str, tokens: list[str]) -> str:
    match name:
        case "frac" | "tfrac" | "dfrac":
            text = _fraction(_argument(tokens), _argument(tokens))
            return (
                f"({text})" if "/" in text and text[0] != "∂" and _factor_follows(tokens) else text
            )
        case "binom":
            return f"C({_argument(tokens)}, {_argument(tokens)})"
        case "sqrt":
            return "√" + _bracketed(_argument(tokens))
        case "mathbb":
            return _NUMBER_SETS.get(letter := _argument(tokens), letter)
        case "left" | "right" if tokens[-1:] == ["."]:
            tokens.pop()
        case "lvert" | "lVert" if tokens[-1:] == [" "]:
            tokens.pop()
    if name in _ACCENTS:
        return _argument(tokens) + _ACCENTS[name]
    if name in _BOLD:
        return "".join(map(_bold, _argument(tokens)))
    return _argument(tokens) if name in _UPRIGHT else _symbol(name)


def _fraction(top: str, bottom: str) -> str:
    if (top, bottom) in _FRACTIONS:
        return _FRACTIONS[top, bottom]
    if top.startswith("∂") and bottom.startswith("∂"):
        return f"{top}/{bottom}".replace(" ", "")
    return f"{top if _is_product(top) else f'({top})'}/{_bracketed(bottom)}"


def _factor_follows(tokens: list[str]) -> bool:
    """Without brackets, `a/b c` could be read as `a/(b c)`."""
    following = next((token for token in reversed(tokens) if not token.isspace()), "}")
    return not _ENDS_TERM.match(following)


def _outermost(text: str) -> str:
    """The text without what stands in brackets."""
    while (shorter := re.sub(r"\([^()\[\]]*\)|\[[^()\[\]]*\]", "", text)) != text:
        text = shorter
    return text


def _is_product(text: str) -> bool:
    return not re.search(r"[-+/]", _outermost(text))


def _bracketed(text: str) -> str:
    return f"({text})" if re.search(r"[-+/ ]", _outermost(text)) else text


def _script(mark: str, text: str) -> str:
    small = _RAISED if mark == "^" else _LOWERED
    if all(character in small for character in text.replace(" ", "")):
        return "".join(small[character] for character in text.replace(" ", ""))
    text = text.replace(" × ", "×")
    return mark + (text if text.isalnum() or len(text) == 1 else f"({text})")


def _bold(character: str) -> str:
    """Bold `x` is another symbol than `x`, so it must look different."""
    name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    try:
        return unicodedata.lookup(f"MATHEMATICAL BOLD {name}")
    except KeyError:
        return character


@cache
def _symbol(name: str) -> str:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return str(LatexNodes2Text().latex_to_text("\\" + name)) or name
    except (IndexError, KeyError, TypeError):  # a macro that wants arguments
        return name
