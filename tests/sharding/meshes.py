"""Meshes of four host devices, and what the tests on them share."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

from tests.support import (
    assert_close,
    noise,
)

LINE, SQUARE = jax.make_mesh((4,), ("i",)), jax.make_mesh((2, 2), ("i", "j"))
AUTOMATIC = jax.make_mesh((4,), ("i",), (AxisType.Auto,))
MIXED = jax.make_mesh((2, 2), ("i", "j"), (AxisType.Explicit, AxisType.Auto))
X, W = noise((16, 6)), noise(6, seed=1)
MASK = noise(X.shape, bool) & (np.arange(16) >= 4)[:, None]  # Nothing of the first shard counts.


def cut(x, *spec, mesh=LINE):
    return jax.device_put(x, NamedSharding(mesh, P(*spec)))


def run(function, *args):
    """The results, and the shapes that the compiled program gathers."""
    compiled = jax.jit(lambda *args: function(*args)).lower(*args).compile()
    gathered = re.findall(r"\[([\d,]*)\]\S* all-gather", compiled.as_text())
    return jax.block_until_ready(compiled(*args)), gathered


def assert_alike(ours, theirs):
    jax.tree.map(functools.partial(assert_close, rtol=1e-4, atol=1e-5), ours, theirs)


def types(tree):
    return [jax.typeof(x).str_short() for x in jax.tree.leaves(tree)]


def gradient(function):
    def total(*args):
        return sum(jnp.sin(y).sum() for y in jax.tree.leaves(function(*args)))

    return jax.grad(total, (0, 1))


def mapped(function):
    return jax.shard_map(function, mesh=LINE, in_specs=(P("i"), P()), out_specs=P())
