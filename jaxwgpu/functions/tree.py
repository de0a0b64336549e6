"""A reduction as a tree of elementwise steps, which is how JAX differentiates a general one.

An element's derivative depends on the merge of all the others, which no single pass gives.
A barrier makes the compiler store each level of the tree, and each level of its derivative.
"""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec

from jaxwgpu.frontend.caches import same_function
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.runs_as import Axes, kept_shape
from jaxwgpu.frontend.sharding.layouts import count_shards, layout_of


@same_function
def elementwise(function: ArrayFunction) -> ArrayFunction:
    """Map a function of scalars over arrays that broadcast together."""

    def mapped(*arrays: jax.Array) -> Sequence[jax.Array]:
        batched = function
        for _ in range(max(x.ndim for x in arrays)):
            batched = jax.vmap(batched)
        return batched(*jnp.broadcast_arrays(*arrays))

    return mapped


def reduce_in_levels(
    merge: ArrayFunction, arrays: Sequence[jax.Array], axes: Axes
) -> list[jax.Array]:
    """Reduce `axes`, none empty, by a tree of `merge`, from the scalars of two states to one's."""
    aval = jax.typeof(arrays[0])
    if not any(aval.sharding.spec[axis] for axis in axes):
        return [x.reshape(kept_shape(aval.shape, axes)) for x in _halved(merge, arrays, axes)]
    # Each shard is reduced where it lies, and only their results are brought together.
    shape, spec, inner = [], [], []
    for dim, (size, names) in enumerate(zip(aval.shape, aval.sharding.spec, strict=True)):
        if dim in axes:
            shards = count_shards(layout_of(aval)[dim], aval.sharding.mesh)
            inner.append(len(shape) + 1)
            shape += [shards, size // shards]
            spec += [names, None]
        else:
            shape.append(size)
            spec.append(names)
    split = aval.sharding.update(spec=PartitionSpec(*spec))
    apart = [jax.lax.reshape(x, shape, out_sharding=split) for x in arrays]
    whole = (None if dim in axes else names for dim, names in enumerate(aval.sharding.spec))
    gathered = aval.sharding.update(spec=PartitionSpec(*whole))
    states = jax.sharding.reshard(_halved(merge, apart, tuple(inner)), gathered)
    return reduce_in_levels(merge, states, axes)


def _halved(merge: ArrayFunction, arrays: Sequence[jax.Array], axes: Axes) -> list[jax.Array]:
    """Merge halves until `axes`, which no mesh cuts, are gone from the results."""
    shape = arrays[0].shape
    rows = math.prod(shape[axis] for axis in axes), *np.delete(shape, axes).tolist()
    state = [jnp.moveaxis(x, axes, range(len(axes))).reshape(rows) for x in arrays]
    while half := len(state[0]) // 2:
        pairs = [x[start : start + half] for start in (0, half) for x in state]
        merged = elementwise(merge)(*pairs)
        if len(state[0]) % 2:  # Only then, since XLA may crash on an empty piece under `shard_map`.
            merged = [jnp.concatenate([y, x[-1:]]) for y, x in zip(merged, state, strict=True)]
        state = list(map(jax.lax.optimization_barrier, merged))
    return [x.squeeze(0) for x in state]
