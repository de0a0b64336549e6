"""Take out of a scan the small matrix products that its next step does not wait for.

    for x in xs:                          ahead = xs @ u
        h = tanh(x @ u + h @ w)     ->    for a in ahead: h = tanh(a + h @ w); hs.append(h)
        ys.append(h @ v)                  ys = hs @ v

In a recurrent network those are the products with its inputs, and the gradients of its weights.
Each is too small to fill a GPU, but all steps' together do. This is loop fission.
"""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from jax import lax
from jax.extend.core import Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import holds_control_flow
from jaxwgpu.frontend.flatten import (
    Opened,
    descendants,
    excerpt,
    standing_for,
    variables,
)
from jaxwgpu.frontend.regions.steps import MOVES, Loop, count_elements
from jaxwgpu.frontend.rules.common import Atom, size_of
from jaxwgpu.frontend.rules.scatters import reduces_by_key

# A product of more terms than this fills a large GPU by itself, and one of fewer than the least is
# not worth a kernel: it is computed inside its user's.
MIN_TERMS, MAX_TERMS = 2**12, 2**28
# The elements that may be stacked before the loop, and again by it.
MAX_STACKED = 2**25
MIN_STEPS = 4


class _Behind(NamedTuple):
    """What is computed after the loop."""

    totals: Sequence[Var] = ()
    rows: Set[Var] = frozenset()
    saved: Sequence[Var] = ()
    """What the loop stacks for those."""


def without_side_products(loop: Loop) -> Opened:
    """The scan, with large products before and after it in place of small ones in each step."""
    if loop.length < MIN_STEPS:
        return None
    totals = [var for var in loop.changing if loop.updates(var) and not loop.reads(var)]
    if totals == loop.changing:  # It is a map, whose steps are large on purpose.
        return None
    small, dependent = _small_products(loop), descendants(loop.jaxpr, loop.changing)
    ahead, behind = _ahead(loop, small, dependent), _behind(loop, small, dependent, totals)
    if not (ahead or behind.totals or behind.rows):
        return None
    return standing_for(lambda *operands: _run(loop, ahead, behind, operands), loop.eqn.invars)


def _small_products(loop: Loop) -> list[Var]:
    """The results of those that differ from step to step."""
    varying = descendants(loop.jaxpr, {*loop.carries, *loop.stacked} - {*loop.fixed})
    products = (eqn for eqn in loop.jaxpr.eqns if eqn.primitive.name == "dot_general")
    small = (eqn.outvars[0] for eqn in products if MIN_TERMS <= count_elements(eqn) <= MAX_TERMS)
    return [var for var in small if var in varying]


def _ahead(loop: Loop, small: Sequence[Var], dependent: Set[Var]) -> list[Var]:
    """The products that need no earlier step, and that the rest of a step reads."""
    free = {var for var in small if var not in dependent}
    reached = loop.graph.ancestors(loop.jaxpr.outvars, lambda var, _: var not in free)
    chosen = [var for var in loop.graph.makers if var in free and var in reached]
    sources = [var for var in loop.stacked if loop.depends(chosen, [var])]
    return chosen if _may_move(loop, chosen, chosen) and _may_stack(loop, sources) else []


def _behind(
    loop: Loop, small: Sequence[Var], dependent: Set[Var], totals: Sequence[Var]
) -> _Behind:
    """The totals and stacked results that are made of products which no later step needs."""
    needed = loop.graph.ancestors(new for var, new in loop.carries.items() if var not in totals)
    products = [var for var in small if var in dependent and var not in needed]
    late = descendants(loop.jaxpr, products)
    moved = [var for var in totals if not late.isdisjoint(variables(loop.terms(var)))]
    rows = late.intersection(variables(loop.rows))
    wanted = [*rows, *(term for var in moved for term in loop.terms(var))]
    sources = (loop.graph.ancestors(wanted, lambda var, _: var in late) & dependent) - late
    saved = [var for var in (*loop.carries, *loop.graph.makers) if var in sources]
    stacked = [*saved, *(row for row in variables(loop.rows) if row not in rows)]
    for var in totals:
        if var not in moved and all(_only_sums(loop, term, stacked) for term in loop.terms(var)):
            moved.append(var)
    return _Behind(moved, rows, saved) if products and _may_move(loop, wanted, saved) else _Behind()


def _only_sums(loop: Loop, atom: Atom, saved: Sequence[Var]) -> bool:
    """Whether it sums a part of what is saved, as a bias's gradient does."""
    if not isinstance(atom, Var) or atom in saved:
        return isinstance(atom, Var)
    eqn = loop.graph.makers.get(atom)
    is_linear = eqn is not None and eqn.primitive.name in ("reduce_sum", *MOVES)
    return is_linear and _only_sums(loop, loop.graph.makers[atom].invars[0], saved)


def _may_move(loop: Loop, wanted: Sequence[Atom], stacked: Sequence[Var]) -> bool:
    """Whether `wanted` may be computed for all steps at once, given that `stacked` is stored."""
    known = [*loop.jaxpr.invars, *(var for var in stacked if var not in wanted)]
    eqns = excerpt(loop.jaxpr, list(dict.fromkeys(known)), wanted).jaxpr.eqns
    stores = any(holds_control_flow(eqn) or reduces_by_key(eqn) for eqn in eqns)
    return not stores and _may_stack(loop, stacked)


def _may_stack(loop: Loop, values: Sequence[Var]) -> bool:
    fits = loop.length * sum(map(size_of, values)) <= MAX_STACKED
    return fits and loop.graph.very_wide.isdisjoint(values)


def _run(loop: Loop, ahead: Sequence[Var], behind: _Behind, operands: Sequence[Any]) -> list[Any]:
    shared, starts, stacks = loop.bind(operands)
    shared |= {var: starts[var] for var in loop.fixed}
    counts = {var: loop.counted(var, starts[var]) for var in loop.counters}
    stacks |= dict(zip(ahead, loop.at_every_step(ahead, shared, stacks | counts), strict=True))

    carries = [var for var in loop.carries if var not in [*loop.fixed, *behind.totals]]
    early = (row for row in variables(loop.rows) if row not in behind.rows)
    saved = [v for v in dict.fromkeys([*early, *behind.saved]) if v not in shared | stacks]
    results = [*(loop.carries[var] for var in carries), *saved]
    body = jaxpr_as_fun(excerpt(loop.jaxpr, [*shared, *carries, *stacks], results))

    def step(carry: list[Any], row: list[Any]) -> tuple[list[Any], list[Any]]:
        results = body(*shared.values(), *carry, *row)
        return results[: len(carries)], results[len(carries) :]

    first, reverse = [starts[var] for var in carries], loop.eqn.params["reverse"]
    last, stacked = lax.scan(step, first, list(stacks.values()), loop.length, reverse)

    stacks |= counts | dict(zip(saved, stacked, strict=True))
    ends = starts | dict(zip(carries, last, strict=True))
    ends |= {var: loop.updated(var, starts[var], shared, stacks) for var in behind.totals}
    return [*ends.values(), *loop.at_every_step(loop.rows, shared, stacks)]
