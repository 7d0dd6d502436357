"""Classification, by the Laplace approximation and by the sparse variational bound."""

from typing import Any

from derive import (
    Lemma,
    blocks,
    define,
    derivative,
    det,
    diag,
    gaussian,
    hadamard,
    identity,
    integral,
    log,
    matrix,
    ones,
    pi,
    positive_definite,
    scalar,
    sigmoid,
    sqrt,
    summation,
    tr,
    vector,
)
from identities import cdf, gp
from identities.backend import calls
from identities.backend.notation import (
    M,
    N,
    by_logarithms,
    i,
    lengths,
    level,
    points,
    rbf,
    returns,
    s,
)
from identities.sources import STRATOS
from identities.sparse_gp import model, variational

QUADRATURE = 1e-6  # the code's fixed rules are not accurate to rounding

r = vector("r", N, whole=True, at_least=0, at_most=1)
z, mean, variance = scalar("z"), scalar("mu"), scalar("v", above=0)


def expected_log_sigmoid(mean: Any, variance: Any) -> Any:
    return integral(gaussian(z, 0, 1) * log(sigmoid(mean + sqrt(variance) * z)), z)


E = define("E", expected_log_sigmoid(mean, variance))

backend_logistic = Lemma(
    "Code for the logistic likelihood under a Gaussian",
    returns(
        calls.class_probability,
        *(mean, variance),
        formula=sigmoid(mean / sqrt(1 + pi * variance / 8)),
        reason="The probit approximation of the expected sigmoid.",
        using=cdf.sigmoid_expectation,
    ),
    returns(
        calls.expected_log_sigmoid,
        *(mean, variance),
        formula=blocks(E, derivative(E, mean), derivative(E, variance)),
        reason="The expected log-likelihood of one label, and its two derivatives.",
        using=variational.sparse_classification_elbo,
        tolerance=QUADRATURE,
    ),
    id="backend-logistic",
    source=(STRATOS.equation(35), STRATOS.equation(50)),
    why="`logistic.class_probability` and `logistic.expected_log_sigmoid`.",
)

# The mode has no closed form, so it is chosen first and K is made to fit it.

f, P = vector("f", N, at_least=-4, at_most=4), positive_definite("P", N)
a = define("a", r - sigmoid(f))
K = define("K", P - P * a * a.T * P / (a.T * P * a) + f * f.T / (f.T * a))
possible = f.T * a > 0


def curvature(f: Any) -> Any:
    return diag(hadamard(sigmoid(f), ones(N) - sigmoid(f)))


def evidence(K: Any, f: Any) -> Any:
    """The log joint density at f, plus the log volume of the Laplace approximation there."""
    fit = summation(log(sigmoid((2 * r[i] - 1) * f[i])), i, 1, N)
    return fit - f.T * K.I * f / 2 - log(det(identity(N) + K * curvature(f))) / 2


W, B = define("W", curvature(f)), matrix("B", M, N)
K_tx, K_t = define("K_tx", B * K), define("K_t", B * K * B.T + positive_definite("C", M))

backend_laplace = Lemma(
    "Code for the Laplace approximation",
    returns(
        calls.find_mode,
        *(K, r),
        formula=f,
        reason="$K$ is built so that $K a = f$, which makes $f$ the mode. Any problem takes this "
        "form, with $P = K$.",
        using=gp.gp_classification_laplace,
        tolerance=1e-8,
    ),
    returns(
        calls.laplace_predict,
        *(blocks([K, K_tx.T], [K_tx, K_t]), r),
        formula=blocks([K_tx * a, K_t - K_tx * (K + W.I).I * K_tx.T]),
        reason="The predictive mean, and the covariance beside it.",
        using=(gp.gp_classification_mean, gp.gp_classification_covariance),
        tolerance=1e-8,
    ),
    returns(
        calls.laplace_evidence,
        *(K, r),
        formula=evidence(K, f),
        reason="The approximate log evidence.",
        using=gp.gp_classification_laplace,
        tolerance=1e-8,
    ),
    id="backend-laplace",
    assuming=possible,
    source=(STRATOS.equation(40), STRATOS.equation(41), STRATOS.lemma("H.35")),
    why="`laplace.find_mode` and `laplace.fit`. Newton's method stops short of rounding, hence "
    "the wider tolerance.",
)

