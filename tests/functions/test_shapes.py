"""Shapes, dtypes and errors as JAX gives them, with values from float64 NumPy."""

import inspect
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import jaxwgpu as jw
from tests.support import (
    REDUCTIONS,
    WITH_AXIS,
    assert_close,
    assert_equal,
    in_float64,
    in_jax,
    noise,
)

DTYPES = ["float32", "int32", "uint32", "bool"]
NARROW = ["int8", "uint8", "int16", "complex64"]
SUBSETS = [axes for n in range(5) for axes in itertools.combinations(range(4), n)]


def check(name, x, axis, **keywords):
    result = getattr(jw, name)(x, axis, **keywords)
    with np.errstate(invalid="ignore"):
        assert jax.typeof(result) == jax.typeof(in_jax(name)(x, axis, **keywords))
    assert_close(result, in_float64(name, x, axis, **keywords), atol=1e-5)


@pytest.mark.parametrize("axes", SUBSETS, ids=str)
def test_every_subset_of_axes(axes):
    for name in ["sum", "var", "softmax"]:
        check(name, noise((3, 4, 5, 8)), axes)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_dtypes(name, dtype):
    for axis in (0, -1):
        check(name, noise((37, 21), dtype), axis, keepdims=axis == 0)


@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_softmax_of_integers(dtype):
    check("softmax", noise((5, 7), dtype), -1)


@pytest.mark.parametrize("name", WITH_AXIS)
def test_spellings_of_an_axis(name):
    x, function = noise((3, 4, 5)), getattr(jw, name)
    for spelling in ([0, 2], (-1, 0), np.array([2, 0]), (np.int64(0), jnp.int32(2))):
        assert_equal(function(x, spelling), function(x, (0, 2)))
    assert_equal(function(x, np.int32(1)), function(x, axis=-2))


@pytest.mark.parametrize("name", WITH_AXIS)
@pytest.mark.parametrize("x", [2.5, 3, np.float32(2), np.ones((1, 1), np.float32)], ids=repr)
def test_one_element(name, x):
    check(name, x, None)


def test_high_rank():
    check("mean", noise((2, 3) * 5), (0, 2, 4, 6, 9))


@pytest.mark.parametrize("name", WITH_AXIS)
def test_empty_results(name):
    assert getattr(jw, name)(np.zeros((0, 3), np.float32), 1).shape[0] == 0


@pytest.mark.parametrize("name", ["sum", "mean", "var", "std"])
def test_reducing_nothing(name):
    check(name, np.zeros((2, 0), np.float32), 1)


@given(arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=4, min_side=0, max_side=5))
def test_add_broadcasts(shapes):
    x, y = (noise(shape, seed=seed) for seed, shape in enumerate(shapes.input_shapes))
    assert_equal(jw.add(x, y), x + y)


@pytest.mark.parametrize("left", DTYPES + NARROW)
def test_add_promotes_as_jax_does(left):
    x = noise((3, 5), left)
    for y in [*(noise(5, dtype) for dtype in DTYPES + NARROW), -2, 2.5, True]:
        result, expected = jw.add(x, y), jnp.add(x, y)
        assert jax.typeof(result) == jax.typeof(expected)
        assert_equal(result, expected)


def test_add_keeps_weak_types():
    assert jax.typeof(jw.add(1, 2.0)) == jax.typeof(jnp.add(1, 2.0))


X = np.ones((2, 3), np.float32)
BAD_CALLS = [
    *((name, (X, axis)) for name in WITH_AXIS for axis in (2, -3, (0, 0), (1, -1), 0.5)),
    *((name, (value,)) for name in WITH_AXIS for value in ([1.0, 2.0], "text", None)),
    *((name, (np.zeros((2, 0), np.float32), 1)) for name in ("max", "min")),
    ("softmax", (X > 0,)),
    ("add", (X, np.ones(2, np.float32))),
    ("add", (X, np.ones((3, 2), np.float32))),
    ("add", (X, [1.0])),
]


@pytest.mark.parametrize(("name", "arguments"), BAD_CALLS)
def test_bad_input_raises_what_jax_raises_while_tracing(name, arguments):
    with pytest.raises(Exception) as expected:
        in_jax(name)(*arguments)
    with pytest.raises(expected.type):
        jax.eval_shape(lambda: getattr(jw, name)(*arguments))


def test_a_traced_axis_is_refused():
    with pytest.raises(jax.errors.ConcretizationTypeError, match="axis must be known"):
        jax.jit(jw.sum)(X, 0)


LIKE_JAX = [name for name in jw.__all__ if hasattr(jnp, name) or hasattr(jax.nn, name)]


@pytest.mark.parametrize("name", [name for name in LIKE_JAX if name not in ("add", "put")])
def test_signatures_hold_all_of_jax(name):
    ours, theirs = (inspect.signature(f).parameters for f in (getattr(jw, name), in_jax(name)))
    positional = [n for n, p in theirs.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert [n for n, p in ours.items() if p.kind == p.POSITIONAL_OR_KEYWORD] == positional
    assert set(ours) >= set(theirs)


def test_ddof_and_correction_exclude_each_other():
    for function in (jw.var, jw.std, jw.nanvar, jw.nanstd):
        with pytest.raises(ValueError, match="simultaneously"):
            function(X, ddof=1, correction=1)


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_where_may_broadcast_the_input_up(axis):
    where = noise((4, 3), bool)
    for x in (noise((1, 3)), noise(3)):
        assert_close(jw.sum(x, axis, where=where), jnp.sum(x, axis, where=where))
        assert_close(jw.logsumexp(x, axis, where=where), jax.nn.logsumexp(x, axis, where=where))


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_numpy_arrays_of_any_layout(dtype):
    x = noise((12, 10), dtype)
    frozen = x.copy()
    frozen.flags.writeable = False
    for view in (
        np.asfortranarray(x),
        x[::2, 1::3],
        x[::-1, ::-1],
        frozen,
        np.broadcast_to(x[0], (4, 10)),
    ):
        assert_close(jw.sum(view, 0), view.sum(0), atol=1e-5)
        assert_equal(jw.argmax(view), view.argmax())
        assert_equal(jw.add(view, view[0]), view + view[0])
