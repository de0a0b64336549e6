from dataclasses import replace

import numpy as np
import pytest

from jaxwgpu.ir.dtypes import F32
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Kernel, Load, Store
from jaxwgpu.ir.plan import Program
from jaxwgpu.ir.verify import verify

ROW = Axis("r", 4)
AT = Affine.of(ROW)
COPY = Kernel((ROW,), (), (Load(0, AT, F32),), (Store(1, AT, 0),))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"nodes": (Load(0, AT + 1, F32),)}, "overruns"),
        ({"nodes": (Load(1, AT, F32),)}, "nothing wrote"),
        ({"nodes": (Load(0, Affine.of(Axis("x", 2)), F32),)}, "unknown axis"),
        ({"nodes": (Load(0, AT, np.dtype("int32")),)}, "wrong dtype"),
        ({"stores": (Store(1, Affine(), 0),)}, "collide"),
        ({"stores": ()}, "unwritten"),
    ],
)
def test_malformed_programs_are_refused(changes, fault):
    program = Program((Buffer(4, F32), Buffer(4, F32)), (COPY,), (0,), (1,))
    verify(program)
    with pytest.raises(AssertionError, match=fault):
        verify(replace(program, steps=(replace(COPY, **changes),)))
