"""Settings, from `options` blocks and from the environment. They are read while tracing.

One of them, `fallback`, says what happens when WGSL cannot run a call.
"""

import functools
import operator
import os
import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager, ContextDecorator
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, Literal, Never

import jax

from jaxwgpu.errors import FallbackWarning, OptionError, UnknownOptionError, UnsupportedError
from jaxwgpu.runtime.adapters import Adapter, adapters, choose_adapter
from jaxwgpu.runtime.process import refuse_if_forked


@dataclass(frozen=True)
class Options:
    adapter: int | str | None = None
    backend: str = "wgpu"
    fallback: str = "warn"
    memory_limit: int | None = None
    offload: str = "auto"

    @property
    def offloads_always(self) -> bool:
        return self.offload != "auto" or self.fallback == "error"

    def __repr__(self) -> str:
        """Show only what is not the default, since every equation of a jaxpr prints this."""
        changed = [f for f in fields(self) if getattr(self, f.name) != f.default]
        return f"Options({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in changed)})"


def _one_of(choices: tuple[str, ...], name: str, value: Any) -> str:
    if value not in choices:
        raise OptionError(f"{name} is {value!r}. Use {' or '.join(map(repr, choices))}.")
    return value


def _adapter(name: str, value: Any) -> int | str:
    if isinstance(value, Adapter):
        return value.index
    if isinstance(value, str):
        # The environment gives an index as text; a long number, such as 4090, is a name.
        return int(value) if value.isdecimal() and int(value) < 100 else value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise OptionError(f"{name} is {value!r}. Use an index, or part of an adapter's name.")
    return operator.index(value)


def parse_bytes(name: str, value: Any) -> int:
    """A number of bytes from a number, or from text such as `"512MiB"` or `"2GB"`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d\d?)?) *(?:([kKMGT])(i?))?B?", str(value).strip())
    if match:
        power = " KMGT".index((match[2] or " ").upper())
        if nbytes := int(float(match[1]) * (1024 if match[3] else 1000) ** power):
            return nbytes
    raise OptionError(
        f"{name} is {value!r}. Use a positive number of bytes, or text like '512MiB'."
    )


_PARSERS = {
    "adapter": _adapter,
    "backend": functools.partial(_one_of, ("wgpu", "xla")),
    "fallback": functools.partial(_one_of, ("warn", "error")),
    "memory_limit": parse_bytes,
    "offload": functools.partial(_one_of, ("auto", "always")),
}

# JAX makes these part of every `jit` cache key. The first differs from thread to thread.
_overrides, _configured = jax.make_user_context(()), jax.make_user_context(())


@functools.lru_cache(maxsize=1)
def _refuse_misspelt_variables(names: tuple[str, ...]) -> None:
    """Refuse near misses of our variables. A user's scripts may use others with the prefix."""
    known = [*(name.upper() for name in _PARSERS), "DEBUG"]
    for name in names:
        prefix, _, option = name.partition("_")
        is_unknown = prefix == "JAXWGPU" and option not in known
        if is_unknown and get_close_matches(option.upper(), known, 1, 0.8):
            raise UnknownOptionError(
                f"The environment sets {name}, which is no option. "
                f"Use {', '.join(f'JAXWGPU_{suffix}' for suffix in known)}."
            )


def current_options() -> Options:
    """The settings in force: from `options` blocks, then `configure`, then the environment."""
    refuse_if_forked()  # Before XLA is asked for anything, since it would hang.
    _refuse_misspelt_variables(tuple(os.environ))
    chosen = dict(_configured.value + _overrides.value)
    for name, parse in _PARSERS.items():
        variable = f"JAXWGPU_{name.upper()}"
        if name not in chosen and (text := os.environ.get(variable, "").strip()):
            chosen[name] = parse(variable, text)
    return Options(**chosen)


def settings_in_force() -> Hashable:
    """A key that changes with `options`, `configure` and x64 mode. It is quick to make."""
    return _overrides.value, _configured.value, jax.enable_x64.value


