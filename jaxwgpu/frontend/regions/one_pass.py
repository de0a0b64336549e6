"""Recognise softmax and logsumexp in plain JAX, and find their peak and their sum in one pass.

    peak = max(x); total = sum(w * exp(x - c))      # c is the peak, or is made of it

needs the peak before the sum can start. For any `c` that is the same along the row, it equals

    peak, scaled = exp_sum(x, w); total = scaled * exp(peak - c)

which also gives JAX's zeros, infinities and NaN for masked rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.rules.common import Atom, dtype_of, shape_of
from jaxwgpu.frontend.rules.reductions import without_axes
from jaxwgpu.ir import maths
from jaxwgpu.ir.reducers import EXP_SUM
from jaxwgpu.ir.tensors import Tensor, apply, select


class ExpSum(NamedTuple):
    """The equations of one such sum."""

    peak: JaxprEqn
    shift: JaxprEqn
    total: JaxprEqn
    weight: Atom | None
    is_alone: bool
    """Whether nothing else uses `x` or its exponentials, so that they are computed only once."""

    @property
    def axes(self) -> tuple[int, ...]:
        return self.peak.params["axes"]

    @property
    def is_weighted(self) -> bool:
        return self.weight is not None and not _is_constant_along(self.weight, self.axes)


def _is_constant_along(atom: Atom, axes: Sequence[int]) -> bool:
    return not shape_of(atom) or all(shape_of(atom)[axis] == 1 for axis in axes)


def find_exp_sums(graph: Graph) -> list[ExpSum]:
    """The sums of this form. Halves are left out, since a user's equations round each step."""
    maxima = (eqn for eqn in graph.eqns if eqn.primitive.name == "reduce_max")
    peaks = {(x, eqn.params["axes"]): eqn for eqn in maxima for x in variables(eqn.invars)}

    def uses(var: Any) -> int:
        return len(graph.users[var]) + (var in graph.results)

    def match(total: JaxprEqn, terms: Atom, weight: Atom | None) -> ExpSum | None:
        exp, axes = graph.maker(terms, "exp"), total.params["axes"]
        shift = exp and exp.params.get("accuracy") is None and graph.maker(exp.invars[0], "sub")
        if not shift or not isinstance(x := shift.invars[0], Var) or (x, axes) not in peaks:
            return None
        is_plain = shape_of(x) == shape_of(total.invars[0]) and dtype_of(x).kind == "f"
        if not (is_plain and _is_constant_along(shift.invars[1], axes)) or dtype_of(x).itemsize < 4:
            return None
        steps = {*shift.outvars, terms, total.invars[0]}
        is_alone = uses(x) == 2 and all(uses(var) == 1 for var in steps)
        return ExpSum(peaks[x, axes], shift, total, weight, is_alone)

    found = []
    for total in (eqn for eqn in graph.eqns if eqn.primitive.name == "reduce_sum"):
        product = graph.maker(total.invars[0], "mul")
        forms = [product.invars, product.invars[::-1]] if product else [(total.invars[0], None)]
        exp_sum = next(filter(None, (match(total, *form) for form in forms)), None)
        is_unordered = total.params.get("reduction_order") is None
        if exp_sum and is_unordered and not _weights_need_peak(exp_sum, graph):
            found.append(exp_sum)
    return found


def _weights_need_peak(exp_sum: ExpSum, graph: Graph) -> bool:
    """Whether its weights follow from its peak, as a gradient's may, and so take a pass."""
    weights, start = [exp_sum.weight] * (exp_sum.weight is not None), graph.positions[exp_sum.peak]
    later = graph.ancestors(weights, lambda _, eqn: graph.positions[eqn] > start)
    return not later.isdisjoint(exp_sum.peak.outvars)


class OnePass:
    """Translates the maxima and the sums of a jaxpr's `ExpSum`s."""

    def __init__(self, sums: Sequence[ExpSum]) -> None:
        self._peaks = {exp_sum.peak: exp_sum for exp_sum in sums if not exp_sum.is_weighted}
        self._totals = {exp_sum.total: exp_sum for exp_sum in sums}
        self._states: dict[JaxprEqn, Sequence[Tensor]] = {}

    def __call__(self, eqn: JaxprEqn, read: Callable[[Atom], Tensor]) -> Tensor | None:
        if exp_sum := self._peaks.get(eqn):
            peak, scaled = self._states[eqn] = _reduce(exp_sum, read)
            return without_axes(select(apply("is_nan", scaled), math.nan, peak), exp_sum.axes)
        if exp_sum := self._totals.get(eqn):
            # The maximum may come after the sum, if that does not use it.
            shared = None if exp_sum.is_weighted else self._states.get(exp_sum.peak)
            peak, scaled = shared or _reduce(exp_sum, read)
            total = scaled * apply("exp", maths.subtract(peak, read(exp_sum.shift.invars[1])))
            is_scaled = exp_sum.weight is not None and not exp_sum.is_weighted
            return without_axes(total * read(exp_sum.weight) if is_scaled else total, exp_sum.axes)
        return None


def _reduce(exp_sum: ExpSum, read: Callable[[Atom], Tensor]) -> Sequence[Tensor]:
    atoms = [exp_sum.shift.invars[0], *([exp_sum.weight] if exp_sum.is_weighted else [])]
    x, *weights = map(read, atoms)
    full = shape_of(atoms[0])
    shape = tuple(full[dim] if dim in exp_sum.axes else size for dim, size in enumerate(x.shape))
    return EXP_SUM(x.broadcast_to(shape), *weights, dims=exp_sum.axes)
