"""Discrete Fourier transforms of any length, from those of rows that a workgroup holds.

    a short row of small primes    one `Fourier` reduction
    a long row                     a matrix: its columns, a twiddle for each element, its rows
    a large prime factor           Bluestein's convolution, at a length of small primes
    real numbers                   half as many complex ones

An operand has all its elements along the dimension that is transformed.
"""

import math

from jaxwgpu.ir.complexes import parts
from jaxwgpu.ir.dtypes import F32
from jaxwgpu.ir.nodes import Fourier
from jaxwgpu.ir.reducer import routine
from jaxwgpu.ir.tensors import (
    Tensor,
    along,
    apply,
    constant,
    coordinate,
    number,
    padded,
    replaced,
    select,
)

# The elements that a workgroup holds. They pass through 16 KiB of its memory, one part at a time.
BLOCK = 4096
# Along any dimension but the last, it takes this many neighbouring rows, which fill a sector.
NEIGHBOURS = 4
# A thread transforms a prime length term by term, in registers.
MAX_PRIME = 31
# Angles are reduced in 32-bit integers.
MAX_LENGTH = 2**28


def transform(x: Tensor, dim: int) -> Tensor:
    """The forward transform of complex numbers."""
    length = x.shape[dim]
    if not _is_smooth(length):
        return _by_convolution(x, dim)
    if length * min(NEIGHBOURS, math.prod(x.shape[dim + 1 :])) <= BLOCK:
        return routine("fft", Fourier, [x], (dim,))[0] if length > 1 else x
    longest = BLOCK // NEIGHBOURS
    balanced = length ** (1 / max(2, math.ceil(math.log(length, longest))))
    divisors = (n for n in range(2, longest + 1) if length % n == 0)
    height = min(divisors, key=lambda n: abs(math.log(n / balanced)))
    matrix = transform(x.reshape(replaced(x.shape, dim, height, length // height)), dim)
    matrix *= _root(coordinate(matrix.shape, dim) * coordinate(matrix.shape, dim + 1), length)
    turned = matrix.transpose([*range(dim), dim + 1, dim, *range(dim + 2, len(matrix.shape))])
    return transform(turned, dim).reshape(x.shape)


def inverse(x: Tensor, dim: int) -> Tensor:
    """The inverse of `transform`."""
    real, imaginary = parts(transform(_conjugate(x), dim))
    scale = constant(1 / x.shape[dim], F32, opaque=True)
    return apply("complex", real * scale, apply("neg", imaginary) * scale)


def of_reals(x: Tensor, dim: int) -> Tensor:
    """The first half of the transform of real numbers, and its middle."""
    length, half = x.shape[dim], x.shape[dim] // 2
    if length % 2:
        return along(transform(apply("complex", x, 0), dim), dim, half + 1)
    z = transform(apply("complex", *(along(x, dim, half, start, 2) for start in (0, 1))), dim)
    k, first = coordinate(replaced(x.shape, dim, half + 1), dim), along(z, dim, 1)
    rising = select(k < number(half), along(z, dim, half + 1), first)
    falling = select(k < number(1), first, along(z, dim, half + 1, half, -1))
    return _untangled(rising, falling, _root(k, length))


def to_reals(x: Tensor, dim: int, length: int) -> Tensor:
    """The inverse of `of_reals`. An imaginary part that would have to be zero is ignored."""
    shape, half = replaced(x.shape, dim, length), length // 2
    if length % 2:
        k, mirrored = coordinate(shape, dim), _conjugate(along(x, dim, length, length, -1))
        whole = select(k < number(half + 1), along(x, dim, length), mirrored)
        return apply("real", inverse(_real_at_zero(whole, k).broadcast_to(shape), dim))
    k = coordinate(replaced(x.shape, dim, half), dim)
    rising, falling = (_real_at_zero(along(x, dim, half, *how), k) for how in [(0, 1), (half, -1)])
    turn = apply("neg", _conjugate(_root(k, length)))
    pairs = replaced(x.shape, dim, half, 1)
    z = inverse(_untangled(rising, falling, turn), dim).reshape(pairs)
    is_even = coordinate(replaced(x.shape, dim, half, 2), dim + 1) < number(1)
    return select(is_even, *parts(z)).reshape(shape)


def _untangled(rising: Tensor, falling: Tensor, turn: Tensor) -> Tensor:
    """The even elements' transform plus the odd ones', turned, from a row and its reverse."""
    even, odd = rising + _conjugate(falling), (rising - _conjugate(falling)) * turn
    (a, b), (c, d) = parts(even), parts(odd)
    return apply("complex", (a + d) * 0.5, (b - c) * 0.5)


def _by_convolution(x: Tensor, dim: int) -> Tensor:
    """Bluestein's method: `j k = (j^2 + k^2 - (k - j)^2) / 2` makes the sum a convolution."""
    length = x.shape[dim]
    least = 2 * length - 1
    size = min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 7))
    chirp = apply("keep", _chirp(coordinate(x.shape, dim), length))
    place = coordinate(replaced(x.shape, dim, size), dim)
    distance = apply("min", place, number(size) - place)
    taps = select(distance < number(length), _conjugate(_chirp(distance, length)), 0)
    spectrum = transform(padded(x * chirp, dim, size, 0), dim) * transform(taps, dim)
    return along(inverse(spectrum, dim), dim, length) * chirp


def _chirp(k: Tensor, length: int) -> Tensor:
    """`exp(-i pi k^2 / length)` for k below `length`. The square is reduced a digit at a time."""
    period = 2 * length
    bits, square = 31 - period.bit_length(), constant(0, k.dtype)
    for shift in reversed(range(0, length.bit_length(), bits)):
        square = apply("rem", (square << bits) + k * ((k >> shift) & 2**bits - 1), number(period))
    return _root(square, period)


def _root(k: Tensor, n: int) -> Tensor:
    """`exp(-2 pi i k / n)`, for k up to n."""
    return apply("root_of_unity", constant(math.pi / 2 / n, F32), k, n)


def _real_at_zero(x: Tensor, k: Tensor) -> Tensor:
    real, imaginary = parts(x)
    return apply("complex", real, select(k < 1, 0, imaginary))


def _conjugate(x: Tensor) -> Tensor:
    return apply("conj", x)


def _is_smooth(length: int) -> bool:
    """Whether it has no prime factor over `MAX_PRIME`."""
    return pow(math.factorial(MAX_PRIME), length.bit_length(), length) == 0
