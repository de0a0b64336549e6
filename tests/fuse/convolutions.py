"""Random convolutions, and their values in float64."""

import random

import jax
import numpy as np
from jax import lax

from tests.support import noise


def random_convolution(seed):
    """A function of an input and a filter, and those."""
    rng = random.Random(seed)
    rank, groups = rng.choice([0, 1, 1, 2, 2, 2, 3]), rng.choice([1, 1, 2, 3, 8])
    is_batched = rng.random() < 0.3

    def some(*choices):
        return [rng.choice(choices) for _ in range(rank)]

    images, depth, features = rng.choice([1, 2, 3]), *rng.choices([1, 1, 2, 3, 5, 6, 7, 17], k=2)
    longest = [1, 150, 14, 6][rank]
    sizes, taps = some(*range(1, longest + 1)), some(1, 2, 3, 3, 4, 5, *[7, 70] * (rank == 1))
    strides, dilations = some(1, 1, 1, 2, 2, 3), some(1, 1, 1, 2, 3)
    base_dilations, padding = some(1, 1, 1, 2, 2, 3, 4), []
    for size, tap, dilation, base in zip(sizes, taps, dilations, base_dilations, strict=True):
        low, spread = rng.randint(-min(2, size - 1), tap), (size - 1) * base + 1
        padding.append((low, max(rng.randint(-2, tap), (tap - 1) * dilation + 1 - spread - low)))
    orders = [tuple(rng.sample(range(rank + 2), rank + 2)) for _ in range(3)]
    if rng.random() < 0.6:
        last = (0, rank + 1, *range(1, rank + 1))
        orders = rng.choice(
            [[tuple(range(rank + 2))] * 3, [last, (rank + 1, rank, *range(rank)), last]]
        )
    x = (images * groups, depth, *sizes) if is_batched else (images, depth * groups, *sizes)
    shapes = x, (features * groups, depth, *taps)
    how = {"batch_group_count" if is_batched else "feature_group_count": groups}

    def function(x, w):
        numbers = lax.ConvDimensionNumbers(*orders)
        return lax.conv_general_dilated(
            x, w, strides, padding, base_dilations, dilations, numbers, **how
        )

    placed = (tuple(np.take(s, np.argsort(o))) for s, o in zip(shapes, orders, strict=False))
    return function, [noise(shape, seed=seed + k) for k, shape in enumerate(placed)]


def with_gradients(function):
    """The function's value, and its gradients for a cotangent that depends on that."""

    def both(*operands):
        value, pull_back = jax.vjp(function, *operands)
        return value, pull_back(jax.numpy.sin(value) + 1)

    return both


def exactly(function, *operands):
    """Its results as XLA computes them in float64, rounded."""
    with jax.enable_x64():
        results = jax.jit(function)(*(np.asarray(x, np.float64) for x in operands))
        return jax.tree.map(lambda x: np.asarray(x, np.float32), results)
