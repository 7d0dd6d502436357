"""Which lines count as one line, and which operations a `without` names."""

import pytest

from derive.read import read_expression, read_text
from derive.teach.forms import Level, form, occurs
from derive.teach.requirements import operation_called

SCOPE = read_text(
    r"<!-- derive: let A, B \in \mathbb{R}^{n \times n}; S \in \mathbb{S}^n;"
    r"x, y \in \mathbb{R}^n; a, b \in \mathbb{R}; C := A + B -->"
).scope


def read(latex):
    return read_expression(latex, SCOPE)


@pytest.mark.parametrize(
    ("one", "other", "first_alike"),
    [
        ("C x", "(A + B) x", Level.WRITTEN),
        ("A - B + S", "S - (B - A)", Level.ARRANGED),
        ("a A b", "b a A", Level.ARRANGED),
        (r"\frac{a}{2} (A - B) x", "-0.5 (B - A) x a", Level.ARRANGED),
        (r"x^\top A y \, a", r"a (x^\top (A y))", Level.ARRANGED),
        (r"\sum_{i=1}^n x_i", r"\sum_{j=1}^n x_j", Level.ARRANGED),
        ("A + A", "2 A", Level.TIDIED),
        (r"x^\top S y", r"y^\top S x", Level.TIDIED),
        (r"(A B^{-1})^\top", r"B^{-\top} A^\top", Level.TIDIED),
        (r"\operatorname{tr}(A B S)", r"\operatorname{tr}(S A B)", Level.TIDIED),
        (r"\det(A B)", r"|B A|", Level.TIDIED),
        (r"\det(x y^\top)", r"\det(y^\top x)", None),
        ("A B", "B A", None),
        ("A (B + S)", "A B + A S", None),
        ("(A B)^{-1}", "B^{-1} A^{-1}", None),
        (r"x^\top A y", r"y^\top A x", None),
        (r"x x^\top y", r"x^\top x y", None),
    ],
)
def test_the_level_from_which_two_lines_are_one(one, other, first_alike):
    alike = [level for level in Level if form(read(one), level) is form(read(other), level)]
    assert alike == [level for level in Level if first_alike is not None and level >= first_alike]


@pytest.mark.parametrize(
    ("part", "whole", "found"),
    [
        ("A + B", "2 B + S + 2 A", True),
        ("A + B", "A + 2 B", False),
        ("A B", r"\det(S A B S)", True),
        ("A B", "A S B", False),
        ("a^2", "b a a x", True),
        ("a^2", "a b", False),
    ],
)
def test_a_part_among_other_terms_or_factors(part, whole, found):
    assert occurs(read(part), read(whole), Level.ARRANGED) == found


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (r"\nabla^2_x", "a derivative"),
        (r"\frac{\partial}{\partial X}", "a derivative"),
        (r"\frac{d}{dx}", "a derivative"),
        (r"\mathbb{E}", "an expectation"),
        (r"D_{\mathrm{KL}}", "a divergence"),
        ("^{-1}", "an inverse"),
        (r"\ln", "a logarithm"),
    ],
)
def test_operations_by_their_spelling(written, name):
    assert operation_called(written).name == name
