"""Averages of independent draws: their moments, their exact Gaussian laws, and their limits."""

from derive import (
    Chain,
    Lemma,
    Phi,
    any_function,
    any_law,
    covariance,
    define,
    define_function,
    dimensions,
    expectation,
    family,
    half,
    integral,
    law,
    limit,
    log,
    norm,
    normal,
    positive_definite,
    probability,
    random,
    scalar,
    sqrt,
    tr,
    vector,
)
from identities.gaussian import linear_maps
from identities.samples import N, i, sample_covariance, sample_mean, total
from identities.sources import CEVHER_SEEGER, STRATOS

(d,) = dimensions("d")
X = family(random("X", any_law("P", d)))
average = sample_mean(X)
mu, Sigma = define("mu", expectation(X(1))), define("Sigma", covariance(X(1)))

sample_mean_moments = Lemma(
    "Mean and covariance of an average",
    Chain(expectation(average))
    .equals(total(expectation(X(i))) / N, "Expectation is linear.")
    .equals(mu, "The draws share one mean."),
    Chain(covariance(average))
    .equals(total(covariance(X(i))) / N**2, "Independent draws leave no cross terms.")
    .equals(Sigma / N, "The draws share one covariance."),
    id="sample-mean-moments",
    source=(STRATOS.section("5"), STRATOS.section("2.4")),
    why=r"The typical error of an average falls like $1 / \sqrt{N}$, whatever the law.",
)

sample_covariance_unbiased = Lemma(
    "The sample covariance is unbiased",
    Chain(expectation(sample_covariance(X)))
    .equals(
        expectation(total((X(i) - mu) * (X(i) - mu).T) - N * (average - mu) * (average - mu).T)
        / (N - 1),
        "Measure the deviations from the true mean instead.",
    )
    .equals(
        (N * Sigma - Sigma) / (N - 1),
        r"The average has covariance $\Sigma / N$.",
        sample_mean_moments,
    )
    .equals(Sigma, "Cancel."),
    id="sample-covariance-unbiased",
    assuming=N >= 2,
    source=STRATOS.section("2.4"),
    why="Draws lie closer to their own average than to the true mean, by one draw's worth of "
    "covariance. Dividing by $N - 1$ makes up for it.",
)

centre, spread = vector("mu", d), positive_definite("Sigma", d)
normal_draw = family(random("X", normal(centre, spread)))

sample_mean_normal = Lemma(
    "The average of normal draws is normal",
    Chain(sample_mean(normal_draw)).then(
        "sim",
        normal(centre, spread / N),
        "A sum of independent Gaussians is Gaussian, and its moments are known.",
        (linear_maps.independent_sum, sample_mean_moments),
    ),
    id="sample-mean-normal",
    source=STRATOS.section("2.4"),
    why="For normal draws the central limit theorem is exact at every $N$.",
)

sample_covariance_wishart = Lemma(
    "The sample covariance of normal draws is Wishart",
    Chain((N - 1) * sample_covariance(normal_draw)).then(
        "sim",
        law("wishart", N - 1, spread),
        "Rotate the sample so that one combination is the average. The other $N - 1$ are "
        "independent centred draws, and this is the sum of their outer products.",
    ),
    id="sample-covariance-wishart",
    assuming=N >= 2,
    source=STRATOS.section("2.4"),
    why="Estimating the mean costs one degree of freedom.",
)

sigma = scalar("sigma", above=0)
normal_scalar = family(random("X", normal(scalar("mu"), sigma**2)))

sample_variance_chi_square = Lemma(
    "The sample variance of normal draws is chi-square",
    Chain((N - 1) * sample_covariance(normal_scalar) / sigma**2).then(
        "sim",
        law("chi-square", N - 1),
        "A Wishart law in one dimension is a scaled chi-square law.",
        sample_covariance_wishart,
    ),
    id="sample-variance-chi-square",
    assuming=N >= 2,
    source=STRATOS.section("2.4"),
    why="The law involves no unknown parameter, so it gives confidence intervals for a variance.",
)

