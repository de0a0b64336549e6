"""Convolutions of whole numbers, so that one term lost among thousands shows."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import lax

import jaxwgpu as jw
from jaxwgpu.tools.selftest.compare import Comparison
from jaxwgpu.tools.selftest.reductions import whole_numbers


def _layer(x: Any, w: Any, stride: int = 1) -> Any:
    layout, groups = ("NHWC", "HWIO", "NHWC"), x.shape[-1] // w.shape[2]
    padding = [(1, 1)] * 2
    return lax.conv_general_dilated(x, w, (stride, stride), padding, None, None, layout, groups)


def _patches(x: np.ndarray, stride: int = 1) -> np.ndarray:
    """Each pixel's 3 by 3 neighbours, along two more axes."""
    padded = np.pad(x.astype(np.float64), [(0, 0), (1, 1), (1, 1), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]


def _layer64(x: np.ndarray, w: np.ndarray, stride: int = 1) -> np.ndarray:
    return np.tensordot(_patches(x, stride), w, ((4, 5, 3), (0, 1, 2)))


def strided_layer() -> Iterator[Comparison]:
    @jw.fuse
    def with_gradients(x: Any, w: Any, cotangent: Any) -> Any:
        value, pull_back = jax.vjp(lambda x, w: _layer(x, w, 2), x, w)
        return value, *pull_back(cotangent)

    x, w, cotangent = map(whole_numbers, [(3, 11, 9, 7), (3, 3, 7, 18), (3, 6, 5, 18)])
    spread = np.zeros((3, 11, 9, 18))
    spread[:, ::2, ::2] = cotangent
    expected = (
        _layer64(x, w, 2),
        _layer64(spread, w[::-1, ::-1].mT),
        np.einsum("nyxcij,nyxf->ijcf", _patches(x, 2), cotangent),
    )
    labels = "a layer", "its input's gradient", "its filter's gradient"
    yield from map(Comparison, labels, with_gradients(x, w, cotangent), expected)


def large_layer() -> Iterator[Comparison]:
    x, w = whole_numbers((7, 30, 29, 40)), whole_numbers((3, 3, 40, 48))
    yield Comparison("a large layer", jw.fuse(_layer)(x, w), _layer64(x, w))


def few_channels() -> Iterator[Comparison]:
    x, w = whole_numbers((2, 21, 9, 12)), whole_numbers((3, 3, 1, 12))
    expected = np.einsum("nyxcij,ijc->nyxc", _patches(x), w[:, :, 0])
    yield Comparison("a depthwise layer", jw.fuse(_layer)(x, w), expected)
    x, w = whole_numbers((3001,)), whole_numbers((70,))
    yield Comparison("a long filter", jw.fuse(jax.numpy.convolve)(x, w), np.convolve(x, w))
