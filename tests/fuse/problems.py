"""Work over all pairs of points, as its users would write it."""

import jax
import jax.numpy as jnp

import jaxwgpu as jw
from tests.support import in_xla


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


def attention(x, y):
    return (jw.softmax((x[:, None] * y).sum(-1), axis=1)[..., None] * y).sum(1)


def without_the_diagonal(x, y):
    return jnp.where(jnp.eye(len(x), len(y), dtype=bool), 0, gaussian(x, y)).sum()


def by_components(x, y):
    offsets = x[:, None] - y
    return jnp.stack([offsets[..., 0] * offsets[..., 1], offsets[..., 2] ** 2], -1).mean(1)


def with_xla_between(x, y):
    kernel = gaussian(x, y)
    return (kernel * in_xla(kernel.mean(0))).mean(1)


def in_a_branch(x, y):
    distances = squared_distances(x, y)
    return jax.lax.cond(x.sum() > 0, lambda: distances.min(1), lambda: distances.mean(1))


PAIRS = {
    "rows": lambda x, y: gaussian(x, y).mean(1),
    "columns": lambda x, y: gaussian(x, y).mean(0),
    "everything": lambda x, y: squared_distances(x, y).var(),
    "ravel": lambda x, y: gaussian(x, y).ravel().mean(),
    "batches": lambda x, y: jax.vmap(log_density)(x.reshape(4, -1, 3), y.reshape(4, -1, 3)),
    "bandwidths": lambda x, y: (gaussian(x, y)[..., None] ** jnp.arange(1.0, 9)).mean((0, 1)),
    "Chamfer": chamfer,
    "argmin": lambda x, y: (x - y[squared_distances(x, y).argmin(1)]) ** 2,
    "times features": lambda x, y: (gaussian(x, y)[..., None] * y).mean(1),
    "attention": attention,
    "no diagonal": without_the_diagonal,
    "components": by_components,
    "XLA between": with_xla_between,
    "branch": in_a_branch,
    "Sinkhorn": sinkhorn,
}
