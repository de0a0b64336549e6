"""`explain`: trace a function and follow it as XLA would, but compile and run nothing."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import Tracer
from jax.extend.core import Jaxpr, JaxprEqn, jaxpr_as_fun, jaxprs_in_params
from jax.interpreters import partial_eval

from jaxwgpu.errors import ArgumentError, TooLargeError, UnsupportedError
from jaxwgpu.frontend.bodies import CONTROL_FLOW, called_body, closed, holds_reduction, within
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.fused import fusing
from jaxwgpu.frontend.lowering import (
    EXPANSIONS,
    REGION,
    XLA_BACKEND,
    callback_p,
    fallback_p,
    lacking_dtype,
    large_table,
    to_computation,
)
from jaxwgpu.frontend.options import Options, current_options
from jaxwgpu.frontend.regions.control import shard_map_as
from jaxwgpu.frontend.regions.find import obstacle
from jaxwgpu.frontend.regions.wide import size_of
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.tickets import ticket_p, ticketed_p, tickets_of
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime.call import lent_inputs
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.planner import Planner
from jaxwgpu.tools.display.text import array_type, counted
from jaxwgpu.tools.explanation import Explanation, Leftover, Region, Run
from jaxwgpu.wgsl.emit import emit_kernels

_RESHAPES = ("reshape", "squeeze", "broadcast_in_dim")


def explain(fun: Callable[..., Any], /, *, wgsl: bool = False) -> Callable[..., Explanation]:
    """A function with the arguments of `fun` that says what would run where, and runs nothing.

    It shows each region with its kernels and tilings, the bytes that cross the bus, and what
    stays in XLA and why. A function that makes no use of jaxwgpu is shown as `fuse` would run it.
    An array may be given as a `jax.ShapeDtypeStruct`. The result prints as text, and a notebook
    draws it as a diagram.

    Args:
        wgsl: Show each kernel's source too.

    >>> found = jw.explain(lambda x: jnp.exp(jnp.linalg.inv(x) @ x).sum(1))(jnp.eye(10))
    >>> found.callbacks, found.bytes_uploaded, found.bytes_downloaded
    (1, 800, 40)
    >>> print(str(found).splitlines()[-1].strip())
    cumsum: a sort or cumulative operation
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
        walker = _Walker(options)
        inputs = zip(jaxpr.invars[len(jaxpr.invars) - len(arrays) :], arrays.values(), strict=True)
        where = "XLA" if options.backend == "xla" else "XLA, for lack of an adapter"
        if device := _device(options):
            walker.resident.update(var for var, x in inputs if _is_resident(x, device))
            where = device.adapter
        walker.visit(jaxpr, _Scope())
        return Explanation(str(name), str(where), walker.regions, walker.leftovers, wgsl)

    return explained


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


def _holds_ours(eqn: JaxprEqn) -> bool:
    return any(own.primitive in (*EXPANSIONS, callback_p, fallback_p) for own in within(eqn))


def _bodies_that_run(eqn: JaxprEqn) -> Iterable[Jaxpr]:
    if (body := called_body(eqn)) is not None:
        return [body.jaxpr]
    return jaxprs_in_params(eqn.params) if _holds_ours(eqn) else []


def _count_devices(eqn: JaxprEqn) -> int:
    """Each device of a mesh makes its own callback, on a shard or on the whole array."""
    return max(aval.sharding.mesh.size for aval in avals_within([eqn]) if hasattr(aval, "sharding"))


class _Scope(NamedTuple):
    """The loops and meshes around an equation, and how many times they run it."""

    inside: str = ""
    repeats: int = 1
    devices: int = 0
    """Those that run the equation of ours that this came from, if there is one."""

    def nested(self, where: str, times: int) -> "_Scope":
        return self._replace(inside=f"{self.inside}, {where}", repeats=self.repeats * times)


