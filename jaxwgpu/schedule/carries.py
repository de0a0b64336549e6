"""Spare a loop of maps, such as a stencil, the copies of its carries.

A carry is a sequence of arrays, of which a step reads the latest and writes the next. A *leapfrog*,
as in `(before, u) <- (u, f(before, u))`, is two carries but one sequence, and a step reads two.

    b3 = b0; b5 = b1                          b3 = f(b0, b1); b5 = f(b1, b3)
    repeat(step:20) b3 <- b4, b5 <- b6        repeat(step:16) b3 <- b5
        b4 = b5; b6 = f(b3, b5)         ->        b3 = f(b3, b5)
    b2 = b5                                   b3 = f(b3, b5); b2 = f(b5, b3)
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jaxwgpu.ir.flow import Carries, Flow, Repeat, Steps, leaves, map_bodies, map_leaves
from jaxwgpu.ir.graph import prune, relocate
from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, Load, extent
from jaxwgpu.ir.plan import Program

# This many steps stand before the loop, and after it, which brings each pair back to its places.
PEELED = 2

Names = Mapping[int, int]
"""For some buffers, another."""


def spare_copies(program: Program) -> Program:
    """The same program, in which loops of maps copy as few carries as they can."""
    steps = tuple(_in_place(program.steps, program.buffers))
    for loop in [step for step in steps if isinstance(step, Repeat)]:
        steps = _peeled(loop.counter, steps, program)
    return replace(program, steps=steps)


def _copies(steps: Sequence[Any], buffers: Sequence[Buffer]) -> Names:
    """The buffers that a kernel among `steps` fills with all of another, each with that other."""
    found = {}
    for kernel in (step for step in steps if isinstance(step, Kernel)):
        for store in kernel.stores:
            load, buffer = kernel.nodes[store.value], buffers[store.buffer]
            is_whole = store.at.bounds == (0, buffer.size - 1) == (0, extent(store.at.axes) - 1)
            if not (is_whole and isinstance(load, Load)):
                continue
            if load.at == store.at and buffers[load.buffer] == buffer:
                found[store.buffer] = load.buffer
    return found


def _without(steps: Sequence[Any], buffers: set[int]) -> Iterator[Any]:
    """The steps without their own stores to `buffers`. Those within loops and branches stay."""
    for step in steps:
        if not isinstance(step, Kernel) or step.writes.isdisjoint(buffers):
            yield step
        elif stores := tuple(store for store in step.stores if store.buffer not in buffers):
            yield prune(replace(step, stores=stores))


def _renamed(kernel: Kernel, names: Names) -> Kernel:
    return relocate(kernel, {old: (new, 0) for old, new in names.items()})


def _is_map(step: Any) -> bool:
    return isinstance(step, Kernel) and not (step.columns or step.loops)


def _in_place(steps: Steps, buffers: Sequence[Buffer]) -> Iterator[Any]:
    """The steps, in which each leapfrog writes over its older array, and then exchanges the two."""
    for step in steps:
        if isinstance(step, Flow):
            step = map_bodies(step, lambda body: _in_place(body, buffers))
        for older, copy in step.carries if isinstance(step, Repeat) else ():
            assert isinstance(step, Repeat)
            latest = _copies(step.steps, buffers).get(copy)
            if latest is not None and latest != older and latest in dict(step.carries):
                step = _leapfrog(step, older, latest) or step
        yield step


def _leapfrog(loop: Repeat, older: int, latest: int) -> Repeat | None:
    """The loop without its copy of `latest`, if `older` is read only where it would be written."""
    pairs = dict(loop.carries)
    copy, new = pairs.pop(older), pairs.pop(latest)
    steps = list(_without(loop.steps, {copy}))
    users = [kernel for kernel in leaves(steps) if kernel.buffers & {older, new}]
    if len(users) != 1 or (kernel := users[0]) not in steps or new not in kernel.writes:
        return None
    places = {access.at for access in kernel.accesses if access.buffer in (older, new)}
    if len(places) > 1 or not _is_map(kernel) or any(x.buffer == older for x in kernel.lookups):
        return None
    steps[steps.index(kernel)] = _renamed(kernel, {new: older})
    return Repeat(loop.counter, tuple(steps), (*pairs.items(), (older, latest)))


def _peeled(counter: Axis, steps: Steps, program: Program) -> Steps:
    """The steps, in which a loop of one map starts from its operands and ends in the outputs."""
    at = next(k for k, x in enumerate(steps) if isinstance(x, Repeat) and x.counter == counter)
    before, loop, after = steps[:at], steps[at], steps[at + 1 :]
    if len(loop.steps) != 1 or not _is_map(kernel := loop.steps[0]):
        return steps
    if counter.size <= 2 * PEELED + 1 or any(at.stride(counter) for at in kernel.positions):
        return steps
    sources = _copies(before, program.buffers)
    ends = {k: end for end, k in _copies(after, program.buffers).items() if end in program.outputs}
    carried = {buffer for pair in loop.carries for buffer in pair}
    sources, ends = ({k: v for k, v in found.items() if k in carried} for found in (sources, ends))
    if not (sources or ends):
        return steps
    return (
        *_without(before, set(sources)),
        *_two_steps(kernel, loop.carries, sources, {}),
        replace(loop, counter=counter._replace(size=counter.size - 2 * PEELED)),
        *_two_steps(kernel, loop.carries, {}, ends),
        *map_leaves(_without(after, set(ends.values())), lambda later: _renamed(later, ends)),
    )


def _two_steps(kernel: Kernel, carries: Carries, sources: Names, ends: Names) -> Iterator[Kernel]:
    """Two steps, which take some carries from their `sources`, and leave some in their `ends`."""
    for step in range(PEELED):
        reads, writes = {}, {}
        for old, new in carries:
            is_leapfrog = new not in kernel.writes
            held, between = ([old, new], []) if is_leapfrog else ([old], [new])
            arrays = [*(sources.get(k, k) for k in held), *between, *(ends.get(k, k) for k in held)]
            reads.update(zip(held, arrays[step:], strict=False))
            writes[old if is_leapfrog else new] = arrays[step + len(held)]
        yield prune(replace(_renamed(kernel, reads), stores=_renamed(kernel, writes).stores))
