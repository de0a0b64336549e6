"""Sums. Their accuracy comes from the schedule: short serial runs, then a tree."""

from jaxwgpu.ir.reducer import Reducer

SUM = Reducer(
    "sum",
    identity=lambda _: [0],
    lift=lambda x: [x],
    merge=lambda a, b: [a[0] + b[0]],
    finish=lambda state, _: state[0],
)
