"""Few drivers can be run here, so the shaders are held to what is known to work on the others."""

import json
import re

import numpy as np
import pytest
from wgpu.backends.wgpu_native import GPUDevice

import jaxwgpu as jw
from jaxwgpu.wgsl.templates import fill, library
from tests import programs
from tests.support import (
    PORTABLE,
    ROOT,
    assert_equal,
    computation_of,
    device,
    emit_plan,
    noise,
    python,
    schedule,
)
from tests.typical_calls import CALLS, compiled
from tests.wgsl.portability import DEFAULT_LIMITS, faults, workgroup_bytes


def shader(body, declarations="", threads="64"):
    return f"""
struct Sizes {{ zero: u32, count: u32 }}
@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read_write> data: array<f32>;
{declarations}
@compute @workgroup_size({threads})
fn main(@builtin(workgroup_id) cell: vec3<u32>, @builtin(local_invocation_index) thread: u32) {{
    let x = data[thread];
    {body}
}}
"""


def library_shader():
    """One that calls no function of the library, but declares all those for 32 bits."""
    narrow = [text for name, text in library().items() if not name.endswith(("_f64", "_u64"))]
    return shader("", "\n".join(narrow))


def placeholder(*shape, dtype="float32"):
    return np.broadcast_to(np.zeros((), dtype), shape)


def shaders_of(function, *arrays):
    return emit_plan(schedule(computation_of(function, *arrays), PORTABLE), PORTABLE)


@pytest.mark.parametrize("name", CALLS)
def test_typical_calls(name):
    assert [fault for source in compiled(name)[1] for fault in faults(source)] == []


def test_the_library():
    assert list(faults(library_shader())) == []


def test_the_library_holds_every_function_of_its_files():
    texts = [fill(f"lib/{path.name}") for path in (ROOT / "shaders" / "lib").iterdir()]
    assert sorted(re.findall(r"\bfn (\w+)", "".join(texts))) == sorted(library())


def test_the_shader_of_no_plan():
    assert list(faults(fill("count.wgsl", threads=PORTABLE.threads))) == []


@pytest.mark.parametrize("dtype", ["float32", "complex64", "bool"])
def test_many_states_fit_workgroup_memory(dtype):
    def many_sums(x):
        terms = [x]
        for _ in range(39):
            terms.append(terms[-1] * x)
        first, *others = (programs.SUM(term, (0,)) for term in terms)
        return [sum(others, first)]

    first, *_ = shaders_of(many_sums, placeholder(8192, dtype=dtype))
    assert workgroup_bytes(first.source) > 2**13 and list(faults(first.source)) == []


def test_many_features_fit_workgroup_memory():
    def nearest(x, y):
        return [programs.MIN(programs.SUM(x * y, (2,)), (1,))]

    first, *_ = shaders_of(nearest, placeholder(256, 1, 100), placeholder(1, 256, 100))
    assert workgroup_bytes(first.source) > 2**13 and list(faults(first.source)) == []


def test_many_operands_fit_the_bindings():
    shaders = shaders_of(lambda x, *more: [sum(more, x)], *[placeholder(10)] * 20)
    assert max(len(own.buffers) for own in shaders) == 8
    assert [fault for own in shaders for fault in faults(own.source)] == []


def test_many_workgroups_fit_the_grid():
    x, y = placeholder(2**15, 1, dtype="int8"), placeholder(1, 2**15, dtype="int32")
    grids = [own.grid for own in shaders_of(lambda x, y: [x + y], x, y)]
    assert max(width * height for width, height in grids) > 65_535 >= np.max(grids)


def test_bindings_start_on_256_bytes(monkeypatch):
    """Software adapters take finer offsets, so they would not complain."""
    offsets, create = [], GPUDevice.create_bind_group

    def spy(self, *, entries, **others):
        offsets.extend(entry["resource"].get("offset", 0) for entry in entries)
        return create(self, entries=entries, **others)

    monkeypatch.setattr(GPUDevice, "create_bind_group", spy)
    x = noise((1001, 100), "int32")
    with jw.options(memory_limit="256KiB"):
        assert_equal(jw.add(jw.put(x), x[0]), x + x[0])
    assert any(offsets) and not any(offset % 256 for offset in offsets)


