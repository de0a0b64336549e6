"""Run a program, or a notebook, with every `jax.jit` made `fuse`.

jaxwgpu's own modules keep JAX's `jit`, since they take it by `from jax import jit` before that.
"""

import builtins
import os
import pkgutil
import runpy
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
from jax import jit

from jaxwgpu.functions.fuse import fuse_arrays
from jaxwgpu.tools.report import Report

_OURS = ("jax", "jaxlib", "jaxwgpu")


def run(command: Sequence[str], *, is_module: bool, reports: bool) -> int:
    """Run a script or a module as `python` would, and return its exit status."""
    program = command[0]
    if not (is_module or Path(program).exists()):
        print(f"python -m jaxwgpu run: can't open file {program!r}", file=sys.stderr)
        return 2
    if "JAX_PLATFORMS" not in os.environ:  # Callbacks then copy nothing.
        jax.config.update("jax_platforms", "cpu")
    _read_settings_at_import()
    report = Report()
    jax.jit, sys.argv[:] = report.fuse if reports else fuse_arrays, command
    with report.printed_at_the_end() if reports else nullcontext():
        try:
            _run_as_main(program, is_module=is_module)
        except Exception as error:
            sys.excepthook(type(error), _without_our_frames(error), error.__traceback__)
            return 1
    return 0


def _run_as_main(program: str, *, is_module: bool) -> None:
    """Run it in a `__main__` that outlasts its last line, for its threads and exit handlers.

    `runpy`'s public functions would put ours back. Its private one is what `python -m` calls.
    """
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    run_module, path = vars(runpy)["_run_module_as_main"], os.path.join(os.getcwd(), program)
    if is_module:
        run_module(program)
    elif pkgutil.get_importer(path):  # It is a folder or a zip file.
        sys.path[: not sys.flags.safe_path] = [path]
        run_module("__main__", alter_argv=False)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = str(Path(path).resolve().parent)
        main.__file__, main.__loader__ = path, (loader := SourceFileLoader("__main__", path))
        exec(loader.source_to_code(loader.get_data(path), path), vars(main))


def _without_our_frames(error: Exception) -> Exception:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return error.with_traceback(frames)


def _read_settings_at_import() -> None:
    """Let a program set `JAX_ENABLE_X64` and its kin before it imports JAX, though we have."""
    real_import, before = builtins.__import__, dict(os.environ)

    def importing(name: str, *rest: Any, **keywords: Any) -> Any:
        if name.partition(".")[0] == "jax" and builtins.__import__ is importing:
            builtins.__import__ = real_import
            for variable, text in os.environ.items() - before.items():
                if (setting := variable.lower()) in jax.config.values:
                    jax.config.update(setting, _parsed(text, like=jax.config.values[setting]))
        return real_import(name, *rest, **keywords)

    builtins.__import__ = importing


def _parsed(text: str, like: object) -> object:
    if isinstance(like, bool):
        return text.lower() in ("1", "true", "t", "yes", "y", "on")
    return type(like)(text) if isinstance(like, int | float) else text


def load_ipython_extension(_shell: object) -> None:
    """Make every later `jax.jit` a `fuse`. IPython calls this for `%load_ext jaxwgpu`."""
    jax.jit = fuse_arrays
    if early := _packages_that_took_jit():
        print(
            f"jaxwgpu: {', '.join(early)} took `jax.jit` already, and what was made with it stays "
            "on the CPU. Restart the kernel, and put `%load_ext jaxwgpu` before the imports."
        )


def unload_ipython_extension(_shell: object) -> None:
    """Put JAX's own `jit` back, for `%unload_ext jaxwgpu`."""
    jax.jit = jit


def _packages_that_took_jit() -> list[str]:
    """Those with a module that holds JAX's `jit`, or a function that it has compiled."""
    compiled, found = type(jit(abs)), set()
    for name, module in list(sys.modules.items()):
        if (package := name.partition(".")[0]) not in _OURS:
            values = getattr(module, "__dict__", {}).values()
            own = (x for x in values if type(x) is compiled and not _is_of_jax(x))
            if any(x is jit for x in values) or next(own, None):
                found.add("this notebook" if package == "__main__" else package)
    return sorted(found)


def _is_of_jax(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).partition(".")[0] in _OURS
