"""A Gaussian prior with a linear-Gaussian likelihood, and products of Gaussian densities."""

from derive import (
    Chain,
    Lemma,
    blocks,
    define,
    dimensions,
    equal,
    exp,
    gaussian,
    integral,
    law_of,
    matrix,
    normal,
    positive_definite,
    random,
    vector,
)
from identities import matrices
from identities.conditioning import splitting
from identities.gaussian import densities
from identities.sources import CEVHER_SEEGER, STRATOS

d, d_prime = dimensions("d d'")
x, x_prime, mu = vector("x", d), vector("x'", d), vector("mu", d)
y, b, A = vector("y", d_prime), vector("b", d_prime), matrix("A", d_prime, d)
Sigma_X, Sigma_Y = positive_definite("Sigma_X", d), positive_definite("Sigma_Y", d_prime)
X = random("X", normal(mu, Sigma_X))
Y = random("Y", normal(A * X + b, Sigma_Y))

prior, likelihood = gaussian(x, mu, Sigma_X), gaussian(y, A * x + b, Sigma_Y)
evidence = gaussian(y, A * mu + b, Sigma_Y + A * Sigma_X * A.T)
joint_covariance = blocks([Sigma_X, Sigma_X * A.T], [A * Sigma_X, Sigma_Y + A * Sigma_X * A.T])
joint_precision = blocks(
    [Sigma_X.I + A.T * Sigma_Y.I * A, -A.T * Sigma_Y.I], [-Sigma_Y.I * A, Sigma_Y.I]
)
joint = gaussian(blocks(x, y), blocks(mu, A * mu + b), joint_covariance)

linear_gaussian_precision = Lemma(
    "Precision and covariance of a linear-Gaussian pair",
    Chain(joint_precision.I).equals(
        joint_covariance,
        "Apply the block inverse. The Schur complement is just $\\Sigma_X^{-1}$.",
        matrices.block_inverse,
    ),
    id="linear-gaussian-precision",
    source=STRATOS.proof("H.14"),
    why="The precision is read from the exponent of prior times likelihood. Its inverse holds "
    "the marginal covariance of the observation.",
)

linear_gaussian_joint = Lemma(
    "The joint law of a linear-Gaussian pair",
    Chain(prior * likelihood)
    .equals(
        gaussian(blocks(x, y), blocks(mu, A * mu + b), joint_precision.I),
        "The two exponents add up to one quadratic form in the stacked variable.",
        matrices.schur_determinant,
    )
    .equals(joint, "Invert its matrix.", linear_gaussian_precision),
    id="linear-gaussian-joint",
    source=(STRATOS.lemma("H.14"), STRATOS.section("3.3"), CEVHER_SEEGER.slide("Linear model")),
    why="The chain rule in reverse: a Gaussian marginal and a conditional with a linear mean "
    "make a joint Gaussian.",
)

linear_gaussian_marginal = Lemma(
    "The marginal of a linear-Gaussian observation",
    Chain(integral(prior * likelihood, x))
    .equals(integral(joint, x), "The integrand is a joint Gaussian.", linear_gaussian_joint)
    .equals(evidence, "Keep the blocks that belong to $y$.", splitting.marginal),
    id="linear-gaussian-marginal",
    source=(STRATOS.equation(9), STRATOS.lemma("H.14"), CEVHER_SEEGER.slide("Linear model")),
    why="The observation varies for two reasons, its own noise and the uncertainty in $x$, and "
    "their covariances add.",
)

L = define("L", Sigma_X.I + A.T * Sigma_Y.I * A)
information = Sigma_X.I * mu + A.T * Sigma_Y.I * (y - b)
posterior = gaussian(x, L.I * information, L.I)
misfit = y - A * x - b

