"""Open a jaxpr's calls, so that its equations stand in one list with none repeated or dead."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import jit
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import called_body, closed
from jaxwgpu.frontend.rules import RULES
from jaxwgpu.frontend.rules.common import Atom, dtype_of, shape_of
from jaxwgpu.frontend.rules.randomness import DRAWS

# XLA's compiler looks for a zero in each element of a constant divisor, at 20 ns apiece.
MAX_OPEN_DIVISION = 2**20

Opened = tuple[ClosedJaxpr, Sequence[Atom]] | None
"""The jaxpr, and its operands, that should stand in for an equation, if any should."""
Opener = Callable[[JaxprEqn], Opened]


class Flat(NamedTuple):
    """A jaxpr whose calls have been opened."""

    jaxpr: Jaxpr
    consts: list[Any]
    """The arrays that it closed over. They are now its first arguments."""


def variables(atoms: Iterable[Atom]) -> list[Var]:
    return [atom for atom in atoms if not isinstance(atom, Literal)]


def assemble(
    like: Jaxpr, invars: Sequence[Var], eqns: Sequence[JaxprEqn], outvars: Sequence[Atom]
) -> Jaxpr:
    """A jaxpr of these equations, with the debugging information of `like`."""
    effects = frozenset().union(*(eqn.effects for eqn in eqns))
    return Jaxpr([], invars, outvars, eqns, effects, like.debug_info.with_unknown_names())


def open_body(eqn: JaxprEqn) -> Opened:
    """The body of any call, and its operands."""
    body = called_body(eqn)
    return None if body is None else (body, eqn.invars)


def standing_for(function: Callable[..., Any], operands: Sequence[Atom]) -> Opened:
    """The jaxpr of a function of `operands`, and those operands."""
    return jax.make_jaxpr(function)(*(atom.aval for atom in operands)), operands


def flatten(outermost: ClosedJaxpr, opener: Opener) -> Flat:
    """The same jaxpr, with what `opener` gives in the place of equations at any depth."""
    splicer = _Splicer(opener)
    invars = [Var(var.aval) for var in outermost.jaxpr.invars]
    outvars = splicer.splice(outermost, invars)
    hoisted, consts = zip(*splicer.consts.values(), strict=True) if splicer.consts else ((), ())
    eqns = _live(splicer.eqns, outvars)
    return Flat(assemble(outermost.jaxpr, [*hoisted, *invars], eqns, outvars), list(consts))


class _Splicer:
    """Gathers the equations of nested jaxprs. Recursive closures would make a cycle, and keep the
    arrays that a function closes over until the collector runs."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._results: dict[Hashable, Sequence[Var]] = {}
        self.eqns: list[JaxprEqn] = []
        self.consts: dict[int, tuple[Var, Any]] = {}

    def splice(self, body: ClosedJaxpr, arguments: Sequence[Atom]) -> list[Atom]:
        """Add the equations of `body`, and return its results."""
        jaxpr = body.jaxpr
        names = dict(zip(jaxpr.invars, arguments, strict=True))
        for var, value in zip(jaxpr.constvars, body.consts, strict=True):
            names[var] = self._hoist(var.aval, value)

        def rename(atom: Atom) -> Atom:
            if isinstance(atom, Literal):
                return self._hoist(atom.aval, atom.val) if np.ndim(atom.val) else atom
            return names[atom]

        for eqn in jaxpr.eqns:
            with eqn.ctx.manager:  # What stands in for it is traced under the same mesh.
                opened = self._opener(eqn)
            if opened:
                results = self.splice(opened[0], list(map(rename, opened[1])))
            else:
                results = self._append(eqn, list(map(rename, eqn.invars)))
            names.update(zip(eqn.outvars, results, strict=True))
        return list(map(rename, jaxpr.outvars))

    def _hoist(self, aval: Any, value: Any) -> Var:
        return self.consts.setdefault(id(value), (Var(aval), value))[0]

    def _append(self, eqn: JaxprEqn, operands: Sequence[Atom]) -> Sequence[Var]:
        is_pure = eqn.primitive.name in RULES or eqn.primitive.name in DRAWS
        key = signature(eqn, operands) if is_pure else len(self.eqns)
        if key not in self._results:
            results = self._results[key] = [Var(var.aval) for var in eqn.outvars]
            self.eqns.append(eqn.replace(invars=list(operands), outvars=list(results)))
        return self._results[key]


