"""Do at once what control flow does a little at a time, since a dispatch costs more than a step.

    fori_loop(0, n, lambda i, total: total + f(x[i]), 0)   ->   vmap(f)(x).sum(0)

What that makes wide, nothing stores. This runs at lowering, on what is sure to run in a region.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import JaxprEqn, Literal, Var, jaxpr_as_fun

from jaxwgpu.frontend.bodies import ScanBody, holds_control_flow, holds_reduction, within
from jaxwgpu.frontend.flatten import Flat, Opened, excerpt, standing_for, variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.rules.common import Atom, dtype_of, shape_of, size_of
from jaxwgpu.frontend.rules.convolutions import CONVOLUTION, count_terms
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.products import summed_length
from jaxwgpu.frontend.rules.scatters import reduces_by_key
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.dtypes import BOOL
from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.schedule.scheduler import form_kernels
from jaxwgpu.schedule.target import Target

# A step over more elements than this keeps a GPU busy, and its loop saves memory as intended.
SMALL_STEP = 2**24
# Steps that must store what they make run at once only if that is no more than this in all.
MAX_STORED = 2**26
# Branches over fewer elements than this take less time to run than to choose between.
SMALL_BRANCH = 2**20

_TOTALS = {"add": "sum", "add_any": "sum", "max": "max", "min": "min", "or": "or", "and": "and"}
MOVES = ("transpose", "reshape", "squeeze", "slice", "split")
_SETS = ("dynamic_update_slice", "scatter")
_STORES = {
    **dict.fromkeys(_SETS, lax.scatter),
    **{f"scatter-{op}": getattr(lax, f"scatter_{op}") for op in ("add", "max", "min")},
}

Values = Mapping[Var, Any]


def count_elements(eqn: JaxprEqn) -> int:
    """The number of elements or terms that it computes."""
    if eqn.primitive.name == "dot_general":
        return size_of(eqn.outvars[0]) * summed_length(eqn)
    if eqn.primitive.name == CONVOLUTION:
        return count_terms(eqn)
    return max(map(size_of, (*eqn.outvars, *eqn.invars[: holds_reduction(eqn)])), default=0)


def as_choice(eqn: JaxprEqn) -> Opened:
    """A `cond` that runs every branch, if that is quicker than asking the GPU which to run."""
    _, *inner = within(eqn)
    is_expensive = holds_reduction(eqn) and sum(map(count_elements, inner)) > SMALL_BRANCH
    if is_expensive or any(map(holds_control_flow, inner)):
        return None

    def choose(index: Any, *operands: Any) -> list[Any]:
        arms = (jaxpr_as_fun(branch)(*operands) for branch in eqn.params["branches"])
        return [lax.select_n(index, *cases) for cases in zip(*arms, strict=True)]

    return standing_for(choose, eqn.invars)


class Loop:
    """A scan whose body is flat."""

    def __init__(self, eqn: JaxprEqn, scan: ScanBody, flat: Flat) -> None:
        self.eqn, (self.jaxpr, self.consts) = eqn, flat
        self.length: int = eqn.params["length"]
        self.graph, first = Graph(flat.jaxpr), len(flat.consts) + scan.shared
        invars, outvars = flat.jaxpr.invars, flat.jaxpr.outvars
        self.shared, self.stacked = invars[:first], invars[first + scan.carried :]
        self.carries = dict(zip(invars[first:], outvars[: scan.carried], strict=False))
        self.rows = outvars[scan.carried :]
        self._results = variables(outvars)
        self.fixed = [var for var, new in self.carries.items() if new is var]
        self.counters = [var for var in self.carries if self.stride(var) is not None]
        self.changing = [var for var in self.carries if var not in self.fixed + self.counters]
        """The carries whose next value only a step can give."""
        self.starts = dict(zip(self.carries, eqn.invars[scan.shared :], strict=False))

    def stride(self, carry: Var) -> Any:
        """What a carry gains at each step, if it is a counter."""
        if (eqn := self.graph.maker(self.carries[carry], "add")) and dtype_of(carry).kind in "iu":
            left, right = eqn.invars
            return right.val if left is carry and isinstance(right, Literal) else None
        return None

    def reads(self, carry: Var) -> list[JaxprEqn]:
        """The equations that take a part of a carry."""
        users = dict.fromkeys(self.graph.users[carry])
        return [e for e in users if e.primitive.name in GATHERS and e.invars[0] is carry]

    def updates(self, carry: Var) -> list[JaxprEqn]:
        """The equations that add to a carry or store into it, if only `reads` use it besides."""
        links, var, reads = [], carry, self.reads(carry)
        while var is not self.carries[carry]:
            users = [eqn for eqn in self.graph.users[var] if eqn not in reads]
            name = users[0].primitive.name if len(users) == 1 else ""
            if var in self._results or not (
                name in _TOTALS or (name in _STORES and users[0].invars[0] is var)
            ):
                return []
            links += users
            (var,) = users[0].outvars
        kinds = {_TOTALS.get(link.primitive.name, link.primitive.name) for link in links}
        is_alone = not self.graph.users[var] and self._results.count(var) == 1
        is_set = not kinds.isdisjoint(_SETS)
        is_uniform = len(kinds) == 1 and (len(links) == 1 if is_set else not reads)
        return links if is_alone and is_uniform else []

    def terms(self, carry: Var) -> list[Atom]:
        """The other operands of its `updates`."""
        links = self.updates(carry)
        totals = {carry, *(link.outvars[0] for link in links)}
        operands = (x for link in links for x in link.invars)
        return [x for x in operands if isinstance(x, Literal) or x not in totals]

    def places(self, carry: Var) -> list[Atom]:
        """The indices at which a carry is read or updated."""
        return [index for eqn in self.reads(carry) + self.updates(carry) for index in _indices(eqn)]

    def at_every_step(self, wanted: Sequence[Atom], shared: Values, stacks: Values) -> list[Any]:
        """The values of `wanted` at all steps, stacked."""
        recipe = jaxpr_as_fun(excerpt(self.jaxpr, [*shared, *stacks], wanted))
        mapped = jax.vmap(lambda row: recipe(*shared.values(), *row), axis_size=self.length)
        return mapped(list(stacks.values()))

    def depends(self, atoms: Sequence[Atom], on: Iterable[Var]) -> bool:
        return not self.graph.ancestors(atoms).isdisjoint(on)

    def updated(self, carry: Var, start: Any, shared: Values, stacks: Values) -> Any:
        """A carry after the `updates` of all steps."""
        terms = iter(self.terms(carry))
        for link in self.updates(carry):
            name, atoms = link.primitive.name, [next(terms) for _ in link.invars[1:]]
            if _TOTALS.get(name) == "sum":
                start = link.primitive.bind(start, self._sum_of_steps(atoms[0], shared, stacks))
                continue
            args = list(map(self.in_order, self.at_every_step(atoms, shared, stacks)))
            if name in _TOTALS:
                total = getattr(lax, f"reduce_{_TOTALS[name]}")(*args, (0,))
                start = link.primitive.bind(start, total)
            else:
                start = _STORES[name](start, **_as_one_scatter(link, args))
        return start

    def _sum_of_steps(self, term: Atom, shared: Values, stacks: Values) -> Any:
        """The sum of a value over all steps. That of matrix products is one longer product."""
        if isinstance(term, Literal) or term in stacks or not self._is_a_product(term):
            return lax.reduce_sum(self.in_order(*self.at_every_step([term], shared, stacks)), (0,))
        if (eqn := self.graph.makers[term]).primitive.name == "dot_general":
            pairs = eqn.params["dimension_numbers"]
            summed, batch = ([tuple(dim + 1 for dim in dims) for dims in pair] for pair in pairs)
            numbers = tuple((0, *dims) for dims in summed), tuple(batch)
            operands = self.at_every_step(eqn.invars, shared, stacks)
            return eqn.primitive.bind(*operands, **eqn.params | {"dimension_numbers": numbers})
        moved = eqn.primitive.bind(self._sum_of_steps(eqn.invars[0], shared, stacks), **eqn.params)
        return moved[eqn.outvars.index(term)] if eqn.primitive.multiple_results else moved

    def _is_a_product(self, atom: Atom) -> bool:
        """Whether it is a matrix product, perhaps rearranged, that is not rounded to halves."""
        if isinstance(atom, Literal) or not (eqn := self.graph.makers.get(atom)):
            return False
        if eqn.primitive.name == "dot_general":
            return summed_length(eqn) > 1 and dtype_of(atom).itemsize >= 4
        return eqn.primitive.name in MOVES and self._is_a_product(eqn.invars[0])

    def in_order(self, stack: Any) -> Any:
        """A stack in the order of the steps, given that of the rows, or the reverse."""
        return jnp.flip(stack, 0) if self.eqn.params["reverse"] else stack

    def counted(self, counter: Var, start: Any) -> Any:
        """The values of a counter at all steps."""
        steps = lax.broadcasted_iota(dtype_of(counter), (self.length, *shape_of(counter)), 0)
        return self.in_order(steps) * self.stride(counter) + jnp.asarray(start, steps.dtype)[None]

    def are_fresh(self, carry: Var, shared: Values, stacks: Values) -> list[Any]:
        """For each of its `reads`, at every step, where no earlier step has set what is read."""
        (link,) = self.updates(carry)
        args = self.at_every_step(_indices(link), shared, stacks)
        values = link.invars[1 if link.primitive.name == "dynamic_update_slice" else 2]
        steps = self.in_order(lax.broadcasted_iota(np.int32, (self.length, *shape_of(values)), 0))
        args.insert(0 if link.primitive.name == "dynamic_update_slice" else 1, steps)
        never = jnp.full(shape_of(carry), self.length, np.int32)
        first = lax.scatter_min(never, **_as_one_scatter(link, args))

        def is_fresh(read: JaxprEqn) -> Any:
            fill = {"fill_value": self.length} if "fill_value" in read.params else {}
            take = jax.vmap(
                lambda step, at: read.primitive.bind(first, *at, **read.params | fill) >= step
            )
            steps = self.in_order(jnp.arange(self.length, dtype=np.int32))
            return take(steps, self.at_every_step(_indices(read), shared, stacks))

        return list(map(is_fresh, self.reads(carry)))

    def clears(self, carry: Var) -> bool:
        """Whether it is set only to zeros, as the gradient of an array of rows is."""
        (link,) = self.updates(carry)
        value = link.invars[1 if link.primitive.name == "dynamic_update_slice" else 2]
        while maker := self.graph.maker(value, "broadcast_in_dim"):
            value = maker.invars[0]
        return isinstance(value, Literal) and value.val == 0

    def bind(self, operands: Sequence[Any]) -> list[dict[Var, Any]]:
        """The values of what is shared, carried and stacked."""
        values = dict(zip(self.jaxpr.invars, [*self.consts, *operands], strict=True))
        groups = self.shared, self.carries, self.stacked
        return [{var: values[var] for var in group} for group in groups]


def _indices(eqn: JaxprEqn) -> Sequence[Atom]:
    if eqn.primitive.name == "dynamic_update_slice":
        return eqn.invars[2:]
    return eqn.invars[1:] if eqn.primitive.name in GATHERS else eqn.invars[1:2]


def _as_one_scatter(link: JaxprEqn, operands: Sequence[Any]) -> dict[str, Any]:
    """The arguments for a store of all steps. Its other operands have those along a first axis."""
    if link.primitive.name == "dynamic_update_slice":
        updates, *starts = operands
        shape = shape_of(link.invars[0])
        cut = tuple(dim for dim, size in enumerate(shape) if updates.shape[1 + dim] < size) or (0,)
        numbers = lax.ScatterDimensionNumbers(tuple(range(1, updates.ndim)), (), cut)
        indices, mode = jnp.stack([starts[dim] for dim in cut], 1), "clip"
    else:
        indices, updates = operands
        numbers, mode = link.params["dimension_numbers"], link.params["mode"]
        moved = ("update_window_dims", "scatter_indices_batching_dims")
        numbers = numbers._replace(**{k: tuple(d + 1 for d in getattr(numbers, k)) for k in moved})
    return dict(scatter_indices=indices, updates=updates, dimension_numbers=numbers, mode=mode)


def as_map(loop: Loop) -> Opened:
    """A scan of small steps as one large one, if no step needs another's result."""
    fixed, counters, totals = loop.fixed, loop.counters, loop.changing
    if not all(map(loop.updates, totals)) or not _is_small(loop, totals):
        return None
    read = [var for var in totals if loop.reads(var)]
    places = [index for var in read for index in loop.places(var)]
    cleared = [var for var in read if loop.clears(var)]
    known = {var: start.val for var in counters if isinstance(start := loop.starts[var], Literal)}
    if loop.depends(places, totals) or not all(
        var in cleared or _reads_only_fresh_rows(loop, var, known) for var in read
    ):
        return None

    def at_once(*operands: Any) -> list[Any]:
        shared, starts, stacks = loop.bind(operands)
        shared |= {var: starts[var] for var in fixed + read}
        stacks |= {var: loop.counted(var, starts[var]) for var in counters}
        for var in cleared:
            taken = [eqn.outvars[0] for eqn in loop.reads(var)]
            values = loop.at_every_step(taken, shared, stacks)
            rows = zip(taken, loop.are_fresh(var, shared, stacks), values, strict=True)
            stacks |= {result: jnp.where(is_fresh, x, 0) for result, is_fresh, x in rows}
        ends = starts | {v: loop.in_order(stacks[v])[-1] + loop.stride(v) for v in counters}
        ends |= {var: loop.updated(var, starts[var], shared, stacks) for var in totals}
        return [*ends.values(), *loop.at_every_step(loop.rows, shared, stacks)]

    return standing_for(at_once, loop.eqn.invars)


