"""Whole programs, as people write them in plain JAX. `fuse` must make them fast as they stand.

Each maker takes a scale and returns `(f, args)`. At 1 the size is for a GPU, and at 0 for checking
answers on a software adapter. Do not rewrite one to suit the compiler.
"""

# ruff: noqa: ANN001, ANN002, ANN201, ANN202
# pyright: reportAttributeAccessIssue=false

import jax
import jax.numpy as jnp
import numpy as np

PROGRAMS = {}


def program(make):
    PROGRAMS[make.__name__] = make
    return make


def size(small, full, scale):
    return round(small * (full / small) ** scale)


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, dtype=np.float32)


def labels(n, classes):
    return np.random.default_rng(n).integers(0, classes, n, dtype=np.int32)


def distances(x, y):
    return ((x[:, None] - y[None]) ** 2).sum(-1)


def expanded_distances(x, y):
    return (x**2).sum(1)[:, None] - 2 * x @ y.T + (y**2).sum(1)


def cross_entropy(logits, y):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean()


# Products


@program
def kernel_product(scale):
    n = size(700, 32768, scale)
    return lambda x, v: jnp.exp(-distances(x, x)) @ v, (noise(n, 3), noise(n, 16))


@program
def mmd_gradient(scale):
    n = size(500, 16384, scale)

    def mmd(x, y):
        def k(a, b):
            d = expanded_distances(a, b)
            return sum(jnp.exp(-d / h) for h in (32.0, 64.0, 128.0)).mean()

        return k(x, x) - 2 * k(x, y) + k(y, y)

    return jax.value_and_grad(mmd), (noise(n, 64), noise(n, 64, seed=1) + 0.5)


@program
def attention_gradient(scale):
    n = size(300, 8192, scale)

    def loss(q, k, v):
        scores = jnp.einsum("hqd,hkd->hqk", q, k) / 8
        scores = jnp.where(jnp.tri(n, dtype=bool), scores, -jnp.inf)
        return ((jax.nn.softmax(scores) @ v) ** 2).sum()

    return jax.value_and_grad(loss, (0, 1, 2)), tuple(noise(4, n, 64, seed=i) for i in range(3))


@program
def softmax_regression(scale):
    n = size(3000, 2**20, scale)
    loss = jax.value_and_grad(lambda w, x, y: cross_entropy(x @ w, y))
    return loss, (0.1 * noise(256, 10), noise(n, 256), labels(n, 10))


@program
def correlation(scale):
    return lambda x: jnp.corrcoef(x, rowvar=False), (noise(size(2000, 2**18, scale), 512),)


# Loops


@program
def sinkhorn(scale):
    n = size(300, 2048, scale)

    def cost(x, y):
        c = distances(x, y)

        def step(g, _):
            f = -0.1 * jax.nn.logsumexp((g - c) / 0.1, 1, b=1 / len(y))
            g = -0.1 * jax.nn.logsumexp((f[:, None] - c) / 0.1, 0, b=1 / len(x))
            return g, f.mean() + g.mean()

        return jax.lax.scan(step, jnp.zeros(len(y)), length=size(20, 100, scale))[1][-1]

    return cost, (noise(n, 3), noise(n, 3, seed=1))


@program
def kernel_ridge(scale):
    n = size(500, 16384, scale)

    def fit(x, y):
        k = jnp.exp(-distances(x, x))
        solve = jax.scipy.sparse.linalg.cg
        return solve(lambda v: k @ v + n / 100 * v, y, tol=1e-6, maxiter=50)[0]

    return fit, (noise(n, 3), noise(n))


@program
def kmeans(scale):
    n, k = size(3000, 2**20, scale), size(12, 256, scale)

    def fit(x, centres):
        def step(_, c):
            nearest = expanded_distances(x, c).argmin(1)
            count = jnp.bincount(nearest, length=k)[:, None]
            return jnp.where(count > 0, jax.ops.segment_sum(x, nearest, k) / count, c)

        return jax.lax.fori_loop(0, 10, step, centres)

    centres = 3 * noise(k, 32)
    return fit, (centres[labels(n, k)] + noise(n, 32), centres + noise(k, 32, seed=1))


