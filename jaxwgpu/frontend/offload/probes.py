"""Time a few small programs on a GPU, and under XLA on the CPU. That takes under a second.

The GPU's go through the same compiler as a user's, so what a driver does badly is measured too.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import jit

from jaxwgpu.frontend.array import host_device
from jaxwgpu.frontend.rules.xla_work import CpuSpeeds
from jaxwgpu.frontend.translate import translate
from jaxwgpu.frontend.work import to_computation
from jaxwgpu.ir.flow import Repeat, leaves
from jaxwgpu.ir.nodes import Axis
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime.buffers import DEVICE_ONLY
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.execute import Executable
from jaxwgpu.runtime.host import aligned_bytes
from jaxwgpu.runtime.transfer import bus_seconds
from jaxwgpu.schedule.kinds import workgroups
from jaxwgpu.schedule.scheduler import form_kernels, tile
from jaxwgpu.schedule.target import Speeds
from jaxwgpu.wgsl.emit import emit_steps

# A card that has idled takes about this much arithmetic, with no pause, to raise its clock.
WARMING_SECONDS = 0.3
# A kernel is timed over enough turns for about this long, and any other probe for twice that.
RUN_SECONDS, MAX_TURNS = 0.006, 256
# The depth of the product, and the bytes that cross the bus.
DEPTH, BUS_BYTES = 512, 2**24


class _Scale(NamedTuple):
    side: int
    """Of the product. The other probes grow with it."""
    rounds: int
    """How often each is timed."""
    arithmetic: float
    exchanges: float
    """These two are the shares of the probe's speed that kernels of each kind usually reach."""


# A software adapter runs a workgroup's threads in turn, so it is slow wherever they wait.
_GPU, _SOFTWARE = _Scale(2048, 3, 0.7, 0.7), _Scale(256, 12, 1, 1 / 16)


def _best_seconds(run: Callable[[], object]) -> float:
    """The least time of two runs or more."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 2 * RUN_SECONDS:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return min(times)


def _gaussian_sums(x: jax.Array, y: jax.Array) -> jax.Array:
    return jnp.exp(-((x[:, None] - y) ** 2)).sum(1)


def _increment(x: jax.Array) -> jax.Array:
    return x + 1


def measure_gpu(device: Device, meanwhile: Callable[[], object]) -> Speeds:
    """The speeds of a device. `meanwhile` is called while it warms up, and the CPU is free."""
    side, rounds, *shares = _scale(device)
    plans = [
        _plan(device, jnp.matmul, (64, 64), (64,)),
        _plan(device, _gaussian_sums, (8 * side,), (8 * side,)),
        _plan(device, jnp.matmul, (side, DEPTH), (DEPTH, side)),
        _plan(device, _increment, (2**14 * side,)),  # Larger than any cache.
    ]
    shaders = [x for plan in plans for x in leaves(emit_steps(plan, device.target))]
    device.run_making_room(lambda connection: connection.pipelines.add(shaders))
    tiny, pairs, product, copy = probes = [_Probe(device, plan) for plan in plans]
    if not device.target.software:
        pairs.keep_busy(WARMING_SECONDS)
    meanwhile()
    for probe in probes * rounds:
        probe.time_again()
    bus = device.run_making_room(_bus_speeds)
    device.run(Connection.free_memory)
    round_trip = tiny.once
    arithmetic, exchanges = (
        x * _instructions(pairs.plan) / pairs.seconds(round_trip) for x in shares
    )
    products = _instructions(product.plan) / product.seconds(round_trip)
    memory = copy.plan.nbytes / copy.seconds(round_trip)
    return Speeds(
        round_trip, tiny.seconds(round_trip), arithmetic, products, exchanges, memory, *bus
    )


class _Probe:
    """Times a plan, which runs on whatever its buffers hold."""

    def __init__(self, device: Device, plan: Plan) -> None:
        self._device, self.plan, self._best = device, plan, math.inf
        unsliced = replace(device.target, submit_seconds=60)
        self._executable = Executable("a probe", plan, device, unsliced)
        self.once = min(self._timed() for _ in range(3))
        self._turns = min(math.ceil(RUN_SECONDS / self.once), MAX_TURNS)
        loop = Repeat(Axis("turn", self._turns, is_counter=True), plan.steps)
        self._executable = Executable("a probe", replace(plan, steps=(loop,)), device, unsliced)

    def time_again(self) -> None:
        self._best = min(self._best, self._timed())

    def seconds(self, round_trip: float) -> float:
        """The least time of one turn."""
        return max(self._best - round_trip, self._best / 2) / self._turns

    def keep_busy(self, seconds: float) -> None:
        """Queue about this much work, and return."""
        for _ in range(int(seconds / self._timed())):
            self._device.run_making_room(self._start)

    def _start(self, connection: Connection) -> None:
        self._executable.start(connection, {}, {}, (), (), Tally(is_timed=False))

    def _timed(self) -> float:
        def run(connection: Connection) -> float:
            connection.bus.settle()
            started = time.perf_counter()
            self._start(connection)
            connection.bus.settle()
            return time.perf_counter() - started

        return self._device.run_making_room(run)


def flops_of(speeds: Speeds, device: Device) -> float:
    """The floating-point operations in a second of the product that was measured."""
    side = _scale(device).side
    plan = _plan(device, jnp.matmul, (side, DEPTH), (DEPTH, side))
    return 2 * side * side * DEPTH * speeds.products / _instructions(plan)


def _scale(device: Device) -> _Scale:
    return _SOFTWARE if device.target.software else _GPU


def _plan(device: Device, function: Callable[..., Any], *shapes: tuple[int, ...]) -> Plan:
    """A function's plan. It is hardly unrolled, or compiling it would take most of a second."""
    body = jax.make_jaxpr(function)(*(jax.ShapeDtypeStruct(x, np.float32) for x in shapes))
    target = replace(device.target, compiles_slowly=True)
    return tile(form_kernels(to_computation(body, translate)[0], target), target)


