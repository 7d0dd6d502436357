"""Tail bounds, from Markov's inequality through sub-Gaussian laws to Hoeffding's inequality."""

from typing import Any

from derive import (
    Chain,
    Lemma,
    Mistake,
    any_function,
    any_law,
    apply,
    covariance,
    define,
    define_function,
    derivative,
    equal,
    exp,
    expectation,
    family,
    half,
    indicator,
    law,
    log,
    probability,
    random,
    scalar,
    sub_gaussian,
    supremum,
)
from identities.samples import N, i, sample_mean, total
from identities.sources import STRATOS

t, lam, rate = scalar("t"), scalar("lambda"), scalar("t", at_least=0)
level, threshold = scalar("epsilon"), scalar("epsilon", above=0)
margin = scalar("epsilon", at_least=0)
X, Y = random("X", any_law("P")), random("Y", any_law("P", at_least=0))

markov_inequality = Lemma(
    "Markov's inequality",
    Chain(probability(Y >= threshold))
    .equals(expectation(indicator(Y >= threshold)), "A probability is the mean of an indicator.")
    .then(
        "<=",
        expectation(Y / threshold),
        r"$Y / \epsilon$ is at least 1 where the indicator is 1, and at least 0 elsewhere.",
    )
    .equals(expectation(Y) / threshold, "Take the constant out."),
    id="markov-inequality",
    source=STRATOS.lemma("H.18"),
    why="A nonnegative variable cannot often be far above its mean. Every tail bound here is this "
    "one, applied to a well-chosen variable.",
)

exponential_markov = Lemma(
    "Markov's inequality for an exponential",
    Chain(probability(X >= level))
    .then(
        "<=",
        probability(exp(rate * X) >= exp(rate * level)),
        r"As $t \ge 0$, the first event implies the second.",
    )
    .then(
        "<=",
        expectation(exp(rate * X)) / exp(rate * level),
        "An exponential is positive, so Markov's inequality applies.",
        markov_inequality.where({Y: exp(rate * X), threshold: exp(rate * level)}),
    )
    .equals(expectation(exp(rate * X)) * exp(-rate * level), "Write the quotient as a product."),
    id="exponential-markov",
    source=STRATOS.proof("H.19"),
    why="Any bound on the moment-generating function becomes a tail bound, with $t$ free to tune.",
)

psi = define_function("psi", lam, log(expectation(exp(lam * X))))

chernoff_inequality = Lemma(
    "Chernoff's inequality",
    Chain(lam * level - psi(lam)).then(
        "<=",
        lam * (level - expectation(X)),
        r"Jensen's inequality. So a negative $\lambda$ does no better than $\lambda = 0$.",
    ),
    Chain(probability(X >= level))
    .then(
        "<=",
        exp(-supremum(rate * level - psi(rate), rate)),
        r"Each $t \ge 0$ gives a bound. Take the best.",
        exponential_markov,
    )
    .equals(
        exp(-supremum(lam * level - psi(lam), lam)),
        "By the first line, allowing negative values changes nothing.",
    ),
    id="chernoff-inequality",
    assuming=level >= expectation(X),
    source=(STRATOS.equation(114), STRATOS.lemma("H.19")),
    why="The exponent of the best such bound is the Legendre transform of the cumulant-generating "
    "function.",
)

a = scalar("a")
b = scalar("b", above=a)
x = scalar("x", at_least=a, at_most=b)
bounded = random("X", any_law("P", at_least=a, at_most=b))
midpoint = define("c", (a + b) / 2)

popoviciu_midpoint = Lemma(
    "Distance from the midpoint",
    abs(x - (a + b) / 2) <= (b - a) / 2,
    id="popoviciu-midpoint",
    source=STRATOS.proof("H.17"),
    why="No point of an interval is more than half its length from its middle.",
)