def test_a_device_with_default_limits_makes_the_pipelines(tmp_path):
    """In another process, since a second OpenGL device can abort this one."""
    too_many = "".join(f"@group(0) @binding({k}) var<storage> b{k}: f32;" for k in range(2, 10))
    refused = shader(f"data[0] = {' + '.join(f'b{k}' for k in range(2, 10))};", too_many)
    sources = {name: compiled(name)[1] for name in CALLS}
    sources |= {"library": [library_shader()], "nine bindings": [refused]}
    job = [device().adapter.name, device().adapter.api, DEFAULT_LIMITS, sources]
    (tmp_path / "job.json").write_text(json.dumps(job))
    script = """
        import json, pathlib, sys, wgpu
        *wanted, limits, sources = json.loads(pathlib.Path(sys.argv[1]).read_text())
        adapters = wgpu.gpu.enumerate_adapters_sync()
        adapter = next(a for a in adapters if [a.info["device"], a.info["backend_type"]] == wanted)
        gpu = adapter.request_device_sync(required_features=[], required_limits=limits)
        assert not gpu.features and limits.items() <= gpu.limits.items()
        for name, own in sources.items():
            for source in own:
                try:
                    stage = {"module": gpu.create_shader_module(code=source), "entry_point": "main"}
                    gpu.create_compute_pipeline(layout="auto", compute=stage)
                except wgpu.GPUError as error:
                    print(name)
                    print(error, file=sys.stderr)
    """
    result = python("-c", script, str(tmp_path / "job.json"))
    assert (result.returncode, result.stdout) == (0, "nine bindings\n"), result.stderr


WAIT = "fn wait() {\n    workgroupBarrier();\n}"
PEEK = "fn peek() -> f32 {\n    return data[0];\n}"
EIGHT_MORE = "".join(f"var<storage, read> b{k}: array<u32>;" for k in range(8))
PADDED = "struct S { a: f32, b: vec3<f32> }\nconst N = 513u;\nvar<workgroup> shelf: array<S, N>;"


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (shader("", EIGHT_MORE), "storage-buffers-per-shader-stage: 9"),
        (shader("", threads="16, 17"), "invocations-per-workgroup: 272"),
        (shader("", "const N = 512u;", threads="N"), "invocations-per-workgroup: 512"),
        (shader("", PADDED), "workgroup-storage-size: 16416"),
        (shader("", "var<uniform> table: array<vec4<f32>, 4096>;"), "binding-size: 65544"),
        (shader("", "enable f16;"), "needs a feature"),
        (shader("let y = f64(x);"), "needs a feature"),
        (shader("let y = 1lu;"), "needs a feature"),
        (shader("let y = 1.5h;"), "needs a feature"),
        (shader("let y = subgroupAdd(x);"), "needs a feature"),
        (shader("let y = tanh(x);"), "unreliable built-in"),
        (shader("let y = pow(x, x);"), "unreliable built-in"),
        (shader("let y = fma(x, x, x);"), "unreliable built-in"),
        (shader("let y = thread % 4u * 8u;"), "FXC miscompiles"),
        (shader("let y = (thread & 3u) * 8u;"), "FXC miscompiles"),
        (shader("let y = x != x;"), "with itself"),
        (shader("let y = !(a.f0 == a.f0);"), "with itself"),
        (shader("let y = bitcast<f32>(0x7f800000u);"), "not finite"),
        (shader("let y = select(0x7fc00000u, thread, x < 1.0);"), "not finite"),
        (shader("let y = f32(1e+39);"), "not finite"),
        (shader("let y = f32(nan);"), "not finite"),
        (shader("var v = vec4(x); v[thread] = 1.0;"), "indexes a value"),
        (shader("data[0][thread] = 1.0;"), "indexes a value"),
        (shader("var held: array<f32, 4>;"), "private array"),
        (shader("let INFINITY = x;"), "reserved name"),
        (shader("let a__b = x;"), "reserved name"),
        (shader("let größe = x;"), "reserved name"),
        (shader("if (x > 0.0) { return; } workgroupBarrier();"), "jumps"),
        (shader("for (;;) { workgroupBarrier(); if (x > 0.0) { break; } }"), "jumps"),
        (shader("if (thread < 4u) { workgroupBarrier(); }"), "may skip"),
        (shader("if (thread < 4u) { } else { wait(); }", WAIT), "may skip"),
        (shader("if (peek() > 0.0) { workgroupBarrier(); }", PEEK), "may skip"),
        (shader("for (var k = thread; k < 9u; k++) { workgroupBarrier(); }"), "may skip"),
        (shader("var n = 0u; if (x > 0.0) { n++; } while (n < 9u) { wait(); }", WAIT), "may skip"),
    ],
    ids=lambda text: "" if "\n" in text else text,
)
def test_the_checker_finds(source, fault):
    found = list(faults(source))
    assert found and all(fault in own for own in found)


@pytest.mark.parametrize(
    "body",
    [
        "for (var k = cell.x; k < size.count; k++) { if (thread < k) { } workgroupBarrier(); }",
        "let y = bitcast<f32>(0x7f800000u ^ size.zero); // tanh(x) != x",
        "let is_nan = (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;",
        "let y = state.f16 + tanh_f32(x);",
    ],
)
def test_the_checker_allows(body):
    assert list(faults(shader(body))) == []
