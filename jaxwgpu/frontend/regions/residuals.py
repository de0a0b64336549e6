"""Take very wide results out of loops and branches, so that nothing stores them.

A matrix over pairs that JAX stacks for a gradient is still a recipe of the stacked carries:

    scan(lambda g, _: (step(g), exp(g - c)), g)   ->   gs = scan(lambda g, _: (step(g), g), g)
                                                       exp(gs[:, None] - c)

So is one that the backward pass adds up, as the gradient of `c`.
"""

from collections.abc import Iterable, Mapping, Sequence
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

Reaches = Mapping[Var, int]


def split_wide_results(flat: Flat, context: Context, given: Sequence[int | None] = ()) -> Flat:
    """Take the very wide results of loops and branches out of them, from the first to the last.

    `given` are the reaches of the last arguments, where those are no arrays.
    """
    waiting, splitter = _splittable(flat, context), None
    while waiting:
        splitter = splitter or _Splitter(context, _reaches(flat.jaxpr, context, given))
        split = replace_equations(flat, [waiting.pop(0)], splitter, context.opener)
        if split is not flat:  # Every equation is new, so those that wait are found again.
            flat, splitter = split, None
            waiting = _splittable(flat, context)[-len(waiting) :] if waiting else []
    return flat


def _splittable(flat: Flat, context: Context) -> list[JaxprEqn]:
    control = (eqn for eqn in flat.jaxpr.eqns if eqn.primitive.name in ("scan", "cond"))
    return [eqn for eqn in control if holds_reduction(eqn) and context.fuses(eqn)]


def _reaches(jaxpr: Jaxpr, context: Context, given: Sequence[int | None]) -> Reaches:
    pairs = zip(reversed(jaxpr.invars), reversed(given), strict=False)
    return Graph(jaxpr, context.fuses).reaches({var: reach for var, reach in pairs if reach})


class _Splitter:
    """Gives what stands in for a scan or a `cond`, if it has results that are worth taking out."""

    def __init__(self, context: Context, reaches: Reaches) -> None:
        self._context, self._reaches = context, reaches

    def __call__(self, eqn: JaxprEqn) -> Opened:
        return self._split_scan(eqn) if eqn.primitive.name == "scan" else self._split_cond(eqn)

    def _body(self, body: ClosedJaxpr, operands: Sequence[Atom | None]) -> tuple[Flat, set[Var]]:
        """The body made flat and split in its turn, and its wide values."""
        given = [
            max(1, self._reaches[outer] * size_of(var) // size_of(outer))
            if isinstance(outer, Var) and outer in self._reaches
            else None
            for var, outer in zip(body.jaxpr.invars, operands, strict=True)
        ]
        flat = split_wide_results(flatten(body, self._context.opener), self._context, given)
        reaches = _reaches(flat.jaxpr, self._context, given)
        return flat, {var for var, reach in reaches.items() if size_of(var) > reach}

    def _split_scan(self, eqn: JaxprEqn) -> Opened:
        scan = ScanBody.of(eqn)
        assert scan
        carried = range(scan.shared, scan.shared + scan.carried)
        outer = [None if k in carried else atom for k, atom in enumerate(eqn.invars)]
        flat, wide = self._body(scan.body, outer)
        loop = Loop(eqn, scan, flat)
        # What is cheap to make of shared arrays is wide too, once it is stacked.
        fuses = self._context.fuses
        cheap = Graph(flat.jaxpr, lambda e: fuses(e) and e.primitive.name != "dot_general")
        reaches = cheap.reaches(dict.fromkeys(loop.shared, 1))
        wide |= {var for var, reach in reaches.items() if size_of(var) > reach}
        given = {*loop.shared, *loop.stacked}

        def is_worthwhile(atoms: Sequence[Atom], size: int) -> bool:
            stacked = sum(map(size_of, _narrow_sources(flat.jaxpr, atoms, wide, given)))
            return not wide.isdisjoint(variables(atoms)) and VERY_WIDE * stacked <= size

        rows = [x for x in loop.rows if is_worthwhile([x], size_of(x))]
        totals = [
            v
            for v in loop.carries
            if is_worthwhile(loop.terms(v), size_of(v) * VERY_WIDE // loop.length)
            and not loop.reads(v)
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
            return [
                *map(ends.get, loop.carries),
                *(next(taken if x in rows else kept) for x in loop.rows),
            ]

        return standing_for(split, eqn)

    def _split_cond(self, eqn: JaxprEqn) -> Opened:
        arms = [self._body(branch, eqn.invars[1:]) for branch in eqn.params["branches"]]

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

        def run(arm: int, given: Mapping[Var, Any], wanted: list[Atom], operands: Any) -> Any:
            jaxpr, consts = arms[arm][0]
            function = jaxpr_as_fun(excerpt(jaxpr, [*jaxpr.invars, *given], wanted))
            return function(*consts, *operands, *given.values())

        def narrow_part(arm: int, operands: Any) -> Any:
            values = [list(map(jnp.zeros_like, of_arm)) for of_arm in types]
            values[arm] = run(arm, {}, passed[arm], operands)
            return run(arm, {}, [arms[arm][0].jaxpr.outvars[k] for k in kept], operands), values

        def split(index: Any, *operands: Any) -> list[Any]:
            parts = [lambda arm=arm: narrow_part(arm, operands) for arm in range(len(arms))]
            narrow, values = lax.switch(index, parts)
            cases = (
                run(
                    arm,
                    dict(zip(passed[arm], values[arm], strict=True)),
                    [flat.jaxpr.outvars[k] for k in taken],
                    operands,
                )
                for arm, (flat, _) in enumerate(arms)
            )
            chosen = (lax.select_n(index, *choices) for choices in zip(*cases, strict=True))
            results = dict(zip(kept + taken, [*narrow, *chosen], strict=True))
            return [results[k] for k in everything]

        return standing_for(split, eqn)


def _narrow_sources(
    jaxpr: Jaxpr, atoms: Iterable[Atom], wide: set[Var], given: set[Var]
) -> list[Var]:
    """The nearest values that are not wide from which `atoms` are made, but for those `given`."""
    wanted = dict.fromkeys(variables(atoms))
    for eqn in reversed(jaxpr.eqns):
        if any(var in wanted and var in wide for var in eqn.outvars):
            wanted |= dict.fromkeys(variables(eqn.invars))
    return [var for var in wanted if var not in wide and var not in given]
