"""And, or and exclusive or, of bools and of the bits of integers."""

import numpy as np

from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.tensors import apply


def _bitwise(op: str) -> Reducer:
    return Reducer(
        op,
        identity=lambda state: [np.array(-1 if op == "and" else 0).astype(state[0].dtype)],
        lift=lambda x: [x],
        merge=lambda a, b: [apply(op, a[0], b[0])],
        kinds="biu",
    )


AND, OR, XOR = _bitwise("and"), _bitwise("or"), _bitwise("xor")
