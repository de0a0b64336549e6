"""Data, references and shortcuts that several test files share."""

import collections
import dataclasses
import functools
import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, xla

import jaxwgpu as jw
from jaxwgpu.frontend import lowering
from jaxwgpu.frontend.direct import stages
from jaxwgpu.frontend.offload import speeds as measured
from jaxwgpu.frontend.offload.speeds import Host
from jaxwgpu.frontend.options import current_options
from jaxwgpu.frontend.rules.xla_work import SCALING, XEON, CpuSpeeds
from jaxwgpu.ir.dtypes import STORAGE, WORDS
from jaxwgpu.ir.flow import leaves
from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, argument
from jaxwgpu.runtime import execute
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.execute import Executable
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.resident import Origin
from jaxwgpu.schedule.scheduler import form_kernels, tile
from jaxwgpu.schedule.target import Speeds, Target
from jaxwgpu.wgsl.emit import emit_steps
from tests.oracle import widest

ROOT = Path(__file__).parent.parent
REDUCTIONS = ["sum", "mean", "max", "min", "var", "std"]
WITH_AXIS = [*REDUCTIONS, "softmax"]
INF, NAN = np.inf, np.nan
PORTABLE = Target()
Machine = collections.namedtuple("Machine", "kind cores memory")
DESKTOP, LAPTOP = Machine("discrete", 16, 2**36), Machine("integrated", 8, 2**34)
SOFTWARE = Machine("software", 2, 2**33)
SPEEDS = {
    "discrete": Speeds(1e-4, 8e-6, 2e13, 3e13, 2e13, 2.5e12, 3e10, 2e10),
    "integrated": Speeds(5e-4, 2e-5, 1e12, 1e12, 1e12, 5e10, 1e10, 6e9),
    "software": Speeds(2e-4, 1e-4, 9e9, 9e9, 9e8, 9e9, 8e9, 6e9),
}
NUMBERS = [dtype for dtype in STORAGE if dtype != WORDS]


def noise(shape, dtype=np.float32, seed=0):
    rng, dtype = np.random.default_rng(seed), jnp.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(0 if dtype.kind == "u" else -9, 10, shape), dtype)
    return np.asarray(rng.standard_normal(shape), dtype)


def complex_noise(shape, seed=0):
    return noise(shape, seed=seed) + 1j * noise(shape, seed=seed + 999)


def labels(shape, low, high, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape, dtype=np.int32)


def f32(values):
    return np.array(values, np.float32)


def in_xla(x):
    """Something linear that has no kernel: a library's own primitive, which mixes the last axis."""
    return _cosines_p.bind(jnp.asarray(x, jnp.result_type(x, 1.0)))


def _cosines(x):
    return jnp.fft.fft(x, norm="ortho").real.astype(x.dtype)


def _batched_cosines(_, operands, dims):
    if dims[0] is None:
        return in_xla(*operands), None
    return in_xla(jnp.moveaxis(*operands, *dims, 0)), 0


_cosines_p = Primitive("cosines")
_cosines_p.def_impl(functools.partial(xla.apply_primitive, _cosines_p))
_cosines_p.def_abstract_eval(lambda x: x)
mlir.register_lowering(_cosines_p, mlir.lower_fun(_cosines, multiple_results=False))
ad.deflinear2(_cosines_p, lambda cotangent, _: [in_xla(cotangent)])
batching.fancy_primitive_batchers[_cosines_p] = _batched_cosines


def in_jax(name):
    return getattr(jnp, name, None) or getattr(jax.nn, name)


def in_float64(name, x, *args, **keywords):
    """The true answer. JAX is no oracle for values: some releases drop NaN from a maximum."""
    function = getattr(np, name, None) or getattr(scipy.special, name)
    with warnings.catch_warnings(action="ignore"):
        return function(np.asarray(x).astype(np.float64), *args, **keywords)


def assert_close(actual, expected, rtol=1e-5, atol=1e-6):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(widest(actual), widest(expected), rtol, atol)


