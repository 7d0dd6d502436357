"""A broken version of each headline lemma is refuted, and NumPy confirms the counterexample.

Each case gives the false statement, and a function that evaluates its two sides without derive.
The lemmas about any law are broken under a family of laws whose parameters NumPy can be given.
"""

from fractions import Fraction

import numpy as np
import pytest
from numpy.linalg import inv
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

import derive as dv
from derive import blocks, equal, expectation, gaussian, matrix, positive_definite, scalar, vector

n, k = dv.dimensions("n k")


def density(x, mean, covariance):
    exponent = (x - mean).T @ inv(covariance) @ (x - mean)
    return np.exp(-exponent / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance))


def woodbury_without_an_inverse():
    A, B, U, V = matrix("A", n, n), matrix("B", k, k), matrix("U", n, k), matrix("V", k, n)

    def sides(A, B, U, V):
        return inv(A + U @ B @ V), inv(A) - inv(A) @ U @ inv(B + V @ inv(A) @ U) @ V @ inv(A)

    return equal((A + U * B * V).I, A.I - A.I * U * (B + V * A.I * U).I * V * A.I), (), sides


def block_inverse_that_assumes_symmetry():
    A, B, C, D = matrix("A", n, n), matrix("B", n, k), matrix("C", k, n), matrix("D", k, k)
    S = A - B * D.I * C
    corner = -S.I * B * D.I
    claimed = blocks([S.I, corner], [corner.T, D.I - D.I * C * corner])

    def sides(A, B, C, D):
        S = A - B @ inv(D) @ C
        corner = -inv(S) @ B @ inv(D)
        claimed = np.block([[inv(S), corner], [corner.T, inv(D) - inv(D) @ C @ corner]])
        return inv(np.block([[A, B], [C, D]])), claimed

    return equal(blocks([A, B], [C, D]).I, claimed), (), sides


def chain_rule_whose_covariance_does_not_shrink():
    A, B, D = positive_definite("A", n), matrix("B", k, n), positive_definite("D", k)
    x, y, joint = vector("x", n), vector("y", k), blocks([A, B.T], [B, D])
    claim = equal(gaussian(blocks(x, y), 0, joint), gaussian(x, 0, A) * gaussian(y, B * A.I * x, D))

    def sides(A, B, D, x, y):
        joint = np.block([[A, B.T], [B, D]])
        assert np.linalg.eigvalsh(joint).min() > 0
        return density(np.vstack([x, y]), 0, joint), density(x, 0, A) * density(
            y, B @ inv(A) @ x, D
        )

    return claim, dv.relation(joint, "succ", 0), sides


def bayes_rule_that_forgets_the_prior_mean():
    P, R, A = positive_definite("P", n), positive_definite("R", k), matrix("A", k, n)
    x, m, y = vector("x", n), vector("m", n), vector("y", k)
    S = (P.I + A.T * R.I * A).I
    claim = equal(
        gaussian(x, m, P) * gaussian(y, A * x, R),
        gaussian(y, A * m, R + A * P * A.T) * gaussian(x, S * A.T * R.I * y, S),
    )

    def sides(P, R, A, x, m, y):
        S = inv(inv(P) + A.T @ inv(R) @ A)
        return (
            density(x, m, P) * density(y, A @ x, R),
            density(y, A @ m, R + A @ P @ A.T) * density(x, S @ A.T @ inv(R) @ y, S),
        )

    return claim, (), sides


def tweedie_that_steps_downhill():
    p, v, x = scalar("p", above=0, below=1), scalar("v", above=0), scalar("x")
    mu = dv.random("mu", dv.law("bernoulli", p))
    X = dv.random("X", dv.normal(mu, v))
    score = dv.derivative(dv.log(expectation(gaussian(x, mu, v))), x)

    def sides(p, v, x):
        zero, one = (1 - p) * density(x, 0, v), p * density(x, 1, v)
        score = (-x * zero + (1 - x) * one) / v / (zero + one)
        return one / (zero + one), x - v * score

    return equal(expectation(mu, equal(X, x)), x - v * score), (), sides


def phi_expectation_without_its_root():
    a, m, v = scalar("a"), scalar("m"), scalar("v", above=0)
    X = dv.random("X", dv.normal(m, v))

    def sides(a, m, v):
        nodes, weights = hermegauss(200)
        mean = ndtr(a * (m + np.sqrt(v) * nodes)) @ weights / weights.sum()
        return mean, ndtr(a * m / (1 + a**2 * v))

    return equal(expectation(dv.Phi(a * X)), dv.Phi(a * m / (1 + a**2 * v))), (), sides


def hoeffding_lemma_with_half_its_constant():
    p, t = scalar("p", above=0, below=1), scalar("t")
    X = dv.random("X", dv.law("bernoulli", p))

    def sides(p, t):
        left = np.log(p * np.exp(t * (1 - p)) + (1 - p) * np.exp(-t * p))
        assert left > t**2 / 16
        return left, t**2 / 16

    return dv.log(expectation(dv.exp(t * (X - expectation(X))))) <= t**2 / 16, (), sides


def hoeffding_inequality_without_its_factor():
    p, c, N = scalar("p", above=0, below=1), scalar("c", at_least=0), 2
    X, i = dv.family(dv.random("X", dv.law("bernoulli", p))), dv.index("i")
    claim = dv.probability(abs(dv.summation(X(i), i, 1, N) / N - p) >= c) <= dv.exp(-2 * N * c**2)

    def sides(p, c):
        masses = np.hstack([(1 - p) ** 2, 2 * p * (1 - p), p**2])
        left = masses[abs(np.arange(3) / N - p) >= c - 1e-15].sum()
        assert left > np.exp(-2 * N * c**2)
        return left, np.exp(-2 * N * c**2)

    return claim, (), sides


def as_array(value):
    return np.array([[float(Fraction(entry)) for entry in row] for row in value.rows])


@pytest.mark.parametrize(
    "case",
    [
        woodbury_without_an_inverse,
        block_inverse_that_assumes_symmetry,
        chain_rule_whose_covariance_does_not_shrink,
        bayes_rule_that_forgets_the_prior_mean,
        tweedie_that_steps_downhill,
        phi_expectation_without_its_root,
        hoeffding_lemma_with_half_its_constant,
        hoeffding_inequality_without_its_factor,
    ],
)
def test_is_refuted_by_a_real_counterexample(case):
    statement, assumptions, sides = case()
    (step,) = dv.verify(dv.Lemma("Broken", statement, assuming=assumptions)).steps
    assert (step.verdict, step.proof) == ("refuted", None)
    found = step.evidence.counterexample
    left, right = sides(**{name: as_array(value) for name, value in found.values.items()})
    assert not np.allclose(left, right, rtol=1e-3, atol=0)
    assert np.allclose(left, as_array(found.left), rtol=1e-3, atol=1e-12)
    assert np.allclose(right, as_array(found.right), rtol=1e-3, atol=1e-12)
