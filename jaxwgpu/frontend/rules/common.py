"""What the rules that translate an equation to tensors share."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir.casts import narrow
from jaxwgpu.ir.dtypes import WORDS
from jaxwgpu.ir.tensors import Shape, Tensor

Aval = Any
Rule = Callable[..., Tensor | Sequence[Tensor]]
"""Takes the equation, then its operands. Raises `UnsupportedError` for a form with no kernel."""


def refuse(eqn: JaxprEqn, *_: Tensor) -> Tensor:
    raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive.name}`.")


def shape_of(atom: Any) -> Shape:
    return atom.aval.shape


def is_key(x: Any) -> bool:
    """Whether an array or its type holds Threefry's keys."""
    return getattr(getattr(x, "dtype", None), "name", None) == "key<fry>"


def dtype_of(atom: Any) -> np.dtype:
    return WORDS if is_key(atom.aval) else atom.aval.dtype


def wrapping(rule: Rule) -> Rule:
    """Arithmetic that may leave the range of a narrow integer."""

    def wrapped(eqn: JaxprEqn, *args: Tensor) -> Tensor:
        result = rule(eqn, *args)
        assert isinstance(result, Tensor)
        return narrow(result, dtype_of(eqn.outvars[0])) if result.dtype.kind in "iu" else result

    return wrapped


def has_symbolic_shape(aval: Aval) -> bool:
    return any(map(jax.export.is_symbolic_dim, getattr(aval, "shape", ())))
