"""The `Gaussian` value. A law is shown as its mean with its covariance beside it."""

from derive import (
    Lemma,
    blocks,
    define,
    det,
    e,
    gaussian,
    log,
    matrix,
    pi,
    positive_definite,
    tr,
    vector,
)
from identities import pair
from identities.backend import calls
from identities.backend.notation import returns
from identities.conditioning import bayes, splitting
from identities.gaussian import densities, linear_maps
from identities.information import closed_forms as entropies
from identities.pair import Sigma_X, Sigma_XY, Sigma_Y, Sigma_YX, d, d_prime, mu_X, mu_Y
from identities.sources import CEVHER_SEEGER, STRATOS

x, mu, Sigma = vector("x", d), vector("mu", d), positive_definite("Sigma", d)
mu_2, Sigma_2 = vector("mu'", d), positive_definite("Sigma'", d)
A, b, y = matrix("A", d_prime, d), vector("b", d_prime), vector("y", d_prime)
r, precision = vector("r", d), positive_definite("Lambda", d)

backend_gaussian_density = Lemma(
    "Code for the density and the natural form",
    returns(
        calls.log_density,
        *(x, mu, Sigma),
        formula=log(gaussian(x, mu, Sigma)),
        reason="One triangular solve gives the exponent.",
        using=densities.log_density,
    ),
    returns(
        calls.to_natural,
        *(mu, Sigma),
        formula=blocks([Sigma.I * mu, Sigma.I]),
        reason="The information vector, and the precision beside it.",
        using=densities.natural_parameters,
    ),
    returns(
        calls.from_natural,
        *(r, precision),
        formula=blocks([precision.I * r, precision.I]),
        reason="The way back to the mean, and the covariance beside it.",
        using=densities.natural_parameters,
    ),
    id="backend-gaussian-density",
    source=STRATOS.equation(1),
    why="`Gaussian.log_density`, `information`, `precision` and `from_natural`.",
)

semidefinite = positive_definite("Sigma", d, semi=True)

backend_gaussian_affine = Lemma(
    "Code for affine maps and sampling",
    returns(
        calls.affine,
        *(mu, Sigma, A, b),
        formula=blocks([A * mu + b, A * Sigma * A.T]),
        reason="The mean of the image, and its covariance beside it.",
        using=linear_maps.affine_transformation,
    ),
    returns(
        calls.sampling_covariance,
        semidefinite,
        formula=semidefinite,
        reason="Draws are standard normals times a root $R$, and this is $R R^\\top$.",
        using=linear_maps.reparameterisation,
    ),
    id="backend-gaussian-affine",
    source=STRATOS.equation(2),
    why="`Gaussian.affine`, and the matrix root behind `Gaussian.sample`.",
)

backend_gaussian_conditional = Lemma(
    "Code for marginals and conditionals",
    returns(
        calls.marginal,
        *(pair.mu, pair.Sigma, d),
        formula=blocks([mu_X, Sigma_X]),
        reason="The mean of the first $d$ entries, and their covariance beside it.",
        using=splitting.marginal,
    ),
    returns(
        calls.conditional,
        *(pair.mu, pair.Sigma, x),
        formula=blocks(
            [mu_Y + Sigma_YX * Sigma_X.I * (x - mu_X), Sigma_Y - Sigma_YX * Sigma_X.I * Sigma_XY]
        ),
        reason="The same for the other entries, once the first are known.",
        using=splitting.chain_rule,
    ),
    id="backend-gaussian-conditional",
    assuming=pair.definite,
    source=STRATOS.equation(7),
    why="`Gaussian.marginal` and `Gaussian.conditional`.",
)

L = define("L", Sigma_X.I + A.T * Sigma_Y.I * A)
combined = define("S", (Sigma.I + Sigma_2.I).I)

backend_gaussian_update = Lemma(
    "Code for Bayes' rule and products",
    returns(
        calls.update,
        *(mu, Sigma_X, A, y, Sigma_Y),
        formula=blocks([L.I * (Sigma_X.I * mu + A.T * Sigma_Y.I * y), L.I]),
        reason="The code solves a least-squares problem and never forms $L$.",
        using=bayes.bayes_rule,
    ),
    returns(
        calls.product,
        *(mu, Sigma, mu_2, Sigma_2),
        formula=blocks([combined * (Sigma.I * mu + Sigma_2.I * mu_2), combined]),
        reason="The mean of the normalised product, and its covariance beside it.",
        using=bayes.gaussian_product,
    ),
    returns(
        calls.log_overlap,
        *(mu, Sigma, mu_2, Sigma_2),
        formula=log(gaussian(mu, mu_2, Sigma + Sigma_2)),
        reason="The logarithm of the constant that normalised it.",
        using=bayes.gaussian_product_constant,
    ),
    id="backend-gaussian-update",
    source=(STRATOS.equation(10), CEVHER_SEEGER.slide("Products")),
    why="`Gaussian.update` and `Gaussian.product`.",
)

backend_gaussian_information = Lemma(
    "Code for entropy and divergence",
    returns(
        calls.entropy,
        *(mu, Sigma),
        formula=log((2 * pi * e) ** d * det(Sigma)) / 2,
        reason="The determinant comes from the Cholesky factor.",
        using=entropies.gaussian_entropy,
    ),
    returns(
        calls.kl,
        *(mu_2, Sigma_2, mu, Sigma),
        formula=(mu_2 - mu).T * Sigma.I * (mu_2 - mu) / 2
        + (tr(Sigma.I * Sigma_2) - d) / 2
        + log(det(Sigma) / det(Sigma_2)) / 2,
        reason="One triangular solve gives both the quadratic form and the trace.",
        using=entropies.gaussian_kl,
    ),
    id="backend-gaussian-information",
    source=(STRATOS.equation(12), STRATOS.equation(13)),
    why="`Gaussian.entropy` and `Gaussian.kl`.",
)
