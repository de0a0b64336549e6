"""The work of one callback. It is translated once and planned once, for all who ask: the cost
model, the call and `explain`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import closed
from jaxwgpu.frontend.flatten import assemble
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.patches import with_patches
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
from jaxwgpu.schedule.donation import Donation

REGION = "region"
"""The name of a user's code. Any other body is a formula of our own."""


Donated = Mapping[int, int]
"""For the position of a result, that of the operand whose buffer it may take."""


class GpuWork:
    """A body for the GPU, with its translation and its planner, each made when first used.

    Args:
        whole: What a region was cut from, if its other parts compute the same values.
        donated: None for a callback, whose results go to the host. A direct call gives a mapping,
            even if it is empty, and its results stay on the GPU.
    """

    def __init__(
        self,
        name: str,
        body: ClosedJaxpr,
        options: Options,
        whole: Jaxpr | None = None,
        donated: Donated | None = None,
    ) -> None:
        self.name, self.options, self._whole, self.donated = name, options, whole, donated
        self.keeps_results = donated is not None
        self.original, self.body = body, _with_keys_as_words(body)
        """`body` is `original` with its random keys as uint32 arrays, which callbacks can pass."""
        self._planner: Planner | None = None
        self.donations: list[Donation] | None = None
        """`donated`, numbered by the computation's outputs. Reading `translation` sets it."""

    @functools.cached_property
    def translation(self) -> tuple[Computation, Sequence[Tensor]]:
        """The work for the GPU, and a tensor for each result. It may raise `UnsupportedError`."""
        in_region = functools.partial(translate_region, whole=self._whole)
        translator = in_region if self.name == REGION else translate
        if self.donated is None:
            return to_computation(self.body, translator)
        binding = open_device(self.options.adapter).target.binding_bytes
        most_bytes = min(binding, (self.options.memory_limit or 2 * binding) // 2)
        body, patched = with_patches(self.body, self.donated, most_bytes)
        computation, results = to_computation(body, functools.partial(_in_full, translator))
        count = len(self.body.out_avals)
        outputs = {k: n for n, k in enumerate(_computed(results, body))}
        positions = {k: outputs[count + n] for n, k in enumerate(patched)}
        donated = ((operand, k) for k, operand in self.donated.items() if k in outputs)
        self.donations = [Donation(x, outputs[k], positions.get(k)) for x, k in donated]
        return computation, results[:count]

    @functools.cached_property
    def computed(self) -> list[int]:
        """The positions of the results that kernels give. The others are empty, or are operands."""
        return _computed(self.translation[1], self.body)

    def planner(self, title: str | None = None) -> Planner | None:
        """The planner, or None if there is no arithmetic. A refusal begins with `title`."""
        computation, _ = self.translation
        if computation.outputs and not self._planner:
            device = open_device(self.options.adapter)
            limit = self.options.memory_limit
            self._planner = Planner(title or "It", computation, device, limit, self.donations)
        if self._planner and title:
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


def _computed(results: Sequence[Tensor], body: ClosedJaxpr) -> list[int]:
    pairs, operands = enumerate(zip(results, body.out_avals, strict=True)), body.in_avals
    return [k for k, (result, aval) in pairs if needs_kernel(result, aval, operands)]


def _in_full(translator: Translator, body: ClosedJaxpr, *arguments: Tensor) -> list[Tensor]:
    """The results with all their elements, since no XLA follows to repeat them."""
    pairs = zip(translator(body, *arguments), body.jaxpr.outvars, strict=True)
    return [x.broadcast_to(shape_of(atom)) for x, atom in pairs]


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
