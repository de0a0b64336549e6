"""Choose a region's route: XLA, or the GPU.

The choice may hang on which operands are `put`, which only a call can tell. Then both routes are
compiled, and a callback that moves nothing picks one:

    cond(jaxwgpu_ask(x), on_the_gpu, in_xla, x)
"""

import functools
import itertools
import math
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive
from jax.interpreters import mlir

from jaxwgpu.errors import TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.frontend.bodies import OUR_BODIES, within
from jaxwgpu.frontend.callbacks import callback_for
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Flat, run_in_xla
from jaxwgpu.frontend.lowering import REGION, expand, final_parts, planner_of
from jaxwgpu.frontend.offload.machine import Host, bus_seconds, gpu_seconds
from jaxwgpu.frontend.offload.xla import nbytes_of, xla_bytes, xla_seconds
from jaxwgpu.frontend.options import AGREEING, Options
from jaxwgpu.frontend.regions.find import Fusing
from jaxwgpu.frontend.regions.host import takes_little
from jaxwgpu.frontend.regions.partition import Part, run_parts
from jaxwgpu.frontend.rules.common import is_key
from jaxwgpu.frontend.sharding.layouts import varying_axes
from jaxwgpu.frontend.sharding.shards import has_shards
from jaxwgpu.frontend.tickets import sharers_of
from jaxwgpu.runtime.counters import note_unused
from jaxwgpu.runtime.device import Device
from jaxwgpu.schedule.target import Speeds

# XLA may take this share of the host's memory for one region.
MEMORY_SHARE = 1 / 4
# Either estimate may be off, so the GPU must seem this many times as fast.
MARGIN = 1.25
# The seconds that `put` must save. Asking whether it can takes about a quarter of this.
WORTH_ASKING = 6e-4

NAMED, ALWAYS = "a named function asks for it", 'offload="always" asks for it'
NO_FALLBACK = 'fallback="error" asks for it'

ask_p = Primitive("jaxwgpu_ask")


class Estimate(NamedTuple):
    fixed: float
    uploads: Mapping[int, float]
    """The seconds to upload each operand, by its position."""

    def seconds(self, resident: Container[int]) -> float:
        return self.fixed + sum(own for k, own in self.uploads.items() if k not in resident)


class Route:
    def __init__(self, run: ArrayFunction, estimate: Callable[[], Estimate]) -> None:
        self.run, self.estimate = run, functools.cache(estimate)


class Choice:
    """It plans no more than it must, so a small region is left to XLA at once."""

    def __init__(
        self, body: ClosedJaxpr, options: Options, device: Device, fusing: Fusing, *, asks: bool
    ) -> None:
        """With `asks`, the operands may be `put`. Otherwise XLA computes most of them."""
        self._body, self._options, self._device, self._fusing = body, options, device, fusing
        self._host, self._speeds = host, _ = Host.current(), device.target.speeds
        is_whole = not has_shards(body) and not any(map(varying_axes, body.in_avals))
        self.may_be_put = frozenset(range(len(body.in_avals)) if asks and is_whole else ())
        self.xla = Route(
            lambda *operands: run_in_xla(all_in_xla(body), operands),
            lambda: Estimate(xla_seconds(body, host.cores), {}),
        )

    def settle(self) -> bool:
        """Make the choice, and return whether XLA runs the region whatever is `put`."""
        from_host, from_put = self._finalists
        if from_host is self.xla:
            note_unused(self._device.adapter)
        return from_put is self.xla

    def expand(self, operands: Sequence[Any]) -> Sequence[Any]:
        self.settle()
        from_host, from_put = self._finalists
        if from_host is from_put:
            return from_host.run(*operands)
        wanted = sorted(self.may_be_put.intersection(from_put.estimate().uploads))
        large = [k for k in wanted if not is_key(operands[k])]

        @functools.cache
        def suffice(are_put: tuple[bool, ...]) -> bool:
            return self.route(set(itertools.compress(large, are_put))) is from_put

        def answer(arrays: Sequence[np.ndarray]) -> bool:
            return suffice(tuple(self._device.residents.find(x) is not None for x in arrays))

        is_put = ask_p.bind(*(operands[k] for k in large), answer=answer)
        return jax.lax.cond(is_put, from_put.run, from_host.run, *operands)

    def route(self, resident: Container[int]) -> Route:
        from_host, from_put = self._finalists
        return from_host if from_host is from_put else self._quickest(self._finalists, resident)

    def seconds(self, resident: Container[int]) -> tuple[float, float]:
        """In XLA, and on the GPU."""
        routes = self.xla, self._quickest(self._on_gpu, resident)
        in_xla, on_gpu = (route.estimate().seconds(resident) for route in routes)
        return in_xla, on_gpu

    def reason(self, resident: Container[int]) -> str:
        if self.demand:
            return self.demand
        if self._speeds.kind == "software":
            return "a software adapter is slower than XLA, which has the memory"
        is_in_xla = self.route(resident) is self.xla
        return "the GPU is not clearly faster" if is_in_xla else "it is faster there"

    @functools.cached_property
    def demand(self) -> str | None:
        """Why it runs on the GPU however long that takes, if it does."""
        if self._options.fallback == "error":
            return NO_FALLBACK
        if self._options.offload == AGREEING:
            return "it computes again a large value that another region does, and they must agree"
        if self._options.offloads_always:
            return ALWAYS
        if any(_is_request(own) for eqn in self._body.jaxpr.eqns for own in within(eqn)):
            return NAMED
        # What the region must give back, it needs on either route.
        needed = xla_bytes(self._body.jaxpr)
        given = sum(map(nbytes_of, self._body.jaxpr.outvars))
        if needed > max(MEMORY_SHARE * self._host.memory, 2 * given):
            return f"XLA would need {format_bytes(needed)} of memory"
        return None

    @functools.cached_property
    def _finalists(self) -> tuple[Route, Route]:
        """The best route if no operand is `put`, and if all are."""
        is_short = not self.demand and self.xla.estimate().fixed < MARGIN * self._speeds.call
        if not self.demand and (is_short or self._speeds.kind == "software"):
            return self.xla, self.xla
        routes = self._on_gpu if self.demand else [self.xla, *self._on_gpu]
        from_host, from_put = self._quickest(routes, ()), self._quickest(routes, self.may_be_put)
        if from_host is not self.xla:
            return from_host, from_put
        # Asking slows XLA's route, so there must be something to gain.
        gain = from_host.estimate().fixed - from_put.estimate().seconds(self.may_be_put)
        return from_host, from_put if gain > WORTH_ASKING else from_host

    def _quickest(self, routes: Sequence[Route], resident: Container[int]) -> Route:
        def seconds(route: Route) -> float:
            return route.estimate().seconds(resident) * (1 if route is self.xla else MARGIN)

        return min(routes, key=seconds) if routes[1:] else routes[0]

    @functools.cached_property
    def _on_gpu(self) -> list[Route]:
        """XLA takes a small part of an array on the host. The GPU does, if that is `put`."""
        found = [final_parts(self._body, self._options, self._fusing, slices_on_host=True)]
        in_xla = (e for part in found[0][1] if not part.is_region for e in part.body.jaxpr.eqns)
        if self.may_be_put and any(map(takes_little, in_xla)):
            found.append(final_parts(self._body, self._options, self._fusing, slices_on_host=False))
        return [self._route_by(*own) for own in found]

    def _route_by(self, flat: Flat, parts: Sequence[Part]) -> Route:
        callback = functools.partial(expand, REGION, options=self._options)
        return Route(
            lambda *operands: run_parts(flat, parts, callback, operands),
            functools.partial(_estimate, flat, parts, self._host, self._speeds, self._options),
        )


