"""Follow a jaxpr as XLA would, through the same expansions, but compile and run nothing."""

import contextlib
import enum
import functools
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
from jax import jit
from jax.extend import source_info_util
from jax.extend.core import (
    ClosedJaxpr,
    Jaxpr,
    JaxprEqn,
    Literal,
    Var,
    jaxpr_as_fun,
    jaxprs_in_params,
)

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.frontend.array import GpuArray, key_data_or_self
from jaxwgpu.frontend.bodies import CONTROL_FLOW, called_body, closed, starts_region, within
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.direct.dispatch import direct_p
from jaxwgpu.frontend.direct.routing import Router, returned_at_once, routed_p
from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.fused import choice_for, fused_p
from jaxwgpu.frontend.lowering import EXPANSIONS, XLA_BACKEND, callback_p, fallback_p
from jaxwgpu.frontend.offload.choice import ALWAYS, NAMED, NO_FALLBACK, Choice
from jaxwgpu.frontend.offload.lowered import Residency
from jaxwgpu.frontend.offload.machine import (
    call_seconds,
    fetch_seconds,
    plan_seconds,
    upload_seconds,
)
from jaxwgpu.frontend.offload.speeds import Host, cpu_speeds, gpu_speeds
from jaxwgpu.frontend.offload.xla import (
    every_stored,
    peak_bytes,
    stored,
    work_of,
    xla_bytes,
    xla_seconds,
)
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.put import is_resident
from jaxwgpu.frontend.regions.control import bodies_of, shard_map_as
from jaxwgpu.frontend.regions.policy import Policy
from jaxwgpu.frontend.regions.support import Support
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import Atom, nbytes_of, shape_of, size_of
from jaxwgpu.frontend.rules.xla_work import Cpu, Work
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.tickets import ticket_p, ticketed_p, tickets_of
from jaxwgpu.frontend.work import REGION, GpuWork
from jaxwgpu.functions.fuse import FUSE_SCOPE
from jaxwgpu.runtime.call import lent_inputs
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.planner import Planner
from jaxwgpu.runtime.transfer import bus_seconds
from jaxwgpu.schedule.chunk import pieces_of, waves_of
from jaxwgpu.schedule.target import Speeds
from jaxwgpu.tools.display.text import array_type, counted, format_seconds
from jaxwgpu.tools.explanation import Region, Run, Stored, Verdict
from jaxwgpu.wgsl.emit import emit_kernels

_RESHAPES = ("reshape", "squeeze", "broadcast_in_dim", ticketed_p.name)
_TO_LET_FUSE_CHOOSE = {
    NAMED: "Write it in `jax.numpy`, and `fuse` will choose.",
    ALWAYS: 'With offload="auto", `fuse` will choose.',
    NO_FALLBACK: 'With fallback="warn", `fuse` will choose.',
}

# An equation's line is then the user's, and none of ours.
for _folder in ("frontend", "functions"):
    source_info_util.register_exclusion(str(Path(__file__).parent.with_name(_folder)))


def holds_ours(eqn: JaxprEqn) -> bool:
    ours = *EXPANSIONS, callback_p, fallback_p, direct_p
    return any(inner.primitive in ours for inner in within(eqn))


def _bodies_that_run(eqn: JaxprEqn) -> Iterable[ClosedJaxpr]:
    if (body := called_body(eqn)) is not None:
        return [body]
    return map(closed, jaxprs_in_params(eqn.params)) if holds_ours(eqn) else []


def _jit_copies_constants() -> bool:
    """Whether this release of JAX copies what a function closes over, rather than passing it."""
    with jax.ensure_compile_time_eval():
        constant = jax.numpy.zeros(2**10)
    return "%arg0" not in jit(lambda: constant * 2).lower().as_text()


def _count_devices(eqn: JaxprEqn) -> int:
    """The devices that each make the callback, on a shard or on the whole array."""
    return max(aval.sharding.mesh.size for aval in avals_within([eqn]) if hasattr(aval, "sharding"))


def _type_of(atom: Atom) -> str:
    aval: Any = atom.aval
    return array_type(aval.shape, aval.dtype)


def _store(eqn: JaxprEqn, arrays: Iterable[Var]) -> Stored:
    """The largest of the arrays that an equation stores, with the user's line of source."""
    line = os.path.basename(source_info_util.summarize(eqn.source_info).partition(" (")[0])
    line = ":".join(line.split(":")[:2])
    if (largest := max(arrays, key=nbytes_of, default=None)) is None or not nbytes_of(largest):
        return Stored(0, "", eqn.primitive.name, line)
    return Stored(nbytes_of(largest), _type_of(largest), eqn.primitive.name, line)


