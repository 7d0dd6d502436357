"""Statements about random variables, kind by kind: true ones hold, false ones fail, and those
that diverge or outrun the methods get no verdict."""

import pytest

import derive as dv
from derive import Phi, covariance, equal, exp, gaussian, half, integral, log, normal, pi
from derive import expectation as E
from derive import probability as Pr
from derive.language.claims import Assumption
from derive.language.goals import prepare
from derive.numeric import check

d, k, N = dv.dimensions("d k N")
i = dv.index("i")
m, t, x, y = (dv.scalar(name) for name in "mtxy")
s, a, b, c = (dv.scalar(name, above=0) for name in "sabc")
mu, u, v = (dv.vector(name, d) for name in ("mu", "u", "v"))
w = dv.vector("w", k)
Sigma, Q = dv.positive_definite("Sigma", d), dv.matrix("Q", d, d)
A, R = dv.matrix("A", k, d), dv.positive_definite("R", k)
f = dv.any_function("f")

Z, W = dv.random("Z", normal(0, 1)), dv.random("W", normal(0, 1))
X = dv.random("X", normal(m, s**2))
V, centred = dv.random("V", normal(mu, Sigma)), dv.random("C", normal(0, Sigma))
seen = dv.random("Y", normal(A * V, R))
eight = dv.random("G", normal(0, dv.identity(8)))
standard = dv.random("S", normal(0, dv.identity(d)))
anything = dv.random("X", dv.any_law("p"))
dependent = dv.random("Y", dv.any_law("q", given=anything))
bounded = dv.random("X", dv.any_law("p", at_least=-a, at_most=b))
smooth, other = (dv.any_law(name, continuous=True) for name in "pq")
sub_gaussian = dv.random("S", dv.sub_gaussian("G", s**2))
tilted = dv.random("T", dv.weighted(exp(-a * c), c))
prior = dv.random("M", dv.any_law("p"))
noisy = dv.random("Y", normal(prior, s**2))


def drawn(name, *parameters, called="U"):
    return dv.random(called, dv.law(name, *parameters))


def mean_of(members):
    return dv.summation(members(i), i, 1, N) / N


def follows(left, law):
    return dv.relation(left, "sim", law)


def independent(left, right):
    return dv.relation(left, "independent", right)


uniform, second_uniform = drawn("uniform", 0, 1), drawn("uniform", 0, 1, called="U2")
cauchy, sign = drawn("cauchy", 0, 1), drawn("rademacher")
second_sign, tenths = drawn("rademacher", called="U2"), dv.family(drawn("bernoulli", 0.3))
waits = drawn("exponential", a), drawn("exponential", a, called="U2")
rate = drawn("gamma", a, b)
unit = dv.family(dv.random("X", dv.any_law("p", at_least=0, at_most=1)))
normals = dv.family(centred)
average, scatter = mean_of(unit), dv.summation(normals(i) * normals(i).T, i, 1, N)
deviation = average - E(unit(1))
gain = Sigma * A.T * (A * Sigma * A.T + R).I
score = dv.derivative(log(dv.density(noisy, y)), y)

