"""The expressions for a kernel's passes over its columns, and for the stores that follow them."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from jaxwgpu.ir.graph import column_stores, inserts, sweeps
from jaxwgpu.ir.nodes import Field, Fourier, Reduce, Rowwise, extent
from jaxwgpu.wgsl.fourier import FourierPasses
from jaxwgpu.wgsl.state import StateStruct
from jaxwgpu.wgsl.values import Slot, Values


@dataclass
class Sweep:
    """What the skeletons fill in for one pass, which serves several reductions."""

    id: int
    state: StateStruct
    totals: list[str] = field(default_factory=list)
    per_row: list[str] = field(default_factory=list)
    per_column: list[str] = field(default_factory=list)
    whole_states: list[list[str]] = field(default_factory=list)
    """For each total, what a thread loaded for it in one step."""
    masked_states: list[list[str]] = field(default_factory=list)
    """The same, without the columns that lie past the end."""
    rowwise: Rowwise | None = None
    """The sweep's prefix, sort or routine. A thread then has a total for each of its columns."""

    def tree(self, states: list[str]) -> str:
        """An expression that merges the states as a balanced tree."""
        if len(states) == 1:
            return states[0]
        half = len(states) // 2
        return f"merge{self.id}({self.tree(states[:half])}, {self.tree(states[half:])})"


def plain_source(values: Values) -> str:
    """The WGSL for a map, or for reductions in which each thread loads what it reduces."""
    skeleton = "reduce.wgsl" if values.kernel.columns else "map.wgsl"
    variables = sweeps_and_stores(values, gathers=False)
    variables["is_in_place"] = not values.kernel.reads.isdisjoint(values.kernel.writes)
    length = variables["length"] = extent(values.kernel.columns)
    is_fourier = any(isinstance(node, Fourier) for node in values.kernel.rowwise)
    variables["fourier"] = is_fourier and FourierPasses(length, values.tiling)
    return values.render(skeleton, is_split=values.kernel.parts is not None, **variables)


def sweeps_and_stores(values: Values, *, gathers: bool) -> dict[str, object]:
    """A skeleton's variables for the kernel's sweeps, and for the statements that follow them."""
    kernel = values.kernel
    looped = kernel.run_length > values.tiling.columns.span
    passes = [
        emit_sweep(number, reduces, values, looped=looped, gathers=gathers)
        for number, reduces in enumerate(sweeps(kernel))
    ]
    per_row, per_column = values.compute(store.value for store in kernel.stores)
    for_columns = column_stores(kernel)
    for store in kernel.stores:
        (per_column if store in for_columns else per_row).extend(values.store(store))
    return {"looped": looped, "sweeps": passes, "per_row": per_row, "per_column": per_column}


def emit_sweep(
    number: int, reduces: Mapping[int, Reduce], values: Values, *, looped: bool, gathers: bool
) -> Sweep:
    """Emit one pass over the columns, and tell `values` the names of its results.

    If the skeleton `gathers`, it merges a whole step's states by one function.
    """
    kernel = values.kernel
    monoids = {at: reduce.monoid for at, reduce in reduces.items()}
    first = next(iter(reduces.values()))
    shortlist = first.monoid.shortlist if inserts(kernel) else None
    gathered = len(values.slots(kernel.columns)) if gathers or shortlist else 0
    state = StateStruct(str(number), monoids, values.sizes, gathered, shortlist)
    sweep = Sweep(number, state, rowwise=first if isinstance(first, Rowwise) else None)
    args = [arg for reduce in reduces.values() for arg in reduce.args]
    sweep.per_row, sweep.per_column = values.compute(args)
    axes = frozenset(kernel.rows + kernel.columns if sweep.rowwise else kernel.rows)
    elements_of: dict[Slot, list[Slot]] = {}
    for slot in values.slots(kernel.rows + kernel.columns):
        elements_of.setdefault(values.narrow(slot, axes), []).append(slot)
    for row, elements in elements_of.items():
        total = f"total{number}{row.suffix}"
        sweep.totals.append(total)
        _add_steps(sweep, elements, args, values)
        for position, node in enumerate(kernel.nodes):
            if isinstance(node, Field) and node.of in reduces:
                values.define(position, row, f"{total}.{state.member(node)}")
    if looped:
        values.leave_loop()
    return sweep


def _add_steps(sweep: Sweep, slots: list[Slot], args: list[int], values: Values) -> None:
    """Add the states that one step gives one total, both whole and masked.

    Each vector is merged first and masked afterwards, so that the driver can fold the constants in
    freshly lifted states.
    """
    whole, masked = [], []
    vectors = [list(group) for _, group in itertools.groupby(slots, key=values.column)]
    for elements in [[slot] for slot in slots] if sweep.state.shortlist else vectors:
        column = values.column(elements[0])
        states = [", ".join(values.name(arg, slot) for arg in args) for slot in elements]
        tree = sweep.tree([f"State{sweep.id}({state})" for state in states])
        whole.append(f"state{sweep.id}{elements[0].suffix}")
        masked.append(f"keep{sweep.id}({column}.inside, {whole[-1]})")
        sweep.per_column.append(f"let {whole[-1]} = {tree};")
    sweep.whole_states.append(whole)
    sweep.masked_states.append(masked)