popoviciu_inequality = Lemma(
    "Popoviciu's inequality",
    Chain(covariance(bounded))
    .then(
        "<=",
        expectation((bounded - midpoint) ** 2),
        "The mean square is least when it is taken about the mean.",
    )
    .then(
        "<=",
        (b - a) ** 2 / 4,
        "No value is more than half the length from the midpoint.",
        popoviciu_midpoint.where({x: bounded}),
    ),
    Chain((b - a) ** 2 / 4 - covariance(bounded)).equals(
        expectation((bounded - a) * (b - bounded)) + (expectation(bounded) - midpoint) ** 2,
        "The first term is 0 only if all the mass is at the ends, the second only if it balances.",
    ),
    Chain(covariance(a + (b - a) * random("B", law("bernoulli", half)))).equals(
        (b - a) ** 2 / 4, "Half the mass at each end attains the bound."
    ),
    id="popoviciu-inequality",
    source=STRATOS.lemma("H.17"),
    checked_part="The bound, a law that attains it, and a formula for the gap. That no other law "
    "attains it is read off that formula.",
    why="A range limits a variance, whatever the law.",
)

weight, step = scalar("p", at_least=0, at_most=1), scalar("h")

hoeffding_two_point = Lemma(
    "Hoeffding's lemma for a coin",
    Chain(-weight * step + log(1 - weight + weight * exp(step))).then(
        "<=",
        step**2 / 8,
        "The left side and its slope are 0 at $h = 0$. Its second derivative is $q (1 - q)$, with "
        r"$q = p e^h / (1 - p + p e^h)$, and that is at most $1/4$. Integrate twice.",
    ),
    id="hoeffding-two-point",
    source=STRATOS.proof("H.27"),
    why="The left side is the cumulant-generating function of a centred coin with bias $p$. Every "
    "bounded law reduces to this case.",
)

mean = define("mu", expectation(bounded))
p, h = define("p", (mean - a) / (b - a)), define("h", t * (b - a))
chord = (b - bounded) / (b - a) * exp(t * a) + (bounded - a) / (b - a) * exp(t * b)

hoeffding_lemma = Lemma(
    "Hoeffding's lemma",
    Chain(log(expectation(exp(t * (bounded - mean)))))
    .equals(-t * mean + log(expectation(exp(t * bounded))), "Take the constant factor out.")
    .then(
        "<=",
        -t * mean + log(expectation(chord)),
        "The exponential is convex, so between $a$ and $b$ it lies below its chord.",
    )
    .equals(
        -t * mean + log((1 - p) * exp(t * a) + p * exp(t * b)),
        "The chord is linear in $X$, so only the mean matters. It is as if $X$ were $b$ with "
        "probability $p$, and otherwise $a$.",
    )
    .equals(
        -p * h + log(1 - p + p * exp(h)),
        r"Take $\exp(t a)$ out of the logarithm. Only $p$ and $h$ remain.",
    )
    .then(
        "<=",
        h**2 / 8,
        "The mean lies between $a$ and $b$, so $p$ is the bias of a coin.",
        hoeffding_two_point.where({weight: p, step: h}),
    )
    .equals((b - a) ** 2 * t**2 / 8, "Write out $h$."),
    id="hoeffding-lemma",
    source=(STRATOS.lemma("H.27"), STRATOS.section("7")),
    why="Once centred, a bounded variable is sub-Gaussian, with the largest variance that its "
    "range allows as its factor. The worst case puts all the mass at the two ends.",
)

sigma = scalar("sigma", above=0)
gaussian_mgf = exp(sigma**2 * t**2 / 2)
quartic_term = derivative(gaussian_mgf, t, 4, at=0) * (t**4 / apply("factorial", 4))

gaussian_mgf_series = Lemma(
    "Quartic term of the Gaussian moment-generating function",
    Chain(quartic_term)
    .equals((sigma**2 * t**2 / 2) ** 2 / 2, r"It is the term $z^2 / 2$ of the series of $\exp(z)$.")
    .equals(sigma**4 * t**4 / 8, "Multiply out."),
    id="gaussian-mgf-series",
    source=STRATOS.proof("H.29"),
    why=r"Multiplied by $4!$, its coefficient is the Gaussian fourth moment $3 \sigma^4$.",
)

S = random("S", sub_gaussian("G", sigma**2))

sub_gaussian_variance = Lemma(
    "The variance factor bounds the variance",
    Chain(covariance(S))
    .equals(
        derivative(expectation(exp(t * S)), t, 2, at=0),
        "The mean is 0, so the variance is the second moment.",
    )
    .then(
        "<=",
        derivative(gaussian_mgf, t, 2, at=0),
        "The two functions touch at 0, and the lower one cannot curve more there.",
    )
    .equals(sigma**2, "Differentiate twice."),
    id="sub-gaussian-variance",
    source=(STRATOS.lemma("H.29"), STRATOS.section("7")),
    why="The factor may be much larger than the variance, as it is for a very biased coin.",
)

