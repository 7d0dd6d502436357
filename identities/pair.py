"""Notation for a jointly Gaussian pair X, Y, shared by the entries that split a Gaussian in two."""

from derive import (
    blocks,
    define,
    dimensions,
    jointly,
    matrix,
    normal,
    positive_definite,
    relation,
    vector,
)

d, d_prime = dimensions("d d'")
mu_X, mu_Y = vector("mu_X", d), vector("mu_Y", d_prime)
Sigma_X, Sigma_Y = positive_definite("Sigma_X", d), positive_definite("Sigma_Y", d_prime)
Sigma_XY = matrix("Sigma_XY", d, d_prime)
Sigma_YX = define("Sigma_YX", Sigma_XY.T)

mu = define("mu", blocks(mu_X, mu_Y))
Sigma = define("Sigma", blocks([Sigma_X, Sigma_XY], [Sigma_YX, Sigma_Y]))
definite = relation(Sigma, "succ", 0)
X, Y = jointly(normal(mu, Sigma), X=d, Y=d_prime)
