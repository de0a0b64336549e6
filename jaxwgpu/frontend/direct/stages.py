"""Run a direct call as stages: trips to the GPU, and compiled stretches of XLA between them."""

import itertools
import operator
import weakref
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import jit
from jax.extend.core import ClosedJaxpr, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.array import (
    ArrayInfo,
    GpuArray,
    adopt,
    as_keys,
    host_device,
    host_values,
    key_data_or_self,
    on_host,
    type_of_words,
)
from jaxwgpu.frontend.callbacks import annotated
from jaxwgpu.frontend.direct.routing import Routed, Router, in_parts, returned_at_once
from jaxwgpu.frontend.flatten import Flat, run_in_xla
from jaxwgpu.frontend.lowering import callback_p
from jaxwgpu.frontend.offload.speeds import measure_for_submits
from jaxwgpu.frontend.options import permit_fallback
from jaxwgpu.frontend.regions.partition import Part, donations_by_part
from jaxwgpu.frontend.rules.common import Aval, is_key
from jaxwgpu.frontend.work import REGION, GpuWork
from jaxwgpu.ir.tensors import Input
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import aligned_copy, as_bytes

Run = Callable[[list[Any]], Sequence[Any]]

# The routes of one function share these, so that nothing is compiled twice.
_calls = weakref.WeakKeyDictionary[GpuWork, Call]()
_origin_of = operator.attrgetter("origin")
_copied = jit(lambda x: x)


class _Stage(NamedTuple):
    """Values go by the ids of their atoms."""

    run: Run
    operands: list[int]
    results: list[int]
    finished: list[int]
    """The values that nothing needs afterwards."""


class Stages:
    """A route, ready to run. It takes a function's arguments, and gives its results, as lists."""

    def __init__(self, name: str, router: Router, routed: Routed, flat: Flat) -> None:
        self._router, jaxpr = router, flat.jaxpr  # Other routes find it for as long as this lives.
        runs = itertools.groupby(jaxpr.eqns, lambda eqn: eqn.primitive is callback_p and eqn)
        parts = in_parts(jaxpr, [(list(eqns), bool(callback)) for callback, eqns in runs])
        self._constants = _constants(router, flat, parts)
        self._arguments = _ids(jaxpr.invars[len(flat.consts) :])
        self._results, self._donated = _ids(jaxpr.outvars), list(router.donated.values())

        returned, needed = {self._results[k] for k in returned_at_once(routed)}, set(self._results)
        self._stages: list[_Stage] = []
        donations = donations_by_part(flat, parts, router.donated)
        for (body, is_region), donated in reversed(list(zip(parts, donations, strict=True))):
            if is_region:
                (ends,) = body.jaxpr.eqns
                wanted = {k for k, var in enumerate(ends.outvars) if id(var) in returned}
                run = _on_gpu(name, ends.params["work"], wanted)
            else:
                ends, run = body.jaxpr, _in_xla(name, body, donated.values())
            operands = _ids(ends.invars)
            finished = list(set(operands) - needed) if self._stages else []
            self._stages.insert(0, _Stage(run, operands, _ids(ends.outvars), finished))
            needed.update(operands)

        taken = {id(atom) for part in parts if part.is_region for atom in part.body.jaxpr.invars}
        passing = taken.intersection(self._results)
        types = router.jaxpr.in_avals
        frozen = {k: x for k, x in enumerate(types) if self._arguments[k] in passing and x.size}
        self._frozen = list(frozen.items()) if router.can_keep(frozen.values()) else []
        """The arguments that a region reads, and that come back unchanged, as frozen weights do."""

        unclaimed = {value for stage in self._stages for value in stage.results}
        self._borrowed: list[tuple[int, bool]] = []
        """The results that are an argument, a constant or an earlier result, and so need an array
        of their own. True marks a donated argument that is returned unchanged."""
        for k, value in enumerate(self._results):
            if value not in unclaimed:
                is_donated = k in router.donated and self._arguments[router.donated[k]] == value
                self._borrowed.append((k, is_donated))
            unclaimed.discard(value)

    def __call__(self, arguments: list[Any]) -> list[Any]:
        if self._donated and len(set(map(id, arguments))) < len(arguments):
            _share_repeated(arguments)
        values = self._constants.copy()
        values.update(zip(self._arguments, arguments, strict=True))
        for k, aval in self._frozen:
            if type(key_data_or_self(x := arguments[k])) is not GpuArray:
                device = open_device(self._router.options.adapter)
                values[self._arguments[k]] = _to_keep(host_values(x, aval), aval, device)
        for run, operands, results, finished in self._stages:
            values.update(zip(results, run([values[k] for k in operands]), strict=True))
            for k in finished:
                del values[k]
        results = [values[k] for k in self._results]
        for k, is_donated in self._borrowed:
            results[k] = _alias_or_copy(results[k], is_donated=is_donated)
        for x in map(arguments.__getitem__, self._donated):
            if type(x) is GpuArray or isinstance(x, jax.Array):
                x.delete()
        return results


def _ids(atoms: Iterable[Any]) -> list[int]:
    return list(map(id, atoms))


def _alias_or_copy(x: Any, *, is_donated: bool) -> Any:
    """An array with the values of `x`, which outlives its donation."""
    if type(words := key_data_or_self(x)) is not GpuArray:
        return _copied(x)
    other = GpuArray(words._info, words._resident) if is_donated else words.__copy__()
    return other if words is x else as_keys(other)


def _share_repeated(arguments: Sequence[Any]) -> None:
    """Keep a call from overwriting an array that it was given twice."""
    seen = set()
    for x in map(key_data_or_self, arguments):
        if type(x) is GpuArray and id(x) in seen:
            x._resident.is_shared = True
        seen.add(id(x))


