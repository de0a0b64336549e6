"""Find the regions of a user's jaxpr: rewrite it by a list of passes, and then partition it.

A jaxpr falls into *parts*, which run in order. A *region* is a part for the GPU, and XLA runs the
others. That happens twice. While tracing, a region must stay the user's own equations, since JAX
may yet differentiate it and XLA may yet run it. At lowering it is rewritten for the GPU.
"""

import functools
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, jaxpr_as_fun

from jaxwgpu.frontend.bodies import CONTROL_FLOW, ScanBody, closed, runs_as_control, starts_region
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Flat, Opened, flatten, open_body, rewritten
from jaxwgpu.frontend.graph import Graph, Test
from jaxwgpu.frontend.regions.calls import open_any_call, open_plain_call
from jaxwgpu.frontend.regions.control import fuse_bodies, sink_operands
from jaxwgpu.frontend.regions.fission import without_side_products
from jaxwgpu.frontend.regions.host import host_equations
from jaxwgpu.frontend.regions.partition import Part, partition, repeated
from jaxwgpu.frontend.regions.policy import Context, Fusing, Policy
from jaxwgpu.frontend.regions.residuals import split_wide_results
from jaxwgpu.frontend.regions.steps import Loop, as_choice, as_map
from jaxwgpu.frontend.regions.support import Support, is_checkpointed_loop
from jaxwgpu.frontend.regions.zeros import drop_empty_pieces, drop_padded_updates
from jaxwgpu.frontend.sharding.layouts import avals_within, is_sharded

Pass = Callable[[Flat, Context], Flat]


def fuse_bodies_that_xla_runs(flat: Flat, context: Context) -> Flat:
    """Find regions in the bodies of the loops and branches that XLA must run."""
    left = [eqn for eqn in flat.jaxpr.eqns if starts_region(eqn) and not context.fuses(eqn)]
    return fuse_bodies(flat, context, left)


def simplify_control_in_regions(flat: Flat, context: Context) -> Flat:
    """Rewrite the loops and branches that will run on the GPU, so that they take fewer steps."""
    control = {eqn for eqn in flat.jaxpr.eqns if eqn.primitive.name in CONTROL_FLOW}
    regions = [part for part in _partition(flat, context) if part.is_region] if control else []
    inside = {eqn for region in regions for eqn in region.body.jaxpr.eqns}
    return _simplify_control(flat, context, control - inside) if control & inside else flat


WHILE_TRACING: list[Pass] = [drop_empty_pieces, fuse_bodies_that_xla_runs]
AT_LOWERING: list[Pass] = [
    drop_empty_pieces,
    drop_padded_updates,
    split_wide_results,
    fuse_bodies_that_xla_runs,
    simplify_control_in_regions,
]


class Prepared:
    """A user's jaxpr, made flat and ready to be partitioned whatever the adapter."""

    def __init__(self, jaxpr: ClosedJaxpr, policy: Policy, fusing: Fusing) -> None:
        self._context = _tracing_context(policy, fusing)
        self.flat = _rewritten(jaxpr, WHILE_TRACING, self._context)

    def parts(self, on_gpu: Container[int] | None = None) -> tuple[list[Part], set[ClosedJaxpr]]:
        """The parts, and the bodies that compute the same value as another, and so must agree.

        For a direct call, give the positions of the arguments that are on the GPU.
        """
        parts = _partition(self.flat, replace(self._context, on_gpu=on_gpu))
        again, all_must = repeated(parts), self._context.bodies_recompute
        return parts, {body for body, _ in parts if all_must or again & {*body.jaxpr.eqns}}


def parts_at_lowering(
    jaxpr: ClosedJaxpr,
    policy: Policy,
    fusing: Fusing,
    fuses: Test,
    *,
    slices_on_host: bool,
    is_direct: bool,
) -> tuple[Flat, list[Part]]:
    """A region made flat, and its parts, on an adapter that runs the equations that `fuses`."""
    opener = functools.partial(open_any_call, policy)
    context = Context(policy, opener, fuses, fusing, is_on_gpu=True, slices_on_host=slices_on_host)
    context.on_gpu = range(len(jaxpr.in_avals)) if is_direct else None
    flat = _rewritten(jaxpr, AT_LOWERING, context)
    return flat, _partition(flat, context)


