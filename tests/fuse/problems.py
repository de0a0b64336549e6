"""Work over all pairs of points, as its users would write it."""

import jax
import jax.numpy as jnp


def squared_distances(x, y):
    return ((x[:, None] - y[None]) ** 2).sum(-1)


def gaussian(x, y):
    return jnp.exp(-squared_distances(x, y) / x.shape[1])


def log_density(x, y, bandwidth=2.0):
    return jax.nn.logsumexp(-squared_distances(x, y) / bandwidth, axis=1)


def k_means(x, centres):
    distances = squared_distances(x, centres)
    return distances.argmin(1), distances.min(1).mean()


def chamfer(x, y):
    distances = squared_distances(x, y)
    return distances.min(0).mean() + distances.min(1).mean()


def forces(x, masses):
    offsets = x[None] - x[:, None]
    strengths = masses * ((offsets**2).sum(-1) + 0.1) ** -1.5
    return (strengths[..., None] * offsets).sum(1)


def sinkhorn(x, y):
    """The cost matrix is made outside the loop."""
    cost = squared_distances(x, y)

    def step(potentials, _):
        f = -jax.nn.logsumexp(potentials[1] - cost, 1, b=1 / len(y))
        g = -jax.nn.logsumexp(f[:, None] - cost, 0, b=1 / len(x))
        return (f, g), None

    (f, g), _ = jax.lax.scan(step, (jnp.zeros(len(x)), jnp.zeros(len(y))), length=3)
    return (jnp.exp(f[:, None] + g - cost) * cost).mean()
