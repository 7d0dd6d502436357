"""Each kernel's matrix, and the gradients that it passes back to its parameters and points."""

from collections.abc import Callable
from typing import Any

from derive import (
    Chain,
    Lemma,
    define,
    derivative,
    exp,
    half,
    inner,
    matrix,
    pi,
    sin,
    sqrt,
    summation,
    table,
)
from identities.backend import calls
from identities.backend.notation import (
    M,
    N,
    by_logarithms,
    c,
    d,
    i,
    j,
    lengths,
    level,
    points,
    returns,
    s,
    squared_distance,
)
from identities.sources import STRATOS

X, Z, G = points("X", N), points("Z", M), matrix("G", N, M)


def kernel_steps(
    build: Callable[..., Any], entry: Any, *parameters: Any, fixed: tuple[Any, ...] = ()
) -> tuple[Chain, ...]:
    K = define("K", table(entry, i, N, j, M))
    inputs = X, Z, *parameters, *fixed
    return (
        returns(calls.KernelMatrix(build), *inputs, formula=K, reason="The kernel matrix."),
        returns(
            calls.KernelGradient(build, by_points=False),
            *(G, *inputs),
            formula=by_logarithms(inner(G, K), *parameters),
            reason="Given an objective's derivative $G$ by $K$, that by the log parameters.",
        ),
        returns(
            calls.KernelGradient(build, by_points=True),
            *(G, *inputs),
            formula=derivative(inner(G, K), X),
            reason="And that by the points, which moves inducing inputs.",
        ),
    )


bell, distance = s * exp(-squared_distance(X, Z) / 2), sqrt(squared_distance(X, Z))

backend_rbf = Lemma(
    "Code for the RBF kernel",
    *kernel_steps(calls.rbf, bell, s, lengths),
    id="backend-rbf",
    source=STRATOS.section("9"),
    why="`RBF`, with variance $s$ and a lengthscale for each column.",
)

backend_matern_one_half = Lemma(
    "Code for the Matérn kernel of smoothness 1/2",
    *kernel_steps(calls.matern, s * exp(-distance), s, lengths, fixed=(half,)),
    id="backend-matern-one-half",
    why="`Matern(nu=0.5)`, whose draws are continuous but not differentiable.",
)

t = sqrt(3) * distance

backend_matern_three_halves = Lemma(
    "Code for the Matérn kernel of smoothness 3/2",
    *kernel_steps(calls.matern, s * (1 + t) * exp(-t), s, lengths, fixed=(1.5,)),
    id="backend-matern-three-halves",
    why="`Matern(nu=1.5)`, whose draws have one derivative.",
)

t = sqrt(5) * distance

backend_matern_five_halves = Lemma(
    "Code for the Matérn kernel of smoothness 5/2",
    *kernel_steps(calls.matern, s * (1 + t + t**2 / 3) * exp(-t), s, lengths, fixed=(2.5,)),
    id="backend-matern-five-halves",
    why="`Matern(nu=2.5)`, whose draws have two derivatives.",
)

periods = level("p", d)
waves = summation((sin(pi * (X[i, c] - Z[j, c]) / periods[c]) / lengths[c]) ** 2, c, 1, d)

backend_periodic = Lemma(
    "Code for the periodic kernel",
    *kernel_steps(calls.periodic, s * exp(-2 * waves), s, lengths, periods),
    id="backend-periodic",
    why="`Periodic`, with a lengthscale and a period for each column.",
)

a, b, dot = level("a"), level("b"), summation(X[i, c] * Z[j, c], c, 1, d)

backend_kernel_sum = Lemma(
    "Code for the linear and constant kernels, and for sums",
    *kernel_steps(calls.linear_plus_constant, a * dot + b, a, b),
    id="backend-kernel-sum",
    why="`Linear + Constant`. Each term of a sum receives the same $G$.",
)

backend_kernel_product = Lemma(
    "Code for products of kernels",
    *kernel_steps(calls.linear_times_rbf, a * dot * bell, a, s, lengths),
    id="backend-kernel-product",
    why="`Linear * RBF`. Each factor receives $G$ times the other, entry by entry.",
)
