"""What `JAXWGPU_DEBUG` prints to standard error. Each level includes those below it."""

import os
import sys

from jaxwgpu.errors import OptionError

TIMINGS, PROGRAMS, WGSL = 1, 2, 3


def level() -> int:
    text = os.environ.get("JAXWGPU_DEBUG", "").strip() or "0"
    if not text.isdecimal():
        raise OptionError(
            f"JAXWGPU_DEBUG is {text!r}. Use 1 for timings, 2 for programs too, 3 for WGSL too."
        )
    return int(text)


def log(text: str) -> None:
    print(f"jaxwgpu: {text}", file=sys.stderr, flush=True)
