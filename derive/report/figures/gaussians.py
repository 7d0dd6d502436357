"""Teaching figures about one or two Gaussian variables. Curves come from the claim's own sides."""

from __future__ import annotations

import numpy as np

from derive.language.calculus import Derivative
from derive.language.claims import Claim
from derive.language.functions import gaussian
from derive.language.node import Node
from derive.language.operators import divide, lift
from derive.language.probability import Covariance, Density, Expectation
from derive.language.symbols import Variable, number
from derive.language.traverse import rewrite
from derive.report.figures.plot import Axis, Figure, Mark, band, bars, panel
from derive.report.figures.sides import curve, function_of, gaussians, statement


def conditioning(claim: Claim) -> Figure:
    joint, _, conditional = gaussians(claim, 3)
    seen, correlation = 1.2, 0.8
    values = {r"\mu_{X}": 0, r"\mu_{Y}": 0, r"\Sigma_{X}": 1, r"\Sigma_{Y}": 1}
    values_at = {**values, r"\Sigma_{XY}": correlation, "x": seen}
    root = np.linalg.cholesky(function_of(joint.law.covariance)(values_at))
    angle, y, ends = np.linspace(0, 2 * np.pi, 61), np.linspace(-3, 3, 91), np.array([-3, 3])
    across, up = root @ np.array([np.cos(angle), np.sin(angle)])
    contours = (Mark("thin", r * across, r * up, "grey") for r in (0.6, 1.2, 1.8, 2.4))
    means = curve(conditional.law.mean, "x", ends, values_at)
    plane = panel(
        Axis("$x$", (-3, 3)),
        Axis("$y$", (-3, 3)),
        *contours,
        Mark("dashed", ends, means, "second", "mean of $y$ given $x$"),
        Mark("line", seen, ends),
        title="joint density",
    )
    section = panel(
        Axis("$y$"),
        Axis("density"),
        band(y, 0, np.exp(-(y**2) / 2) / np.sqrt(2 * np.pi), "grey", "$y$ before $x$ is seen"),
        Mark("line", y, curve(conditional, "y", y, values_at), label=f"$y$ given $x = {seen}$"),
        title="along the vertical line",
    )
    caption = (
        f"Conditioning a standard Gaussian pair with correlation {correlation}. A slice of the "
        "joint density is Gaussian again. Its mean moves along a line as $x$ does; its variance "
        "is smaller than before, and the same wherever the slice is taken."
    )
    return Figure(caption, (plane, section))


def bayes_update(claim: Claim) -> Figure:
    values = {r"\mu": 0, r"\Sigma_{X}": 1, "A": 1, "b": 0, r"\Sigma_{Y}": 0.5, "y": 2}
    x = np.linspace(-3, 4.5, 101)
    prior, likelihood, posterior = (curve(side, "x", x, values) for side in gaussians(claim, 3))
    drawn = panel(
        Axis("$x$"),
        Axis("density"),
        band(x, 0, prior, "grey", "prior"),
        Mark("dashed", x, likelihood, "second", "likelihood"),
        Mark("line", x, posterior, label="posterior"),
    )
    caption = (
        r"The prior $\mathcal{N}(0, 1)$ meets one observation $y = 2$ with noise of variance "
        "$1/2$. Precisions add, so the posterior is narrower than either factor, and its mean "
        "lies nearer the more precise one."
    )
    return Figure(caption, (drawn,))


def tweedie(claim: Claim) -> Figure:
    rng, size, share = np.random.default_rng(1), 20_000, 10
    effects = np.where(rng.random(size) < 1 / share, 2 * rng.standard_normal(size), 0)
    seen = effects + rng.standard_normal(size)

    def under_prior(node: Node) -> Node:
        if not (isinstance(node, Expectation) and isinstance(node.body, Density)):
            return node
        point, noise = node.body.point, node.body.law.covariance
        null, real = (gaussian(point, 0 * point, factor * noise) for factor in (1, 5))
        return divide((share - 1) * null + real, share)

    estimate = rewrite(statement(claim, "=").right, under_prior)
    x, unit = np.linspace(-6.5, 6.5, 79), {r"\Sigma": 1}
    everyone = panel(
        Axis("observed $x$"),
        Axis(r"true mean $\mu$", (-6.5, 6.5)),
        Mark("dots", seen[:500], effects[:500], "grey", "cases"),
        Mark("dashed", x, x, "second", "$x$ itself"),
        Mark("line", x, curve(estimate, "x", x, unit), label="Tweedie’s estimate"),
        title="the first 500 cases",
    )
    order, count = np.argsort(-seen)[:1000], np.arange(1, 1001)
    corrected = curve(estimate, "x", seen[order], unit)
    raw, mended = (np.cumsum(guess - effects[order]) / count for guess in (seen[order], corrected))
    selected = panel(
        Axis("$k$", (0, 1000)),
        Axis("mean error"),
        Mark("thin", (0, 1000), (0, 0), "grey"),
        Mark("dashed", count[39::10], raw[39::10], "second"),
        Mark("line", count[39::10], mended[39::10]),
        title="the $k$ largest observations",
    )
    caption = (
        f"Selection bias, and its cure. Of {size:,} means, nine in ten are 0 and the rest are "
        r"drawn from $\mathcal{N}(0, 4)$; each is observed with unit noise. The largest "
        "observations overstate their means, since luck helped to select them. Tweedie’s "
        "estimate does not."
    )
    return Figure(caption, (everyone, selected))