class _Kind(enum.Enum):
    ARGUMENT = enum.auto()
    PUT = enum.auto()
    CONSTANT = enum.auto()
    """What a directly called function closes over, and has yet to upload."""
    NAMED_FUNCTION = enum.auto()
    """The result of one under `jit` and outside `fuse`, perhaps with arithmetic since."""


@dataclass(eq=False)
class _Result:
    """An array that a direct call left on the GPU."""

    unfetched_bytes: int
    region: Region | None = None


_Origin = _Kind | _Result | int
"""Where an array comes from. A ticket has a number."""


class _Scope(NamedTuple):
    """The loops and meshes around an equation, and how many times they run it."""

    inside: str = ""
    repeats: int = 1
    devices: int = 0
    """The devices that run the equation of ours that this came from, if there is one."""
    is_fused: bool = False
    verdict: Verdict | None = None

    def nested(self, where: str, times: int) -> "_Scope":
        return self._replace(inside=f"{self.inside}, {where}", repeats=self.repeats * times)


class Explainer:
    """Notes each region, and what stays in XLA. Each visit returns the host's peak of bytes."""

    def __init__(self, options: Options) -> None:
        self._options, self._support = options, Support(Policy(options))
        self._origins: dict[Atom, _Origin] = {}
        self._tickets, self._lent = itertools.count(1), set[_Origin | None]()
        self.regions: list[Region] = []
        self.bytes_fetched = 0
        """What XLA reads of the arguments that are only on the GPU."""
        self.leftovers = defaultdict[str, list[Stored]](list)
        self._between = Counter[Work]()
        self.device: Device | None = None
        with contextlib.suppress(UnsupportedError):
            self.device = open_device(options.adapter) if options.backend == "wgpu" else None

    def walk(self, jaxpr: Jaxpr, arguments: Sequence[Any]) -> int:
        for var, x in zip([*jaxpr.constvars, *jaxpr.invars][::-1], arguments[::-1], strict=False):
            self._origins[var] = self._origin_of_array(x)
        return self._visit(jaxpr, _Scope())

    def seconds_between_regions(self) -> float:
        """About how long XLA takes over the equations that are in no region."""
        cpu = Cpu(Host.current().cores, cpu_speeds() if self.regions else None)
        return sum(count * work.seconds(cpu) for work, count in self._between.items())

    def _origin_of_array(self, x: Any) -> _Origin:
        if not (self.device and is_resident(x := key_data_or_self(x), self.device)):
            return _Kind.ARGUMENT
        if isinstance(x, GpuArray) and not x._info.is_put:
            return _Result(x.nbytes * (x._resident.host is None))
        return _Kind.PUT

    def _origin(self, atom: Atom) -> _Origin | None:
        if isinstance(atom, Literal):
            return self._origin_of_array(atom.val) if shape_of(atom) else None
        return self._origins.get(atom)

    def _positions(self, eqn: JaxprEqn, origin: _Origin) -> frozenset[int]:
        return frozenset(k for k, atom in enumerate(eqn.invars) if self._origin(atom) is origin)

    def _results_among(self, eqn: JaxprEqn) -> frozenset[int]:
        origins = enumerate(map(self._origin, eqn.invars))
        return frozenset(k for k, origin in origins if isinstance(origin, _Result))

    def _on_gpu(self, eqn: JaxprEqn) -> frozenset[int]:
        return self._positions(eqn, _Kind.PUT) | self._results_among(eqn)

    def _fetch(self, atoms: Iterable[Atom]) -> None:
        """Count the download of those that are only on the GPU, with the region that made each."""
        for result in map(self._origin, atoms):
            if isinstance(result, _Result):
                nbytes, result.unfetched_bytes = result.unfetched_bytes, 0
                if result.region:
                    result.region.bytes_downloaded += nbytes
                else:
                    self.bytes_fetched += nbytes

    def _pass_on(self, operands: Sequence[Atom], names: Sequence[Atom]) -> None:
        """Give new names the origins of `operands`. A body called twice reuses its names."""
        origins = list(map(self._origin, reversed(operands)))
        for name in names:
            self._origins.pop(name, None)
        pairs = zip(reversed(names), origins, strict=False)
        self._origins.update((name, origin) for name, origin in pairs if origin)

    def _visit(self, jaxpr: Jaxpr, scope: _Scope) -> int:
        kept, inner = stored(jaxpr), {}
        for eqn in jaxpr.eqns:
            is_fused = scope.is_fused or FUSE_SCOPE in str(eqn.source_info.name_stack)
            arrays = [var for var in variables([*eqn.outvars, *eqn.invars]) if var in kept]
            inner[eqn] = self._visit_equation(eqn, arrays, scope._replace(is_fused=is_fused))
        return peak_bytes(jaxpr, inner.__getitem__)

    def _visit_equation(self, eqn: JaxprEqn, arrays: Sequence[Var], scope: _Scope) -> int:
        if eqn.primitive is direct_p:
            return self._visit_direct(eqn, eqn.params["router"](), scope)
        if eqn.primitive is routed_p:
            return self._visit_region(eqn, eqn.params["choice"], eqn.params["where"], scope)
        if not (eqn.primitive is callback_p and eqn.params["work"].keeps_results):
            self._fetch(eqn.invars)
        if eqn.primitive in EXPANSIONS:
            return self._visit_ours(eqn, scope)
        if eqn.primitive is fallback_p:
            return self._leave(eqn, *(eqn.params[key] for key in ("name", "body", "cause")))
        if eqn.primitive is callback_p:
            work = eqn.params["work"]
            try:
                self._visit_callback(eqn, work, scope)
            except UnsupportedError as cause:
                return self._leave(eqn, work.name, work.body, str(cause))
            return 0
        if eqn.primitive is ticket_p:
            self._origins.update(zip(eqn.outvars, self._tickets, strict=False))
            return 0
        name = eqn.primitive.name
        if eqn.primitive is not ticketed_p and (name in CONTROL_FLOW or called_body(eqn) is None):
            self.leftovers[self._reason(eqn, scope)].append(_store(eqn, arrays))
            if name not in CONTROL_FLOW and not rule_of(eqn).only_moves:
                self._between[work_of(eqn)] += scope.repeats
        peak = self._visit_bodies(eqn, scope)
        if name in _RESHAPES and size_of(eqn.invars[0]) == size_of(eqn.outvars[0]):
            self._pass_on(eqn.invars[:1], eqn.outvars)
        elif self._positions(eqn, _Kind.NAMED_FUNCTION) and not self._support.obstacle(eqn):
            self._origins.update(dict.fromkeys(eqn.outvars, _Kind.NAMED_FUNCTION))
        return peak

    def _leave(self, eqn: JaxprEqn, name: str, body: ClosedJaxpr, cause: str) -> int:
        """Note that a body of ours falls back to XLA."""
        store = _store(eqn, (var for _, var in every_stored(body.jaxpr)))
        self.leftovers[cause].append(store._replace(primitive=name))
        return xla_bytes(body.jaxpr)

    def _visit_direct(self, eqn: JaxprEqn, router: Router, scope: _Scope) -> int:
        routed = None
        with contextlib.suppress(UnsupportedError):  # There is no adapter.
            routed = router.route(self._on_gpu(eqn), self._results_among(eqn))
        body = routed.jaxpr if routed else router.jaxpr
        self._pass_on(eqn.invars, body.jaxpr.invars)
        if routed and router.can_keep(body.consts):
            for var, x in zip(body.jaxpr.constvars, body.consts, strict=True):
                origin = _Kind.PUT if id(x) in router.kept else self._origin_of_array(x)
                self._origins[var] = _Kind.CONSTANT if origin is _Kind.ARGUMENT else origin
        peak = self._visit(body.jaxpr, scope._replace(is_fused=type(router) is Router))
        self._fetch(body.jaxpr.outvars[k] for k in (returned_at_once(routed) if routed else ()))
        self._pass_on(body.jaxpr.outvars, eqn.outvars)
        return peak

    def _visit_ours(self, eqn: JaxprEqn, scope: _Scope) -> int:
        scope = scope._replace(devices=max(scope.devices, _count_devices(eqn)))
        with eqn.ctx.manager:
            choice = choice_for(**eqn.params) if eqn.primitive is fused_p and self.device else None
        if choice:
            where = Residency(self._on_gpu(eqn) & choice.may_be_put)
            return self._visit_region(eqn, choice, where, scope)
        expansion = functools.partial(EXPANSIONS[eqn.primitive], **eqn.params)
        peak = self._visit_expansion(eqn, expansion, scope)
        if not scope.is_fused:
            self._origins.update(dict.fromkeys(eqn.outvars, _Kind.NAMED_FUNCTION))
        return peak

    def _visit_region(self, eqn: JaxprEqn, choice: Choice, where: Residency, scope: _Scope) -> int:
        with eqn.ctx.manager:
            verdict = Verdict(choice.reason(where), *choice.seconds(where))
            scope = scope._replace(verdict=verdict, is_fused=True)
            if (route := choice.route(where)) is choice.xla:
                return self._note_in_xla(eqn, scope, choice, where)
        return self._visit_expansion(eqn, route.run, scope)

    def _visit_expansion(self, eqn: JaxprEqn, expansion: ArrayFunction, scope: _Scope) -> int:
        with eqn.ctx.manager:
            jaxpr = jax.make_jaxpr(expansion)(*(atom.aval for atom in eqn.invars)).jaxpr
        self._pass_on(eqn.invars, jaxpr.invars)
        peak = self._visit(jaxpr, scope)
        if eqn.primitive is routed_p:
            self._pass_on(jaxpr.outvars, eqn.outvars)
        return peak

    def _note_in_xla(self, eqn: JaxprEqn, scope: _Scope, choice: Choice, where: Residency) -> int:
        self._fetch(eqn.invars)
        body = eqn.params["body"].jaxpr
        region = Region(
            counted(len(body.eqns), "equation") + scope.inside, scope.repeats, scope.verdict
        )
        stores = (_store(maker, [var]) for maker, var in every_stored(body))
        region.in_xla = max(stores, default=_store(eqn, []))
        arguments = self._positions(eqn, _Kind.ARGUMENT) & choice.may_be_put
        could_be_put = where._replace(on_gpu=arguments.union(where.on_gpu))
        if choice.route(could_be_put) is not choice.xla:
            region.advice = (
                "`put` the arguments that are used again. It would then run on the GPU, in about "
                f"{format_seconds(choice.seconds(could_be_put)[1])}."
            )
        self.regions.append(region)
        return xla_bytes(body)

    def _visit_bodies(self, eqn: JaxprEqn, scope: _Scope) -> int:
        name, peaks = eqn.primitive.name, [0]
        if name == "shard_map":
            return self._visit_shard_map(eqn, eqn.params["jaxpr"], scope)
        if name in CONTROL_FLOW:
            length = eqn.params.get("length", 1)
            steps = "" if length == 1 else f" ({length:,} steps)"
            others = ((closed(body), range(0)) for body in jaxprs_in_params(eqn.params))
            for body, fixed in bodies_of(eqn) or others:
                self._pass_on([eqn.invars[k] for k in fixed], body.jaxpr.invars[: len(fixed)])
                peaks.append(self._visit(body.jaxpr, scope.nested(f"inside {name}{steps}", length)))
            return max(peaks)
        for called in _bodies_that_run(eqn):
            body = called.jaxpr
            if called.consts and not _jit_copies_constants():
                self._origins.update(
                    zip(body.constvars, map(self._origin_of_array, called.consts), strict=True)
                )
            self._pass_on(eqn.invars, body.invars)
            peaks.append(self._visit(body, scope))
            self._pass_on(body.outvars, eqn.outvars)
        return max(peaks)

    def _visit_shard_map(self, eqn: JaxprEqn, body: Jaxpr, scope: _Scope) -> int:
        """Visit the body with the mesh's axes bound, since a visit traces parts of it again."""
        peaks = []

        def visiting(*shards: Any) -> Sequence[Any]:
            peaks.append(self._visit(body, scope))
            return jaxpr_as_fun(closed(body))(*shards)

        with eqn.ctx.manager:
            jax.make_jaxpr(lambda *x: shard_map_as(eqn, x, visiting))(*(x.aval for x in eqn.invars))
        return max(peaks)

    def _reason(self, eqn: JaxprEqn, scope: _Scope) -> str:
        if self._options.backend == "xla":
            return XLA_BACKEND
        support = self._support
        if (
            reason := support.obstacle(eqn)
            or support.lacking_dtype(eqn)
            or support.large_table(eqn)
        ):
            return reason
        is_outside = starts_region(eqn) and not (scope.is_fused or scope.devices)
        return "outside `fuse`" if is_outside else "no region gains from it"

    def _visit_callback(self, eqn: JaxprEqn, work: GpuWork, scope: _Scope) -> None:
        computation, _ = work.translation
        if not computation.outputs:
            return
        if scope.devices > 1:
            scope = scope.nested(f"on each of {scope.devices} devices", scope.devices)
        title = counted(len(work.body.eqns), "equation") if work.name == REGION else work.name
        region = Region(title + scope.inside, scope.repeats, scope.verdict)
        outputs = computation.outputs[: len(work.computed)]
        types = [work.body.out_avals[k] for k in work.computed] if work.keeps_results else None
        region.results += [
            array_type(types[k].shape if types else x.shape, dtype)
            for k, (x, dtype) in enumerate(outputs)
        ]
        try:
            planner = work.planner()
        except TooLargeError as cause:
            region.refusal = str(cause)
            region.advice = f"This call would be refused: {cause}"
        else:
            assert planner
            self._describe(region, eqn, work, planner)
        self.regions.append(region)

    def _describe(self, region: Region, eqn: JaxprEqn, work: GpuWork, planner: Planner) -> None:
        """Fill in a callback's operands, traffic, kernels and advice."""
        body, device, inputs = work.body, planner.device, planner.program.inputs
        constants = self._positions(eqn, _Kind.CONSTANT).intersection(inputs)
        region.bytes_shared += sum(nbytes_of(eqn.invars[k]) for k in constants)
        resident = self._on_gpu(eqn).intersection(inputs) | constants
        region.operands += [
            _type_of(eqn.invars[k]) + " on the GPU" * (k in resident) for k in inputs
        ]
        lent = lent_inputs(planner.program, tickets_of(body.jaxpr), planner.memory_limit)
        for k in lent.keys() - resident:
            ticket = self._origin(eqn.invars[lent[k]])
            region.bytes_shared += nbytes_of(eqn.invars[k]) * (ticket not in self._lent)
            self._lent |= {ticket} - {None}
        speeds, cpu = gpu_speeds(device), Cpu(Host.current().cores, cpu_speeds())
        plan, held, region.shortage = planner.choose(resident.union(lent))
        traffic = plan.traffic(held, keeps=work.keeps_results)
        region.bytes_uploaded, region.bytes_downloaded = traffic
        self._fetch(eqn.invars[k] for k in inputs if k not in held or not work.keeps_results)
        for k, output in zip(work.computed, plan.outputs, strict=True):
            if work.keeps_results and output in plan.device_outputs:
                self._origins[eqn.outvars[k]] = _Result(nbytes_of(eqn.outvars[k]), region)
                region.keeps_results = True
        region.device_bytes = plan.nbytes + max((x.nbytes for x, _ in waves_of(plan)), default=0)
        runs = [(plan, 0)] if plan.kernels else []
        for part, count in runs + [(piece.plan, count) for piece, count in pieces_of(plan)]:
            region.runs.append(Run(part, emit_kernels(part, device.target), count))

        in_xla, on_gpu = xla_seconds(body, cpu), plan_seconds(plan, held, speeds)
        on_gpu += sum(
            upload_seconds(plan.buffers[k].nbytes, speeds) for k in plan.device_inputs - held
        )
        if not work.keeps_results:
            on_gpu += sum(
                fetch_seconds(plan.buffers[k].nbytes, speeds) for k in plan.device_outputs
            )
        region.verdict = verdict = region.verdict or Verdict(NAMED, in_xla, on_gpu)
        if self._positions(eqn, _Kind.NAMED_FUNCTION).intersection(inputs):
            region.advice = (
                "It takes an earlier call's result, which goes to the host and back. `fuse` the "
                "function that makes both calls."
            )
        else:
            arguments = self._positions(eqn, _Kind.ARGUMENT).intersection(inputs)
            bytes_to_put = sum(nbytes_of(eqn.invars[k]) for k in arguments)
            region.advice = _advice(region, verdict, speeds, bytes_to_put)


def _advice(region: Region, verdict: Verdict, speeds: Speeds, bytes_to_put: int) -> str | None:
    """Advice for a callback, if any. XLA is advised only if it would beat instant kernels."""
    bus = bus_seconds(region.bytes_uploaded, speeds.upload)
    bus += bus_seconds(region.bytes_downloaded, speeds.download)
    notes = []
    if verdict.reason in _TO_LET_FUSE_CHOOSE and verdict.in_xla < call_seconds(speeds) + bus:
        if bus < call_seconds(speeds):
            cause = "is too little work to pay for a callback"
        else:
            cause = "moves much data for its work"
        remedy = _TO_LET_FUSE_CHOOSE[verdict.reason]
        notes.append(f"XLA will probably be faster: this {cause}. {remedy}")
    if bus_seconds(bytes_to_put, speeds.upload) > call_seconds(speeds):
        notes.append(f"{'Or ' * bool(notes)}`put` the arguments that are used again.")
    return " ".join(notes) or None
