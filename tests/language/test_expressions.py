import copy
import pickle

import pytest
import sympy

import derive
from derive import (
    I,
    blocks,
    define,
    define_function,
    derivative,
    det,
    dimensions,
    equal,
    gaussian,
    integral,
    matrix,
    positive_definite,
    relation,
    scalar,
    tr,
    vector,
)
from derive.language.calculus import At
from derive.language.claims import Assumption
from derive.language.goals import prepare
from derive.language.shapes import Meaningless, ShapeError, shape
from derive.language.traverse import free_symbols, substitute

n, k = dimensions("n k")
A, B, U, S = matrix("A", n, n), matrix("B", k, k), matrix("U", n, k), positive_definite("Sigma", n)
x, s, t = vector("x", n), scalar("s"), scalar("t")


@pytest.mark.parametrize(
    ("expression", "written"),
    [
        (A * A.I, "A A^{-1}"),
        (S + A, r"\Sigma + A"),
        ((A * U).T, r"(A U)^{\top}"),
        (A - A, "A - A"),
        (A - (S - A), r"A - (\Sigma - A)"),
        (tr(A) - tr(A), r"\operatorname{tr}(A) - \operatorname{tr}(A)"),
        (t * 2 + 0.1, r"t \cdot 2 + 0.1"),
        (A.I.T, r"A^{-\top}"),
    ],
)
def test_expressions_are_kept_as_written(expression, written):
    assert isinstance(expression, sympy.Expr)
    assert sympy.latex(expression) == written
    assert pickle.loads(pickle.dumps(expression)) is expression
    assert copy.deepcopy(expression) is expression
    assert expression.func(*expression.args) is expression


def test_plain_sympy_expressions_can_be_claimed():
    size = sympy.Symbol("n", integer=True, positive=True)
    M, N = sympy.MatrixSymbol("M", size, size), sympy.MatrixSymbol("N", size, size)
    assert derive.verify(equal(sympy.Trace(M * N), sympy.Trace(N * M))).verdict == "proved"
    assert derive.verify(equal(M * N, N * M)).verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (equal(A + U, U), "add n × n and n × k"),
        (equal(U * A, U), "multiply n × k by n × n"),
        (equal(A, B), "compare n × n with k × k"),
        (equal(det(U), 1), "determinant of a n × k"),
        (equal(A + 1, A), "add n × n and 1 × 1"),
        (equal(blocks([A, U], [U, B]), 0), "n × k block"),
    ],
)
def test_shapes_that_do_not_fit_are_both_shown(statement, message):
    with pytest.raises(ShapeError, match=message):
        prepare(statement)


def test_identity_and_zero_take_their_size_from_context():
    goal = prepare(equal(blocks([A, 0], [0, t * I + B]), I))
    assert shape(goal.relation.right) == (n.size + k.size,) * 2
    assert shape(prepare(equal(gaussian(x, 0, t * I), 1)).relation.left) == (1, 1)
    with pytest.raises(Meaningless, match="I_n"):
        prepare(equal(tr(I), 1))


def test_a_quadratic_form_scales_a_matrix_on_either_side():
    assert derive.verify(equal(x.T * A * x * B, B * x.T * A * x)).verdict == "proved"


def test_substitution_does_not_capture():
    area = integral(s * t, t, 0, 1)
    assert t in free_symbols(substitute(area, {s: t}))
    assert derive.verify(equal(substitute(area, {s: t}), t / 2)).verdict == "proved"
    slope = define_function("g", t, derivative(t**3, t))
    assert derive.verify(equal(slope(2 * t), 12 * t**2)).verdict == "proved"


def test_only_linked_assumptions_reach_a_goal():
    assumptions = [Assumption(s > t), Assumption(relation(B, "succ", 0)), Assumption(t > 0)]
    assert prepare(s > 0, assumptions).hypotheses == (s > t, t > 0)


def test_nested_definitions_stay_small():
    nested = A
    for depth in range(30):
        nested = define(f"M_{depth}", nested * nested + nested)
    assert free_symbols(prepare(equal(nested, nested)).relation) == (n, A)


@pytest.mark.parametrize("name", [r"\input{secrets}", "x$", "<b>", "a{", "^^5c"])
def test_a_name_cannot_carry_markup(name):
    with pytest.raises(ValueError, match="not a symbol's name"):
        scalar(name)


def test_python_equality_is_not_a_claim():
    with pytest.raises(TypeError, match=r"equal\(a, b\)"):
        derive.Lemma("Mistyped", A == A.T)


def test_a_derivative_is_taken_before_another_variable_is_set_to_its_own():
    partial = At(derivative(s * t, t), s, t)
    assert derive.verify(equal(partial, t)).verdict == "proved"


def test_a_notebook_shows_a_claim_with_its_setting():
    shown = derive.Lemma("Order", s**3 > t**3, assuming=s > t)._repr_latex_()
    assert r"s, t \in \mathbb{R};\ s > t" in shown
    assert "s^{3} &> t^{3}" in shown
