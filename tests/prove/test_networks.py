"""Moments in random linear-Gaussian networks, against a sum over the paths of the graph."""

from functools import reduce
from operator import add
from random import Random

import pytest

import derive as d
from derive.language.goals import prepare
from derive.prove import prove

SIZES = (*d.dimensions("n k"), 1)


def network(rng):
    """Each variable with its mean, and with what multiplies each noise that reaches it."""
    nodes = []
    for i in range(4):
        size = rng.choice(SIZES)
        centre = mean = d.vector(f"b_{i}", size)
        noise = d.positive_definite(f"S_{i}", size)
        paths = {noise: d.identity(size)}
        for j, (parent, its_size, its_mean, its_paths) in enumerate(nodes):
            if j == i - 1 or rng.random() < 0.5:
                weight = d.matrix(f"W_{{{i}{j}}}", size, its_size)
                centre, mean = centre + weight * parent, mean + weight * its_mean
                for source, path in its_paths.items():
                    paths[source] = (
                        paths[source] + weight * path if source in paths else weight * path
                    )
        nodes.append((d.random(f"X_{i}", d.normal(centre, noise)), size, mean, paths))
    return nodes


def is_proved(relation):
    return prove(prepare(relation)) is not None


@pytest.mark.parametrize("seed", range(12))
def test_a_covariance_is_the_sum_over_shared_noises_and_no_other(seed):
    rng = Random(seed)
    (X, _, _, ours), (Y, _, _, theirs) = rng.choices(network(rng)[1:], k=2)
    terms = [ours[noise] * noise * theirs[noise].T for noise in ours if noise in theirs]
    assert is_proved(d.equal(d.covariance(X, Y), reduce(add, terms)))
    terms.pop(rng.randrange(len(terms)))
    assert not is_proved(d.equal(d.covariance(X, Y), reduce(add, terms)))


@pytest.mark.parametrize("seed", range(6))
def test_an_observed_root_adds_no_noise(seed):
    (root, _, _, own), *_, (X, _, mean, paths) = network(Random(seed))
    terms = {noise: path * noise * path.T for noise, path in paths.items()}
    whole, rest = (
        reduce(add, terms.values()),
        reduce(add, (terms[n] for n in terms if n not in own)),
    )
    assert is_proved(d.relation(X, "sim", d.normal(mean, whole)))
    assert is_proved(d.equal(d.covariance(X, given=root), rest))
    assert not is_proved(d.equal(d.covariance(X, given=root), whole))
