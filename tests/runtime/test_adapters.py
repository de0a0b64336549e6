"""Only the chosen adapter is opened, and only its handle is kept where that holds a device."""

import shutil
import sys
import weakref
from pathlib import Path

import pytest
import wgpu

import jaxwgpu as jw
from jaxwgpu.runtime import adapters
from tests.support import python


class Card:
    def __init__(self, name):
        self.info = dict(
            device=name, adapter_type="DiscreteGPU", backend_type="D3D12", description=""
        )


@pytest.fixture
def machine(monkeypatch):
    """The names of its Direct3D cards, and the handles that are alive."""
    names, alive = ["one", "two"], weakref.WeakSet()

    def enumerate_adapters():
        cards = list(map(Card, names))
        alive.update(cards)
        return cards

    monkeypatch.setattr(adapters, "_found", None)
    adapters.native.choose_fxc()  # Loading wgpu's library replaces `wgpu.gpu`.
    monkeypatch.setattr(wgpu.gpu, "enumerate_adapters_sync", enumerate_adapters)
    return names, alive


def test_direct3d_keeps_only_the_chosen_card_open(machine):
    names, alive = machine
    assert [adapter.name for adapter in jw.adapters()] == names and not alive
    handle = adapters.choose_adapter("two")._handle
    assert handle.info["device"] == "two" and set(alive) == {handle}
    assert adapters.choose_adapter(1)._handle is handle


def test_a_card_that_has_gone_is_not_mistaken_for_another(machine):
    names, _ = machine
    first = jw.adapters()[0]
    names.remove("one")
    with pytest.raises(jw.Error, match="have changed since one"):
        _ = first._handle


@pytest.mark.once
def test_the_tools_open_only_the_chosen_adapter():
    if sum(not adapters._lacks_compute(own.api, own.driver) for own in jw.adapters()) < 2:
        pytest.skip("needs two adapters that have compute shaders")
    script = """
        import jaxwgpu as jw, numpy as np
        from jaxwgpu.runtime import device
        from jaxwgpu.tools import cli, doctor

        every = doctor.checks_for
        doctor.checks_for = lambda features: {"put": every(features)["large transfers and put"]}
        assert cli.main(["doctor", "--adapter=1"]) == 0
        assert cli.main("bench --adapter=1 --size=4KiB --peers --only describe".split()) == 0
        with jw.options(adapter=1):
            str(jw.explain(jw.var)(jw.put(np.ones(8))))
        assert [adapter.index for adapter in device._devices] == [1]
    """
    result = python("-c", script, JAXWGPU_ADAPTER="")
    assert result.returncode == 0, result.stderr


@pytest.mark.skipif(sys.platform != "win32", reason="only Direct3D looks for that library")
def test_a_stray_dxcompiler_is_not_taken(tmp_path):
    """It is some other library under that name."""
    shutil.copy(Path(sys.base_prefix, "python3.dll"), tmp_path / "dxcompiler.dll")
    script = f"""
        import os
        os.environ["PATH"] = {str(tmp_path)!r} + os.pathsep + os.environ["PATH"]
        import jaxwgpu as jw, numpy as np
        assert jw.sum(np.ones(3)) == 3
    """
    result = python("-c", script, JAXWGPU_ADAPTER="D3D12")
    assert result.returncode == 0, result.stderr
