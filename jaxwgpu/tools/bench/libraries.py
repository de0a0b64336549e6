"""jaxwgpu and the libraries that it is compared with, each behind the same few calls."""

import fnmatch
import importlib
import importlib.metadata
import importlib.util
import os
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.bench import convolutions, keops
from jaxwgpu.tools.bench.case import Arrays, Case, Function
from jaxwgpu.tools.bench.timing import Call, median, queued_seconds, warmer

OURS = "jaxwgpu"
# A head start is this many passes over this many floats: 4 ms on an H100, and longer elsewhere.
_HEAD_START_PASSES = 24
_HEAD_START_FLOATS = 2**26
# Our GPU is kept busy by as much work, in less memory.
_BUSY_PASSES = 50
_BUSY_FLOATS = 2**24

adopted = partial(jax.device_put, may_alias=True)


@dataclass(frozen=True)
class Backend:
    """The calls of a library that has been loaded."""

    compile: Callable[[Case, Arrays], Function]
    upload: Callable[[np.ndarray], Any]
    fetch: Callable[[Any], np.ndarray]
    kernel_seconds: Callable[[Call], float] | None
    warm: Callable[[Call], None] | None
    """Raises the clock of its GPU, if it has one. It may use the call to do so."""
    adopt: Callable[[np.ndarray], Any] | None = None
    """Wraps host memory, if the library's calls can take that without an `upload`."""


@dataclass(frozen=True)
class Library:
    title: str
    packages: tuple[str, ...]
    """Patterns for the names of the packages that it needs."""
    load: Callable[[], Backend]
    environment: dict[str, str]

    def version(self) -> str | None:
        """Returns the version of its first package, or None if any is missing."""
        found = [fnmatch.filter(_installed(), pattern) for pattern in self.packages]
        return _installed()[found[0][0]] if all(found) else None


@cache
def _installed() -> dict[str, str]:
    return {str(package.name): package.version for package in importlib.metadata.distributions()}


@cache
def loaded(library: str) -> Backend:
    return LIBRARIES[library].load()


def _compiled(case: Case, inputs: Arrays) -> Function:
    types = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in inputs]
    return jax.jit(case.function).lower(*types).compile()


@jw.fuse
def busy_work(x: jax.Array) -> jax.Array:
    """Passes over `x` many times in one call, and returns so little that no download follows."""
    # Without the mean, the loop would run inside one brief kernel.
    return jax.lax.fori_loop(0, _BUSY_PASSES, lambda _, y: y - y.mean(), x).sum()


def _ours() -> Backend:
    ballast = cache(lambda: jw.put(np.zeros(_BUSY_FLOATS, np.float32)))
    has_clock = jw.adapters()[int(os.environ["JAXWGPU_ADAPTER"])].kind != "software"
    warm = warmer(lambda _: busy_work(ballast()).block_until_ready()) if has_clock else None

    def function(case: Case, inputs: Arrays) -> Function:
        if case.ours:  # It may be a gradient, which needs a `jit` around it.
            return _compiled(replace(case, function=case.ours), inputs)
        return jw.fuse(case.function)

    def kernel_seconds(call: Call) -> float:
        def once() -> float:
            if warm:  # Before every sample, since a large download idles the GPU's cores too.
                warm(call)
            with jw.profile() as counted:
                jax.block_until_ready(call())
            return counted.device_seconds

        return median(once)

    return Backend(function, jw.put, np.asarray, kernel_seconds, warm, adopted)


def _queueing(wait: Callable[[Any], object], head_start: Call) -> tuple[Any, Any]:
    """Returns `kernel_seconds` and `warm`, for calls that return before their kernels end.

    A launch can take as long as a kernel on 256 MiB, which would flatter us. So the GPU is given
    other work first, and by the time that ends, the calls are all in its queue.
    """

    def run(call: Call, times: int) -> None:
        head_start()
        for _ in range(times - 1):
            call()
        wait(call())

    return lambda call: queued_seconds(partial(run, call)), warmer(partial(run, times=4))


def _xla() -> Backend:
    @jax.jit
    def passes(x: jax.Array) -> jax.Array:
        for _ in range(_HEAD_START_PASSES):
            x = jax.lax.optimization_barrier(x + 1)
        return x

    jax.devices()
    ballast = cache(lambda: jnp.zeros(_HEAD_START_FLOATS, jnp.float32))
    timing = _queueing(jax.block_until_ready, lambda: passes(ballast()))
    return Backend(_compiled, jax.device_put, np.asarray, *timing)


def _xla_cpu() -> Backend:
    return replace(_xla(), upload=adopted, adopt=adopted, kernel_seconds=None, warm=None)


