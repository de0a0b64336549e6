"""Make a named JAX primitive, with all its rules, from two statements of what it computes.

Its operands all have one rank and broadcast together. Its `axes` are reduced, and stay in the
result with size 1, so one batching rule serves every primitive.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, xla

from jaxwgpu.frontend.arguments import Fixed
from jaxwgpu.frontend.fused import fused_cotangents, fused_tangents
from jaxwgpu.frontend.lowering import Aval, lower
from jaxwgpu.frontend.options import Options, current_options
from jaxwgpu.ir.tensors import Tensor


class Operation:
    """A primitive named `jaxwgpu_<name>`.

    Args:
        on_tensors: The kernel, as a function of tensors and the primitive's parameters.
        on_arrays: The same in `jax.numpy`. It gives the result's type, the XLA back end, and,
            differentiated by JAX and translated to WGSL, every derivative.
    """

    def __init__(
        self,
        name: str,
        on_tensors: Callable[..., Tensor],
        on_arrays: Callable[..., jax.Array],
        *,
        is_linear: bool = False,
    ) -> None:
        self.name, self.on_tensors, self.on_arrays = name, on_tensors, on_arrays
        self.primitive = primitive = Primitive(f"jaxwgpu_{name}")
        primitive.def_impl(functools.partial(xla.apply_primitive, primitive))
        primitive.def_abstract_eval(self._abstract_eval)
        mlir.register_lowering(primitive, self._lowering)
        ad.primitive_jvps[primitive] = self._jvp
        batching.primitive_batchers[primitive] = self._batch
        if is_linear:
            ad.primitive_transposes[primitive] = self._transpose

    def __call__(self, *operands: jax.Array, **keywords: Any) -> jax.Array:
        """Bind the primitive. Keywords that are arrays become operands, named by `keywords`."""
        arrays = {name: value for name, value in keywords.items() if isinstance(value, jax.Array)}
        params = {
            name: value.value if isinstance(value, Fixed) else value
            for name, value in keywords.items()
            if name not in arrays and value is not None
        }
        if arrays:
            params["keywords"] = tuple(arrays)
        operands += tuple(arrays.values())
        rank = max(operand.ndim for operand in operands)
        ranked = [jax.lax.expand_dims(x, range(rank - x.ndim)) for x in operands]
        return self.primitive.bind(*_vary_together(ranked), options=current_options(), **params)

    def _abstract_eval(self, *avals: Aval, options: Options, **params: Any) -> Aval:
        # JAX's own answer carries the sharding and varying axes that `shard_map` checks.
        return jax.make_jaxpr(_listed(self.on_arrays, params))(*avals).out_avals[0]

    def _lowering(self, ctx: Any, *operands: Any, options: Options, **params: Any) -> Any:
        on_tensors, on_arrays = _listed(self.on_tensors, params), _listed(self.on_arrays, params)
        return lower(ctx, operands, self.name, on_tensors, on_arrays, options)

    def _jvp(self, primals: Any, tangents: Any, *, options: Options, **params: Any) -> Any:
        result = self.primitive.bind(*primals, options=options, **params)
        on_arrays = _listed(self.on_arrays, params)
        return result, fused_tangents(on_arrays, primals, tangents, [result], options)[0]

    def _transpose(self, cotangent: Any, *operands: Any, options: Options, **params: Any) -> Any:
        return fused_cotangents(_listed(self.on_arrays, params), operands, [cotangent], options)

    def _batch(self, operands: Any, dims: Any, **params: Any) -> tuple[jax.Array, int]:
        # The batch stays where the largest operand has it, since moving it would copy that.
        pairs = list(zip(operands, dims, strict=True))
        _, at = max((operand.size, dim) for operand, dim in pairs if dim is not None)
        aligned = [
            jnp.expand_dims(operand, at) if dim is None else jnp.moveaxis(operand, dim, at)
            for operand, dim in pairs
        ]
        if "axes" in params:
            params["axes"] = tuple(axis + (axis >= at) for axis in params["axes"])
        return self.primitive.bind(*aligned, **params), at


def _listed(function: Callable[..., Any], params: dict[str, Any]) -> Callable[..., list[Any]]:
    """`function` as a primitive sees it: from a flat list of operands to a list of results."""
    static = dict(params)
    names = static.pop("keywords", ())

    def call(*operands: Any) -> list[Any]:
        count = len(operands) - len(names)
        named = dict(zip(names, operands[count:], strict=True))
        return [function(*operands[:count], **named, **static)]

    return call


def _vary_together(operands: Sequence[jax.Array]) -> list[jax.Array]:
    """Under `shard_map`, mark each operand as varying wherever another does, as JAX's ops do.
    The transpose of that mark is the `psum` that a gradient needs."""
    varying = [jax.typeof(operand).manual_axis_type.varying for operand in operands]
    anywhere = frozenset().union(*varying)
    return [
        jax.lax.pcast(operand, tuple(anywhere - own), to="varying") if anywhere - own else operand
        for operand, own in zip(operands, varying, strict=True)
    ]
