"""A snippet, when run, must give the values that the numeric judge found on its own."""

from fractions import Fraction

import numpy as np
import pytest

import derive as d
from derive.numeric.evidence import Counterexample
from derive.report.evidence import refutation
from derive.report.snippet import numpy_snippet
from derive.verdicts.results import StepResult

n, k, N = d.dimensions("n k N")
A, B, U = d.matrix("A", n, n), d.matrix("B", n, n), d.matrix("U", n, k)
S, x, y = d.positive_definite("Sigma", n), d.vector("x", n), d.vector("y", n)
t, rate, i = d.scalar("t"), d.scalar("lambda", above=0), d.index("i")
member, form = d.family(d.vector("v", n)), d.define_function("f", x, x.T * A * x)
X = d.random("X", d.normal(x, S))
Y = d.random("Y", d.normal(A * X, S))
M = d.blocks([A, U], [U.T, d.I])

DETERMINISTIC = {
    "inverse": d.equal((A + U * U.T).I, A.I + U * U.T),
    "scalar run": d.equal(x.T * A * y * B, -(B - A) / 2 * d.tr(B)),
    "blocks": d.equal(d.det(M), d.det(d.part(M, (n, k), 1, 1) + d.part(M, (n, k), 1, 2) * U.T)),
    "roots": d.equal(d.sqrt(S) * S**2, S ** (-d.half)),
    "norms": d.equal(d.norm(A, "F") + d.norm(x, "1"), d.norm(A) - d.inner(x, y) + x[1] * A[1, 1]),
    "entrywise": d.equal(d.diag(d.hadamard(x, d.exp(y))), d.diag(d.diag(A)) + x * d.ones(n).T),
    "kronecker": d.equal(d.kronecker(A, B) * d.vec(A), d.vec(A * A * B)),
    "family": d.equal(d.summation(member(i).T * x, i, 1, N), d.product(i + t, i, 1, N)),
    "gradient": d.equal(d.derivative(form(x), x), 2 * A * x + y),
    "hessian": d.equal(d.derivative(form(x), x, 2), A),
    "jacobian": d.equal(d.derivative(U.T * x, x), -U),
    "symmetric": d.equal(d.derivative(d.tr(A * S), S), A),
    "integral": d.equal(d.integral(rate * t**2, t, 0, 2), d.Phi(rate) ** -2),
    "density": d.gaussian(x, y, S) <= d.sigmoid(t) / 9,
    "order": d.relation(A.T * A, "succeq", S),
}
SAMPLED = {
    "mean": d.equal(d.expectation(X.T * X), x.T * x),
    "covariance": d.equal(d.covariance(Y), A * S * A.T),
    "law": d.relation(2 * X, "sim", d.normal(2 * x, 2 * S)),
    "entropy": d.equal(d.entropy(d.normal(x, S)), d.log(d.det(S)) / 2),
}


def reproduces(statement, tolerance):
    (step,) = d.verify(d.Lemma("Wrong", statement)).steps
    found, scope = step.evidence.counterexample, {}
    exec(refutation(step).snippet, scope)
    for side in ("left", "right"):
        expected = [[float(Fraction(entry)) for entry in row] for row in getattr(found, side).rows]
        assert np.atleast_2d(scope[side]) == pytest.approx(np.array(expected), tolerance, tolerance)
    assert not np.allclose(scope["left"], scope["right"])


@pytest.mark.parametrize("name", DETERMINISTIC)
def test_a_snippet_reproduces_both_sides(name):
    reproduces(DETERMINISTIC[name], 1e-5)


@pytest.mark.parametrize("name", SAMPLED)
def test_a_snippet_estimates_an_expectation(name):
    reproduces(SAMPLED[name], 0.05)


def test_names_cannot_clash_with_python_or_each_other():
    first, second, third = map(d.scalar, ("left", r"\mathbf{left}", "print"))
    reproduces(d.equal(first + 2 * second, third + 1), 1e-9)


def test_there_is_no_snippet_that_would_miss_the_difference():
    Z = d.random("Z", d.normal(0, 1))
    (step,) = d.verify(d.equal(d.probability(Z <= 4), 1)).steps
    assert refutation(step).snippet == ""


def test_there_is_no_snippet_for_an_arbitrary_function():
    (step,) = d.Lemma("Wrong", d.equal(d.any_function("f")(t), t)).steps
    assert numpy_snippet(StepResult(step, "refuted"), Counterexample({}, {}, None, None)) == ""
