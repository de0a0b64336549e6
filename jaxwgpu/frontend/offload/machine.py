"""What the cost model knows of a machine, and the time that a plan takes on its GPU."""

import math
from dataclasses import dataclass

import psutil

from jaxwgpu.ir.flow import USUAL_STEPS, Branch, Repeat, Steps, While
from jaxwgpu.ir.nodes import extent
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.schedule.chunk import Stream
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.target import Speeds
from jaxwgpu.wgsl.emit import workgroups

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
    """For a whole call, but for its uploads."""
    plans = [(chosen, 1)] if isinstance(chosen, Plan) else chosen.plans
    runs = sum(count * _seconds(own.steps, own, speeds) for own, count in plans)
    fixed = speeds.call + speeds.buffer * sum(len(own.used) for own, _ in plans)
    return fixed + runs + bus_seconds(chosen.traffic()[1], speeds.download)


def bus_seconds(nbytes: float, speed: float) -> float:
    return (nbytes + math.sqrt(nbytes * HALF_SPEED_BYTES)) / speed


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
        own.buffer: extent(own.at.axes - {a for a in own.at.axes if a.is_counter})
        for own in footprints(kernel)
    }
    nbytes = sum(
        min(n, plan.buffers[k].size) * plan.buffers[k].dtype.itemsize for k, n in moved.items()
    )
    return max(groups * work / (speeds.instructions * busy), nbytes / speeds.memory)
