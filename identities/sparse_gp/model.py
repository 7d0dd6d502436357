"""Notation for the scores at m inducing inputs and N training inputs, and for their labels."""

from derive import blocks, define, dimensions, matrix, positive_definite, relation, vector

m, N = dimensions("m N")
K_m, K, K_xm = positive_definite("K_m", m), positive_definite("K", N), matrix("K_xm", N, m)
K_mx = define("K_mx", K_xm.T)
gram = blocks([K_m, K_mx], [K_xm, K])
definite = relation(gram, "succ", 0)

f_m, f, r = vector("f_m", m), vector("f", N), vector("r", N)
Sigma = positive_definite("Sigma", N)
nu, Omega = vector("nu", m), positive_definite("Omega", m)

Q = define("Q", K_xm * K_m.I * K_mx)
A = define("A", K_xm * K_m.I)
a = define("a", K_xm * K_m.I * f_m)
Lambda = define("Lambda", K_m.I + A.T * Sigma.I * A)
