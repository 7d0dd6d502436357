"""Gaussian processes: prediction from a posterior, exact regression, and classification.

K is the Gram matrix of the N training inputs, K_t that of the M test inputs, and K_xt the block
between them. Capital letters are random scores and labels; small ones are their values.
"""

from derive import (
    Chain,
    Lemma,
    Mistake,
    any_law,
    blocks,
    covariance,
    define,
    define_function,
    density,
    derivative,
    diag,
    dimensions,
    equal,
    expectation,
    gaussian,
    hadamard,
    index,
    integral,
    jointly,
    law_of,
    log,
    matrix,
    normal,
    ones,
    positive_definite,
    probability,
    random,
    relation,
    scalar,
    sigmoid,
    summation,
    vector,
)
from identities import cdf, matrices, regression
from identities.conditioning import bayes, splitting, towers
from identities.gaussian import densities, linear_maps
from identities.sources import STRATOS

N, M = dimensions("N M")
K, K_t, K_xt = positive_definite("K", N), positive_definite("K_t", M), matrix("K_xt", N, M)
K_tx = define("K_tx", K_xt.T)
gram = blocks([K, K_xt], [K_tx, K_t])
definite = relation(gram, "succ", 0)
F, F_t = jointly(normal(0, gram), F=N, F_t=M)
f, f_t, r = vector("f", N), vector("f_t", M), vector("r", N)
unexplained = K_t - K_tx * K.I * K_xt

# The prior

Z, coincident = random("Z", normal(0, 1)), normal(0, blocks([1, 1], [1, 1]))

gp_coincident_scores = Lemma(
    "Scores at coincident inputs",
    Chain(blocks(Z, Z))
    .equals(blocks(1, 1) * Z, "Two equal scores are a linear image of one.")
    .then("sim", coincident, "Take the affine image.", linear_maps.affine_transformation),
    id="gp-coincident-scores",
    source=STRATOS.section("9"),
    why="As two inputs merge, the mass collapses onto the diagonal and is Gaussian along it. "
    "This is why draws vary smoothly, and why Gram matrices are often nearly singular.",
)

F_i, _ = jointly(coincident, F_i=1, F_j=1)

erratum_coincident_scores_uniform = Lemma(
    "Coincident scores spread uniformly",
    equal(probability(F_i > 0, F_i < 1), probability(F_i > 1, F_i < 2)),
    id="erratum-coincident-scores-uniform",
    source=STRATOS.section("9"),
    mistake=Mistake("false statement", (gp_coincident_scores,)),
    why="The mass is said to lie uniformly on the diagonal, which would give these two stretches "
    "the same probability. Only that one word is at fault, and nothing rests on it.",
)

gp_conditional = Lemma(
    "Test scores given training scores",
    Chain(gaussian(blocks(f, f_t), 0, gram)).equals(
        gaussian(f, 0, K) * gaussian(f_t, K_tx * K.I * f, unexplained),
        "Any finite set of scores is jointly Gaussian, so the chain rule applies.",
        splitting.chain_rule,
    ),
    Chain(law_of(F_t, equal(F, f))).then(
        "sim", normal(K_tx * K.I * f, unexplained), "The second factor is the conditional."
    ),
    id="gp-conditional",
    assuming=definite,
    source=STRATOS.equation(30),
    why="A prediction is a weighted sum of the known scores. Its uncertainty depends only on "
    "where the inputs are, and is small near the training inputs.",
    figures="gp-draws",
)

gp_interpolates = Lemma(
    "The conditional interpolates",
    Chain(K * K.I * f).equals(
        f, "At the training inputs all three Gram blocks are $K$.", gp_conditional
    ),
    Chain(K - K * K.I * K).equals(0, "No variance is left there."),
    id="gp-interpolates",
    source=STRATOS.section("9.1"),
    why="Without noise, every conditional draw passes through the known scores.",
)

# Prediction from any posterior

R = random("R", any_law("P", N, continuous=True, given=F))
conditional = density(law_of(F_t, equal(F, f)), f_t)

gp_predictive_mixture = Lemma(
    "The predictive law is a mixture",
    Chain(density(law_of(F_t, (equal(F, f), equal(R, r))), f_t)).equals(
        conditional,
        "The labels depend on the training scores alone, so once those are known they add nothing.",
    ),
    Chain(density(law_of(F_t, equal(R, r)), f_t)).equals(
        integral(density(law_of(F, equal(R, r)), f) * conditional, f),
        "Average that conditional over what the labels say about the training scores.",
    ),
    id="gp-predictive-mixture",
    assuming=definite,
    source=STRATOS.equation(32),
    why="Whatever the likelihood, the labels reach the test inputs only through the posterior "
    "of the training scores.",
)

