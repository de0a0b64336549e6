"""Compare a fused function with the plain one, and see that XLA did not stand in for a kernel."""

import math
import re

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir.nodes import extent
from jaxwgpu.schedule.target import MAX_POSITIONS
from tests.support import assert_same_trees, counted, noise, record_plans

WITH_KERNELS = ["gather", "scatter", "dynamic_", "scan", "cond", "sort", "top_k", "cum", "window"]
WITH_KERNELS += ["random_bits", "conv_general", "fft", "cholesky", "triangular", " lu"]


def in_a_region(function):
    """Every element of the result is kept, and meets a reduction."""

    def joined(x, *rest):
        results = jax.tree.leaves(function(x, *rest))
        return [(y, lax.stop_gradient(y).real.max()) for y in results]

    return joined


def with_gradient(function):
    def loss(*args):
        results = function(*args)
        reals = [y for y in jax.tree.leaves(results) if y.dtype == "float32"]
        terms = ((jnp.where(jnp.isfinite(y), y, 0) * noise(y.shape)).sum() for y in reals)
        return sum(terms, 0.0), results

    def both(*args):
        reals = [k for k, x in enumerate(args) if x.dtype == "float32"]
        return jax.grad(loss, reals, has_aux=True)(*args) if reals else function(*args)

    return both


def error_of(actual, expected):
    """The relative error, in norm."""
    return np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)


def left_in_xla(function, *args):
    *_, rest = str(jw.explain(function, verbose=True)(*args)).partition("In XLA:")
    return [name for name in WITH_KERNELS if name in re.sub(r" at \S+", "", rest)]


def check(function, *args):
    actual, profile = counted(jw.fuse(function), *args)
    assert_same_trees(actual, jax.jit(function)(*args), terms=0.1)
    assert not left_in_xla(function, *args)
    return profile


def assert_linear(monkeypatch, function, x, y, times=32):
    """Neither the device nor XLA, with its loops' residuals, has an array near N x M."""
    plans = record_plans(monkeypatch)
    shapes = set(re.findall(r"tensor<((?:\d+x)+)", jax.jit(function).lower(x, y).as_text()))
    sizes = [math.prod(map(int, shape.split("x")[:-1])) for shape in shapes]
    assert plans
    for plan in plans:
        sizes += [buffer.size for buffer in plan.buffers]
        for kernel in plan.kernels:
            assert max(extent(kernel.rows), extent(kernel.columns)) <= MAX_POSITIONS
    assert max(sizes) <= times * max(x.size, y.size)
