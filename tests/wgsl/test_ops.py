"""Every row of the op table, on the device, at the values where drivers go wrong."""

import inspect

import numpy as np
import pytest

from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import apply
from jaxwgpu.schedule.limits import Limits
from jaxwgpu.schedule.plan import schedule
from tests.support import INF, NAN, assert_close, assert_equal, computation_of, f32, run_on_device

EDGES = {
    "f": f32([0, -0.0, 1, -1, 3, -7.5, 1e-20, 80, 3e38, -3e38, INF, -INF, NAN, -NAN]),
    "i": np.array([0, 1, -1, 7, -7, 31, 2**31 - 1, -(2**31)], np.int32),
    "u": np.array([0, 1, 7, 31, 2**31, 2**32 - 1], np.uint32),
    "b": np.array([False, True]),
}


def operands(name, kind):
    values = EDGES[kind]
    if name.startswith("quick"):
        values = values[np.abs(values) < 1e30]
    if name == "shift_right":
        return np.meshgrid(values, np.array([0, 1, 31], values.dtype))
    if name == "select":
        return np.meshgrid(EDGES["b"], values, values)
    numpy = OPS[name].numpy
    return np.meshgrid(
        *[values] * (getattr(numpy, "nin", 0) or len(inspect.signature(numpy).parameters))
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name, op in OPS.items()
        if not op.is_cast
        for kind in EDGES
        if op.expression(kind)
    ],
)
def test_op_matches_numpy(name, kind):
    arrays = operands(name, kind)
    plan = schedule(computation_of(lambda *args: [apply(name, *args)], *arrays), Limits())
    (actual,), (expected,) = run_on_device(plan, arrays), interpret(plan.program, arrays)
    if expected.dtype.kind == "f":
        # GPUs may flush subnormal numbers to zero.
        assert_close(actual, expected, rtol=1e-5 if name == "exp" else 3e-7, atol=1.2e-38)
    else:
        assert_equal(actual, expected)


@pytest.mark.parametrize("name", ["div", "eq", "le"])
def test_an_op_on_one_value_twice_is_not_folded(name):
    x = EDGES["f"]
    plan = schedule(computation_of(lambda x: [apply(name, x, x)], x), Limits())
    assert_equal(run_on_device(plan, [x])[0], interpret(plan.program, [x])[0])


def test_exact_quotients_are_exact():
    divisors, quotients = np.meshgrid(f32(range(1, 2000)), f32([1, 2, 3, 7, 255]))
    arrays = [divisors * quotients, divisors]
    plan = schedule(computation_of(lambda a, b: [a / b], *arrays), Limits())
    assert_equal(run_on_device(plan, arrays)[0], quotients.ravel())