def _is_small(loop: Loop, totals: Sequence[Var]) -> bool:
    wanted = [*loop.rows, *(term for var in totals for term in loop.terms(var))]
    step = excerpt(loop.jaxpr, loop.jaxpr.invars, wanted).jaxpr
    inner = [nested for eqn in step.eqns for nested in within(eqn)]
    stores = any(holds_control_flow(eqn) or reduces_by_key(eqn) for eqn in inner)
    most = min(SMALL_STEP, MAX_STORED // loop.length) if stores else SMALL_STEP
    return max(map(count_elements, inner), default=0) <= most


def _reads_only_fresh_rows(loop: Loop, carry: Var, counters: Values) -> bool:
    """Whether no step reads what an earlier one set. That is known if counters alone say where."""
    others = [var for var in loop.jaxpr.invars if var not in counters]
    if loop.depends(loop.places(carry), others) or max(loop.length, size_of(carry)) > MAX_STORED:
        return False

    def are_fresh() -> list[Any]:
        stacks = {var: loop.counted(var, start) for var, start in counters.items()}
        return loop.are_fresh(carry, {}, stacks)

    # Tensors keep size 1 along the dimensions that no index moves in, so this is little work.
    flags = tuple((flag, BOOL) for flag in translate(jax.make_jaxpr(are_fresh)()))
    program = form_kernels(Computation((), flags), Target())
    return all(flag.all() for flag in interpret(program, []))
