"""The cases that KeOps can do, written for its PyTorch interface. A first call compiles each."""

import importlib
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _lazy(x: Any) -> Any:
    return importlib.import_module("pykeops.torch").LazyTensor(x)


def _distances(x: Any, y: Any) -> Any:
    return ((_lazy(x[:, None]) - _lazy(y[None])) ** 2).sum(-1)


def _logits(x: Any, y: Any, h: Any) -> Any:
    return -_distances(x, y) / _lazy(h.view(1))


def _sinkhorn(x: Any, y: Any) -> Any:
    c, shift = _distances(x, y), 0.1 * math.log(len(x))
    f = g = x.new_zeros(len(x), 1)
    for _ in range(100 if len(x) >= 2048 else 20):  # The program's full size, and its small one.
        f = shift - 0.1 * ((_lazy(g[None]) - c) / 0.1).logsumexp(1)
        g = shift - 0.1 * ((_lazy(f[:, None]) - c) / 0.1).logsumexp(0)
    return f.mean() + g.mean()


def _kernel_ridge(x: Any, y: Any) -> Any:
    kernel = (-_distances(x, x)).exp()
    return kernel.solve(_lazy(y[:, None, None]), alpha=len(x) / 100, eps=1e-6)[:, 0]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "gaussian": lambda x, y, h: _logits(x, y, h).exp().sum(1)[:, 0],
    "logsumexp": lambda x, y, h: _logits(x, y, h).logsumexp(1)[:, 0],
    "argmin": lambda x, y, _: _distances(x, y).argmin(1)[:, 0],
    "kernel_product": lambda x, v: (-_distances(x, x)).exp() @ v,
    "sinkhorn": _sinkhorn,
    "sinkhorn 32,768": _sinkhorn,
    "nearest 131,072 x 3": lambda x, y: _distances(x, y).argKmin(10, 1),
    "nearest 32,768 x 64": lambda x, y: _distances(x, y).argKmin(10, 1),
    "kernel_ridge": _kernel_ridge,
    "nearest_neighbours": lambda x, y, targets: targets[_distances(x, y).argKmin(10, 1)].mean(1),
}


def paths() -> dict[str, str]:
    """Returns the paths of the CUDA toolkit's libraries, which KeOps needs and does not find."""
    cuda = Path(os.environ.get("CUDA_PATH") or os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    folders = {"LD_LIBRARY_PATH": ["lib64"], "LIBRARY_PATH": ["lib64", "lib64/stubs"]}
    variables = {"CUDA_PATH": str(cuda)}
    for name, added in folders.items():
        paths = [os.environ.get(name), *(str(cuda / folder) for folder in added)]
        variables[name] = os.pathsep.join(filter(None, paths))
    return variables