def rewritten(flat: Flat, opener: Opener) -> Flat:
    """`flat` with what `opener` gives in the place of some equations."""
    jaxpr, consts = flatten(closed(flat.jaxpr), opener)
    return Flat(jaxpr, consts + flat.consts)


def replace_equations(
    flat: Flat, eqns: Iterable[JaxprEqn], rewrite: Opener, opener: Opener = lambda _: None
) -> Flat:
    """`flat` with those of `eqns` replaced that `rewrite` can. `opener` opens what stands in."""
    new = {}
    for eqn in eqns:
        with eqn.ctx.manager:
            new[eqn] = rewrite(eqn)
    return rewritten(flat, lambda eqn: new.get(eqn) or opener(eqn)) if any(new.values()) else flat


def excerpt(jaxpr: Jaxpr, invars: Sequence[Var], outvars: Sequence[Atom]) -> ClosedJaxpr:
    """The equations of a flat jaxpr that lead from some of its values to others."""
    return closed(assemble(jaxpr, invars, _live(jaxpr.eqns, outvars, invars), outvars))


def run_in_xla(body: ClosedJaxpr, operands: Sequence[Any]) -> Sequence[Any]:
    """Run flat equations. Long divisions go back into calls, which hide their constants."""
    eqns = [_in_a_call(eqn) if _is_long_division(eqn) else eqn for eqn in body.jaxpr.eqns]
    return jaxpr_as_fun(ClosedJaxpr(body.jaxpr.replace(eqns=eqns), body.consts))(*operands)


def _is_long_division(eqn: JaxprEqn) -> bool:
    if eqn.primitive.name not in ("div", "rem"):
        return False
    (result,) = eqn.outvars
    size = math.prod(shape_of(result))
    return dtype_of(result).kind in "iu" and isinstance(size, int) and size > MAX_OPEN_DIVISION


def _in_a_call(eqn: JaxprEqn) -> JaxprEqn:
    divide = jit(lambda x, y: eqn.primitive.bind(x, y, **eqn.params))
    (call,) = jax.make_jaxpr(divide)(*(atom.aval for atom in eqn.invars)).eqns
    return call.replace(invars=eqn.invars, outvars=eqn.outvars)


def descendants(jaxpr: Jaxpr, sources: Iterable[Var]) -> set[Var]:
    """`sources` and all that is computed from them."""
    reached = set(sources)
    for eqn in jaxpr.eqns:
        if not reached.isdisjoint(variables(eqn.invars)):
            reached.update(eqn.outvars)
    return reached


def dependent_results(jaxpr: Jaxpr, arguments: Iterable[Var]) -> list[bool]:
    """For each result, whether it is computed from any of `arguments`."""
    reached = descendants(jaxpr, arguments)
    return [not isinstance(atom, Literal) and atom in reached for atom in jaxpr.outvars]


def signature(eqn: JaxprEqn, operands: Iterable[Any]) -> Hashable:
    """A key that is equal for equations with the same primitive, parameters and `operands`."""
    values = tuple(
        (x.aval, np.asarray(x.val).tobytes()) if isinstance(x, Literal) else x for x in operands
    )
    # NumPy's float64 dtype equals None, so each parameter's type is part of the key.
    params = frozenset((name, type(value), value) for name, value in eqn.params.items())
    return eqn.primitive, values, params


def _live(
    eqns: Sequence[JaxprEqn], outvars: Sequence[Atom], known: Iterable[Var] = ()
) -> list[JaxprEqn]:
    """The equations that have effects or lead to `outvars`, except by way of what is `known`."""
    wanted, known, kept = set(variables(outvars)), set(known), []
    for eqn in reversed(eqns):
        if eqn.effects or not wanted.isdisjoint(set(eqn.outvars) - known):
            wanted.update(variables(eqn.invars))
            kept.append(eqn)
    return kept[::-1]
