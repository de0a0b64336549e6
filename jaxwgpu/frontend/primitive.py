"""Make a named JAX primitive, with all its rules, from one function in `jax.numpy`.

Its operands all have one rank and broadcast together. Its `axes` are reduced, and stay in the
results with size 1, so one batching rule serves every primitive.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, Primitive
from jax.interpreters import ad, batching, xla

from jaxwgpu.frontend.bodies import OUR_BODIES
from jaxwgpu.frontend.caches import cached
from jaxwgpu.frontend.checkify import check_with
from jaxwgpu.frontend.derivatives import ArrayFunction, pull_back, push_forward
from jaxwgpu.frontend.fused import fused
from jaxwgpu.frontend.lowering import expand, lower_by
from jaxwgpu.frontend.options import Options, current_options
from jaxwgpu.frontend.rules.common import Aval
from jaxwgpu.frontend.runs_as import standard_promotion
from jaxwgpu.frontend.sharding.layouts import is_sharded, sharded_as, vary_along, varying_axes
from jaxwgpu.frontend.work import GpuWork


class Operation:
    """A primitive named `jaxwgpu_<name>`.

    Args:
        function: What it computes: an array, or a list of them. Translated, this is the kernel.
            It also gives the results' types, the XLA back end and, through JAX, each derivative.
        differentiated_as: A plainer form for derivatives, where `function` mends its rounding
            or uses a reducer whose derivative JAX cannot take.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        differentiated_as: Callable[..., Any] | None = None,
        is_linear: bool = False,
    ) -> None:
        self.name, self._function = name, function
        self._plain = differentiated_as or function
        self._primitive = primitive = Primitive(f"jaxwgpu_{name}")
        primitive.multiple_results = True
        primitive.def_impl(functools.partial(xla.apply_primitive, primitive))
        primitive.def_abstract_eval(self._abstract_eval)
        lower_by(primitive, self._expansion)
        ad.primitive_jvps[primitive] = self._jvp
        batching.fancy_primitive_batchers[primitive] = self._batch
        OUR_BODIES[primitive] = self._body
        check_with(primitive, lambda **_: None)
        if is_linear:
            ad.primitive_transposes[primitive] = self._transpose

    def __call__(self, *operands: jax.Array, like: Any, **keywords: Any) -> Any:
        """Bind the primitive, and give its results the structure and the types of `like`.

        Keywords that are arrays become operands, and those that are None are left out.
        """
        arrays = {name: value for name, value in keywords.items() if isinstance(value, jax.Array)}
        given = {name: value for name, value in keywords.items() if value is not None}
        params = {name: value for name, value in given.items() if name not in arrays}
        types, structure = jax.tree.flatten(like)
        if arrays:
            params["keywords"] = tuple(arrays)
        if any(wanted.weak_type for wanted in types):
            params["weak_types"] = tuple(wanted.weak_type for wanted in types)
        operands += tuple(arrays.values())
        rank = max(operand.ndim for operand in operands)
        ranked = [jax.lax.expand_dims(x, range(rank - x.ndim)) for x in operands]
        results = self._primitive.bind(*_vary_together(ranked), options=current_options(), **params)
        shaped = [x.reshape(wanted.shape) for x, wanted in zip(results, types, strict=True)]
        return jax.tree.unflatten(structure, map(sharded_as, shaped, types))

    def _abstract_eval(self, *avals: Aval, options: Options, **params: Any) -> list[Aval]:
        # JAX's answer carries the sharding and varying axes that `shard_map` checks.
        results: list[Aval] = jax.make_jaxpr(_flat(self._function, **params))(*avals).out_avals
        weak_types = params.get("weak_types", [False] * len(results))
        return [aval.update(weak_type=weak) for aval, weak in zip(results, weak_types, strict=True)]

    def _expansion(self, *operands: Any, options: Options, **params: Any) -> Any:
        types = [jax.typeof(x).update(weak_type=False) for x in operands]
        body = jax.make_jaxpr(_flat(self._function, **params))(*types)
        return expand(GpuWork(self.name, body, options), operands)

    def _body(self, avals: Sequence[Aval], *, options: Options, **params: Any) -> ClosedJaxpr:
        """The jaxpr of a call. It has no varying axes, as it may be wanted outside `shard_map`."""
        types = [
            jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding if is_sharded(x) else None)
            for x in avals
        ]
        return jax.make_jaxpr(_flat(self._function, **params))(*types)

    def _jvp(self, primals: Any, tangents: Any, *, options: Options, **params: Any) -> Any:
        results = self._primitive.bind(*primals, options=options, **params)
        function = _flat(self._plain, **params)
        return results, push_forward(function, primals, tangents, results, fused(options))

    def _transpose(self, cotangents: Any, *operands: Any, options: Options, **params: Any) -> Any:
        return pull_back(_flat(self._plain, **params), operands, cotangents, fused(options))

    def _batch(self, _: Any, operands: Any, dims: Any, **params: Any) -> Any:
        if all(dim is None for dim in dims):
            results = self._primitive.bind(*operands, **params)
            return results, [None] * len(results)
        # The batch stays where the largest operand has it, since moving it would copy that.
        pairs = list(zip(operands, dims, strict=True))
        _, at, size = max((x.size, dim, x.shape[dim]) for x, dim in pairs if dim is not None)
        aligned = [
            jnp.expand_dims(x, at) if dim is None else jnp.moveaxis(x, dim, at) for x, dim in pairs
        ]
        if "axes" in params:
            params["axes"] = tuple(axis + (axis >= at) for axis in params["axes"])
        results = self._primitive.bind(*aligned, **params)
        # A result that depends on no batched operand comes back once.
        shapes = [(*x.shape[:at], size, *x.shape[at + 1 :]) for x in results]
        return list(map(jnp.broadcast_to, results, shapes)), [at] * len(results)


@cached
def _flat(
    function: Callable[..., Any], keywords: Sequence[str] = (), weak_types: Any = (), **static: Any
) -> ArrayFunction:
    """`function` as a primitive sees it: from a flat list of operands to a list of results."""

    def call(*operands: Any) -> list[Any]:
        count = len(operands) - len(keywords)
        named = dict(zip(keywords, operands[count:], strict=True))
        with standard_promotion():
            return jax.tree.leaves(function(*operands[:count], **named, **static))

    return call


def _vary_together(operands: Sequence[jax.Array]) -> list[jax.Array]:
    """Under `shard_map`, mark each operand as varying wherever another does, as JAX's ops do.
    The transpose of that mark is the `psum` that a gradient needs."""
    anywhere = frozenset().union(*(varying_axes(jax.typeof(operand)) for operand in operands))
    return [vary_along(operand, anywhere) for operand in operands]
