"""Write results over the operands that the caller has donated.

An output takes its operand's buffer if no kernel needs the old values once it is written.

A *patch* is an update of a few elements of a large operand. Its computation gives only their
positions and their new values, and a last kernel writes those. Until then every kernel sees the old
array, through the lazy `select` that an update is, so nothing can read a new value by mistake.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from jaxwgpu.ir.dtypes import U32, WORD_BYTES, register_dtype
from jaxwgpu.ir.flow import Feed, Flow, leaves, map_leaves, nested
from jaxwgpu.ir.graph import column_stores, needed, relocate
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Node, Reduce, Store
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule.merge import most_bindings
from jaxwgpu.schedule.target import Target


class Donation(NamedTuple):
    """An operand, and the position of the output that may take its buffer."""

    operand: int
    output: int
    positions: int | None = None
    """For a patch, the output that says where the values go. Those come after all the results."""


def in_place(plan: Plan, donations: Sequence[Donation], target: Target) -> Plan:
    """The plan with donated inputs as outputs wherever that is safe, and its patches written."""
    if not donations:
        return plan
    # A loop or a branch counts as one step.
    kernels = [[dispatch.kernel for dispatch in leaves([step])] for step in plan.steps]
    last_read = {k: n for n, step in enumerate(kernels) for kernel in step for k in kernel.reads}
    first_write: dict[int, int] = {}
    for n, step in reversed(list(enumerate(kernels))):
        first_write.update((k, n) for kernel in step for k in kernel.writes)
    fed = {leaf.source for leaf, _ in nested(plan.steps) if isinstance(leaf, Feed)}

    def can_overwrite(old: int, new: int) -> bool:
        if plan.buffers[old] != plan.buffers[new] or old not in last_read or old in fed:
            return False
        step = plan.steps[n := first_write[new]]
        if last_read[old] != n or isinstance(step, Flow):
            return last_read[old] < n
        return _updates_each_element_alone(step, old, new, plan.buffers[old].dtype.itemsize)

    outputs, places, patches = list(plan.outputs), {}, []
    for operand, output, positions in donations:
        if positions is not None:
            patches.append(_Patch(operand, plan.outputs[positions], plan.outputs[output]))
            outputs[output] = operand
        elif can_overwrite(operand, outputs[output]):
            places[outputs[output]], outputs[output] = (operand, 0), operand

    def moved(step: Dispatch) -> Dispatch:
        is_moved = not step.kernel.buffers.isdisjoint(places)
        return replace(step, kernel=relocate(step.kernel, places)) if is_moved else step

    steps = *map_leaves(plan.steps, moved), *_writing(patches, plan, target)
    results = outputs[: len(outputs) - len(patches)]
    return replace(plan, steps=steps, outputs=tuple(results))


def _updates_each_element_alone(dispatch: Dispatch, old: int, new: int, itemsize: int) -> bool:
    """Whether only the thread that stores an element of `new` needs that element of `old`."""
    kernel = dispatch.kernel
    (store, *others) = (store for store in kernel.stores if store.buffer == new)
    loads = {k: x for k, x in enumerate(kernel.nodes) if isinstance(x, Load) and x.buffer == old}
    is_aligned = all(load.at == store.at for load in loads.values())
    if others or not is_aligned or any(lookup.buffer == old for lookup in kernel.lookups):
        return False
    if not kernel.columns:
        return True
    if itemsize < WORD_BYTES or kernel.parts or dispatch.tiling.kind not in ("plain", "product"):
        return False
    if store in column_stores(kernel):
        return True
    # A row's value would also be read by each lane that works on its columns.
    on_columns = [k for k, node in enumerate(kernel.nodes) if isinstance(node, Reduce)]
    on_columns += [other.value for other in column_stores(kernel)]
    return loads.keys().isdisjoint(needed(kernel.nodes, on_columns))


class _Patch(NamedTuple):
    table: int
    positions: int
    values: int


def _writing(patches: Sequence[_Patch], plan: Plan, target: Target) -> Iterator[Dispatch]:
    """The kernels that write patches. Those of one size share a kernel, as bindings allow."""
    most = most_bindings(target) // len(_Patch._fields)
    for size in dict.fromkeys(plan.buffers[patch.values].size for patch in patches):
        alike = [patch for patch in patches if plan.buffers[patch.values].size == size]
        at = Affine.of(Axis("element", size))
        for first in range(0, len(alike), most):
            nodes: list[Node] = []
            stores = []
            for table, positions, values in alike[first : first + most]:
                stores.append(Store(table, Affine(), value=len(nodes), index=len(nodes) + 1))
                dtype = register_dtype(plan.buffers[table].dtype)
                nodes += [Load(values, at, dtype), Load(positions, at, U32)]
            kernel = Kernel(tuple(at.axes), (), tuple(nodes), tuple(stores))
            yield Dispatch(kernel, Tiling(Spread(target.threads), Spread(), rows_fastest=True))