def _instructions(plan: Plan) -> int:
    groups = map(workgroups, leaves(plan.steps))
    return sum(tiles * kernel.runs * work for kernel, tiles, work in groups)


def _bus_speeds(connection: Connection) -> tuple[float, float]:
    """The bytes in a second up, and down into new memory, of a transfer at its full speed."""
    bus, host = connection.bus, np.ones(BUS_BYTES, np.uint8)
    with connection.pool.lease({0: connection.pool.kind(DEVICE_ONLY, host.size)}) as leased:
        up = _best_seconds(lambda: (bus.upload(host, leased[0]), bus.download([])))
        # The allocator would reuse the pages of a smaller array.
        down = _best_seconds(lambda: bus.download([(leased[0], aligned_bytes(2**26)[: host.size])]))
    return bus_seconds(host.size, up), bus_seconds(host.size, down)


def _many_small_steps(x: jax.Array) -> jax.Array:
    return jax.lax.fori_loop(0, 256, lambda _, x: jnp.tanh(x), x)


def measure_cpu() -> CpuSpeeds:
    # Each with its operand's shape, and the units of `CpuSpeeds` that it does.
    probes = [
        (_many_small_steps, (2**11,), 256 * 2**11),
        (lambda x: _gaussian_sums(x, x), (2**12,), 2**24),
        (lambda x: x @ x, (1024, 1024), 2 * 1024**3),
        (lambda x: x.sum(1), (2**13, 2**12), 2**27),
    ]

    def prepared(function: Callable[..., Any], shape: tuple[int, ...], _: int) -> Callable[[], Any]:
        (values := aligned_bytes(4 * math.prod(shape)).view(np.float32)).fill(0.5)
        x = jax.device_put(values.reshape(shape), host_device(), may_alias=True)
        compiled = jit(function).lower(x).compile()
        return lambda: compiled(x).block_until_ready()

    with ThreadPoolExecutor(len(probes)) as pool:
        runs = list(pool.map(prepared, *zip(*probes, strict=True)))
    pairs = zip(probes, runs, strict=True)
    return CpuSpeeds(*(units / _best_seconds(run) for (_, _, units), run in pairs))
