"""What `explain` advises. A test follows each piece, and sees that it helps."""

from jaxwgpu.frontend.offload.choice import ALWAYS, NAMED, NO_FALLBACK
from jaxwgpu.frontend.offload.machine import bus_seconds
from jaxwgpu.schedule.target import Speeds
from jaxwgpu.tools.display.text import format_seconds
from jaxwgpu.tools.explanation import Region, Verdict

_TO_LET_FUSE_CHOOSE = {
    NAMED: "Write it in `jax.numpy`, and `fuse` will choose.",
    ALWAYS: 'With offload="auto", `fuse` will choose.',
    NO_FALLBACK: 'With fallback="warn", `fuse` will choose.',
}


def put_to_offload(seconds: float) -> str:
    return (
        "`put` the arguments that are used again. It would then run on the GPU, in about "
        f"{format_seconds(seconds)}."
    )


def for_callback(
    region: Region, verdict: Verdict, speeds: Speeds, *, bytes_to_put: int, is_chained: bool
) -> str | None:
    """Advice for a callback, if any. XLA is advised only if it would beat instant kernels."""
    if is_chained:
        return (
            "It takes an earlier call's result, which goes to the host and back. `fuse` the "
            "function that makes both calls."
        )
    bus = bus_seconds(region.bytes_uploaded, speeds.upload)
    bus += bus_seconds(region.bytes_downloaded, speeds.download)
    notes = []
    if verdict.reason in _TO_LET_FUSE_CHOOSE and verdict.in_xla < speeds.call + bus:
        if bus < speeds.call:
            cause = "is too little work to pay for a callback"
        else:
            cause = "moves much data for its work"
        remedy = _TO_LET_FUSE_CHOOSE[verdict.reason]
        notes.append(f"XLA will probably be faster: this {cause}. {remedy}")
    if bus_seconds(bytes_to_put, speeds.upload) > speeds.call:
        notes.append(f"{'Or ' * bool(notes)}`put` the arguments that are used again.")
    return " ".join(notes) or None
