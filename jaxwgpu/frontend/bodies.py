"""Equations that stand for a whole jaxpr: JAX's calls, and our own primitives."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, jaxpr_as_fun, jaxprs_in_params

from jaxwgpu.frontend.caches import cached, cached_while_alive
from jaxwgpu.frontend.rules import RULES, rule_of
from jaxwgpu.frontend.rules.common import shape_of, size_of
from jaxwgpu.frontend.rules.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rules.randomness import DRAWS, drawing_body
from jaxwgpu.schedule.uses import MAX_VECTOR_LENGTH

OUR_BODIES: dict[Primitive, Callable[..., ClosedJaxpr]] = {}
"""For each primitive of ours, what gives its body from its operands' types and its parameters."""

HIGH_CALL = "call_hi_primitive"
"""A class of `jax.experimental.hijax`, such as `ldexp`'s. It holds no body, but expands to one."""
SOLVER = "custom_linear_solve"
"""It runs one of its four bodies. The others serve only derivatives."""
WHOLE_FUNCTION = "jaxwgpu_function"
"""See `whole.py`."""
# Opening these changes no derivative...
PLAIN_CALLS = ("jit", "call", "closed_call", "eval_jaxpr", "xla_metadata_call", WHOLE_FUNCTION)
# ...but these must stay whole until nothing can transform them any more.
RULED_CALLS = (
    *("custom_jvp_call", "custom_vjp_call", "custom_vmap_call", "linear_call"),
    *("remat2", "remat_opt", "composite", HIGH_CALL, SOLVER),
)
CONTROL_FLOW = ("scan", "while", "cond")
# In a kernel, each element of a join computes every piece. XLA copies more than this faster.
MAX_PIECES = 16
# A loop within each element is written out if that takes no more steps, and no more equations.
MAX_UNROLLED_STEPS, MAX_UNROLLED_EQUATIONS = 64, 1024
# XLA takes a step over fewer elements than this in far less time than any dispatch.
MIN_LOOP_ELEMENTS = 2**10


class ScanBody(NamedTuple):
    """A scan's operands are those that every step shares, then its carries, then stacked ones."""

    body: ClosedJaxpr
    shared: int
    carried: int

    @staticmethod
    def of(eqn: JaxprEqn) -> "ScanBody | None":
        """The body of a `scan`. Shapes tell the groups apart, as releases record them variously."""
        body = eqn.params["jaxpr"]
        if (len(body.in_avals), len(body.out_avals)) != (len(eqn.invars), len(eqn.outvars)):
            return None
        unstacked, carried = (
            sum(shape_of(atom) == aval.shape for atom, aval in zip(*sides, strict=True))
            for sides in ((eqn.invars, body.in_avals), (eqn.outvars, body.out_avals))
        )
        return ScanBody(body, unstacked - carried, carried)


def closed(jaxpr: Any) -> ClosedJaxpr:
    return jaxpr if isinstance(jaxpr, ClosedJaxpr) else ClosedJaxpr(jaxpr, ())


def called_body(eqn: JaxprEqn) -> ClosedJaxpr | None:
    """The jaxpr that the equation stands for, if it is a call or can be written out as one."""
    if eqn.primitive.name in RULES:
        return None
    with eqn.ctx.manager:  # The mesh that it was traced under.
        return _called_body(eqn)


def _called_body(eqn: JaxprEqn) -> ClosedJaxpr | None:
    if eqn.primitive in OUR_BODIES:
        return OUR_BODIES[eqn.primitive]([atom.aval for atom in eqn.invars], **eqn.params)
    if eqn.primitive.name == HIGH_CALL or _source_in_jax(eqn.primitive):
        return _expanded(eqn)
    if eqn.primitive.name in DRAWS:
        return drawing_body(eqn)
    if eqn.primitive.name == SOLVER:
        counts, types = eqn.params["const_lengths"], tuple(atom.aval for atom in eqn.invars)
        first = counts.matvec + counts.vecmat
        used = (*range(first, first + counts.solve), *range(sum(counts), len(types)))
        return _of_some(eqn.params["jaxprs"].solve, types, used)
    if eqn.primitive.name in PLAIN_CALLS + RULED_CALLS:
        (body,) = (x for x in eqn.params.values() if isinstance(x, Jaxpr | ClosedJaxpr))
        return closed(body)
    if eqn.primitive.name == "scan" and (scan := _short_scan(eqn)):
        types = tuple(atom.aval for atom in eqn.invars)
        return _unrolled(*scan, types, eqn.params["length"], eqn.params["reverse"])
    return None


