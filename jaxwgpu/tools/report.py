"""What `run --report` prints: where each jitted function ran, its time, and what would help."""

import functools
import inspect
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend.core import find_top_trace

from jaxwgpu.errors import format_bytes
from jaxwgpu.frontend.direct.dispatch import NO_TRACE
from jaxwgpu.functions.fuse import ForArrays, dispatcher_of
from jaxwgpu.tools.display.text import format_seconds, paragraph, table
from jaxwgpu.tools.profile import Profile, profile

_HEADINGS = ("function", "ran", "calls", "first call", "later calls", "uploaded")
_MAX_ROWS = 10
_OUTSIDE = (
    "{} went outside any jitted function: on imports, on data, or on JAX's calls one by one. Put "
    "any such calls that repeat under one `jax.jit`."
)
_FIRST_CALLS = (
    "First calls, which compile, took {}. A longer run would gain more, and so would fewer "
    "functions and shapes."
)
_IN_XLA = (
    "`{}` took {} in XLA. If it is small, give each call more work, by larger batches or "
    "`lax.scan`. `jaxwgpu.explain` says why it stays there."
)
_IN_KERNELS = "`{}` took {}, much of it in kernels. `jaxwgpu.explain` lists the largest."
_BESIDE_KERNELS = (
    "`{}` took {}, much of it outside its kernels, and uploaded {}. `jaxwgpu.put` the arguments "
    "that do not change, and see whether `jaxwgpu.explain` leaves any of it to XLA."
)


@dataclass
class _Calls:
    """The totals of one function's calls, outside any trace."""

    count: int = 0
    on_gpu: int = 0
    first_seconds: float = 0.0
    later_seconds: float = 0.0
    kernel_seconds: float = 0.0
    """Of the later calls, as is the next."""
    bytes_uploaded: int = 0

    @property
    def seconds(self) -> float:
        return self.first_seconds + self.later_seconds

    @property
    def place(self) -> str:
        return (
            "in XLA" if not self.on_gpu else "on the GPU" if self.on_gpu >= self.count else "both"
        )


class Report:
    """Its `fuse` stands for `jax.jit`. Each call waits for its results, so that it can be timed."""

    def __init__(self) -> None:
        self._calls, self._counted = defaultdict[str, _Calls](_Calls), Profile()
        record = self._record

        class Timed(ForArrays):
            def __call__(self, /, *args: Any, **keywords: Any) -> Any:
                call = functools.partial(super().__call__, *args, **keywords)
                is_traced = find_top_trace(()) is not NO_TRACE
                return call() if is_traced else record(_name_of(self.__wrapped__), call)

        self._kind = Timed

    def fuse(self, fun: Callable[..., Any] | None = None, /, **keywords: Any) -> Any:
        if fun is None:
            return functools.partial(self.fuse, **keywords)
        return dispatcher_of(self._kind, self.fuse, fun, keywords)

    def _record(self, name: str, call: Callable[[], Any]) -> Any:
        counted, started = self._counted, time.perf_counter()
        before = counted.callbacks, counted.device_seconds, counted.bytes_uploaded
        results = jax.block_until_ready(call())
        seconds, calls = time.perf_counter() - started, self._calls[name]
        if calls.count:
            calls.later_seconds += seconds
            calls.kernel_seconds += counted.device_seconds - before[1]
            calls.bytes_uploaded += counted.bytes_uploaded - before[2]
        else:
            calls.first_seconds = seconds
        calls.count, calls.on_gpu = calls.count + 1, calls.on_gpu + (counted.callbacks > before[0])
        return results

    @contextmanager
    def printed_at_the_end(self) -> Iterator[None]:
        started = time.perf_counter()
        try:
            with profile() as self._counted:
                yield
        finally:
            sys.stdout.flush()
            print("\n".join(self._lines(time.perf_counter() - started)), file=sys.stderr)

    def _lines(self, seconds: float) -> Iterator[str]:
        slowest = sorted(self._calls.items(), key=lambda item: -item[1].seconds)
        outside = max(0, seconds - sum(calls.seconds for calls in self._calls.values()))
        where = f", on {self._counted.adapter}" if self._counted.adapter else ""
        yield f"\njaxwgpu: {format_seconds(seconds)} in all{where}\n"
        rows = [
            (
                name,
                calls.place,
                f"{calls.count:,}",
                *map(format_seconds, (calls.first_seconds, calls.later_seconds)),
                format_bytes(calls.bytes_uploaded),
            )
            for name, calls in slowest[:_MAX_ROWS]
        ]
        yield from (
            table([_HEADINGS, *rows], "<<>>>>") if rows else ["No jitted function was called."]
        )
        yield "\n" + paragraph(max(self._remedies(outside))[1])

    def _remedies(self, outside: float) -> Iterator[tuple[float, str]]:
        """Each thing that might help, with the seconds that it is about."""
        first = sum(calls.first_seconds for calls in self._calls.values())
        yield outside, _OUTSIDE.format(format_seconds(outside))
        yield first, _FIRST_CALLS.format(format_seconds(first))
        for name, calls in self._calls.items():
            facts = name, format_seconds(calls.later_seconds), format_bytes(calls.bytes_uploaded)
            rest = _BESIDE_KERNELS if calls.on_gpu else _IN_XLA
            yield calls.kernel_seconds, _IN_KERNELS.format(*facts)
            yield calls.later_seconds - calls.kernel_seconds, rest.format(*facts)


def _name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    if name == "<lambda>" and (code := getattr(inspect.unwrap(function), "__code__", None)):
        return f"lambda on line {code.co_firstlineno}"
    return name
