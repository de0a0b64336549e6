"""A reduction as a tree of elementwise steps, which is how JAX differentiates a general one.

An element's derivative depends on the merge of all the others, which no single pass gives.
Each level of the tree is staged by itself, so its arithmetic and its derivatives run in WGSL.
"""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp

from jaxwgpu.frontend.derivatives import ArrayFunction, Stage, same_function
from jaxwgpu.frontend.reducing import Axes


@same_function
def elementwise(function: ArrayFunction) -> ArrayFunction:
    """A function of scalars, applied to arrays that broadcast together."""

    def mapped(*arrays: jax.Array) -> Sequence[jax.Array]:
        batched = function
        for _ in range(max(x.ndim for x in arrays)):
            batched = jax.vmap(batched)
        return batched(*jnp.broadcast_arrays(*arrays))

    return mapped


def reduce_in_levels(
    merge: ArrayFunction, arrays: Sequence[jax.Array], axes: Axes, stage: Stage
) -> list[jax.Array]:
    """`merge` takes the scalars of two states and returns those of one. No axis is empty."""
    shape = arrays[0].shape
    kept = [1 if dim in axes else size for dim, size in enumerate(shape)]
    rows = math.prod(shape[axis] for axis in axes), math.prod(kept)
    state = [jnp.moveaxis(x, axes, range(len(axes))).reshape(rows) for x in arrays]
    while half := len(state[0]) // 2:
        pairs = [x[start : start + half] for start in (0, half) for x in state]
        merged = stage(elementwise(merge), pairs)
        state = [jnp.concatenate([y, x[2 * half :]]) for y, x in zip(merged, state, strict=True)]
    return [x.reshape(kept) for x in state]
