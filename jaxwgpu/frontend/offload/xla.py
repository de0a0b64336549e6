"""Estimate the time and the memory that XLA takes on a CPU, from a jaxpr alone."""

from collections import Counter
from collections.abc import Callable, Iterator

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxprs_in_params

from jaxwgpu.frontend.bodies import CONTROL_FLOW, ScanBody, closed, is_shift
from jaxwgpu.frontend.caches import cached_while_alive
from jaxwgpu.frontend.flatten import flatten, open_body, variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.regions.control import bodies_of
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import largest_size, nbytes_of, size_of
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.frontend.rules.xla_work import Cpu, Work
from jaxwgpu.ir.flow import USUAL_STEPS

# A larger array leaves the cache, and its pages are fresh from the system at every call.
CACHED_BYTES = 2**24
# A loop keeps an array this small in one core's own cache, where storing it costs next to nothing.
NEAR_BYTES = 2**17


def xla_seconds(body: ClosedJaxpr, cpu: Cpu) -> float:
    return sum(count * work.seconds(cpu) for work, count in _all_work(body.jaxpr).items())


@cached_while_alive
def _all_work(jaxpr: Jaxpr) -> Counter[Work]:
    uncached = max(0, sum(map(nbytes_of, jaxpr.invars)) - 4 * CACHED_BYTES)
    return Counter([Work("byte of an operand", uncached), *_work_in(jaxpr)])


def xla_bytes(jaxpr: Jaxpr) -> int:
    """The most that XLA holds at once, beside its operands."""
    return peak_bytes(_flat(jaxpr), _peak_in_bodies)


@cached_while_alive
def _flat(jaxpr: Jaxpr) -> Jaxpr:
    return flatten(closed(jaxpr), open_body).jaxpr


def stored(jaxpr: Jaxpr) -> set[Var]:
    """The values that XLA stores. It fuses arithmetic with arithmetic, but seldom with the rest."""
    whole = [eqn for eqn in jaxpr.eqns if not rule_of(eqn).is_fused_by_xla]
    found = variables([*jaxpr.outvars, *(x for eqn in whole for x in (*eqn.invars, *eqn.outvars))])
    given = set(jaxpr.invars)
    for eqn in jaxpr.eqns:
        is_view = rule_of(eqn).only_moves and given.issuperset(variables(eqn.invars))
        if is_view and all(size_of(v) <= size_of(x) for v in eqn.outvars for x in eqn.invars[:1]):
            given.update(eqn.outvars)
    return set(found) - given


def every_stored(jaxpr: Jaxpr) -> Iterator[tuple[JaxprEqn, Var]]:
    """The stored values, each with its equation, within loops and branches too."""
    kept = stored(flat := _flat(jaxpr))
    for eqn in flat.eqns:
        yield from ((eqn, var) for var in eqn.outvars if var in kept)
        for body in jaxprs_in_params(eqn.params):
            yield from every_stored(body)


def _peak_in_bodies(eqn: JaxprEqn) -> int:
    return max(map(xla_bytes, jaxprs_in_params(eqn.params)), default=0)


def peak_bytes(jaxpr: Jaxpr, in_bodies: Callable[[JaxprEqn], int]) -> int:
    """The most that XLA holds at once, given the most that it holds inside each equation."""
    kept = stored(jaxpr)
    live = kept.intersection(variables(jaxpr.outvars))
    held, peak = sum(map(nbytes_of, live)), 0
    for eqn in reversed(jaxpr.eqns):
        born, needed = live.intersection(eqn.outvars), kept.intersection(variables(eqn.invars))
        held += sum(map(nbytes_of, needed - live)) - sum(map(nbytes_of, born))
        live -= born
        live |= needed
        made = sum(map(nbytes_of, kept.intersection(eqn.outvars)))
        peak = max(peak, held + max(made, in_bodies(eqn)))
    return peak


def _work_in(jaxpr: Jaxpr, steps: int = 1, shared: int = 0) -> Iterator[Work]:
    """The work of a body's steps. What needs only its first `shared` operands is done once."""
    flat = _flat(jaxpr)
    kept = stored(flat) - _maybe_fused(flat)
    changing = set(flat.invars[len(flat.invars) - len(jaxpr.invars) + shared :])
    for eqn in flat.eqns:
        is_in_place = steps > 1 and eqn.primitive.name in SCATTERS
        sizes = (nbytes_of(var) for var in eqn.outvars if var in kept and not is_in_place)
        sizes = (n for n in sizes if steps == 1 or n > NEAR_BYTES)
        found = [Work("byte in cache" if n <= CACHED_BYTES else "byte in memory", n) for n in sizes]
        if eqn.primitive.name in CONTROL_FLOW:
            found += _work_of_control(eqn)
        elif not rule_of(eqn).only_moves:
            found.append(work_of(eqn))
        if not changing.isdisjoint(variables(eqn.invars)):
            changing.update(eqn.outvars)
            found = [work._replace(repeats=work.repeats * steps) for work in found]
        yield from found


def work_of(eqn: JaxprEqn) -> Work:
    """The arithmetic of an equation that has no bodies."""
    kind = rule_of(eqn).xla_work
    return kind(eqn) if callable(kind) else Work(kind, largest_size(eqn))


def _maybe_fused(jaxpr: Jaxpr) -> set[Var]:
    """What only plain reductions take. Some releases of XLA store none of it, unless it is wide."""
    graph = Graph(jaxpr)
    reduced = {
        var
        for var, users in graph.users.items()
        if all(user.primitive.name.startswith("reduce_") for user in users)
    }
    return reduced - graph.wide - graph.results


def _work_of_control(eqn: JaxprEqn) -> list[Work]:
    if eqn.primitive.name == "cond":
        arms = [list(_work_in(body)) for body in jaxprs_in_params(eqn.params)]
        return max(arms, key=lambda arm: sum(map(Work.seconds, arm)))
    steps = eqn.params.get("length", USUAL_STEPS)
    bodies = [(body.jaxpr, len(shared)) for body, shared in bodies_of(eqn)]
    bodies = bodies or [(body, 0) for body in jaxprs_in_params(eqn.params)]
    found = [work for body, shared in bodies for work in _work_in(body, steps, shared)]
    return [*found, Work("byte copied", _copied_bytes(eqn), most_cores=1, repeats=steps)]


def _copied_bytes(loop: JaxprEqn) -> int:
    """The carries that one core copies at each step, since XLA cannot update them in place.

    Those take another carry's value, or are read at other places by what overwrites them.
    """
    if not bodies_of(loop):
        return 0
    body, shared = bodies_of(loop)[-1]
    flat = _flat(body.jaxpr)
    operands = flat.invars[len(flat.invars) - len(body.in_avals) + len(shared) :]
    scan = ScanBody.of(loop) if loop.primitive.name == "scan" else None
    carries = operands[: scan.carried] if scan else operands
    graph, total = Graph(flat), 0
    for old, new in zip(carries, flat.outvars, strict=False):
        is_moved = new is not old and any(new is other for other in carries)
        is_shifted = any(user.invars[0] is old and is_shift(user) for user in graph.users[old])
        total += nbytes_of(old) * (nbytes_of(old) > NEAR_BYTES and (is_moved or is_shifted))
    return total
