"""Rebuild loops, branches and `shard_map`s around fused bodies, and compute wide operands inside.

A cost matrix that is made before a loop would otherwise be stored, and so would its gradient.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import (
    ScanBody,
    closed,
    holds_control_flow,
    holds_reduction,
    runs_as_control,
)
from jaxwgpu.frontend.derivatives import ArrayFunction, Stage
from jaxwgpu.frontend.flatten import Opened, Opener, assemble, flatten, variables
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.masks import mask_variables, masks_an_invariant
from jaxwgpu.frontend.regions.wide import VERY_WIDE, is_worth_repeating, size_of, wide_variables
from jaxwgpu.frontend.tickets import ticketed, tickets_for
from jaxwgpu.ir.flow import USUAL_STEPS

Bodies = list[tuple[ClosedJaxpr, range]]
"""Each with the positions of the operands that are its first arguments every time that it runs."""


def bodies_of(eqn: JaxprEqn) -> Bodies:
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


def _cond(_: JaxprEqn, operands: Sequence[Any], *branches: ArrayFunction) -> Any:
    return jax.lax.switch(operands[0], branches)


def _checkpoint(eqn: JaxprEqn, _: Sequence[Any], body: ArrayFunction) -> Any:
    return jax.checkpoint(body, policy=eqn.params["policy"])()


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
    "cond": _cond,
    "remat2": _checkpoint,
    "shard_map": shard_map_as,
}


class Rebuilder:
    """An `Opener` for some of the control flow of one flat jaxpr.

    With `sinks_stacks`, each step of a scan also computes its own row of a very wide stack. The
    gradient of that would pull back the whole stack at each step. Some masks are then cast in the
    body too. `stage_for` gives what calls a body under some options.
    """

    def __init__(
        self,
        jaxpr: Jaxpr,
        targets: Iterable[JaxprEqn],
        opener: Opener,
        fuses: Callable[[JaxprEqn], bool],
        stage_for: Callable[[Options], Stage],
        options: Options,
        *,
        sinks_stacks: bool = False,
    ) -> None:
        self._jaxpr, self._opener, self._fuses = jaxpr, opener, fuses
        self._stage_for, self._options = stage_for, options
        self.targets = {id(eqn) for eqn in targets if bodies_of(eqn)}
        eqns = list(filter(fuses, jaxpr.eqns)) if self.targets else []
        self._wide = wide_variables(eqns)
        if not any(is_worth_repeating(var, options) for var in self._wide):
            self._wide = set()
        self._very_wide = wide_variables(eqns, VERY_WIDE) if sinks_stacks else set()
        self._masks = mask_variables(eqns) if sinks_stacks else set()
        if self._wide or self._very_wide:
            in_xla = self._computed_by_xla()
            self._wide, self._very_wide = self._wide - in_xla, self._very_wide - in_xla
        self.repeats = False
        """Whether a body that XLA runs now computes a value that regions outside it may, too."""

    def __call__(self, eqn: JaxprEqn) -> Opened:
        if id(eqn) not in self.targets:
            return None
        bodies, indexed = bodies_of(eqn), self._wide_stacks(eqn)
        prelude = self._prelude(eqn, indexed)
        is_xla_loop = eqn.primitive.name in ("scan", "while") and not self._fuses(eqn)
        fixed = {position for _, positions in bodies for position in positions}
        repeats = bool(prelude.jaxpr.eqns) and not self._fuses(eqn)
        self.repeats |= repeats
        stage = self._stage_for(self._options.insisting() if repeats else self._options)
        steps = max(1, eqn.params.get("length", USUAL_STEPS))
        taken = [eqn.invars[k] for k in (*fixed, *indexed)]
        taken += [atom for earlier in prelude.jaxpr.eqns for atom in earlier.invars]
        shared = {k for k, var in enumerate(prelude.jaxpr.invars) if is_xla_loop and var in taken}

        def rebuilt(*values: Any) -> Sequence[Any]:
            tickets = tickets_for(values, shared)

            def fused(body: ClosedJaxpr, positions: range) -> ArrayFunction:
                def whole(*changing: Any) -> Sequence[Any]:
                    marked = (ticketed(*own, steps) for own in zip(values, tickets, strict=True))
                    operands = jaxpr_as_fun(prelude)(*marked)
                    own = [*(operands[k] for k in positions), *changing]
                    for k in indexed:
                        own[k] = jax.lax.dynamic_index_in_dim(operands[k], own[k], keepdims=False)
                    return jaxpr_as_fun(body)(*own)

                return lambda *changing: stage(whole, changing)

            others = [
                jnp.arange(len(x), dtype="uint32") if k in indexed else x
                for k, x in enumerate(jaxpr_as_fun(prelude)(*values))
                if k not in fixed
            ]
            return _REBUILD[eqn.primitive.name](eqn, others, *(fused(*body) for body in bodies))

        return jax.make_jaxpr(rebuilt)(*prelude.in_avals), prelude.jaxpr.invars

    def _computed_by_xla(self) -> set[Var]:
        """What XLA's own equations need. It rounds otherwise, so no body may compute that again."""
        needed = set[Var]()
        for eqn in reversed(self._jaxpr.eqns):
            if not self._fuses(eqn):
                needed.update(set(variables(eqn.invars)) - self._sunk(eqn))
            elif not holds_reduction(eqn) and not needed.isdisjoint(eqn.outvars):
                needed.update(variables(eqn.invars))
        return needed

    def _sunk(self, eqn: JaxprEqn) -> set[Var]:
        wide = self._wide.intersection(variables(eqn.invars)) if id(eqn) in self.targets else ()
        return {var for var in wide if self._only_reduces(eqn, var)}

    def _wide_stacks(self, eqn: JaxprEqn) -> list[int]:
        scan = ScanBody.of(eqn) if eqn.primitive.name == "scan" else None
        stacks = range(scan.shared + scan.carried, len(eqn.invars)) if scan else ()
        return [k for k in stacks if self._very_wide.intersection(variables([eqn.invars[k]]))]

    def _masks_to_sink(self, eqn: JaxprEqn) -> Iterator[Var]:
        """The masks that would hide a NaN within this loop under `jit`."""
        is_loop = eqn.primitive.name in ("scan", "while")
        if not is_loop or self._masks.isdisjoint(variables(eqn.invars)):
            return
        for body, positions in bodies_of(eqn):
            jaxpr, consts = flatten(body, self._opener)
            arguments = jaxpr.invars[len(consts) :]
            for position, inside in zip(positions, arguments, strict=False):
                for mask in self._masks.intersection(variables([eqn.invars[position]])):
                    if masks_an_invariant(jaxpr, inside, arguments[len(positions) :]):
                        yield mask

    def _prelude(self, eqn: JaxprEqn, indexed: Sequence[int]) -> ClosedJaxpr:
        """What gives the equation's operands, computing those that are better not stored."""
        operands = variables(eqn.invars)
        sunk = self._sunk(eqn).union(variables(eqn.invars[k] for k in indexed))
        sunk.update(self._masks_to_sink(eqn))
        eqns = []
        for earlier in reversed(self._jaxpr.eqns):
            if not sunk.isdisjoint(earlier.outvars):
                eqns.insert(0, earlier)
                operands += variables(earlier.invars)
                sunk |= (self._wide | self._masks).intersection(variables(earlier.invars))
        made = {var for earlier in eqns for var in earlier.outvars}
        invars = [var for var in dict.fromkeys(operands) if var not in made]
        return closed(assemble(self._jaxpr, invars, eqns, eqn.invars))

    def _only_reduces(self, eqn: JaxprEqn, operand: Var) -> bool:
        """Whether control flow stores nothing that is as large as `operand`, and made of it."""
        for position in (k for k, atom in enumerate(eqn.invars) if atom is operand):
            takers = [
                (body, own.index(position)) for body, own in bodies_of(eqn) if position in own
            ]
            if not takers or not all(self._body_only_reduces(*taker) for taker in takers):
                return False
        return True

    def _body_only_reduces(self, body: ClosedJaxpr, position: int) -> bool:
        jaxpr, consts = flatten(body, self._opener)
        operand = jaxpr.invars[len(consts) + position]
        large = {operand}
        for eqn in jaxpr.eqns:
            if touched := large.intersection(variables(eqn.invars)):
                if self._fuses(eqn) and not runs_as_control(eqn):
                    large.update(var for var in eqn.outvars if size_of(var) >= size_of(operand))
                elif not (
                    holds_reduction(eqn) and all(self._only_reduces(eqn, v) for v in touched)
                ):
                    return False
        return large.isdisjoint(variables(jaxpr.outvars))
