"""Choose a region's route: XLA, or the GPU.

The choice may hang on which operands are on the GPU. A direct call sees that, but under `jit` only
a callback can. Then both routes are compiled, and a callback that moves nothing picks one:

    cond(jaxwgpu_ask(x), on_the_gpu, in_xla, x)
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError, format_bytes
from jaxwgpu.frontend.bodies import OUR_BODIES, within
from jaxwgpu.frontend.callbacks import callback_for
from jaxwgpu.frontend.offload.lowered import Lowered, Machine, Residency, lower_to_gpu, lower_to_xla
from jaxwgpu.frontend.offload.machine import FAST_GPU, least_gpu_seconds
from jaxwgpu.frontend.offload.speeds import Host, cpu_speeds, gpu_speeds
from jaxwgpu.frontend.offload.xla import xla_bytes
from jaxwgpu.frontend.regions.host import takes_little
from jaxwgpu.frontend.regions.policy import Fusing, Policy
from jaxwgpu.frontend.rules.common import is_key, nbytes_of
from jaxwgpu.frontend.rules.xla_work import Cpu
from jaxwgpu.frontend.sharding.layouts import varying_axes
from jaxwgpu.frontend.sharding.shards import has_shards
from jaxwgpu.frontend.work import Donated
from jaxwgpu.runtime.counters import note_unused
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.residents import SMALL_RESULT_BYTES

# XLA may take this share of the host's memory for one region.
MEMORY_SHARE = 1 / 4
# Either estimate may be off, so the GPU must seem this many times as fast.
MARGIN = 1.25
# The seconds that `put` must save. Asking whether it can takes about a quarter of this.
WORTH_ASKING = 6e-4

NAMED, ALWAYS = "a named function asks for it", 'offload="always" asks for it'
NO_FALLBACK = 'fallback="error" asks for it'

ask_p = Primitive("jaxwgpu_ask")


class Choice:
    """The routes of one region. Each is planned only if it may win."""

    def __init__(
        self,
        body: ClosedJaxpr,
        policy: Policy,
        fusing: Fusing,
        *,
        asks: bool = True,
        donated: Donated | None = None,
    ) -> None:
        """Prepare the routes of a region's `body`.

        Args:
            asks: Whether a compiled call may check, as it runs, which operands are on the GPU.
            donated: As for `GpuWork`. It is None unless the call is direct.
        """
        self._body, self._policy, self._donated = body, policy, donated
        self._lower = functools.cache(
            functools.partial(lower_to_gpu, body, policy, fusing, donated)
        )
        self._device = open_device(policy.options.adapter)
        is_whole = not has_shards(body) and not any(map(varying_axes, body.in_avals))
        self.may_be_put = frozenset(range(len(body.in_avals)) if asks and is_whole else ())
        self.xla = lower_to_xla(body, policy.options)

    def always_takes_xla(self) -> bool:
        """Make the choice, and return whether XLA runs the region whatever is `put`."""
        self.route(Residency())
        return self._finalists[1] is self.xla

    def expand(self, operands: Sequence[Any]) -> Sequence[Any]:
        """Trace the chosen route, or both under a `cond`."""
        self.route(Residency())  # It tells a profile if the GPU goes unused.
        from_host, from_put = self._finalists
        if from_host is from_put:
            return from_host.run(*operands)
        wanted = sorted(self.may_be_put.intersection(from_put.read_by_gpu))
        large = [k for k in wanted if not is_key(operands[k])]

        @functools.cache
        def suffice(are_put: tuple[bool, ...]) -> bool:
            return self.route(Residency(set(itertools.compress(large, are_put)))) is from_put

        def answer(arrays: Sequence[np.ndarray]) -> bool:
            return suffice(tuple(self._device.residents.find(x) is not None for x in arrays))

        is_put = ask_p.bind(*(operands[k] for k in large), answer=answer)
        return jax.lax.cond(is_put, from_put.run, from_host.run, *operands)

    def route(self, where: Residency) -> Lowered:
        """The route that a call takes if its arrays are there."""
        routes = dict.fromkeys(self._finalists) if self._donated is None else self._routes(where)
        if (route := self._quickest(list(routes), where)) is self.xla:
            note_unused(self._device.adapter)
        return route

    def seconds(self, where: Residency) -> tuple[float, float]:
        """The estimates in XLA, and on the GPU."""
        routes = self.xla, self._quickest(self._on_gpu(where), where)
        in_xla, on_gpu = (route.seconds(where, self._machine) for route in routes)
        return in_xla, on_gpu

    def reason(self, where: Residency) -> str:
        """Why it takes that route, for `explain`."""
        if self.demand:
            return self.demand
        if self._device.adapter.kind == "software":
            return "a software adapter is slower than XLA, which has the memory"
        if self.route(where) is not self.xla:
            return "it is faster there"
        if shortage := self.decisive_shortage(where):
            needed, room = map(format_bytes, shortage)
            return f"the GPU lacks memory. It would be faster with {needed}, and has {room}"
        return "the GPU is not clearly faster"

    def decisive_shortage(self, where: Residency) -> tuple[int, int] | None:
        """The bytes that the GPU needs and those that it has, if with enough it would beat XLA."""
        if not (on_gpu := [route for route in self._routes(where) if route is not self.xla]):
            return None
        route = self._quickest(on_gpu, where)
        if not (shortage := route.shortage(where)):
            return None
        with_room = route.seconds(where, self._machine, has_room=True)
        return shortage if MARGIN * with_room < self.xla.seconds(where, self._machine) else None

    @functools.cached_property
    def _machine(self) -> Machine:
        return Machine(gpu_speeds(self._device), Cpu(Host.current().cores, cpu_speeds()))

    @functools.cached_property
    def demand(self) -> str | None:
        """Why it runs on the GPU however long that takes, if it does."""
        if self._policy.options.fallback == "error":
            return NO_FALLBACK
        if self._policy.options.offloads_always:
            return ALWAYS
        if self._policy.must_agree:
            return "it computes again a large value that another region does, and they must agree"
        if any(_is_request(inner) for eqn in self._body.jaxpr.eqns for inner in within(eqn)):
            return NAMED
        # What the region must give back, it needs on either route.
        needed = xla_bytes(self._body.jaxpr)
        given = sum(map(nbytes_of, self._body.jaxpr.outvars))
        if needed > max(MEMORY_SHARE * Host.current().memory, 2 * given):
            return f"XLA would need {format_bytes(needed)} of memory"
        return None

    @functools.cached_property
    def _finalists(self) -> tuple[Lowered, Lowered]:
        """The best route if no operand is `put`, and if all are."""
        nothing, everything = Residency(), Residency(self.may_be_put)
        routes = self._routes(everything)
        from_host, from_put = self._quickest(routes, nothing), self._quickest(routes, everything)
        if from_host is not self.xla or from_put is self.xla:
            return from_host, from_put
        # Asking slows XLA's route, so there must be something to gain.
        gain = from_host.seconds(nothing, self._machine) - from_put.seconds(
            everything, self._machine
        )
        return from_host, from_put if gain > WORTH_ASKING else from_host

    def _routes(self, where: Residency) -> list[Lowered]:
        """Those that may win."""
        if self.demand:
            return self._on_gpu(where)
        if self._device.adapter.kind == "software":
            return [self.xla]
        # If XLA is done before the GPU could be, that is known without measuring, or planning.
        usual = Machine(FAST_GPU, Cpu(Host.current().cores))
        if self._is_hopeless(where, usual) or self._is_hopeless(where, self._machine):
            return [self.xla]
        return [self.xla, *self._on_gpu(where)]

    def _is_hopeless(self, where: Residency, machine: Machine) -> bool:
        least = least_gpu_seconds(self._body.jaxpr, machine.gpu)
        return self.xla.seconds(where, machine) < MARGIN * least

    def _quickest(self, routes: Sequence[Lowered], where: Residency) -> Lowered:
        def seconds(route: Lowered) -> float:
            return route.seconds(where, self._machine) * (1 if route is self.xla else MARGIN)

        return min(routes, key=seconds) if routes[1:] else routes[0]

    def _on_gpu(self, where: Residency) -> list[Lowered]:
        """The GPU's routes. XLA takes a small part of an array, unless that is on the GPU."""
        first = self._lower(slices_on_host=True)
        in_xla = (eqn for part in first.parts if not part.is_region for eqn in part.body.jaxpr.eqns)
        if not (where.on_gpu and any(map(takes_little, in_xla))):
            return [first]
        tables = {k for k, nbytes in first.read_by_xla.items() if nbytes > SMALL_RESULT_BYTES}
        are_all_there = self._donated is not None and tables <= where.on_gpu
        return [*([] if are_all_there else [first]), self._lower(slices_on_host=False)]


def _is_request(eqn: JaxprEqn) -> bool:
    """Whether it is a named function, or a derivative of one."""
    is_ours = eqn.primitive in OUR_BODIES and eqn.params["options"].backend == "wgpu"
    return is_ours and not eqn.params.get("is_region")


def _lower_ask(ctx: mlir.LoweringRuleContext, *operands: Any, answer: Any) -> Any:
    def fill(inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        outputs[0][...] = answer(inputs)

    def ask(*arrays: Any) -> Any:
        # What is `put` lies on one CPU device. To ask of anything else would gather or copy it.
        devices = getattr(ctx.module_context.axis_context, "num_devices", 1)
        if tuple(ctx.module_context.platforms) != ("cpu",) or devices > 1:
            return False
        try:
            return callback_for(ctx, "ask")(fill, [jax.ShapeDtypeStruct((), bool)], arrays)[0]
        except UnsupportedError:
            return False

    return mlir.lower_fun(ask, multiple_results=False)(ctx, *operands)


ask_p.def_abstract_eval(lambda *_, **__: jax.typeof(np.False_))
mlir.register_lowering(ask_p, _lower_ask)
