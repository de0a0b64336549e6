"""JAX reductions on any GPU, through WebGPU. The conventional import is `import jaxwgpu as jw`."""

from jaxwgpu.errors import Error, FallbackWarning
from jaxwgpu.frontend.elementwise import add
from jaxwgpu.frontend.options import options
from jaxwgpu.frontend.put import put
from jaxwgpu.frontend.reductions import max, mean, min, std, sum, var
from jaxwgpu.frontend.softmax import softmax
from jaxwgpu.runtime.adapters import adapters
from jaxwgpu.runtime.counters import profile

__all__ = [
    "Error",
    "FallbackWarning",
    "adapters",
    "add",
    "max",
    "mean",
    "min",
    "options",
    "profile",
    "put",
    "softmax",
    "std",
    "sum",
    "var",
]
