"""Tail bounds, from Markov's inequality through sub-Gaussian laws to Hoeffding's inequality."""

from identities.concentration import bounded, markov, sub_gaussians

PARTS = (markov, sub_gaussians, bounded)
