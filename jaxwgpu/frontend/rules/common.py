"""`Rule`, which is all that jaxwgpu knows of one of JAX's primitives, and what rules share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir.casts import narrow
from jaxwgpu.ir.dtypes import WORDS
from jaxwgpu.ir.tensors import Shape, Tensor

Aval = Any
Atom = Any
"""An operand or a result of an equation: a `Var` or a `Literal`."""
Translation = Callable[..., Tensor | Sequence[Tensor]]
"""Takes the equation, then its operands. Raises `UnsupportedError` for a form with no kernel."""
Destinations = Sequence[int | None]
"""For each dimension of an operand, the results' one that it becomes with its order kept."""


def refuse(eqn: JaxprEqn, *_: Tensor) -> Tensor:
    raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive.name}`.")


def same_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    return range(len(shape_of(eqn.invars[position])))


def no_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    return [None] * len(shape_of(eqn.invars[position]))


def all_but(parameter: str) -> Callable[[JaxprEqn, int], Destinations]:
    """The destinations of an equation that mixes only the dimension that a parameter names."""

    def destinations(eqn: JaxprEqn, position: int) -> Destinations:
        dims = range(len(shape_of(eqn.invars[position])))
        return [None if dim == eqn.params[parameter] % len(dims) else dim for dim in dims]

    return destinations


@dataclass(frozen=True)
class Rule:
    """Only `translate` is needed. Each default is safe, and may cost some speed."""

    translate: Translation
    starts_region: bool | Callable[[JaxprEqn], bool] = False
    """Whether it is a reduction of some kind, and so worth a trip to the GPU."""
    xla_work: str | Callable[[JaxprEqn], Work] = "reduction"
    """What XLA takes over it. A kind of work is counted once for each of its elements."""
    is_fused_by_xla: bool = False
    """Whether XLA does it without storing its operands or its results."""
    destinations: Callable[[JaxprEqn, int], Destinations] = no_dimensions
    """Those of the operand at a position. XLA does the work if any other dimension is sharded."""
    only_moves: bool = False
    """Whether it only rearranges elements, in an order that is known before it runs."""
    needs_whole_operand: bool = False
    """Whether each piece of a stream may have to hold all of its first operand."""
    makes_arrays: bool = False
    """Whether its results are never wide, even if its operands are."""
    stores_results: Callable[[JaxprEqn], bool] = lambda _: False
    """Whether, unless they are wide, no kernel computes them a second time."""
    is_exact: bool = False
    """Whether it rounds nothing."""
    is_discontinuous: bool = False
    """Whether an operand's last bit can change its result by a whole step, or decide a tie."""


def shape_of(atom: Atom) -> Shape:
    return atom.aval.shape


def size_of(atom: Atom) -> int:
    return math.prod(getattr(atom.aval, "shape", (0,)))


def largest_size(eqn: JaxprEqn) -> int:
    """The elements of its largest operand or result."""
    return max(map(size_of, (*eqn.invars, *eqn.outvars)), default=0)


def is_key(x: Any) -> bool:
    """Whether an array or its type holds Threefry's keys."""
    dtype = getattr(x, "dtype", None)
    return not isinstance(dtype, np.dtype) and getattr(dtype, "name", None) == "key<fry>"


def dtype_of(atom: Atom) -> np.dtype:
    return WORDS if is_key(atom.aval) else atom.aval.dtype


def nbytes_of(atom: Atom) -> int:
    return size_of(atom) and size_of(atom) * getattr(dtype_of(atom), "itemsize", 8)


def wrapping(translation: Translation) -> Translation:
    """The same arithmetic, but a result wraps round the range of a narrow integer."""

    def wrapped(eqn: JaxprEqn, *args: Tensor, **keywords: Any) -> Tensor:
        result = translation(eqn, *args, **keywords)
        assert isinstance(result, Tensor)
        return narrow(result, dtype_of(eqn.outvars[0])) if result.dtype.kind in "iu" else result

    return wrapped


def has_symbolic_shape(aval: Aval) -> bool:
    return any(map(jax.export.is_symbolic_dim, getattr(aval, "shape", ())))