def _torch_style(case: Case, extremes: str, dim: str) -> Function:
    """Returns a call of a tensor's method, which PyTorch and tinygrad name almost alike."""
    name = extremes.format(case.op) if case.op in ("max", "min") else case.op
    keywords: dict[str, Any] = {} if case.axis is None else {dim: case.axis}
    if case.op in ("var", "std"):
        keywords["correction"] = 0
    return lambda x, *others: getattr(x, name)(*others, **keywords)


def _torch_function(case: Case) -> Function:
    if case.name.startswith("convolutions"):
        return convolutions.in_torch(importlib.import_module("torch"), case)
    # A matrix product is written alike in JAX and PyTorch.
    return case.function if case.flops else _torch_style(case, "a{}", "dim")


def _torch(forward_of: Callable[[Case], Function] = _torch_function) -> Backend:
    torch = importlib.import_module("torch")
    ballast = torch.zeros(_HEAD_START_FLOATS).cuda()

    def function(case: Case, _: Arrays) -> Function:
        forward, count = forward_of(case), case.gradient

        def pulled_back(*inputs: Any) -> Any:
            moving = tuple(x.detach().requires_grad_() for x in inputs[:count])
            return torch.autograd.grad(forward(*moving, *inputs[count:-1]), moving, inputs[-1])

        return pulled_back if count else forward

    # NumPy and PyTorch cannot hand each other bfloat16.
    def upload(x: np.ndarray) -> Any:
        return torch.from_numpy(x.view(f"i{x.itemsize}")).cuda().view(getattr(torch, x.dtype.name))

    def fetch(result: Any) -> np.ndarray:
        if result.dtype == torch.bfloat16:
            return result.view(torch.int16).cpu().numpy().view(jnp.bfloat16)
        return result.cpu().numpy()

    def head_start() -> None:
        for _ in range(_HEAD_START_PASSES):
            ballast.add_(1)

    timing = _queueing(lambda _: torch.cuda.synchronize(), head_start)
    return Backend(function, upload, fetch, *timing)


def _keops() -> Backend:
    importlib.import_module("pykeops.torch")  # It may have to build itself.
    if not importlib.import_module("pykeops").config.gpu_available:
        raise RuntimeError("KeOps did not find CUDA's libraries. Set CUDA_PATH.")
    return _torch(lambda case: keops.FUNCTIONS[case.op])


def _tinygrad() -> Backend:
    tinygrad = importlib.import_module("tinygrad")
    device = tinygrad.Device["WEBGPU"]

    def function(case: Case, _: Arrays) -> Function:
        method = _torch_style(case, "{}", "axis")
        return tinygrad.TinyJit(lambda *inputs: method(*inputs).realize())

    def upload(x: np.ndarray) -> Any:
        return tinygrad.Tensor(x).realize()

    # Its kernels take milliseconds, and need no head start.
    timing = _queueing(lambda _: device.synchronize(), lambda: None)
    return Backend(function, upload, lambda result: result.numpy(), *timing)


def _dawn_paths() -> dict[str, str]:
    """Returns the path of the Dawn library in `dawn-python`, which tinygrad does not find."""
    spec = importlib.util.find_spec("pydawn")
    folders = (spec.submodule_search_locations or []) if spec else []
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    found = [path for folder in folders for path in Path(folder).glob(f"lib/*.{suffix}")]
    found.sort(key=lambda path: platform.machine() not in path.name)
    return {"DEV": "WEBGPU"} | ({"WEBGPU_PATH": str(found[0])} if found else {})


_ON_CPU = {"JAX_PLATFORMS": "cpu"}
_ON_WGPU = _ON_CPU | {"JAXWGPU_BACKEND": "wgpu", "JAXWGPU_FALLBACK": "error"}
_ON_CUDA = {
    "JAX_PLATFORMS": "cuda",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "JAX_DEFAULT_MATMUL_PRECISION": "highest",
}

PEERS = {
    "xla-cpu": Library("XLA CPU", ("jax",), _xla_cpu, _ON_CPU),
    "xla-cuda": Library("XLA CUDA", ("jax?cuda*",), _xla, _ON_CUDA),
    "torch": Library("PyTorch CUDA", ("torch",), _torch, {"NVIDIA_TF32_OVERRIDE": "0"}),
    "keops": Library("KeOps", ("pykeops", "torch"), _keops, keops.paths()),
    "tinygrad": Library("tinygrad WebGPU", ("tinygrad", "dawn?python"), _tinygrad, _dawn_paths()),
}
LIBRARIES = {OURS: Library(OURS, ("jax",), _ours, _ON_WGPU)} | PEERS