def _estimate(
    flat: Flat, parts: Sequence[Part], host: Host, speeds: Speeds, options: Options
) -> Estimate:
    positions = {var: k for k, var in enumerate(flat.jaxpr.invars[len(flat.consts) :])}
    fixed, uploads = 0.0, dict[int, float]()
    for part in parts:
        if not part.is_region:
            fixed += xla_seconds(part.body, host.cores)
            continue
        try:
            planner = planner_of(part.body, options)
        except (TooLargeError, UnsupportedError):
            return Estimate(math.inf, {})
        if planner:
            fixed += gpu_seconds(planner.usual, speeds)
            jaxpr, inputs = part.body.jaxpr, planner.program.inputs
            sharers, total = sharers_of(jaxpr), sum(nbytes_of(jaxpr.invars[k]) for k in inputs)
            for k in inputs:
                share = nbytes_of(var := jaxpr.invars[k]) / total / sharers.get(k, 1)
                seconds = bus_seconds(share * planner.usual.traffic()[0], speeds.upload)
                if var in positions:
                    uploads[positions[var]] = uploads.get(positions[var], 0) + seconds
                else:
                    fixed += seconds
    return Estimate(fixed, uploads)


def _is_request(eqn: JaxprEqn) -> bool:
    """Whether it is a named function, or a derivative of one."""
    is_ours = eqn.primitive in OUR_BODIES and eqn.params["options"].backend == "wgpu"
    return is_ours and not eqn.params.get("is_region")


def all_in_xla(part: Any) -> Any:
    """A jaxpr, or an equation's parameter, with the regions within it left to XLA as well.

    They may compute a value again, and compare it, which the GPU would round otherwise.
    """
    if isinstance(part, Jaxpr):
        eqns = [
            eqn.replace(params={name: all_in_xla(own) for name, own in eqn.params.items()})
            if any(own.primitive in OUR_BODIES for own in within(eqn))
            else eqn
            for eqn in part.eqns
        ]
        return part.replace(eqns=eqns)
    if isinstance(part, ClosedJaxpr):
        return part.replace(jaxpr=all_in_xla(part.jaxpr))
    if type(part) is tuple:
        return tuple(map(all_in_xla, part))
    return (
        Options(backend="xla") if isinstance(part, Options) and not part.offloads_always else part
    )


def _lower_ask(ctx: mlir.LoweringRuleContext, *operands: Any, answer: Any) -> Any:
    def fill(inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        outputs[0][...] = answer(inputs)

    def ask(*arrays: Any) -> Any:
        # What is `put` lies on one CPU device. To ask of anything else would gather or copy it.
        module = ctx.module_context
        if (
            tuple(module.platforms) != ("cpu",)
            or getattr(module.axis_context, "num_devices", 1) > 1
        ):
            return False
        try:
            return callback_for(ctx, "ask")(fill, [jax.ShapeDtypeStruct((), bool)], arrays)[0]
        except UnsupportedError:
            return False

    return mlir.lower_fun(ask, multiple_results=False)(ctx, *operands)


ask_p.def_abstract_eval(lambda *_, **__: jax.typeof(np.False_))
mlir.register_lowering(ask_p, _lower_ask)
