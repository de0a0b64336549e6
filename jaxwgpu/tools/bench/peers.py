"""The libraries that jaxwgpu is compared with, each behind the same few calls."""

import functools
import importlib
import importlib.metadata
import importlib.util
import os
import pkgutil
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.bench import keops
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import Call, Library, adopted, compiled
from jaxwgpu.tools.bench.products import ProductCase
from jaxwgpu.tools.bench.timing import queued_seconds

# A head start is this many passes over this many floats: 4 ms on an H100, and longer elsewhere.
_HEAD_START_PASSES = 24
_HEAD_START_FLOATS = 2**26


@dataclass(frozen=True)
class Peer:
    title: str
    is_installed: Callable[[], bool]
    load: Callable[[], Library]
    environment: Callable[[], dict[str, str]] = field(default=dict)
    module: str = "jax"
    """Imported while other libraries are timed, so it must leave the GPU idle."""


def _queueing(wait: Callable[[Any], object], head_start: Call = lambda: None) -> dict[str, Any]:
    """How to time a library whose calls return before their kernels end.

    A launch can take as long as a kernel on 256 MiB, which would flatter us. So the GPU is given
    other work first, and by the time that ends, the calls are all in its queue.
    """

    def run(call: Call, times: int) -> None:
        head_start()
        for _ in range(times - 1):
            call()
        wait(call())

    return {
        "kernel_seconds": lambda call: queued_seconds(functools.partial(run, call)),
        "keep_busy": lambda call: run(call, 4),
    }


def _xla() -> Library:
    @jax.jit
    def passes(x: jax.Array) -> jax.Array:
        for _ in range(_HEAD_START_PASSES):
            x = jax.lax.optimization_barrier(x + 1)
        return x

    jax.devices()
    ballast = functools.cache(lambda: jnp.zeros(_HEAD_START_FLOATS, jnp.float32))
    return Library(
        version=jax.__version__,
        compile=lambda case: compiled(case.in_jax(), case),
        upload=jax.device_put,
        fetch=np.asarray,
        threads=min(12, os.cpu_count() or 1),
        **_queueing(jax.block_until_ready, lambda: passes(ballast())),
    )


def _xla_cpu() -> Library:
    return replace(
        _xla(), upload=adopted, adopt=adopted, keep_busy=None, measures=("host", "program")
    )


def _torch_style(case: Case, extremes: str, dim: str) -> Callable[..., Any]:
    """PyTorch and tinygrad name their tensors' methods almost alike."""
    name = extremes.format(case.op) if case.op in ("max", "min") else case.op
    axis = case.keywords.get("axis")
    keywords: dict[str, Any] = {} if axis is None else {dim: axis}
    if case.op in ("var", "std"):
        keywords["correction"] = 0
    return lambda x, *others: getattr(x, name)(*others, **keywords)


def _torch() -> Library:
    torch = importlib.import_module("torch")
    ballast = torch.zeros(_HEAD_START_FLOATS).cuda()

    def function(case: Case) -> Callable[..., Any]:
        if isinstance(case, ProductCase):
            return case.multiply
        method = _torch_style(case, "a{}", "dim")

        def pulled_back(x: Any, cotangent: Any) -> Any:
            x = x.detach().requires_grad_()
            return torch.autograd.grad(method(x), x, cotangent)

        return pulled_back if case.gradient else method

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

    return Library(
        version=torch.__version__,
        compile=function,
        upload=upload,
        fetch=fetch,
        **_queueing(lambda _: torch.cuda.synchronize(), head_start),
    )


def _keops() -> Library:
    pykeops = importlib.import_module("pykeops")
    if not pykeops.config.gpu_available:
        raise RuntimeError("KeOps did not find CUDA's libraries. Set CUDA_PATH.")
    return replace(_torch(), version=pykeops.__version__, compile=keops.function)


def _tinygrad() -> Library:
    tinygrad = importlib.import_module("tinygrad")
    device = tinygrad.Device["WEBGPU"]

    def function(case: Case) -> Callable[..., Any]:
        method = _torch_style(case, "{}", "axis")
        return tinygrad.TinyJit(lambda *inputs: method(*inputs).realize())

    return Library(
        version=importlib.metadata.version("tinygrad"),
        compile=function,
        upload=lambda x: tinygrad.Tensor(x).realize(),
        fetch=lambda result: result.numpy(),
        # Its kernels take milliseconds, and need no head start.
        **_queueing(lambda _: device.synchronize()),
    )


def _tinygrad_environment() -> dict[str, str]:
    """tinygrad does not find the Dawn library that `dawn-python` ships by itself."""
    spec = importlib.util.find_spec("pydawn")
    folders = (spec.submodule_search_locations or []) if spec else []
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    found = [path for folder in folders for path in Path(folder).glob(f"lib/*.{suffix}")]
    found.sort(key=lambda path: platform.machine() not in path.name)
    return {"DEV": "WEBGPU"} | ({"WEBGPU_PATH": str(found[0])} if found else {})


def _has(*modules: str) -> Callable[[], bool]:
    return lambda: all(importlib.util.find_spec(module) for module in modules)


def _has_jax_cuda() -> bool:
    return any(module.name.startswith("jax_cuda") for module in pkgutil.iter_modules())


PEERS = {
    "xla-cpu": Peer("XLA CPU", _has("jax"), _xla_cpu, lambda: {"JAX_PLATFORMS": "cpu"}),
    "xla-cuda": Peer(
        "XLA CUDA",
        _has_jax_cuda,
        _xla,
        lambda: {
            "JAX_PLATFORMS": "cuda",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "JAX_DEFAULT_MATMUL_PRECISION": "highest",
        },
    ),
    "torch": Peer(
        "PyTorch CUDA", _has("torch"), _torch, lambda: {"NVIDIA_TF32_OVERRIDE": "0"}, "torch"
    ),
    "keops": Peer("KeOps", _has("torch", "pykeops"), _keops, keops.environment, "pykeops.torch"),
    "tinygrad": Peer(
        "tinygrad WebGPU",
        _has("tinygrad", "pydawn"),
        _tinygrad,
        _tinygrad_environment,
    ),
}
