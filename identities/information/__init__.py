"""Entropy, divergence and mutual information: Gaussian closed forms, then facts for any law."""

from identities.information import closed_forms, general

PARTS = (closed_forms, general)