def _constants(router: Router, flat: Flat, parts: Sequence[Part]) -> dict[int, Any]:
    """The literals, and the arrays that the function closes over. Regions upload each only once."""
    callbacks = [part.body.jaxpr.eqns[0] for part in parts if part.is_region]
    on_gpu = {id(atom): atom for eqn in callbacks for atom in eqn.invars}
    closed_over = zip(flat.jaxpr.invars, flat.consts, strict=False)
    values = {id(var): _snapshot(router, x, var.aval) for var, x in closed_over}
    for atom in (*on_gpu.values(), *flat.jaxpr.outvars):
        if isinstance(atom, Literal):
            values[id(atom)] = adopt(as_bytes(host_values(atom.val, atom.aval)), atom.aval)
    kept, has_room = router.kept, router.can_keep(flat.consts)
    for k in values.keys() & on_gpu.keys():
        if type(key_data_or_self(x := values[k])) is GpuArray or not on_gpu[k].aval.size:
            continue
        if has_room and id(x) not in kept:
            kept[id(x)] = x, _to_keep(x, on_gpu[k].aval, open_device(router.options.adapter))
        values[k] = kept[id(x)][1] if has_room else x
    return values


def _snapshot(router: Router, x: Any, aval: Aval) -> Any:
    """A closed-over array as it first was. As under `jit`, later edits of NumPy's do not show."""
    if isinstance(x, jax.Array):
        return x
    if id(x) not in router.kept:
        router.kept[id(x)] = x, adopt(aligned_copy(as_bytes(host_values(x, aval))), aval)
    return router.kept[id(x)][1]


def _to_keep(x: Any, aval: Aval, device: Device) -> Any:
    """An array with the values that `x` has now, which the next call uploads for good."""
    host = as_bytes(host_values(x, aval))
    if not (resident := device.residents.find(host)):
        resident = device.residents.new(host.size)
        if not isinstance(x, jax.Array):
            host = aligned_copy(host)
        resident.receive(host)
    resident.is_shared |= resident.host is not host
    kept = GpuArray(ArrayInfo(type_of_words(aval), device, is_put=True), resident)
    return as_keys(kept) if is_key(aval) else kept


def _in_xla(name: str, body: ClosedJaxpr, donated: Iterable[int] = ()) -> Run:
    def function(*operands: Any) -> Sequence[Any]:
        return run_in_xla(body, operands)

    function.__name__ = name  # Callbacks within it are named after it.
    with jax.default_device(host_device()):
        jitted = jit(function, donate_argnums=tuple(donated))
        compiled = jitted.lower(*body.in_avals).compile()
    return lambda operands: compiled(*map(on_host, operands))


def _on_gpu(name: str, work: GpuWork, returned: Container[int]) -> Run:
    title = f"a region of {name}" if work.name == REGION else work.name
    try:
        return _Trip(title, work, returned)
    except UnsupportedError as cause:
        permit_fallback(cause, work.options)
        return _in_xla(name, work.original)


def _compile(title: str, work: GpuWork) -> Call | None:
    if work not in _calls and (planner := work.planner(title)):
        measure_for_submits(planner)
        _calls[work] = Call(planner, {})
    return _calls.get(work)


class _Trip:
    """One trip to the GPU. The results at the positions in `returned` come to the host as well."""

    def __init__(self, title: str, work: GpuWork, returned: Container[int]) -> None:
        self._title, self._call, self._types = title, _compile(title, work), work.body.in_avals
        self._device = device = open_device(work.options.adapter)
        kinds = [ArrayInfo(aval, device, is_put=False) for aval in work.body.out_avals]
        self._kinds = [kinds[k] for k in work.computed]
        self._returned = [n for n, k in enumerate(work.computed) if k in returned]
        self._donated = list((work.donated or {}).values())
        self._keys_taken, self._keys_given = (
            [k for k, aval in enumerate(avals) if is_key(aval)]
            for avals in (work.original.in_avals, work.original.out_avals)
        )
        self._unchanged = [
            (k, kinds[k], result.position if isinstance(result, Input) else None)
            for k, result in enumerate(work.translation[1])
            if k not in work.computed
        ]
        """The results that are only an operand in another shape, or else are empty."""

    def __call__(self, operands: list[Any]) -> list[Any]:
        for k in self._keys_taken:
            operands[k] = key_data_or_self(operands[k])
        # These come first, since a donated operand that they share must not be overwritten.
        unchanged = [(k, self._reshaped(operands, kind, x)) for k, kind, x in self._unchanged]
        results = self._computed(self._call, operands) if self._call else []
        for k, result in unchanged:
            results.insert(k, result)
        for k in self._keys_given:
            results[k] = as_keys(results[k])
        return results

    def _computed(self, call: Call, operands: Sequence[Any]) -> list[Any]:
        device, held, hosts = self._device, {}, {}
        for k in call.inputs:
            if type(x := operands[k]) is GpuArray and x._info.device is device:
                held[k] = x._resident
            else:
                hosts[k] = host_values(x, self._types[k])
        donated = {k for k in self._donated if k in held and not held[k].is_shared}
        with annotated(self._title):
            residents = call.start(hosts, held, donated, self._returned)
        results = list(map(GpuArray, self._kinds, residents))
        if all(map(_origin_of, residents)):
            return results
        return [x if x._resident.origin else on_host(x) for x in results]  # Some had no room.

    def _reshaped(self, operands: Sequence[Any], kind: ArrayInfo, position: int | None) -> Any:
        if position is None or not kind.aval.size:
            return adopt(np.zeros(0, np.uint8), kind.aval)
        if type(x := operands[position]) is GpuArray:
            return x.described_by(x._info._replace(aval=kind.aval))
        return adopt(as_bytes(host_values(x, self._types[position])).copy(), kind.aval)
