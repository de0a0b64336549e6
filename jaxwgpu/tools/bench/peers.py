"""The libraries that jaxwgpu is compared with, each behind the same few calls."""

import importlib
import importlib.metadata
import importlib.util
import pkgutil
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxwgpu.tools.bench.cases import Case


class Library(NamedTuple):
    version: str
    upload: Callable[[np.ndarray], Any]
    function: Callable[[Case], Callable[..., Any]]
    wait: Callable[[Any], object]
    fetch: Callable[[Any], np.ndarray]


@dataclass(frozen=True)
class Peer:
    title: str
    is_installed: Callable[[], bool]
    load: Callable[[], Library]
    environment: Callable[[], dict[str, str]] = field(default=dict)
    has_bus: bool = True


def _xla() -> Library:
    jax.devices()
    return Library(
        jax.__version__,
        jax.device_put,
        lambda case: jax.jit(case.in_jax()),
        jax.block_until_ready,
        np.asarray,
    )


def _torch_style(case: Case, extremes: str, dim: str) -> Callable[..., Any]:
    """PyTorch and tinygrad name their tensors' methods almost alike."""
    name = extremes.format(case.op) if case.op in ("max", "min") else case.op
    keywords: dict[str, int] = {} if case.axis is None else {dim: case.axis}
    if case.op in ("var", "std"):
        keywords["correction"] = 0
    return lambda x, *others: getattr(x, name)(*others, **keywords)


def _torch() -> Library:
    torch = importlib.import_module("torch")
    torch.cuda.init()

    # NumPy and PyTorch cannot hand each other bfloat16.
    def upload(x: np.ndarray) -> Any:
        return torch.from_numpy(x.view(f"i{x.itemsize}")).cuda().view(getattr(torch, x.dtype.name))

    def fetch(result: Any) -> np.ndarray:
        return (result.float() if result.dtype == torch.bfloat16 else result).cpu().numpy()

    return Library(
        torch.__version__,
        upload,
        lambda case: _torch_style(case, "a{}", "dim"),
        lambda _: torch.cuda.synchronize(),
        fetch,
    )


def _tinygrad() -> Library:
    tinygrad = importlib.import_module("tinygrad")
    device = tinygrad.Device["WEBGPU"]

    def function(case: Case) -> Callable[..., Any]:
        method = _torch_style(case, "{}", "axis")
        return tinygrad.TinyJit(lambda *inputs: method(*inputs).realize())

    return Library(
        importlib.metadata.version("tinygrad"),
        lambda x: tinygrad.Tensor(x).realize(),
        function,
        lambda _: device.synchronize(),
        lambda result: result.numpy(),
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
    "xla-cpu": Peer(
        "XLA CPU",
        _has("jax"),
        _xla,
        lambda: {"JAX_PLATFORMS": "cpu"},
        has_bus=False,
    ),
    "xla-cuda": Peer(
        "XLA CUDA",
        _has_jax_cuda,
        _xla,
        lambda: {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
    ),
    "torch": Peer("PyTorch CUDA", _has("torch"), _torch),
    "tinygrad": Peer(
        "tinygrad WebGPU",
        _has("tinygrad", "pydawn"),
        _tinygrad,
        _tinygrad_environment,
    ),
}