# Each pair is a true statement and a near miss, then any hypotheses.
PAIRS = {
    "kink": (equal(E(abs(s * Z)), s * dv.sqrt(2 / pi)), equal(E(abs(s * Z)), 0.797884 * s)),
    "tail": (equal(Pr(m + 6 * s >= X), Phi(6)), equal(Pr(m + 6 * s >= X), 1)),
    "far tail bound": (Pr(c < Z) <= exp(-(c**2) / 2), Pr(c < Z) <= exp(-0.55 * c**2)),
    "narrow event": (
        equal(Pr(Z**2 - 2 * Z + 1 < 1e-6), Phi(1.001) - Phi(0.999)),
        equal(Pr(Z**2 - 2 * Z + 1 < 1e-6), 0),
    ),
    "kink in the plane": (
        equal(E(dv.apply("max", Z, W)), 1 / dv.sqrt(pi)),
        equal(E(dv.apply("max", Z, W)), 0.564),
    ),
    "event as a condition": (
        equal(E(Z, Z > t), gaussian(t, 0, 1) / Phi(-t)),
        equal(E(Z, Z > t), gaussian(t, 0, 1) / Phi(t)),
    ),
    "arbitrary function": (
        equal(E((X - m) * f(X)), s**2 * E(dv.derivative(f(x), x, at=X))),
        equal(E((X - m) * f(X)), s * E(dv.derivative(f(x), x, at=X))),
    ),
    "quartic beyond size 1": (
        equal(E((centred.T * centred) ** 2), dv.tr(Sigma) ** 2 + 2 * dv.tr(Sigma**2)),
        equal(E((centred.T * centred) ** 2), 3 * dv.tr(Sigma) ** 2),
    ),
    "sibling dimension": (
        equal(E((seen - A * V).T * R.I * (seen - A * V)), k),
        equal(E((seen - A * V).T * R.I * (seen - A * V)), d),
    ),
    "matrix order": (
        dv.relation(E(V * V.T), "succeq", Sigma),
        dv.relation(E(V * V.T), "succeq", Sigma + 2 * mu * mu.T),
    ),
    "gradient by a covariance": (
        equal(dv.derivative(E(V.T * Q * V), Sigma), (Q + Q.T) / 2),
        equal(dv.derivative(E(V.T * Q * V), Sigma), Q),
    ),
    "hessian": (
        equal(dv.derivative(log(E(exp(u.T * V))), u, 2), Sigma),
        equal(dv.derivative(log(E(exp(u.T * V))), u, 2), Sigma + mu * mu.T),
    ),
    "infimum": (
        equal(dv.infimum(E((X - t) ** 2), t), s**2),
        equal(dv.infimum(E((X - t) ** 2), t), s**2 + m**2),
    ),
    "vector integral": (
        equal(
            integral(gaussian(v, mu, Sigma) * gaussian(w, A * v, R), v),
            gaussian(w, A * mu, R + A * Sigma * A.T),
        ),
        equal(integral(gaussian(v, mu, Sigma) * gaussian(w, A * v, R), v), gaussian(w, A * mu, R)),
    ),
    "nested integral": (
        equal(integral(integral(x * y, y, 0, x), x, 0, a), a**4 / 8),
        equal(integral(integral(x * y, y, 0, x), x, 0, a), a**4 / 4),
    ),
    "posterior": (
        follows(
            dv.law_of(V, equal(seen, w)), normal(mu + gain * (w - A * mu), Sigma - gain * A * Sigma)
        ),
        follows(dv.law_of(V, equal(seen, w)), normal(mu + gain * (w - A * mu), Sigma)),
    ),
    "any prior": (
        equal(E(prior, equal(noisy, y)), y + s**2 * score),
        equal(E(prior, equal(noisy, y)), y + s * score),
    ),
    "conjugate prior": (
        equal(E(rate, equal(drawn("poisson", rate, called="K"), 2)), (a + 2) / (b + 1)),
        equal(E(rate, equal(drawn("poisson", rate, called="K"), 2)), (a + 2) / b),
    ),
    "convolution": (
        equal(dv.density(waits[0] + waits[1], c), a**2 * c * exp(-a * c)),
        equal(dv.density(waits[0] + waits[1], c), a * c * exp(-a * c)),
    ),
    "two-to-one map": (
        equal(dv.density(Z**2, c), gaussian(dv.sqrt(c), 0, 1) / dv.sqrt(c)),
        equal(dv.density(Z**2, c), gaussian(dv.sqrt(c), 0, 1) / (2 * dv.sqrt(c))),
    ),
    "proportion": (
        dv.relation(dv.density(dv.law_of(Z, equal(Z + W, 0)), x), "propto", exp(-(x**2)), x),
        dv.relation(dv.density(dv.law_of(Z, equal(Z + W, 0)), x), "propto", exp(-(x**2) / 2), x),
    ),
    "dependence": (
        equal(
            covariance(dependent),
            covariance(E(dependent, anything)) + E(covariance(dependent, given=anything)),
        ),
        equal(E(anything * dependent), E(anything) * E(dependent)),
    ),
    "entropy": (
        equal(dv.entropy(exp(X)), m + log(2 * pi * dv.e * s**2) / 2),
        equal(dv.entropy(exp(X)), log(2 * pi * dv.e * s**2) / 2),
    ),
    "divergence": (dv.kl(smooth, other) >= 0, equal(dv.kl(smooth, other), dv.kl(other, smooth))),
    "information": (
        equal(dv.mutual_information(Z, Z + s * W), log(1 + 1 / s**2) / 2),
        equal(dv.mutual_information(Z, Z + s * W), log(1 + s**2) / 2),
    ),
    "weighted law": (equal(E(tilted), 1 / a), equal(E(tilted), a)),
    "extreme law": (
        covariance(bounded) <= (a + b) ** 2 / 4,
        covariance(bounded) <= (a + b) ** 2 / 4.1,
    ),
    "tight bound": (
        Pr(abs(anything - E(anything)) >= c) <= covariance(anything) / c**2,
        Pr(abs(anything - E(anything)) >= c) <= 0.9 * covariance(anything) / c**2,
    ),
    "derivative away from atoms": (
        equal(dv.derivative(E(dv.apply("max", anything - t, 0)), t), -Pr(anything > t)),
        equal(dv.derivative(E(dv.apply("max", anything - t, 0)), t), -Pr(anything < t)),
    ),
    "entropy of either kind": (
        equal(dv.entropy(anything + t), dv.entropy(anything)),
        equal(dv.entropy(anything + t), dv.entropy(anything) + t),
    ),
    "atom": (
        equal(Pr(anything >= t), 1 - Pr(anything < t)),
        equal(Pr(anything >= t), Pr(anything > t)),
    ),
    "sub-gaussian": (covariance(sub_gaussian) <= s**2, equal(covariance(sub_gaussian), s**2)),
    "centred by hypothesis": (
        E(exp(t * bounded)) <= exp(t**2 * (a + b) ** 2 / 8),
        E(exp(t * bounded)) <= exp(t**2 * (a + b) ** 2 / 9),
        equal(E(bounded), 0),
    ),
    "moments named by hypotheses": (
        equal(E(anything**2), m**2 + c),
        equal(E(anything**3), m**3 + 3 * m * c),
        equal(E(anything), m),
        equal(covariance(anything), c),
    ),
    "sample": (Pr(deviation >= c) <= exp(-2 * N * c**2), Pr(deviation >= c) <= exp(-4 * N * c**2)),
    "almost surely": (equal(abs(sign * Z), abs(Z)), Z**2 <= 25),
    "monte carlo": (
        equal(Pr(eight.T * eight <= 2 * c), Pr(drawn("gamma", 4, 1) <= c)),
        equal(Pr(eight.T * eight <= 2 * c), Pr(drawn("gamma", 3, 1) <= c)),
    ),
    "sampled variance far from zero": (
        equal(covariance(1000 + dv.sin(dv.ones(8).T * eight)), (1 - exp(-16)) / 2),
        equal(covariance(1000 + dv.sin(dv.ones(8).T * eight)), 0.6),
    ),
    "bound that fails at a large size": (E(standard.T * standard) <= d, E(dv.norm(standard)) <= 3),
    "division by zero at one size": (
        equal(E(dv.summation((unit(i) - average) ** 2, i, 1, N) / (N - 1)), covariance(unit(1))),
        equal(E(dv.summation((unit(i) - average) ** 2, i, 1, N) / N), covariance(unit(1))),
    ),
    "removable pole": (
        equal(E(dv.sin(Z) / Z), dv.sqrt(2 * pi) * (Phi(1) - half)),
        equal(E(dv.sin(Z) / Z), Phi(1)),
    ),
    "condition that may say nothing": (
        equal(covariance(Z, given=c * Z), 0),
        equal(covariance(Z, given=t * Z), 0),
    ),
    "singular law": (
        follows(dv.blocks(Z, Z), normal(0, dv.blocks([1, 1], [1, 1]))),
        follows(dv.blocks(Z, sign * Z), normal(0, dv.identity(2))),
    ),
    "transposed covariance": (
        follows(Q * centred, normal(0, Q * Sigma * Q.T)),
        follows(Q * centred, normal(0, Q.T * Sigma * Q)),
    ),
    "no moments": (follows(Z / W, dv.law("cauchy", 0, 1)), follows(Z / W, dv.law("cauchy", 0, 2))),
    "wishart": (
        follows(scatter, dv.law("wishart", N, Sigma)),
        follows(scatter, dv.law("wishart", N + 1, Sigma * N / (N + 1))),
    ),
    "counts": (
        follows(drawn("poisson", a) + drawn("poisson", b), dv.law("poisson", a + b)),
        follows(2 * drawn("poisson", a), dv.law("poisson", 2 * a)),
    ),
    "independence": (
        independent(Z + W, Z - W),
        independent(uniform + second_uniform, uniform - second_uniform),
    ),
    "independence without moments": (independent(Z / W, Z**2 + W**2), independent(Z / W, W)),
    "almost sure limit": (
        equal(dv.limit(average, N), E(unit(1))),
        equal(dv.limit(average, N), half),
    ),
    "limit in distribution": (
        equal(dv.limit(Pr(dv.sqrt(N) * deviation <= t), N), Phi(t / dv.sqrt(covariance(unit(1))))),
        equal(dv.limit(Pr(dv.sqrt(N) * deviation <= t), N), Phi(t)),
    ),
    "slow limit": (
        equal(dv.limit(Pr(abs(deviation) > 0.0001), N), 0),
        equal(dv.limit(Pr(abs(deviation) > 0.0001 / N), N), 0),
    ),
    "rate": (
        equal(dv.limit(covariance(average), N, rate=1 / N), 0),
        equal(dv.limit(covariance(average), N, rate=1 / N**2), 0),
    ),
}

