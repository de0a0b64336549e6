"""The monoid laws over every reducer, and the interpreter against float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxwgpu.ir import reducers
from jaxwgpu.ir.dtypes import from_bits
from jaxwgpu.ir.interpret import interpret, merge_states
from jaxwgpu.ir.tensors import argument
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.target import Target
from tests.support import assert_close, computation_of, f32, in_float64, noise

EVERY_REDUCER = [getattr(reducers, name) for name in reducers.__all__]


def evaluate(function, *arrays):
    program = cut(computation_of(function, *arrays), Target())
    return interpret(program, [arrays[k] for k in program.inputs])


def finished(reducer, state):
    def finish(*fields):
        return reducer.finish(fields, np.dtype("float32"))

    fields = evaluate(finish, *map(np.ascontiguousarray, state))
    # These two give states, for shards to merge, and one value has many states.
    if reducer is reducers.MOMENTS:
        return [fields[0], fields[1] + fields[2], fields[3]]
    return [np.ldexp(*fields)] if reducer is reducers.SPLIT_PRODUCT else fields


@pytest.mark.parametrize("reducer", EVERY_REDUCER, ids=lambda reducer: reducer.name)
@given(st.lists(st.floats(-50, 50, width=32) | st.sampled_from([0.0, 1.0]), min_size=3, max_size=3))
def test_monoid_laws(reducer, values):
    def lift(x):
        x = x if "f" in reducer.kinds else x.bitcast(np.dtype("int32"))
        index = [x.bitcast(np.dtype("uint32"))] if reducer.name.startswith("arg") else []
        return [field.broadcast_to((1,)) for field in reducer.lift(x, *index)]

    monoid = reducer.monoid(lift(argument(0, (1,), np.dtype("float32"))))
    a, b, c = (evaluate(lift, f32([value])) for value in values)
    none = [from_bits(const.bits, const.dtype).reshape(1) for const in monoid.identity]

    def merge(left, right):
        with np.errstate(all="ignore"):
            return merge_states(monoid, left, right)

    expected = finished(reducer, merge(merge(a, b), c))
    for state in [
        merge(a, merge(b, c)),
        merge(c, merge(b, a)),
        merge(merge(none, a), merge(merge(b, merge(none, none)), c)),
    ]:
        for actual, wanted in zip(finished(reducer, state), expected, strict=True):
            assert_close(actual, wanted, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("dims", [(0,), (1,), (2,), (0, 2), (0, 1, 2)])
def test_interpreted_reducers_match_float64(dims):
    def everything(x):
        names = ["SUM", "MAX", "MIN", "FLOAT_PRODUCT", "SQUARED_DEVIATIONS", "EXP_SUM"]
        return [result for name in names for result in getattr(reducers, name)(x, dims=dims)]

    x = noise((5, 7, 11))
    *simple, squares, peak, total = evaluate(everything, x)
    variance = squares * squares.size / x.size
    names = ["sum", "max", "min", "prod", "var", "logsumexp"]
    for actual, name in zip([*simple, variance, peak + np.log(total)], names, strict=True):
        assert_close(actual, np.ravel(in_float64(name, x, dims)), atol=1e-5)
