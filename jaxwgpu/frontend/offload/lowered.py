"""`Lowered`, one way to run a region: its parts, their plans, and their estimated time."""

import contextlib
import functools
import math
from collections.abc import Hashable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.frontend.bodies import CONTROL_FLOW, OUR_BODIES, closed, holds_reduction, within
from jaxwgpu.frontend.flatten import Flat, assemble, variables
from jaxwgpu.frontend.lowering import expand, fallback_p
from jaxwgpu.frontend.offload.machine import fetch_seconds, plan_seconds, upload_seconds
from jaxwgpu.frontend.offload.xla import xla_seconds
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.partition import Part, donations_by_part, run_parts
from jaxwgpu.frontend.regions.passes import parts_at_lowering
from jaxwgpu.frontend.regions.policy import Fusing, Policy
from jaxwgpu.frontend.regions.support import Support
from jaxwgpu.frontend.rules.common import nbytes_of
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.frontend.rules.xla_work import Cpu
from jaxwgpu.frontend.tickets import ticketed_operands, tickets_of
from jaxwgpu.frontend.work import REGION, Donated, GpuWork
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime.call import lent_inputs
from jaxwgpu.runtime.planner import Fit, Planner
from jaxwgpu.schedule.target import Speeds


class Residency(NamedTuple):
    """Where a call's arrays are, by their positions."""

    on_gpu: Set[int] = frozenset()
    """The operands that need no upload."""
    only_on_gpu: Set[int] = frozenset()
    """Those that XLA would have to fetch."""
    staying: Set[int] = frozenset()
    """The results that the host is not expected to read."""


class Machine(NamedTuple):
    """The speeds by which routes are priced."""

    gpu: Speeds
    cpu: Cpu


class Lowered:
    """A region as callbacks, and XLA's work between them. See `GpuWork` for `donated`."""

    def __init__(
        self, flat: Flat, parts: Sequence[Part], options: Options, donated: Donated | None = None
    ) -> None:
        self._flat, self.parts = flat, parts
        self._plan_seconds: dict[Hashable, float] = {}
        self._operands = {var: k for k, var in enumerate(flat.jaxpr.invars[len(flat.consts) :])}
        each = [None] * len(parts) if donated is None else donations_by_part(flat, parts, donated)
        self._work = {
            part.body: GpuWork(REGION, part.body, options, donated=taken)
            for part, taken in zip(parts, each, strict=True)
            if part.is_region
        }

    @functools.cached_property
    def read_by_xla(self) -> dict[int, int]:
        """The operands that XLA's parts take, each with its bytes."""
        in_xla = (part.body.jaxpr.invars for part in self.parts if not part.is_region)
        taken = (var for invars in in_xla for var in invars if var in self._operands)
        return {self._operands[var]: nbytes_of(var) for var in taken}

    def run(self, *operands: Any) -> Sequence[Any]:
        """Trace it, as ordinary JAX code with `callback_p`s in it."""
        return run_parts(self._flat, self.parts, lambda b, x: expand(self._work[b], x), operands)

    def holds_its_tables(self, support: Support) -> bool:
        """Whether each callback that indexes a large array can be planned."""
        indexing = (w for w in self._work.values() if any(map(support.large_table, w.body.eqns)))
        return all(map(_can_plan, indexing))

    @functools.cached_property
    def read_by_gpu(self) -> set[int]:
        """The operands that its kernels take."""
        planned = ((body, work.planner()) for body, work in self._work.items() if _can_plan(work))
        taken = (body.jaxpr.invars[k] for body, x in planned if x for k in x.program.inputs)
        return {self._operands[var] for var in taken if var in self._operands}

    def seconds(self, where: Residency, machine: Machine, *, has_room: bool = False) -> float:
        """The estimated time of a call as it would run, or else as if memory were no limit."""
        total = sum(xla_seconds(x.body, machine.cpu) for x in self.parts if not x.is_region)
        fetched = (nbytes for k, nbytes in self.read_by_xla.items() if k in where.only_on_gpu)
        total += sum(fetch_seconds(nbytes, machine.gpu) for nbytes in fetched)
        try:
            for work, planner, (plan, resident, shortage) in self._fits(where):
                if has_room and shortage:
                    resident = self._resident(work, planner, where)
                    plan = planner.whole(resident) or plan
                total += self._trip_seconds(work, plan, resident, where, machine.gpu)
        except (TooLargeError, UnsupportedError):
            return math.inf
        return total

    def shortage(self, where: Residency) -> tuple[int, int] | None:
        """If the GPU lacks memory for it, the bytes that it needs and those that there are."""
        with contextlib.suppress(TooLargeError, UnsupportedError):
            return max(
                filter(None, (fit.shortage for _, _, fit in self._fits(where))), default=None
            )
        return None

    def _fits(self, where: Residency) -> Iterator[tuple[GpuWork, Planner, Fit]]:
        for work in self._work.values():
            if planner := work.planner():
                yield work, planner, planner.fit(self._resident(work, planner, where))

    def _resident(self, work: GpuWork, planner: Planner, where: Residency) -> frozenset[int]:
        """The inputs of one callback that are on the GPU, or that stay there for a loop."""
        program, invars = planner.program, work.original.jaxpr.invars
        lent = lent_inputs(program, tickets_of(work.body.jaxpr), planner.memory_limit)
        there = (k for k in program.inputs if self._operands.get(invars[k]) in where.on_gpu)
        return frozenset(there).union(lent)

    def _trip_seconds(
        self, work: GpuWork, plan: Plan, resident: frozenset[int], where: Residency, gpu: Speeds
    ) -> float:
        """The time of one callback, with its uploads and the reading of its results."""
        if (key := (id(plan), resident, gpu)) not in self._plan_seconds:
            self._plan_seconds[key] = plan_seconds(plan, resident, gpu)
        total, jaxpr = self._plan_seconds[key], work.original.jaxpr
        total += sum(
            upload_seconds(plan.buffers[k].nbytes, gpu) for k in plan.device_inputs - resident
        )
        for k, _, sharers in ticketed_operands(work.body.jaxpr):
            if k in resident and self._operands.get(jaxpr.invars[k]) not in where.on_gpu:
                total += upload_seconds(plan.buffers[k].nbytes, gpu) / sharers
        staying = {id(self._flat.jaxpr.outvars[k]) for k in where.staying if work.keeps_results}
        for k, output in zip(work.computed, plan.outputs, strict=True):
            if output in plan.device_outputs and id(jaxpr.outvars[k]) not in staying:
                total += fetch_seconds(plan.buffers[output].nbytes, gpu)
        return total


