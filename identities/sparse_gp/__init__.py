"""Sparse Gaussian processes: what is exact, and what the variational approximation gives.

Main result: the Titsias bound on the marginal likelihood.
"""

from identities.sparse_gp import exact, variational

PARTS = (exact, variational)
