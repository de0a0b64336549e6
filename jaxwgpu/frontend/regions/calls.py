"""Say which calls to open, so that the equations in them can join regions."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.bodies import (
    HIGH_CALL,
    OUR_BODIES,
    PLAIN_CALLS,
    ScanBody,
    called_body,
    is_ruled_call,
)
from jaxwgpu.frontend.flatten import Opened, open_body, standing_for
from jaxwgpu.frontend.regions.policy import Policy


def open_plain_call(policy: Policy, eqn: JaxprEqn) -> Opened:
    """What stands in for an equation while tracing. No derivative changes by it."""
    if rules_beside_jvp(eqn) == {"vjp_fwd"} and "jvp" not in _derivative_rules(eqn):
        return _as_custom_vjp(eqn)
    return _open_call(policy, eqn)


def open_any_call(policy: Policy, eqn: JaxprEqn) -> Opened:
    """What stands in for an equation at lowering, when nothing can transform it any more."""
    return open_body(eqn) if is_ruled_call(eqn) else _open_call(policy, eqn)


def _open_call(policy: Policy, eqn: JaxprEqn) -> Opened:
    name = eqn.primitive.name
    if name in ("argmax", "argmin"):
        return _with_narrow_indices(eqn)
    if name == "cond" and eqn.params.get("branches_platforms") == (("mosaic",), None):
        return eqn.params["branches"][1], eqn.invars[1:]  # As in `diag`. The first is Pallas's.
    if name == "scan" and eqn.params["length"] == 0 and (scan := ScanBody.of(eqn)):
        return _without_steps(eqn, scan)
    if eqn.primitive in OUR_BODIES:
        return open_body(eqn) if eqn.params.get("is_region") and policy.admits(eqn) else None
    return open_body(eqn) if name in PLAIN_CALLS and not _places_arrays(eqn) else None


def _without_steps(eqn: JaxprEqn, scan: ScanBody) -> Opened:
    carries = eqn.invars[scan.shared :][: scan.carried]
    stacks: list[Any] = [var.aval for var in eqn.outvars[scan.carried :]]
    return standing_for(lambda *values: [*values, *map(jnp.zeros_like, stacks)], carries)


def _derivative_rules(eqn: JaxprEqn) -> dict[str, Any]:
    """The rules for derivatives that a `HIGH_CALL`'s class defines."""
    if eqn.primitive.name != HIGH_CALL:
        return {}
    instance = eqn.params["_prim"]
    kind = type(getattr(instance, "prim", instance))  # Some releases wrap it under `vmap`.
    base = next(parent for parent in reversed(kind.__mro__) if "expand" in vars(parent))
    rules = {name: getattr(kind, name) for name in ("jvp", "lin", "vjp_fwd")}
    return {name: rule for name, rule in rules.items() if rule is not getattr(base, name)}


def rules_beside_jvp(eqn: JaxprEqn) -> set[str]:
    """The rules of a hijax primitive that differentiating it by `jvp`, as a region is, would lose.

    Those of JAX's own primitives agree with their `jvp`.
    """
    rules = _derivative_rules(eqn)
    agreeing = {name for name, rule in rules.items() if rule.__module__.startswith("jax.")}
    return set(rules) - ({"jvp", *agreeing} if "jvp" in rules else set())


def _as_custom_vjp(eqn: JaxprEqn) -> Opened:
    """The same call under `custom_vjp`, which brings a rule for reverse mode through `jvp`."""
    if eqn.effects or called_body(eqn) is None:
        return None

    def call(*operands: Any) -> Sequence[Any]:
        return eqn.primitive.bind(*operands, **eqn.params)

    ruled = jax.custom_vjp(call)
    ruled.defvjp(functools.partial(jax.vjp, call), lambda pull_back, changes: pull_back(changes))
    return standing_for(ruled, eqn.invars)


def _places_arrays(eqn: JaxprEqn) -> bool:
    shardings = (*eqn.params.get("in_shardings", ()), *eqn.params.get("out_shardings", ()))
    return any(isinstance(sharding, jax.sharding.Sharding) for sharding in shardings)


def _with_narrow_indices(eqn: JaxprEqn) -> Opened:
    """The same search in 32 bits, widened afterwards, so x64 mode needs no 64-bit adapter."""
    aval: Any = eqn.invars[0].aval
    (axis,), dtype = eqn.params["axes"], eqn.params["index_dtype"]
    if np.dtype(dtype).itemsize <= 4 or aval.shape[axis] > np.iinfo(np.int32).max:
        return None
    find = getattr(jax.lax, eqn.primitive.name)
    return standing_for(lambda x: find(x, axis, np.int32).astype(dtype), eqn.invars)
