"""Rebuild loops, branches and `shard_map`s around fused bodies, and compute wide operands inside.

A wide value (see `graph.py`) that is made before a loop, such as the distances between all pairs,
would otherwise be stored, and so would its gradient. The equations that make it are *sunk*: they
become a *prelude*, which the body runs at each step.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, JaxprEqn, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import (
    ScanBody,
    closed,
    holds_control_flow,
    holds_reduction,
    runs_as_control,
)
from jaxwgpu.frontend.derivatives import ArrayFunction, Stage
from jaxwgpu.frontend.flatten import Flat, Opened, assemble, flatten, replace_equations, variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.regions.masks import mask_variables, masks_an_invariant
from jaxwgpu.frontend.regions.policy import Context
from jaxwgpu.frontend.rules.common import size_of
from jaxwgpu.frontend.tickets import ticketed, tickets_for
from jaxwgpu.ir.flow import USUAL_STEPS

Bodies = list[tuple[ClosedJaxpr, range]]
"""Each with the positions of the operands that are its first arguments every time that it runs."""


def bodies_of(eqn: JaxprEqn) -> Bodies:
    """The bodies of a loop, a branch or a `shard_map`. Anything else has none."""
    params, count = eqn.params, len(eqn.invars)
    match eqn.primitive.name:
        case "scan" if scan := ScanBody.of(eqn):
            return [(scan.body, range(scan.shared))]
        case "while":
            middle, end = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
            return [
                (params["cond_jaxpr"], range(middle)),
                (params["body_jaxpr"], range(middle, end)),
            ]
        case "cond" if params.get("branches_platforms") is None:
            return [(branch, range(1, count)) for branch in params["branches"]]
        case "remat2" if holds_control_flow(eqn):
            return [(closed(params["jaxpr"]), range(count))]
        case "shard_map":
            return [(closed(params["jaxpr"]), range(0))]
    return []


def _scan(eqn: JaxprEqn, operands: Sequence[Any], body: ArrayFunction) -> list[Any]:
    scan = ScanBody.of(eqn)
    assert scan
    carried = scan.carried

    def step(carry: list[Any], xs: list[Any]) -> tuple[list[Any], list[Any]]:
        results = list(body(*carry, *xs))
        return results[:carried], results[carried:]

    settings = {name: eqn.params[name] for name in ("length", "reverse", "unroll")}
    carry, ys = jax.lax.scan(step, list(operands[:carried]), list(operands[carried:]), **settings)
    return carry + ys


def _while(eqn: JaxprEqn, carry: Sequence[Any], goes_on: ArrayFunction, body: ArrayFunction) -> Any:
    if not eqn.params["cond_jaxpr"].out_avals[0].shape:
        return jax.lax.while_loop(lambda c: goes_on(*c)[0], lambda c: list(body(*c)), list(carry))

    # Under `vmap` there is a condition for each member, and those that have finished stand still.
    def step(carry: list[Any]) -> list[Any]:
        (active,) = goes_on(*carry)
        masks = (jax.lax.broadcast_in_dim(active, x.shape, range(active.ndim)) for x in carry)
        return list(map(jax.lax.select, masks, body(*carry), carry))

    return jax.lax.while_loop(lambda c: jnp.any(goes_on(*c)[0]), step, list(carry))


def shard_map_as(eqn: JaxprEqn, operands: Sequence[Any], body: ArrayFunction) -> Any:
    mapped = jax.shard_map(
        lambda *shards: tuple(body(*shards)),
        axis_names=eqn.params["newly_manual_axes"],
        **{name: eqn.params[name] for name in ("mesh", "in_specs", "out_specs", "check_vma")},
    )
    return mapped(*operands)


_REBUILD = {
    "scan": _scan,
    "while": _while,
    "cond": lambda _, operands, *branches: jax.lax.switch(operands[0], branches),
    "remat2": lambda eqn, _, body: jax.checkpoint(body, policy=eqn.params["policy"])(),
    "shard_map": shard_map_as,
}


def fuse_bodies(flat: Flat, context: Context, eqns: Iterable[JaxprEqn]) -> Flat:
    """Rebuild the control flow among `eqns` around the regions of its bodies."""
    if not (targets := list(filter(bodies_of, eqns))):
        return flat
    sinking = _Sinking(flat, context, targets, in_region=False)

    def rebuild(eqn: JaxprEqn) -> Opened:
        prelude, is_run_by_xla = sinking.prelude(eqn), not context.fuses(eqn)
        recomputes = is_run_by_xla and bool(prelude.jaxpr.eqns)
        context.bodies_recompute |= recomputes
        policy = replace(context.policy, must_agree=True) if recomputes else context.policy
        return _rebuilt(eqn, prelude, context.fusing(policy), (), lends=is_run_by_xla)

    return replace_equations(flat, targets, rebuild)


def sink_operands(flat: Flat, context: Context, stage: Stage) -> Flat:
    """Rebuild the control flow of a region. `stage` rewrites each body, and calls it.

    Each step of a scan then computes its own row of a very wide stack too. That must wait for
    lowering, since its gradient would pull back the whole stack at each step. `masks.py` says why
    some masks are sunk as well.
    """
    if not (targets := [e for e in flat.jaxpr.eqns if runs_as_control(e) and context.fuses(e)]):
        return flat
    sinking = _Sinking(flat, context, targets, in_region=True)

    def rebuild(eqn: JaxprEqn) -> Opened:
        return _rebuilt(eqn, sinking.prelude(eqn), stage, sinking.wide_stacks(eqn), lends=False)

    return replace_equations(flat, targets, rebuild)


def _rebuilt(
    eqn: JaxprEqn, prelude: ClosedJaxpr, stage: Stage, indexed: Sequence[int], *, lends: bool
) -> Opened:
    """The same control flow, but each body first runs `prelude` for its unchanging operands.

    In place of each `indexed` stack, a scan takes row numbers, and picks each row from the
    prelude. If it `lends`, what the steps share is uploaded once: see `tickets.py`.
    """
    bodies, steps = bodies_of(eqn), max(1, eqn.params.get("length", USUAL_STEPS))
    fixed = {position for _, positions in bodies for position in positions}
    taken = {*variables(eqn.invars[k] for k in (*fixed, *indexed))}
    taken.update(var for earlier in prelude.jaxpr.eqns for var in variables(earlier.invars))
    lends &= eqn.primitive.name in ("scan", "while")
    lent = {k for k, var in enumerate(prelude.jaxpr.invars) if lends and var in taken}

    def control(*values: Any) -> Sequence[Any]:
        tickets = tickets_for(values, lent)

        def staged(body: ClosedJaxpr, positions: range) -> ArrayFunction:
            def with_prelude(*changing: Any) -> Sequence[Any]:
                marked = (ticketed(*pair, steps) for pair in zip(values, tickets, strict=True))
                operands = jaxpr_as_fun(prelude)(*marked)
                args = [*(operands[k] for k in positions), *changing]
                for k in indexed:
                    args[k] = jax.lax.dynamic_index_in_dim(operands[k], args[k], keepdims=False)
                return jaxpr_as_fun(body)(*args)

            return lambda *changing: stage(with_prelude, changing)

        others = [
            jnp.arange(len(x), dtype="uint32") if k in indexed else x
            for k, x in enumerate(jaxpr_as_fun(prelude)(*values))
            if k not in fixed
        ]
        return _REBUILD[eqn.primitive.name](eqn, others, *(staged(*body) for body in bodies))

    return jax.make_jaxpr(control)(*prelude.in_avals), prelude.jaxpr.invars


class _Sinking:
    """Chooses the operands that some control flow should compute in its bodies: wide values and,
    if it is `in_region`, very wide stacks and masks too."""

    def __init__(
        self, flat: Flat, context: Context, targets: Iterable[JaxprEqn], *, in_region: bool
    ) -> None:
        self._graph = graph = Graph(flat.jaxpr, context.fuses)
        self._targets, self._opener = set(targets), context.opener
        is_worthwhile = in_region or any(map(context.policy.is_worth_repeating, graph.wide))
        self._wide = graph.wide if is_worthwhile else set()
        in_xla = self._computed_by_xla() if self._wide else set()
        self._wide = self._wide - in_xla
        self._stacks = graph.very_wide - in_xla if in_region else set()
        self._masks = mask_variables(filter(graph.fuses, graph.eqns)) if in_region else set()

    def prelude(self, eqn: JaxprEqn) -> ClosedJaxpr:
        """The jaxpr that gives the equation's operands, computing those better not stored."""
        graph, stacks = self._graph, variables(eqn.invars[k] for k in self.wide_stacks(eqn))
        roots = {*self._wide_operands(eqn), *stacks, *self._masks_to_sink(eqn)}

        def is_sunk(var: Var, _: object = None) -> bool:
            return var in roots or var in self._wide or var in self._masks

        makers = {graph.makers[var] for var in graph.ancestors(roots, is_sunk) if is_sunk(var)}
        eqns = sorted(makers, key=graph.positions.__getitem__)
        operands = variables(atom for user in (eqn, *reversed(eqns)) for atom in user.invars)
        invars = [var for var in dict.fromkeys(operands) if graph.makers.get(var) not in makers]
        return closed(assemble(graph.jaxpr, invars, eqns, eqn.invars))

    def wide_stacks(self, eqn: JaxprEqn) -> list[int]:
        """The positions of a scan's stacked operands whose rows it should compute."""
        scan = ScanBody.of(eqn) if eqn.primitive.name == "scan" else None
        stacks = range(scan.shared + scan.carried, len(eqn.invars)) if scan else ()
        return [k for k in stacks if not self._stacks.isdisjoint(variables([eqn.invars[k]]))]

    def _computed_by_xla(self) -> set[Var]:
        """What XLA's own equations need. It rounds otherwise, so no body may compute that again."""
        graph, in_xla = self._graph, itertools.filterfalse(self._graph.fuses, self._graph.eqns)
        needed = [v for eqn in in_xla for v in {*variables(eqn.invars)} - self._wide_operands(eqn)]
        return graph.ancestors(needed, lambda _, eqn: graph.fuses(eqn) and not holds_reduction(eqn))

    def _wide_operands(self, eqn: JaxprEqn) -> set[Var]:
        operands = variables(eqn.invars) if eqn in self._targets else ()
        return {var for var in operands if var in self._wide and self._only_reduces(eqn, var)}

    def _masks_to_sink(self, eqn: JaxprEqn) -> Iterator[Var]:
        """The masks that would hide a NaN within this loop under `jit`."""
        is_loop = eqn.primitive.name in ("scan", "while")
        if not is_loop or self._masks.isdisjoint(variables(eqn.invars)):
            return
        for body, positions in bodies_of(eqn):
            jaxpr, consts = flatten(body, self._opener)
            arguments = jaxpr.invars[len(consts) :]
            for position, inside in zip(positions, arguments, strict=False):
                for mask in self._masks & {*variables([eqn.invars[position]])}:
                    if masks_an_invariant(jaxpr, inside, arguments[len(positions) :]):
                        yield mask

    def _only_reduces(self, eqn: JaxprEqn, operand: Var) -> bool:
        """Whether control flow stores nothing that is as large as `operand`, and made of it."""
        for position in (k for k, atom in enumerate(eqn.invars) if atom is operand):
            takers = [(body, at.index(position)) for body, at in bodies_of(eqn) if position in at]
            if not takers or not all(self._body_only_reduces(*taker) for taker in takers):
                return False
        return True

    def _body_only_reduces(self, body: ClosedJaxpr, position: int) -> bool:
        jaxpr, consts = flatten(body, self._opener)
        operand = jaxpr.invars[len(consts) + position]
        large = {operand}
        for eqn in jaxpr.eqns:
            touched = large.intersection(variables(eqn.invars))
            if touched and self._graph.fuses(eqn) and not runs_as_control(eqn):
                large.update(var for var in eqn.outvars if size_of(var) >= size_of(operand))
            elif not all(holds_reduction(eqn) and self._only_reduces(eqn, v) for v in touched):
                return False
        return large.isdisjoint(variables(jaxpr.outvars))
