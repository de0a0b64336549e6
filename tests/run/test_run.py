"""`python -m jaxwgpu run`, beside `python` itself."""

import os
import re
import textwrap

import pytest

from tests.support import ROOT, assert_close, python

pytestmark = pytest.mark.once
PROGRAMS = sorted((ROOT / "tests/run/programs").glob("*.py"))


def run(*arguments, **environment):
    return python("-m", "jaxwgpu", "run", *map(str, arguments), **environment)


def script(folder, text, name="script.py"):
    (folder / name).write_text(textwrap.dedent(text))
    return str(folder / name)


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_programs_of_other_libraries_give_the_results_of_jit(program):
    plain = python(str(program))
    if plain.returncode and " import " in plain.stderr:
        pytest.skip("its library does not import beside this JAX")
    ours = run("--report", program, JAXWGPU_FALLBACK="warn", JAXWGPU_OFFLOAD="always")
    assert ours.returncode == plain.returncode == 0, ours.stderr
    assert_close(*(list(map(float, x.stdout.split())) for x in (ours, plain)), rtol=1e-3)
    assert "on the GPU" in ours.stderr


def test_a_script_sees_what_it_would_under_python(tmp_path):
    script(tmp_path, "VALUE = 7", "beside.py")
    path = script(
        tmp_path,
        """
        import os, sys
        os.environ["JAX_ENABLE_X64"] = "1"
        import beside, jax
        print(__name__, __file__, sys.argv, beside.VALUE, jax.jit(lambda x: x * 2.0)(1).dtype)
        def fail():
            raise ValueError("on purpose")
        fail()
        """,
    )
    arguments = path, "--report", "-m", "two words"
    ours, plain = run(*arguments), python(*arguments)
    assert (ours.returncode, ours.stdout, ours.stderr) == (1, plain.stdout, plain.stderr)


@pytest.mark.parametrize("name", ["__main__.py", ""], ids=["script", "folder"])
def test_main_outlasts_its_last_line(tmp_path, monkeypatch, name):
    text = """
        import atexit, pickle, sys
        class Model: ...
        print(__file__, sys.path[0], __package__)
        atexit.register(lambda: print(pickle.dumps(Model())))
        """
    script(tmp_path, text, "__main__.py")
    monkeypatch.setattr("tests.support.ROOT", tmp_path.parent)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    path = os.path.join(tmp_path.name, name).rstrip(os.sep)
    ours, plain = run(path), python(path)
    assert "Model" in plain.stdout and ours.stdout == plain.stdout, ours.stderr


def test_a_module_reaches_the_gpu_and_keeps_its_exit_status(tmp_path, monkeypatch):
    text = """
        import sys, functools, jax
        @functools.partial(jax.jit, static_argnames="axis")
        def row_sums(x, axis):
            return jax.jit(jax.numpy.exp)(x).sum(axis)
        for _ in range(3):
            sums = row_sums(jax.numpy.zeros((2, 3)), axis=1)
        print(sums, sys.argv[1:])
        sys.exit(3)
        """
    script(tmp_path, text, "sums.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    result = run("--report", "-m", "sums", "--fast")
    assert (result.returncode, result.stdout.strip()) == (3, "[3. 3.] ['--fast']")
    assert re.search(r"row_sums +on the GPU +3 ", result.stderr)


def test_only_the_extension_patches_jit_and_it_says_who_came_first():
    result = python(
        "-c",
        """
        import jax, jaxwgpu, optax
        assert type(jax.jit(abs)).__module__.startswith("jax")
        early = jax.jit(lambda x: x)
        jaxwgpu.load_ipython_extension(None)
        with jaxwgpu.profile() as counted:
            print(jax.jit(jax.numpy.sum)(jax.numpy.ones(3)), counted.callbacks)
        """,
    )
    assert re.fullmatch(r"jaxwgpu: .*this notebook took .*\n3.0 1\n", result.stdout), result.stderr
