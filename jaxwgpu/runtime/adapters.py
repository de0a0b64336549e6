"""Find the GPUs, and choose one."""

import functools
import re
import sys
import threading
from dataclasses import dataclass, field

import wgpu

from jaxwgpu.errors import Error, OptionError, UnsupportedError
from jaxwgpu.runtime import native, process

_KINDS = {"DiscreteGPU": "discrete", "IntegratedGPU": "integrated", "CPU": "software"}
_KINDS_BEST_FIRST = ("discrete", "integrated", "other", "software")
_APIS_BEST_FIRST = ("Vulkan", "Metal", "D3D12")

# On Direct3D these need shader model 6, which is beyond FXC.
_DXC_FEATURES = {"shader-f16", "shader-int64", "subgroup"}

_REMEDIES = {
    "win32": "Install or update your graphics driver, which must offer Direct3D 12 or Vulkan.",
    "darwin": "Update macOS: Metal comes with it. A virtual machine may have no GPU at all.",
    "linux": (
        "Install your GPU's Vulkan driver and the Vulkan loader. On Debian and Ubuntu, "
        "`apt install libvulkan1 mesa-vulkan-drivers` covers AMD, Intel and a software adapter; "
        "NVIDIA needs its own driver, and in a container NVIDIA_DRIVER_CAPABILITIES=all."
    ),
}


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a software stand-in for one, as one graphics API sees it."""

    index: int
    name: str
    kind: str
    """`"discrete"`, `"integrated"`, `"software"` or `"other"`."""
    api: str
    """`"Vulkan"`, `"Metal"`, `"D3D12"` or `"OpenGL"`."""
    driver: str
    _kept: wgpu.GPUAdapter | None = field(repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.kind}, {self.api})"

    @functools.cached_property
    def _handle(self) -> wgpu.GPUAdapter:
        handle = self._kept or _enumerate().get(self)
        if not handle:
            raise Error(f"The adapters have changed since {self} was listed. Restart Python.")
        process.never_free(handle)
        return handle


_lock = threading.Lock()
_found: list[Adapter] | None = None


def adapters() -> list[Adapter]:
    """The adapters on this machine, best first: discrete, then integrated, then software."""
    global _found
    process.refuse_if_forked()
    with _lock:
        if _found is None:
            process.claim_gpu()
            _found = list(_enumerate())
            process.never_free(_found)
        return list(_found)


def _enumerate() -> dict[Adapter, wgpu.GPUAdapter]:
    native.choose_fxc()
    handles = sorted(wgpu.gpu.enumerate_adapters_sync(), key=_rank)
    return {_describe(index, handle): handle for index, handle in enumerate(handles)}


def _kind(handle: wgpu.GPUAdapter) -> str:
    return _KINDS.get(handle.info["adapter_type"], "other")


def _rank(handle: wgpu.GPUAdapter) -> tuple[bool, int, int]:
    api = handle.info["backend_type"]
    return (
        _lacks_compute(api, handle.info["description"]),
        _KINDS_BEST_FIRST.index(_kind(handle)),
        (*_APIS_BEST_FIRST, api).index(api),
    )


def _lacks_compute(api: str, driver: str) -> bool:
    """Whether this is OpenGL before 4.3, which has no compute shaders.

    wgpu asks for 3.3, and NVIDIA's driver, unlike Mesa, gives no more than that.
    """
    return api == "OpenGL" and bool(re.match(r"[123]\.|4\.[012]", driver))


def require_compute(adapter: Adapter) -> None:
    if _lacks_compute(adapter.api, adapter.driver):
        raise UnsupportedError(
            f"{adapter} has no compute shaders: they need OpenGL 4.3, and it gives wgpu "
            f"{adapter.driver}. {driver_remedy()}"
        )


def _describe(index: int, handle: wgpu.GPUAdapter) -> Adapter:
    info, api = handle.info, handle.info["backend_type"]
    # On Direct3D a handle is an open device, which holds memory and keeps a laptop's card awake.
    kept = None if api == "D3D12" else handle
    return Adapter(index, info["device"], _kind(handle), api, info["description"], kept)


def shader_compiler(adapter: Adapter) -> str | None:
    """Which compiler Direct3D uses, or None. It is FXC, unless the program started wgpu itself."""
    if adapter.api != "D3D12":
        return None
    return "DXC" if adapter._handle.features & _DXC_FEATURES else "FXC"


def driver_remedy() -> str:
    return _REMEDIES.get(sys.platform, _REMEDIES["linux"])


def none_found() -> str:
    return f"No WebGPU adapter was found. {driver_remedy()}"


def choose_adapter(wanted: int | str | None) -> Adapter:
    """The adapter whose index is `wanted`, or whose description has it; by default, the best."""
    found = adapters()
    if not found:
        raise UnsupportedError(none_found())
    for adapter in found:
        if wanted is None or wanted == adapter.index:
            return adapter
        if isinstance(wanted, str) and wanted.casefold() in str(adapter).casefold():
            return adapter
    choices = "; ".join(f"{adapter.index}: {adapter}" for adapter in found)
    raise OptionError(
        f"No adapter matches {wanted!r}. Give an index, or part of a name, from: {choices}."
    )
