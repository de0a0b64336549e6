"""`conv_general_dilated` in regions, with float64's values.

Set RANDOM_CONVOLUTIONS for a longer run.
"""

import dataclasses
import math
import os

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir.nodes import extent
from jaxwgpu.wgsl import emit
from tests.fuse.checks import check
from tests.fuse.convolutions import exactly, random_convolution, with_gradients
from tests.support import (
    INF,
    NAN,
    NUMBERS,
    PORTABLE,
    assert_same_trees,
    counted,
    device,
    emit_plan,
    noise,
    plans_of,
)
from tests.typical_calls import array

CONVOLUTIONS = int(os.environ.get("RANDOM_CONVOLUTIONS", "16"))
CHANNELS_LAST = ("NHWC", "HWIO", "NHWC")


def layer(x, w, strides=(1, 1), padding="SAME", **how):
    return lax.conv_general_dilated(x, w, strides, padding, dimension_numbers=CHANNELS_LAST, **how)


def transposed(x, w):
    return lax.conv_transpose(x, w, (2, 2), "SAME")


def depthwise(x, w):
    return layer(x, w, feature_group_count=x.shape[-1])


def agrees(function, *operands, tolerance=1e-5):
    """Check it and its gradients against float64, and return the profile."""
    both = with_gradients(function)
    actual, profile = counted(jw.fuse(both), *operands)
    assert_same_trees(actual, exactly(both, *operands), tolerance)
    assert profile.callbacks == 1
    return profile


def random_one_agrees(seed):
    function, operands = random_convolution(seed)
    both = with_gradients(function)
    assert_same_trees(jw.fuse(both)(*operands), exactly(both, *operands), 1e-4)


@pytest.mark.once
@pytest.mark.parametrize("seed", range(CONVOLUTIONS))
def test_random_convolutions_on_the_interpreter(ran, seed):
    random_one_agrees(seed)


