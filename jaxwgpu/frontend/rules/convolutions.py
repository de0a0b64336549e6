"""The rule for `conv_general_dilated`: a sum over a product, with one side read in windows."""

import math

from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import Destinations, Rule, shape_of, size_of
from jaxwgpu.frontend.rules.indexing import require_indexable
from jaxwgpu.frontend.rules.products import as_result, working_dtype
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.convolutions import Layout, convolve
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.tensors import Tensor
from jaxwgpu.ir.windows import Window

CONVOLUTION = "conv_general_dilated"


def _convolution(eqn: JaxprEqn, *operands: Tensor) -> Tensor:
    params, pairs = eqn.params, zip(operands, eqn.invars, strict=True)
    x, w = (cast(x, working_dtype(eqn)).broadcast_to(shape_of(atom)) for x, atom in pairs)
    x_dims, w_dims, result_dims = params["dimension_numbers"]
    groups = params["feature_group_count"], params["batch_group_count"]
    layout = Layout(x_dims, w_dims, result_dims, *groups)
    fields = (
        [w.shape[dim] for dim in layout.w[2:]],
        params["window_strides"],
        [shape_of(eqn.outvars[0])[dim] for dim in layout.result[2:]],
        [low for low, _ in params["padding"]],
        params["rhs_dilation"],
        params["lhs_dilation"],
    )
    windows = [Window(*map(int, numbers)) for numbers in zip(*fields, strict=True)]
    for window, dim in zip(windows, layout.x[2:], strict=True):
        length = max(window.reach + abs(window.low), x.shape[dim])
        require_indexable(length, "convolve along {} elements")
    return as_result(eqn, convolve(x, w, layout, windows, lambda x, dims: SUM(x, dims=dims)[0]))


def count_terms(eqn: JaxprEqn) -> int:
    """The products that it adds, with any of the zeros that dilate its input."""
    return size_of(eqn.outvars[0]) * size_of(eqn.invars[1]) // _features(eqn)


def _features(eqn: JaxprEqn) -> int:
    return max(1, shape_of(eqn.invars[1])[eqn.params["dimension_numbers"].rhs_spec[0]])


def _convolution_work(eqn: JaxprEqn) -> Work:
    """The work on its terms or, with few features, that of gathering the input's windows."""
    groups = eqn.params["feature_group_count"] * eqn.params["batch_group_count"]
    terms, spread = count_terms(eqn), math.prod(eqn.params["lhs_dilation"])
    multiplied = Work("product", terms / math.sqrt(spread))
    kind = "grouped term" if groups > 1 else "window"
    gathered = Work(kind, terms / spread / max(1, _features(eqn) // groups))
    return max(multiplied, gathered, key=Work.seconds)


def _sums_channels(eqn: JaxprEqn) -> bool:
    return shape_of(eqn.invars[1])[eqn.params["dimension_numbers"].rhs_spec[1]] > 1


def _batch_dimension(eqn: JaxprEqn, position: int) -> Destinations:
    numbers, dims = eqn.params["dimension_numbers"], range(len(shape_of(eqn.invars[position])))
    is_carried = position == 0 and eqn.params["batch_group_count"] == 1
    return [
        numbers.out_spec[0] if is_carried and dim == numbers.lhs_spec[0] else None for dim in dims
    ]


CONVOLUTIONS = {
    CONVOLUTION: Rule(
        _convolution,
        starts_region=True,
        xla_work=_convolution_work,
        destinations=_batch_dimension,
        stores_results=_sums_channels,
    )
}