scales = family(sigma)
summands = family(random("S", sub_gaussian("G", scales() ** 2)))
summed = total(summands(i))

sub_gaussian_closure = Lemma(
    "Negations and sums of sub-Gaussian variables",
    Chain(log(expectation(exp(t * (-S))))).then(
        "<=", sigma**2 * t**2 / 2, "The bound for $S$ holds at $-t$ too, and is even in $t$."
    ),
    Chain(log(expectation(exp(t * summed))))
    .equals(
        total(log(expectation(exp(t * summands(i))))),
        "By independence the expectation is a product, and its logarithm a sum.",
    )
    .then("<=", total(scales(i) ** 2) * t**2 / 2, "Bound each term."),
    id="sub-gaussian-closure",
    source=STRATOS.section("7"),
    why="Variance factors behave as variances do: signs do not matter, and independent ones add.",
)

psi_X, gap = any_function("psi_X", traits="convex"), any_function("r")
psi_Z = define_function("psi_Z", lam, psi_X(lam) + gap(lam) ** 2)

legendre_reverses_order = Lemma(
    "The Legendre transform reverses order",
    Chain(lam * t - psi_Z(lam))
    .then("<=", lam * t - psi_X(lam), r"$\psi_Z$ exceeds $\psi_X$ by a square, so less is left.")
    .then("<=", supremum(lam * t - psi_X(lam), lam), "No value exceeds the supremum."),
    Chain(exp(-supremum(lam * t - psi_X(lam), lam))).then(
        "<=",
        exp(-supremum(lam * t - psi_Z(lam), lam)),
        r"Take the supremum over $\lambda$ above. Negating it turns the inequality round.",
    ),
    id="legendre-reverses-order",
    source=STRATOS.lemma("H.30"),
    why="A smaller cumulant-generating function gives a smaller Chernoff bound. So a sub-Gaussian "
    "variable inherits the bound of the Gaussian.",
)

best = define("t", margin / sigma**2)

sub_gaussian_tail = Lemma(
    "Tail of a sub-Gaussian variable",
    Chain(probability(S >= margin))
    .then(
        "<=",
        expectation(exp(best * S)) * exp(-best * margin),
        r"This holds for every $t \ge 0$. Ours makes the next line least.",
        exponential_markov.where({X: S, rate: best, level: margin}),
    )
    .then("<=", exp(sigma**2 * best**2 / 2) * exp(-best * margin), "$S$ is sub-Gaussian.")
    .equals(exp(-(margin**2) / (2 * sigma**2)), "Write out $t$."),
    id="sub-gaussian-tail",
    source=STRATOS.section("7"),
    why="The tail falls as fast as a Gaussian's, which explains the name.",
)

sub_gaussian_average = Lemma(
    "Tails of a sub-Gaussian average",
    Chain(probability(abs(summed / N) >= margin))
    .then(
        "<=",
        probability(summed >= N * margin) + probability(-summed >= N * margin),
        "The sum must be far out on one side or the other.",
    )
    .then(
        "<=",
        2 * exp(-(N**2) * margin**2 / (2 * total(scales(i) ** 2))),
        "The sum and its negation are sub-Gaussian, with the sum of the factors.",
        (sub_gaussian_closure, sub_gaussian_tail),
    ),
    id="sub-gaussian-average",
    source=(STRATOS.equation(24), STRATOS.lemma("H.31")),
    why="The summands need not share a law. With equal factors the exponent grows like $N$.",
)

draw = family(bounded)
average, mu = sample_mean(draw), define("mu", expectation(draw(1)))
optimal = define("t", 4 * margin / (b - a) ** 2)
one_tail = exp(-2 * N * margin**2 / (b - a) ** 2)


