"""`explain`: follow a function as lowering would, but compile and run nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import Tracer
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, jaxpr_as_fun, jaxprs_in_params
from jax.interpreters import partial_eval

from jaxwgpu.errors import ArgumentError, TooLargeError, UnsupportedError
from jaxwgpu.frontend.calls import (
    CONTROL_FLOW,
    OUR_BODIES,
    called_body,
    closed,
    holds_reduction,
    within,
)
from jaxwgpu.frontend.control import shard_map_as
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.fused import final_steps, fusing
from jaxwgpu.frontend.layouts import avals_in
from jaxwgpu.frontend.lowering import Translator, stage
from jaxwgpu.frontend.obstacles import obstacle, register_dtypes
from jaxwgpu.frontend.options import Options, current_options
from jaxwgpu.frontend.rule import dtype_of, shape_of
from jaxwgpu.frontend.sharded import has_shards, shard_by_shard
from jaxwgpu.frontend.widths import size_of
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.route import Router
from jaxwgpu.schedule.plan import Plan
from jaxwgpu.tools.explanation import Explanation, Leftover, Region, Run
from jaxwgpu.wgsl.emit import emit_kernels

_RESHAPES = ("reshape", "squeeze", "broadcast_in_dim")


def explain(fun: Callable[..., Any], /, *, wgsl: bool = False) -> Callable[..., Explanation]:
    """A function with the arguments of `fun` that says what would run where, and runs nothing.

    It shows each region with its kernels and tilings, the bytes that cross the bus, and what
    stays in XLA and why. A function that makes no use of jaxwgpu is shown as `fuse` would run it.
    An array may be given as a `jax.ShapeDtypeStruct`.

    Args:
        wgsl: Show each kernel's source too.

    >>> found = jw.explain(lambda x: jnp.exp(x @ x).sum(1))(jnp.ones((10, 10)))
    >>> found.callbacks, found.bytes_uploaded, found.bytes_downloaded
    (1, 400, 40)
    >>> print(str(found).splitlines()[-1].strip())
    dot_general: a matrix product
    """
    if not callable(fun):
        raise ArgumentError(
            f"jaxwgpu.explain takes a function, not {type(fun).__name__}. Write explain(f)(x)."
        )

    def explained(*args: Any, **keywords: Any) -> Explanation:
        leaves, structure = jax.tree.flatten((args, keywords))
        # Whatever is no array may be static, so it stays as it is.
        arrays = {k: x for k, x in enumerate(leaves) if hasattr(x, "shape") and not np.isscalar(x)}

        def flat(*values: Any) -> list[Any]:
            given = dict(enumerate(leaves)) | dict(zip(arrays, values, strict=True))
            args, keywords = jax.tree.unflatten(structure, given.values())
            return jax.tree.leaves(fun(*args, **keywords))

        options, name = current_options(), getattr(fun, "__name__", type(fun).__name__)
        traced = jax.make_jaxpr(flat)(*arrays.values())
        if options.backend == "wgpu" and not any(map(_holds_ours, traced.jaxpr.eqns)):
            traced = jax.make_jaxpr(lambda *x: fusing(options)(flat, x))(*arrays.values())
            name = f"fuse({name})"
        jaxpr, _ = partial_eval.dce_jaxpr(traced.jaxpr, [True] * len(traced.out_avals), True)
        survey = _Survey(options)
        inputs = zip(jaxpr.invars[len(jaxpr.invars) - len(arrays) :], arrays.values(), strict=True)
        where = "XLA" if options.backend == "xla" else "XLA, for lack of an adapter"
        if device := _device(options):
            survey.resident.update(var for var, x in inputs if _is_resident(x, device))
            where = device.adapter
        survey.visit(jaxpr, _Place())
        return Explanation(f"{name} on {where}", survey.regions, survey.leftovers, wgsl)

    return explained


def _holds_ours(eqn: JaxprEqn) -> bool:
    return any(inner.primitive in OUR_BODIES for inner in within(eqn))


def _count_devices(eqn: JaxprEqn) -> int:
    """Each device of a mesh makes its own callback, on a shard or on the whole array."""
    return max(aval.sharding.mesh.size for aval in avals_in([eqn]) if hasattr(aval, "sharding"))


def _device(options: Options) -> Device | None:
    try:
        return open_device(options.adapter) if options.backend == "wgpu" else None
    except UnsupportedError:
        return None


def _is_resident(x: Any, device: Device) -> bool:
    is_concrete = isinstance(x, jax.Array) and not isinstance(x, Tracer)
    if not is_concrete or not isinstance(x.dtype, np.dtype) or not x.size:
        return False
    is_on_host = [own.platform for own in x.devices()] == ["cpu"]
    return is_on_host and device.residents.find(as_bytes(np.asarray(x))) is not None


class _Place(NamedTuple):
    inside: str = ""
    repeats: int = 1


class _Survey:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.regions: list[Region] = []
        self.leftovers = Counter[Leftover]()
        self.resident: set[Atom] = set()

    def visit(self, jaxpr: Jaxpr, place: _Place) -> None:
        for eqn in jaxpr.eqns:
            name = eqn.primitive.name
            if eqn.primitive in OUR_BODIES:
                with eqn.ctx.manager:
                    self._visit_ours(eqn, place)
                continue
            if called_body(eqn) is None:
                self.leftovers[Leftover(self._reason(eqn), name)] += 1
            if name in _RESHAPES and size_of(eqn.invars[0]) == size_of(eqn.outvars[0]):
                self._pass_on(eqn.invars[:1], eqn.outvars)
            for body in jaxprs_in_params(eqn.params):
                if name in CONTROL_FLOW:
                    length = eqn.params.get("length", 1)
                    inside = f"{place.inside}, inside {name}" + f" ({length:,} steps)" * (
                        length != 1
                    )
                    self.visit(body, _Place(inside, place.repeats * length))
                elif name == "shard_map":
                    self._visit_shard_map(eqn, body, place)
                elif called_body(eqn) is not None or _holds_ours(eqn):
                    self._pass_on(eqn.invars, body.invars)
                    self.visit(body, place)

    def _visit_shard_map(self, eqn: JaxprEqn, body: Jaxpr, place: _Place) -> None:
        """Following a body traces parts of it again, which needs the mesh's axes to be bound."""

        def visiting(*shards: Any) -> Sequence[Any]:
            self.visit(body, place)
            return jaxpr_as_fun(closed(body))(*shards)

        with eqn.ctx.manager:
            jax.make_jaxpr(lambda *x: shard_map_as(eqn, x, visiting))(*(x.aval for x in eqn.invars))

    def _pass_on(self, operands: Sequence[Atom], names: Sequence[Atom]) -> None:
        """Some arrays get new names. A body that is called twice may have had these before."""
        pairs = zip(reversed(operands), reversed(names), strict=False)
        kept = [new for old, new in pairs if not self.resident.isdisjoint(variables([old]))]
        self.resident = self.resident - set(names) | set(kept)

    def _reason(self, eqn: JaxprEqn) -> str:
        if self._options.backend == "xla":
            return 'the backend is "xla"'
        if reason := obstacle(eqn, self._options):
            return reason
        try:
            open_device(self._options.adapter).require_dtypes(register_dtypes(eqn))
        except UnsupportedError as cause:
            return str(cause)
        return "outside `fuse`" if holds_reduction(eqn) else "no region gains from it"

    def _visit_ours(self, eqn: JaxprEqn, place: _Place) -> None:
        body, options = called_body(eqn), eqn.params["options"]
        name = eqn.primitive.name.removeprefix("jaxwgpu_").replace("fused", "a derivative")
        assert body is not None
        self._pass_on(eqn.invars, body.jaxpr.invars)
        if (devices := _count_devices(eqn)) > 1:
            place = _Place(f"{place.inside}, on each of {devices} devices", place.repeats * devices)
        try:
            if options.backend == "xla":
                raise UnsupportedError('the backend is "xla"')
            if not eqn.params.get("is_region"):
                return self._add_callbacks(name, body, options, place, is_region=False)
            flat, steps = final_steps(body, options)
            self._pass_on(eqn.invars, flat.jaxpr.invars)
            for step in steps:
                if step.is_region:
                    name = f"{len(step.body.jaxpr.eqns):,} equation" + "s" * bool(
                        step.body.eqns[1:]
                    )
                    self._add_callbacks(name, step.body, options, place, is_region=True)
                else:
                    self.visit(step.body.jaxpr, place)
        except UnsupportedError as cause:
            self.leftovers[Leftover(str(cause), eqn.primitive.name)] += 1

    def _add_callbacks(
        self, name: str, body: ClosedJaxpr, options: Options, place: _Place, *, is_region: bool
    ) -> None:
        def record(part: ClosedJaxpr, translator: Translator) -> ArrayFunction:
            self._add_region(name, part, translator, options, place)
            return jaxpr_as_fun(part)

        function = shard_by_shard(body, record, is_region=is_region)
        if has_shards(body):  # Only tracing shows what each device does.
            jax.make_jaxpr(function)(*body.in_avals)

    def _add_region(
        self, name: str, body: ClosedJaxpr, translator: Translator, options: Options, place: _Place
    ) -> None:
        computation, _ = stage(body, translator)
        if not computation.outputs:
            return
        device, invars = open_device(options.adapter), body.jaxpr.invars
        resident = frozenset(k for k, var in enumerate(invars) if var in self.resident)
        region = Region(name + place.inside, place.repeats)
        region.results += [_type(x.shape, dtype) for x, dtype in computation.outputs]
        try:
            router = Router("It", computation, device, options.memory_limit)
        except TooLargeError as cause:
            region.refusal = str(cause)
        else:
            inputs = router.program.inputs
            types = (_type(shape_of(invars[k]), dtype_of(invars[k])) for k in inputs)
            region.operands += [
                t + " on the GPU" * (k in resident) for t, k in zip(types, inputs, strict=True)
            ]
            resident &= set(inputs)
            route = router.choose(resident)
            region.bytes_uploaded, region.bytes_downloaded = route.traffic(resident)
            for plan, count in [(route, 1)] if isinstance(route, Plan) else route.plans:
                region.runs.append(Run(plan, emit_kernels(plan, device.limits), count))
        self.regions.append(region)


def _type(shape: Sequence[int], dtype: np.dtype) -> str:
    return f"{dtype}[{','.join(map(str, shape))}]"
