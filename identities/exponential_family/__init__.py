"""Generating functions, exponential families, and Tweedie's formula for any prior."""

from identities.exponential_family import families, generating_functions, posteriors

PARTS = (generating_functions, families, posteriors)