def probit(claim: Claim) -> Figure:
    relation, a = statement(claim, "approx"), np.linspace(-7, 7, 141)
    left, right = (curve(side, "a", a) for side in (relation.left, relation.right))
    tolerance = function_of(lift(relation.parameter))({})
    both = panel(
        Axis("$a$"),
        Axis(),
        Mark("line", a, left, label=f"${relation.left}$"),
        Mark("dashed", a, right, "second", f"${relation.right}$"),
        title="both sides",
    )
    apart = panel(
        Axis("$a$"),
        Axis(limits=(-1.25 * tolerance, 1.25 * tolerance)),
        band(a[[0, -1]], -tolerance, tolerance, "grey", "tolerance"),
        Mark("line", a, left - right),
        title="their difference",
    )
    caption = (
        r"$\Phi$, scaled to the sigmoid’s slope at 0, against the sigmoid. They differ by at "
        f"most {np.abs(left - right).max():.4f} on this grid."
    )
    return Figure(caption, (both, apart))


def central_limit(claim: Claim) -> Figure:
    # An exponential law of rate 1 has variance 1.
    limit = rewrite(
        statement(claim, "=").right, lambda n: number(1) if isinstance(n, Covariance) else n
    )
    z, edges = np.linspace(-3.5, 3.5, 71), np.linspace(-3.5, 3.5, 29)
    density = curve(Derivative(limit, Variable("z")), "z", z)
    rng, draws, panels = np.random.default_rng(0), 50_000, []
    for size in (1, 4, 64):
        scaled = np.sqrt(size) * (rng.exponential(size=(draws, size)).mean(axis=1) - 1)
        heights = np.histogram(scaled, edges)[0] / draws / np.diff(edges)
        marks = (
            bars((edges[1:] + edges[:-1]) / 2, heights, label=r"draws of $\sqrt{N} (\bar{Y} - m)$"),
            Mark("line", z, density, "second", "density of the limit"),
        )
        panels.append(panel(Axis("$z$"), Axis(limits=(0, 0.95)), *marks, title=f"$N = {size}$"))
    caption = (
        "The scaled mean of $N$ exponential variables. One of them is strongly skewed, "
        r"but the skewness of their mean falls as $1/\sqrt{N}$."
    )
    return Figure(caption, tuple(panels))


def not_jointly_normal(claim: Claim) -> Figure:
    rng = np.random.default_rng(2)
    first = rng.standard_normal(300)
    second = rng.choice([-1, 1], first.size) * first
    pair = panel(
        Axis("$X$", (-3.2, 3.2)),
        Axis("$Y$", (-3.2, 3.2)),
        Mark("dots", first, second, label="draws"),
        title="each is standard normal",
    )
    c = np.r_[np.linspace(-5, -1e-9, 26), np.linspace(0, 5, 26)]
    observed = ((first + second)[:, None] <= c).mean(axis=0)
    claimed = curve(statement(claim, "=").right, "c", c)
    total = panel(
        Axis("$c$"),
        Axis(r"$\Pr(X + Y \le c)$", (0, 1.05)),
        Mark("line", c, claimed, "second", "the statement’s right side"),
        Mark("dots", c, observed),
        title="their sum is not",
    )
    caption = (
        "Normal marginals do not make a normal pair. With $Y = s X$ for a fair sign $s$, the "
        "draws lie on a cross, not in an ellipse, and $X + Y$ is exactly 0 half of the time."
    )
    return Figure(caption, (pair, total))
