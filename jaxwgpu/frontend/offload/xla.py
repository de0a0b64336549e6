"""Estimate the time and the memory that XLA takes on a CPU, from a jaxpr alone."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxprs_in_params

from jaxwgpu.frontend.bodies import CONTROL_FLOW, closed
from jaxwgpu.frontend.flatten import Atom, flatten, open_body, variables
from jaxwgpu.frontend.regions.wide import size_of
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.rules.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.rules.randomness import RANDOM
from jaxwgpu.frontend.rules.running import CUMULATIVE, WINDOWS
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.ir.flow import USUAL_STEPS

# Nanoseconds of one core, for each element of each kind of work. They are fitted to the
# benchmark's programs on a Xeon, at the sizes where a GPU starts to pay.
NANOSECONDS = {
    "arithmetic": 0.05,
    "vector function": 0.5,
    "scalar function": 6.0,
    "reduction": 0.2,
    "search": 1.0,
    "product": 0.03,
    "gather": 0.5,
    "scatter": 1.5,
    "sort": 8.0,
    "prefix": 2.0,
    "window": 0.5,
    "threefry": 5.0,
    "byte in cache": 0.05,
    "byte in memory": 0.3,
}
# XLA gives these to one core.
SERIAL = ("scatter",)
# It wakes another core for each so many nanoseconds of work, and n cores do the work of n to this.
GRAIN, SCALING = 100_000, 0.8
# A larger array leaves the cache, and its pages are fresh from the system at every call.
CACHED_BYTES = 2**24

_VECTOR_FUNCTIONS = ("exp", "exp2", "log", "tanh", "logistic", "div", "sqrt", "rsqrt", "erf")
_SCALAR_FUNCTIONS = (
    *("pow", "log1p", "expm1", "cbrt", "rem", "erfc", "erf_inv", "lgamma", "digamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh"),
)
_UNSTORED = {*MOVEMENT, *ELEMENTWISE, *GATHERS, *RANDOM}


class Work(NamedTuple):
    kind: str
    elements: float
    repeats: int = 1

    def seconds(self, cores: int) -> float:
        alone = self.elements * NANOSECONDS[self.kind]
        busy = 1 if self.kind in SERIAL else min(cores, 1 + alone / GRAIN)
        return self.repeats * alone / busy**SCALING / 1e9


def xla_seconds(body: ClosedJaxpr, cores: int) -> float:
    return sum(own.seconds(cores) for own in work_in(body.jaxpr))


def xla_bytes(jaxpr: Jaxpr) -> int:
    """The most that it holds at once, beside its operands."""
    return peak_bytes(_flat(jaxpr), _peak_in_bodies)


@functools.lru_cache(maxsize=64)
def _flat(jaxpr: Jaxpr) -> Jaxpr:
    return flatten(closed(jaxpr), open_body).jaxpr


def nbytes_of(atom: Atom) -> int:
    return size_of(atom) and size_of(atom) * getattr(dtype_of(atom), "itemsize", 8)


def stored(jaxpr: Jaxpr) -> set[Var]:
    """XLA fuses arithmetic with arithmetic, but seldom with a reduction or anything else."""
    whole = [eqn for eqn in jaxpr.eqns if eqn.primitive.name not in _UNSTORED]
    found = variables([*jaxpr.outvars, *(x for eqn in whole for x in (*eqn.invars, *eqn.outvars))])
    given = set(jaxpr.invars)
    for eqn in jaxpr.eqns:
        is_view = eqn.primitive.name in MOVEMENT and given.issuperset(variables(eqn.invars))
        if is_view and all(
            size_of(var) <= size_of(*eqn.invars[:1] or [var]) for var in eqn.outvars
        ):
            given.update(eqn.outvars)
    return set(found) - given


def every_stored(jaxpr: Jaxpr) -> Iterator[tuple[JaxprEqn, Var]]:
    """Each with the equation that makes it, within loops and branches too."""
    kept = stored(flat := _flat(jaxpr))
    for eqn in flat.eqns:
        yield from ((eqn, var) for var in eqn.outvars if var in kept)
        for body in jaxprs_in_params(eqn.params):
            yield from every_stored(body)


def _peak_in_bodies(eqn: JaxprEqn) -> int:
    return max(map(xla_bytes, jaxprs_in_params(eqn.params)), default=0)


def peak_bytes(jaxpr: Jaxpr, in_bodies: Callable[[JaxprEqn], int]) -> int:
    kept, held, peak = stored(jaxpr), set[Var](), 0
    held.update(kept.intersection(variables(jaxpr.outvars)))
    for eqn in reversed(jaxpr.eqns):
        held.difference_update(eqn.outvars)
        held.update(kept.intersection(variables(eqn.invars)))
        made = sum(map(nbytes_of, kept.intersection(eqn.outvars)))
        peak = max(peak, max(made, in_bodies(eqn)) + sum(map(nbytes_of, held)))
    return peak


def work_in(jaxpr: Jaxpr) -> Iterator[Work]:
    flat = _flat(jaxpr)
    for nbytes in map(nbytes_of, stored(flat)):
        yield Work("byte in cache" if nbytes <= CACHED_BYTES else "byte in memory", nbytes)
    for eqn in flat.eqns:
        if eqn.primitive.name in CONTROL_FLOW:
            yield from _work_of_control(eqn)
        elif eqn.primitive.name not in MOVEMENT:
            yield _work_of(eqn)


def _work_of_control(eqn: JaxprEqn) -> list[Work]:
    bodies = [list(work_in(body)) for body in jaxprs_in_params(eqn.params)]
    if eqn.primitive.name == "cond":
        return max(bodies, key=lambda body: sum(own.seconds(1) for own in body))
    steps = eqn.params.get("length", USUAL_STEPS)
    return [own._replace(repeats=own.repeats * steps) for body in bodies for own in body]


def _work_of(eqn: JaxprEqn) -> Work:
    name, params = eqn.primitive.name, eqn.params
    result = max(map(size_of, eqn.outvars), default=0)
    largest = max([result, *map(size_of, eqn.invars)])
    if name == "dot_general":
        (summed, _), _ = params["dimension_numbers"]
        terms = result * math.prod(shape_of(eqn.invars[0])[dim] for dim in summed)
        # A thin product waits for memory.
        return max(Work("product", terms), Work("reduction", largest), key=lambda w: w.seconds(1))
    if name in GATHERS:
        return Work("gather", result)
    if name in SCATTERS:
        is_scatter = name.startswith("scatter")
        return Work("scatter" if is_scatter else "gather", size_of(eqn.invars[1 + is_scatter]))
    if name == "sort":
        length = shape_of(eqn.invars[0])[params["dimension"]]
        return Work("sort", largest * math.log2(max(1, length)))
    if name in WINDOWS:
        pooled = min(map(size_of, (*eqn.invars, *eqn.outvars)))
        return Work("window", pooled * math.prod(params["window_dimensions"]))
    return Work(_kind_of(name), largest)


def _kind_of(name: str) -> str:
    kinds = {
        "threefry": ("threefry2x32",),
        "search": ("argmax", "argmin", "top_k", "approx_top_k"),
        "prefix": CUMULATIVE,
        "vector function": _VECTOR_FUNCTIONS,
        "scalar function": _SCALAR_FUNCTIONS,
        "arithmetic": _UNSTORED,
    }
    return next((kind for kind, names in kinds.items() if name in names), "reduction")
