"""How much memory a device can give, without a card paging or the host swapping."""

import functools

import psutil

from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.runtime.adapters import Adapter
from jaxwgpu.runtime.budgets import Query, budget_query
from jaxwgpu.runtime.diagnostics import buffer_bytes
from jaxwgpu.runtime.host import spare_memory

# Any GPU is taken to have this much, so a small program never asks.
LEAST_BYTES = 2**27
# One that cannot be asked is taken to have this much, which is half of a small laptop card.
UNKNOWN_BYTES = 2**30
# Of a card's budget, the larger of these is left free. A driver with no room loses the device.
RESERVE_BYTES, RESERVE_SHARE = 2**28, 1 / 20
# Windows lets an integrated GPU have this share of the host's memory, and macOS somewhat more.
MAX_HOST_SHARE = 1 / 2


class Memory:
    """The memory behind one adapter: a card's own, or a share of the host's."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter, self._granted = adapter, LEAST_BYTES
        self._is_shared = adapter.kind in ("integrated", "software") or adapter.api == "Metal"

    @functools.cached_property
    def _query(self) -> Query | None:
        return None if self._is_shared else budget_query(self._adapter)

    @property
    def is_own(self) -> bool:
        """Whether buffers take none of the host's memory, since they are kept within a budget."""
        return self._query is not None

    def total(self) -> int | None:
        """The most that this process could hold just now, or None if there is no telling."""
        if self._is_shared:
            return int(MAX_HOST_SHARE * psutil.virtual_memory().total)
        return self._query().allowed if self._query else None

    def free(self) -> int | None:
        """How much more it should take. That is negative if it should give some back."""
        if self._is_shared:
            return min(spare_memory(), (self.total() or 0) - buffer_bytes())
        if not self._query:
            return None
        allowed, used = self._query()
        return allowed - max(RESERVE_BYTES, int(RESERVE_SHARE * allowed)) - used

    def claim(self, nbytes: int) -> None:
        """Raise `OutOfMemoryError` if a new buffer would take a card past its budget."""
        if nbytes > self._granted and self.is_own:
            free = max(self.free() or 0, LEAST_BYTES - buffer_bytes())
            if nbytes > free:
                raise OutOfMemoryError(nbytes)
            self._granted = min(free, nbytes + LEAST_BYTES)
        self._granted -= nbytes
