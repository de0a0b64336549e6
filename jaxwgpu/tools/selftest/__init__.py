"""The checks that `doctor` runs: all that a driver may get wrong, against float64 NumPy."""

from collections.abc import Set
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from jaxwgpu.ir.dtypes import F64, I64, STORAGE
from jaxwgpu.tools.selftest import (
    convolutions,
    elementwise,
    linear_algebra,
    programs,
    reductions,
    sequences,
)
from jaxwgpu.tools.selftest.compare import Check, Comparison
from jaxwgpu.tools.selftest.reductions import layout

_CHECKS: dict[str, Check] = {
    "NaN and infinity": reductions.non_finite,
    "NaN and infinity across threads": reductions.non_finite_across_threads,
    "extreme ranges": reductions.extreme_ranges,
    "int32 reductions": partial(reductions.integers, np.int32),
    "uint32 reductions": partial(reductions.integers, np.uint32),
    "boolean reductions": reductions.booleans,
    "complex reductions": reductions.complex_numbers,
    "float arithmetic": elementwise.float_arithmetic,
    "cancellation": elementwise.cancellation,
    "exponentials, roots and rounding": elementwise.exponentials,
    "trigonometry": elementwise.trigonometry,
    "error and gamma functions": elementwise.special_functions,
    "conversions": elementwise.conversions,
    "int32 arithmetic": elementwise.integer_arithmetic,
    "complex arithmetic": elementwise.complex_arithmetic,
    **{
        f"{dtype} in shared words": partial(reductions.packed, dtype)
        for dtype, storage in STORAGE.items()
        if storage.pack
    },
    "arrays of mixed widths": reductions.mixed_widths,
    "broadcasts": reductions.broadcasts,
    "a long axis": layout((3_000_001,), None, "sum", "argmax"),
    "short rows": layout((5000, 8), 1, "sum", "softmax"),
    "rows held in registers": layout((40, 4096), 1, "sum", "var", "softmax"),
    "rows read in a loop": layout((600, 4099), 1, "sum", "softmax"),
    "rows read in a loop of vectors": layout((3, 10_000), 1, "sum", "softmax"),
    "columns": layout((3000, 132), 0, "sum", "softmax"),
    "few short columns": layout((3, 4096), 0, "sum"),
    "a middle axis": layout((9, 70, 3), 1, "sum", "var"),
    "axes that are not adjacent": layout((9, 7, 33), (0, 2), "sum", "var"),
    # From 2²² elements, a tiling is cut to its shape.
    "many rows that start within a word": layout((113_361, 37), 1, "softmax", dtype=jnp.bfloat16),
    "many results to a word": layout((1_398_103, 3), 1, "max", dtype=np.int8),
    "many short columns": layout((5, 838_864), 0, "sum"),
    "all pairs and their gradient": programs.all_pairs,
    "quotients that share a divisor": programs.shared_divisors,
    "many runs of pairs": programs.many_runs_of_pairs,
    "pairs with many features": programs.many_features,
    "a loop within each pair": programs.loops_within_pairs,
    "matrix products": programs.products,
    "a strided convolution and its gradients": convolutions.strided_layer,
    "a convolution that is compiled for its shape": convolutions.large_layer,
    "convolutions with few channels": convolutions.few_channels,
    "attention": programs.attention,
    "an array both stored and reduced": programs.stored_and_reduced,
    "indexing": programs.indexing,
    "sums and extremes by group": programs.groups,
    "sums of rows by sorted keys": programs.sums_of_rows,
    "FFTs": linear_algebra.transforms,
    "Cholesky's factorisation": linear_algebra.cholesky,
    "LU and triangular solves": linear_algebra.pivoting,
    "loops and branches": sequences.loops,
    "sorts": sequences.sorts,
    "the least few": sequences.shortlists,
    "running sums and windows": sequences.running,
    "random bits": sequences.random_bits,
    "a recomputed minimum": programs.recomputed_minimum,
    "a recomputed softmax": programs.cold_softmax,
    "a gradient with ties": programs.tied_gradient,
    "many operands": programs.many_operands,
    "large transfers and put": programs.transfers,
    "results kept and donated": programs.donation,
    "streaming": programs.streaming,
    "the same bits on every run": programs.repeatability,
}
_64_BIT_CHECKS: dict[np.dtype, dict[str, Check]] = {
    I64: {
        "int64 arithmetic": partial(elementwise.integer_arithmetic, np.int64),
        "int64 reductions": partial(reductions.integers, np.int64),
        "uint64 reductions": partial(reductions.integers, np.uint64),
    },
    F64: {
        "float64 arithmetic": partial(elementwise.float_arithmetic, np.float64),
        "float64 functions": partial(elementwise.exponentials, np.float64),
        "float64 NaN and infinity": partial(reductions.non_finite, np.float64),
        "float64 reductions": programs.float64_reductions,
    },
}


def checks_for(features: Set[str]) -> dict[str, Check]:
    """The checks that an adapter with these features can run, by name."""
    checks: dict[str, Check] = {
        name: partial(_with_x64, False, check) for name, check in _CHECKS.items()
    }
    for dtype, wide in _64_BIT_CHECKS.items():
        if STORAGE[dtype].features <= features:
            checks |= {name: partial(_with_x64, True, check) for name, check in wide.items()}
    return checks


def _with_x64(is_enabled: bool, check: Check) -> list[Comparison]:
    with jax.enable_x64(is_enabled):
        return list(check())
