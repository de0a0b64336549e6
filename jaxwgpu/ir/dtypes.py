"""The dtypes that buffers can hold, and the wider ones that kernels compute in.

Nodes only ever have a register dtype. A load widens to it and a store narrows from it.
"""

from dataclasses import dataclass

import numpy as np

BOOL = np.dtype(np.bool_)
I32 = np.dtype(np.int32)
U32 = np.dtype(np.uint32)
F32 = np.dtype(np.float32)

WORD_BYTES = 4
WGSL_TYPES = {BOOL: "bool", I32: "i32", U32: "u32", F32: "f32"}


@dataclass(frozen=True)
class Storage:
    """How one dtype sits in a buffer. Those narrower than a word are packed into `u32`s."""

    register: np.dtype
    unpack: str = ""
    """WGSL for the element of `{word}` that starts at bit `{shift}`."""
    pack: str = ""
    """WGSL for a `u32` that holds `{value}` in its low bits and zeros above."""


STORAGE = {
    BOOL: Storage(BOOL, "(extractBits({word}, {shift}, 8u) != 0u)", "u32({value})"),
    I32: Storage(I32),
    U32: Storage(U32),
    F32: Storage(F32),
}


def register_dtype(dtype: np.dtype) -> np.dtype:
    return STORAGE[dtype].register


def to_bits(value: object, dtype: np.dtype) -> int:
    return int(np.array(value, dtype).view(f"u{dtype.itemsize}"))


def from_bits(bits: int, dtype: np.dtype) -> np.ndarray:
    return np.array(bits, f"u{dtype.itemsize}").view(dtype)
