"""What the cost model knows of a machine, and the time that a plan takes on its GPU."""

import math
from dataclasses import dataclass

import psutil
from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.rules.common import shape_of
from jaxwgpu.frontend.rules.products import summed_length
from jaxwgpu.ir.flow import USUAL_STEPS, Branch, Repeat, Steps, While
from jaxwgpu.ir.nodes import extent
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.runtime.residents import SMALL_RESULT_BYTES
from jaxwgpu.schedule.chunk import Stream
from jaxwgpu.schedule.kinds import workgroups
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.placement import MAX_UNROLLED
from jaxwgpu.schedule.target import Speeds

# A smaller transfer has fewer threads, and less to overlap. At this size it runs at half speed.
HALF_SPEED_BYTES = 48 * 2**20


@dataclass(frozen=True)
class Host:
    """The machine on which XLA runs."""

    cores: int
    memory: int
    """All its bytes. What is free changes from run to run."""

    @staticmethod
    def current() -> "Host":
        process = psutil.Process()  # macOS cannot keep one to some cores.
        allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
        cores = len(allowed) if allowed else psutil.cpu_count() or 1
        return Host(cores, psutil.virtual_memory().total)


def gpu_seconds(chosen: Plan | Stream, speeds: Speeds) -> float:
    """The time of a whole call, but for what crosses the bus."""
    plans = [(chosen, 1)] if isinstance(chosen, Plan) else chosen.plans
    runs = sum(count * _seconds(plan.steps, plan, speeds) for plan, count in plans)
    fixed = speeds.call + speeds.buffer * sum(len(plan.held) for plan, _ in plans)
    return fixed + runs


def least_gpu_seconds(region: Jaxpr, speeds: Speeds) -> float:
    """A time that no plan beats: a callback, and a dispatch for each matrix product in a chain."""
    chain: dict[Var, int] = {}
    for eqn in region.eqns:
        before = max((chain.get(var, 0) for var in variables(eqn.invars)), default=0)
        chain.update(dict.fromkeys(eqn.outvars, before + _is_matrix_product(eqn)))
    return speeds.call + speeds.dispatch * max(0, max(chain.values(), default=0) - 1)


def _is_matrix_product(eqn: JaxprEqn) -> bool:
    """Whether it is a product that is too long to unroll, and has many rows and many columns."""
    if eqn.primitive.name != "dot_general" or summed_length(eqn) <= MAX_UNROLLED:
        return False
    _, (batch, _) = eqn.params["dimension_numbers"]
    return sum(size > MAX_UNROLLED for size in shape_of(eqn.outvars[0])[len(batch) :]) > 1


def bus_seconds(nbytes: float, speed: float) -> float:
    return (nbytes + math.sqrt(nbytes * HALF_SPEED_BYTES)) / speed


def fetch_seconds(nbytes: int, speeds: Speeds) -> float:
    """The time to read a result that stayed on the GPU. Small ones come together, or unasked."""
    if nbytes <= SMALL_RESULT_BYTES:
        return speeds.transfer
    return speeds.look + bus_seconds(nbytes, speeds.download)


def _seconds(steps: Steps, plan: Plan, speeds: Speeds) -> float:
    total = 0.0
    for step in steps:
        if isinstance(step, Dispatch):
            total += max(speeds.dispatch, _kernel_seconds(step, plan, speeds))
        elif isinstance(step, Repeat):
            total += step.counter.size * _seconds(step.steps, plan, speeds)
        elif isinstance(step, While):
            looks = math.isqrt(USUAL_STEPS) * speeds.look
            total += looks + USUAL_STEPS * _seconds(step.steps, plan, speeds)
        elif isinstance(step, Branch):
            total += speeds.look + max(_seconds(arm, plan, speeds) for arm in step.arms)
    return total


def _kernel_seconds(dispatch: Dispatch, plan: Plan, speeds: Speeds) -> float:
    (kernel, tiles, work), tiling = workgroups(dispatch), dispatch.tiling
    groups = tiles * kernel.runs
    busy = min(1, groups * tiling.rows.threads * tiling.columns.threads / speeds.threads)
    moved = {
        access.buffer: extent(axis for axis in access.at.axes if not axis.is_counter)
        for access in footprints(kernel)
    }
    nbytes = sum(
        min(n, plan.buffers[k].size) * plan.buffers[k].dtype.itemsize for k, n in moved.items()
    )
    return max(groups * work / (speeds.instructions * busy), nbytes / speeds.memory)