@pytest.mark.parametrize("seed", range(1000, 1000 + CONVOLUTIONS // 2))
def test_random_convolutions_on_the_device(seed):
    random_one_agrees(seed)


@pytest.mark.parametrize("seed", range(2000, 2000 + CONVOLUTIONS // 4))
def test_shaders_that_are_compiled_for_one_shape(monkeypatch, seed):
    monkeypatch.setattr(emit, "OWN_SOURCE_INSTRUCTIONS", 0)
    monkeypatch.setattr(emit, "_is_busy_with_positions", lambda *_: True)
    target = dataclasses.replace(device().target, compiles_slowly=False)
    monkeypatch.setattr(device(), "target", target)
    random_one_agrees(seed)


@pytest.mark.parametrize("channels", [5, 6, 7])
def test_a_transposed_layer_from_channels_that_fill_no_vector(channels):
    agrees(transposed, noise((2, 7, 6, channels)), noise((3, 3, channels, 9)) / 5)


def test_more_images_than_a_side_of_the_grid():
    x, w = noise((65_539, 3, 3, 1)), noise((3, 3, 1, 2), seed=1) / 3
    agrees(lambda x, w: layer(x, w, padding="VALID"), x, w)


SLIDING = {
    "depthwise": (depthwise, (2, 13, 11, 12), (3, 3, 1, 12)),
    "three channels": (lambda x, w: layer(x, w, (2, 2)), (1, 19, 20, 3), (7, 7, 3, 2)),
    "31 x 31": (lambda x, w: jax.scipy.signal.convolve2d(x, w, "same"), (37, 40), (31, 31)),
    "a long filter": (jnp.convolve, (1500,), (301,)),
    "a volume": (lambda x, w: jax.scipy.signal.correlate(x, w, "valid"), (7, 8, 9), (2, 3, 4)),
}


@pytest.mark.parametrize("name", SLIDING)
def test_few_channels(name):
    function, x, w = SLIDING[name]
    agrees(function, noise(x), noise(w, seed=1) / np.float32(math.prod(w) ** 0.5), tolerance=3e-5)


@pytest.mark.parametrize("bad", [NAN, INF])
@pytest.mark.parametrize(
    ("function", "w"),
    [(layer, (3, 3, 6, 20)), (depthwise, (3, 3, 1, 6)), (transposed, (3, 3, 6, 2))],
)
def test_a_pixel_that_is_not_finite_reaches_only_its_own_windows(function, w, bad):
    x, w = noise((2, 9, 10, 6)), 1 + abs(noise(w))
    marks = np.zeros_like(x)
    marks[0, 0, 9, 1] = marks[1, 4, 4, 5] = 1
    expected = np.where(exactly(function, marks, w), np.float32(bad), exactly(function, x, w))
    assert_same_trees(jw.fuse(function)(np.where(marks, np.float32(bad), x), w), expected)


@pytest.mark.once
@pytest.mark.parametrize("dtype", [x for x in NUMBERS if x.kind != "b"], ids=str)
def test_every_dtype(ran, monkeypatch, dtype):
    monkeypatch.setattr(device(), "require_dtypes", lambda _: None)
    with jax.enable_x64(dtype.itemsize == 8 and dtype.kind != "c"):
        x, w = (noise(shape, "int8").astype(dtype) for shape in [(1, 4, 5, 2), (2, 2, 2, 3)])
        expected = exactly(layer, x.real, w.real) if dtype.kind not in "iu" else layer(x, w)
        assert_same_trees(jw.fuse(layer)(x, w), jnp.asarray(expected).astype(dtype), 0)
    assert ran


@pytest.mark.once
def test_a_preferred_type(ran):
    x, w = noise((1, 4, 5, 9), "int8") * 14, noise((2, 2, 9, 3), "int8") * 14
    check(lambda x, w: layer(x, w, preferred_element_type="int32"), x, w)


def squares(x, w):
    return (jnp.tanh(layer(x, w, (2, 1))) ** 2).sum()


TRANSFORMED = {
    "vmap of images": lambda x, w: jax.vmap(layer, (0, None))(jnp.stack([x, -x * x]), w),
    "vmap of both": lambda x, w: jax.vmap(layer)(jnp.stack([x, x * x]), jnp.stack([w, 1 - w])),
    "a gradient for each image": lambda x, w: jax.vmap(jax.grad(squares, 1), (0, None))(
        x[:, None], w
    ),
    "a gradient's gradient": jax.grad(lambda x, w: (jax.grad(squares)(x, w) ** 2).sum(), (0, 1)),
    "in a loop": lambda x, w: lax.fori_loop(0, 3, lambda _, x: jnp.tanh(layer(x, w)), x),
}


@pytest.mark.once
@pytest.mark.parametrize("name", TRANSFORMED)
def test_transformations(ran, name):
    check(TRANSFORMED[name], noise((2, 5, 4, 3)), noise((3, 2, 3, 3), seed=1) / 4)
    assert len(ran) == 1


@pytest.mark.once
def test_a_gradient_outside_fuse(ran):
    x, w = noise((2, 5, 4, 3)), noise((3, 2, 3, 3), seed=1) / 4
    assert_same_trees(jax.grad(jw.fuse(squares), (0, 1))(x, w), jax.grad(squares, (0, 1))(x, w))
    assert ran


def test_images_larger_than_the_memory_are_streamed():
    x, w = noise((40, 32, 32, 8)), noise((3, 3, 8, 4), seed=1) / 8
    with jw.options(memory_limit="1MiB"):
        agrees(layer, x, w)


class Block(nn.Module):
    @nn.compact
    def __call__(self, x):
        y = nn.relu(nn.BatchNorm(use_running_average=False)(nn.Conv(4, (3, 3))(x)))
        y = nn.GroupNorm(2)(nn.max_pool(y, (3, 3), (2, 2), "SAME"))
        y = jax.image.resize(nn.avg_pool(y, (2, 2), (2, 2)), (2, 3, 3, 4), "bilinear")
        y = nn.ConvTranspose(4, (3, 3), (2, 2))(y)
        return jnp.sin(jax.image.resize(y, (*x.shape[:3], 4), "nearest") + x[..., :1]).mean()


@pytest.mark.once
def test_pooling_normalisation_and_resizing_stay_in_the_region(ran):
    x = noise((2, 8, 8, 3))
    shapes = jax.eval_shape(Block().init, jax.random.key(0), x)
    variables = jax.tree.map(lambda leaf: noise(leaf.shape), shapes)
    step = jax.value_and_grad(lambda *args: Block().apply(*args, mutable=True)[0])
    check(step, variables, x)
    assert len(ran) == 1 and "In XLA" not in str(jw.explain(step)(variables, x))


def terms(plan):
    kernels = [kernel for kernel in plan.kernels if kernel.columns]
    return sum(extent(kernel.rows) * extent(kernel.columns) for kernel in kernels)


@pytest.mark.once
def test_layers_store_no_patches_and_are_computed_once(monkeypatch):
    def network(x, w, v):
        return layer(jax.nn.relu(layer(x, w) + 1), v)

    shapes = array(64, 64, 64, 32), array(3, 3, 32, 64), array(3, 3, 64, 64)
    (plan,) = plans_of(monkeypatch, jw.fuse(network), *shapes)
    assert max(buffer.size for buffer in plan.buffers) == 64**4
    assert len(plan.kernels) == 2 and terms(plan) == 64**4 * 9 * (32 + 64)


@pytest.mark.once
def test_the_gradient_of_a_strided_layer_multiplies_no_zeros(monkeypatch):
    def gradient(w, cotangent):
        x = array(32, 64, 64, 64)
        return jax.linear_transpose(lambda x: layer(x, w, (2, 2)), x)(cotangent)

    (plan,) = plans_of(monkeypatch, jw.fuse(gradient), array(3, 3, 64, 64), array(32, 32, 32, 64))
    assert terms(plan) == 32**3 * 64 * 64 * 9


@pytest.mark.once
def test_only_a_large_layer_is_compiled_for_its_shape(monkeypatch):
    def source(images, side):
        shapes = array(images, side, side, 64), array(3, 3, 64, 64)
        (plan,) = plans_of(monkeypatch, jw.fuse(layer), *shapes)
        return emit_plan(plan, PORTABLE)[0].source

    assert source(64, 56) != source(64, 57)
    assert source(1, 12) == source(1, 13)
