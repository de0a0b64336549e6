"""From a jaxpr to its parts: open its calls, fuse inside its control flow, and partition it.

This happens twice. While `fuse` traces, each region becomes a `fused_p`, and JAX itself transforms
whatever lies between them. When a `fused_p` is lowered, its body may be a derivative, and the
adapter is known, so it is partitioned again.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, jaxpr_as_fun

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import (
    CONTROL_FLOW,
    HIGH_CALL,
    OUR_BODIES,
    PLAIN_CALLS,
    ScanBody,
    called_body,
    closed,
    holds_control_flow,
    holds_reduction,
    is_ruled_call,
    runs_as_control,
    within,
)
from jaxwgpu.frontend.caches import cached_while_alive
from jaxwgpu.frontend.derivatives import ArrayFunction, Stage
from jaxwgpu.frontend.flatten import (
    Atom,
    Flat,
    Opened,
    Opener,
    flatten,
    open_body,
    rewritten,
)
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.control import Rebuilder, bodies_of
from jaxwgpu.frontend.regions.host import host_work
from jaxwgpu.frontend.regions.partition import Part, partition, repeated
from jaxwgpu.frontend.regions.residuals import split_wide_results
from jaxwgpu.frontend.regions.steps import as_choice, as_map
from jaxwgpu.frontend.regions.wide import is_worth_repeating, wide_variables
from jaxwgpu.frontend.regions.zeros import without_zeros
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.rules.randomness import DRAWS, RANDOM
from jaxwgpu.frontend.sharding.layouts import avals_within, is_sharded, moves_shards
from jaxwgpu.frontend.translate import RULES, scalar, translate_equation
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.tensors import Tensor, argument, in_order

Finder = Callable[[JaxprEqn, Options], str | None]
"""Says why an equation must stay in XLA, if it must."""

Fusing = Callable[[Options], Stage]

_KINDS = {
    "a convolution": ("conv_general_dilated",),
    "random numbers other than Threefry's bits": ("random_", "rng_", "threefry", "philox"),
    "control flow, inside which regions are found": CONTROL_FLOW,
    "a map over shards, inside which regions are found": ("shard_map",),
    "a call that says where XLA runs it": ("compute_on", "fused_call"),
    "a collective": ("psum", "pmax", "pmin", "ppermute", "all_", "reduce_scatter", "axis_index"),
}


def find_parts(
    jaxpr: ClosedJaxpr,
    options: Options,
    fuses: Callable[[JaxprEqn], bool],
    fusing: Fusing,
    *,
    is_final: bool,
    slices_on_host: bool = False,
) -> tuple[Flat, list[Part]]:
    """`is_final` once nothing can differentiate. Until then a region is the user's own equations.

    `fusing` finds the regions in the bodies of XLA's loops and branches.
    """
    opener = functools.partial(open_call, options=options, is_final=is_final)
    flat = _opened(flatten(jaxpr, opener), opener, is_final=is_final)
    if any(map(is_sharded, avals_within(flat.jaxpr.eqns))):
        fuses = functools.partial(_fuses_on_shards, fuses)
    if is_final:
        flat = split_wide_results(flat, opener, fuses)
    targets = [eqn for eqn in flat.jaxpr.eqns if holds_reduction(eqn) and not fuses(eqn)]
    if (rebuilder := Rebuilder(flat.jaxpr, targets, opener, fuses, fusing, options)).targets:
        flat = rewritten(flat, rebuilder)
    # The parts of one region go to the GPU together, or not at all.
    how: Any = dict(
        options=options.insisting() if is_final else options, slices_on_host=slices_on_host
    )
    parts = _partition(flat.jaxpr, fuses, **how)
    inside = {id(eqn) for part in parts if part.is_region for eqn in part.body.jaxpr.eqns}
    control = (eqn for eqn in flat.jaxpr.eqns if eqn.primitive.name in CONTROL_FLOW)
    # Only now is it sure that XLA will not run them, and so round them otherwise than under `jit`.
    if is_final and not inside.isdisjoint(map(id, control)):
        left = {id(eqn) for eqn in flat.jaxpr.eqns} - inside
        flat = _absorbed(flat, left, opener, fuses)
        parts = _partition(flat.jaxpr, fuses, **how)
    again = set(map(id, repeated(parts)))
    agreeing = (rebuilder.repeats or any(id(e) in again for e in p.body.jaxpr.eqns) for p in parts)
    return flat, [replace(part, must_agree=own) for part, own in zip(parts, agreeing, strict=True)]


def with_fused_bodies(region: ClosedJaxpr, options: Options, fusing: Fusing) -> ClosedJaxpr:
    """A region as it is best differentiated: JAX keeps only operands for each step of its loops."""
    opener = functools.partial(open_call, options=options, is_final=False)
    flat = flatten(region, opener)
    targets = [eqn for eqn in flat.jaxpr.eqns if holds_reduction(eqn)]
    rebuilder = Rebuilder(
        flat.jaxpr, targets, opener, lambda eqn: not obstacle(eqn, options), fusing, options
    )
    jaxpr, consts = rewritten(flat, rebuilder) if rebuilder.targets else flat
    constvars, invars = jaxpr.invars[: len(consts)], jaxpr.invars[len(consts) :]
    return ClosedJaxpr(
        Jaxpr(constvars, invars, jaxpr.outvars, jaxpr.eqns, jaxpr.effects, jaxpr.debug_info), consts
    )


def _fuses_on_shards(fuses: Callable[[JaxprEqn], bool], eqn: JaxprEqn) -> bool:
    """Each step may need a collective, so XLA runs the loop."""
    return fuses(eqn) and not (runs_as_control(eqn) or _is_checkpointed_loop(eqn))


def _partition(
    jaxpr: Jaxpr, fuses: Callable[[JaxprEqn], bool], options: Options, slices_on_host: bool
) -> list[Part]:
    on_host = host_work(jaxpr, fuses, with_slices=slices_on_host)
    split = functools.partial(partition, jaxpr, lambda eqn: id(eqn) not in on_host and fuses(eqn))
    parts, once = split(), set[int]()
    wide = wide_variables(filter(fuses, jaxpr.eqns)) if parts[1:] else set()
    while not options.offloads_always and (again := repeated(parts)):
        made = wide.intersection(var for eqn in again for var in eqn.outvars)
        if any(is_worth_repeating(var, options) for var in made):
            break
        parts = split(once=(once := once | set(map(id, again))))
    return parts


def _opened(flat: Flat, opener: Opener, *, is_final: bool) -> Flat:
    new = without_zeros(flat.jaxpr, only_exactly=not is_final)
    return rewritten(flat, lambda eqn: new.get(id(eqn)) or opener(eqn)) if new else flat


def _absorbed(
    flat: Flat, left: set[int], opener: Opener, fuses: Callable[[JaxprEqn], bool]
) -> Flat:
    """Make the control flow of regions as plain as it can be. The ids in `left` are XLA's."""

    def plainer(eqn: JaxprEqn) -> Opened:
        if opened := opener(eqn):
            return opened
        if id(eqn) not in left and eqn.primitive.name == "scan":
            return open_body(eqn) or as_map(eqn, opener)
        return as_choice(eqn) if id(eqn) not in left and eqn.primitive.name == "cond" else None

    def flat_body(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        body = split_wide_results(
            flatten(jax.make_jaxpr(function)(*operands), opener), opener, fuses
        )
        jaxpr, consts = _absorbed(body, set(), opener, fuses)
        return jaxpr_as_fun(closed(jaxpr))(*consts, *operands)

    flat = _opened(rewritten(flat, plainer), opener, is_final=True)
    targets = [eqn for eqn in flat.jaxpr.eqns if runs_as_control(eqn) and fuses(eqn)]
    always = Options(offload="always")  # All of it is in one region by now.
    rebuilder = Rebuilder(
        flat.jaxpr, targets, opener, fuses, lambda _: flat_body, always, sinks_stacks=True
    )
    return rewritten(flat, rebuilder) if targets else flat


def open_call(eqn: JaxprEqn, *, options: Options, is_final: bool) -> Opened:
    name = eqn.primitive.name
    if name in ("argmax", "argmin"):
        return _with_narrow_indices(eqn)
    if name == "cond" and eqn.params.get("branches_platforms") == (("mosaic",), None):
        return eqn.params["branches"][1], eqn.invars[1:]  # As in `diag`. The first is Pallas's.
    if name == "scan" and eqn.params["length"] == 0 and (scan := ScanBody.of(eqn)):
        return _without_steps(eqn, scan)
    if not is_final and rules_beside_jvp(eqn) == {"vjp_fwd"} and "jvp" not in _own_rules(eqn):
        return _as_custom_vjp(eqn)
    if eqn.primitive in OUR_BODIES:
        opens = eqn.params.get("is_region") and _may_join(eqn, options)
    else:
        opens = (name in PLAIN_CALLS and not _places_arrays(eqn)) or (
            is_final and is_ruled_call(eqn)
        )
    return open_body(eqn) if opens else None


def _may_join(eqn: JaxprEqn, options: Options) -> bool:
    """Whether an equation of ours keeps its meaning in a region that has these options."""
    own = eqn.params["options"]
    insists = eqn.params.get("is_region") and own.offloads_always
    is_alike = replace(own, offload=options.offload) == options
    return is_alike and (options.offloads_always or not insists)


def _without_steps(eqn: JaxprEqn, scan: ScanBody) -> tuple[ClosedJaxpr, Sequence[Atom]]:
    carries = eqn.invars[scan.shared :][: scan.carried]
    stacks: list[Any] = [var.aval for var in eqn.outvars[scan.carried :]]

    def unchanged(*values: Any) -> list[Any]:
        return [*values, *map(jnp.zeros_like, stacks)]

    return jax.make_jaxpr(unchanged)(*(atom.aval for atom in carries)), carries


def _own_rules(eqn: JaxprEqn) -> dict[str, Any]:
    """The rules for derivatives that a `HIGH_CALL`'s class defines."""
    if eqn.primitive.name != HIGH_CALL:
        return {}
    own = eqn.params["_prim"]
    kind = type(getattr(own, "prim", own))  # Some releases of JAX wrap it under `vmap`.
    base = next(each for each in reversed(kind.__mro__) if "expand" in vars(each))
    rules = {name: getattr(kind, name) for name in ("jvp", "lin", "vjp_fwd")}
    return {name: rule for name, rule in rules.items() if rule is not getattr(base, name)}


def rules_beside_jvp(eqn: JaxprEqn) -> set[str]:
    """The rules of a hijax primitive that differentiating it by `jvp`, as a region is, would lose.

    Those of JAX's own primitives agree with their `jvp`.
    """
    rules = _own_rules(eqn)
    agreeing = {name for name, rule in rules.items() if rule.__module__.startswith("jax.")}
    return set(rules) - ({"jvp", *agreeing} if "jvp" in rules else set())


def _as_custom_vjp(eqn: JaxprEqn) -> Opened:
    """That brings a rule for reverse mode alone through `jvp`."""
    if eqn.effects or called_body(eqn) is None:
        return None

    def call(*operands: Any) -> Sequence[Any]:
        return eqn.primitive.bind(*operands, **eqn.params)

    ruled = jax.custom_vjp(call)
    ruled.defvjp(functools.partial(jax.vjp, call), lambda pull_back, changes: pull_back(changes))
    return jax.make_jaxpr(ruled)(*(atom.aval for atom in eqn.invars)), eqn.invars


def _places_arrays(eqn: JaxprEqn) -> bool:
    shardings = (*eqn.params.get("in_shardings", ()), *eqn.params.get("out_shardings", ()))
    return any(isinstance(sharding, jax.sharding.Sharding) for sharding in shardings)


def _with_narrow_indices(eqn: JaxprEqn) -> Opened:
    """Indices are widened afterwards, so JAX's x64 mode needs no 64-bit adapter for them."""
    aval: Any = eqn.invars[0].aval
    (axis,), dtype = eqn.params["axes"], eqn.params["index_dtype"]
    if np.dtype(dtype).itemsize <= 4 or aval.shape[axis] > np.iinfo(np.int32).max:
        return None
    find = getattr(jax.lax, eqn.primitive.name)
    return jax.make_jaxpr(lambda x: find(x, axis, np.int32).astype(dtype))(aval), eqn.invars


def obstacle(eqn: JaxprEqn, options: Options) -> str | None:
    """Why the equation cannot join a region on any adapter, if it cannot."""
    name = eqn.primitive.name
    kind = next((kind for kind, names in _KINDS.items() if name.startswith(names)), None)
    if is_control(eqn) and (inner := reason_within(eqn, options, obstacle)):
        return inner
    if eqn.effects:
        return kind if kind == "a collective" else "an effect"
    if eqn.primitive in OUR_BODIES:
        if not _may_join(eqn, options):
            return "traced under other options"
    elif any(map(rules_beside_jvp, within(eqn) if name in ("remat2", *CONTROL_FLOW) else [eqn])):
        return "a primitive with a rule of its own for reverse mode"
    elif is_ruled_call(eqn) and holds_reduction(eqn):
        return None  # Lowering opens it, and finds the regions inside.
    elif name not in RULES and called_body(eqn) is None and not is_control(eqn):
        return kind or f"jaxwgpu has no kernel for `{name}`."
    elif any(0 in getattr(atom.aval, "shape", ()) for atom in (*eqn.invars, *eqn.outvars)):
        return "an empty array"
    try:
        register_dtypes(eqn)
    except UnsupportedError as cause:
        return str(cause)
    if name in (*DRAWS, *RANDOM):
        return "random numbers in shards" if any(map(is_sharded, avals_within([eqn]))) else None
    return "a change of sharding" if name in RULES and moves_shards(eqn) else None


def is_control(eqn: JaxprEqn) -> bool:
    """Whether it is a loop or a branch that fuses if all in its bodies does."""
    return _is_checkpointed_loop(eqn) or (runs_as_control(eqn) and bool(bodies_of(eqn)))


def _is_checkpointed_loop(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name == "remat2" and holds_control_flow(eqn)


def reason_within(eqn: JaxprEqn, options: Options, find: Finder) -> str | None:
    """What `find` says of the first equation in its bodies of which it says anything."""
    reasons = (_first_reason(body, options, find) for body, _ in bodies_of(eqn))
    return next(filter(None, reasons), None)


@cached_while_alive
def _first_reason(body: ClosedJaxpr, options: Options, find: Finder) -> str | None:
    opener = functools.partial(open_call, options=options, is_final=True)
    for eqn in flatten(body, opener).jaxpr.eqns:
        if reason := find(eqn, options):
            return (
                reason
                if is_control(eqn)
                else f"XLA takes its steps, for `{eqn.primitive.name}` ({reason})"
            )
    return None


def register_dtypes(eqn: JaxprEqn) -> set[np.dtype]:
    """Those that the equation computes in. Raises `UnsupportedError` if it has no kernel."""
    if not all(hasattr(atom.aval, "dtype") for atom in (*eqn.invars, *eqn.outvars)):
        raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive}` of what is no array.")
    if runs_as_control(eqn):
        return {register_dtype(dtype_of(atom)) for atom in (*eqn.invars, *eqn.outvars)}
    operands = {
        atom: argument(k, shape_of(atom), dtype_of(atom))
        for k, atom in enumerate(eqn.invars)
        if not isinstance(atom, Literal)
    }
    args = [scalar(a, a.val) if isinstance(a, Literal) else operands[a] for a in eqn.invars]
    results = translate_equation(eqn, *args)
    if [x.dtype for x in results] != [register_dtype(dtype_of(var)) for var in eqn.outvars]:
        raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive}` of these dtypes.")
    return {item.dtype for item in in_order(results) if isinstance(item, Tensor)}
