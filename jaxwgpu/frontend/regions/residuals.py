"""Take very wide results out of loops and branches, so that nothing stores them.

A matrix over pairs that JAX stacks for a gradient is still a recipe of the stacked carries:

    scan(lambda g, _: (step(g), exp(g - c)), g)   ->   gs = scan(lambda g, _: (step(g), g), g)
                                                       exp(gs[:, None] - c)

So is one that the backward pass adds up, as the gradient of `c`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import ScanBody, holds_reduction
from jaxwgpu.frontend.flatten import (
    Atom,
    Flat,
    Opened,
    Opener,
    excerpt,
    flatten,
    rewritten,
    standing_for,
    variables,
)
from jaxwgpu.frontend.regions.steps import Loop
from jaxwgpu.frontend.regions.wide import VERY_WIDE, reaches_of, size_of

Reaches = Mapping[Var, int]


def split_wide_results(
    flat: Flat, opener: Opener, fuses: Callable[[JaxprEqn], bool], given: Sequence[int | None] = ()
) -> Flat:
    """Take the very wide results of loops and branches out of them, from the first to the last.

    `given` are the reaches of the last arguments, where those are no arrays.
    """
    done = 0
    while later := [eqn for eqn in flat.jaxpr.eqns if _may_split(eqn, fuses)][done:]:
        if opened := _Splitter(opener, fuses, _reaches(flat.jaxpr, fuses, given))(later[0]):
            new = {id(later[0]): opened}
            flat = rewritten(flat, lambda eqn, new=new: new.get(id(eqn)) or opener(eqn))
        done = sum(_may_split(eqn, fuses) for eqn in flat.jaxpr.eqns) - len(later) + 1
    return flat


def _may_split(eqn: JaxprEqn, fuses: Callable[[JaxprEqn], bool]) -> bool:
    return eqn.primitive.name in ("scan", "cond") and holds_reduction(eqn) and fuses(eqn)


def _reaches(
    jaxpr: Jaxpr, fuses: Callable[[JaxprEqn], bool], given: Sequence[int | None]
) -> Reaches:
    pairs = zip(reversed(jaxpr.invars), reversed(given), strict=False)
    return reaches_of(filter(fuses, jaxpr.eqns), {var: reach for var, reach in pairs if reach})


class _Splitter:
    def __init__(self, opener: Opener, fuses: Callable[[JaxprEqn], bool], reaches: Reaches) -> None:
        self._opener, self._fuses, self._reaches = opener, fuses, reaches

    def __call__(self, eqn: JaxprEqn) -> Opened:
        return self._split_scan(eqn) if eqn.primitive.name == "scan" else self._split_cond(eqn)

    def _body(self, body: ClosedJaxpr, operands: Sequence[Atom | None]) -> tuple[Flat, set[Var]]:
        """It is flat, and split in its turn. With it come its wide values."""
        given = [
            max(1, self._reaches[outer] * size_of(var) // size_of(outer))
            if isinstance(outer, Var) and outer in self._reaches
            else None
            for var, outer in zip(body.jaxpr.invars, operands, strict=True)
        ]
        flat = split_wide_results(flatten(body, self._opener), self._opener, self._fuses, given)
        reaches = _reaches(flat.jaxpr, self._fuses, given)
        return flat, {var for var, reach in reaches.items() if size_of(var) > reach}

    def _split_scan(self, eqn: JaxprEqn) -> Opened:
        scan = ScanBody.of(eqn)
        assert scan
        carried = range(scan.shared, scan.shared + scan.carried)
        outer = [None if k in carried else atom for k, atom in enumerate(eqn.invars)]
        flat, wide = self._body(scan.body, outer)
        loop = Loop(eqn, scan, flat)
        # What is cheap to make of shared arrays is wide too, once it is stacked.
        cheap = (e for e in flat.jaxpr.eqns if self._fuses(e) and e.primitive.name != "dot_general")
        reaches = reaches_of(cheap, dict.fromkeys(loop.shared, 1))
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
            is_wide = any(
                wide.intersection(variables([own.jaxpr.outvars[k]])) for own, wide in arms
            )
            passed = sum(size_of(var) for own in sources([k]) for var in own)
            return is_wide and VERY_WIDE * passed < size_of(eqn.outvars[k])

        everything = range(len(eqn.outvars))
        if not (taken := list(filter(is_worthwhile, everything))):
            return None
        kept, passed = [k for k in everything if k not in taken], sources(taken)
        types: list[list[Any]] = [[var.aval for var in own] for own in passed]

        def run(arm: int, given: Mapping[Var, Any], wanted: list[Atom], operands: Any) -> Any:
            jaxpr, consts = arms[arm][0]
            function = jaxpr_as_fun(excerpt(jaxpr, [*jaxpr.invars, *given], wanted))
            return function(*consts, *operands, *given.values())

        def narrow_part(arm: int, operands: Any) -> Any:
            values = [list(map(jnp.zeros_like, own)) for own in types]
            values[arm] = run(arm, {}, passed[arm], operands)
            return run(arm, {}, [arms[arm][0].jaxpr.outvars[k] for k in kept], operands), values

        def split(index: Any, *operands: Any) -> list[Any]:
            parts = [lambda arm=arm: narrow_part(arm, operands) for arm in range(len(arms))]
            own, values = lax.switch(index, parts)
            cases = (
                run(
                    arm,
                    dict(zip(passed[arm], values[arm], strict=True)),
                    [flat.jaxpr.outvars[k] for k in taken],
                    operands,
                )
                for arm, (flat, _) in enumerate(arms)
            )
            chosen = (lax.select_n(index, *each) for each in zip(*cases, strict=True))
            results = dict(zip(kept + taken, [*own, *chosen], strict=True))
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
