"""A program cut into pieces, under tiny made-up limits, gives what it gives whole."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxwgpu.ir import reducers
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import I32, U32, U64
from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.tensors import Iota, select
from jaxwgpu.runtime.host import Strided, as_bytes
from jaxwgpu.runtime.stream import part_of
from jaxwgpu.schedule import chunk as chunking
from jaxwgpu.schedule.paging import Paging, stream
from jaxwgpu.schedule.scheduler import form_kernels
from jaxwgpu.schedule.target import MAX_POSITIONS, Target
from tests import programs
from tests.support import assert_close, assert_equal, computation_of, noise


def streamed(program, target, piece_bytes):
    return stream(program, target, Paging(frozenset(), None, 2**40, piece_bytes))


def passes(plan):
    return [one for wave in plan.steps for one in wave.passes]


def interpret_stream(stream, arrays):
    hosts = {k: np.full(b.nbytes, 0xFF, np.uint8) for k, b in enumerate(stream.buffers)}
    hosts.update((k, as_bytes(arrays[k])) for k in stream.inputs)
    for piece, corner in (box for one in passes(stream) for boxes in one.rounds() for box in boxes):
        program, inputs = piece.plan, []
        parts = [part_of(hosts.get(window.buffer), window, corner) for window in piece.windows]
        for k in program.inputs:
            inputs.append(np.zeros(program.buffers[k].size, program.buffers[k].dtype))
            for dense, host in parts[k].beside(as_bytes(inputs[-1])):
                dense[...] = host
        for k, result in zip(program.outputs, interpret(program, inputs), strict=True):
            for dense, host in parts[k].beside(as_bytes(result)):
                host[...] = dense
    return [hosts[k].view(stream.buffers[k].dtype) for k in stream.outputs]


def assert_agrees(function, shape, dims, piece_bytes, enough_columns):
    x = 1 + noise(shape) / 8
    program = form_kernels(computation_of(lambda x: function(x, dims), x), Target())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunking, "ENOUGH_COLUMNS", enough_columns)
        stream = streamed(program, Target(software=True), piece_bytes)
    assert all(piece.plan.nbytes <= piece_bytes for piece, _ in chunking.pieces_of(stream))
    for one in passes(stream):
        assert dict(one.counts) == Counter(piece for boxes in one.rounds() for piece, _ in boxes)
    whole = interpret(program, [x] * len(program.inputs))
    for actual, expected in zip(interpret_stream(stream, [x]), whole, strict=True):
        assert_close(actual, expected, rtol=1e-5 * (expected.dtype.kind == "f"), atol=1e-4)


@st.composite
def cuts(draw):
    shapes = st.lists(st.sampled_from([1, 2, 5, 16, 37, 300]), min_size=1, max_size=3)
    shape = tuple(draw(shapes.filter(lambda shape: 100 < math.prod(shape) < 2000)))
    dims = tuple(sorted(draw(st.sets(st.integers(0, len(shape) - 1), min_size=1))))
    return shape, dims, draw(st.sampled_from([700, 1500])), draw(st.sampled_from([2, 256]))


@settings(max_examples=10)
@pytest.mark.parametrize("name", reducers.__all__)
@given(cuts())
def test_every_reducer(name, cut):
    reducer = getattr(reducers, name)

    def function(x, dims):
        x = x if "f" in reducer.kinds else cast(x * 1000, I32)
        return reducer(x, *[Iota(x.shape, U32, dims[0])] * name.startswith("ARG"), dims=dims)

    assert_agrees(function, *cut)


def shifted(x, dims):
    """Neighbours, a reversal, and a window that reaches outside the array."""
    rank, ones = len(x.shape), [1] * len(x.shape)
    before = select(Iota(x.shape, U32, 0) < 1, 0, x.slice(x.shape, [-1] + [0] * (rank - 1), ones))
    backwards = x.slice(x.shape, [size - 1 for size in x.shape], [-1] * rank)
    return [programs.SUM(x - before, dims), backwards * before]


def all_pairs(x, _):
    points = x.reshape((x.size, 1)).slice((x.size // 15 * 3, 1), [0, 0], [1, 1])
    a, b = points.reshape((x.size // 15, 1, 3)), points.reshape((1, x.size // 15, 3))
    return [programs.SUM(programs.SUM((a - b) * (a - b), (2,)) * b, (1,))]


@settings(max_examples=10)
@pytest.mark.parametrize("function", [*programs.PROGRAMS, shifted, all_pairs])
@given(cuts())
def test_programs_of_several_kernels(function, cut):
    assert_agrees(function, *cut)


@given(st.integers(-60, 60), st.lists(st.tuples(st.integers(1, 4), st.integers(1, 30)), max_size=2))
def test_copies_leave_out_what_lies_outside(start, outer):
    array, (shape, strides) = np.arange(1, 51, dtype=np.uint8), zip(*outer, (5, 1), strict=True)
    dense = np.zeros(shape, np.uint8)
    for target, source in Strided(array, start, shape, strides).beside(dense.reshape(-1)):
        target[...] = source
    at = start + np.tensordot(strides, np.indices(shape), 1)
    assert_equal(dense, np.where((at >= 0) & (at < 50), at + 1, 0))


@pytest.mark.parametrize("shape", [(5 * 2**30,), (3, 2**31 + 5), (2**31 + 5, 3), (70_001, 70_001)])
def test_pieces_of_an_array_past_32_bits_fit_and_cover_it(shape):
    def function(x):
        return [
            *reducers.ARGMAX(x, Iota(shape, U64, 0), dims=[0]),
            programs.SUM(x, [len(shape) - 1]),
        ]

    x = np.broadcast_to(np.float32(0), shape)
    stream = streamed(form_kernels(computation_of(function, x), Target()), Target(), 2**26)
    for plan in (piece.plan for piece, _ in chunking.pieces_of(stream)):
        assert plan.nbytes <= 2**26
        assert all(at.bounds[1] < MAX_POSITIONS for k in plan.kernels for at in k.positions)
    assert x.nbytes <= stream.traffic()[0] < 2.05 * x.nbytes


def test_states_on_the_host_do_not_grow_with_the_number_of_chunks():
    x = np.broadcast_to(np.float32(0), (3_000_000,))
    program = form_kernels(computation_of(lambda x: all_pairs(x, None), x), Target())
    stream = streamed(program, Target(), 2**20)
    assert len(list(passes(stream)[0].rounds())) > 4
    assert sum(buffer.nbytes for buffer in stream.buffers) < 2 * x.nbytes
