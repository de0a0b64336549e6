"""Follow a jaxpr as lowering would, and note its regions and what stays in XLA."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, jaxpr_as_fun, jaxprs_in_params

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.frontend.bodies import (
    CONTROL_FLOW,
    OUR_BODIES,
    called_body,
    closed,
    holds_reduction,
    within,
)
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.fused import fusing
from jaxwgpu.frontend.lowering import Translator, to_computation
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.control import shard_map_as
from jaxwgpu.frontend.regions.lowering import final_steps
from jaxwgpu.frontend.regions.obstacles import obstacle, register_dtypes
from jaxwgpu.frontend.regions.wide import size_of
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.sharding.lowering import has_shards, shard_by_shard
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.route import Router
from jaxwgpu.tools.display.text import array_type, counted
from jaxwgpu.tools.explanation import Leftover, Region, Run
from jaxwgpu.wgsl.emit import emit_kernels

_RESHAPES = ("reshape", "squeeze", "broadcast_in_dim")


def holds_ours(eqn: JaxprEqn) -> bool:
    return any(inner.primitive in OUR_BODIES for inner in within(eqn))


def _count_devices(eqn: JaxprEqn) -> int:
    """Each device of a mesh makes its own callback, on a shard or on the whole array."""
    return max(aval.sharding.mesh.size for aval in avals_within([eqn]) if hasattr(aval, "sharding"))


class Place(NamedTuple):
    """The loops and meshes around an equation, and how many times they run it."""

    inside: str = ""
    repeats: int = 1


class Survey:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.regions: list[Region] = []
        self.leftovers = Counter[Leftover]()
        self.resident: set[Atom] = set()

    def visit(self, jaxpr: Jaxpr, place: Place) -> None:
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
                    steps = "" if length == 1 else f" ({length:,} steps)"
                    inside = f"{place.inside}, inside {name}{steps}"
                    self.visit(body, Place(inside, place.repeats * length))
                elif name == "shard_map":
                    self._visit_shard_map(eqn, body, place)
                elif called_body(eqn) is not None or holds_ours(eqn):
                    self._pass_on(eqn.invars, body.invars)
                    self.visit(body, place)

    def _visit_shard_map(self, eqn: JaxprEqn, body: Jaxpr, place: Place) -> None:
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

    def _visit_ours(self, eqn: JaxprEqn, place: Place) -> None:
        body, options = called_body(eqn), eqn.params["options"]
        name = eqn.primitive.name.removeprefix("jaxwgpu_").replace("fused", "a derivative")
        assert body is not None
        self._pass_on(eqn.invars, body.jaxpr.invars)
        if (devices := _count_devices(eqn)) > 1:
            place = Place(f"{place.inside}, on each of {devices} devices", place.repeats * devices)
        try:
            if options.backend == "xla":
                raise UnsupportedError('the backend is "xla"')
            if not eqn.params.get("is_region"):
                return self._add_callbacks(name, body, options, place, is_region=False)
            flat, steps = final_steps(body, options, fusing(options))
            self._pass_on(eqn.invars, flat.jaxpr.invars)
            for step in steps:
                if step.is_region:
                    name = counted(len(step.body.jaxpr.eqns), "equation")
                    self._add_callbacks(name, step.body, options, place, is_region=True)
                else:
                    self.visit(step.body.jaxpr, place)
        except UnsupportedError as cause:
            self.leftovers[Leftover(str(cause), eqn.primitive.name)] += 1

    def _add_callbacks(
        self, name: str, body: ClosedJaxpr, options: Options, place: Place, *, is_region: bool
    ) -> None:
        def record(part: ClosedJaxpr, translator: Translator) -> ArrayFunction:
            self._add_region(name, part, translator, options, place)
            return jaxpr_as_fun(part)

        function = shard_by_shard(body, record, options, is_region=is_region)
        if has_shards(body):  # Only tracing shows what each device does.
            jax.make_jaxpr(function)(*body.in_avals)

    def _add_region(
        self, name: str, body: ClosedJaxpr, translator: Translator, options: Options, place: Place
    ) -> None:
        computation, _ = to_computation(body, translator)
        if not computation.outputs:
            return
        device, invars = open_device(options.adapter), body.jaxpr.invars
        resident = frozenset(k for k, var in enumerate(invars) if var in self.resident)
        region = Region(name + place.inside, place.repeats)
        region.results += [array_type(x.shape, dtype) for x, dtype in computation.outputs]
        try:
            router = Router("It", computation, device, options.memory_limit)
        except TooLargeError as cause:
            region.refusal = str(cause)
        else:
            inputs = router.program.inputs
            types = (array_type(shape_of(invars[k]), dtype_of(invars[k])) for k in inputs)
            region.operands += [
                t + " on the GPU" * (k in resident) for t, k in zip(types, inputs, strict=True)
            ]
            resident &= set(inputs)
            route = router.choose(resident)
            region.bytes_uploaded, region.bytes_downloaded = route.traffic(resident)
            for plan, count in [(route, 1)] if isinstance(route, Plan) else route.plans:
                region.runs.append(Run(plan, emit_kernels(plan, device.limits), count))
        self.regions.append(region)