@cached_while_alive
def _of_some(body: ClosedJaxpr, types: tuple[Any, ...], used: tuple[int, ...]) -> ClosedJaxpr:
    return jax.make_jaxpr(lambda *x: jaxpr_as_fun(body)(*(x[k] for k in used)))(*types)


def runs_as_control(eqn: JaxprEqn) -> bool:
    """Whether it is a loop or a branch that cannot be written out."""
    name = eqn.primitive.name
    return name in CONTROL_FLOW and not (name == "scan" and _short_scan(eqn))


def _short_scan(eqn: JaxprEqn) -> ScanBody | None:
    """The scan's body, if it is only a short loop within each element, as a binary search is."""
    (_, *inner), length, scan = within(eqn), eqn.params["length"], ScanBody.of(eqn)
    if not scan or eqn.effects or holds_reduction(eqn) or any(map(holds_control_flow, inner)):
        return None
    most = MAX_UNROLLED_STEPS if scan.carried == len(eqn.outvars) else MAX_PIECES
    is_short = 0 < length <= most and length * len(inner) <= MAX_UNROLLED_EQUATIONS
    return scan if is_short and (length == 1 or not _is_stencil(*scan)) else None


@cached_while_alive
def _is_stencil(body: ClosedJaxpr, shared: int, carried: int) -> bool:
    """Whether an element of a step needs others of the step before, as by `roll` or `u[1:]`."""

    def shifts(jaxpr: Jaxpr, changing: Sequence[Any]) -> bool:
        reached = set(map(id, changing))  # A literal has no hash.
        for eqn in jaxpr.eqns:
            if not any(taken := [id(atom) in reached for atom in eqn.invars]):
                continue
            if call := called_body(eqn):
                if shifts(call.jaxpr, list(itertools.compress(call.jaxpr.invars, taken))):
                    return True
            elif taken[0] and is_shift(eqn):
                return True
            reached.update(map(id, eqn.outvars))
        return False

    return shifts(body.jaxpr, body.jaxpr.invars[shared : shared + carried])


def is_shift(eqn: JaxprEqn) -> bool:
    """Whether it takes most of a large first operand from other places."""
    rule, (x, *_) = rule_of(eqn), eqn.invars
    is_move = rule.only_moves or (rule.needs_whole_operand and rule.is_fused_by_xla)
    is_most = 2 * max(map(size_of, eqn.outvars)) >= size_of(x) >= MIN_LOOP_ELEMENTS
    dims = zip(shape_of(x), rule.destinations(eqn, 0), strict=True) if is_move else ()
    return is_most and any(to is None and size > MAX_VECTOR_LENGTH for size, to in dims)


@cached_while_alive
def _unrolled(
    body: ClosedJaxpr, shared: int, carried: int, types: tuple[Any, ...], length: int, reverse: bool
) -> ClosedJaxpr:
    def steps(*operands: Any) -> list[Any]:
        fixed, rest = operands[:shared], operands[shared:]
        carry, stacked, results = rest[:carried], rest[carried:], [()] * length
        for k in range(length)[:: -1 if reverse else 1]:
            rows = (jax.lax.index_in_dim(x, k, keepdims=False) for x in stacked)
            both = jaxpr_as_fun(body)(*fixed, *carry, *rows)
            carry, results[k] = both[:carried], both[carried:]
        return [*carry, *map(jax.numpy.stack, zip(*results, strict=True))]

    return jax.make_jaxpr(steps)(*types)


def is_ruled_call(eqn: JaxprEqn) -> bool:
    """Whether it is a call that carries a rule for some transformation."""
    return eqn.primitive.name in RULED_CALLS or bool(_source_in_jax(eqn.primitive))


