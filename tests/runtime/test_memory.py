"""What is taken of the host's memory, on machines made up for the purpose."""

import copy
import gc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import device as devices
from jaxwgpu.runtime.residents import Residents
from jaxwgpu.tools.bench import command
from jaxwgpu.tools.bench.reductions import streamed_case
from jaxwgpu.tools.bench.trials import FirstCall
from tests.support import device

MIB, GIB = 2**20, 2**30
PAGED = [
    ("win32", "discrete", "D3D12"),
    ("win32", "discrete", "Vulkan"),
    ("darwin", "integrated", "Metal"),
    ("linux", "integrated", "Vulkan"),
    ("linux", "discrete", "OpenGL"),
]
OWN = ("linux", "discrete", "Vulkan")


def host_with(monkeypatch, total, available):
    memory = SimpleNamespace(total=total, available=available)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)


def posing_as(monkeypatch, platform, kind, api):
    """The device under another name, where every trial allocation succeeds."""
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=platform))
    posing = copy.copy(device())
    vars(posing).pop("can_spare", None)  # Another test's patch leaves it bound to the real one.
    posing.adapter, posing.residents = (
        replace(posing.adapter, kind=kind, api=api),
        Residents(2 * GIB),
    )
    posing.target = replace(posing.target, binding_bytes=2 * GIB)
    posing._can_allocate = lambda *_: True
    return posing


@pytest.mark.parametrize("machine", [*PAGED, OWN])
def test_a_trial_allocation_is_believed_only_where_it_can_fail(monkeypatch, machine):
    host_with(monkeypatch, 20 * GIB, 4 * GIB)
    posing = posing_as(monkeypatch, *machine)
    assert posing.can_spare(3 * GIB) == posing.has_room(2 * GIB) == (machine == OWN)
    assert posing.has_room(GIB) and not posing.has_room(4 * GIB)


@pytest.mark.parametrize("machine", [x for x in PAGED if x[1] == "integrated"])
@pytest.mark.parametrize(("available", "most"), [(30, 12), (8, 5), (1, 0)])
def test_shared_memory_is_used_up_to_half_and_never_swapped(monkeypatch, machine, available, most):
    host_with(monkeypatch, 32 * GIB, available * GIB)
    posing = posing_as(monkeypatch, *machine)
    assert posing.can_spare(most * GIB) and not posing.can_spare((most + 1) * GIB)


@pytest.mark.parametrize(
    ("machine", "available", "expected"),
    [(OWN, 60, GIB), (OWN, 8, GIB // 2), (PAGED[0], 60, 128 * MIB), (PAGED[2], 5, 64 * MIB)],
)
def test_the_benchmark_fits_the_machine(monkeypatch, machine, available, expected):
    host_with(monkeypatch, 64 * GIB, available * GIB)
    assert command._size(posing_as(monkeypatch, *machine), None).nbytes == expected


def test_the_benchmark_skips_what_is_not_available(monkeypatch):
    host_with(monkeypatch, 64 * GIB, 4 * GIB)
    (figures,) = FirstCall("jaxwgpu", streamed_case(64 * MIB, 20)).figures()
    assert "needs 2.25 GiB" in figures["skipped"]


def test_a_put_that_would_fill_the_host_is_refused(monkeypatch):
    host_with(monkeypatch, 20 * GIB, GIB + MIB // 2)
    with pytest.raises(jw.Error, match="host has no room for 1 MiB"):
        jw.put(np.ones(MIB, np.uint8))
    assert jw.sum(jw.put(np.ones(3))) == 3


def test_puts_in_a_row_are_refused_though_swapping_keeps_memory_available(monkeypatch):
    monkeypatch.setattr(device(), "residents", Residents(2 * GIB))
    host_with(monkeypatch, 8 * MIB, 8 * MIB)
    kept, x = [], np.ones(MIB, np.uint8)
    with pytest.raises(jw.Error, match="already hold"):
        for _ in range(8):
            kept.append(jw.put(x))
    assert len(kept) == (6 if device().has_own_memory else 3)
    kept.clear()
    gc.collect()
    assert jw.max(jw.put(x)) == 1
