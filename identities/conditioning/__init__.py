"""Marginals, conditionals and products of Gaussians.

Main results: the Gaussian chain rule and Bayes' rule, from which regression and Gaussian
processes follow without another integral.
"""

from identities.conditioning import bayes, splitting, towers

PARTS = (splitting, bayes, towers)
