import numpy as np
import pytest
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge

from derive import gp
from derive.gp import Gaussian


def random_gaussian(size, rng):
    root = rng.normal(size=(size, size))
    return Gaussian(rng.normal(size=size), root @ root.T + np.eye(size))


def assert_same(law, mean, covariance):
    assert_allclose(law.mean, mean, atol=1e-10)
    assert_allclose(law.covariance, covariance, atol=1e-10)


def test_density_and_entropy_match_scipy(rng):
    law, x = random_gaussian(3, rng), rng.normal(size=(4, 3))
    peer = multivariate_normal(law.mean, law.covariance)
    assert_allclose(law.log_density(x), peer.logpdf(x))
    assert_allclose(law.density(x[0]), peer.pdf(x[0]))
    assert_allclose(law.entropy(), peer.entropy())


def test_natural_form_round_trips(rng):
    law = random_gaussian(3, rng)
    assert_allclose(law.precision, inv(law.covariance))
    assert_same(Gaussian.from_natural(law.information, law.precision), law.mean, law.covariance)


def test_affine_map_and_kl_agree_with_samples(rng):
    p, q, A = random_gaussian(3, rng), random_gaussian(3, rng), rng.normal(size=(2, 3))
    x = p.sample(100_000, rng)
    assert_allclose(p.kl(q), np.mean(p.log_density(x) - q.log_density(x)), rtol=0.02)
    image, mapped = p.affine(A, [1, 2]), x @ A.T + [1, 2]
    assert_allclose(image.mean, mapped.mean(axis=0), atol=0.05)
    assert_allclose(image.covariance, np.cov(mapped.T), rtol=0.05, atol=0.05)


def test_joint_is_marginal_times_conditional(rng):
    law, x = random_gaussian(4, rng), rng.normal(size=4)
    seen, rest = [3, 0], [1, 2]
    given = law.conditional(seen, x[seen]).log_density(x[rest])
    assert_allclose(law.marginal(seen).log_density(x[seen]) + given, law.log_density(x))


def test_product_of_densities(rng):
    p, q, x = random_gaussian(3, rng), random_gaussian(3, rng), rng.normal(size=(5, 3))
    combined, log_scale = p.product(q)
    assert_allclose(combined.log_density(x) + log_scale, p.log_density(x) + q.log_density(x))


def test_update_adds_natural_parameters(rng):
    law, R = random_gaussian(3, rng), random_gaussian(2, rng).covariance
    A, y = rng.normal(size=(2, 3)), rng.normal(size=2)
    after = law.update(A, y, R)
    assert_allclose(after.precision, law.precision + A.T @ inv(R) @ A)
    assert_allclose(after.information, law.information + A.T @ inv(R) @ y)


def test_precise_observation_of_a_vague_prior_keeps_its_variance():
    assert_allclose(Gaussian(0, 1e12).update([[1]], 3, 1e-6).covariance, [[1e-6]])


def test_vague_prior_takes_repeated_precise_observations():
    after = Gaussian(0, 1e12).update([[1], [1]], [3.0, 3.004], [1e-6, 3e-6])
    assert_allclose(after.mean, [3.001])
    assert_allclose(after.covariance, [[7.5e-7]])


def test_singular_law():
    law = Gaussian([0, 0, 0], [[1, 1, 0.5], [1, 1, 0.5], [0.5, 0.5, 1]])
    draws = law.sample(5, 0)
    assert_allclose(draws[:, 0], draws[:, 1])
    assert_same(law.conditional([0, 1], [2, 2]), [1], [[0.75]])
    with pytest.raises(ValueError, match="impossible"):
        law.conditional([0, 1], [2, 3])
    with pytest.raises(ValueError, match="singular"):
        law.log_density([0, 0, 0])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Gaussian([0, np.nan], np.eye(2)), r"mean contains NaN or infinity at index \[1\]"),
        (lambda: Gaussian([0, 0], np.eye(3)), "shape"),
        (lambda: Gaussian([0, 0], [[1, 0.5], [0, 1]]), "not symmetric"),
        (lambda: Gaussian([0, 0], [[1e-30, 2], [2, 1e30]]), "not positive semidefinite"),
        (lambda: Gaussian(0, 1).marginal([1]), "not coordinates"),
        (lambda: Gaussian(0, 1).conditional([0], [1]), "none is left"),
        (lambda: Gaussian(0, 1).kl(Gaussian([0, 0], np.eye(2))), "dimensions differ"),
        (lambda: gp.ridge([[1.0]], [1.0], penalty=-1), "penalty"),
        (lambda: gp.ridge([[1.0]], [1.0], noise=0), "positive definite"),
        (lambda: gp.ridge([[1.0]], [1.0, 2.0]), "length 1"),
    ],
)
def test_bad_input_is_named(action, message):
    with pytest.raises(ValueError, match=message):
        action()


@pytest.mark.parametrize("shape", [(8, 3), (3, 8)])
def test_linear_models_follow_equations_103_to_106(shape, rng):
    X, y, test = rng.normal(size=shape), rng.normal(size=shape[0]), rng.normal(size=(2, shape[1]))
    S, start = random_gaussian(shape[0], rng).covariance, random_gaussian(shape[1], rng)
    weights = gp.ridge(X, y, penalty=0.7, noise=S)
    assert_allclose(weights, X.T @ inv(X @ X.T + 0.7 * S) @ y)
    assert_allclose(X.T @ gp.kernel_ridge(gp.Linear(), X, y, penalty=0.7, noise=S), weights)

    gain = start.covariance @ X.T @ inv(X @ start.covariance @ X.T + S)
    posterior = gp.bayesian_linear_regression(X, y, prior=start, noise=S)
    covariance = start.covariance - gain @ X @ start.covariance
    assert_same(posterior, start.mean + gain @ (y - X @ start.mean), covariance)

    process = gp.condition(gp.Linear(), X, y, test, noise=0.3)
    predicted = gp.linear_predictive(gp.bayesian_linear_regression(X, y, noise=0.3), test, noise=2)
    assert_same(predicted, process.mean, process.covariance + 2 * np.eye(2))


def test_kernel_ridge_matches_scikit_learn(data):
    theirs = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5).fit(*data)
    assert_allclose(gp.kernel_ridge(gp.RBF(), *data, penalty=0.3), theirs.dual_coef_, atol=1e-10)


def test_ridge_without_penalty_is_the_shortest_solution(data):
    X, y = np.tile(data[0], 2), data[1]
    assert_allclose(gp.ridge(X, y, penalty=0), np.linalg.lstsq(X, y)[0])
