"""One Gaussian: the shape of its density, its moments, and its linear images."""

from identities.gaussian import densities, linear_maps, moments

PARTS = (densities, moments, linear_maps)
