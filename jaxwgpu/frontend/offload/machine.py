"""Estimate the time that a plan takes on a GPU."""

import math
from collections.abc import Set

from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.rules.common import shape_of
from jaxwgpu.frontend.rules.products import summed_length
from jaxwgpu.ir.flow import USUAL_STEPS, Branch, HostStep, Repeat, Steps, While
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.runtime.residents import SMALL_RESULT_BYTES
from jaxwgpu.runtime.transfer import bus_seconds
from jaxwgpu.schedule.chunk import Wave
from jaxwgpu.schedule.placement import MAX_UNROLLED
from jaxwgpu.schedule.target import Speeds
from jaxwgpu.schedule.timing import dispatch_seconds

# The host's seconds for a call, for each buffer that it leases or returns, and for each transfer.
CALL_SECONDS, BUFFER_SECONDS, TRANSFER_SECONDS = 3e-4, 6e-6, 3e-5
# Work that XLA would finish before this GPU could is too small to measure the machine for.
FAST_GPU = Speeds(1e-4, 6e-6, 2e13, 3e13, 2e13, 3e12, 4e10, 2.5e10)


def call_seconds(speeds: Speeds) -> float:
    """The time of a call that does nothing."""
    return CALL_SECONDS + speeds.round_trip


def plan_seconds(plan: Plan, resident: Set[int], speeds: Speeds) -> float:
    """The time of a call, but for its first uploads and its last downloads."""

    def seconds(steps: Steps) -> float:
        total = 0.0
        for step in steps:
            if isinstance(step, Dispatch):
                total += dispatch_seconds(step, plan.buffers, speeds)
            elif isinstance(step, HostStep):
                total += _host_step_seconds(step, plan, resident, speeds)
            elif isinstance(step, Repeat):
                total += step.counter.size * seconds(step.steps)
            elif isinstance(step, While):
                looks = math.isqrt(USUAL_STEPS) * call_seconds(speeds)
                total += looks + USUAL_STEPS * seconds(step.steps)
            elif isinstance(step, Branch):
                total += call_seconds(speeds) + max(map(seconds, step.arms))
        return total

    return call_seconds(speeds) + BUFFER_SECONDS * len(plan.held) + seconds(plan.steps)


def _host_step_seconds(step: HostStep, plan: Plan, resident: Set[int], speeds: Speeds) -> float:
    up, down = step.traffic(plan.buffers, resident)
    on_the_bus = bus_seconds(up, speeds.upload) + bus_seconds(down, speeds.download)
    if not isinstance(step, Wave):
        return call_seconds(speeds) + on_the_bus
    pieces = sum(n * plan_seconds(piece.plan, set(), speeds) for piece, n in step.counts)
    return math.hypot(pieces, on_the_bus) if step.overlaps else pieces + on_the_bus


def least_gpu_seconds(region: Jaxpr, speeds: Speeds) -> float:
    """A time that no plan beats: a callback, and a dispatch for each matrix product in a chain."""
    chain: dict[Var, int] = {}
    for eqn in region.eqns:
        before = max((chain.get(var, 0) for var in variables(eqn.invars)), default=0)
        chain.update(dict.fromkeys(eqn.outvars, before + _is_matrix_product(eqn)))
    return call_seconds(speeds) + speeds.dispatch * max(0, max(chain.values(), default=0) - 1)


def _is_matrix_product(eqn: JaxprEqn) -> bool:
    """Whether it is a product that is too long to unroll, and has many rows and many columns."""
    if eqn.primitive.name != "dot_general" or summed_length(eqn) <= MAX_UNROLLED:
        return False
    _, (batch, _) = eqn.params["dimension_numbers"]
    return sum(size > MAX_UNROLLED for size in shape_of(eqn.outvars[0])[len(batch) :]) > 1


def upload_seconds(nbytes: int, speeds: Speeds) -> float:
    return TRANSFER_SECONDS + bus_seconds(nbytes, speeds.upload)


def fetch_seconds(nbytes: int, speeds: Speeds) -> float:
    """The time to read a result. Small ones come together, or unasked."""
    if nbytes <= SMALL_RESULT_BYTES:
        return TRANSFER_SECONDS
    return speeds.round_trip + bus_seconds(nbytes, speeds.download)
