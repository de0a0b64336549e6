"""The rules for cumulative reductions, for those over windows, and for the derivatives of those."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import (
    Destinations,
    Rule,
    all_but,
    largest_size,
    refuse,
    shape_of,
    size_of,
    wrapping,
)
from jaxwgpu.frontend.rules.indexing import require_indexable
from jaxwgpu.frontend.rules.scatters import MAX_TESTED, flat_position
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir.nodes import Monoid, ceil_div
from jaxwgpu.ir.pinning import fenced
from jaxwgpu.ir.prefixes import prefix
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.reducers import ARGMAX, ARGMIN, EXP_SUM, FLOAT_PRODUCT, MAX, MIN, PRODUCT, SUM
from jaxwgpu.ir.reducers.groups import Groups
from jaxwgpu.ir.tensors import (
    Shape,
    Tensor,
    apply,
    constant,
    coordinate,
    gather,
    number,
    replaced,
    select,
)
from jaxwgpu.ir.windows import Window, windowed


def _finished(eqn: JaxprEqn, reducer: Reducer, x: Tensor, merge: Callable[..., State]) -> State:
    if x.dtype.kind not in reducer.kinds:
        return [refuse(eqn)]
    state = [field.broadcast_to(x.shape) for field in reducer.lift(x)]
    return reducer.finish(merge(reducer.monoid(state), state), x.dtype)


def _without_negative_zero(reducer: Reducer, x: Tensor) -> Tensor:
    """`x`, but with +0 for -0 if it is summed, since a sum starts from +0 in XLA."""
    return x + constant(0, x.dtype, opaque=True) if reducer is SUM and x.dtype.kind in "fc" else x


def _cumulative(eqn: JaxprEqn, reducer: Reducer, x: Tensor) -> State:
    dim, is_reversed = eqn.params["axis"], eqn.params["reverse"]
    x = _without_negative_zero(reducer, x)
    x = x.broadcast_to(replaced(x.shape, dim, shape_of(eqn.invars[0])[dim]))

    def running(monoid: Monoid, state: State) -> State:
        return prefix(fenced(monoid), state, dim, is_reversed=is_reversed)

    return _finished(eqn, reducer, x, running)


@wrapping
def _running(eqn: JaxprEqn, x: Tensor, by: Reducer) -> Tensor:
    is_float_product = by is PRODUCT and x.dtype.kind == "f"
    return _cumulative(eqn, FLOAT_PRODUCT if is_float_product else by, x)[0]


def _cumlogsumexp(eqn: JaxprEqn, x: Tensor) -> Tensor:
    if x.dtype.kind != "f":
        return refuse(eqn)
    peak, total = _cumulative(eqn, EXP_SUM, x)
    return select(apply("is_finite", peak), peak, 0) + apply("log", total)


def _windows_of(eqn: JaxprEqn) -> list[Window]:
    is_spreading = eqn.primitive.name == "select_and_scatter_add"
    params, pooled = eqn.params, eqn.invars[0] if is_spreading else eqn.outvars[0]
    ones = (1,) * len(shape_of(pooled))
    fields = (params["window_dimensions"], params["window_strides"], shape_of(pooled))
    lows = [low for low, _ in params["padding"]]
    dilations = (params.get(name, ones) for name in ("window_dilation", "base_dilation"))
    return [Window(*map(int, numbers)) for numbers in zip(*fields, lows, *dilations, strict=True)]


@wrapping
def _pooling(eqn: JaxprEqn, x: Tensor, by: Reducer) -> Tensor:
    shape, windows = shape_of(eqn.invars[0]), _windows_of(eqn)
    (result,) = _finished(eqn, by, x, partial(windowed, shape=shape, windows=windows))
    return _without_negative_zero(by, result)


def _winners(eqn: JaxprEqn, x: Tensor) -> tuple[Tensor, dict[int, Tensor]]:
    """For each window, the flat position of its first extreme, or 2**32 - 1 if it is all padding.

    Also the coordinates that such a position is made of.
    """
    shape, windows = shape_of(eqn.invars[1]), _windows_of(eqn)
    moving = (dim for dim, window in enumerate(windows) if not window.is_trivial(shape[dim]))
    places = {dim: coordinate(shape, dim) for dim in moving}
    require_indexable(math.prod(shape[dim] for dim in places), "index windows over {} elements")
    reducer = ARGMAX if eqn.params["select_prim"].name == "ge" else ARGMIN
    state = reducer.lift(x, flat_position(places, shape))
    return apply("keep", windowed(reducer.monoid(state), state, shape, windows)[1]), places


def _select_and_gather_add(eqn: JaxprEqn, tangents: Tensor, x: Tensor) -> Tensor:
    (winners, places), shape = _winners(eqn, x), shape_of(eqn.invars[1])
    taken, rest = [coordinate(shape, dim) for dim in range(len(shape))], winners
    for dim in reversed(places):
        taken[dim], rest = apply("rem", rest, number(shape[dim])), rest / number(shape[dim])
    return select(winners < 2**32 - 1, gather(tangents, taken), 0)


def _select_and_scatter_add(eqn: JaxprEqn, source: Tensor, x: Tensor) -> Tensor:
    """For each element, the sum of `source` over the windows that it wins."""
    (winners, places), shape, windows = _winners(eqn, x), shape_of(eqn.invars[1]), _windows_of(eqn)
    covering = {
        dim: min(ceil_div(windows[dim].size, windows[dim].stride), windows[dim].places)
        for dim in places
    }
    if math.prod(covering.values()) <= MAX_TESTED:
        return _sum_of_few_windows(source, winners, shape, windows, covering)
    dims = tuple(dim for dim in places if windows[dim].places > 1)
    groups = Groups(winners, dims, math.prod(shape[dim] for dim in places))
    cells = [coordinate(shape, dim) for dim in range(len(shape))]
    cells[dims[0]] = flat_position(places, shape)
    return gather(groups.sum(source), cells) + constant(0, source.dtype, opaque=True)


def _sum_of_few_windows(
    source: Tensor,
    winners: Tensor,
    shape: Shape,
    windows: Sequence[Window],
    covering: dict[int, int],
) -> Tensor:
    """The same sum, by testing the few windows that may cover each element, from the last."""
    position = flat_position({dim: coordinate(shape, dim) for dim in covering}, shape)
    total = constant(0, source.dtype, opaque=True)
    for steps in np.ndindex(*covering.values()):
        places, wins = [coordinate(shape, dim) for dim in range(len(shape))], []
        for dim, step in zip(covering, steps, strict=True):
            _, stride, count, low, *_ = windows[dim]
            last = (places[dim] + number(low)) / constant(stride, position.dtype)
            window = apply("min", last, number(count - 1)) - step
            wins.append(window < number(count))
            places[dim] = apply("min", window, number(count - 1))
        has_won = apply("eq", gather(winners, places), position)
        for flag in wins:
            has_won &= flag
        total += select(has_won, gather(source, places), 0)
    return total


def _prefix_work(eqn: JaxprEqn) -> Work:
    size, length = largest_size(eqn), shape_of(eqn.invars[0])[eqn.params["axis"]]
    return Work("prefix", size, most_cores=max(1, size / max(1, length)))


def _window_work(eqn: JaxprEqn) -> Work:
    pooled = min(map(size_of, (*eqn.invars, *eqn.outvars)))
    return Work("window", pooled * math.prod(eqn.params["window_dimensions"]))


def _dimensions_without_windows(eqn: JaxprEqn, _: int) -> Destinations:
    pairs = enumerate(zip(_windows_of(eqn), shape_of(eqn.invars[-1]), strict=True))
    return [dim if window.is_trivial(length) else None for dim, (window, length) in pairs]


_along_rows = partial(Rule, starts_region=True, needs_whole_operand=True)
_prefixes = partial(_along_rows, xla_work=_prefix_work, destinations=all_but("axis"))
_windows = partial(_along_rows, xla_work=_window_work, destinations=_dimensions_without_windows)
RUNNING = {
    "cumsum": _prefixes(partial(_running, by=SUM)),
    "cumprod": _prefixes(partial(_running, by=PRODUCT)),
    "cummax": _prefixes(partial(_running, by=MAX), is_exact=True, is_discontinuous=True),
    "cummin": _prefixes(partial(_running, by=MIN), is_exact=True, is_discontinuous=True),
    "cumlogsumexp": _prefixes(_cumlogsumexp),
    "reduce_window_sum": _windows(partial(_pooling, by=SUM)),
    "reduce_window_max": _windows(partial(_pooling, by=MAX), is_exact=True, is_discontinuous=True),
    "reduce_window_min": _windows(partial(_pooling, by=MIN), is_exact=True, is_discontinuous=True),
    "select_and_gather_add": _windows(_select_and_gather_add),
    "select_and_scatter_add": _windows(_select_and_scatter_add),
}