def with_fused_bodies(region: ClosedJaxpr, policy: Policy, fusing: Fusing) -> ClosedJaxpr:
    """The region with its loops' bodies as regions, so a gradient saves only their operands."""
    context = _tracing_context(policy, fusing)
    flat = flatten(region, context.opener)
    jaxpr, consts = fuse_bodies(flat, context, list(filter(starts_region, flat.jaxpr.eqns)))
    constvars, invars = jaxpr.invars[: len(consts)], jaxpr.invars[len(consts) :]
    rest = jaxpr.outvars, jaxpr.eqns, jaxpr.effects, jaxpr.debug_info
    return ClosedJaxpr(Jaxpr(constvars, invars, *rest), consts)


def _tracing_context(policy: Policy, fusing: Fusing) -> Context:
    support, opener = Support(policy), functools.partial(open_plain_call, policy)
    return Context(policy, opener, lambda eqn: not support.obstacle(eqn), fusing)


def _rewritten(jaxpr: ClosedJaxpr, passes: Sequence[Pass], context: Context) -> Flat:
    flat = flatten(jaxpr, context.opener)
    if any(map(is_sharded, avals_within(flat.jaxpr.eqns))):
        context.fuses = functools.partial(_fuses_on_shards, context.fuses)
    for rewrite in passes:
        flat = rewrite(flat, context)
    return flat


def _fuses_on_shards(fuses: Test, eqn: JaxprEqn) -> bool:
    """Whether it fuses among sharded arrays, where XLA runs loops: a step may need a collective."""
    return fuses(eqn) and not (runs_as_control(eqn) or is_checkpointed_loop(eqn))


def _partition(flat: Flat, context: Context) -> list[Part]:
    """The parts. Several compute one value only if they will all run on the GPU, or that pays."""
    graph, fuses = Graph(flat.jaxpr, context.fuses), context.fuses
    arguments, held = enumerate(flat.jaxpr.invars[len(flat.consts) :]), context.on_gpu
    places = None if held is None else {var: k in held for k, var in arguments}
    resident = [var for var, is_on_gpu in (places or {}).items() if is_on_gpu]
    left_to_xla = host_equations(graph, resident, with_slices=context.slices_on_host)
    on_gpu = Graph(flat.jaxpr, lambda eqn: eqn not in left_to_xla and fuses(eqn))
    parts, once = partition(on_gpu, places=places), set[JaxprEqn]()
    while not (context.is_on_gpu or context.policy.demands_gpu) and (again := repeated(parts)):
        made = graph.wide.intersection(var for eqn in again for var in eqn.outvars)
        if any(map(context.policy.is_worth_repeating, made)):
            break
        once |= again
        parts = partition(on_gpu, once=once, places=places)
    return parts


def _with_fewer_steps(eqn: JaxprEqn, context: Context) -> Opened:
    """A scan as one large step, or else with what can be taken out of its steps."""
    if not (scan := ScanBody.of(eqn)):
        return None
    loop = Loop(eqn, scan, flatten(scan.body, context.opener))
    return as_map(loop) or without_side_products(loop)


def _simplify_control(flat: Flat, context: Context, in_xla: Container[JaxprEqn] = ()) -> Flat:
    def simpler(eqn: JaxprEqn) -> Opened:
        if (opened := context.opener(eqn)) or eqn in in_xla:
            return opened
        if eqn.primitive.name == "scan":
            return open_body(eqn) or _with_fewer_steps(eqn, context)
        return as_choice(eqn) if eqn.primitive.name == "cond" else None

    def simplified_body(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        body = flatten(jax.make_jaxpr(function)(*operands), context.opener)
        jaxpr, consts = _simplify_control(split_wide_results(body, context), context)
        return jaxpr_as_fun(closed(jaxpr))(*consts, *operands)

    flat = drop_padded_updates(drop_empty_pieces(rewritten(flat, simpler), context), context)
    return sink_operands(flat, context, simplified_body)
