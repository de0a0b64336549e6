"""The reducers. Each is defined whole in one file, and the back end knows none by name."""

from jaxwgpu.ir.reducers.arithmetic import FLOAT_PRODUCT, PRODUCT, SCALED_SUM, SPLIT_PRODUCT, SUM
from jaxwgpu.ir.reducers.bitwise import AND, OR, XOR
from jaxwgpu.ir.reducers.exponentials import EXP_SUM
from jaxwgpu.ir.reducers.extremes import ARGMAX, ARGMIN, BOUNDS, MAX, MIN
from jaxwgpu.ir.reducers.moments import MOMENTS, SQUARED_DEVIATIONS, WIDE_SQUARED_DEVIATIONS

__all__ = [
    "AND",
    "ARGMAX",
    "ARGMIN",
    "BOUNDS",
    "EXP_SUM",
    "FLOAT_PRODUCT",
    "MAX",
    "MIN",
    "MOMENTS",
    "OR",
    "PRODUCT",
    "SCALED_SUM",
    "SPLIT_PRODUCT",
    "SQUARED_DEVIATIONS",
    "SUM",
    "WIDE_SQUARED_DEVIATIONS",
    "XOR",
]
