"""`Lowered`, one way to run a region: its parts, their plans, and their estimated time."""

import functools
import math
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.frontend.bodies import CONTROL_FLOW, OUR_BODIES, closed, holds_reduction, within
from jaxwgpu.frontend.flatten import Flat, assemble, variables
from jaxwgpu.frontend.lowering import expand, fallback_p
from jaxwgpu.frontend.offload.machine import Host, bus_seconds, fetch_seconds, gpu_seconds
from jaxwgpu.frontend.offload.xla import xla_seconds
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.partition import Part, donations_by_part, run_parts
from jaxwgpu.frontend.regions.passes import parts_at_lowering
from jaxwgpu.frontend.regions.policy import Fusing, Policy
from jaxwgpu.frontend.regions.support import Support
from jaxwgpu.frontend.rules.common import nbytes_of
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.frontend.tickets import ticketed_operands
from jaxwgpu.frontend.work import REGION, Donated, GpuWork
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime.device import open_device


class Residency(NamedTuple):
    """Where a call's arrays are, by their positions."""

    on_gpu: Set[int] = frozenset()
    """The operands that need no upload."""
    only_on_gpu: Set[int] = frozenset()
    """Those that XLA would have to fetch."""
    staying: Set[int] = frozenset()
    """The results that the host is not expected to read."""


class Estimate(NamedTuple):
    """The seconds that a call takes in any case, and for each crossing that it may be spared."""

    fixed: float
    uploads: Mapping[int, float] = {}
    fetches: Mapping[int, float] = {}
    downloads: Mapping[int, float] = {}

    def seconds(self, where: Residency) -> float:
        crossings = [
            *(time for k, time in self.uploads.items() if k not in where.on_gpu),
            *(time for k, time in self.fetches.items() if k in where.only_on_gpu),
            *(time for k, time in self.downloads.items() if k not in where.staying),
        ]
        return self.fixed + sum(crossings)


class Lowered:
    """A region as callbacks, and XLA's work between them. See `GpuWork` for `donated`."""

    def __init__(
        self, flat: Flat, parts: Sequence[Part], options: Options, donated: Donated | None = None
    ) -> None:
        self._flat, self.parts, self._options = flat, parts, options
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
    def estimate(self) -> Estimate:
        if not all(map(_can_plan, self._work.values())):
            return Estimate(math.inf)
        cores, speeds = Host.current().cores, open_device(self._options.adapter).target.speeds
        positions, uploads, downloads = self._operands, dict[int, float](), dict[int, float]()
        results = {id(atom): k for k, atom in enumerate(self._flat.jaxpr.outvars)}
        fixed = sum(xla_seconds(part.body, cores) for part in self.parts if not part.is_region)
        for body, work in self._work.items():
            if not (planner := work.planner()):
                continue
            fixed += gpu_seconds(planner.usual, speeds)
            sent, received = planner.usual.traffic()
            if work.keeps_results and isinstance(planner.usual, Plan):
                for var in body.jaxpr.outvars:
                    seconds = fetch_seconds(nbytes_of(var), speeds)
                    if id(var) in results:
                        downloads[results[id(var)]] = seconds
                    else:
                        fixed += seconds
            else:
                fixed += bus_seconds(received, speeds.download)
                fixed += speeds.transfer * len(planner.program.outputs)
            sharers = {k: count for k, _, count in ticketed_operands(body.jaxpr)}
            inputs = {k: body.jaxpr.invars[k] for k in planner.program.inputs}
            total = sum(map(nbytes_of, inputs.values()))
            for k, var in inputs.items():
                share = nbytes_of(var) / total / sharers.get(k, 1)
                seconds = speeds.transfer + bus_seconds(share * sent, speeds.upload)
                if var in positions:
                    uploads[positions[var]] = uploads.get(positions[var], 0) + seconds
                else:
                    fixed += seconds
        fetches = {k: fetch_seconds(nbytes, speeds) for k, nbytes in self.read_by_xla.items()}
        return Estimate(fixed, uploads, fetches, downloads)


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
