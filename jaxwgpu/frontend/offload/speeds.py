"""This machine's speeds. They are measured the first time that something depends on them."""

import contextlib
import functools
import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import jax
import psutil

from jaxwgpu.errors import TooLargeError
from jaxwgpu.frontend.offload import probes
from jaxwgpu.frontend.offload.machine import plan_seconds
from jaxwgpu.frontend.offload.remembered import remembered
from jaxwgpu.frontend.rules.xla_work import CpuSpeeds
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.planner import Planner
from jaxwgpu.schedule.target import SLOW_GPU, SOFTWARE, Speeds

# Raise this when a probe changes, or the instructions that it is counted as.
PROBES_VERSION = 1

_gpu_lock, _cpu_lock = threading.Lock(), threading.Lock()
_cpu_speeds: dict[int, CpuSpeeds] = {}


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


def gpu_speeds(device: Device, *, afresh: bool = False) -> Speeds:
    """A device's speeds, which its target has from then on."""
    with _gpu_lock, contextlib.suppress(TooLargeError):  # A full card counts as slow, for now.
        if afresh or device.target.speeds in (SLOW_GPU, SOFTWARE):
            subject = f"{device.adapter} {device.adapter.driver}"
            measure = functools.partial(probes.measure_gpu, device, cpu_speeds)
            speeds = Speeds(*_figures(subject, len(Speeds._fields), measure, afresh))
            device.target = replace(device.target, speeds=speeds)
    return device.target.speeds


def cpu_speeds(*, afresh: bool = False) -> CpuSpeeds:
    cores = Host.current().cores
    with _cpu_lock:
        if afresh or cores not in _cpu_speeds:
            subject = f"XLA {jax.__version__} on {cores} cores {os.environ.get('XLA_FLAGS', '')}"
            figures = _figures(subject, len(CpuSpeeds._fields), probes.measure_cpu, afresh)
            _cpu_speeds[cores] = CpuSpeeds(*figures)
    return _cpu_speeds[cores]


def _figures(
    subject: str, count: int, measure: Callable[[], Sequence[float]], afresh: bool
) -> Sequence[float]:
    def on_a_new_thread() -> Sequence[float]:  # It is outside the caller's trace and settings.
        with ThreadPoolExecutor(1, "jaxwgpu-measure") as pool:
            return pool.submit(measure).result()

    # The machines of a cluster may share one home folder.
    subject = f"{subject} at {platform.node()}, probes {PROBES_VERSION}"
    return remembered(subject, count, on_a_new_thread, afresh=afresh)


def measure_for_submits(planner: Planner) -> None:
    """Measure a GPU if a call would take a slow one several submits. Software has no watchdog."""
    target = planner.device.target
    if target.speeds == SLOW_GPU:
        plan, resident, _ = planner.fit(frozenset())
        if plan_seconds(plan, resident, SLOW_GPU) > target.submit_seconds:
            gpu_speeds(planner.device)
