"""Moment- and cumulant-generating functions, for any law and for the Gaussian."""

from derive import (
    Chain,
    Lemma,
    any_law,
    cos,
    covariance,
    define,
    define_function,
    derivative,
    det,
    dimensions,
    exp,
    expectation,
    gaussian,
    half,
    integral,
    log,
    matrix,
    normal,
    pi,
    positive_definite,
    random,
    scalar,
    tr,
    vector,
)
from identities import matrices
from identities.gaussian import densities, moments
from identities.sources import STRATOS

d, k = dimensions("d d'")
X, t = random("X", any_law("P", d)), vector("t", d)
M = define_function("M_X", t, expectation(exp(t.T * X)))

mgf_moments = Lemma(
    "Moments from the moment-generating function",
    Chain(derivative(M(t), t, at=0)).equals(
        expectation(X), "Differentiating brings down a factor $X$, and at 0 the exponential is 1."
    ),
    Chain(derivative(M(t), t, 2, at=0)).equals(
        expectation(X * X.T), "Differentiating again brings down another."
    ),
    id="mgf-moments",
    source=STRATOS.appendix("D"),
    why="One integral, then derivatives, gives every moment.",
)

Y, s, y, omega = random("Y", any_law("P")), scalar("s"), scalar("y"), scalar("omega")
sigma = scalar("sigma", above=0)

mgf_uniqueness = Lemma(
    "A moment-generating function determines its law",
    Chain(derivative(expectation(exp(s * Y)), s, 4, at=0)).equals(
        expectation(Y**4),
        "The function near 0 fixes every moment, and the moments fix the means of all waves.",
    ),
    Chain(expectation(gaussian(y, Y, sigma**2))).equals(
        integral(exp(-(sigma**2) * omega**2 / 2) * expectation(cos(omega * (Y - y))), omega)
        / (2 * pi),
        r"Those means fix the density of $Y$ blurred by Gaussian noise, for every $\sigma$.",
    ),
    id="mgf-uniqueness",
    source=STRATOS.appendix("D"),
    checked_part="Two links of the proof, for scalars: a higher moment from the function, and the "
    r"inversion formula. The passage from moments to waves, and the limit $\sigma \to 0$, are not "
    "checked.",
    why="To find a law, it is enough to recognise its moment-generating function.",
)

A, b, u = matrix("A", k, d), vector("b", k), vector("t", k)

mgf_affine = Lemma(
    "Moment-generating function of an affine image",
    Chain(expectation(exp(u.T * (A * X + b))))
    .equals(exp(u.T * b) * expectation(exp(u.T * A * X)), "Take the constant factor out.")
    .equals(exp(u.T * b) * M(A.T * u), "Move $A$ to the other side of the inner product."),
    id="mgf-affine",
    source=STRATOS.equation(85),
    why="No Jacobian appears, and $A$ need not be invertible or even square.",
)

psi = define_function("psi", t, log(expectation(exp(t.T * X))))
tilt = define("w", exp(t.T * X - psi(t)))
tilted_mean = define("mu_t", expectation(tilt * X))

cgf_derivatives = Lemma(
    "Derivatives of the cumulant-generating function",
    Chain(derivative(psi(t), t))
    .equals(expectation(exp(t.T * X) * X) / M(t), "Differentiate under the expectation.")
    .equals(tilted_mean, "The weight $w$ has mean 1. Weighting by it tilts the law by $t$."),
    Chain(derivative(psi(t), t, 2))
    .equals(expectation(tilt * X * X.T) - tilted_mean * tilted_mean.T, "Apply the quotient rule.")
    .equals(
        expectation(tilt * (X - tilted_mean) * (X - tilted_mean).T),
        "This is the covariance of the tilted law.",
    ),
    Chain(derivative(psi(t), t, at=0)).equals(expectation(X), "At 0 the weight is 1."),
    Chain(derivative(psi(t), t, 2, at=0)).equals(covariance(X), "Likewise."),
    id="cgf-derivatives",
    source=tuple(map(STRATOS.equation, (86, 87, 88, 89))),
    why=r"Taking the logarithm centres the moments. As a covariance is semidefinite, $\psi$ is "
    "convex.",
)

