"""Random sequences of calls, reads, donations, drops and evictions agree with `jit`."""

import copy
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import assert_equal, device, labels

SHAPE = (128, 128)
# Integers, so that any stale or misplaced element shows. Each takes two arrays, and gives a list.
FUNCTIONS = [
    lambda x, y: [x * 3 + y],
    lambda x, y: [x + x.T, y],
    lambda x, y: [y - 1, x + 1],
    lambda x, y: [x.at[y[0, 0] % 128].set(y[1]), y + x.sum(0)],
    lambda x, y: [x.at[1:].set(x[:-1])] * 2,
    lambda x, y: [x, x.reshape(-1).reshape(SHAPE), x - y.max()],
    lambda x, y: [x + jax.pure_callback(np.negative, y[0], y.sum(0)), y * 5],
    lambda x, y: [jax.lax.fori_loop(0, 2, lambda _, z: z.T + z.min(), x)],
]
IN_JAX = list(map(jax.jit, FUNCTIONS))
FUSED = {
    donated: [jw.fuse(function, donate_argnums=donated) for function in FUNCTIONS]
    for donated in [(), (0,), (0, 1)]
}
UNDER_JIT = jax.jit(lambda x, y: jw.add(x, y))


class Program:
    """Holds pairs of an array of ours, and the values that it should have."""

    def __init__(self, seed):
        self.rng, self.pairs = random.Random(seed), []

    def make(self):
        values = labels(SHAPE, -99, 99, self.rng.randrange(10**6))
        self.pairs.append((self.rng.choice([jw.put, jnp.array, np.array])(values), values))

    def call(self):
        number, donated = self.rng.randrange(len(FUNCTIONS)), self.rng.choice(list(FUSED))
        pairs = self.rng.sample(self.pairs, 2) if donated else self.rng.choices(self.pairs, k=2)
        ours, theirs = zip(*pairs, strict=True)
        results = FUSED[donated][number](*ours)
        self.pairs = [x for x in self.pairs if not any(x is pairs[k] for k in donated)]
        self.pairs += zip(results, map(np.array, IN_JAX[number](*theirs)), strict=True)

    def call_by_name(self):
        (x, x_values), (y, y_values) = self.rng.choices(self.pairs, k=2)
        self.pairs.append((self.rng.choice([jw.add, UNDER_JIT])(x, y), x_values + y_values))

    def read(self):
        x, values = self.rng.choice(self.pairs)
        assert_equal(self.rng.choice([np.asarray, lambda x: x + 0])(x), values)
        assert jw.sum(x) == values.sum(dtype="i4")

    def duplicate(self):
        x, values = self.rng.choice(self.pairs)
        self.pairs.append((copy.deepcopy(x), values))

    def drop(self):
        del self.pairs[self.rng.randrange(len(self.pairs))]

    def evict(self):
        nbytes = self.rng.randrange(2**18)
        device().run(lambda held: device().residents.evict(held, lambda _: nbytes))

    def step(self):
        while len(self.pairs) < 3:
            self.make()
        actions = [self.make, self.call, self.call_by_name, self.read, self.duplicate, self.evict]
        weights = [1, 8, 2, 2, 1, 1, len(self.pairs)]
        self.rng.choices([*actions, self.drop], weights)[0]()


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 200), marks=pytest.mark.slow)])
def test_a_random_sequence_agrees_with_jit(seeds):
    for seed in seeds:
        program = Program(seed)
        for _ in range(250):
            program.step()
        for x, values in program.pairs:
            assert_equal(x, values)
