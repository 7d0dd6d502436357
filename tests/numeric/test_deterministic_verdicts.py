"""True statements hold and false ones fail, kind by kind."""

import pytest

from derive import (
    I,
    Phi,
    any_function,
    apply,
    blocks,
    cos,
    derivative,
    det,
    diag,
    dimensions,
    e,
    equal,
    exp,
    family,
    gaussian,
    half,
    index,
    indicator,
    infimum,
    integral,
    inverse_of,
    kronecker,
    limit,
    log,
    matrix,
    norm,
    ones,
    oo,
    pi,
    positive_definite,
    product,
    relation,
    scalar,
    sigmoid,
    sin,
    sqrt,
    summation,
    supremum,
    symmetric,
    table,
    tr,
    vec,
    vector,
)
from derive.language.claims import Assumption
from derive.language.goals import prepare
from derive.language.operators import lift
from derive.numeric import check

n, k, m, N = dimensions("n k m N")
i, j = index("i"), index("j")
A, B, C, Q = (matrix(name, n, n) for name in "ABCQ")
U, V = matrix("U", n, k), matrix("V", k, n)
S, T = symmetric("S", n), symmetric("T", n)
P, R, G = positive_definite("P", n), positive_definite("R", n), positive_definite("G", k)
H = positive_definite("H", n, semi=True)
u, w = vector("u", n), vector("w", n)
x, y, t = scalar("x"), scalar("y"), scalar("t")
a, b, z = scalar("a", above=0), scalar("b", above=0), scalar("z", at_least=0)
p, q = scalar("p", above=0, below=1), scalar("q", above=0, below=1)
weight, member = family(scalar("w", above=0)), family(scalar("x"))
f, g = any_function("f"), any_function("g", traits="invertible")
bowl = any_function("c", n, traits="convex")
two, ten = lift(2), lift(10)
orthogonal = equal(Q.T * Q, I)
joint = relation(blocks([P, U], [U.T, G]), "succ", 0)
W, Y, F = matrix("W", n, m), matrix("Y", k, m), positive_definite("F", m)
gram = relation(blocks([P, U, W], [U.T, G, Y], [W.T, Y.T, F]), "succ", 0)
convex_weights = equal(summation(weight(i), i, 1, N), 1)


def mean(body):
    return summation(weight(i) * body, i, 1, N)


def newton(order):
    """The traces' polynomial that is the elementary symmetric function of A's eigenvalues."""
    if order == 0:
        return lift(1)
    terms = [(-1) ** (r - 1) * newton(order - r) * tr(A**r) for r in range(1, order + 1)]
    return sum(terms[1:], terms[0]) / order


