"""The elementwise ops, one row each."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxwgpu.ir.dtypes import BOOL, C64, F32, STORAGE, U32, WORDS


@dataclass(frozen=True)
class Op:
    """An elementwise op: what it means in NumPy, and how it is written in WGSL."""

    numpy: Callable[..., np.ndarray]
    wgsl: Mapping[str, str]
    """Expressions by the NumPy kinds of the last operand. `{t}` is that operand's WGSL type and
    `{to}` the result's. Functions that WGSL lacks are in `shaders/lib`."""
    result: np.dtype | None = None
    """The result's dtype, where it is not the last operand's."""
    is_cast: bool = False
    """Whether the caller names the result's dtype, which `numpy` then takes last."""
    cost: int = 1
    """Roughly how many float32 instructions it takes, which sizes submits and unrolling."""
    is_32_bit: bool = False
    """Whether it has no form for 64-bit operands."""

    def expression(self, kind: str) -> str | None:
        return next((text for kinds, text in self.wgsl.items() if kind in kinds), None)

    def evaluate(self, args: Iterable[object], dtype: np.dtype) -> np.ndarray:
        """The op's result in NumPy. `dtype` is the result's, which only a cast needs."""
        return np.asarray(self.numpy(*args, dtype) if self.is_cast else self.numpy(*args))


def _comparison(numpy: Callable[..., np.ndarray], symbol: str, **more: str) -> Op:
    wgsl = {
        "f": f"({{0}} {symbol} {{1}}) & both_numbers_{{t}}({{0}}, {{1}})",
        "iu": f"{{0}} {symbol} {{1}}",
        "b": f"u32({{0}}) {symbol} u32({{1}})",
    }
    return Op(numpy, wgsl | more, BOOL, cost=4)


def _functions(is_32_bit: bool = False, **rows: tuple[Callable[..., Any], int]) -> dict[str, Op]:
    """Ops that call the functions of floats in `shaders/lib`, each from its NumPy form and cost."""
    ops = {}
    for name, (numpy, cost) in rows.items():
        operands = "{0}, {1}" if getattr(numpy, "nin", 1) == 2 else "{0}"
        ops[name] = Op(numpy, {"f": f"{name}_{{t}}({operands})"}, cost=cost, is_32_bit=is_32_bit)
    return ops


def _special(name: str) -> Callable[..., np.ndarray]:
    """SciPy's special function `name`, imported only when called, since importing it is slow."""
    return lambda x: getattr(importlib.import_module("scipy.special"), name)(x)


def _each(function: Callable[[int], int]) -> Callable[..., np.ndarray]:
    return lambda x: np.vectorize(lambda element: function(int(element)), [x.dtype])(x)