def assert_equal(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_array_equal(np.asarray(actual), expected)


def assert_same_trees(actual, expected, tolerance=1e-5, terms=0):
    """The same structure and types, and errors that are small beside each array's largest value.

    Where results may cancel to nothing, give the size of their `terms`.
    """
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        if jnp.issubdtype(jax.typeof(theirs).dtype, jnp.inexact):
            largest = np.abs(widest(theirs)).max(initial=terms, where=np.isfinite(widest(theirs)))
            assert_close(ours, theirs, rtol=0, atol=tolerance * largest)
        else:
            assert_equal(ours, theirs)


def computation_of(function, *arrays):
    """The computation of `function`, which maps tensors to a list of them."""
    results = function(*(argument(k, x.shape, x.dtype) for k, x in enumerate(arrays)))
    buffers = tuple(Buffer(x.size, x.dtype) for x in arrays)
    return Computation(buffers, tuple((result, result.dtype) for result in results))


def schedule(computation, target):
    return tile(form_kernels(computation, target), target)


def emit_plan(plan, target):
    """Each shader once, however often it runs."""
    return leaves(emit_steps(plan, target))


def record_plans(monkeypatch, target=PORTABLE):
    """Make lowering compile nothing, and list what it would run for `target`."""
    plans = []

    def record(_title, work, _callback):
        computation, _ = work.translation
        plans.append(schedule(computation, target))
        return lambda _: [jnp.zeros(tensor.shape, dtype) for tensor, dtype in computation.outputs]

    monkeypatch.setattr(lowering, "_compile", record)
    return plans


def plans_of(monkeypatch, function, *arguments):
    plans = record_plans(monkeypatch)
    jax.jit(lambda *args: function(*args)).lower(*arguments)
    jax.clear_caches()
    return plans


def watch_plans(monkeypatch):
    """List the plans that are compiled for the device."""
    plans, compile_shaders = [], execute.compile_shaders

    def compile_and_record(name, plan, *rest):
        plans.append(plan)
        return compile_shaders(name, plan, *rest)

    monkeypatch.setattr(execute, "compile_shaders", compile_and_record)
    return plans


def interpret_plans(monkeypatch, target=PORTABLE):
    """Make callbacks run the NumPy interpreter, and list the plan of each that runs."""
    ran = []

    def compile_for_numpy(_title, work, callback):
        computation, _ = work.translation
        plan = schedule(computation, target)

        def run(inputs, outputs):
            ran.append(plan)
            for output, values in zip(outputs, interpret(plan, inputs), strict=True):
                output[...] = values.reshape(output.shape)

        types = [jax.ShapeDtypeStruct(tensor.shape, dtype) for tensor, dtype in computation.outputs]
        return lambda operands: callback(run, types, [operands[k] for k in plan.inputs])

    def compile_direct_call(_title, work):
        computation, _ = work.translation
        if not computation.outputs:
            return None
        program = form_kernels(computation, target)
        patched = (x.operand for x in work.donations if x.positions is not None)
        program = dataclasses.replace(program, inputs=tuple(sorted({*program.inputs, *patched})))
        plan = tile(program, target, work.donations)

        def start(arrays, held, _donated, _returned):
            ran.append(plan)
            hosts = arrays | {k: device().read(resident) for k, resident in held.items()}
            inputs = [as_bytes(hosts[k]).view(plan.buffers[k].dtype) for k in plan.inputs]
            results = []
            for values in map(as_bytes, interpret(plan, inputs)):
                results.append(device().residents.new(values.size))
                results[-1].receive(values)
                results[-1].origin = Origin()
            return results

        return SimpleNamespace(inputs=plan.inputs, start=start)

    monkeypatch.setattr(lowering, "_compile", compile_for_numpy)
    monkeypatch.setattr(stages, "_compile", compile_direct_call)
    return ran


def spy(monkeypatch, owner, name):
    """List the arguments of each call of a method."""
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    return calls


def counted(function, *args, **keywords):
    """The call's results, and what it made the device do."""
    with jw.profile() as profile:
        return jax.block_until_ready(function(*args, **keywords)), profile


def device():
    return open_device(current_options().adapter)


def xeon(cores):
    return CpuSpeeds(XEON.one_core, *(speed * cores**SCALING for speed in XEON[1:]))


def pretend(monkeypatch, machine, **speeds):
    """Let the cost model choose, as it would on `machine`."""
    monkeypatch.setenv("JAXWGPU_FALLBACK", "warn")
    monkeypatch.setattr(Host, "current", lambda: Host(machine.cores, machine.memory))
    monkeypatch.setitem(measured._cpu_speeds, machine.cores, xeon(machine.cores))
    adapter = dataclasses.replace(device().adapter, kind=machine.kind)
    monkeypatch.setattr(device(), "adapter", adapter)
    speeds = SPEEDS[machine.kind]._replace(**speeds)
    monkeypatch.setattr(device(), "target", dataclasses.replace(device().target, speeds=speeds))


def connection():
    return device().run(lambda held: held)


def require(*dtypes):
    """Skip the test on an adapter that lacks one of these."""
    for dtype in dtypes:
        if lacking := STORAGE[jnp.dtype(dtype)].features - device().features:
            pytest.skip(f"the adapter lacks {', '.join(sorted(lacking))}")


def run_on_device(plan, arrays):
    program = plan
    outputs = [np.empty(program.buffers[k].size, program.buffers[k].dtype) for k in program.outputs]
    run = Executable("test", plan, device(), device().target)
    inputs = {k: as_bytes(np.ascontiguousarray(arrays[k])) for k in program.inputs}
    results, tally = list(map(as_bytes, outputs)), Tally(is_timed=False)
    device().run(lambda held: run(held, inputs, results, {}, tally))
    return outputs


def python(*arguments, seconds=300, **environment):
    """Run a new interpreter, for what only a fresh process can show."""
    paths = filter(None, [os.environ.get("PYTHONPATH")])
    return subprocess.run(
        [sys.executable, *map(textwrap.dedent, arguments)],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *paths])} | environment,
        capture_output=True,
        text=True,
        timeout=seconds,
    )