TRUE = {
    "tiny resolvent": [equal(10**40 * (A.I - (A + B / 10**40).I), A.I * B * (A + B / 10**40).I)],
    "cancelling logarithms": [
        equal(10**60 * (log(a + a / 10**60) - log(a)), 10**60 * log(1 + ten**-60))
    ],
    "vec": [equal(vec(A * U * G), kronecker(G, A) * vec(U))],
    "entries": [equal((A * u)[i], summation(A[i, j] * u[j], j, 1, n))],
    "table": [equal(table(u[i] * w[j], i, n, j, n), u * w.T)],
    "matrix root": [equal(sqrt(H) * sqrt(H), H)],
    "matrix powers": [equal(P**p * P ** (1 - p), P)],
    "spectral norm": [norm(A * B) <= norm(A) * norm(B)],
    "gradient by a symmetric matrix": [equal(derivative(tr(A * S), S), (A + A.T) / 2)],
    "transposed jacobian": [equal(derivative(V * u, u), V.T)],
    "derivative of a root": [equal(derivative(tr(sqrt(P)), P), sqrt(P).I / 2)],
    "fourth derivative": [equal(derivative(exp(a * x**2 / 2), x, 4, at=0), 3 * a**2)],
    "singular determinant": [equal(derivative(det(t * A), t), n * t ** (n - 1) * det(A))],
    "leibniz": [equal(derivative(integral(f(t), t, 0, x), x), f(x))],
    "moving jump": [equal(derivative(integral(indicator(t < p), t, 0, 1), p), 1)],
    "inverse function": [equal(inverse_of(g, g(x)), x)],
    "singular ends": [equal(integral(1 / sqrt(t * (1 - t)), t, 0, 1), pi)],
    "gamma": [equal(integral(t ** (a - 1) * exp(-t), t, 0, oo), apply("Gamma", a))],
    "kink": [equal(integral(abs(t - p), t, 0, 1), p**2 - p + half)],
    "hidden kink": [equal(integral(exp(-sqrt((t - x) ** 2)), t), 2)],
    "removable": [equal(integral(t / (exp(t) - 1) - t / (1 - exp(-t)), t, -1, 1), 0)],
    "far peak": [equal(integral(gaussian(t, 1000, ten**-4), t, 0, oo), 1)],
    "heavy tail": [equal(integral(1 / (a**2 + t**2), t), pi / a)],
    "reversed limits": [equal(integral(t, t, x, y), (y**2 - x**2) / 2)],
    "geometric series": [equal(summation(p**i, i, 0, oo), 1 / (1 - p))],
    "exponential series": [equal(summation(x**i / apply("factorial", i), i, 0, oo), exp(x))],
    "basel": [equal(summation(1 / i**2, i, 1, oo), pi**2 / 6)],
    "alternating": [equal(summation((-1) ** (i + 1) / i, i, 1, oo), log(2))],
    "compound interest": [equal(limit((1 + x / N) ** N, N, rate=1 / N), exp(x))],
    "two-sided limit": [equal(limit(sin(a * t) / t, t, 0), a)],
    "riemann sum": [equal(limit(summation(i**2 / N**3, i, 1, N), N), lift(1) / 3)],
    "legendre": [equal(supremum(t * x - a * t**2 / 2, t), x**2 / (2 * a))],
    "unattained": [equal(infimum(exp(t), t), 0)],
    "vector legendre": [equal(supremum(w.T * u - w.T * P * w / 2, w), u.T * P.I * u / 2)],
    "tail below precision": [Phi(x) < 1],
    "strict": [exp(x) > x],
    "cauchy-schwarz": [u.T * w <= norm(u) * norm(w)],
    "pinsker": [p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 2 * (p - q) ** 2],
    "convex": [bowl((u + w) / 2) <= (bowl(u) + bowl(w)) / 2],
    "monotone root": [relation(sqrt(P + H), "succeq", sqrt(P))],
    "approximation": [relation(Phi(sqrt(pi / 8) * x), "approx", sigmoid(x), 0.02)],
    "proportional": [relation(gaussian(u, w, P), "propto", exp(u.T * P.I * (w - u / 2)), u)],
    "unequal": [relation(x**2 + 1, "!=", x)],
    "orthogonal": [equal(det(Q) ** 2, 1), orthogonal],
    "idempotent": [equal((I - A) ** 2, I - A), equal(A * A, A)],
    "right inverse": [equal(tr(U * V), k), equal(V * U, I)],
    "commuting": [equal((A + B) ** 2, A**2 + 2 * A * B + B**2), equal(A * B, B * A)],
    "commuting definite": [relation(P * R, "succ", 0), equal(P * R, R * P)],
    "annihilating": [equal(T * P * S, 0), equal(S * P * T, 0)],
    "diagonal": [equal(det(A), product(A[i, i], i, 1, n)), equal(A, diag(diag(A)))],
    "eigenvector": [equal(A * A * u, t**2 * u), equal(A * u, t * u)],
    "unit vector": [equal((u * u.T) ** 2, u * u.T), equal(norm(u), 1)],
    "unit determinant": [equal(det(A.I), 1), equal(det(A), 1)],
    "circle": [abs(x * y) <= half, equal(x**2 + y**2, 1)],
    "transcendental": [equal(a * b, 2), equal(log(a) + log(b), log(2))],
    "schur complement": [relation(P, "succ", U * G.I * U.T), joint],
    "gram": [relation(F, "succ", Y.T * G.I * Y), gram],
    "inverse reverses order": [relation(R.I, "succeq", P.I), relation(P, "succeq", R)],
    "contraction": [relation(U.T * U, "prec", I), relation(U * U.T, "prec", I)],
    "jensen": [mean(member(i)) ** 2 <= mean(member(i) ** 2), convex_weights],
    "each member": [summation(member(i), i, 1, N) >= N, member(i) >= 1],
    "whitened": [equal(tr(U * U.T), n * k), equal(U.T * U, n * I)],
    "stationary": [equal(P * u, w), equal(derivative(u.T * P * u - 2 * w.T * u, u), 0)],
    "narrow range": [x**2 > 10**4, x > 100, x < 100.001],
    "increasing members": [member(N + 2) >= member(1), member(i) <= member(i + 1)],
    "large size": [tr(P + I) > 10, n >= 10],
}