class _Walker:
    """Notes each callback of a jaxpr, and what stays in XLA."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.regions: list[Region] = []
        self.leftovers = Counter[Leftover]()
        self.resident: set[Atom] = set()

    def visit(self, jaxpr: Jaxpr, scope: _Scope) -> None:
        for eqn in jaxpr.eqns:
            if eqn.primitive in EXPANSIONS:
                self._visit_expansion(eqn, scope)
            elif eqn.primitive is fallback_p:
                self.leftovers[Leftover(eqn.params["cause"], eqn.params["name"])] += 1
            elif eqn.primitive is callback_p:
                try:
                    self._visit_callback(eqn, scope)
                except UnsupportedError as cause:
                    self.leftovers[Leftover(str(cause), eqn.params["name"])] += 1
            elif eqn.primitive not in (ticket_p, ticketed_p):
                self._visit_xla(eqn, scope)

    def _visit_expansion(self, eqn: JaxprEqn, scope: _Scope) -> None:
        expansion = functools.partial(EXPANSIONS[eqn.primitive], **eqn.params)
        with eqn.ctx.manager:
            jaxpr = jax.make_jaxpr(expansion)(*(atom.aval for atom in eqn.invars)).jaxpr
        self._pass_on(eqn.invars, jaxpr.invars)
        self.visit(jaxpr, scope._replace(devices=max(scope.devices, _count_devices(eqn))))

    def _visit_xla(self, eqn: JaxprEqn, scope: _Scope) -> None:
        name = eqn.primitive.name
        if name in CONTROL_FLOW or called_body(eqn) is None:
            self.leftovers[Leftover(self._reason(eqn, scope), name)] += 1
        if name in _RESHAPES and size_of(eqn.invars[0]) == size_of(eqn.outvars[0]):
            self._pass_on(eqn.invars[:1], eqn.outvars)
        if name in CONTROL_FLOW:
            length = eqn.params.get("length", 1)
            steps = "" if length == 1 else f" ({length:,} steps)"
            for body in jaxprs_in_params(eqn.params):
                self.visit(body, scope.nested(f"inside {name}{steps}", length))
        elif name == "shard_map":
            self._visit_shard_map(eqn, eqn.params["jaxpr"], scope)
        else:
            for body in _bodies_that_run(eqn):
                self._pass_on(eqn.invars, body.invars)
                self.visit(body, scope)

    def _visit_shard_map(self, eqn: JaxprEqn, body: Jaxpr, scope: _Scope) -> None:
        """Following a body traces parts of it again, which needs the mesh's axes to be bound."""

        def visiting(*shards: Any) -> Sequence[Any]:
            self.visit(body, scope)
            return jaxpr_as_fun(closed(body))(*shards)

        with eqn.ctx.manager:
            jax.make_jaxpr(lambda *x: shard_map_as(eqn, x, visiting))(*(x.aval for x in eqn.invars))

    def _pass_on(self, operands: Sequence[Atom], names: Sequence[Atom]) -> None:
        """Some arrays get new names. A body that is called twice may have had these before."""
        pairs = zip(reversed(operands), reversed(names), strict=False)
        kept = [new for old, new in pairs if not self.resident.isdisjoint(variables([old]))]
        self.resident = self.resident - set(names) | set(kept)

    def _reason(self, eqn: JaxprEqn, scope: _Scope) -> str:
        if self._options.backend == "xla":
            return XLA_BACKEND
        for find in (obstacle, lacking_dtype, large_table):
            if reason := find(eqn, self._options):
                return reason
        is_outside = holds_reduction(eqn) and not scope.devices
        return "outside `fuse`" if is_outside else "no region gains from it"

    def _visit_callback(self, eqn: JaxprEqn, scope: _Scope) -> None:
        name, body, options = (eqn.params[key] for key in ("name", "body", "options"))
        computation, _ = to_computation(body, eqn.params["translator"])
        if not computation.outputs:
            return
        if scope.devices > 1:
            scope = scope.nested(f"on each of {scope.devices} devices", scope.devices)
        title = counted(len(body.jaxpr.eqns), "equation") if name == REGION else name
        device, invars = open_device(options.adapter), body.jaxpr.invars
        self._pass_on(eqn.invars, invars)
        resident = frozenset(k for k, var in enumerate(invars) if var in self.resident)
        region = Region(title + scope.inside, scope.repeats)
        region.results += [array_type(x.shape, dtype) for x, dtype in computation.outputs]
        try:
            planner = Planner("It", computation, device, options.memory_limit)
        except TooLargeError as cause:
            region.refusal = str(cause)
        else:
            inputs = planner.program.inputs
            types = (array_type(shape_of(invars[k]), dtype_of(invars[k])) for k in inputs)
            region.operands += [
                t + " on the GPU" * (k in resident) for t, k in zip(types, inputs, strict=True)
            ]
            resident &= set(inputs)
            lent = lent_inputs(planner.program, tickets_of(body.jaxpr), options.memory_limit)
            region.bytes_shared = sum(computation.inputs[k].nbytes for k in lent.keys() - resident)
            resident |= set(lent)
            chosen = planner.choose(resident)
            region.bytes_uploaded, region.bytes_downloaded = chosen.traffic(resident)
            for plan, count in [(chosen, 1)] if isinstance(chosen, Plan) else chosen.plans:
                region.runs.append(Run(plan, emit_kernels(plan, device.limits), count))
        self.regions.append(region)
