"""The work of one callback. It is translated once and planned once, for all who ask: the cost
model, the call and `explain`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import closed
from jaxwgpu.frontend.flatten import assemble
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.rounding import translate_region
from jaxwgpu.frontend.rules.common import Atom, Aval, dtype_of, is_key, shape_of
from jaxwgpu.frontend.rules.control import Translator
from jaxwgpu.frontend.rules.randomness import wrap
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.casts import before_store
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, Input, Tensor, argument
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.planner import Planner

REGION = "region"
"""The name of a user's code. Any other body is a formula of our own."""


class GpuWork:
    """Give the `whole` that a region was cut from, if its other parts compute the same values."""

    def __init__(
        self, name: str, body: ClosedJaxpr, options: Options, whole: Jaxpr | None = None
    ) -> None:
        self.name, self.options, self._whole = name, options, whole
        self.result_types: list[Aval] = body.out_avals
        self.body = _with_keys_as_words(body)
        """A callback takes and gives only numbers, so in this body random keys are words."""
        self._planner: Planner | None = None

    @functools.cached_property
    def translation(self) -> tuple[Computation, Sequence[Tensor]]:
        """What `to_computation` gives. Raises `UnsupportedError` for a body with no kernels."""
        in_region = functools.partial(translate_region, whole=self._whole)
        return to_computation(self.body, in_region if self.name == REGION else translate)

    def planner(self, title: str = "It") -> Planner | None:
        """The planner, or None if there is no arithmetic. A refusal begins with `title`."""
        computation, _ = self.translation
        if computation.outputs and not self._planner:
            device = open_device(self.options.adapter)
            self._planner = Planner(title, computation, device, self.options.memory_limit)
        if self._planner:
            self._planner.name = title
        return self._planner


def to_computation(
    body: ClosedJaxpr, translator: Translator
) -> tuple[Computation, Sequence[Tensor]]:
    """The work for the GPU, and the results. Those that take no arithmetic are not in the work.

    A result has size 1 along dimensions in which its values do not change.
    """
    avals_in, avals_out = (
        [jax.ShapeDtypeStruct(shape_of(atom), dtype_of(atom)) for atom in atoms]
        for atoms in (body.jaxpr.invars, body.jaxpr.outvars)
    )
    results = translator(body, *(argument(k, x.shape, x.dtype) for k, x in enumerate(avals_in)))
    outputs = tuple(
        (before_store(result, aval.dtype), aval.dtype)
        for result, aval in zip(results, avals_out, strict=True)
        if needs_kernel(result, aval, avals_in)
    )
    return Computation(tuple(Buffer(aval.size, aval.dtype) for aval in avals_in), outputs), results


def needs_kernel(result: Tensor, aval: Aval, avals_in: Sequence[Aval]) -> bool:
    """Whether a result of this type is neither empty nor just one of the operands."""
    is_operand = isinstance(result, Input) and avals_in[result.position].dtype == aval.dtype
    return aval.size > 0 and not is_operand


def _with_keys_as_words(body: ClosedJaxpr) -> ClosedJaxpr:
    jaxpr, wraps, unwraps = body.jaxpr, list[JaxprEqn](), list[JaxprEqn]()

    def operand(key: Var) -> Var:
        words = _equation(jax.random.key_data, key).outvars[0]
        wraps.append(_equation(wrap, words).replace(outvars=[key]))
        return words

    def result(key: Atom) -> Var:
        unwraps.append(_equation(jax.random.key_data, key))
        return unwraps[-1].outvars[0]

    invars = [operand(var) if is_key(var.aval) else var for var in jaxpr.invars]
    outvars = [result(atom) if is_key(atom.aval) else atom for atom in jaxpr.outvars]
    eqns = [*wraps, *jaxpr.eqns, *unwraps]
    return closed(assemble(jaxpr, invars, eqns, outvars)) if wraps or unwraps else body


def _equation(function: Callable[[Any], Any], operand: Atom) -> JaxprEqn:
    """The one equation that `function` applies to `operand`, with a new result."""
    (eqn,) = jax.make_jaxpr(function)(operand.aval).eqns
    return eqn.replace(invars=[operand], outvars=[Var(eqn.outvars[0].aval)])
