"""A reduction across shards. Each shard is reduced to a state, and collectives merge the states.

A reducer's merge says which collectives those are, if it takes each field by itself. A few
others have their exchange written here. Any other is refused.

The merges are jitted, which is what keeps them out of kernels.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import jit, lax
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.runs_as import Axes, reducer_p, runs_as
from jaxwgpu.frontend.sharding.layouts import Names
from jaxwgpu.ir import reducers
from jaxwgpu.ir.nodes import Apply, Argument
from jaxwgpu.ir.reducer import Reducer, unfinished
from jaxwgpu.ir.reducers.arithmetic import MAX_EXPONENT
from jaxwgpu.ir.reducers.moments import SHRINK, huge_unit
from jaxwgpu.ir.tensors import argument

Arrays = Sequence[jax.Array]

# The equations of JAX that these reducers stand for.
_KINDS = {
    reducers.FLOAT_PRODUCT: "prod",
    reducers.MAX: "max",
    reducers.MIN: "min",
    reducers.ARGMAX: "argmax",
    reducers.ARGMIN: "argmin",
}
_VARIANCES = (reducers.SQUARED_DEVIATIONS, reducers.WIDE_SQUARED_DEVIATIONS)
_COLLECTIVES = {"add": "sum", "max": "max", "min": "min", "quick_max": "max", "quick_min": "min"}


def require_exchange(eqn: JaxprEqn) -> None:
    """Raise `UnsupportedError` unless `reduce_across` can merge the equation's results."""
    reducer: Reducer | None = eqn.params.get("reducer")
    if reducer is None or reducer in (*_KINDS, *_VARIANCES, reducers.EXP_SUM):
        return
    if not (reducer.is_repeatable or _collectives(reducer, eqn)):
        raise UnsupportedError(
            f"jaxwgpu cannot merge `{reducer.name}` across shards. Reduce an axis that is whole."
        )


def _collectives(reducer: Reducer, eqn: JaxprEqn) -> tuple[str, ...] | None:
    """The collective for each result, if the results are the state and merge by one op each."""
    if reducer.finish is not unfinished:
        return None
    operands = (argument(k, (), dtype_of(atom)) for k, atom in enumerate(eqn.invars))
    monoid, found = reducer.monoid(reducer.lift(*operands)), []
    for k, (result, dtype) in enumerate(zip(monoid.results, monoid.dtypes, strict=True)):
        node = monoid.nodes[result]
        sides = {Argument(k, dtype), Argument(k + len(monoid.dtypes), dtype)}
        if not isinstance(node, Apply) or {monoid.nodes[arg] for arg in node.args} != sides:
            return None
        found.append(_COLLECTIVES.get(node.op))
    return tuple(found) if all(found) else None