FALSE = {
    "true to size 4": [equal(det(I + A), sum((newton(r) for r in (1, 2, 3, 4)), lift(1)))],
    "bound true to size 5": [tr(S) ** 2 <= 5 * tr(S * S)],
    "bound true to size 16": [norm(u, "1") <= 4 * norm(u)],
    "equal dimensions": [equal(det(2 * I + U * V), det(2 * I + V * U))],
    "large count": [1.1**N <= 1 + N**3],
    "tiny": [equal(exp(x) + exp(-(ten**3)), exp(x))],
    "root of a square": [equal(sqrt(x**2), x)],
    "branch": [equal(apply("arctan", apply("tan", x)), x)],
    "sign at zero": [equal(apply("sign", z), 1)],
    "far kink": [equal(abs(x - 1000), 1000 - x)],
    "sign of a determinant": [equal(sqrt(det(A.T * A)), det(A))],
    "root of a matrix square": [equal(sqrt(S * S), S)],
    "small region": [a**a >= 0.69221],
    "small region off the axes": [(x - 3.7) ** 2 + (x * y - 5) ** 2 >= ten**-6],
    "second basin": [x**2 * ((x - 6) ** 2 - ten**-4) >= 0],
    "far out": [exp(a / 100) <= 1 + a + a**4],
    "near an edge": [log(p) >= -50],
    "pinsker too strong": [
        p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 2.01 * (p - q) ** 2
    ],
    "three definite factors": [tr(P * R * H) >= 0],
    "squaring is not monotone": [relation((P + R) ** 2, "succeq", P**2)],
    "not symmetric": [relation(P * R, "succ", 0)],
    "semidefinite": [relation(U * U.T, "succ", 0)],
    "strict at a point": [exp(x) > 1 + x],
    "strict at a fraction": [(3 * x - 7) ** 2 > 0],
    "strict on a line": [a + 9 * b > 6 * sqrt(a * b)],
    "equal somewhere": [relation(7 * x + 2, "!=", y**2 + 100)],
    "approximation": [relation(Phi(sqrt(pi / 8) * x), "approx", sigmoid(x), 0.0176)],
    "not proportional": [relation(gaussian(u, w, P), "propto", exp(u.T * P * (w - u / 2)), u)],
    "rounded integral": [equal(integral(exp(-(t**2)), t), 1.772453850906)],
    "integral of any function": [equal(integral(f(t), t, 0, 1), f(half))],
    "series": [equal(summation(1 / i**2, i, 1, oo), 1.64)],
    "limit": [equal(limit((1 + 1 / N) ** N, N), 2.71828)],
    "rate": [equal(limit((1 + 1 / N) ** N, N, rate=1 / N**2), e)],
    "supremum": [equal(supremum(t * x - a * t**2 / 2, t), x**2 / a)],
    "small function": [f(0) ** 2 + f(1) ** 2 + f(-1) ** 2 + f(half) ** 2 >= 0.001],
    "many terms": [summation(1 / i, i, 1, N) <= 5.5],
    "equal members": [
        summation(member(i), i, 1, N) ** 2 <= 20 * summation(member(i) ** 2, i, 1, N)
    ],
    "reflection": [equal(det(Q), 1), orthogonal],
    "orthonormal columns": [equal(U * U.T, I), equal(U.T * U, I)],
    "oblique projection": [equal(A, A.T), equal(A * A, A)],
    "one-sided inverse": [equal(U * V, I), equal(V * U, I)],
    "zero divisors": [equal(B * A, 0), equal(A * B, 0)],
    "zero factor": [equal(A, 0), equal(t * A, 0)],
    "nilpotent": [equal(A, 0), equal(A * A, 0)],
    "involution": [equal(A, A.T), equal(A * A, I)],
    "normal": [equal(A, A.T), equal(A * A.T, A.T * A)],
    "two roots": [equal(x, sqrt(2)), equal(x**2, 2)],
    "edge of a hypothesis": [x < y + 3, x <= y + 3],
    "simplex": [u.T * u <= 1, equal(ones(n).T * u, 1)],
    "gram": [relation(F, "succ", Y.T * G.I * Y + W.T * P.I * W), gram],
    "jensen reversed": [mean(member(i)) ** 2 >= mean(member(i) ** 2), convex_weights],
}

