"""What wgpu itself counts."""

from typing import Any

import wgpu


def buffer_bytes() -> int:
    """Returns how many bytes all the GPU buffers of this process hold."""
    diagnostics: Any = wgpu.diagnostics
    return diagnostics.object_counts.get_dict()["Buffer"].get("resource_mem", 0)
