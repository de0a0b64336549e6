"""Planning does each thing once, and nothing that no call will use."""

import dataclasses

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import planner
from jaxwgpu.schedule import merge, paging
from tests.support import DESKTOP, assert_same_trees, device, noise, pretend, watch_plans

pytestmark = pytest.mark.once


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def count_calls(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or function(*args))
    return calls


def recurrence(steps):
    def loss(w, h):
        for _ in range(steps):
            h = jnp.tanh(h @ w)
        return h.sum()

    return loss


@pytest.mark.parametrize("use", [lambda f: f.lower, jw.explain])
def test_a_region_is_planned_once(monkeypatch, use):
    def function(x, key):
        return jnp.exp(x[:, None] - jax.random.normal(key, x.shape)).sum(1)

    pretend(monkeypatch, DESKTOP)
    formed = count_calls(monkeypatch, planner, "form_kernels")
    use(jw.fuse(function))(array(20_000), jax.random.key(0))
    assert len(formed) == 1


def test_no_stream_is_planned_for_a_call_that_will_run_whole(monkeypatch):
    target = dataclasses.replace(device().target, binding_bytes=2**31)
    monkeypatch.setattr(device(), "target", target)
    monkeypatch.setattr(device(), "room_beside", lambda _: 2**40)
    chunked = count_calls(monkeypatch, paging, "chunk")
    found = jw.explain(jax.grad(jw.fuse(recurrence(6))))(array(512, 512), array(2**17, 512))
    assert found.device_bytes > 2**30
    assert not chunked


def test_a_route_that_cannot_win_is_not_planned(monkeypatch):
    pretend(monkeypatch, DESKTOP)
    formed = count_calls(monkeypatch, planner, "form_kernels")
    jw.fuse(recurrence(200)).lower(array(64, 64), array(32, 64))
    assert not formed


def test_a_plan_is_compiled_once_whichever_operands_are_put(monkeypatch):
    plans, function, w, h = (
        watch_plans(monkeypatch),
        jw.fuse(recurrence(1)),
        noise((9, 9)),
        noise(9),
    )
    for operands in [(w, h), (jw.put(w), h), (w, jw.put(h))]:
        assert_same_trees(function(*operands), recurrence(1)(w, h))
    assert len(plans) == 1


def test_merging_tries_a_few_pairs_for_each_kernel(monkeypatch, ran):
    tried = count_calls(monkeypatch, merge, "_unions")
    counts = []
    for steps in (40, 160):
        jw.fuse(jax.grad(recurrence(steps))).lower(array(64, 64), array(32, 64))
        counts.append(len(tried) - sum(counts))
    assert counts[1] < 5 * counts[0]


def test_lowering_compiles_no_xla_program(monkeypatch, ran):
    def rows(x):
        return jax.lax.fori_loop(0, 90, lambda i, x: x.at[i].set(x[i] / x[i].sum()), x)

    compiled = count_calls(monkeypatch, jax.stages.Lowered, "compile")
    jw.fuse(rows).lower(array(90, 8))
    assert not compiled


def test_stored_arrays_share_memory_whatever_their_dtypes(monkeypatch):
    def function(x):
        for dtype in ("i4", "f4", "u4", "f2", "i2"):
            x = jnp.abs(x.astype(dtype)).cumsum(0).T % 7
        return x.sum()

    plans, x = watch_plans(monkeypatch), jnp.round(3 * noise((60, 60)))
    assert_same_trees(jw.fuse(function)(x), jax.jit(function)(x))
    (plan,) = plans
    assert any(plan.buffers[k].dtype != plan.buffers[home].dtype for k, home in plan.homes.items())
    assert plan.nbytes < 3.5 * x.nbytes


def test_a_graphs_messages_are_never_stored():
    nodes, edges, width = 1000, 100_000, 32

    def loss(weights, x, senders, receivers):
        for w in weights:
            x = jnp.tanh(jax.ops.segment_sum(x[senders], receivers, nodes) @ w)
        return x.sum()

    links = jax.ShapeDtypeStruct((edges,), "i4")
    found = jw.explain(jax.grad(loss))([array(width, width)] * 5, array(nodes, width), links, links)
    assert found.device_bytes < 4 * edges * width
