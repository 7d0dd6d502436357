"""Teaching figures about Gaussian processes, computed with `derive.gp`."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit

from derive import gp
from derive.language.claims import Claim
from derive.report.figures.plot import Axis, Figure, Mark, Panel, band, panel
from derive.report.figures.sides import function_of, statement

GRID = np.linspace(-5, 5, 101)
NOISE = 0.05
KERNEL = gp.RBF(lengthscale=0.8, variance=1.0)


def _column(x: Any) -> Any:
    return np.reshape(x, (-1, 1))


def _draws(law: gp.Gaussian, count: int, rng: np.random.Generator) -> Any:
    """By a Cholesky factor, which unlike an eigenbasis is the same on every machine."""
    root = np.linalg.cholesky(law.covariance + 1e-8 * np.eye(law.dimension))
    return law.mean + rng.standard_normal((count, law.dimension)) @ root.T


def gp_draws(_: Claim) -> Figure:
    rng, kernel = np.random.default_rng(3), gp.RBF(lengthscale=0.7, variance=1.0)
    seen = _column(rng.uniform(-5, 5, 10))
    scores = _draws(gp.prior(kernel, seen), 1, rng)[0]

    def drawn(law: gp.Gaussian, title: str, *marks: Mark) -> Panel:
        spread = 2 * np.sqrt(np.diag(law.covariance))
        return panel(
            Axis("$x$"),
            Axis("$f(x)$", (-3.3, 3.3)),
            band(GRID, law.mean - spread, law.mean + spread, "grey", "mean ± 2 deviations"),
            *(Mark("thin", GRID, draw, label="draws") for draw in _draws(law, 10, rng)),
            *marks,
            title=title,
        )

    before = drawn(gp.prior(kernel, _column(GRID)), "prior")
    given = Mark("spots", seen[:, 0], scores, "second", "given scores")
    after = drawn(gp.condition(kernel, seen, scores, _column(GRID)), "given ten scores", given)
    caption = (
        "Ten functions drawn from a Gaussian process with an RBF kernel of bandwidth 0.7, and ten "
        "from its conditional law given the scores at ten random inputs. After Stratos (2023), "
        "figure 1."
    )
    return Figure(caption, (before, after))


def gp_classification(_: Claim) -> Figure:
    rng, grid = np.random.default_rng(11), np.linspace(-3, 3, 181)
    truth = expit(_draws(gp.prior(gp.RBF(lengthscale=0.6, variance=4.0), _column(grid)), 1, rng)[0])
    chosen = rng.choice(np.arange(3, grid.size - 3, 5), 24, replace=False)
    x, labels = grid[chosen], (rng.random(chosen.size) < truth[chosen]).astype(int)
    panels = []
    for bandwidth in (0.6, 0.1):
        model = gp.GPClassifier(gp.RBF(lengthscale=bandwidth, variance=4.0), optimize=False)
        chance = model.fit(_column(x), labels).predict_proba(_column(grid))[:, 1]
        right = int((model.predict(_column(x)) == labels).sum())
        drawn = panel(
            Axis("$x$"),
            Axis("probability of label 1", (-0.06, 1.06)),
            band(grid, 0.5, np.maximum(chance, 0.5), label="predicts 1"),
            Mark("dashed", grid, truth, "second", "truth"),
            Mark("line", grid, chance, label="prediction"),
            Mark("spots", x, labels, "grey", "labels"),
            title=f"bandwidth {bandwidth}: fits {right} of {x.size} labels",
        )
        panels.append(drawn)
    caption = (
        "Classification by the Laplace approximation, with labels drawn from a process of "
        "bandwidth 0.6. That bandwidth follows the true probability and lets unlikely labels go; "
        "a small one fits the labels and learns little in between. After Stratos (2023), figure 2."
    )
    return Figure(caption, tuple(panels))


def _regression_data() -> tuple[Any, Any]:
    rng = np.random.default_rng(5)
    x = _column(rng.uniform(-5, 5, 80))
    return x, _draws(gp.prior(KERNEL, x), 1, rng)[0] + np.sqrt(NOISE) * rng.standard_normal(len(x))


def _inducing(count: int) -> Any:
    return _column(np.linspace(-5, 5, 2 * count + 1)[1::2])


def sparse_regression(_: Claim) -> Figure:
    x, y = _regression_data()
    exact = gp.GPRegressor(KERNEL, noise=NOISE, optimize=False).fit(x, y).predict(_column(GRID))
    panels = []
    for count in (6, 14):
        model = gp.SparseGPRegressor(KERNEL, NOISE, _inducing(count), optimize=False).fit(x, y)
        mean, deviation = model.predict(_column(GRID), return_std=True)
        drawn = panel(
            Axis("$x$"),
            Axis("$f(x)$", (-3.2, 3.2)),
            band(GRID, mean - 2 * deviation, mean + 2 * deviation, label="± 2 deviations"),
            Mark("dots", x[:, 0], y, "grey", "data"),
            Mark("line", GRID, mean, label="sparse mean"),
            Mark("dashed", GRID, exact, "second", "exact mean"),
            Mark("ticks", _inducing(count)[:, 0], -3.0, label="inducing inputs"),
            title=f"$m = {count}$",
        )
        panels.append(drawn)
    caption = (
        f"Sparse against exact regression on {len(x)} points. Too few inducing inputs miss the "
        "detail, and the band widens between them; once they lie about a bandwidth apart, the "
        "two means agree."
    )
    return Figure(caption, tuple(panels))


def titsias_gap(claim: Claim) -> Figure:
    relation, (x, y) = statement(claim, ">="), _regression_data()
    counts, sides = np.arange(8, 27, 2), (function_of(relation.left), function_of(relation.right))
    fixed = {"K": KERNEL(x), r"\Sigma": NOISE * np.eye(len(x)), "r": _column(y), "N": len(x)}
    settings = [
        {**fixed, "m": m, "K_{m}": KERNEL(_inducing(m)), "K_{xm}": KERNEL(x, _inducing(m))}
        for m in counts.tolist()
    ]
    evidence, bound = (np.array([side(values) for values in settings]) for side in sides)
    both = panel(
        Axis("$m$", (7, 27)),
        Axis("nats"),
        Mark("dashed", counts, evidence, "second", "log marginal likelihood"),
        Mark("line", counts, bound, label="Titsias’s bound"),
        Mark("spots", counts, bound),
        title="both sides",
    )
    gap = panel(
        Axis("$m$", (7, 27)),
        Axis("nats", log=True),
        Mark("line", counts, evidence - bound),
        Mark("spots", counts, evidence - bound),
        title="the gap between them",
    )
    caption = (
        f"Titsias’s bound on {len(x)} points, with $m$ evenly spaced inducing inputs. It stays "
        "below the log marginal likelihood, and the gap closes as $Q$ approaches $K$."
    )
    return Figure(caption, (both, gap))
