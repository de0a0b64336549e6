"""The reducers. Each is defined whole in one file, and no later stage knows it by name."""

from jaxwgpu.ir.reducers.arithmetic import SUM
from jaxwgpu.ir.reducers.exponentials import EXP_SUM
from jaxwgpu.ir.reducers.extremes import MAX, MIN
from jaxwgpu.ir.reducers.moments import MOMENTS

__all__ = ["EXP_SUM", "MAX", "MIN", "MOMENTS", "SUM"]
