import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.report import mathml, notation, tex
from derive.report.formulas import Unprintable, leaves, pieces
from derive.report.pdf import build_pdf
from derive.report.prose import spans
from derive.report.rendering import render

FRAGMENTS = st.sampled_from(
    [*"{}{}^_'&x2+=,([])|%#$é", r"\\", r"\left(", r"\right)", r"\frac", r"\hat", r"\sqrt", r"\,"]
    + [r"\begin{bmatrix}", r"\end{bmatrix}", r"\text{a}", r"\sum", r"\bigl(", r"\mathbf", r"\input"]
)


def cut(latex, width):
    return [piece for _, piece in leaves(pieces(latex, width))]


def test_a_long_sum_breaks_between_its_terms_first():
    assert pieces("a (b + c) + d (e + f)", 5.5) == ("a(b+c)", "{}+d(e+f)")


def test_a_wide_bracket_takes_a_fixed_size_so_that_it_can_break():
    latex = r"\left( \frac{a}{b} + c + d \right)^{2}"
    assert cut(latex, 20) == [r"\left( \frac{a}{b}+c+d\right) ^{2}"]
    assert cut(latex, 3) == [r"\biggl( \frac{a}{b}", "{}+c", r"{}+d{{}\biggr) }^{2}"]


@pytest.mark.parametrize(
    "latex",
    [
        r"\input{x}",
        r"\def\a{}",
        "^^5c",
        "a % b",
        "a & b",
        "{a",
        "a}",
        r"\left(",
        "{" * 99 + "}" * 99,
    ],
)
def test_what_is_not_a_formula_is_shown_as_source(latex):
    with pytest.raises(Unprintable):
        pieces(latex, 10)
    assert tex.formula(latex) == tex.code(latex)
    assert mathml.formula(latex) == mathml.code(latex)


def test_prices_are_not_mathematics():
    assert [kind for kind, _ in spans("from $5 to $10")] == ["words"]
    assert [part for part in spans("is $x$ `y`") if part[0] != "words"] == [
        ("formula", "x"),
        ("code", "y"),
    ]


def test_letters_outside_ascii_are_spelt_for_tex():
    assert tex.text("Erdős Σ") == r"Erd\H{o}s \ensuremath{\Sigma}"
    assert tex.text("e\u0301") == tex.text("é")
    assert "U+4E2D" in tex.text("中")


def every_command():
    yield from sorted(notation.PLAIN | set(notation.SYNONYMS) - {r"\textrm"})
    yield from sorted(notation.DECORATIONS | notation.STACKS)
    yield from (size + "(" for size in sorted(notation.SIZES))


def test_every_known_command_is_typeset_in_the_page():
    formulas = [f"a {command} {{X}} {{Y}}" for command in every_command()]
    assert [latex for latex in formulas if "<code>" in mathml.formula(latex)] == []


def test_whatever_is_let_through_builds(pdflatex, tmp_path):
    formulas = [f"a {command} {{X}} {{Y}}" for command in every_command()]

    @settings(max_examples=600, derandomize=True, database=None, deadline=None)
    @given(st.lists(FRAGMENTS, max_size=7))
    def collect(fragments):
        if tex.formula(latex := " ".join(fragments)).startswith(r"\piece"):
            formulas.append(latex)

    collect()
    (tmp_path / "all.tex").write_text(
        '<% include "preamble.tex" %>\\begin{document}\\loose\n'
        "<% for f in formulas %><< f | formula >>\\par\n<% endfor %>"
        "<< letters >>\\par << letters[:900] | code >>\\end{document}"
    )
    letters = " ".join(map(chr, [*range(0x530), *range(0x2000, 0x2300)]))
    log = build_pdf(render("all.tex", tmp_path, formulas=formulas, letters=letters)).log
    assert re.findall(r"Missing character.*|\S+pk>", log) == []