theta = vector("theta", 2)
offset = define("b", 1 / (2 * ones(N).T * K.I * ones(N)))
K_1, K_2 = (
    define("K_1", K - offset * ones(N) * ones(N).T),
    define("K_2", offset * ones(N) * ones(N).T),
)
moved = define("K_theta", K + theta[1] * K_1 + theta[2] * K_2)
moved_mode = define("f_theta", f + (moved.I + W).I * (a - moved.I * f))

backend_laplace_gradient = Lemma(
    "Code for the gradient of the Laplace evidence",
    returns(
        calls.laplace_by_theta,
        *(K_1, offset, r),
        formula=derivative(evidence(moved, moved_mode), theta, at=0),
        reason="$K$ is split into a linear and a constant kernel, and $\\theta$ scales each. One "
        "Newton step from $f$ follows the moving mode to first order, as a gradient needs.",
        using=gp.gp_classification_laplace,
        tolerance=1e-8,
    ),
    id="backend-laplace-gradient",
    assuming=possible,
    source=STRATOS.section("9.1.2"),
    why="`laplace.evidence_gradient`, including the part that comes from the mode moving.",
)

# The sparse variational bound


def expected_fit(means: Any, covariance: Any) -> Any:
    return summation(expected_log_sigmoid((2 * r[i] - 1) * means[i], covariance[i, i]), i, 1, N)


K_m, nu, Omega = model.K_m, model.nu, model.Omega
divergence = (tr(K_m.I * Omega) + nu.T * K_m.I * nu - model.m + log(det(K_m) / det(Omega))) / 2

backend_hensman_bound = Lemma(
    "Code for the sparse classification bound",
    returns(
        calls.hensman_bound,
        *(model.gram, r, nu, Omega),
        formula=expected_fit(variational.mean, variational.V) - divergence,
        reason="The code works with whitened inducing scores, which leaves the bound unchanged.",
        using=variational.sparse_classification_elbo,
        tolerance=QUADRATURE,
    ),
    id="backend-hensman-bound",
    assuming=model.definite,
    source=STRATOS.equation(50),
    why="`hensman.bound`, on points whose linear kernel is any given Gram matrix.",
)

X, Z, weight = points("X", N), points("Z", 2), level("w")
nu, Omega = vector("nu", 2), positive_definite("Omega", 2)
rho = define("rho", define("K_m", rbf(Z, 2, Z, 2))[2, 1] / s)
L = define("L", sqrt(s) * blocks([1, 0], [rho, sqrt(1 - rho**2)]))
A = define("A", rbf(X, N, Z, 2) * L.I.T)
V = define("V", rbf(X, N, X, N) + A * (Omega - identity(2)) * A.T)
bound = define(
    "B",
    weight * expected_fit(define("mu", A * nu), V)
    - (tr(Omega) + nu.T * nu - 2 - log(det(Omega))) / 2,
)
inputs = X, r, Z, nu, Omega, weight, s, lengths

backend_hensman_gradient = Lemma(
    "Code for the gradient of the sparse classification bound",
    returns(
        calls.hensman_by_q,
        *inputs,
        formula=blocks([derivative(bound, nu), derivative(bound, Omega)]),
        reason="By the mean and the covariance of the whitened inducing scores.",
        using=variational.sparse_classification_elbo,
        tolerance=QUADRATURE,
    ),
    returns(
        calls.hensman_by_theta,
        *inputs,
        formula=by_logarithms(bound, s, lengths),
        reason="By the logarithms of the variance and the lengthscales.",
        using=variational.sparse_classification_elbo,
        tolerance=QUADRATURE,
    ),
    returns(
        calls.hensman_by_points,
        *inputs,
        formula=derivative(bound, Z),
        reason="By the inducing inputs.",
        using=variational.sparse_classification_elbo,
        tolerance=QUADRATURE,
    ),
    id="backend-hensman-gradient",
    source=STRATOS.equation(50),
    checked_part="Checked with two inducing points, whose Cholesky factor $L$ can be written out.",
    why="`hensman.bound_gradient`, under the RBF kernel and with a minibatch weight $w$.",
)
