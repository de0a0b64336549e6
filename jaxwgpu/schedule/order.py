"""Order a plan's steps so that stored arrays die sooner. That changes no bit of a result."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from jaxwgpu.ir.flow import touched, written
from jaxwgpu.ir.plan import Plan
from jaxwgpu.schedule.scratch import reuse_scratch

# The first order keeps a kernel near its users, and so in the cache. Another must save this share.
WORTH_REORDERING = 1 / 32


def in_least_memory(plan: Plan) -> Plan:
    """The plan with its scratch shared, and its steps reordered if that lets it share more."""
    plan, steps = reuse_scratch(plan), tuple(plan.steps[n] for n in _freeing_first(plan))
    if all(a is b for a, b in zip(steps, plan.steps, strict=True)):
        return plan
    reordered = reuse_scratch(replace(plan, steps=steps))
    return reordered if reordered.nbytes < (1 - WORTH_REORDERING) * plan.nbytes else plan


def _freeing_first(plan: Plan) -> Iterator[int]:
    """The steps' positions. One that frees more than it takes goes as soon as it can."""
    uses, lasting = list(map(touched, plan.steps)), {*plan.inputs, *plan.outputs}
    waits_for = _dependencies(uses, list(map(written, plan.steps)))
    followers, users = defaultdict[int, list[int]](list), defaultdict[int, set[int]](set)
    for n, earlier in enumerate(waits_for):
        for other in earlier:
            followers[other].append(n)
        for k in uses[n] - lasting:
            users[k].add(n)
    born, done = set[int](), set[int]()

    def priority(n: int) -> tuple[bool, int]:
        scratch = uses[n] - lasting
        taken = sum(plan.buffers[k].nbytes for k in scratch - born)
        freed = sum(plan.buffers[k].nbytes for k in scratch if len(users[k]) == 1)
        return taken >= freed, n

    ready = sorted(priority(n) for n, earlier in enumerate(waits_for) if not earlier)
    while ready:
        if (n := heapq.heappop(ready)[1]) in done:  # It was pushed again when its priority rose.
            continue
        yield n
        done.add(n)
        born |= uses[n]
        for k in uses[n] - lasting:
            users[k].remove(n)
        for other in followers[n]:
            waits_for[other].remove(n)
        last_users = [other for k in uses[n] if len(users[k]) == 1 for other in users[k]]
        for other in {*followers[n], *last_users}:
            if not waits_for[other]:
                heapq.heappush(ready, priority(other))


def _dependencies(uses: Sequence[Set[int]], writes: Sequence[Set[int]]) -> list[set[int]]:
    """For each step, the earlier ones that write what it uses, or that use what it writes."""
    writer: dict[int, int] = {}
    readers, found = defaultdict[int, list[int]](list), []
    for n, used in enumerate(uses):
        earlier = {writer[k] for k in used if k in writer}
        found.append(earlier.union(*(readers.pop(k, ()) for k in writes[n])))
        writer.update(dict.fromkeys(writes[n], n))
        for k in used - writes[n]:
            readers[k].append(n)
    return found
