"""The dtypes that buffers can hold, one row each, and the wider ones that kernels compute in.

Nodes only ever have a register dtype. A load widens to it and a store narrows from it.
"""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from jaxwgpu.errors import UnsupportedError

BOOL = np.dtype(np.bool_)
I32, U32, F32 = np.dtype(np.int32), np.dtype(np.uint32), np.dtype(np.float32)
I64, U64, F64 = np.dtype(np.int64), np.dtype(np.uint64), np.dtype(np.float64)
C64 = np.dtype(np.complex64)
WORDS = np.dtype([("first", U32), ("second", U32)])
"""Two words that move as one element, as a random key's do."""

WORD_BYTES = 4
WGSL_TYPES = {
    BOOL: "bool",
    I32: "i32",
    U32: "u32",
    F32: "f32",
    I64: "i64",
    U64: "u64",
    F64: "f64",
    C64: "vec2<f32>",
    WORDS: "vec2<u32>",
}


@dataclass(frozen=True)
class Storage:
    """How one dtype sits in a buffer. Those narrower than a word are packed into `u32`s."""

    register: np.dtype
    unpack: str = ""
    """WGSL for the element of `{word}` that starts at bit `{shift}`."""
    pack: str = ""
    """WGSL for a `u32` that holds `{value}` in its low bits and zeros above."""
    features: frozenset[str] = frozenset()
    """What an adapter must offer."""


def _packed_integer(register: np.dtype, bits: int) -> Storage:
    unpack = f"extractBits({WGSL_TYPES[register]}({{word}}), {{shift}}, {bits}u)"
    return Storage(register, unpack, f"(u32({{value}}) & {2**bits - 1}u)")


def _packed_float(name: str) -> Storage:
    return Storage(F32, f"unpack_{name}({{word}}, {{shift}})", f"pack_{name}({{value}})")


_INT64 = frozenset({"shader-int64"})

STORAGE = {
    BOOL: Storage(BOOL, "(extractBits({word}, {shift}, 8u) != 0u)", "u32({value})"),
    np.dtype(np.int8): _packed_integer(I32, 8),
    np.dtype(np.uint8): _packed_integer(U32, 8),
    np.dtype(np.int16): _packed_integer(I32, 16),
    np.dtype(np.uint16): _packed_integer(U32, 16),
    np.dtype(np.float16): _packed_float("float16"),
    np.dtype(ml_dtypes.bfloat16): _packed_float("bfloat16"),
    I32: Storage(I32),
    U32: Storage(U32),
    F32: Storage(F32),
    C64: Storage(C64),
    WORDS: Storage(WORDS),
    I64: Storage(I64, features=_INT64),
    U64: Storage(U64, features=_INT64),
    # NaN and infinity are told by their bits, which takes 64-bit integers.
    F64: Storage(F64, features=_INT64 | {"shader-f64"}),
}


def register_dtype(dtype: np.dtype) -> np.dtype:
    """The dtype that kernels compute `dtype` in. Raises `UnsupportedError` if there is none."""
    if dtype not in STORAGE:
        raise UnsupportedError(f"jaxwgpu has no kernels for {dtype}. Convert to another dtype.")
    return STORAGE[dtype].register


def same_width(kind: str, dtype: np.dtype) -> np.dtype:
    """The dtype of a NumPy `kind` that is as wide as `dtype`."""
    return np.dtype(f"{kind}{dtype.itemsize}")


def nan_count(dtype: np.dtype) -> int:
    """How many bit patterns of each sign are NaN, in the float that is as wide as `dtype`."""
    return 2 ** int(np.finfo(same_width("f", dtype)).nmant) - 1


def to_bits(value: object, dtype: np.dtype) -> int:
    return int(np.array(value, dtype).view(same_width("u", dtype)))


def from_bits(bits: int, dtype: np.dtype) -> np.ndarray:
    return np.array(bits, same_width("u", dtype)).view(dtype)
