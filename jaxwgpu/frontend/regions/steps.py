"""From a jaxpr to its steps: open its calls, fuse inside its control flow, and partition it.

This happens twice. While `fuse` traces, each region becomes a `fused_p`, and JAX itself transforms
whatever lies between them. When a `fused_p` is lowered, its body may be a derivative, and the
adapter is known, so it is partitioned again.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn

from jaxwgpu.frontend.bodies import OUR_BODIES, PLAIN_CALLS, RULED_CALLS, called_body, closed
from jaxwgpu.frontend.derivatives import Stage
from jaxwgpu.frontend.flatten import Atom, Flat, Opener, flatten
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.control import Rebuilder
from jaxwgpu.frontend.regions.masks import Masker
from jaxwgpu.frontend.regions.partition import Step, partition


class Steps(NamedTuple):
    flat: Flat
    steps: list[Step]


def find_steps(
    jaxpr: ClosedJaxpr,
    options: Options,
    fuses: Callable[[JaxprEqn], bool],
    stage: Stage,
    *,
    is_final: bool,
) -> Steps:
    """`stage` fuses the bodies of control flow. `is_final` once nothing can differentiate."""
    opener = functools.partial(open_call, options=options, is_final=is_final)
    flat = flatten(jaxpr, opener)
    if (masker := Masker(flat.jaxpr)).targets:
        flat = _rewritten(flat, lambda eqn: masker(eqn) or opener(eqn))
    if (rebuilder := Rebuilder(flat.jaxpr, opener, fuses, stage)).targets:
        flat = _rewritten(flat, rebuilder)
    return Steps(flat, partition(flat.jaxpr, fuses))


def _rewritten(flat: Flat, opener: Opener) -> Flat:
    jaxpr, consts = flatten(closed(flat.jaxpr), opener)
    return Flat(jaxpr, consts + flat.consts)


def open_call(
    eqn: JaxprEqn, *, options: Options, is_final: bool
) -> tuple[ClosedJaxpr, Sequence[Atom]] | None:
    name = eqn.primitive.name
    if name in ("argmax", "argmin"):
        return _with_narrow_indices(eqn)
    if eqn.primitive in OUR_BODIES:
        opens = eqn.params.get("is_region") and eqn.params["options"] == options
    else:
        opens = (name in PLAIN_CALLS and not _places_arrays(eqn)) or (
            name in RULED_CALLS and is_final
        )
    body = called_body(eqn) if opens else None
    return None if body is None else (body, eqn.invars)


def _places_arrays(eqn: JaxprEqn) -> bool:
    shardings = (*eqn.params.get("in_shardings", ()), *eqn.params.get("out_shardings", ()))
    return any(isinstance(sharding, jax.sharding.Sharding) for sharding in shardings)


def _with_narrow_indices(eqn: JaxprEqn) -> tuple[ClosedJaxpr, Sequence[Atom]] | None:
    """Indices are widened afterwards, so JAX's x64 mode needs no 64-bit adapter for them."""
    aval: Any = eqn.invars[0].aval
    (axis,), dtype = eqn.params["axes"], eqn.params["index_dtype"]
    if np.dtype(dtype).itemsize <= 4 or aval.shape[axis] > np.iinfo(np.int32).max:
        return None
    find = getattr(jax.lax, eqn.primitive.name)
    return jax.make_jaxpr(lambda x: find(x, axis, np.int32).astype(dtype))(aval), eqn.invars
