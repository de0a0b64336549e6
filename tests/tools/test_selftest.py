"""What a pass of `doctor` is worth. `test_cli` runs the checks; here they are only lowered."""

import itertools
import re

import jax
import numpy as np
import pytest

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend import lowering
from jaxwgpu.frontend.direct import stages
from jaxwgpu.ir import reducers
from jaxwgpu.ir.dtypes import F64, STORAGE, WORDS
from jaxwgpu.ir.nodes import Apply, Loop, Reduce
from jaxwgpu.ir.ops import OPS
from jaxwgpu.schedule.target import Target
from jaxwgpu.tools.selftest import checks_for
from jaxwgpu.tools.selftest.compare import Comparison, faults
from jaxwgpu.wgsl.templates import library
from tests import programs
from tests.support import INF, NAN, computation_of, device, emit_plan, f32, schedule
from tests.wgsl import portability

ADAPTERS = {"hardware": Target(), "software": Target(software=True)}
# Older releases of JAX have no such primitive, so no call leads to that op.
UNREACHABLE = {name for name in ("log2", "sinpi", "cospi") if not hasattr(jax.lax, f"{name}_p")}


@pytest.fixture(scope="module")
def computations():
    """All that the checks ask of an adapter with every feature."""
    found = []

    def record(_title, work, _callback):
        computation, _ = work.translation
        found.append(computation)
        return lambda _: [jax.numpy.zeros(x.shape, dtype) for x, dtype in computation.outputs]

    def record_direct_call(_title, work):
        found.append(work.translation[0])
        raise UnsupportedError("XLA may as well run it.")

    jax.clear_caches()
    with pytest.MonkeyPatch.context() as patch, np.errstate(all="ignore"):
        patch.setattr(lowering, "_compile", record)
        patch.setattr(stages, "_compile", record_direct_call)
        patch.setattr(stages, "permit_fallback", lambda *_: None)
        patch.setattr(device(), "features", device().features | STORAGE[F64].features)
        for check in checks_for(STORAGE[F64].features).values():
            check()
    jax.clear_caches()
    return found


@pytest.fixture(scope="module")
def plans(computations):
    return {name: [schedule(c, target) for c in computations] for name, target in ADAPTERS.items()}


@pytest.fixture(scope="module")
def sources(plans):
    return {shader.source for plan in plans["hardware"] for shader in emit_plan(plan, Target())}


def nodes_of(plans):
    return [node for plan in plans for kernel in plan.kernels for node in kernel.nodes]


def families(plan):
    """Each is a set of branches in the skeletons that only occur together."""
    for kernel, tiling in zip(plan.kernels, plan.tilings, strict=True):
        if tiling.block:
            yield "product", "reduced" if kernel.loops and kernel.columns else "stored"
            yield "product", "two sums" if tiling.block.is_nested else "one sum"
            yield "product", "split" if kernel.parts and not kernel.loops else "whole"
            continue
        if tiling.staging:
            yield "pairs", "own loop" if kernel.loops else "unrolled"
            yield "pairs", "turns" if kernel.runs > kernel.parts.axis.size else "one run a part"
            yield "pairs", "several rows" if tiling.rows.unroll > 1 else "one row"
            continue
        skeleton = "map" if not kernel.columns else "across" if tiling.rows_fastest else "along"
        loads = (
            "flat"
            if tiling.is_flat
            else "shifted"
            if tiling.is_shifted
            else "vectors"
            if tiling.width > 1
            else "elements"
        )
        yield skeleton, loads, "looped" if kernel.run_length > tiling.columns.span else "one step"
        yield skeleton, "lanes" if tiling.columns.threads > 1 else "one lane"
        yield skeleton, "split" if kernel.parts else "whole"
        yield skeleton, "fitted" if tiling.whole_loads else "masked"


