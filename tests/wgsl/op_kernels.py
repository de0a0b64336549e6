"""A kernel for every op in every dtype. `python -m tests.wgsl.op_kernels FOLDER` writes Metal's."""

import sys
from pathlib import Path

import numpy as np

from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import BOOL, F32, F64, STORAGE, WGSL_TYPES, WORDS
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import Computation, apply, argument
from tests.support import PORTABLE, computation_of, emit_plan, schedule


def ops_by_dtype(dtypes):
    """Each (op, dtype) that has an expression, but for casts."""
    return [
        (name, dtype)
        for name, op in OPS.items()
        for dtype in dtypes
        if op.expression(np.dtype(dtype).kind) and not op.is_cast
        if not ("64" in str(dtype) and (op.is_32_bit or name.startswith(("as_", "complex"))))
    ]


def applying(name, dtype):
    count = sum(f"{{{k}}}" in OPS[name].expression(dtype.kind) for k in range(3))
    dtypes = [{"select": BOOL, "root_of_unity": F32}.get(name, dtype), *[dtype] * (count - 1)]
    return computation_of(lambda *args: [apply(name, *args)], *(np.empty(64, d) for d in dtypes))


def converting(old, new):
    """It also loads the one dtype, and stores the other."""
    return Computation((Buffer(64, old),), ((cast(argument(0, (64,), old), new), new),))


def metal_computations():
    registers = [dtype for dtype in WGSL_TYPES if dtype != F64]
    numbers = [dtype for dtype in STORAGE if dtype not in (F64, WORDS)]
    for name, dtype in ops_by_dtype(registers):
        yield f"{name}_{'key' if dtype == WORDS else dtype}", applying(name, dtype)
    for old in numbers:
        for new in numbers:
            yield f"{old}_to_{new}", converting(old, new)


if __name__ == "__main__":
    for name, computation in metal_computations():
        for number, shader in enumerate(emit_plan(schedule(computation, PORTABLE), PORTABLE)):
            Path(sys.argv[1], f"{name}_{number}.wgsl").write_text(shader.source)
