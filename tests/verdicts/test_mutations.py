"""The mutator, and the repairs made from it."""

from functools import reduce

import pytest

import derive
from derive import Chain, I, Lemma, derivative, det, equal, exp, log, matrix, scalar, tr, verify
from derive.language.goals import prepare
from derive.language.traverse import free_symbols
from derive.verdicts.mutations import mutations, weakens

n, k = derive.dimensions("n k")
A, B, C = (matrix(name, n, n) for name in "ABC")
U, V, S = matrix("U", n, k), matrix("V", k, n), derive.positive_definite("S", n)
u, v = derive.vector("u", n), derive.vector("v", n)
x, c = scalar("x"), scalar("c", above=0)
WOODBURY = equal((A + U * V).I, A.I - A.I * U * (I + V * A.I * U).I * V * A.I)


def test_mutants_are_distinct_well_shaped_and_of_every_kind():
    found = list(mutations(WOODBURY))
    relations = [mutation.relation for mutation in found]
    assert len(set(relations)) == len(relations) and WOODBURY not in relations
    assert all(map(prepare, relations))
    kinds = {mutation.kind for mutation in found} | {m.kind for m in mutations(equal(A * B, C))}
    assert kinds == {"sign", "factor", "order", "transpose", "inverse", "sibling", "dropped"}


def test_a_mutation_says_where_it_was_made():
    for mutation in mutations(WOODBURY):
        assert reduce(lambda node, i: node.children[i], mutation.path, WOODBURY) is mutation.old
        untouched = "left" if mutation.side == "right" else "right"
        assert getattr(mutation.relation, untouched) is getattr(WOODBURY, untouched)


def test_a_seed_shuffles_the_same_mutants():
    plain, first, again, second = (
        [mutation.relation for mutation in mutations(WOODBURY, seed=seed)]
        for seed in (None, 1, 1, 2)
    )
    assert first == again != second
    assert set(first) == set(second) == set(plain)


def test_definitions_and_bound_variables_are_not_edited():
    name = derive.define("K", A * B * u)
    statement = equal(derivative(v.T * name, v), name)
    for mutation in mutations(statement, sides=("left",)):
        assert mutation.old not in (A, B, u)
        assert r"\nabla_{v}" in str(mutation.edited_side)


def test_a_bound_variable_stays_inside_its_operator():
    statement = equal(derive.integral(c * x, x, 0, 1), c / 2)
    assert any(m.new is x for m in mutations(statement))
    assert all(x not in free_symbols(m.relation) for m in mutations(statement))


def test_loosening_an_inequality_is_no_mistake():
    by_side = {str(m.edited_side): m for m in mutations(x**2 <= 2 * exp(x**2))}
    assert weakens(by_side[r"4 \exp(x^{2})"], ())
    assert weakens(by_side["-x^{2}"], ())
    assert not weakens(by_side[r"\exp(x^{2})"], ())
    assert not weakens(by_side["2 x^{2}"], ())


@pytest.mark.parametrize(
    ("left", "wrong", "mended"),
    [
        ((A * B).I, A.I * B.I, B.I * A.I),
        ((A + U * V).I, A.I + A.I * U * (I + V * A.I * U).I * V * A.I, WOODBURY.right),
        ((A + U * V).I, A.I - A.I * U * (I + V * A * U).I * V * A.I, WOODBURY.right),
        (derivative(u.T * S * u, u), S * u, 2 * S * u),
        (derivative(u.T * A * v, v), A * u, A.T * u),
        (log(det(c * S)), log(c) + log(det(S)), n * log(c) + log(det(S))),
        (det(2 * A), 2 * det(A), 2**n * det(A)),
        (tr(U * V + I), tr(V * U) + k, tr(V * U) + n),
        ((A * B).T, B.T * A.T + C, B.T * A.T),
        ((U * V).T, V.T * U, V.T * U.T),  # the shapes do not fit
    ],
)
def test_one_edit_mends_a_slip(left, wrong, mended):
    (step,) = verify(equal(left, wrong)).steps
    assert (step.verdict, step.mended, step.suggestions) == ("refuted", "right", (str(mended),))


def test_a_slip_on_the_left_is_mended_there():
    (step,) = verify(equal((x + 1) ** 3, x**2 + 2 * x + 1)).steps
    assert (step.mended, step.suggestions) == ("left", (str((x + 1) ** 2),))


def test_a_side_that_the_previous_step_vouches_for_is_left_alone():
    chain = Chain((1 + x) ** 3).equals((x + 1) ** 3).equals(x**2 + 2 * x + 1)
    assert verify(chain).steps[1].suggestions == ()


def test_no_repair_is_offered_where_no_small_edit_helps():
    assert verify(equal(det(A + B), det(A) + det(B))).steps[0].suggestions == ()
    assert verify(equal(A * B, B * A)).steps[0].suggestions == ()  # not `A B = A B`


def test_an_inequality_that_is_only_not_strict_says_so():
    (step,) = verify(u.T * S * u > 0).steps
    assert (step.verdict, step.suggestions) == ("refuted", ())
    assert r"holds with $\ge$" in step.notes[0]
    (step,) = verify(x + c > 0).steps
    assert (step.verdict, step.notes) == ("refuted", ())


def test_a_repair_may_rest_on_the_assumptions():
    claim = Lemma("Orthogonal", equal(A.I * u, A * u), assuming=equal(A.T * A, I))
    assert verify(claim).steps[0].suggestions == (str(A.T * u),)
