"""Ask the system how much of a card's memory this process may use. WebGPU does not tell.

A trial allocation proves nothing, since Windows and AMD's drivers page what does not fit. wgpu can
refuse allocations near the budget, but it then holds every buffer to the card's smallest heap,
which may have 256 MiB, and loses the device when it refuses a staging buffer of its own.
"""

import ctypes
import sys
import uuid
from collections.abc import Callable, Iterator
from ctypes import byref, c_char, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

from jaxwgpu.runtime.adapters import Adapter, adapters


class Budget(NamedTuple):
    """The bytes that this process may hold without paging, and those that it does."""

    allowed: int
    used: int


Query = Callable[[], Budget]
Cards = Iterator[tuple[str, Query]]


def budget_query(adapter: Adapter) -> Query | None:
    """What reads an adapter's budget, or None if its API or its driver has none."""
    cards = {"Vulkan": _vulkan_cards, "D3D12": _direct3d_cards}.get(adapter.api, tuple)
    # Both list their cards in wgpu's order, which tells two of one model apart.
    twins = [x for x in adapters() if (x.api, x.name) == (adapter.api, adapter.name)]
    queries = [query for name, query in cards() if name == adapter.name]
    query = dict(zip(twins, queries, strict=False)).get(adapter)
    return query if query and query().allowed else None


def _structure(*, chained: bool = False, **fields: Any) -> Any:
    """A C structure. One of Vulkan's that is `chained` starts with its type and a link."""
    header = {"type": c_uint32, "next": c_void_p} if chained else {}
    return type("Structure", (ctypes.Structure,), {"_fields_": list((header | fields).items())})


# These follow vulkan_core.h. Fields that are only passed over are named `_`.
_APPLICATION_INFO, _INSTANCE_INFO, _MEMORY_PROPERTIES_2 = 0, 1, 1000059006
_MEMORY_BUDGET_PROPERTIES, _VULKAN_1_1, _DEVICE_LOCAL, _MAX_HEAPS = 1000237000, 0x401000, 1, 16
_ApplicationInfo = _structure(chained=True, _=c_uint32 * 7, api_version=c_uint32)
_InstanceInfo = _structure(chained=True, flags=c_uint32, application=c_void_p, _=c_uint64 * 4)
_DeviceProperties = _structure(ids=c_uint32 * 5, name=c_char * 256, _=c_uint64 * 128)
_Heap = _structure(size=c_uint64, flags=c_uint32)
_Heaps = _structure(chained=True, _=c_uint32 * 65, count=c_uint32, heaps=_Heap * _MAX_HEAPS)
_HeapBudgets = _structure(chained=True, allowed=c_uint64 * _MAX_HEAPS, used=c_uint64 * _MAX_HEAPS)


def _vulkan_cards() -> Cards:
    vulkan = ctypes.CDLL("vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1")
    application = _ApplicationInfo(_APPLICATION_INFO, api_version=_VULKAN_1_1)
    info = _InstanceInfo(_INSTANCE_INFO, application=ctypes.addressof(application))
    instance, count, cards = c_void_p(), c_uint32(64), (c_void_p * 64)()
    if vulkan.vkCreateInstance(byref(info), None, byref(instance)):
        return
    vulkan.vkEnumeratePhysicalDevices(instance, byref(count), cards)
    for card in map(c_void_p, cards[: count.value]):

        def query(card: c_void_p = card) -> Budget:
            budgets = _HeapBudgets(_MEMORY_BUDGET_PROPERTIES)
            found = _Heaps(_MEMORY_PROPERTIES_2, ctypes.addressof(budgets))
            vulkan.vkGetPhysicalDeviceMemoryProperties2(card, byref(found))
            sizes = [heap.size * (heap.flags & _DEVICE_LOCAL) for heap in found.heaps]
            largest = sizes.index(max(sizes[: found.count]))
            return Budget(budgets.allowed[largest], budgets.used[largest])

        vulkan.vkGetPhysicalDeviceProperties(card, byref(properties := _DeviceProperties()))
        yield properties.name.decode(errors="replace"), query


# These follow dxgi1_4.h. A method goes by its place in its interface.
_IDXGI_FACTORY_1 = uuid.UUID("770aae78-f26f-4dba-a829-253c83d1b387").bytes_le
_IDXGI_ADAPTER_3 = uuid.UUID("645967a4-1392-4310-a798-8053ce3e93fd").bytes_le
_QUERY_INTERFACE, _ENUM_ADAPTERS, _GET_DESC, _QUERY_VIDEO_MEMORY_INFO = 0, 7, 8, 14
_AdapterDesc = _structure(name=ctypes.c_wchar * 128, _=c_uint64 * 6)


def _fails(interface: c_void_p, method: int, *args: Any) -> bool:
    """Call a method of a COM interface, and return whether it failed."""
    methods = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    return ctypes.CFUNCTYPE(ctypes.c_int32)(methods[method])(interface, *args) < 0


def _direct3d_cards() -> Cards:
    factory, listed, number = c_void_p(), c_void_p(), 0
    if ctypes.CDLL("dxgi.dll").CreateDXGIFactory1(_IDXGI_FACTORY_1, byref(factory)):
        return
    while not _fails(factory, _ENUM_ADAPTERS, number, byref(listed)):
        card, number = c_void_p(), number + 1

        def query(card: c_void_p = card) -> Budget:
            first_node = local_memory = 0
            info = (c_uint64 * 4)()
            _fails(card, _QUERY_VIDEO_MEMORY_INFO, first_node, local_memory, info)
            return Budget(*info[:2])

        if not _fails(listed, _QUERY_INTERFACE, _IDXGI_ADAPTER_3, byref(card)):
            _fails(card, _GET_DESC, byref(description := _AdapterDesc()))
            yield description.name, query
