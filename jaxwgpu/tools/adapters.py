"""`adapters`, as a list that shows itself as a table."""

from jaxwgpu.runtime import adapters as runtime
from jaxwgpu.runtime.adapters import Adapter
from jaxwgpu.tools.display.html import render
from jaxwgpu.tools.display.text import table

_COLUMNS = ("index", "name", "kind", "api", "driver")


class Adapters(list[Adapter]):
    def __repr__(self) -> str:
        if not self._is_table():
            return super().__repr__()
        rows = [[str(getattr(adapter, column)) for column in _COLUMNS] for adapter in self]
        return "\n".join(table([_COLUMNS, *rows], "<<<<<")) if self else runtime.none_found()

    def _repr_html_(self) -> str | None:
        if not self._is_table():
            return None
        return render("adapters.html", adapters=self, none_found=runtime.none_found())

    def _is_table(self) -> bool:
        """Whether it holds only adapters. It is a list, so its owner may have added anything."""
        return all(isinstance(item, Adapter) for item in self)


def adapters() -> list[Adapter]:
    """The adapters on this machine, best first: discrete, then integrated, then software.

    Each has an `index`, `name`, `kind`, `api` and `driver`. The first is the default;
    `options(adapter=...)` chooses another. The list prints and displays as a table.
    """
    return Adapters(runtime.adapters())
