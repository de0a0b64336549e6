"""Recognise softmax and logsumexp in plain JAX, and find their peak and their sum in one pass.

    peak = max(x); total = sum(w * exp(x - c))      # c is the peak, or is made of it

needs the peak before the sum can start. For any `c` that is the same along the row, it equals

    peak, scaled = exp_sum(x, w); total = scaled * exp(peak - c)

which also gives JAX's zeros, infinities and NaN for masked rows.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.flatten import Atom, assemble, dependent_results, variables
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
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


def find_exp_sums(jaxpr: Jaxpr) -> list[ExpSum]:
    """Halves are left alone, since a user's equations round them at each step."""
    makers = {var: eqn for eqn in jaxpr.eqns for var in eqn.outvars}
    uses = Counter(variables([*jaxpr.outvars, *(x for eqn in jaxpr.eqns for x in eqn.invars)]))
    maxima = (eqn for eqn in jaxpr.eqns if eqn.primitive.name == "reduce_max")
    peaks = {(x, eqn.params["axes"]): eqn for eqn in maxima for x in variables(eqn.invars)}

    def maker(atom: Atom, name: str) -> JaxprEqn | None:
        eqn = makers.get(atom) if isinstance(atom, Var) else None
        return eqn if eqn and eqn.primitive.name == name else None

    def match(total: JaxprEqn, terms: Atom, weight: Atom | None) -> ExpSum | None:
        exp, axes = maker(terms, "exp"), total.params["axes"]
        shift = exp and exp.params.get("accuracy") is None and maker(exp.invars[0], "sub")
        if not shift or not isinstance(x := shift.invars[0], Var) or (x, axes) not in peaks:
            return None
        is_plain = shape_of(x) == shape_of(total.invars[0]) and dtype_of(x).kind == "f"
        if (
            not is_plain
            or dtype_of(x).itemsize < 4
            or not _is_constant_along(shift.invars[1], axes)
        ):
            return None
        steps = {*shift.outvars, terms, total.invars[0]}
        is_alone = uses[x] == 2 and all(uses[var] == 1 for var in steps)
        return ExpSum(peaks[x, axes], shift, total, weight, is_alone)

    found = []
    for total in (eqn for eqn in jaxpr.eqns if eqn.primitive.name == "reduce_sum"):
        product = maker(total.invars[0], "mul")
        forms = [product.invars, product.invars[::-1]] if product else [(total.invars[0], None)]
        own = next(filter(None, (match(total, *form) for form in forms)), None)
        if own and total.params.get("reduction_order") is None and not _waits_for_peak(own, jaxpr):
            found.append(own)
    return found


def _waits_for_peak(found: ExpSum, jaxpr: Jaxpr) -> bool:
    """Whether its weights do, as a gradient's may. One pass then gains nothing."""
    if found.weight is None:
        return False
    weighing = assemble(jaxpr, jaxpr.invars, jaxpr.eqns, [found.weight])
    return any(dependent_results(weighing, found.peak.outvars))


class OnePass:
    """Translates the maxima and the sums of a jaxpr's `ExpSum`s."""

    def __init__(self, sums: Sequence[ExpSum]) -> None:
        self._peaks = {id(own.peak): own for own in sums if not own.is_weighted}
        self._totals = {id(own.total): own for own in sums}
        self._states: dict[int, Sequence[Tensor]] = {}

    def __call__(self, eqn: JaxprEqn, read: Callable[[Atom], Tensor]) -> Tensor | None:
        if own := self._peaks.get(id(eqn)):
            peak, scaled = self._states[id(eqn)] = _reduce(own, read)
            return _without_axes(select(apply("is_nan", scaled), math.nan, peak), own)
        if own := self._totals.get(id(eqn)):
            # The maximum may come after the sum, if that does not use it.
            shared = None if own.is_weighted else self._states.get(id(own.peak))
            peak, scaled = shared or _reduce(own, read)
            total = scaled * apply("exp", maths.subtract(peak, read(own.shift.invars[1])))
            is_scaled = own.weight is not None and not own.is_weighted
            return _without_axes(total * read(own.weight) if is_scaled else total, own)
        return None


def _reduce(own: ExpSum, read: Callable[[Atom], Tensor]) -> Sequence[Tensor]:
    atoms = [own.shift.invars[0], *([own.weight] if own.is_weighted else [])]
    x, *weights = map(read, atoms)
    full = shape_of(atoms[0])
    shape = tuple(full[dim] if dim in own.axes else size for dim, size in enumerate(x.shape))
    return EXP_SUM(x.broadcast_to(shape), *weights, dims=own.axes)


def _without_axes(x: Tensor, own: ExpSum) -> Tensor:
    return x.reshape(tuple(size for dim, size in enumerate(x.shape) if dim not in own.axes))