bayes_rule = Lemma(
    "Bayes' rule for Gaussians",
    Chain(prior * likelihood)
    .then(
        "propto",
        exp(-(x - mu).T * Sigma_X.I * (x - mu) / 2 - misfit.T * Sigma_Y.I * misfit / 2),
        "First find the shape of the posterior. With $y$ fixed, only the exponents depend on $x$.",
        parameter=x,
    )
    .then(
        "propto",
        exp(-x.T * L * x / 2 + information.T * x),
        "Collect powers of $x$. The quadratic terms add up to the precision $L$.",
        parameter=x,
    )
    .then(
        "propto",
        posterior,
        "A quadratic exponent is a Gaussian: complete the square to find its mean.",
        densities.natural_parameters,
        parameter=x,
    ),
    Chain(prior * likelihood)
    .equals(
        integral(gaussian(x_prime, mu, Sigma_X) * gaussian(y, A * x_prime + b, Sigma_Y), x_prime)
        * posterior,
        "Now find the factor that was dropped. The posterior integrates to 1, so the factor is "
        "the integral of the left side.",
        densities.normalisation,
    )
    .equals(
        evidence * posterior, "That integral is the marginal of $y$.", linear_gaussian_marginal
    ),
    Chain(law_of(X, equal(Y, y))).then(
        "sim", normal(L.I * information, L.I), "Divide the joint density by that marginal."
    ),
    id="bayes-rule",
    source=(STRATOS.equation(10), STRATOS.lemma("H.14")),
    why="Precisions add, and the posterior mean weighs prior and data by their precisions. The "
    "posterior is Gaussian again, so it can serve as the prior for the next observation.",
    figures="bayes-update",
)

r_1, r_2, A_1, A_2 = vector("r_1", d), vector("r_2", d), matrix("A_1", d, d), matrix("A_2", d, d)

product_natural_parameters = Lemma(
    "Natural parameters add",
    Chain(exp(r_1.T * x - x.T * A_1 * x / 2) * exp(r_2.T * x - x.T * A_2 * x / 2)).equals(
        exp((r_1 + r_2).T * x - x.T * (A_1 + A_2) * x / 2),
        "Exponents add, and each is linear in its parameters.",
    ),
    id="product-natural-parameters",
    source=CEVHER_SEEGER.slide("Products"),
    why="In natural parameters, combining two pieces of evidence is an addition.",
)

mu_1, Sigma_1 = vector("mu_1", d), positive_definite("Sigma_1", d)
mu_2, Sigma_2 = vector("mu_2", d), positive_definite("Sigma_2", d)
Sigma = define("Sigma", (Sigma_1.I + Sigma_2.I).I)
weighted_means = Sigma_1.I * mu_1 + Sigma_2.I * mu_2
both = gaussian(x, mu_1, Sigma_1) * gaussian(x, mu_2, Sigma_2)
combined = gaussian(x, define("mu", Sigma * weighted_means), Sigma)

gaussian_product = Lemma(
    "A product of Gaussian densities",
    Chain(both)
    .then(
        "propto",
        exp(weighted_means.T * x - x.T * (Sigma_1.I + Sigma_2.I) * x / 2),
        "Write each factor in natural parameters, and add them.",
        (densities.natural_parameters, product_natural_parameters),
        parameter=x,
    )
    .then(
        "propto",
        combined,
        "Convert back to a mean and a covariance.",
        densities.natural_parameters,
        parameter=x,
    ),
    id="gaussian-product",
    source=CEVHER_SEEGER.slide("Products"),
    why="The product has a Gaussian shape, narrower than either factor, but not an area of 1.",
)

gaussian_product_constant = Lemma(
    "The constant in a product of Gaussian densities",
    Chain(both / combined)
    .equals(
        integral(both, x),
        "The ratio is a constant and its denominator has area 1, so it is the numerator's area.",
        (gaussian_product, densities.normalisation),
    )
    .equals(
        gaussian(mu_1, mu_2, Sigma_1 + Sigma_2),
        "Read the first factor as the likelihood of an observation $\\mu_1$ centred on $x$.",
        linear_gaussian_marginal,
    ),
    id="gaussian-product-constant",
    source=CEVHER_SEEGER.slide("Products"),
    why="The constant measures how well the two factors agree. The lecture names it $C$ and "
    "leaves its value out.",
)