def _can_plan(work: GpuWork) -> bool:
    try:
        work.planner()
    except (TooLargeError, UnsupportedError):
        return False
    return True


def lower_to_xla(region: ClosedJaxpr, options: Options) -> Lowered:
    return Lowered(Flat(region.jaxpr, []), [Part(all_in_xla(region), is_region=False)], options)


def lower_to_gpu(
    region: ClosedJaxpr,
    policy: Policy,
    fusing: Fusing,
    donated: Donated | None,
    *,
    slices_on_host: bool,
) -> Lowered:
    """Partition a region again, for the adapter. Large tables are left to XLA if they must be."""
    support, options = Support(policy), policy.options

    def lower(*, with_large_tables: bool) -> Lowered:
        def fuses(eqn: JaxprEqn) -> bool:
            has_kernel = not (support.obstacle(eqn) or support.lacking_dtype(eqn))
            return has_kernel and (with_large_tables or not support.large_table(eqn))

        how = dict(slices_on_host=slices_on_host, is_direct=donated is not None)
        flat, parts = parts_at_lowering(region, policy, fusing, fuses, **how)
        parts = [p if p.is_region else _with_fallbacks(p.body, support, options) for p in parts]
        return Lowered(flat, parts, options, donated)

    lowered = lower(with_large_tables=True)
    return lowered if lowered.holds_its_tables(support) else lower(with_large_tables=False)


def _with_fallbacks(body: ClosedJaxpr, support: Support, options: Options) -> Part:
    """XLA's part, in which a reduction that only the adapter keeps there follows the policy."""

    def marked(eqn: JaxprEqn) -> JaxprEqn:
        is_reduction = holds_reduction(eqn) and eqn.primitive.name not in (*SCATTERS, *CONTROL_FLOW)
        has_kernel = is_reduction and not support.obstacle(eqn)
        if not (cause := has_kernel and support.lacking_dtype(eqn)):
            return eqn
        invars = list(dict.fromkeys(variables(eqn.invars)))
        alone = closed(assemble(body.jaxpr, invars, [eqn], eqn.outvars))
        params = dict(name=eqn.primitive.name, body=alone, options=options, cause=cause)
        return eqn.replace(primitive=fallback_p, invars=[*invars], params=params)

    return Part(closed(body.jaxpr.replace(eqns=list(map(marked, body.jaxpr.eqns)))), False)


def all_in_xla(item: Any) -> Any:
    """A jaxpr, or an equation's parameter, with the regions within it left to XLA as well.

    They may compute a value again, and compare it, which the GPU would round otherwise.
    """
    if isinstance(item, Jaxpr):
        eqns = list(map(_equation_in_xla, item.eqns))
        return item if eqns == list(item.eqns) else item.replace(eqns=eqns)
    if isinstance(item, ClosedJaxpr):
        return item.replace(jaxpr=all_in_xla(item.jaxpr))
    return tuple(map(all_in_xla, item)) if type(item) is tuple else item


def _equation_in_xla(eqn: JaxprEqn) -> JaxprEqn:
    if not any(inner.primitive in OUR_BODIES for inner in within(eqn)):
        return eqn
    params = {name: all_in_xla(value) for name, value in eqn.params.items()}
    if eqn.primitive in OUR_BODIES and not Policy.of(eqn).demands_gpu:
        params["options"] = Options(backend="xla")
    return eqn.replace(params=params)