DIVERGENT = {
    "cauchy mean": equal(E(cauchy), 0),
    "cauchy among others": equal(E(cauchy + Z + W), 0),
    "pole": equal(E(1 / Z**2), 1),
    "cancelling poles": equal(E(sign / Z**2), 0),
    "principal value": equal(E(1 / (Z - 1)), 0),
    "ratio": equal(E(Z / W), 0),
    "pole at an end": equal(E(1 / (1 - uniform)), 30),
    "growth": equal(E(exp(Z**2 / 2)), 1),
    "endless integral": equal(integral(exp(v.T * v), v), 1),
    "infinite information": equal(dv.mutual_information(Z, sign * Z), log(pi * dv.e / 2) / 2),
    "infinite supremum": equal(dv.supremum(t * E(X**2), t), 1),
}

# True, but built to slip between the nodes or to lose every digit.
TREACHEROUS = {
    "spike": equal(E(1 + gaussian(0.3, Z, 1e-8)), 1 + gaussian(0.3, 0, 1 + 1e-8)),
    "step": equal(E(Phi(1e6 * Z + 1e3) - Phi(1e6 * Z)), Phi(1e3 / dv.sqrt(1 + 1e12)) - half),
    "distant peak": equal(
        integral(integral(gaussian(y, x, 1) * gaussian(x, 1000, 0.001), y), x), 1
    ),
    "underflow": equal(
        integral(gaussian(u[1], 38.4, 1) * gaussian(w, 0, R), w) / gaussian(u[1], 38.4, 1), 1
    ),
    "tie inside a sum": equal(
        Pr(dv.summation(tenths(i) - E(tenths(1)), i, 1, 10) >= 0),
        Pr(drawn("binomial", 10, 0.3) >= 3),
    ),
    "tie with a mean": equal(Pr(0.1 * sign + 0.1 * second_sign >= E(Z**3 + sign)), 0.75),
    "beyond the chart": equal(Pr(Z > 30), Phi(-30)),
    "tiny disc": Pr((Z - 2) ** 2 + (W - 1) ** 2 <= 1e-4) >= 1e-6,
    "cancellation": equal(E((Z + 10**8) ** 2) - 10**16, 1),
    "oscillation": equal(E(dv.cos(30 * Z)), exp(-450)),
    "rare event": Pr(eight.T * eight >= 50) >= 1e-8,
    "heavy tail": equal(E(exp(3 * dv.ones(8).T * eight)), exp(36)),
}