# A wrong verdict on any of these would come from a value that does not exist or cannot be seen.
UNKNOWN = {
    "divergent at an end": [equal(integral(1 / t, t, 0, 1), 1)],
    "pole inside": [equal(integral(1 / t**2, t, -1, 1), -2)],
    "principal value": [equal(integral(1 / t, t, -1, 1), 0)],
    "no mean": [equal(integral(t / (1 + t**2), t), 0)],
    "divergent far out": [equal(integral(exp(t**3 / 1000 - t**2), t), sqrt(pi))],
    "harmonic": [equal(summation(1 / i, i, 1, oo), 1)],
    "grandi": [equal(summation((-1) ** i, i, 0, oo), 0)],
    "oscillating": [equal(limit(cos(pi * N), N), 1)],
    "jump": [equal(limit(abs(t) / t, t, 0), 1)],
    "unbounded": [equal(supremum(t**2, t), 1)],
    "irrational tie": [sqrt(2) * sqrt(2) * a < 2 * a],
    "contradictory": [equal(x, y), x > 1, x < 0],
    "never defined": [equal((A - A).I, A)],
    "meant for every x": [f(x + 1) >= 0, f(x) >= 0],
    "meant for every t": [integral(f(t), t, 0, 1) >= 0, f(t) >= 0],
}

# True, and built to mislead an estimate: they may be left unknown, but never refuted.
TREACHEROUS = {
    "two far peaks": [equal(integral(gaussian(t, 0, 1) + gaussian(t, 500, 1), t), 2)],
    "spike": [equal(integral(1 + gaussian(t, 0.3, ten**-12), t, 0, 1), 2)],
    "narrow window": [equal(integral(indicator(t > 70, t < 70.01), t), 0.01)],
    "narrow tent": [equal(integral(apply("max", 0, 1 - 1000 * abs(t - 7)), t), 0.001)],
    "fast wave": [equal(integral(sin(1024 * pi * t) ** 2, t, 0, 1), half)],
    "slow tail": [equal(integral(1 / (t * log(t) ** 2), t, e, oo), 1)],
    "weak singularity": [equal(integral((1 - t) ** -0.99, t, 0, 1), 100)],
    "late terms": [
        equal(summation(exp(-lift(3000)) * 3000**i / apply("factorial", i), i, 0, oo), 1)
    ],
    "lull": [equal(summation(two**-i + indicator(equal(i, 700)), i, 1, oo), 2)],
    "slow series": [equal(summation(1 / log(i) - 1 / log(i + 1), i, 2, oo), 1 / log(2))],
    "slow geometric series": [equal(summation(0.9999**i, i, 0, oo), 10000)],
    "two scales": [
        equal(summation(1 / i**2 + 0.99999**i / 10**7, i, 1, oo), pi**2 / 6 + 0.0099999)
    ],
    "slow limit": [equal(limit(1 / log(log(N + 2)), N), 0)],
    "late limit": [equal(limit(N / (N + ten**80), N), 1)],
    "late limit of a sum": [equal(limit(summation(1 / (N + 10**9), i, 1, N) + 1 / N, N), 1)],
    "narrow maximum": [
        equal(supremum(apply("max", 1 / (1 + t**2), 2 - 10**6 * (t - 50) ** 2), t), 2)
    ],
    "edge of the domain": [equal(infimum(sqrt(t - 1), t), 0)],
}


def judged(statement, *hypotheses, seed=0, effort="full"):
    return check(prepare(statement, list(map(Assumption, hypotheses))), seed, effort=effort)


@pytest.mark.parametrize("name", TRUE)
def test_true_statement_holds(name):
    evidence = judged(*TRUE[name], effort="quick")
    assert evidence.outcome == "holds", evidence


@pytest.mark.parametrize("name", FALSE)
def test_false_statement_fails(name):
    evidence = judged(*FALSE[name])
    assert evidence.outcome == "fails", evidence
    assert evidence.counterexample is not None


@pytest.mark.parametrize("name", UNKNOWN)
def test_statement_without_a_value_is_unknown(name):
    evidence = judged(*UNKNOWN[name], effort="quick")
    assert evidence.outcome == "unknown", evidence
    assert evidence.reason


@pytest.mark.parametrize("name", TREACHEROUS)
def test_misleading_estimate_never_refutes(name):
    assert judged(*TREACHEROUS[name], effort="quick").outcome != "fails"
