"""Take very wide results out of loops and branches, so that nothing stores them.

A matrix over pairs that JAX stacks for a gradient is still a recipe of the stacked carries:

    scan(lambda g, _: (step(g), exp(g - c)), g)   ->   gs = scan(lambda g, _: (step(g), g), g)
                                                       exp(gs[:, None] - c)

So is one that the backward pass adds up, as the gradient of `c`.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import ScanBody, holds_reduction
from jaxwgpu.frontend.flatten import (
    Flat,
    Opened,
    excerpt,
    flatten,
    replace_equations,
    standing_for,
    variables,
)
from jaxwgpu.frontend.graph import VERY_WIDE, Graph
from jaxwgpu.frontend.regions.policy import Context
from jaxwgpu.frontend.regions.steps import Loop
from jaxwgpu.frontend.rules.common import Atom, size_of


def split_wide_results(flat: Flat, context: Context, given: Sequence[int | None] = ()) -> Flat:
    """Take the very wide results of loops and branches out of them, from the first to the last.

    `given` are the reaches of the last arguments, where those are no arrays.
    """
    waiting, graph = _splittable(flat, context), _graph(flat, context, given)
    while waiting:
        eqn = waiting.pop(0)
        splitter = _split_scan if eqn.primitive.name == "scan" else _split_cond
        split = replace_equations(flat, [eqn], partial(splitter, graph, context), context.opener)
        if split is not flat:  # Every equation is new, so those that wait are found again.
            flat, graph = split, _graph(split, context, given)
            waiting = _splittable(flat, context)[-len(waiting) :] if waiting else []
    return flat


def _splittable(flat: Flat, context: Context) -> list[JaxprEqn]:
    control = (eqn for eqn in flat.jaxpr.eqns if eqn.primitive.name in ("scan", "cond"))
    return [eqn for eqn in control if holds_reduction(eqn) and context.fuses(eqn)]


def _graph(flat: Flat, context: Context, given: Sequence[int | None]) -> Graph:
    pairs = zip(reversed(flat.jaxpr.invars), reversed(given), strict=False)
    return Graph(flat.jaxpr, context.fuses, {var: reach for var, reach in pairs if reach})


def _split_body(
    graph: Graph, context: Context, body: ClosedJaxpr, operands: Sequence[Atom | None]
) -> tuple[Flat, set[Var]]:
    """A body within `graph`, made flat and split in its turn, and its wide values."""
    given = [
        max(1, graph.reaches[outer] * size_of(var) // size_of(outer))
        if isinstance(outer, Var) and outer in graph.reaches
        else None
        for var, outer in zip(body.jaxpr.invars, operands, strict=True)
    ]
    flat = split_wide_results(flatten(body, context.opener), context, given)
    return flat, _graph(flat, context, given).wide


def _split_scan(graph: Graph, context: Context, eqn: JaxprEqn) -> Opened:
    """What stands in for a scan, if it has results that are worth taking out."""
    scan = ScanBody.of(eqn)
    assert scan
    carried = range(scan.shared, scan.shared + scan.carried)
    outer = [None if k in carried else atom for k, atom in enumerate(eqn.invars)]
    flat, wide = _split_body(graph, context, scan.body, outer)
    loop = Loop(eqn, scan, flat)
    # What is cheap to make of shared arrays is wide too, once it is stacked.
    fuses, reaches = context.fuses, dict.fromkeys(loop.shared, 1)
    cheap = Graph(flat.jaxpr, lambda e: fuses(e) and e.primitive.name != "dot_general", reaches)
    wide |= cheap.wide
    given = {*loop.shared, *loop.stacked}

    def is_worthwhile(atoms: Sequence[Atom], size: int) -> bool:
        stacked = sum(map(size_of, _narrow_sources(flat.jaxpr, atoms, wide, given)))
        return not wide.isdisjoint(variables(atoms)) and VERY_WIDE * stacked <= size

    rows = [x for x in loop.rows if is_worthwhile([x], size_of(x))]
    totals = [
        v
        for v in loop.carries
        if is_worthwhile(loop.terms(v), size_of(v) * VERY_WIDE // loop.length) and not loop.reads(v)
    ]
    if not rows + totals:
        return None
    wanted = [*rows, *(term for var in totals for term in loop.terms(var))]
    sources = _narrow_sources(flat.jaxpr, wanted, wide, given)
    carries = [var for var in loop.carries if var not in totals]
    others = [x for x in loop.rows if x not in rows]
    results = [*(loop.carries[var] for var in carries), *others, *sources]
    rest = jaxpr_as_fun(excerpt(flat.jaxpr, [*loop.shared, *carries, *loop.stacked], results))

    def split(*operands: Any) -> list[Any]:
        shared, starts, stacks = loop.bind(operands)

        def step(carry: list[Any], row: list[Any]) -> tuple[list[Any], list[Any]]:
            both = rest(*shared.values(), *carry, *row)
            return both[: len(carry)], both[len(carry) :]

        first, how = [starts[var] for var in carries], dict(reverse=eqn.params["reverse"])
        last, made = lax.scan(step, first, list(stacks.values()), loop.length, **how)
        stacks |= dict(zip(sources, made[len(others) :], strict=True))
        ends = dict(zip(carries, last, strict=True))
        ends |= {var: loop.updated(var, starts[var], shared, stacks) for var in totals}
        kept, taken = iter(made), iter(loop.at_every_step(rows, shared, stacks))
        stacked = (next(taken if x in rows else kept) for x in loop.rows)
        return [*map(ends.get, loop.carries), *stacked]

    return standing_for(split, eqn.invars)


def _split_cond(graph: Graph, context: Context, eqn: JaxprEqn) -> Opened:
    """What stands in for a `cond`, if it has results that are worth taking out."""
    arms = [_split_body(graph, context, arm, eqn.invars[1:]) for arm in eqn.params["branches"]]

    def sources(positions: Iterable[int]) -> list[list[Var]]:
        return [
            _narrow_sources(jaxpr, [jaxpr.outvars[k] for k in positions], wide, {*jaxpr.invars})
            for (jaxpr, _), wide in arms
        ]

    def is_worthwhile(k: int) -> bool:
        is_wide = any(wide & {*variables([arm.jaxpr.outvars[k]])} for arm, wide in arms)
        passed = sum(size_of(var) for of_arm in sources([k]) for var in of_arm)
        return is_wide and VERY_WIDE * passed < size_of(eqn.outvars[k])

    everything = range(len(eqn.outvars))
    if not (taken := list(filter(is_worthwhile, everything))):
        return None
    kept, passed = [k for k in everything if k not in taken], sources(taken)
    types: list[list[Any]] = [[var.aval for var in of_arm] for of_arm in passed]

    def run(arm: int, wanted: Sequence[Atom], operands: Any, sources: Any = ()) -> Any:
        """Some values of a branch, from its operands and perhaps from those that it `passed`."""
        jaxpr, consts = arms[arm][0]
        known = [*jaxpr.invars, *passed[arm][: len(sources)]]
        return jaxpr_as_fun(excerpt(jaxpr, known, wanted))(*consts, *operands, *sources)

    def results_of(arm: int, positions: Sequence[int]) -> list[Atom]:
        return [arms[arm][0].jaxpr.outvars[k] for k in positions]

    def narrow_part(arm: int, operands: Any) -> Any:
        values = [list(map(jnp.zeros_like, of_arm)) for of_arm in types]
        values[arm] = run(arm, passed[arm], operands)
        return run(arm, results_of(arm, kept), operands), values

    def split(index: Any, *operands: Any) -> list[Any]:
        parts = [partial(narrow_part, arm, operands) for arm in range(len(arms))]
        narrow, values = lax.switch(index, parts)
        cases = (run(arm, results_of(arm, taken), operands, x) for arm, x in enumerate(values))
        chosen = (lax.select_n(index, *choices) for choices in zip(*cases, strict=True))
        results = dict(zip(kept + taken, [*narrow, *chosen], strict=True))
        return [results[k] for k in everything]

    return standing_for(split, eqn.invars)


def _narrow_sources(
    jaxpr: Jaxpr, atoms: Iterable[Atom], wide: set[Var], given: set[Var]
) -> list[Var]:
    """The nearest values that are not wide from which `atoms` are made, but for those `given`."""
    wanted = dict.fromkeys(variables(atoms))
    for eqn in reversed(jaxpr.eqns):
        if any(var in wanted and var in wide for var in eqn.outvars):
            wanted |= dict.fromkeys(variables(eqn.invars))
    return [var for var in wanted if var not in wide and var not in given]
