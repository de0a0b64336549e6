"""What is taken of a card's memory and of the host's, mostly on machines that are made up."""

import copy
import gc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.runtime import budgets, memory
from jaxwgpu.runtime.budgets import Budget
from jaxwgpu.runtime.residents import Residents
from jaxwgpu.tools.bench import command
from jaxwgpu.tools.bench.reductions import streamed_case
from jaxwgpu.tools.bench.trials import FirstCall
from tests.support import device

MIB, GIB = 2**20, 2**30
CARD, MAC, OLD_CARD = ("discrete", "D3D12"), ("integrated", "Metal"), ("discrete", "OpenGL")


def host_with(monkeypatch, total, available):
    found = SimpleNamespace(total=total, available=available)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: found)


def posing_as(monkeypatch, kind, api, budget=Budget(80 * GIB, 0)):  # noqa: B008
    """The device under another name, with nothing on it."""
    has_budget = api != "OpenGL"
    monkeypatch.setattr(memory, "budget_query", lambda _: (lambda: budget) if has_budget else None)
    monkeypatch.setattr(memory, "buffer_bytes", lambda: budget.used)
    posing = copy.copy(device())
    vars(posing).pop("room_beside", None)  # Another test's patch leaves it bound to the real one.
    posing.adapter, posing._connection = replace(posing.adapter, kind=kind, api=api), None
    posing.residents, posing.memory = Residents(2 * GIB), memory.Memory(posing.adapter)
    posing.target = replace(posing.target, binding_bytes=2 * GIB)
    return posing


@pytest.mark.parametrize("api", ["Vulkan", "D3D12"])
def test_the_system_tells_the_budget(api):
    """Windows has both APIs. A software adapter's budget is a part of the host's memory."""
    if not (adapter := next((x for x in jw.adapters() if x.api == api), None)):
        pytest.skip(f"needs an adapter on {api}")
    allowed, used = budgets.budget_query(adapter)()
    assert 0 <= used < allowed and GIB < allowed < 2**40
    assert budgets.budget_query(replace(adapter, name="another")) is None
    card = memory.Memory(adapter)
    card._is_shared = False
    assert card.is_own and 0 < card.free() < card.total()
    card.claim(GIB // 2)
    with pytest.raises(OutOfMemoryError):
        card.claim(2 * allowed)


@pytest.mark.parametrize("api", ["Vulkan", "D3D12"])
@pytest.mark.parametrize(("allowed", "used", "room"), [(2048, 256, 1536), (20480, 1024, 18432)])
def test_a_card_gives_its_budget_but_for_a_reserve(monkeypatch, api, allowed, used, room):
    host_with(monkeypatch, 64 * GIB, 60 * GIB)
    card = posing_as(monkeypatch, "discrete", api, Budget(allowed * MIB, used * MIB))
    assert card.room_beside(0) == room * MIB == card.room_beside(GIB) + GIB
    assert card.has_room(room * MIB) and not card.has_room(room * MIB + 1)
    card.memory.claim(room * MIB)
    with pytest.raises(OutOfMemoryError):
        card.memory.claim(room * MIB + 1)


def test_a_little_is_granted_whatever_the_budget(monkeypatch):
    card = posing_as(monkeypatch, *CARD, Budget(64 * MIB, 0))
    for _ in range(3):
        card.memory.claim(100 * MIB)
    assert card.room_beside(0) == memory.LEAST_BYTES


@pytest.mark.parametrize("machine", [MAC, ("integrated", "Vulkan"), ("other", "Metal")])
@pytest.mark.parametrize(("available", "room"), [(38, 20), (8, 6), (1, 1 / 8)])
def test_shared_memory_is_used_up_to_half_and_never_swapped(monkeypatch, machine, available, room):
    host_with(monkeypatch, 40 * GIB, available * GIB)
    assert posing_as(monkeypatch, *machine).room_beside(0) == room * GIB


@pytest.mark.parametrize("machine", [CARD, MAC, OLD_CARD])
def test_a_put_takes_a_second_copy_of_the_host_unless_a_budget_holds_it(monkeypatch, machine):
    host_with(monkeypatch, 20 * GIB, 4 * GIB)
    posing = posing_as(monkeypatch, *machine)
    assert posing.has_room(2 * GIB) == (machine == CARD)
    assert posing.has_room(GIB) and not posing.has_room(4 * GIB)


@pytest.mark.parametrize(
    ("machine", "available", "expected"),
    [(CARD, 60, GIB), (CARD, 8, GIB // 2), (OLD_CARD, 60, 128 * MIB), (MAC, 5, 64 * MIB)],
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
    assert len(kept) == (6 if device().memory.is_own else 3)
    kept.clear()
    gc.collect()
    assert jw.max(jw.put(x)) == 1
