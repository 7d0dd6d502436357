"""A verifier for derivations in matrix algebra and Gaussian probability."""