def reduce_across(eqn: JaxprEqn, shards: Arrays, names: Names) -> Arrays:
    """The results of a reduction whose operands the mesh axes `names` cut along what it reduces."""
    x, axes, reducer = shards[0], eqn.params["axes"], eqn.params.get("reducer")
    kind = _KINDS.get(reducer) if reducer else eqn.primitive.name.removeprefix("reduce_")
    is_float = jnp.issubdtype(x.dtype, jnp.floating)
    if is_float and x.dtype.itemsize < 4:  # A state in halves would be rounded twice.
        shards = [x := lax.convert_element_type(x, np.float32), *shards[1:]]
    bind = functools.partial(eqn.primitive.bind, **unplaced(eqn.params))

    if reducer in _VARIANCES:
        results = _merge_moments(*_moments(*shards, axes=axes), names=names)[: len(eqn.outvars)]
    elif reducer is reducers.EXP_SUM:
        results = _merge_exp_sums(*bind(*shards), names=names)
    elif reducer and (ops := _collectives(reducer, eqn)):
        results = _merge_fields(*bind(*shards), ops=ops, names=names)
    elif kind == "sum":
        results = _merge_fields(bind(x), ops=("sum",), names=names)
    elif kind == "prod" and is_float:
        results = _merge_products(*_split_product(x, axes=axes), names=names)
    elif kind and kind.endswith(("max", "min")) and not jnp.iscomplexobj(x):
        op = kind.removeprefix("arg")
        state = [getattr(lax, f"reduce_{op}")(x, axes)]
        if kind == op:
            results = _merge_extremes(*state, op=op, names=names)
        elif len(axes) == 1:
            index = getattr(lax, kind)(x, *axes, dtype_of(eqn.outvars[0]))
            results = _merge_indices(*state, index, stride=x.shape[axes[0]], op=op, names=names)
        else:  # The second operand counts over the whole array.
            index = lax.squeeze(bind(*shards)[0], axes)
            results = _merge_indices(*state, index, stride=0, op=op, names=names)
    elif kind in ("or", "and") and x.dtype == np.bool_:
        results = _merge_extremes(bind(x), op="max" if kind == "or" else "min", names=names)
    else:
        results = _merge_gathered(*jax.tree.leaves(bind(*shards)), again=_again(eqn), names=names)

    keeps_dims = len(shape_of(eqn.outvars[0])) == x.ndim
    shape = np.broadcast_shapes(*(shard.shape for shard in shards))
    kept = [1 if dim in axes else n for dim, n in enumerate(shape) if keeps_dims or dim not in axes]
    return [
        lax.convert_element_type(lax.reshape(result, kept), dtype_of(var))
        for result, var in zip(results, eqn.outvars, strict=True)
    ]


def contract_across(eqn: JaxprEqn, shards: Arrays, names: Names) -> Arrays:
    """The result of a product whose operands the mesh axes `names` cut along what it sums."""
    params, dtype = unplaced(eqn.params), dtype_of(eqn.outvars[0])
    if jnp.issubdtype(dtype, jnp.floating) and dtype.itemsize < 4:  # As for any state in halves.
        if shards[0].dtype != shards[1].dtype:
            shards = [lax.convert_element_type(x, dtype) for x in shards]
        params["preferred_element_type"] = np.dtype(np.float32)
    (total,) = _merge_fields(eqn.primitive.bind(*shards, **params), ops=("sum",), names=names)
    return [lax.convert_element_type(total, dtype)]


def unplaced(params: dict[str, Any]) -> dict[str, Any]:
    """An equation's parameters without their shardings, for use inside a shard."""
    return {k: None if k in ("sharding", "out_sharding") else v for k, v in params.items()}


def _merge(function: Callable[..., Arrays]) -> Callable[..., Arrays]:
    """Jit a merge, with its keyword-only arguments static."""
    return jit(function, static_argnames=inspect.getfullargspec(function).kwonlyargs)


@_merge
def _merge_fields(*fields: jax.Array, ops: Sequence[str], names: Names) -> Arrays:
    def merged(x: jax.Array, op: str) -> jax.Array:
        if op != "sum":
            return _merge_extremes(x, op=op, names=names)[0]
        total = lax.psum(x, names)
        return jnp.where(total == 0, jnp.zeros_like(total), total)  # Never -0.

    return list(map(merged, fields, ops))


def _flip_negatives(bits: jax.Array) -> jax.Array:
    return jnp.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def _key(x: jax.Array, op: str) -> jax.Array:
    """An integer that orders as `x` does, and wins if that is NaN. XLA's `pmax` may drop NaN."""
    if not jnp.issubdtype(x.dtype, jnp.floating):
        return x.astype(np.uint8) if x.dtype == np.bool_ else x
    key = _flip_negatives(lax.bitcast_convert_type(x, f"i{x.dtype.itemsize}"))
    return jnp.where(jnp.isnan(x), np.array(getattr(np.iinfo(key.dtype), op), key.dtype), key)


@_merge
def _merge_extremes(x: jax.Array, *, op: str, names: Names) -> Arrays:
    best = getattr(lax, f"p{op}")(_key(x, op), names)
    if jnp.issubdtype(x.dtype, jnp.floating):
        return [lax.bitcast_convert_type(_flip_negatives(best), x.dtype)]
    return [best]


