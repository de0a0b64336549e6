"""Programs from other fields and other people's libraries. Each takes a scale, as in `bench`."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax

from jaxwgpu.tools.bench.programs import labels, noise, size


def molecular_dynamics(scale):
    """Lennard-Jones particles in a periodic box, by velocity Verlet."""
    side, steps = size(4, 20, scale), size(3, 20, scale)
    box, n = 1.2 * side, side**3

    def energy(x):
        apart = x[:, None] - x[None]
        apart -= box * jnp.round(apart / box)
        squares = (apart**2).sum(-1) + jnp.eye(n)
        sixth = squares**-3
        return 2 * jnp.where(squares < 5, sixth**2 - sixth, 0).sum()

    def simulate(x, v):
        def step(state, _):
            x, v, force = state
            x = x + 0.005 * v + 0.005**2 / 2 * force
            new = -jax.grad(energy)(x)
            return (x, v + 0.0025 * (force + new), new), (v**2).mean()

        (x, _, _), temperatures = lax.scan(step, (x, v, -jax.grad(energy)(x)), length=steps)
        return x, temperatures

    lattice = 1.2 * np.indices((side,) * 3, np.float32).reshape(3, n).T
    return simulate, (lattice + 0.02 * noise(n, 3), noise(n, 3, seed=1))


def particle_filter(scale):
    """The likelihood of stochastic volatility, with systematic resampling."""
    n, steps = size(500, 2**20, scale), size(4, 50, scale)

    def log_likelihood(seed, returns):
        def step(h, given):
            key, y = given
            move, pick = jax.random.split(key)
            h = 0.95 * h + 0.2 * jax.random.normal(move, (n,))
            log_weights = jax.scipy.stats.norm.logpdf(y, 0, jnp.exp(h / 2))
            marks = (jnp.arange(n) + jax.random.uniform(pick)) / n
            parents = jnp.searchsorted(jnp.cumsum(jax.nn.softmax(log_weights)), marks)
            return h[jnp.minimum(parents, n - 1)], jax.nn.logsumexp(log_weights) - jnp.log(n)

        keys = jax.random.split(jax.random.key(seed), steps)
        return lax.scan(step, jnp.zeros(n), (keys, returns))[1].sum()

    return log_likelihood, (np.uint32(0), noise(steps))


def reaction_diffusion(scale):
    """Gray-Scott's equations on a torus."""
    side, steps = size(24, 2048, scale), size(4, 200, scale)

    def laplacian(u):
        return sum(jnp.roll(u, by, axis) for by in (-1, 1) for axis in (0, 1)) - 4 * u

    def simulate(u, v):
        def step(state, _):
            u, v = state
            reaction = u * v * v
            u = u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u)
            return (u, v + 0.08 * laplacian(v) + reaction - 0.1 * v), v.mean()

        (_, v), means = lax.scan(step, (u, v), length=steps)
        return v.std(), means

    return simulate, (0.5 + 0.05 * noise(side, side), 0.25 + 0.05 * noise(side, side, seed=1))


def recommender(scale):
    """Matrix factorisation, by optax's Adam."""
    users, items = size(60, 50_000, scale), size(40, 10_000, scale)
    steps, batch, adam = size(3, 30, scale), size(200, 2**18, scale), optax.adam(0.01, eps=1e-4)

    def loss(params, user, item, rating):
        guess = (params["user"][user] * params["item"][item]).sum(1) + params["bias"][item]
        return optax.huber_loss(guess, rating).mean()

    def train(params, *batches):
        def step(carry, batch):
            params, state = carry
            value, grads = jax.value_and_grad(loss)(params, *batch)
            updates, state = adam.update(grads, state)
            return (optax.apply_updates(params, updates), state), value

        (params, _), losses = lax.scan(step, (params, adam.init(params)), batches)
        return params["bias"], losses

    params = {"user": noise(users, 32) / 6, "item": noise(items, 32) / 6, "bias": noise(items)}
    keys = (labels(steps * batch + k, n)[k:] for k, n in enumerate((users, items)))
    return train, (params, *(x.reshape(steps, batch) for x in keys), noise(steps, batch))


def transformer(scale):
    """The loss of a Flax language model of two blocks, and the norms of its gradient."""
    from flax import linen as nn

    batch, length, width = size(2, 32, scale), size(12, 512, scale), 8 * size(2, 32, scale)
    words = size(50, 8192, scale)

    class Model(nn.Module):
        @nn.compact
        def __call__(self, tokens):
            x, mask = nn.Embed(words, width)(tokens), nn.make_causal_mask(tokens)
            for _ in range(2):
                x += nn.MultiHeadDotProductAttention(4)(nn.LayerNorm()(x), mask=mask)
                x += nn.Dense(width)(nn.gelu(nn.Dense(4 * width)(nn.LayerNorm()(x))))
            return nn.Dense(words)(nn.LayerNorm()(x))

    def loss(params, tokens):
        logits = Model().apply(params, tokens[:, :-1])
        return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()

    def step(params, tokens):
        value, grads = jax.value_and_grad(loss)(params, tokens)
        return value, jnp.stack([jnp.linalg.norm(g) for g in jax.tree.leaves(grads)])

    tokens = labels(batch * (length + 1), words).reshape(batch, -1)
    return step, (jax.jit(Model().init)(jax.random.key(0), tokens[:1, :4]), tokens)


FIELDS = [molecular_dynamics, particle_filter, reaction_diffusion, recommender, transformer]
