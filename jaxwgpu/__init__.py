"""JAX reductions on any GPU, through WebGPU. The conventional import is `import jaxwgpu as jw`."""

from jaxwgpu.errors import Error, FallbackWarning
from jaxwgpu.frontend.options import configure, options
from jaxwgpu.frontend.put import put
from jaxwgpu.functions.add import add
from jaxwgpu.functions.describe import describe
from jaxwgpu.functions.extremes import max, min, nanmax, nanmin
from jaxwgpu.functions.fuse import fuse
from jaxwgpu.functions.indices import argmax, argmin
from jaxwgpu.functions.logical import all, any
from jaxwgpu.functions.logsumexp import logsumexp
from jaxwgpu.functions.product import prod
from jaxwgpu.functions.reduce import reduce
from jaxwgpu.functions.softmax import log_softmax, softmax
from jaxwgpu.functions.sums import mean, nanmean, nansum, sum
from jaxwgpu.functions.variance import nanstd, nanvar, std, var
from jaxwgpu.tools.adapters import adapters
from jaxwgpu.tools.explain import explain
from jaxwgpu.tools.profile import profile
from jaxwgpu.tools.run import load_ipython_extension as load_ipython_extension
from jaxwgpu.tools.run import unload_ipython_extension as unload_ipython_extension

__all__ = [
    "Error",
    "FallbackWarning",
    "adapters",
    "add",
    "all",
    "any",
    "argmax",
    "argmin",
    "configure",
    "describe",
    "explain",
    "fuse",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "min",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanstd",
    "nansum",
    "nanvar",
    "options",
    "prod",
    "profile",
    "put",
    "reduce",
    "softmax",
    "std",
    "sum",
    "var",
]
