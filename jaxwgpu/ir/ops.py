"""The elementwise ops, one row each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from jaxwgpu.ir.dtypes import BOOL


@dataclass(frozen=True)
class Op:
    numpy: Callable[..., np.ndarray]
    wgsl: Mapping[str, str]
    """Expressions by the NumPy kinds of the last operand. `{t}` is that operand's WGSL type and
    `{to}` the result's. Functions that WGSL lacks are in `shaders/lib`."""
    result: np.dtype | None = None
    """The result's dtype, where it is not the last operand's."""
    is_cast: bool = False
    """Whether the caller names the result's dtype, which `numpy` then takes last."""

    def expression(self, kind: str) -> str | None:
        return next((text for kinds, text in self.wgsl.items() if kind in kinds), None)


def _comparison(numpy: Callable[..., np.ndarray], symbol: str) -> Op:
    return Op(
        numpy,
        {
            "f": f"({{0}} {symbol} {{1}}) & both_numbers_{{t}}({{0}}, {{1}})",
            "iu": f"{{0}} {symbol} {{1}}",
            "b": f"u32({{0}}) {symbol} u32({{1}})",
        },
        BOOL,
    )


OPS: dict[str, Op] = {
    "add": Op(np.add, {"fiu": "{0} + {1}", "b": "{0} | {1}"}),
    "sub": Op(np.subtract, {"fiu": "{0} - {1}"}),
    "mul": Op(np.multiply, {"fiu": "{0} * {1}", "b": "{0} & {1}"}),
    "div": Op(np.divide, {"f": "divide_{t}({0}, {1})"}),
    "neg": Op(np.negative, {"f": "-{0}", "iu": "{t}(0) - {0}"}),
    "max": Op(np.maximum, {"iu": "max({0}, {1})", "b": "{0} | {1}"}),
    "min": Op(np.minimum, {"iu": "min({0}, {1})", "b": "{0} & {1}"}),
    "exp": Op(np.exp, {"f": "exp({0})"}),
    "sqrt": Op(np.sqrt, {"f": "sqrt({0})"}),
    "and": Op(np.bitwise_and, {"iub": "{0} & {1}"}),
    "or": Op(np.bitwise_or, {"iub": "{0} | {1}"}),
    "xor": Op(np.bitwise_xor, {"iu": "{0} ^ {1}", "b": "{0} != {1}"}),
    "not": Op(np.invert, {"iu": "~{0}", "b": "!{0}"}),
    "shift_right": Op(np.right_shift, {"iu": "{0} >> u32({1})"}),
    "eq": _comparison(np.equal, "=="),
    "lt": _comparison(np.less, "<"),
    "le": _comparison(np.less_equal, "<="),
    "is_nan": Op(np.isnan, {"f": "is_nan_{t}({0})"}, BOOL),
    "is_finite": Op(np.isfinite, {"f": "is_finite_{t}({0})"}, BOOL),
    "select": Op(np.where, {"fiub": "select({2}, {1}, {0})"}),
    "convert": Op(np.ndarray.astype, {"fiub": "{to}({0})"}, is_cast=True),
    "bitcast": Op(np.ndarray.view, {"fiu": "bitcast<{to}>({0})"}, is_cast=True),
    # The same value, but the driver can neither see where it came from nor regroup across it.
    "fence": Op(np.positive, {"f": "fence_{t}({0})"}),
    # The hardware's own forms, for inner loops that need neither the last bit nor NaN's rules.
    "quick_div": Op(np.divide, {"f": "{0} / {1}"}),
    "quick_lt": Op(np.less, {"f": "{0} < {1}"}, BOOL),
}
