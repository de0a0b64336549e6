"""`reduce`: a reduction by a function that the user gives."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, kept_shape, runs_as
from jaxwgpu.frontend.sharding.layouts import sharded_as
from jaxwgpu.frontend.translate import translate
from jaxwgpu.functions import arguments, extremes, sums
from jaxwgpu.functions.arguments import Fixed, kind_rank
from jaxwgpu.functions.tree import elementwise, reduce_in_levels
from jaxwgpu.ir.dtypes import BOOL
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, constant, select


def _reducer(computation: ClosedJaxpr) -> Reducer:
    """The reducer for `computation`.

    A state says whether it holds any element, since the initial values need be no identity.
    """

    def lift(*elements: Tensor) -> State:
        return [constant(True, BOOL), *elements]

    def merge(a: State, b: State) -> State:
        (has_a, *left), (has_b, *right) = a, b
        fields = zip(translate(computation, *left, *right), left, right, strict=True)
        return [has_a | has_b, *(select(has_a, select(has_b, ab, x), y) for ab, x, y in fields)]

    return Reducer(
        "custom",
        identity=lambda state: [0] * len(state),
        lift=lift,
        merge=merge,
        finish=lambda state, _: state[1:],
        is_repeatable=True,
    )


def _reduced(
    *operands: jax.Array,
    axes: Axes,
    merge: ArrayFunction,
    computation: ClosedJaxpr,
    is_plain: bool = False,
) -> Sequence[jax.Array]:
    """Reduce the first half of `operands`, and merge in the second, their initial values, once.

    `computation` is `merge` as traced for the kernel. A trace holds only for one mesh and one set
    of varying axes, so JAX is given the function.
    """
    count = len(operands) // 2
    arrays, initials = jnp.broadcast_arrays(*operands[:count]), operands[count:]
    if 0 in [arrays[0].shape[axis] for axis in axes]:
        return jnp.broadcast_arrays(jnp.zeros(kept_shape(arrays[0].shape, axes)), *initials)[1:]

    def in_levels(*arrays: jax.Array, axes: Axes) -> Sequence[jax.Array]:
        return reduce_in_levels(merge, arrays, axes)

    reduce = in_levels if is_plain else runs_as(_reducer(computation))(in_levels)
    return elementwise(merge)(*initials, *reduce(*arrays, axes=axes))


_REDUCE = Operation(
    "reduce", _reduced, differentiated_as=functools.partial(_reduced, is_plain=True)
)

# JAX gives these the derivatives of the named reductions, in which ties share equally.
_KNOWN: dict[Callable[..., Any], Callable[..., jax.Array]] = {
    jax.lax.add: functools.partial(sums.sum, promote_integers=False),
    jax.lax.max: extremes.max,
    jax.lax.min: extremes.min,
}


def _adopting_dtypes(init_values: Any, operands: Any) -> Any:
    """Give each Python number its operand's dtype, as JAX allows for `lax.add` and the like."""

    def adopt(initial: jax.Array, x: jax.Array) -> jax.Array:
        fits = kind_rank(initial.dtype) <= max(kind_rank(x.dtype), kind_rank(int))
        is_other_number = jax.typeof(initial).weak_type and initial.dtype != x.dtype
        return initial.astype(x.dtype) if fits and is_other_number else initial

    if jax.tree.structure(init_values) != jax.tree.structure(operands):
        return init_values
    return jax.tree.map(adopt, init_values, operands)


def _require_reducible(shapes: set[tuple[int, ...]], dimensions: tuple[int, ...]) -> None:
    """Refuse unequal shapes and bad dimensions, which JAX finds only while it lowers."""
    if len(shapes) != 1:
        raise ArgumentError(f"reduce needs operands of one shape, and got {sorted(shapes)}.")
    (shape,) = shapes
    if len(set(dimensions) & set(range(len(shape)))) != len(dimensions):
        raise ArgumentError(
            f"The dimensions {dimensions} do not suit shape {shape}. "
            "They must be distinct, and count from 0."
        )


@arguments.traced_once
def _reduce(
    operands: Any, init_values: Any, computation: Any, dimensions: Any, out_sharding: Any
) -> Any:
    init_values = _adopting_dtypes(init_values, operands)

    def in_jax() -> Any:
        return jax.lax.reduce(operands, init_values, computation, dimensions, out_sharding)

    arrays, structure = jax.tree.flatten(operands)
    _require_reducible({x.shape for x in arrays}, dimensions)
    like = arguments.result_type(in_jax)
    if unusual := arguments.unusual(dimensions, like):
        return arguments.leave_to_jax("reduce", unusual, in_jax)
    if any(jax.export.is_symbolic_dim(arrays[0].shape[dim]) for dim in dimensions):
        return arguments.leave_to_jax("reduce", "a symbolic dimension", in_jax)
    if computation in _KNOWN and isinstance(operands, jax.Array) and not like.weak_type:
        return sharded_as(_KNOWN[computation](operands, dimensions, initial=init_values), like)
    initials = jax.tree.leaves(init_values)

    def merge(*scalars: jax.Array) -> list[jax.Array]:
        left = jax.tree.unflatten(structure, scalars[: len(arrays)])
        right = jax.tree.unflatten(structure, scalars[len(arrays) :])
        return jax.tree.leaves(computation(left, right))

    scalars = [jax.ShapeDtypeStruct((), x.dtype) for x in arrays]
    closed = jax.make_jaxpr(merge)(*scalars, *scalars)
    returned: list[Any] = closed.out_avals
    if [(x.shape, x.dtype) for x in returned] != [((), x.dtype) for x in arrays]:
        raise ArgumentError(
            f"The computation returns {', '.join(x.str_short() for x in returned)}. It must return "
            f"one scalar for each operand, of its dtype: {', '.join(str(x.dtype) for x in arrays)}."
        )
    axes = tuple(sorted(dimensions))
    return _REDUCE(*arrays, *initials, like=like, axes=axes, merge=merge, computation=closed)


def reduce(
    operands: Any,
    init_values: Any,
    computation: Callable[[Any, Any], Any],
    dimensions: Sequence[int],
    out_sharding: Any = None,
) -> Any:
    """Reduce one array, or a pytree of them, by `computation`, as `jax.lax.reduce`.

    `computation` merges two pytrees of scalars, and must be associative and commutative. It is
    traced into the kernel. `init_values` are merged in exactly once.

    >>> def both(a, b):
    ...     return jnp.minimum(a[0], b[0]), a[1] ^ b[1]
    >>> x = jnp.array([6, 3, 12])
    >>> print(*jw.reduce((x, x), (99, 0), both, [0]))
    3 9
    """
    fixed = Fixed(computation), arguments.fixed_axis(tuple(dimensions)), Fixed(out_sharding)
    return _reduce(operands, init_values, *fixed)