@cached
def _source_in_jax(primitive: Primitive) -> Callable[..., Any] | None:
    """The function in plain JAX that implements a library's primitive, if there is one.

    Equinox makes primitives of such functions, as of Lineax's solver, and so does JAX's `sparse`.
    """
    if (layout := primitive.name.partition("_")[0]) in ("bcoo", "bcsr"):
        module = sys.modules.get(f"jax.experimental.sparse.{layout}")
        return getattr(module, f"_{primitive.name}_impl", None)
    impl = getattr(primitive.impl, "func", primitive.impl)
    return primitive.impl if getattr(impl, "__module__", "").startswith("equinox.") else None


@cached
def _implementation(
    primitive: Primitive, types: tuple[Any, ...], **params: Any
) -> ClosedJaxpr | None:
    source = _source_in_jax(primitive)
    assert source
    body = jax.make_jaxpr(functools.partial(source, **params))(*types)
    return None if any(eqn.primitive is primitive for eqn in body.jaxpr.eqns) else body


def _expanded(eqn: JaxprEqn) -> ClosedJaxpr | None:
    """The plain jaxpr of a hijax primitive or a library's, if it can be traced here."""
    if not all(hasattr(atom.aval, "dtype") for atom in (*eqn.invars, *eqn.outvars)):
        return None
    if eqn.primitive.name != HIGH_CALL:
        with contextlib.suppress(TypeError):  # It needs values, or its parameters have no hash.
            return _implementation(eqn.primitive, tuple(x.aval for x in eqn.invars), **eqn.params)
        return None
    expand = functools.partial(eqn.primitive.to_lojax, **eqn.params)
    # Outside its `shard_map`, the names of the mesh's axes are unbound.
    with contextlib.suppress(NameError):
        return jax.make_jaxpr(expand)(*(atom.aval for atom in eqn.invars))
    return None


def within(eqn: JaxprEqn) -> Iterator[JaxprEqn]:
    """The equation, and all those in its bodies, however deep."""
    yield eqn
    is_hidden = eqn.primitive.name in (HIGH_CALL, SOLVER) or _source_in_jax(eqn.primitive)
    expanded = called_body(eqn) if is_hidden else None
    for jaxpr in jaxprs_in_params(eqn.params) if expanded is None else [expanded.jaxpr]:
        for inner in jaxpr.eqns:
            yield from within(inner)


def starts_region(eqn: JaxprEqn) -> bool:
    """Whether it may be worth a trip to the GPU: it holds a reduction, or a loop over arrays."""
    is_leaf = eqn.primitive.name in RULES
    return holds_reduction(eqn) or (not is_leaf and any(map(_is_array_loop, within(eqn))))


def _is_array_loop(eqn: JaxprEqn) -> bool:
    """Whether it is a loop that stays one, and does arithmetic on arrays at each step.

    Moving elements does not count, nor does updating some, which XLA does in place.
    """

    def is_arithmetic(inner: JaxprEqn) -> bool:
        is_large = max(map(size_of, inner.outvars), default=0) >= MIN_LOOP_ELEMENTS
        return is_large and inner.primitive.name in ELEMENTWISE

    is_loop = eqn.primitive.name in ("scan", "while")
    return is_loop and any(map(is_arithmetic, within(eqn))) and runs_as_control(eqn)


def holds_reduction(eqn: JaxprEqn) -> bool:
    """Whether it or an equation within it is a reduction of some kind."""
    is_leaf = eqn.primitive.name in RULES
    return _is_reduction(eqn) if is_leaf else any(map(_is_reduction, within(eqn)))


def _is_reduction(eqn: JaxprEqn) -> bool:
    starts = rule_of(eqn).starts_region
    # Our own primitives count as reductions, since their user chose the GPU.
    return starts(eqn) if callable(starts) else starts or eqn.primitive in OUR_BODIES


def holds_control_flow(eqn: JaxprEqn) -> bool:
    return any(inner.primitive.name in (*CONTROL_FLOW, "shard_map") for inner in within(eqn))