def options(
    *,
    adapter: int | str | Adapter | None = None,
    backend: Literal["wgpu", "xla"] | None = None,
    fallback: Literal["warn", "error"] | None = None,
    memory_limit: int | str | None = None,
    offload: Literal["auto", "always"] | None = None,
    **misspelt: Never,
) -> AbstractContextManager[None]:
    """Change settings for the calls that this thread traces inside a `with` block.

    A setting left out keeps its value from an enclosing block, from `configure`, or else from the
    environment, where `backend` is `JAXWGPU_BACKEND` and so on.

    Args:
        adapter: One of `adapters()`, its index, or part of its name. By default, the best.
        backend: `"wgpu"`, the default, or `"xla"`, which lowers every call to plain JAX.
        fallback: What to do when WGSL cannot run a call. `"warn"`, the default, computes it
            with XLA and warns once for each cause; `"error"` raises, and always offloads.
        memory_limit: The bytes of GPU memory that one call may use, such as `"512MiB"`.
        offload: `"auto"`, the default, lets `fuse` leave to XLA what is faster there.
            `"always"` sends every region to the GPU.

    >>> with jw.options(backend="xla"), jw.profile() as counted:
    ...     print(jw.sum(jnp.arange(4)), counted.dispatches)
    6 0
    """
    _refuse_unknown(misspelt)
    given = (adapter, backend, fallback, memory_limit, offload)
    return _Block(dict(zip(_PARSERS, given, strict=True)))


def configure(**options: Any) -> None:
    """Set `options` for the whole process. One that is given as None goes back to its default.

    >>> jw.configure(offload="always")
    >>> jw.configure(offload=None)
    """
    _refuse_unknown(options)
    kept = {name: value for name, value in _configured.get_global() if name not in options}
    _configured.set_global(tuple(sorted((kept | _parsed(options)).items())))


def _refuse_unknown(given: Mapping[str, Any]) -> None:
    for name in given.keys() - _PARSERS.keys():
        raise UnknownOptionError(
            f"There is no option {name!r}. The options are {', '.join(_PARSERS)}."
        )


def _parsed(given: Mapping[str, Any]) -> dict[str, Any]:
    parsed = {key: _PARSERS[key](key, value) for key, value in given.items() if value is not None}
    if "adapter" in parsed and adapters():
        choose_adapter(parsed["adapter"])
    return parsed


class _Block(ContextDecorator):
    """What `options` returns. It warns if dropped unused, as it looks as if it set something."""

    _UNUSED = "jaxwgpu.options does nothing without `with`. For good, use jaxwgpu.configure."

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given, self._is_used = given, False
        self._entered = defaultdict[int, list[AbstractContextManager[None]]](list)

    def __enter__(self) -> None:
        self._is_used = True
        settings = dict(_overrides.value) | _parsed(self._given)
        (context := _overrides(tuple(sorted(settings.items())))).__enter__()
        self._entered[threading.get_ident()].append(context)

    def __exit__(self, *error: Any) -> bool | None:
        return self._entered[threading.get_ident()].pop().__exit__(*error)

    def __call__(self, func: Any) -> Any:
        self._is_used = True
        return super().__call__(func)

    def __repr__(self) -> str:
        """The warning, while unused, since a notebook keeps a cell's last value and shows this."""
        return object.__repr__(self) if self._is_used else self._UNUSED

    def __del__(self) -> None:
        if not self._is_used:
            warnings.warn(self._UNUSED, stacklevel=2)


_warned: set[str] = set()


def permit_fallback(cause: UnsupportedError, options: Options) -> None:
    """Return if XLA may compute the call, having warned if the cause is new. Otherwise raise."""
    if options.fallback == "error":
        raise UnsupportedError(
            f'{cause} With fallback="warn", XLA would compute this call instead.'
        ) from None
    if str(cause) not in _warned:
        warnings.warn(
            f"{cause} XLA computes such calls instead. To choose that without a warning, use "
            'jaxwgpu.options(backend="xla").',
            FallbackWarning,
            stacklevel=2,
        )
        _warned.add(str(cause))
