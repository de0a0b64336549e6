"""Use one of the compiler's reducers inside a function that is otherwise plain `jax.numpy`."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir

from jaxwgpu.frontend.derivatives import inline, push_forward
from jaxwgpu.ir.reducer import Reducer

Axes = tuple[int, ...]
Plain = Callable[..., Sequence[jax.Array]]

# It only ever stands in the body of an `Operation`, so it needs no batching rule.
reducer_p = Primitive("jaxwgpu_reducer")
reducer_p.multiple_results = True


def kept_shape(shape: Sequence[int], axes: Axes) -> list[int]:
    return [1 if dim in axes else size for dim, size in enumerate(shape)]


@contextmanager
def standard_promotion() -> Iterator[None]:
    """Allow all promotion in our formulas. The user's call has passed JAX's checks already."""
    with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
        yield


def runs_as(reducer: Reducer) -> Callable[[Plain], Plain]:
    """A decorator: kernels run `reducer` for the function, which XLA and derivatives still use.

    The function takes arrays of one rank and `axes=`, and returns a list in which those axes
    have size 1.
    """

    def decorate(plain: Plain) -> Plain:
        @functools.wraps(plain)
        def bind(*operands: jax.Array, axes: Axes) -> Sequence[jax.Array]:
            return reducer_p.bind(*operands, reducer=reducer, plain=plain, axes=axes)

        return bind

    return decorate


def _plain(*operands: Any, reducer: Reducer, plain: Plain, axes: Axes) -> list[jax.Array]:
    with standard_promotion():
        return list(plain(*operands, axes=axes))


def _abstract_eval(*avals: Any, **params: Any) -> list[Any]:
    return jax.make_jaxpr(functools.partial(_plain, **params))(*avals).out_avals


def _jvp(primals: Any, tangents: Any, **params: Any) -> Any:
    function = functools.partial(_plain, **params)
    results = function(*primals)
    return results, push_forward(function, primals, tangents, results, inline)


reducer_p.def_abstract_eval(_abstract_eval)
mlir.register_lowering(reducer_p, mlir.lower_fun(_plain, multiple_results=True))
ad.primitive_jvps[reducer_p] = _jvp