@_merge
def _merge_indices(x: jax.Array, index: jax.Array, *, stride: int, op: str, names: Names) -> Arrays:
    key = _key(x, op)
    if jnp.issubdtype(x.dtype, jnp.floating):
        key = jnp.where(key == -1, 0, key)  # The two zeros tie.
    index += lax.axis_index(names).astype(index.dtype) * stride
    never = np.array(np.iinfo(index.dtype).max, index.dtype)
    return [lax.pmin(jnp.where(key == getattr(lax, f"p{op}")(key, names), index, never), names)]


@_merge
def _merge_exp_sums(peak: jax.Array, total: jax.Array, *, names: Names) -> Arrays:
    (highest,) = _merge_extremes(peak, op="max", names=names)
    rescaled = jnp.where(jnp.isfinite(peak), total * jnp.exp(peak - highest), total)
    return [highest, lax.psum(rescaled, names)]


@runs_as(reducers.MOMENTS)
def _moments(x: jax.Array, where: Any = True, *, axes: Axes) -> Arrays:
    x = x.astype(f"f{x.dtype.itemsize}") * SHRINK
    total = functools.partial(jnp.sum, axis=axes, keepdims=True, where=where)
    count = total(jnp.ones_like(x))
    pivot = total(x) / jnp.maximum(count, 1)
    offset = total(x - pivot) / jnp.maximum(count, 1)
    squares = total(jnp.square(x - pivot - offset)) / SHRINK**2
    return [count, pivot, offset, squares, jnp.zeros_like(squares)]


@_merge
def _merge_moments(
    count: jax.Array, pivot: jax.Array, offset: jax.Array, *sums: jax.Array, names: Names
) -> Arrays:
    """Merge sums of squares. Means are taken from one shard's pivot, to keep their digits."""
    origin = lax.pmax(jnp.where(count > 0, pivot, -np.inf), names)
    mean = jnp.where(count > 0, (pivot - origin) + offset, 0)
    share = count / jnp.maximum(lax.psum(count, names), 1)
    gap = jnp.where(count > 0, mean - lax.psum(share * mean, names), 0)
    units = 1, huge_unit(gap.dtype)
    gaps = (lax.optimization_barrier(gap * (1 / SHRINK / unit)) for unit in units)
    return [lax.psum(local + count * g * g, names) for local, g in zip(sums, gaps, strict=True)]


@runs_as(reducers.SPLIT_PRODUCT)
def _split_product(x: jax.Array, *, axes: Axes) -> Arrays:
    mantissa, exponent = jnp.frexp(jnp.prod(x, axes, keepdims=True))
    return [mantissa, exponent.astype(f"i{x.dtype.itemsize}")]


@_merge
def _merge_products(mantissa: jax.Array, exponent: jax.Array, *, names: Names) -> Arrays:
    def multiply(a: Arrays, b: Arrays) -> tuple[Arrays, None]:
        product, carry = jnp.frexp(a[0] * b[0])
        power = a[1] + b[1] + carry.astype(exponent.dtype)
        return [product, jnp.clip(power, -MAX_EXPONENT, MAX_EXPONENT)], None

    one = [jnp.ones_like(mantissa), jnp.zeros_like(exponent)]
    state, _ = lax.scan(multiply, one, lax.all_gather([mantissa, exponent], names))
    return [jnp.ldexp(*state)]


def _again(eqn: JaxprEqn) -> Callable[..., Any]:
    """The equation's reduction, over the first dimension alone."""
    if eqn.primitive is reducer_p:
        return functools.partial(eqn.params["plain"], axes=(0,))
    return functools.partial(eqn.primitive.bind, **unplaced(eqn.params) | {"axes": (0,)})


@_merge
def _merge_gathered(*results: jax.Array, again: Callable[..., Any], names: Names) -> Arrays:
    """Gather the results and reduce them `again`, for a reduction that has no collective."""
    return jax.tree.leaves(again(*lax.all_gather(results, names)))
