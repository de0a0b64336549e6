"""Why an equation cannot join a region."""

import numpy as np
from jax.extend.core import JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import (
    CONTROL_FLOW,
    OUR_BODIES,
    RULED_CALLS,
    called_body,
    holds_reduction,
    within,
)
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.sharding.layouts import moves_shards
from jaxwgpu.frontend.translate import RULES, scalar, translate_equation
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.tensors import Tensor, argument, in_order

_KINDS = {
    "a convolution": ("conv_general_dilated",),
    "a gather or scatter": ("gather", "scatter", "dynamic_slice", "dynamic_update_slice"),
    "random numbers": ("random_", "threefry"),
    "a sort or cumulative operation": ("sort", "top_k", "cum"),
    "control flow, inside which regions are found": CONTROL_FLOW,
    "a map over shards, inside which regions are found": ("shard_map",),
    "a collective": ("psum", "pmax", "pmin", "ppermute", "all_", "reduce_scatter", "axis_index"),
}


def holds_control_flow(eqn: JaxprEqn) -> bool:
    return any(inner.primitive.name in (*CONTROL_FLOW, "shard_map") for inner in within(eqn))


def obstacle(eqn: JaxprEqn, options: Options) -> str | None:
    """The reason that holds on every adapter, if there is one."""
    name = eqn.primitive.name
    kind = next((kind for kind, names in _KINDS.items() if name.startswith(names)), None)
    if eqn.effects:
        return kind if kind == "a collective" else "an effect"
    if eqn.primitive in OUR_BODIES:
        if eqn.params["options"] != options:
            return "traced under other options"
    elif name in RULED_CALLS and holds_reduction(eqn):
        # Lowering opens it, and finds the regions inside.
        return "a checkpoint of a loop" if name == "remat2" and holds_control_flow(eqn) else None
    elif name not in RULES and called_body(eqn) is None:
        return kind or f"jaxwgpu has no kernel for `{name}`."
    elif any(0 in getattr(atom.aval, "shape", ()) for atom in (*eqn.invars, *eqn.outvars)):
        return "an empty array"
    try:
        register_dtypes(eqn)
    except UnsupportedError as cause:
        return str(cause)
    return "a change of sharding" if name in RULES and moves_shards(eqn) else None


def register_dtypes(eqn: JaxprEqn) -> set[np.dtype]:
    """Those that the equation computes in. Raises `UnsupportedError` if it has no kernel."""
    if not all(hasattr(atom.aval, "dtype") for atom in (*eqn.invars, *eqn.outvars)):
        raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive}` of what is no array.")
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