mu, Sigma = vector("mu", d), positive_definite("Sigma", d)
Z, x = random("X", normal(mu, Sigma)), vector("x", d)
gaussian_psi = define_function("psi", t, log(expectation(exp(t.T * Z))))

gaussian_cumulants = Lemma(
    "Cumulants of a Gaussian",
    Chain(gaussian_psi(t)).equals(
        mu.T * t + half * t.T * Sigma * t,
        "Take the logarithm of the moment-generating function.",
        moments.gaussian_mgf,
    ),
    Chain(derivative(gaussian_psi(t), t)).equals(mu + Sigma * t, "Differentiate the quadratic."),
    Chain(derivative(gaussian_psi(t), t, 2)).equals(Sigma, "Differentiate again."),
    id="gaussian-cumulants",
    source=(STRATOS.appendix("D.1"), STRATOS.equation(23)),
    why="Every cumulant after the second is 0. This quadratic is the yardstick that defines "
    "sub-Gaussian laws.",
)

lam = vector("lambda", d)
J = define_function("J", lam, lam.T * t - gaussian_psi(lam))
peak = define(r"\lambda^*", Sigma.I * (t - mu))

gaussian_legendre = Lemma(
    "Legendre transform of the Gaussian cumulant-generating function",
    Chain(derivative(J(lam), lam, 2))
    .equals(-Sigma, "The linear term has no curvature.", gaussian_cumulants)
    .then("prec", 0, "So $J$ is concave, and a stationary point is its maximum."),
    Chain(derivative(J(lam), lam, at=peak))
    .equals(t - mu - Sigma * peak, "Take the gradient.", gaussian_cumulants)
    .equals(0, r"$\lambda^*$ is chosen to make it vanish."),
    Chain(J(peak))
    .equals(peak.T * (t - mu) - half * peak.T * Sigma * peak, "Evaluate there.", gaussian_cumulants)
    .equals(half * (t - mu).T * Sigma.I * (t - mu), "The second term is half the first."),
    id="gaussian-legendre",
    source=(STRATOS.equation(90), STRATOS.lemma("H.28")),
    why="The transform is the exponent of the density, and that of Chernoff's bound.",
)

log_partition = half * (mu.T * Sigma.I * mu + log(det(Sigma)))

gaussian_exponential_family = Lemma(
    "Gaussians form an exponential family",
    Chain(gaussian(x, mu, Sigma))
    .equals(
        (2 * pi) ** (-d / 2) * exp((Sigma.I * mu).T * x - half * x.T * Sigma.I * x - log_partition),
        "Expand the square, and move the determinant into the exponent.",
        densities.log_density,
    )
    .equals(
        (2 * pi) ** (-d / 2)
        * exp((Sigma.I * mu).T * x - half * tr(Sigma.I * x * x.T) - log_partition),
        r"The quadratic form is linear in $x x^\top$.",
        matrices.quadratic_form_trace,
    ),
    id="gaussian-exponential-family",
    source=(STRATOS.equation(21), STRATOS.lemma("H.23")),
    why=r"The statistics $x$ and $x x^\top$ are sufficient, and the natural parameters are "
    r"$\Sigma^{-1} \mu$ and $-\Sigma^{-1} / 2$.",
)

gaussian_tilting = Lemma(
    "Tilting a Gaussian shifts it",
    Chain(exp(t.T * x) * gaussian(x, mu, Sigma) / expectation(exp(t.T * Z)))
    .equals(
        exp(t.T * (x - mu) - half * t.T * Sigma * t) * gaussian(x, mu, Sigma),
        "The normaliser is the moment-generating function.",
        moments.gaussian_mgf,
    )
    .equals(
        gaussian(x, mu + Sigma * t, Sigma), "Complete the square.", matrices.complete_the_square
    ),
    id="gaussian-tilting",
    source=(STRATOS.equation(22), STRATOS.lemma("H.26")),
    why="An exponential weight moves the mean and leaves the covariance alone.",
)
