"""Time a few small programs on a GPU, and under XLA on the CPU. That takes under a second.

The GPU's go through the same compiler as a user's, so what a driver does badly is measured too.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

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

# Each probe is repeated for about this long, and its best time is taken.
PROBE_SECONDS = 0.03
# A timed run repeats a kernel for a third of that, but no more often than this.
MAX_TURNS = 256
# The product is of two matrices, each as deep as this. A software adapter's have a shorter side.
DEPTH, SIDE, SOFTWARE_SIDE = 512, 2048, 256
# It runs a workgroup's threads in turn, so it is this many times as slow where they wait.
SOFTWARE_EXCHANGES = 16


def _best_seconds(run: Callable[[], object]) -> float:
    """The least time of two runs or more."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < PROBE_SECONDS:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return min(times)


def _gaussian_sums(x: jax.Array, y: jax.Array) -> jax.Array:
    return jnp.exp(-((x[:, None] - y) ** 2)).sum(1)


def _increment(x: jax.Array) -> jax.Array:
    return x + 1


def measure_gpu(device: Device) -> Speeds:
    side = _side(device)
    plans = tiny, pairs, product, copy = [
        _plan(device, jnp.matmul, (64, 64), (64,)),
        _plan(device, _gaussian_sums, (8 * side,), (8 * side,)),
        _plan(device, jnp.matmul, (side, DEPTH), (DEPTH, side)),
        _plan(device, _increment, (2**14 * side,)),  # Larger than any cache.
    ]
    shaders = [x for plan in plans for x in leaves(emit_steps(plan, device.target))]
    device.run_making_room(lambda connection: connection.pipelines.add(shaders))
    round_trip = _best_seconds(_runner(device, tiny))

    def seconds(plan: Plan) -> float:
        once = _best_seconds(_runner(device, plan))
        turns = min(MAX_TURNS, int(PROBE_SECONDS / 3 / max(once - round_trip, 1e-6)))
        if turns < 2:
            return max(once - round_trip, once / 2)
        loop = Repeat(Axis("turn", turns, is_counter=True), plan.steps)
        total = _best_seconds(_runner(device, replace(plan, steps=(loop,))))
        return max(total - round_trip, total / 2) / turns

    speeds = Speeds(
        round_trip,
        seconds(tiny),
        arithmetic := _instructions(pairs) / seconds(pairs),
        _instructions(product) / seconds(product),
        arithmetic / (SOFTWARE_EXCHANGES if device.target.software else 1),
        copy.nbytes / seconds(copy),
        *device.run_making_room(_bus_speeds),
    )
    device.run(Connection.free_memory)
    return speeds


def flops_of(speeds: Speeds, device: Device) -> float:
    """The floating-point operations in a second of the product that was measured."""
    side = _side(device)
    plan = _plan(device, jnp.matmul, (side, DEPTH), (DEPTH, side))
    return 2 * side * side * DEPTH * speeds.products / _instructions(plan)


def _side(device: Device) -> int:
    return SOFTWARE_SIDE if device.target.software else SIDE


def _plan(device: Device, function: Callable[..., Any], *shapes: tuple[int, ...]) -> Plan:
    body = jax.make_jaxpr(function)(*(jax.ShapeDtypeStruct(x, np.float32) for x in shapes))
    return tile(form_kernels(to_computation(body, translate)[0], device.target), device.target)


def _instructions(plan: Plan) -> int:
    groups = map(workgroups, leaves(plan.steps))
    return sum(tiles * kernel.runs * work for kernel, tiles, work in groups)


def _runner(device: Device, plan: Plan) -> Callable[[], None]:
    """What runs a plan on whatever its buffers hold, and waits for it."""
    executable = Executable("a probe", plan, device, replace(device.target, submit_seconds=60))

    def run(connection: Connection) -> None:
        executable.keep(connection, {}, {}, (), (), Tally(is_timed=False))
        connection.bus.settle()

    return lambda: device.run_making_room(run)


def _bus_speeds(connection: Connection) -> tuple[float, float]:
    """The bytes in a second up, and down into new memory, of a transfer at its full speed."""
    bus, host = connection.bus, np.ones(2**24, np.uint8)
    with connection.pool.lease({0: connection.pool.kind(DEVICE_ONLY, host.size)}) as leased:
        up = _best_seconds(lambda: (bus.upload(host, leased[0]), bus.download([])))
        down = _best_seconds(lambda: bus.download([(leased[0], aligned_bytes(host.size))]))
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
        x = jax.device_put(np.full(shape, 0.5, np.float32), host_device())
        compiled = jax.jit(function).lower(x).compile()
        return lambda: compiled(x).block_until_ready()

    with ThreadPoolExecutor(len(probes)) as pool:
        runs = list(pool.map(prepared, *zip(*probes, strict=True)))
    pairs = zip(probes, runs, strict=True)
    return CpuSpeeds(*(units / _best_seconds(run) for (_, _, units), run in pairs))
