"""Call the runtime from compiled code, and see that Python never ends under such a call."""

import atexit
import contextlib
import functools
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import jit
from jax.experimental.buffer_callback import buffer_callback
from jax.interpreters import mlir
from jax.profiler import TraceAnnotation

from jaxwgpu.errors import Error, UnsupportedError
from jaxwgpu.runtime import process

Work = Callable[[Sequence[np.ndarray], Sequence[np.ndarray]], None]
"""Takes inputs, and fills outputs."""
Types = Sequence[jax.ShapeDtypeStruct]
Callback = Callable[[Work, Types, Sequence[jax.Array]], Any]

NO_EXPORT = "jax.export cannot store a callback, so it cannot store WGSL."
# On these, a callback gets copies of its operands. Others have no callbacks that we know of.
_COPYING_PLATFORMS = ("cuda", "rocm", "gpu", "tpu")
# At exit, a process that uses no CPU for this long has no work left in XLA...
_QUIET_SECONDS = 0.03
# ...and what other threads have left there gets this long to start.
_PATIENCE_SECONDS = 2

_running: set[int] = set()
"""The threads that are in a callback."""
_is_in_use, _has_failed, _is_too_late = (threading.Event() for _ in range(3))


def callback_for(ctx: mlir.LoweringRuleContext, name: str) -> Callback:
    """The function that stages a host callback on the platform that is being lowered for."""
    if ctx.module_context.lowering_parameters.for_export:
        raise UnsupportedError(NO_EXPORT)
    _is_in_use.set()
    platforms = ctx.module_context.platforms
    if len(platforms) > 1 or platforms[0] not in ("cpu", *_COPYING_PLATFORMS):
        raise UnsupportedError(
            f"JAX cannot call back to the host from the platform {', '.join(platforms)}. "
            "Set JAX_PLATFORMS=cpu to use jaxwgpu's kernels."
        )
    return functools.partial(_in_place_callback if "cpu" in platforms else _copying_callback, name)


def annotated(name: str) -> contextlib.AbstractContextManager[Any]:
    """Name a block in `jax.profiler`'s trace. Even an idle annotation costs microseconds."""
    if TraceAnnotation.is_enabled():
        return TraceAnnotation(f"jaxwgpu.{name.removeprefix('a ')}")
    return contextlib.nullcontext()


def _in_place_callback(name: str, call: Work, types: Types, operands: Sequence[jax.Array]) -> Any:
    def run(_: object, outputs: Sequence[object], *inputs: object) -> None:
        _run(name, call, [np.asarray(x) for x in inputs], [np.asarray(x) for x in outputs])

    return buffer_callback(run, types)(*operands)


def _copying_callback(name: str, call: Work, types: Types, operands: Sequence[jax.Array]) -> Any:
    def run(*inputs: object) -> list[np.ndarray]:
        outputs = [np.empty(output.shape, output.dtype) for output in types]
        _run(name, call, [np.asarray(x, order="C") for x in inputs], outputs)
        return outputs

    return jax.pure_callback(run, types, *operands)


def _run(name: str, call: Work, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> None:
    thread = threading.get_ident()
    try:
        _running.add(thread)
        if _is_too_late.is_set():
            raise Error("The interpreter is exiting.")
        with annotated(name):
            call(inputs, outputs)
    except BaseException:
        _has_failed.set()
        raise
    finally:
        _running.discard(thread)
        if process.is_abandoned():
            threading.Event().wait()  # Killing it in XLA, and not here, would abort the process.


# Registered now, it runs after the handlers of the program that imports us.
@atexit.register
def _finish_pending_work() -> None:
    """Wait for pending callbacks, since one that starts while Python finalises aborts it."""
    if process.is_forked() or not _is_in_use.is_set():
        return
    process.begin_exit()

    @jit
    def last_call() -> int:
        if _has_failed.is_set():  # JAX would print the error of its latest callback once more.
            jax.debug.callback(lambda: None)
        return 0

    # XLA runs a thread's calls in order, so this waits for the main thread's, dropped or not.
    with contextlib.suppress(Exception):
        jax.block_until_ready(last_call())
    # Nothing lists what other threads have left in its queue.
    if not _falls_quiet():
        _is_too_late.set()
        while not _falls_quiet() and _running:
            continue
        _is_too_late.clear()


def _falls_quiet() -> bool:
    """Wait a while for no callback to run and the CPU to idle, and say whether that happened."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(_QUIET_SECONDS)
        if not _running and time.process_time() - used < _QUIET_SECONDS / 20:
            return True
    return False