def _divide(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x / y if x.dtype.kind == "f" else x // y


def _pair(dtype: np.dtype) -> Callable[..., np.ndarray]:
    return lambda *halves: np.stack(np.broadcast_arrays(*halves), -1).view(dtype)[..., 0]


def _of_half_turns(function: Callable[..., np.ndarray], zero: float) -> Callable[..., np.ndarray]:
    """`function(pi * x)`, which is exactly 0 where the fraction of `x` is `zero`."""

    def exact(x: np.ndarray) -> np.ndarray:
        return np.where(x % 1 == zero, 0, function(np.pi * np.fmod(x, 2, dtype=float)))

    return lambda x: exact(x).astype(x.dtype)


def _root_of_unity(_step: np.ndarray, k: np.ndarray, n: np.ndarray) -> np.ndarray:
    cosine, sine = (_of_half_turns(*how)(2.0 * k / n) for how in [(np.cos, 0.5), (np.sin, 0)])
    return (cosine - 1j * sine).astype(C64)


def _threefry(key: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Threefry-2x32 with 20 rounds, by Salmon, Moraes, Dror and Shaw."""
    keys = key["first"], key["second"], key["first"] ^ key["second"] ^ 0x1BD11BDA
    x, y = count["first"] + keys[0], count["second"] + keys[1]
    for block in range(1, 6):
        for bits in (13, 15, 26, 6) if block % 2 else (17, 29, 16, 24):
            x = x + y
            y = x ^ (y << bits | y >> 32 - bits)
        x, y = x + keys[block % 3], y + keys[(block + 1) % 3] + block
    return _pair(WORDS)(x, y)


def narrowing_op(dtype: np.dtype) -> str:
    """The name of the op that wraps or rounds a register's value as `dtype` would."""
    return f"as_{dtype}"


def _narrowing(dtype: np.dtype) -> Op:
    storage = STORAGE[dtype]
    wgsl = storage.unpack.format(word=storage.pack.format(value="{0}"), shift="0u")
    cost = {"float16": 20, "bfloat16": 8}.get(dtype.name, 1)
    return Op(lambda x: x.astype(dtype).astype(x.dtype), {storage.register.kind: wgsl}, cost=cost)


def _half_of_bits(dtype: np.dtype) -> Op:
    wgsl = {"u": STORAGE[dtype].unpack.format(word="{0}", shift="0u")}
    return Op(lambda x: x.astype(np.uint16).view(dtype).astype(F32), wgsl, F32, is_32_bit=True)


OPS: dict[str, Op] = {
    "add": Op(np.add, {"fiuc": "{0} + {1}", "b": "{0} | {1}"}),
    "sub": Op(np.subtract, {"fiuc": "{0} - {1}"}),
    "mul": Op(
        np.multiply, {"fiu": "{0} * {1}", "c": "multiply_complex({0}, {1})", "b": "{0} & {1}"}
    ),
    # Integer division by zero is left to the driver; `maths` has the full rules.
    "div": Op(_divide, {"fu": "divide_{t}({0}, {1})"}, cost=20),
    "rem": Op(np.remainder, {"u": "remainder_{t}({0}, {1})"}, cost=20),
    "neg": Op(np.negative, {"fc": "-{0}", "iu": "{t}(0) - {0}"}),
    "abs": Op(np.abs, {"f": "abs_{t}({0})", "i": "abs({0})"}),
    "max": Op(
        np.maximum, {"f": "max_{t}({0}, {1})", "iu": "max({0}, {1})", "b": "{0} | {1}"}, cost=4
    ),
    "min": Op(
        np.minimum, {"f": "min_{t}({0}, {1})", "iu": "min({0}, {1})", "b": "{0} & {1}"}, cost=4
    ),
    **_functions(
        round=(np.rint, 1),
        floor=(np.floor, 1),
        ceil=(np.ceil, 1),
        sqrt=(np.sqrt, 20),
        rsqrt=(lambda x: 1 / np.sqrt(x), 12),
        cbrt=(np.cbrt, 40),
        pow=(np.power, 130),
        exp=(np.exp, 8),
        decay=(np.exp, 4),
        precise_exp=(np.exp, 30),
        exp2=(np.exp2, 30),
        expm1=(np.expm1, 30),
        log=(np.log, 30),
        log2=(np.log2, 30),
        log1p=(np.log1p, 50),
        sinh=(np.sinh, 45),
        cosh=(np.cosh, 35),
        tanh=(np.tanh, 25),
    ),
    # Those with a branch for huge operands count some of it, since it is copied at each use.
    **_functions(
        is_32_bit=True,
        remainder=(np.fmod, 90),
        sin=(np.sin, 50),
        cos=(np.cos, 50),
        tan=(np.tan, 60),
        asin=(np.arcsin, 30),
        acos=(np.arccos, 30),
        atan=(np.arctan, 25),
        atan2=(np.arctan2, 40),
        erf=(_special("erf"), 30),
        erfc=(_special("erfc"), 65),
        erf_inv=(_special("erfinv"), 65),
        lgamma=(_special("gammaln"), 130),
        digamma=(_special("digamma"), 110),
        sinpi=(_of_half_turns(np.sin, 0), 25),
        cospi=(_of_half_turns(np.cos, 0.5), 25),
        bessel_i0e=(_special("i0e"), 40),
        bessel_i1e=(_special("i1e"), 40),
    ),
    "and": Op(np.bitwise_and, {"iub": "{0} & {1}"}),
    "or": Op(np.bitwise_or, {"iub": "{0} | {1}"}),
    "xor": Op(np.bitwise_xor, {"iu": "{0} ^ {1}", "b": "{0} != {1}"}),
    "not": Op(np.invert, {"iu": "~{0}", "b": "!{0}"}),
    "shift_left": Op(np.left_shift, {"iu": "{0} << u32({1})"}),
    "shift_right": Op(np.right_shift, {"iu": "{0} >> u32({1})"}),
    "count_ones": Op(_each(int.bit_count), {"u": "countOneBits({0})"}, is_32_bit=True),
    # Metal's `firstLeadingBit` of all ones is wrong.
    "bit_length": Op(_each(int.bit_length), {"u": "32u - countLeadingZeros({0})"}, is_32_bit=True),
    "eq": _comparison(np.equal, "==", c="equal_complex({0}, {1})"),
    "lt": _comparison(np.less, "<"),
    "le": _comparison(np.less_equal, "<="),
    "is_nan": Op(np.isnan, {"f": "is_nan_{t}({0})", "c": "is_nan_complex({0})"}, BOOL, cost=2),
    "is_finite": Op(np.isfinite, {"f": "is_finite_{t}({0})"}, BOOL, cost=2),
    "select": Op(np.where, {"fiubcV": "select({2}, {1}, {0})"}),
    "real": Op(np.real, {"c": "{0}.x"}, F32),
    "imag": Op(np.imag, {"c": "{0}.y"}, F32),
    "conj": Op(np.conj, {"c": "vec2({0}.x, -{0}.y)"}),
    "complex": Op(_pair(C64), {"f": "vec2({0}, {1})"}, C64),
    # `exp(-2 pi i k / n)`, from `pi / 2 / n`, k and n.
    "root_of_unity": Op(
        _root_of_unity, {"u": "root_of_unity({0}, {1}, {2})"}, C64, cost=45, is_32_bit=True
    ),
    "words": Op(_pair(WORDS), {"u": "vec2({0}, {1})"}, WORDS, cost=0, is_32_bit=True),
    "first_word": Op(lambda x: x["first"], {"V": "{0}.x"}, U32, cost=0),
    "second_word": Op(lambda x: x["second"], {"V": "{0}.y"}, U32, cost=0),
    # Most GPUs run integer instructions at half the rate.
    "threefry": Op(_threefry, {"V": "threefry({0}, {1})"}, cost=140),
    # Right only for values that the new dtype holds; `casts.cast` has the full rules.
    "convert": Op(np.ndarray.astype, {"fiub": "{to}({0})"}, is_cast=True),
    "bitcast": Op(np.ndarray.view, {"fiu": "bitcast<{to}>({0})"}, is_cast=True),
    **{narrowing_op(d): _narrowing(d) for d, storage in STORAGE.items() if storage.register != d},
    **{f"{d}_of_bits": _half_of_bits(d) for d, row in STORAGE.items() if row.register == F32 != d},
    # The same value, but the driver can neither see where it came from nor regroup across it.
    "fence": Op(np.positive, {"f": "fence_{t}({0})"}),
    "other_fence": Op(np.positive, {"f": "other_fence_{t}({0})"}),
    # The same value, but stored once rather than computed by each user, unless it is wide.
    "keep": Op(np.copy, {"fiubcV": "{0}"}, cost=0),
    # The hardware's native forms, for inner loops that need neither the last bit nor NaN's rules.
    "quick_div": Op(np.divide, {"f": "{0} / {1}"}, cost=4),
    # `quick_div` of 1, but `products.py` rescues a product with this one from underflow.
    "reciprocal": Op(np.reciprocal, {"f": "1.0 / {0}"}, cost=4),
    "quick_lt": Op(np.less, {"f": "{0} < {1}"}, BOOL),
    "quick_max": Op(np.fmax, {"f": "max({0}, {1})"}),
    "quick_min": Op(np.fmin, {"f": "min({0}, {1})"}),
}
