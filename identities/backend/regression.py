"""Linear, exact and sparse regression. A law is shown as its mean with its covariance beside it."""

from typing import Any

from derive import (
    I,
    Lemma,
    blocks,
    define,
    derivative,
    diag,
    gaussian,
    log,
    matrix,
    ones,
    positive_definite,
    tr,
    vector,
)
from identities import gp, regression
from identities.backend import calls
from identities.backend.notation import (
    M,
    N,
    by_logarithms,
    d,
    lengths,
    level,
    points,
    rbf,
    returns,
    s,
)
from identities.sources import STRATOS
from identities.sparse_gp import exact, model, variational
from identities.sparse_gp.model import m

X, y, x = matrix("X", N, d), vector("y", N), vector("x", d)
Sigma, Omega = positive_definite("Sigma", N), positive_definite("Omega", d)
lam, nu, G = level("lambda"), level("nu"), regression.G

backend_ridge = Lemma(
    "Code for ridge and kernel ridge regression",
    returns(
        calls.ridge,
        *(X, y, lam, Sigma),
        formula=(X.T * Sigma.I * X + lam * I).I * X.T * Sigma.I * y,
        reason="The weights, from the singular values of the decorrelated inputs.",
        using=regression.ridge_solution,
    ),
    returns(
        calls.kernel_ridge,
        *(X, y, lam, Sigma),
        formula=(X * X.T + lam * Sigma).I * y,
        reason="The dual weights, here under the linear kernel.",
        using=regression.kernel_ridge_prediction,
    ),
    id="backend-ridge",
    source=STRATOS.equation(103),
    why="`ridge` and `kernel_ridge`.",
)

backend_linear_regression = Lemma(
    "Code for Bayesian linear regression",
    returns(
        calls.linear_posterior,
        *(X, y, Omega, Sigma),
        formula=blocks([G * y, Omega - G * X * Omega]),
        reason="The posterior mean of the weights, and their covariance beside it.",
        using=regression.regression_posterior,
    ),
    returns(
        calls.linear_predictive,
        *(x, nu, X, y, Omega, Sigma),
        formula=blocks([x.T * G * y, nu + x.T * (Omega - G * X * Omega) * x]),
        reason="The mean and the variance of a new label.",
        using=regression.regression_predictive,
    ),
    id="backend-linear-regression",
    source=(STRATOS.equation(104), STRATOS.equation(105)),
    why="`bayesian_linear_regression` and `linear_predictive`.",
)

# Exact regression

X, X_t, r = points("X", N), points("X_t", M), vector("r", N)
K, K_t = define("K", rbf(X, N, X, N)), define("K_t", rbf(X_t, M, X_t, M))
K_tx = define("K_tx", rbf(X_t, M, X, N))

backend_gp_prior = Lemma(
    "Code for the prior",
    returns(
        calls.prior,
        *(X, s, lengths),
        formula=blocks([0 * ones(N), K]),
        reason="A mean of zero, and the Gram matrix beside it.",
    ),
    id="backend-gp-prior",
    source=STRATOS.equation(29),
    why="`prior`, here under the RBF kernel.",
)

backend_gp_condition = Lemma(
    "Code for conditioning without noise",
    returns(
        calls.condition,
        *(gp.gram, gp.f),
        formula=blocks([gp.K_tx * gp.K.I * gp.f, gp.unexplained]),
        reason="The mean of the test scores, and their covariance beside it.",
        using=gp.gp_conditional,
    ),
    id="backend-gp-condition",
    assuming=gp.definite,
    source=STRATOS.equation(30),
    why="`condition`, on points whose linear kernel is any given Gram matrix.",
)

noise, noises = level("v"), level("v", N)


def predictive(Sigma: Any) -> tuple[Any, Any]:
    return K_tx * (K + Sigma).I * r, K_t - K_tx * (K + Sigma).I * K_tx.T