def judged(statement, hypotheses=(), effort="full", seed=0):
    return check(prepare(statement, list(map(Assumption, hypotheses))), seed, effort=effort)


@pytest.mark.parametrize("name", PAIRS)
def test_true_statement_holds(name):
    true, _, *hypotheses = PAIRS[name]
    evidence = judged(true, hypotheses)
    assert evidence.outcome == "holds", evidence
    assert 0 < evidence.sensitivity < 0.25


@pytest.mark.parametrize("name", PAIRS)
def test_near_miss_fails(name):
    _, false, *hypotheses = PAIRS[name]
    evidence = judged(false, hypotheses)
    assert evidence.outcome == "fails", evidence
    assert evidence.counterexample.left != evidence.counterexample.right


@pytest.mark.parametrize("name", DIVERGENT)
def test_divergence_gets_no_verdict(name):
    evidence = judged(DIVERGENT[name], effort="quick")
    assert evidence.outcome == "unknown", evidence
    assert evidence.reason


@pytest.mark.parametrize("name", TREACHEROUS)
def test_treacherous_truth_is_never_refuted(name):
    assert all(judged(TREACHEROUS[name], seed=seed).outcome != "fails" for seed in range(3))


def test_contradictory_hypotheses_are_not_witnessed():
    impossible = [equal(E(anything), 1), equal(E(anything**2), half)]
    evidence = judged(equal(E(anything**3), 5), impossible, "confirm")
    assert (evidence.outcome, evidence.witnessed) == ("unknown", False)


def test_a_sample_does_not_establish_an_almost_sure_hypothesis():
    assert judged(equal(Pr(X > m + 40 * s), 1), [X > m + 40 * s], "confirm").outcome == "unknown"
    assert judged(equal(Pr(Z > 3), 0), [Z <= 3], "confirm").outcome == "unknown"


def test_strict_inequality_that_ties_is_not_passed():
    assert judged(covariance(anything) > 0).outcome == "unknown"
    assert judged(covariance(X) > 0).outcome == "holds"


def test_a_law_that_is_never_defined_is_not_passed():
    singular = dv.blocks([1, 1], [1, 1])
    assert judged(follows(dv.blocks(Z, Z), normal(0, singular.I))).outcome == "unknown"


def test_entropy_of_a_law_of_unstated_kind_is_not_judged_on_a_guess():
    differential = equal(dv.entropy(2 * anything), dv.entropy(anything) + log(2))
    assert "finite laws" in judged(differential).reason
    assert "laws with densities" in judged(dv.entropy(anything) >= 0).reason
