"""Learning the kernel and the inducing points of the sparse classifier."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from derive.gp import hensman
from derive.gp.arrays import Array
from derive.gp.inducing import whiten
from derive.gp.kernels import Kernel
from derive.gp.search import Adam, Box, Progress, attempt

_ADAM_RATE = 0.1
_NATURAL_RATE = 0.3
_PILOT_SIZE = 1024


@dataclass(eq=False)
class Training:
    """The data and the current q. Here theta is the kernel's, then the inducing coordinates."""

    kernel: Kernel
    X: Array
    signs: Array
    belief: hensman.Belief
    highest: float = -math.inf

    def unpack(self, theta: Array) -> tuple[Kernel, Array]:
        size = self.kernel.theta.size
        return self.kernel.with_theta(theta[:size]), theta[size:].reshape(-1, self.X.shape[1])

    def evaluate(
        self, theta: Array, batch: NDArray[np.int64] | slice = slice(None)
    ) -> tuple[hensman.Bound, Array]:
        """The bound at the current q and its gradient by theta, or their estimates on a batch."""
        (kernel, Z), signs = self.unpack(theta), self.signs[batch]
        bound, by_theta, by_points = hensman.bound_gradient(
            kernel, self.X[batch], signs, Z, self.belief, len(self.X) / len(signs)
        )
        return bound, np.append(by_theta, by_points)

    def collapsed(self, theta: Array) -> tuple[float, Array]:
        """The bound at the best q for theta. There q has no slope, so it adds no gradient."""
        kernel, Z = self.unpack(theta)
        q, value, _ = hensman.best_belief(whiten(kernel, Z), self.X, self.signs, self.belief, 1e-8)
        _, by_theta, by_points = hensman.bound_gradient(kernel, self.X, self.signs, Z, q)
        if value > self.highest:
            self.belief, self.highest = q, value
        return value, np.append(by_theta, by_points)

    def step(
        self, theta: Array, batch: NDArray[np.int64], box: Box, adam: Adam, pace: float
    ) -> tuple[Array, float]:
        """A natural step for q and an Adam step for theta. Returns theta and the bound before."""
        bound, gradient = self.evaluate(theta, batch)
        if not (np.isfinite(bound.value) and np.isfinite(gradient).all()):
            raise np.linalg.LinAlgError("the bound overflows float64; rescale X")
        share = min(1.0, len(batch) / _PILOT_SIZE) ** 0.5  # small batches are noisier
        self.belief = hensman.natural_step(self.belief, bound, _NATURAL_RATE * pace * share)
        move = _ADAM_RATE * pace * box.unit * adam.direction(gradient * box.unit)
        return box.clip(theta + move), bound.value

    def by_minibatches(
        self,
        given: Array,
        box: Box,
        batch_size: int,
        steps: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Array:
        """Take `steps` steps, slowing to a halt over the second half to average out the noise."""
        theta, adam = self._better_start(given, box, rng), Adam(given.size)
        for done in range(steps):
            batch = rng.choice(len(self.X), batch_size, replace=False)
            theta, value = self.step(theta, batch, box, adam, min(1.0, 2 - 2 * done / steps))
            progress.step(value)
        return theta

    def _better_start(self, given: Array, box: Box, rng: np.random.Generator) -> Array:
        """The given or the typical parameters, whichever suit a sample better; q starts there."""
        rows = rng.choice(len(self.X), min(len(self.X), _PILOT_SIZE), replace=False)
        pilot = Training(self.kernel, self.X[rows], self.signs[rows], self.belief)
        starts = box.clip(given), *box.clip(box.typical)
        best = max(starts, key=lambda theta: attempt(pilot.collapsed, theta)[0])
        self.belief = pilot.belief
        return best