backend_gp_predict = Lemma(
    "Code for exact prediction",
    returns(
        calls.predict,
        *(X_t, X, r, Sigma, s, lengths),
        formula=blocks(predictive(Sigma)),
        reason="The predictive mean, and the covariance beside it, under correlated noise.",
        using=gp.gp_regression_predictive,
    ),
    returns(
        calls.predict_variance,
        *(X_t, X, r, noises, s, lengths),
        formula=diag(predictive(diag(noises))[1]),
        reason="The variances alone, with a noise level for each point.",
        using=gp.gp_regression_predictive,
    ),
    id="backend-gp-predict",
    source=STRATOS.equation(38),
    why="`GPRegressor.predict`, here under the RBF kernel.",
)

backend_gp_evidence = Lemma(
    "Code for the marginal likelihood and its gradient",
    returns(
        calls.evidence,
        *(X, r, noise, s, lengths),
        formula=log(gaussian(r, 0, K + noise * I)),
        reason="With one noise level for all points.",
        using=gp.gp_marginal_likelihood,
    ),
    returns(
        calls.evidence_gradient,
        *(X, r, noise * Sigma, s, lengths),
        formula=by_logarithms(log(gaussian(r, 0, K + noise * Sigma)), s, lengths, noise),
        reason="By the logarithms of the variance, the lengthscales and the scale of the noise.",
        using=gp.gp_marginal_likelihood,
    ),
    id="backend-gp-evidence",
    source=STRATOS.section("9.1.1"),
    why="`exact.fit` and `exact.evidence_gradient`, on which hyperparameters are learned.",
)

# Sparse regression

Sigma = define("Sigma", diag(noises))
S = define("S", model.K_m + model.K_mx * Sigma.I * model.K_xm)


def bound(K: Any, Q: Any, Sigma: Any) -> Any:
    return log(gaussian(r, 0, Sigma + Q)) - tr(Sigma.I * (K - Q)) / 2


backend_sparse_predict = Lemma(
    "Code for sparse prediction",
    returns(
        calls.sparse_predict,
        *(exact.gram, m, r, noises),
        formula=blocks(
            [
                exact.K_tm * S.I * model.K_mx * Sigma.I * r,
                exact.K_t - exact.K_tm * (model.K_m.I - S.I) * exact.K_mt,
            ]
        ),
        reason="The predictive mean under the best $q$, and the covariance beside it.",
        using=(
            variational.sparse_variational_posterior,
            variational.titsias_form,
            exact.sparse_predictive_moments,
        ),
    ),
    id="backend-sparse-predict",
    assuming=exact.definite,
    source=(STRATOS.equation(45), STRATOS.equation(46), STRATOS.equation(48)),
    why="`titsias.fit`, on points whose linear kernel is any given Gram matrix.",
)

backend_titsias_bound = Lemma(
    "Code for the Titsias bound",
    returns(
        calls.titsias_bound,
        *(model.gram, m, r, noises),
        formula=bound(model.K, model.Q, Sigma),
        reason="The code forms no matrix of order $N$.",
        using=variational.titsias_bound,
    ),
    id="backend-titsias-bound",
    assuming=model.definite,
    source=STRATOS.equation(49),
    why="`titsias.fit`, on points whose linear kernel is any given Gram matrix.",
)

Z = points("Z", m)
K_m, K_xm = define("K_m", rbf(Z, m, Z, m)), define("K_xm", rbf(X, N, Z, m))
B = define("B", bound(K, define("Q", K_xm * K_m.I * K_xm.T), define("Sigma", noise * I)))

backend_titsias_gradient = Lemma(
    "Code for the gradient of the Titsias bound",
    returns(
        calls.titsias_by_theta,
        *(X, r, noise, Z, s, lengths),
        formula=by_logarithms(B, s, lengths, noise),
        reason="By the logarithms of the variance, the lengthscales and the noise.",
        using=variational.titsias_bound,
    ),
    returns(
        calls.titsias_by_points,
        *(X, r, noise, Z, s, lengths),
        formula=derivative(B, Z),
        reason="By the inducing inputs.",
        using=variational.titsias_bound,
    ),
    id="backend-titsias-gradient",
    source=STRATOS.equation(49),
    why="`titsias.bound_gradient`, here under the RBF kernel.",
)
