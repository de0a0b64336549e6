"""Tensor programs that between them reach every rewrite, each with its answer in NumPy."""

import numpy as np

from jaxwgpu.ir import reducers
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.tensors import Iota, apply


def _single(reducer):
    return lambda x, dims: reducer(x, dims=dims)[0]


SUM, MAX, MIN = map(_single, [reducers.SUM, reducers.MAX, reducers.MIN])


def siblings(x, dims):
    return [SUM(x, dims), MAX(x, dims), *reducers.SQUARED_DEVIATIONS(x, dims=dims)]


def siblings_in_numpy(x, dims):
    return [x.sum(dims), x.max(dims), ((x - x.mean(dims, keepdims=True)) ** 2).sum(dims)]


def softmax(x, dims):
    peak, total = reducers.EXP_SUM(x, dims=dims)
    return [apply("exp", x - peak) / total, peak]


def softmax_in_numpy(x, dims):
    return [np.exp(x) / np.exp(x).sum(dims, keepdims=True), x.max(dims)]


def two_sweeps(x, dims):
    above = x - MIN(x, dims)
    return [above * SUM(above, dims), above > 1]


def two_sweeps_in_numpy(x, dims):
    above = x - x.min(dims, keepdims=True)
    return [above * above.sum(dims, keepdims=True), above.astype(np.float32) > 1]


def crossed(x, dims):
    """Reductions along different axes, the inner one through a transpose."""
    order = tuple(reversed(range(len(x.shape))))
    return [SUM(x * MAX(x.transpose(order), (0,)).transpose(order), dims)]


def crossed_in_numpy(x, dims):
    return [(x * x.max(-1, keepdims=True)).sum(dims)]


def reshaped(x, dims):
    """A reshape that no substitution can undo."""
    return [MAX((x - MIN(x, dims)).reshape(x.shape[::-1]), (0,))]


def reshaped_in_numpy(x, dims):
    return [(x - x.min(dims, keepdims=True)).reshape(x.shape[::-1]).max(0)]


def indexed(x, dims):
    return reducers.ARGMAX(x, Iota(x.shape, U32, dims[0]), dims=dims)


def indexed_in_numpy(x, dims):
    return [x.max(dims[1:], keepdims=True).argmax(dims[0])]


PROGRAMS = {
    indexed: indexed_in_numpy,
    siblings: siblings_in_numpy,
    softmax: softmax_in_numpy,
    two_sweeps: two_sweeps_in_numpy,
    crossed: crossed_in_numpy,
    reshaped: reshaped_in_numpy,
}
