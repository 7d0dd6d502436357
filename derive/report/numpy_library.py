"""What generated NumPy source may call."""

_IMPORTED = {
    "numpy.linalg": "det inv norm eigvalsh",
    "scipy.integrate": "nquad quad quad_vec",
    "scipy.linalg": "fractional_matrix_power sqrtm",
    "scipy.special": "binom erf expit factorial gamma ndtr",
}

# The source that gives each name its meaning. A script holds those that it uses, in this order.
HELPERS = {
    **{
        name: f"from {module} import {name}"
        for module, names in _IMPORTED.items()
        for name in names.split()
    },
    "rng": "rng = np.random.default_rng(0)",
    "DRAWS": "DRAWS = 20_000  # for a sample mean, which is good to about two digits",
    "normal_vector": """\
def normal_vector(mean, covariance, rng=np.random.default_rng(1)):
    values, vectors = np.linalg.eigh(covariance)
    return mean + vectors * np.sqrt(abs(values)) @ rng.normal(size=mean.shape)""",
    "gaussian": """\
def gaussian(x, mean, covariance):
    u, S = np.atleast_2d(x - mean, covariance)
    exponent = -(u.T @ np.linalg.solve(S, u)).item() / 2
    return np.exp(exponent) / np.sqrt(np.linalg.det(2 * np.pi * S))""",
    "derivative": """\
def derivative(f, x, h=1e-4):  # central differences
    if np.ndim(x) == 0:
        return (f(x + h) - f(x - h)) / (2 * h)
    steps = h * np.eye(x.size).reshape(-1, *x.shape)
    rows = np.array([np.ravel(f(x + e) - f(x - e)) / (2 * h) for e in steps])
    return rows.reshape(x.shape) if rows.shape[1] == 1 else rows""",
    "symmetric_part": "symmetric_part = lambda G: (G + G.T) / 2",
}

# The functions whose name is not NumPy's own.
FUNCTIONS = {
    "Phi": "ndtr",
    "Gamma": "gamma",
    "erf": "erf",
    "sigmoid": "expit",
    "factorial": "factorial",
    "binomial": "binom",
}

DRAWS = {
    "uniform": "rng.uniform({}, {})",
    "exponential": "rng.exponential(1 / {})",
    "gamma": "rng.gamma({}, 1 / {})",
    "beta": "rng.beta({}, {})",
    "laplace": "rng.laplace({}, {})",
    "student": "rng.standard_t({})",
    "chi-square": "rng.chisquare({})",
    "bernoulli": "float(rng.random() < {})",
    "binomial": "float(rng.binomial({}, {}))",
    "poisson": "float(rng.poisson({}))",
    "rademacher": "np.sign(rng.normal())",
}