@program
def mlp_epoch(scale):
    steps, batch, width = size(6, 64, scale), size(64, 4096, scale), size(48, 1024, scale)

    def loss(params, x, y):
        for w, b in params[:-1]:
            x = jax.nn.gelu(x @ w + b)
        return cross_entropy(x @ params[-1][0] + params[-1][1], y)

    def epoch(params, xs, ys):
        def step(params, batch):
            value, grads = jax.value_and_grad(loss)(params, *batch)
            return jax.tree.map(lambda p, g: p - 0.05 * g, params, grads), value

        return jax.lax.scan(step, params, (xs, ys))

    shapes = (784, width), (width, width), (width, 10)
    params = [(noise(a, b) / a**0.5, np.zeros(b, np.float32)) for a, b in shapes]
    return epoch, (params, noise(steps, batch, 784), labels(steps * batch, 10).reshape(steps, -1))


# Selection, groups, running sums, windows and sampling


@program
def nearest_neighbours(scale):
    n = size(600, 32768, scale)

    def predict(x, y, targets):
        _, nearest = jax.lax.top_k(-distances(x, y), 10)
        return targets[nearest].mean(1)

    return predict, (noise(n, 3), noise(n, 3, seed=1), noise(n))


@program
def hierarchical_likelihood(scale):
    n = size(5000, 2**24, scale)

    def log_likelihood(params, x, group, y):
        mean = params["intercept"][group] + params["slope"][group] * x
        return jax.scipy.stats.t.logpdf(y, 4.0, mean, jnp.exp(params["log_scale"])).sum()

    params = {"intercept": noise(1000), "slope": noise(1000, seed=1), "log_scale": np.float32(0)}
    return jax.value_and_grad(log_likelihood), (params, noise(n), labels(n, 1000), noise(n, seed=1))


@program
def group_statistics(scale):
    n = size(9000, 2**26, scale)

    def summarise(x, group):
        count = jnp.bincount(group, length=1024)
        mean = jax.ops.segment_sum(x, group, 1024) / jnp.maximum(count, 1)
        spread = jax.ops.segment_sum((x - mean[group]) ** 2, group, 1024) / jnp.maximum(count, 1)
        return mean, spread, jax.ops.segment_max(x, group, 1024), jnp.histogram(x, 64, (-4, 4))[0]

    return summarise, (noise(n), labels(n, 1024))


@program
def robust_scale(scale):
    def spread(x):
        middle = jnp.median(x, 1, keepdims=True)
        return jnp.median(abs(x - middle), 1), jnp.quantile(x, jnp.array([0.05, 0.95]), 1)

    return spread, (noise(size(40, 16384, scale), 1000),)


@program
def bootstrap(scale):
    n, draws = size(500, 100_000, scale), size(60, 2000, scale)

    def errors(seed, x):
        keys = jax.random.split(jax.random.key(seed), draws)
        return jax.vmap(lambda key: jax.random.choice(key, x, x.shape).std())(keys).std()

    return errors, (np.uint32(0), noise(n))


@program
def monte_carlo(scale):
    paths = size(800, 2**20, scale)

    def price(volatility, seed):
        steps = volatility / 16 * jax.random.normal(jax.random.key(seed), (paths, 256))
        average = jnp.exp(jnp.cumsum(steps - volatility**2 / 512, 1)).mean(1)
        return jnp.maximum(average - 1, 0).mean()

    return jax.value_and_grad(price), (np.float32(0.2), np.uint32(0))


@program
def local_contrast(scale):
    def contrast(images):
        def pool(x, init, op, size, stride):
            return jax.lax.reduce_window(x, init, op, (1, size, size), (1, stride, stride), "SAME")

        mean = pool(images, 0.0, jax.lax.add, 7, 1) / 49
        spread = pool(images**2, 0.0, jax.lax.add, 7, 1) / 49 - mean**2
        return pool(spread, -jnp.inf, jax.lax.max, 3, 2).mean((1, 2))

    return contrast, (noise(size(2, 64, scale), size(45, 1024, scale), size(52, 1024, scale)),)


# Work that the GPU cannot win: here the aim is not to lose


@program
def hidden_markov(scale):
    def log_likelihood(transitions, emissions):
        def step(alpha, emission):
            return jax.nn.logsumexp(alpha[:, None] + transitions, 0) + emission, None

        return jax.nn.logsumexp(jax.lax.scan(step, jnp.zeros(8), emissions)[0])

    return log_likelihood, (noise(8, 8) - 2, noise(size(50, 10_000, scale), 8))


@program
def small_likelihood(scale):
    def loss(w, x, y):
        return (jnp.logaddexp(0, x @ w) - y * (x @ w)).sum() + (w**2).sum()

    return jax.value_and_grad(loss), (noise(20), noise(1000, 20), labels(1000, 2))