m, S = vector("m", N), positive_definite("S", N)
believed = random("F", normal(m, S))
predicted = random("F_t", normal(K_tx * K.I * believed, unexplained))
predictive_covariance = K_t - K_tx * (K.I - K.I * S * K.I) * K_xt

gp_predictive_moments = Lemma(
    "Prediction from a Gaussian posterior",
    Chain(expectation(predicted)).equals(
        K_tx * K.I * m, "Average the conditional mean.", (gp_conditional, towers.tower_mean)
    ),
    Chain(covariance(predicted))
    .equals(
        unexplained + K_tx * K.I * S * K.I * K_xt,
        "Add the covariance of the conditional mean to the conditional covariance.",
        towers.tower_covariance,
    )
    .equals(predictive_covariance, "Collect the terms between $K_{tx}$ and $K_{xt}$."),
    Chain(predicted).then(
        "sim",
        normal(K_tx * K.I * m, predictive_covariance),
        "A linear-Gaussian observation of a Gaussian is Gaussian, so these moments fix the law.",
        bayes.linear_gaussian_marginal,
    ),
    id="gp-predictive-moments",
    assuming=definite,
    source=(STRATOS.equation(33), STRATOS.equation(34)),
    why="One formula serves regression and classification. They differ only in how they find "
    "the posterior mean $m$ and covariance $S$.",
)

# Regression

Sigma = positive_definite("Sigma", N)
scores = random("F", normal(0, K))
labels = random("R", normal(scores, Sigma))

gp_marginal_likelihood = Lemma(
    "The marginal likelihood",
    Chain(integral(gaussian(f, 0, K) * gaussian(r, f, Sigma), f)).equals(
        gaussian(r, 0, K + Sigma),
        "The labels are the scores plus independent noise, so the covariances add.",
        bayes.linear_gaussian_marginal,
    ),
    id="gp-marginal-likelihood",
    source=STRATOS.section("9.1.1"),
    why="Kernels and noise levels are chosen by maximising this. Its exponent rewards fit, and "
    "its determinant charges for flexibility.",
)

gp_posterior_mean = Lemma(
    "The posterior mean of the scores",
    Chain(expectation(scores, equal(labels, r)))
    .equals((K.I + Sigma.I).I * Sigma.I * r, "Apply Bayes' rule with $A = I$.", bayes.bayes_rule)
    .equals(K * (K + Sigma).I * r, "Trade three inverses for one.", matrices.push_through_square),
    id="gp-posterior-mean",
    source=STRATOS.equation(36),
    why="The labels are shrunk towards 0 where noise outweighs signal. The second form never "
    "inverts $K$, which may be nearly singular.",
)

gp_posterior_covariance = Lemma(
    "The posterior covariance of the scores",
    Chain(covariance(scores, given=equal(labels, r)))
    .equals((K.I + Sigma.I).I, "By Bayes' rule the precisions add.", bayes.bayes_rule)
    .equals(K - K * (Sigma + K).I * K, "Invert the sum.", matrices.inverse_of_sum),
    id="gp-posterior-covariance",
    source=STRATOS.equation(37),
    why="Data can only reduce the prior covariance, and by an amount that ignores their values.",
)

R = define("R", F + random("epsilon", normal(0, Sigma)))

gp_labels_joint = Lemma(
    "The joint law of labels and test scores",
    Chain(blocks(R, F_t)).then(
        "sim",
        normal(0, blocks([K + Sigma, K_xt], [K_tx, K_t])),
        "The noise is independent of all scores, so it adds to one block only.",
        linear_maps.independent_sum,
    ),
    id="gp-labels-joint",
    assuming=definite,
    source=STRATOS.equation(39),
    why="Noisy labels behave like exact scores under the Gram matrix $K + \\Sigma$.",
)

gp_regression_predictive = Lemma(
    "Prediction in regression",
    Chain(expectation(F_t, equal(R, r)))
    .equals(
        K_tx * K.I * K * (K + Sigma).I * r,
        "Predict from the posterior mean.",
        (gp_predictive_moments, gp_posterior_mean),
    )
    .equals(K_tx * (K + Sigma).I * r, "$K$ cancels."),
    Chain(covariance(F_t, given=equal(R, r)))
    .equals(
        K_t - K_tx * (K.I - K.I * (K - K * (Sigma + K).I * K) * K.I) * K_xt,
        "Predict from the posterior covariance.",
        (gp_predictive_moments, gp_posterior_covariance),
    )
    .equals(K_t - K_tx * (K + Sigma).I * K_xt, "Again every $K^{-1}$ cancels."),
    Chain(law_of(F_t, equal(R, r))).then(
        "sim",
        normal(K_tx * (K + Sigma).I * r, K_t - K_tx * (K + Sigma).I * K_xt),
        "Conditioning the joint law of labels and test scores gives the same, and a Gaussian.",
        (gp_labels_joint, splitting.chain_rule),
    ),
    id="gp-regression-predictive",
    assuming=definite,
    source=STRATOS.equation(38),
    why="All of exact regression rests on one factorisation of $K + \\Sigma$.",
)

