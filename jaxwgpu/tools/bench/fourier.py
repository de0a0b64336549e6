"""Cases of FFTs. On CUDA, XLA calls cuFFT for them."""

import math
from collections.abc import Iterator
from functools import partial

import jax.numpy as jnp

from jaxwgpu.tools.bench.case import Arrays, Case, Shape
from jaxwgpu.tools.bench.programs import noise

# Each function, and the lengths that it transforms.
_TRANSFORMS = [
    *(("fft", (n,)) for n in (16, 97, 256, 1000, 1024, 1031, 2187, 4096, 65_536, 100_003, 2**22)),
    *(("ifft", (n,)) for n in (255, 2048, 44_100)),
    *(("rfft", (n,)) for n in (400, 1024, 1025, 16_384)),
    *(("irfft", (n,)) for n in (512, 48_000)),
    *(("fft2", shape) for shape in [(64, 64), (1024, 1024), (1080, 1920)]),
    ("rfft2", (512, 512)),
    ("irfft2", (1024, 1024)),
    ("fftn", (128, 128, 128)),
    ("rfftn", (100, 100, 100)),
]
_LONGEST_SMALL = 1100


def _inputs(name: str, shape: Shape) -> Arrays:
    if name.startswith("rfft"):
        return [noise(*shape)]
    length = shape[-1] // 2 + 1 if name.startswith("irfft") else shape[-1]
    x = noise(*shape[:-1], length, 2).view("complex64")[..., 0]
    if name.startswith("irfft"):  # Libraries differ on a spectrum that no real signal has.
        x[..., [0, -1]] = 0
    return [x]


def fourier_cases(nbytes: int) -> Iterator[Case]:
    """Yields batches of `nbytes / 64` points. Under 256 MiB, it yields only short transforms."""
    for name, lengths in _TRANSFORMS:
        if nbytes >= 2**28 or math.prod(lengths) <= _LONGEST_SMALL:
            shape = max(1, nbytes // 64 // math.prod(lengths)), *lengths
            label = f"{name} of {' x '.join(f'{n:,}' for n in lengths)}"
            axes = {"axes": (1, 2, 3)} if name.endswith("n") else {}
            yield Case(
                f"transforms {label}",
                label,
                partial(getattr(jnp.fft, name), **axes),
                partial(_inputs, name, shape),
                check=None,
                measures=("kernel",),
                peers=["xla-cuda"],
                shapes=(shape,),
            )
