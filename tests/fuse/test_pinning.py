"""A driver may round one recipe differently in two kernels. What is compared must not notice."""

import jax
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend.regions import rounding
from jaxwgpu.ir import interpret
from jaxwgpu.ir.nodes import Apply
from jaxwgpu.ir.text import kernel_text
from tests.support import noise


@pytest.fixture
def fickle_driver(monkeypatch):
    """Kernels that find minima fuse each product into its sum, unless a fence is between."""
    run, compute = interpret._run, interpret._compute

    def run_fusing(kernel, buffers, **how):
        def fused(node, values):
            products = [kernel.nodes[arg] for arg in getattr(node, "args", ())]
            if node not in kernel.nodes or getattr(node, "op", "") != "add" or node.dtype != "f4":
                return compute(node, values)
            terms = [
                np.multiply(*(values[arg] for arg in own.args), dtype="f8")
                if isinstance(own, Apply) and own.op == "mul"
                else values[arg]
                for own, arg in zip(products, node.args, strict=True)
            ]
            return np.add(*terms).astype("f4")

        fuses = "reduce min" in kernel_text(kernel)
        monkeypatch.setattr(interpret, "_compute", fused if fuses else compute)
        run(kernel, buffers, **how)

    monkeypatch.setattr(interpret, "_run", run_fusing)


def minima_found_again():
    def count(x, y):
        distances = ((x[:, None] - y) ** 2).sum(-1)
        return (distances == distances.min(1, keepdims=True)).sum(0)

    return int(jax.block_until_ready(jw.fuse(count)(noise((200, 3)), noise((90, 3), seed=1))).sum())


def test_pinning_finds_every_minimum_again(ran, fickle_driver, monkeypatch):
    assert minima_found_again() == 200
    monkeypatch.setattr(rounding, "pin", lambda results, _: results)
    assert minima_found_again() < 200