# Classification

score = scalar("f")


def logistic_derivatives(label: int) -> tuple[Chain, Chain]:
    r = define(f"r_{label}", label)
    log_likelihood = log(sigmoid((2 * r - 1) * score))
    return (
        Chain(derivative(log_likelihood, score)).equals(
            r - sigmoid(score),
            f"For the label {label}, the slope is the label less its predicted mean.",
            cdf.sigmoid_derivative,
        ),
        Chain(derivative(log_likelihood, score, 2)).equals(
            -sigmoid(score) * (1 - sigmoid(score)),
            "Differentiate again, and the label drops out.",
            cdf.sigmoid_derivative,
        ),
    )


logistic_likelihood_derivatives = Lemma(
    "Derivatives of the logistic likelihood",
    *logistic_derivatives(0),
    *logistic_derivatives(1),
    id="logistic-likelihood-derivatives",
    source=STRATOS.proof("H.35"),
    why="The curvature is negative for either label, so the log-likelihood is concave.",
)

i, classes = index("i"), vector("r", N, whole=True, at_least=0, at_most=1)
log_likelihood = summation(log(sigmoid((2 * classes[i] - 1) * f[i])), i, 1, N)
tau = define_function("tau", f, log(gaussian(f, 0, K)) + log_likelihood + scalar("c"))
W = define("W", diag(hadamard(sigmoid(f), ones(N) - sigmoid(f))))

gp_classification_laplace = Lemma(
    "The Laplace approximation for classification",
    Chain(derivative(tau(f), f))
    .equals(
        classes - sigmoid(f) - K.I * f,
        "Each label contributes to its own entry, and the prior pulls towards 0.",
        (logistic_likelihood_derivatives, densities.log_density),
    )
    .equals(
        K.I * (K * (classes - sigmoid(f)) - f),
        "So the gradient vanishes exactly where the bracket does.",
    ),
    Chain(derivative(tau(f), f, 2))
    .equals(
        -W - K.I,
        "The likelihood's curvature is diagonal, and the prior's is constant.",
        (logistic_likelihood_derivatives, densities.log_concavity),
    )
    .then("prec", 0, "So the log posterior is strictly concave, and has only one mode."),
    Chain(-derivative(tau(f), f, 2).I).equals(
        (K.I + W).I,
        "At the mode, this is the covariance of the Laplace approximation.",
        regression.laplace_approximation,
    ),
    id="gp-classification-laplace",
    source=(STRATOS.lemma("H.35"), STRATOS.section("9.1.2")),
    why="The log posterior $\\tau$, whose constant $c$ is not needed, is not quadratic. Newton's "
    "method finds its mode, and the curvature there supplies a Gaussian.",
    figures="gp-classification",
)

s = vector("s", N)
mode = define(r"f^{\star}", K * (r - s))

gp_classification_mean = Lemma(
    "The predictive mean in classification",
    Chain(K_tx * K.I * mode).equals(
        K_tx * (r - s),
        "Predict from the mode, whose equation cancels $K^{-1}$.",
        gp_predictive_moments,
    ),
    id="gp-classification-mean",
    source=STRATOS.equation(40),
    why="Here $s$ stands for the sigmoid of the mode. Each training point votes with its "
    "residual, so one that is already well classified hardly matters.",
)

W = positive_definite("W", N)

gp_classification_covariance = Lemma(
    "The predictive covariance in classification",
    Chain(K_t - K_tx * (K.I - K.I * (K.I + W).I * K.I) * K_xt)
    .equals(
        K_t - K_tx * (K.I - K.I * (K - K * (K + W.I).I * K) * K.I) * K_xt,
        "Invert the sum in the Laplace covariance.",
        matrices.inverse_of_sum,
    )
    .equals(K_t - K_tx * (K + W.I).I * K_xt, "Every $K^{-1}$ cancels."),
    id="gp-classification-covariance",
    source=(STRATOS.equation(41), STRATOS.section("9.1.2")),
    why="This is the regression formula with $W^{-1}$ as the noise: a label near the decision "
    "boundary counts as a precise observation.",
)