epsilon, z = scalar("epsilon", above=0), scalar("z")
Y = family(random("Y", any_law("Q")))
mean, deviation = define("m", expectation(Y(1))), define("sigma", sqrt(covariance(Y(1))))
error = sample_mean(Y) - mean

law_of_large_numbers = Lemma(
    "The law of large numbers",
    Chain(probability(norm(average - mu) >= epsilon))
    .then(
        "<=",
        expectation(norm(average - mu) ** 2) / epsilon**2,
        "Apply Markov's inequality to the squared error.",
    )
    .equals(tr(Sigma) / (N * epsilon**2), "This tends to 0.", sample_mean_moments),
    Chain(expectation(error**4)).equals(
        (expectation((Y(1) - mean) ** 4) + 3 * (N - 1) * deviation**4) / N**3,
        "For each coordinate this has a finite sum over $N$, so the error tends to 0 almost "
        "surely.",
    ),
    id="law-of-large-numbers",
    source=(STRATOS.section("5"), CEVHER_SEEGER.slide("Central Limit Theorem")),
    checked_part="A bound that gives convergence in probability when there is a covariance, and "
    "the fourth moment that gives almost sure convergence when it is finite. The theorem itself "
    "needs only a mean.",
    why="Averages settle on the mean. It is why sampling can stand in for integration.",
)

central_limit = Lemma(
    "The central limit theorem",
    Chain(limit(probability(sqrt(N) * error <= z), N, rate=1 / sqrt(N))).equals(
        Phi(z / deviation),
        r"Scaling by $\sqrt{N}$ holds the variance fixed, while every higher cumulant fades.",
        sample_mean_moments,
    ),
    id="central-limit",
    source=(STRATOS.equation(16), STRATOS.equation(17)),
    figures="central-limit",
    checked_part="That the distribution function approaches the Gaussian one at the rate "
    r"$1 / \sqrt{N}$, which holds for laws with a third moment.",
    why=r"A large average is nearly $\mathcal{N}(m, \sigma^2 / N)$, whatever was averaged. This is "
    "why Gaussians are so common.",
)

u = vector("u", d)

central_limit_multivariate = Lemma(
    "The central limit theorem for vectors",
    Chain(limit(probability(sqrt(N) * u.T * (average - mu) <= z), N, rate=1 / sqrt(N))).equals(
        Phi(z / sqrt(u.T * Sigma * u)),
        r"Each projection is an average of scalars with variance $u^\top \Sigma u$.",
        central_limit,
    ),
    id="central-limit-multivariate",
    source=(
        STRATOS.equation(18),
        STRATOS.equation(19),
        CEVHER_SEEGER.slide("Central Limit Theorem"),
    ),
    checked_part=r"That each projection approaches that of $\mathcal{N}(0, \Sigma)$ at the rate "
    r"$1 / \sqrt{N}$, which holds for laws with third moments. Projections determine the limit.",
    why="Only the mean and the covariance of the draws survive in the limit.",
)

a, x, w = scalar("a"), scalar("x"), scalar("w")
b = scalar("b", above=a)
f = any_function("f", traits="positive")
p = define_function("p", x, f(x) / integral(f(w), w, a, b))
delta = define("delta", (b - a) / N)
mass = p(a + (i - half) * delta) * delta

discretised_entropy = Lemma(
    "Differential entropy is not a limit of Shannon entropies",
    Chain(limit(total(mass), N, rate=1 / N**2)).equals(1, "The masses form a Riemann sum of $p$."),
    Chain(limit(-total(mass * log(mass)) + log(delta), N, rate=log(N) / N**2)).equals(
        -integral(p(x) * log(p(x)), x, a, b),
        r"Splitting the logarithm gives a Riemann sum of $-p \log p$, less $\log \delta$ times the "
        "total mass.",
    ),
    id="discretised-entropy",
    source=(STRATOS.equation(78), STRATOS.equation(79), STRATOS.equation(80)),
    checked_part="Both limits and their rates, for smooth positive densities taken at the middles "
    "of $N$ equal cells.",
    why=r"The Shannon entropy of the cells is about $H(p) - \log \delta$, which grows without "
    "bound. Differential entropy is what is left once that offset is dropped.",
)