@pytest.mark.once
def test_every_function_of_the_library_is_run(sources):
    unreachable = {f"{name}_{dtype}" for name in UNREACHABLE for dtype in ("f32", "f64")}
    unreachable |= {"turns_of_half_turns"} if "sinpi" in UNREACHABLE else set()
    assert set(library()) - set(re.findall(r"\bfn (\w+)", "".join(sources))) <= unreachable


def test_every_op_and_reducer_is_run(plans):
    nodes = nodes_of(plans["hardware"])
    monoids = [node.monoid for node in nodes if isinstance(node, Reduce | Loop)]
    nodes += [node for monoid in monoids for node in monoid.nodes]
    assert set(OPS) - {node.op for node in nodes if isinstance(node, Apply)} == UNREACHABLE
    names = {getattr(reducers, name).name for name in reducers.__all__}
    # Only shards use these two, whose monoids are those of `var` and `prod`.
    assert names - {monoid.name for monoid in monoids} == {"moments", "split_product"}


def test_every_dtype_is_stored_and_each_packed_one_in_shared_words(plans):
    stored, shared = set(), set()
    for plan in plans["hardware"]:
        for shader in emit_plan(plan, Target()):
            for number, k in itertools.compress(enumerate(shader.buffers), shader.is_written):
                stored.add(plan.buffers[k].dtype)
                if f"fn store_out{number}(" in shader.source:
                    shared.add(plan.buffers[k].dtype)
    assert stored >= set(STORAGE) - {WORDS}  # Keys are stored as complex numbers are.
    assert shared == {dtype for dtype, storage in STORAGE.items() if storage.pack}


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_every_family_of_tilings_is_run(plans, adapter):
    def chosen(shape, dtype, function):
        x = np.broadcast_to(np.zeros((), dtype), shape)
        return families(schedule(computation_of(function, x), ADAPTERS[adapter]))

    functions = [
        lambda x: [x + x],
        lambda x: [programs.SUM(x, (0,))],
        lambda x: [programs.SUM(x, (1,))],
        lambda x: [x - programs.MAX(x, (1,))],
    ]
    shapes = itertools.product([3, 1000, 2**21], [3, 8, 127, 4096, 100_001])
    shapes = [shape for shape in shapes if np.prod(shape) < 2**31]
    calls = itertools.product(shapes, ["float32", "float16"], functions)
    wanted = {family for call in calls for family in chosen(*call)}
    wanted |= {("pairs", kind) for kind in ("own loop", "unrolled", "turns", "several rows")}
    wanted |= {("product", kind) for kind in ("reduced", "stored", "two sums", "one sum", "split")}
    assert wanted - {family for plan in plans[adapter] for family in families(plan)} == set()


def test_its_32_bit_shaders_are_portable(plans):
    narrow = [
        p for p in plans["hardware"] if not any(STORAGE[d].features for d in p.register_dtypes)
    ]
    sources = {shader.source for plan in narrow for shader in emit_plan(plan, Target())}
    assert len(sources) > 50
    assert [fault for source in sources for fault in portability.faults(source)] == []


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (f32([1, NAN]), [1, 2]),
        (f32([1, 2]), [1, NAN]),
        (f32([1, 3e38]), [1, INF]),
        (f32([1, -INF]), [1, INF]),
        (f32([1, 2.1]), [1, 2]),
        (np.array([1, 2**60 + 1]), [1, 2**60]),
    ],
)
def test_a_wrong_value_is_named(actual, expected):
    (fault,) = faults(lambda: [Comparison("f", actual, expected, 0.01, operands=[f32([7, 8])])])
    assert fault.startswith(f"f(8.0) is {actual[1]!s}, not ") and "1 of 2 values" in fault


def test_an_exception_hides_no_wrong_value():
    def check():
        yield Comparison("f", 1, 2)
        yield 1 / 0

    wrong, raised = faults(check)
    assert wrong.startswith("f is 1, not 2") and raised == "ZeroDivisionError: division by zero"
