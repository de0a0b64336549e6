"""Advice from what a profile saw. Each hint states what was seen, and assumes no more."""

from collections.abc import Iterator

from jaxwgpu.errors import format_bytes
from jaxwgpu.runtime.history import TINY_BYTES, History, Traffic
from jaxwgpu.tools.display.text import array_type, counted

_MIN_UPLOADS = 3
_MIN_TINY_CALLS = 20
_MAX_ARRAYS = 3


def hints(history: History, pipelines_compiled: int) -> Iterator[str]:
    repeated = [own for own in history.arrays.values() if own.uploads >= _MIN_UPLOADS]
    repeated.sort(key=lambda own: -own.repeated_bytes)
    yield from dict.fromkeys(map(_repeated_upload, repeated[:_MAX_ARRAYS]))
    calls = sum(step.calls for step in history.steps)
    if history.tiny_calls >= max(_MIN_TINY_CALLS, calls / 2):
        yield (
            f"{history.tiny_calls:,} callbacks each moved under {format_bytes(TINY_BYTES)} and did "
            "little work, and each has a fixed cost. Make fewer: `fuse` joins neighbouring calls, "
            "and `vmap` joins independent ones. At this size XLA is probably faster."
        )
    if pipelines_compiled:
        yield (
            f"The block compiled {counted(pipelines_compiled, 'kernel')}, and first calls are "
            "slow. For steady times, run the code once before the block."
        )


def _repeated_upload(traffic: Traffic) -> str:
    array = traffic.latest
    seen = (
        f"`{array_type(array.shape, array.dtype)}` was uploaded {traffic.uploads:,} times "
        f"({format_bytes(traffic.uploads * array.nbytes)}) with the same sampled values."
    )
    if 2 * traffic.downloads > traffic.uploads:
        return (
            f"{seen} It looks like an earlier call's result: `fuse` the function that makes both "
            "calls, to keep it on the GPU."
        )
    if array.resembles_put:
        return (
            f"{seen} An array of this size is already `put`. If this one is the same data, pass "
            "that in as an argument, and `fuse` any arithmetic on it. If not, `put` this one too."
        )
    fits = " and fits on the GPU" * traffic.is_streamed
    return f"{seen} If it does not change{fits}, `put` it once and pass that in."