def _tail_bound(deviation: Any, tilt: Any) -> Chain:
    """Chernoff's method for `deviation(average)`, where `t deviation(X) = tilt (X - mu)`."""
    deviations, discount = total(deviation(draw(i))), exp(-optimal * N * margin)
    return (
        Chain(probability(deviation(average) >= margin))
        .equals(probability(deviations >= N * margin), "Multiply both sides by $N$.")
        .then(
            "<=",
            expectation(exp(optimal * deviations)) * discount,
            r"This holds for every $t \ge 0$. Ours makes the final bound least.",
            exponential_markov.where({X: deviations, rate: optimal, level: N * margin}),
        )
        .equals(
            expectation(exp(optimal * deviation(draw(1)))) ** N * discount,
            "The exponential of the sum is a product of independent factors with one law.",
        )
        .then(
            "<=",
            exp((b - a) ** 2 * optimal**2 / 8) ** N * discount,
            "Hoeffding's lemma bounds each factor.",
            hoeffding_lemma.where({bounded: draw(1), t: tilt}),
        )
        .equals(one_tail, "Write out $t$ and add the exponents.")
    )


hoeffding_upper_tail = Lemma(
    "Hoeffding's inequality, upper tail",
    _tail_bound(lambda value: value - mu, optimal),
    id="hoeffding-upper-tail",
    source=STRATOS.proof("H.31"),
    why="Chernoff's method: exponentiate, apply Markov's inequality, factorise by independence, "
    "and bound each factor.",
)

hoeffding_lower_tail = Lemma(
    "Hoeffding's inequality, lower tail",
    _tail_bound(lambda value: mu - value, -optimal),
    id="hoeffding-lower-tail",
    source=STRATOS.proof("H.31"),
    why="The mirror image of the upper tail: Hoeffding's lemma holds at $-t$ as well.",
)

hoeffding_inequality = Lemma(
    "Hoeffding's inequality",
    Chain(probability(abs(average - mu) >= margin))
    .then(
        "<=",
        probability(average - mu >= margin) + probability(mu - average >= margin),
        "An average far from the mean is far above it or far below it.",
    )
    .then(
        "<=",
        one_tail + probability(mu - average >= margin),
        "Bound the upper tail.",
        hoeffding_upper_tail,
    )
    .then("<=", 2 * one_tail, "The lower tail has the same bound.", hoeffding_lower_tail),
    id="hoeffding-inequality",
    source=(STRATOS.equation(25), STRATOS.corollary("7.1")),
    why="The chance that an average misses its mean falls exponentially with the sample size, for "
    "every bounded law and at every $N$. Halving the error takes four times the sample.",
)

erratum_popoviciu_midpoint = Lemma(
    "Half the length taken for the midpoint",
    abs(x - (b - a) / 2) <= (b - a) / 2,
    id="erratum-popoviciu-midpoint",
    source=STRATOS.proof("H.17"),
    mistake=Mistake("slip in a proof", (popoviciu_midpoint,)),
    why="The midpoint is $(a + b) / 2$. The two agree when $a = 0$, and with the midpoint the rest "
    "of the proof stands.",
)

erratum_markov_equality = Lemma(
    "Markov's inequality printed as an equation",
    equal(
        probability(exp(rate * X) >= exp(rate * level)),
        expectation(exp(rate * X)) * exp(-rate * level),
    ),
    id="erratum-markov-equality",
    source=STRATOS.proof("H.19"),
    mistake=Mistake("slip in a proof", (exponential_markov,)),
    why=r"The sign should be $\le$, as the note beside the line shows. Chernoff's inequality needs "
    "no more.",
)

erratum_mgf_series_coefficient = Lemma(
    "A quartic term that is twice too large",
    equal(quartic_term, sigma**4 * t**4 / 4),
    id="erratum-mgf-series-coefficient",
    source=STRATOS.proof("H.29"),
    mistake=Mistake("slip in a proof", (gaussian_mgf_series,)),
    why="The $2!$ of the exponential series is missing. The proof uses only the quadratic term, so "
    "its conclusion stands.",
)

standard_cgf = define_function("psi", t, t**2 / 2)
standard_transform = define_function("psi^*", t, t**2 / 2)

erratum_legendre_argument = Lemma(
    "The Legendre transform with the wrong argument",
    lam * t - standard_cgf(t) <= standard_transform(t),
    id="erratum-legendre-argument",
    source=STRATOS.lemma("H.30"),
    mistake=Mistake("slip in a proof", (legendre_reverses_order,)),
    checked_part="That the transform is at least each value of the printed expression, for the "
    "standard normal law, whose cumulant-generating function is its own transform.",
    why=r"The text has $\psi(t)$ under the supremum where $\psi(\lambda)$ is meant. As printed, "
    r"the expression is linear in $\lambda$ and so has no upper bound unless $t = 0$.",
)
