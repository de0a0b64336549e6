"""Say why an equation cannot join a region, if it cannot."""

import functools
import math
from collections.abc import Callable, Hashable

import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import (
    CONTROL_FLOW,
    OUR_BODIES,
    called_body,
    holds_control_flow,
    is_ruled_call,
    runs_as_control,
    starts_region,
    within,
)
from jaxwgpu.frontend.flatten import flatten, signature
from jaxwgpu.frontend.regions.calls import open_any_call, rules_beside_jvp
from jaxwgpu.frontend.regions.control import bodies_of
from jaxwgpu.frontend.regions.policy import Policy
from jaxwgpu.frontend.rules import RULES, rule_of
from jaxwgpu.frontend.rules.common import dtype_of, shape_of, size_of
from jaxwgpu.frontend.rules.randomness import DRAWS, RANDOM
from jaxwgpu.frontend.sharding.layouts import avals_within, is_sharded, moves_shards
from jaxwgpu.frontend.translate import scalar, translate_equation
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.tensors import Tensor, argument, in_order
from jaxwgpu.runtime.device import open_device
from jaxwgpu.schedule.chunk import PIECES_WHEN_ALONE

# A piece may hold this much for each entry of a table: several copies of a sum's digits.
MAX_ENTRY_BYTES = 256

_KINDS = {
    "a sample of the gamma distribution, which has no kernel": ("random_gamma",),
    "random numbers other than Threefry's bits": ("random_", "rng_", "threefry", "philox"),
    "control flow, inside which regions are found": CONTROL_FLOW,
    "a map over shards, inside which regions are found": ("shard_map",),
    "a call that says where XLA runs it": ("compute_on", "fused_call"),
    "a collective": ("psum", "pmax", "pmin", "ppermute", "all_", "reduce_scatter", "axis_index"),
}

Question = Callable[["Support", JaxprEqn], str | None]


def _asked_once(question: Question) -> Question:
    """The same question, asked once for equations that are alike, and of a loop's bodies too."""

    @functools.wraps(question)
    def ask(support: "Support", eqn: JaxprEqn) -> str | None:
        if (key := (question, support._representative(eqn))) not in support._answers:
            within_bodies = support._first_answer_within(eqn, ask) if _is_control(eqn) else None
            support._answers[key] = within_bodies or question(support, eqn)
        return support._answers[key]

    return ask


class Support:
    """Each question gives the reason that an equation must stay in XLA, or None."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._representatives: dict[Hashable, JaxprEqn] = {}
        self._answers: dict[tuple[Question, JaxprEqn], str | None] = {}

    @_asked_once
    def obstacle(self, eqn: JaxprEqn) -> str | None:
        """Why it cannot join a region on any adapter."""
        name = eqn.primitive.name
        kind = next((kind for kind, names in _KINDS.items() if name.startswith(names)), None)
        if eqn.effects:
            return kind if kind == "a collective" else "an effect"
        if eqn.primitive in OUR_BODIES:
            if not self._policy.admits(eqn):
                return "traced under other options"
        elif any(
            map(rules_beside_jvp, within(eqn) if name in ("remat2", *CONTROL_FLOW) else [eqn])
        ):
            return "a primitive with a rule of its own for reverse mode"
        elif is_ruled_call(eqn) and starts_region(eqn):
            return None  # Lowering opens it, and finds the regions inside.
        elif name not in RULES and called_body(eqn) is None and not _is_control(eqn):
            return kind or f"jaxwgpu has no kernel for `{name}`."
        elif any(0 in getattr(atom.aval, "shape", ()) for atom in (*eqn.invars, *eqn.outvars)):
            return "an empty array"
        try:
            _register_dtypes(eqn)
        except UnsupportedError as cause:
            return str(cause)
        if name in (*DRAWS, *RANDOM):
            return "random numbers in shards" if any(map(is_sharded, avals_within([eqn]))) else None
        return "a change of sharding" if name in RULES and moves_shards(eqn) else None

    @_asked_once
    def lacking_dtype(self, eqn: JaxprEqn) -> str | None:
        """Why this adapter cannot run an equation that has a kernel."""
        try:
            open_device(self._policy.options.adapter).require_dtypes(_register_dtypes(eqn))
        except UnsupportedError as cause:
            return str(cause)
        return None

    @_asked_once
    def large_table(self, eqn: JaxprEqn) -> str | None:
        """Why it may not fit the adapter, even in pieces, since each piece holds a whole table."""
        if not rule_of(eqn).needs_whole_operand:
            return None
        options = self._policy.options
        binding = open_device(options.adapter).target.binding_bytes
        room = min(binding, (options.memory_limit or math.inf) / PIECES_WHEN_ALONE)
        if size_of(eqn.invars[0]) * MAX_ENTRY_BYTES <= room:
            return None
        return "it needs at once an array too large for a binding, or for `memory_limit`"

    def _representative(self, eqn: JaxprEqn) -> JaxprEqn:
        """The first equation that had the same primitive, parameters and types."""
        if eqn not in self._representatives:
            is_plain = eqn.primitive.name in RULES
            types = (x if isinstance(x, Literal) else x.aval for x in (*eqn.invars, *eqn.outvars))
            key = signature(eqn, types) if is_plain else eqn
            self._representatives[eqn] = self._representatives.setdefault(key, eqn)
        return self._representatives[eqn]

    def _first_answer_within(self, control: JaxprEqn, question: Question) -> str | None:
        bodies: list[ClosedJaxpr] = [body for body, _ in bodies_of(control)]
        opener = functools.partial(open_any_call, self._policy)
        for eqn in (eqn for body in bodies for eqn in flatten(body, opener).jaxpr.eqns):
            if reason := question(self, eqn):
                cause = f"XLA takes its steps, for `{eqn.primitive.name}` ({reason})"
                return reason if _is_control(eqn) else cause
        return None


def _is_control(eqn: JaxprEqn) -> bool:
    """Whether it is a loop or a branch that fuses if all in its bodies does."""
    return is_checkpointed_loop(eqn) or (runs_as_control(eqn) and bool(bodies_of(eqn)))


def is_checkpointed_loop(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name == "remat2" and holds_control_flow(eqn)


def _register_dtypes(eqn: JaxprEqn) -> set[np.dtype]:
    """The dtypes that it computes in. Raises `UnsupportedError` if it has no kernel."""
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
