"""Estimate the time and the memory that XLA takes on a CPU, from a jaxpr alone."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxprs_in_params

from jaxwgpu.frontend.bodies import CONTROL_FLOW, closed
from jaxwgpu.frontend.caches import cached_while_alive
from jaxwgpu.frontend.flatten import Atom, flatten, open_body, variables
from jaxwgpu.frontend.regions.control import bodies_of
from jaxwgpu.frontend.regions.wide import size_of, wide_variables
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.rules.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.rules.randomness import RANDOM
from jaxwgpu.frontend.rules.running import CUMULATIVE, WINDOWS
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.ir.flow import USUAL_STEPS

# Nanoseconds of one core, for each element of each kind of work. They are fitted to the
# benchmark's programs and a dozen single operations on a Xeon, at the sizes where a GPU starts to
# pay. They lean low, so that an error costs a missed gain rather than a loss.
NANOSECONDS = {
    "arithmetic": 0.06,
    "vector function": 0.12,
    "scalar function": 7.0,
    "reduction": 0.12,
    "search": 0.3,
    "top_k": 3.3,
    "product": 0.019,
    "gather": 0.7,
    "scatter": 0.5,
    "sort": 15.0,
    "prefix": 1.6,
    "window": 0.4,
    "threefry": 11.0,
    "byte in cache": 0.16,
    "byte in memory": 0.24,
    "byte of an operand": 0.04,
}
# A core sorts whole rows, and this many elements or more.
SORT_SHARE = 2**15
# XLA wakes another core for each so many nanoseconds of work, and n cores do the work of n to this.
GRAIN, SCALING = 110_000, 0.8
# A larger array leaves the cache, and its pages are fresh from the system at every call.
CACHED_BYTES = 2**24

_VECTOR_FUNCTIONS = (
    *("exp", "exp2", "log", "tanh", "logistic", "div", "sqrt", "rsqrt", "erf", "sin", "cos"),
)
_SCALAR_FUNCTIONS = (
    *("pow", "log1p", "expm1", "cbrt", "rem", "erfc", "erf_inv", "lgamma", "digamma"),
    *("tan", "asin", "acos", "atan", "atan2", "sinh", "cosh"),
)
_UNSTORED = {*MOVEMENT, *ELEMENTWISE, *GATHERS, *RANDOM}


class Work(NamedTuple):
    kind: str
    elements: float
    most_cores: float = math.inf
    repeats: int = 1

    def seconds(self, cores: int) -> float:
        alone = self.elements * NANOSECONDS[self.kind]
        busy = min(cores, self.most_cores, 1 + alone / GRAIN)
        return self.repeats * alone / busy**SCALING / 1e9


def xla_seconds(body: ClosedJaxpr, cores: int) -> float:
    uncached = max(0, sum(map(nbytes_of, body.jaxpr.invars)) - 4 * CACHED_BYTES)
    work = [Work("byte of an operand", uncached), *work_in(body.jaxpr)]
    return sum(own.seconds(cores) for own in work)


def xla_bytes(jaxpr: Jaxpr) -> int:
    """The most that it holds at once, beside its operands."""
    return peak_bytes(_flat(jaxpr), _peak_in_bodies)


@cached_while_alive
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


def work_in(jaxpr: Jaxpr, steps: int = 1, shared: int = 0) -> Iterator[Work]:
    """In a loop's body, what needs only the first `shared` operands is done once."""
    flat = _flat(jaxpr)
    kept = stored(flat) - _maybe_fused(flat)
    changing = set(flat.invars[len(flat.invars) - len(jaxpr.invars) + shared :])
    for eqn in flat.eqns:
        sizes = (nbytes_of(var) for var in eqn.outvars if var in kept)
        own = [Work("byte in cache" if n <= CACHED_BYTES else "byte in memory", n) for n in sizes]
        if eqn.primitive.name in CONTROL_FLOW:
            own += _work_of_control(eqn)
        elif eqn.primitive.name not in MOVEMENT:
            own.append(_work_of(eqn))
        if not changing.isdisjoint(variables(eqn.invars)):
            changing.update(eqn.outvars)
            own = [work._replace(repeats=work.repeats * steps) for work in own]
        yield from own


def _maybe_fused(jaxpr: Jaxpr) -> set[Var]:
    """What only plain reductions take. Some releases of XLA store none of it, unless it is wide."""
    sums = [eqn for eqn in jaxpr.eqns if eqn.primitive.name.startswith("reduce_")]
    others = (eqn for eqn in jaxpr.eqns if not eqn.primitive.name.startswith("reduce_"))
    taken = {var for eqn in others for var in variables(eqn.invars)}
    reduced = {var for eqn in sums for var in variables(eqn.invars)}
    return reduced - taken - wide_variables(jaxpr.eqns) - set(variables(jaxpr.outvars))


def _work_of_control(eqn: JaxprEqn) -> list[Work]:
    if eqn.primitive.name == "cond":
        arms = [list(work_in(body)) for body in jaxprs_in_params(eqn.params)]
        return max(arms, key=lambda arm: sum(own.seconds(1) for own in arm))
    steps = eqn.params.get("length", USUAL_STEPS)
    bodies = [(body.jaxpr, len(shared)) for body, shared in bodies_of(eqn)]
    bodies = bodies or [(body, 0) for body in jaxprs_in_params(eqn.params)]
    return [own for body, shared in bodies for own in work_in(body, steps, shared)]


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
    if name.startswith("scatter"):  # It adds a row of updates by vectors.
        return Work("scatter", size_of(eqn.invars[1]) + size_of(eqn.invars[2]) / 8, most_cores=1)
    if name in SCATTERS:
        return Work("gather", size_of(eqn.invars[1]))
    if name == "sort":
        length = max(1, shape_of(eqn.invars[0])[params["dimension"]])
        return Work("sort", largest * math.log2(length), max(1, largest / max(length, SORT_SHARE)))
    if name in CUMULATIVE:
        return Work(
            "prefix", largest, max(1, largest / max(1, shape_of(*eqn.invars)[params["axis"]]))
        )
    if name.endswith("top_k"):
        return Work("top_k", largest, most_cores=1)
    if name in WINDOWS:
        pooled = min(map(size_of, (*eqn.invars, *eqn.outvars)))
        return Work("window", pooled * math.prod(params["window_dimensions"]))
    return Work(_kind_of(name), largest)


def _kind_of(name: str) -> str:
    kinds = {
        "threefry": ("threefry2x32",),
        "search": ("argmax", "argmin"),
        "vector function": _VECTOR_FUNCTIONS,
        "scalar function": _SCALAR_FUNCTIONS,
        "arithmetic": _UNSTORED,
    }
    return next((kind for kind, names in kinds.items() if name in names), "reduction")
