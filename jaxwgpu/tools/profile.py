"""`profile`, and how what it counted reads."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from jaxwgpu.errors import format_bytes
from jaxwgpu.frontend.options import current_options
from jaxwgpu.frontend.work import REGION
from jaxwgpu.runtime.counters import Counters, recording, snapshot
from jaxwgpu.runtime.history import FETCHES, TINY_BYTES, History, Record, Traffic
from jaxwgpu.tools.display.html import render
from jaxwgpu.tools.display.text import array_type, counted, format_seconds, paragraph, table
from jaxwgpu.tools.display.timeline import Timeline

_HEADINGS = ("function", "calls", "time", "in kernels", "uploaded", "downloaded")
_MAX_ROWS = 12
_MIN_UPLOADS = 3
_MIN_TINY_CALLS = 20
_MAX_ARRAYS = 3


@dataclass(eq=False, repr=False)
class Profile(Counters):
    """What jaxwgpu did, on every thread, while a `profile` block was open. Print or display it."""

    def __post_init__(self) -> None:
        self._history = History()

    def __repr__(self) -> str:
        history = snapshot(self._history)
        lines = [
            "Profile" + (f" on {self.adapter}" if self.adapter else ""),
            f"{counted(self.callbacks, 'callback')}, {counted(self.dispatches, 'dispatch')}, "
            f"{format_seconds(self.device_seconds)} in kernels, "
            f"{counted(self.pipelines_compiled, 'kernel')} compiled",
            f"{format_bytes(self.bytes_uploaded)} up, {format_bytes(self.bytes_downloaded)} down",
        ]
        if history.records:
            lines += ["", *Timeline(history).lines()]
            lines += ["", *table([_HEADINGS, *_rows(history)], "<>>>>>")]
        for note in _hints(self, history):
            lines += ["", paragraph(note)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        history = snapshot(self._history)
        return render(
            "profile.html",
            counters=self,
            timeline=Timeline(history) if history.records else None,
            headings=_HEADINGS,
            rows=_rows(history),
            notes=_hints(self, history),
        )


def _rows(history: History) -> list[Sequence[str]]:
    """The table's rows: one for each function, the slowest first."""
    totals = sorted(history.by_name.items(), key=lambda item: -item[1].seconds)
    if len(totals) > _MAX_ROWS:
        rest = [record for _, record in totals[_MAX_ROWS - 1 :]]
        totals[_MAX_ROWS - 1 :] = [(f"{len(rest)} others", functools.reduce(Record.plus, rest))]
    return [
        (
            name,
            f"{record.calls:,}",
            *map(format_seconds, (record.seconds, record.device_seconds)),
            *map(format_bytes, (record.bytes_uploaded, record.bytes_downloaded)),
        )
        for name, record in totals
    ]


@contextmanager
def profile() -> Iterator[Profile]:
    """Count callbacks, dispatches, bytes over the bus, compilations and kernel time.

    JAX runs calls in the background, so wait for results inside the block. Printed, or displayed
    in a notebook, the result adds a timeline, a table by function, and hints.

    >>> with jw.profile() as counted:
    ...     _ = jw.sum(jnp.ones(1000)).block_until_ready()
    >>> counted.callbacks, counted.bytes_uploaded, counted.bytes_downloaded
    (1, 4000, 4)
    """
    counters = Profile()
    with recording(counters, counters._history, may_offload=current_options().backend == "wgpu"):
        yield counters


def _hints(counters: Counters, history: History) -> Iterator[str]:
    """Hints on how to go faster. Each states what was seen, and assumes no more."""
    if not counters.callbacks:
        yield (
            "No call reached the GPU. `fuse` leaves to XLA what is faster there, and `explain` "
            "says why. JAX also runs calls in the background, so wait for results inside the "
            "block, as with `jax.block_until_ready`."
        )
    repeated = list(filter(_is_avoidable, history.arrays.values()))
    repeated.sort(key=lambda traffic: -traffic.repeated_bytes)
    yield from dict.fromkeys(map(_repeated_upload, repeated[:_MAX_ARRAYS]))
    fetches = history.by_name.get(FETCHES)
    fetched = fetches.bytes_downloaded if fetches and fetches.calls >= _MIN_UPLOADS else 0
    uploaded = counters.bytes_uploaded
    # State that is changed on the host goes back up, perhaps beside a batch.
    if fetched >= _MIN_UPLOADS * TINY_BYTES and fetched / 2 <= uploaded <= 4 * fetched:
        yield (
            f"{format_bytes(fetched)} of results were fetched, and {format_bytes(uploaded)} was "
            "uploaded. Any JAX code outside `fuse` reads its operands, so move arithmetic on a "
            "loop's state, such as an optimiser's update, into the fused step."
        )
    if history.tiny_calls >= max(_MIN_TINY_CALLS, counters.callbacks / 2):
        yield (
            f"{history.tiny_calls:,} callbacks each moved under {format_bytes(TINY_BYTES)} and did "
            "little work, and each has a fixed cost. Make fewer: `fuse` joins neighbouring calls, "
            "and `vmap` joins independent ones. At this size XLA is probably faster."
        )
    if compiled := counters.pipelines_compiled:
        yield (
            f"The block compiled {counted(compiled, 'kernel')}, and first calls are "
            "slow. For steady times, run the code once before the block."
        )


def _is_result(traffic: Traffic) -> bool:
    return 2 * traffic.downloads > traffic.uploads > 0


def _is_avoidable(traffic: Traffic) -> bool:
    if _is_result(traffic):  # Between two regions of one function, it is `fuse`d already.
        return traffic.producer != traffic.consumer or REGION not in str(traffic.producer)
    return traffic.uploads >= _MIN_UPLOADS


def _repeated_upload(traffic: Traffic) -> str:
    array = traffic.latest
    seen = (
        f"`{array_type(array.shape, array.dtype)}` was uploaded {counted(traffic.uploads, 'time')} "
        f"({format_bytes(traffic.uploads * array.nbytes)}) with the same sampled values."
    )
    if _is_result(traffic):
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
