"""Calls that between them use every skeleton, and the plans and WGSL that they get.

`python -m tests.typical_calls FOLDER` writes those out in full, for a diff or another compiler.
"""

import functools
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.text import plan_text
from tests.support import PORTABLE, emit_plan, plans_of


def array(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, jnp.dtype(dtype))


MATRIX = array(8192, 4096)
CALLS = {
    "sum_all": (jw.sum, MATRIX),
    "sum_rows": (lambda x: jw.sum(x, 1), MATRIX),
    "sum_columns": (lambda x: jw.sum(x, 0), MATRIX),
    "sum_small": (jw.sum, array(1000)),
    "sum_bool": (lambda x: jw.sum(x, 1), array(8192, 1024, dtype="bool")),
    "mean_pixels": (lambda x: jw.mean(x, -1), array(1080, 1920, 3)),
    "mean_channels": (lambda x: jw.mean(x, (0, 1)), array(1080, 1920, 3)),
    "max_odd_rows": (lambda x: jw.max(x, 1), array(8192, 1001)),
    "max_bool_columns": (lambda x: jw.max(x, 0), array(30, 1001, dtype="bool")),
    "min_int_middle": (lambda x: jw.min(x, 1), array(512, 64, 512, dtype="int32")),
    "var_rows": (lambda x: jw.var(x, 1), MATRIX),
    "var_all": (jw.var, MATRIX),
    "std_outer_axes": (lambda x: jw.std(x, (0, 2), ddof=1), array(32, 256, 1024)),
    "softmax_rows": (jw.softmax, MATRIX),
    "softmax_short_rows": (jw.softmax, array(100_000, 8)),
    "softmax_long_rows": (jw.softmax, array(1024, 20_000)),
    "softmax_columns": (lambda x: jw.softmax(x, 0), MATRIX),
    "argmax_rows": (lambda x: jw.argmax(x, 1), MATRIX),
    "sum_bfloat16_masked": (
        lambda x, where: jw.sum(x, 1, where=where),
        array(8192, 512, dtype="bfloat16"),
        array(512, dtype="bool"),
    ),
    "describe_rows": (lambda x: jw.describe(x, 1), MATRIX),
    "reduce_xor": (lambda x: jw.reduce(x, 0, jnp.bitwise_xor, [0]), array(4096, dtype="int32")),
    "add": (jw.add, MATRIX, MATRIX),
    "add_outer": (jw.add, array(8192, 1), array(4096)),
    "softmax_odd_halves": (jw.softmax, array(100_001, 127, dtype="bfloat16")),
    "pairs_gaussian": (
        jw.fuse(lambda x, y: jnp.exp(-((x[:, None] - y) ** 2).sum(-1)).sum(1)),
        array(200, 2),
        array(3000, 2),
    ),
    "segment_sum": (
        jw.fuse(lambda x, keys: jax.ops.segment_sum(x, keys, 100_000)),
        array(2**20),
        array(2**20, dtype="int32"),
    ),
    "cumsum": (jw.fuse(lambda x: jnp.cumsum(x, 1)), MATRIX),
    "sort": (jw.fuse(jnp.argsort), array(100, 300)),
    "top_k": (jw.fuse(lambda x: jax.lax.top_k(x, 2)), MATRIX),
    "nearest": (
        jw.fuse(lambda x, y: jax.lax.top_k(-abs(x[:, None] - y), 2)),
        array(200),
        array(3000),
    ),
    "loop": (
        jw.fuse(lambda x: jax.lax.scan(lambda c, row: (row - c.max(), c.min()), x[0], x)),
        array(100, 64),
    ),
    "product": (jw.fuse(jnp.matmul), array(1000, 2000), array(2000, 24)),
    "attention": (
        jw.fuse(lambda q, k, v: jax.nn.softmax(q @ k.T) @ v),
        array(65_536, 32),
        array(4096, 32),
        array(4096, 8),
    ),
    "convolution": (
        jw.fuse(lambda x, w: jax.lax.conv_transpose(x, w, (2, 2), "SAME")),
        array(32, 28, 28, 64),
        array(4, 4, 64, 32),
    ),
    "blur": (jw.fuse(jax.scipy.signal.convolve2d), array(1022, 1022), array(3, 3)),
    "fft": (jw.fuse(jnp.fft.rfft2), array(60, 2048)),
    "cholesky": (jw.fuse(jnp.linalg.cholesky), array(128, 128)),
    "inverse": (jw.fuse(jnp.linalg.inv), array(1000, 3, 3, dtype="complex64")),
    "sums_of_rows": (
        jw.fuse(lambda x, keys: jax.ops.segment_sum(x, keys, 10_000)),
        array(2000, 512),
        array(2000, dtype="int32"),
    ),
    "layer_norm": (jw.fuse(jax.nn.standardize), MATRIX),
    "max_gradient": (lambda x, g: jax.vjp(lambda x: jw.max(x, 1), x)[1](g), MATRIX, array(8192)),
}


@functools.cache
def compiled(name):
    """The text of a call's plan, and the source of each of its kernels."""
    jax.clear_caches()
    with pytest.MonkeyPatch.context() as patch, jw.options(offload="always"):
        (plan,) = plans_of(patch, *CALLS[name])
    return plan_text(plan), list(dict.fromkeys(s.source for s in emit_plan(plan, PORTABLE)))


def listing(name):
    plan, sources = compiled(name)
    return f"/*\n{plan}\n*/\n\n" + "\n// ---- next kernel ----\n\n".join(sources)


if __name__ == "__main__":
    for name in CALLS:
        Path(sys.argv[1], f"{name}.wgsl").write_text(listing(name), newline="\n")
