"""The rules for FFTs, factorisations and triangular solves."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from jax.extend.core import JaxprEqn
from jax.lax import FftType

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.common import Destinations, Rule, dtype_of, largest_size, shape_of
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir import factorisations, fourier
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.tensors import Tensor, along

# Each thread looks through a whole column for its pivot.
MAX_LU_ROWS, MAX_LU_COLUMNS = 32, factorisations.BLOCK


def _in_full(eqn: JaxprEqn, position: int, x: Tensor, rank: int) -> Tensor:
    """An operand with all its elements along its last `rank` dimensions."""
    shape = shape_of(eqn.invars[position])
    return x.broadcast_to((*x.shape[: len(shape) - rank], *shape[len(shape) - rank :]))


def _fft(eqn: JaxprEqn, x: Tensor) -> Tensor:
    kind, lengths = eqn.params["fft_type"], eqn.params["fft_lengths"]
    if max(lengths, default=0) > fourier.MAX_LENGTH:
        raise UnsupportedError(f"jaxwgpu has no kernel for an FFT of over {fourier.MAX_LENGTH:,}.")
    x = _in_full(eqn, 0, x, len(lengths))
    dims = list(range(len(x.shape) - len(lengths), len(x.shape)))
    if kind == FftType.RFFT:
        x = fourier.of_reals(x, dims.pop())
    for dim in reversed(dims[:-1] if kind == FftType.IRFFT else dims):
        x = (fourier.transform if kind in (FftType.FFT, FftType.RFFT) else fourier.inverse)(x, dim)
    return fourier.to_reals(x, dims[-1], lengths[-1]) if kind == FftType.IRFFT else x


def _cholesky(eqn: JaxprEqn, a: Tensor) -> Tensor:
    return factorisations.cholesky(_in_full(eqn, 0, a, 2))


def _triangular_solve(eqn: JaxprEqn, a: Tensor, b: Tensor) -> Tensor:
    """Any such solve, as one from the left by a lower triangle."""
    params, a = eqn.params, _in_full(eqn, 0, a, 2)
    b = b.broadcast_to(
        (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *shape_of(eqn.invars[1])[-2:])
    )
    if params["conjugate_a"]:
        a = factorisations.conjugated(a)
    if params["unit_diagonal"]:
        a = factorisations.with_unit_diagonal(a)
    is_turned = params["transpose_a"] == params["left_side"]
    a = factorisations.transposed(a) if is_turned else a
    b = b if params["left_side"] else factorisations.transposed(b)
    if params["lower"] != is_turned:
        x = factorisations.solve_lower(a, b)
    else:
        x = _flipped(factorisations.solve_lower(_flipped(_flipped(a, -1), -2), _flipped(b, -2)), -2)
    return x if params["left_side"] else factorisations.transposed(x)


def _flipped(x: Tensor, dim: int) -> Tensor:
    return along(x, dim % len(x.shape), x.shape[dim], x.shape[dim] - 1, -1)


def _lu(eqn: JaxprEqn, a: Tensor) -> Sequence[Tensor]:
    height, width = shape_of(eqn.invars[0])[-2:]
    if height > MAX_LU_ROWS or width > MAX_LU_COLUMNS:
        raise UnsupportedError(
            f"jaxwgpu has no kernel for `lu` of over {MAX_LU_ROWS} rows "
            f"or {MAX_LU_COLUMNS} columns."
        )
    factors, pivots = factorisations.lu(_in_full(eqn, 0, a, 2))
    permutation = factorisations.permutation_of(pivots, height)
    return factors, *(cast(x, dtype_of(eqn.outvars[1])) for x in (pivots, permutation))


def _permutation(eqn: JaxprEqn, pivots: Tensor) -> Tensor:
    if shape_of(eqn.invars[0])[-1] > MAX_LU_ROWS:
        raise UnsupportedError(f"jaxwgpu has no kernel for over {MAX_LU_ROWS} pivots.")
    pivots = cast(_in_full(eqn, 0, pivots, 1), U32)
    rows = factorisations.permutation_of(pivots, eqn.params["permutation_size"])
    return cast(rows, dtype_of(eqn.outvars[0]))


def _fft_work(eqn: JaxprEqn) -> Work:
    return Work("fft", largest_size(eqn) * math.log2(max(2, math.prod(eqn.params["fft_lengths"]))))


def _matrix_work(share: float) -> Callable[[JaxprEqn], Work]:
    """LAPACK's work, which is this share of a product's, or else a call for each small matrix."""

    def work(eqn: JaxprEqn) -> Work:
        *batch, _, size = shape_of(eqn.invars[0])
        terms = share * size * math.prod(shape_of(eqn.invars[-1]))
        return max(
            Work("factorisation", terms),
            Work("matrix element", largest_size(eqn), most_cores=1),
            Work("small matrix", math.prod(batch), most_cores=1),
            key=Work.seconds,
        )

    return work


def _batch_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    rank = len(shape_of(eqn.invars[position]))
    mixed = len(eqn.params["fft_lengths"]) if eqn.primitive.name == "fft" else 2
    return [*range(rank - mixed), *[None] * mixed]


_routine = partial(Rule, starts_region=True, destinations=_batch_dimensions, makes_arrays=True)
_factorising = partial(_routine, stores_results=lambda _: True)
LINEAR_ALGEBRA = {
    "fft": _routine(_fft, xla_work=_fft_work),
    "cholesky": _factorising(_cholesky, xla_work=_matrix_work(1 / 6)),
    "triangular_solve": _factorising(_triangular_solve, xla_work=_matrix_work(1 / 2)),
    "lu": _factorising(_lu, xla_work=_matrix_work(1 / 3)),
    "lu_pivots_to_permutation": Rule(_permutation, is_exact=True),
}
