"""Settings, from `options` blocks and from the environment. They are read while tracing.

One of them, `fallback`, says what happens when WGSL cannot run a call.
"""

import functools
import operator
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields, replace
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

    def __repr__(self) -> str:
        """Only what is not the default, since every equation of a jaxpr shows this."""
        changed = [f for f in fields(self) if getattr(self, f.name) != f.default]
        return f"Options({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in changed)})"


def _one_of(*choices: str) -> Callable[[str, Any], str]:
    def parse(name: str, value: Any) -> str:
        if value not in choices:
            raise OptionError(f"{name} is {value!r}. Use {' or '.join(map(repr, choices))}.")
        return value

    return parse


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
    match = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d\d?)?) *(?:([KMGT])(i?))?B?", str(value).strip())
    if match:
        power = " KMGT".index(match[2] or " ")
        if nbytes := int(float(match[1]) * (1024 if match[3] else 1000) ** power):
            return nbytes
    raise OptionError(
        f"{name} is {value!r}. Use a positive number of bytes, or text like '512MiB'."
    )


_PARSERS = {
    "adapter": _adapter,
    "backend": _one_of("wgpu", "xla"),
    "fallback": _one_of("warn", "error"),
    "memory_limit": parse_bytes,
}

# JAX keeps this per thread, and makes it part of every `jit` cache key.
_overrides = jax.make_user_context(())


@functools.lru_cache(maxsize=1)
def _refuse_misspelt_variables(names: tuple[str, ...]) -> None:
    """Only near misses, since a user's own scripts may share the prefix."""
    known = [*(name.upper() for name in _PARSERS), "DEBUG"]
    for name in names:
        prefix, _, own = name.partition("_")
        if (
            prefix == "JAXWGPU"
            and own not in known
            and get_close_matches(own.upper(), known, 1, 0.8)
        ):
            raise UnknownOptionError(
                f"The environment sets {name}, which is no option. "
                f"Use {', '.join(f'JAXWGPU_{own}' for own in known)}."
            )


def current_options() -> Options:
    refuse_if_forked()  # Before XLA is asked for anything, since it would hang.
    _refuse_misspelt_variables(tuple(os.environ))
    chosen = dict(_overrides.value)
    for name, parse in _PARSERS.items():
        variable = f"JAXWGPU_{name.upper()}"
        if name not in chosen and (text := os.environ.get(variable, "").strip()):
            chosen[name] = parse(variable, text)
    return replace(Options(), **chosen)


def options(
    *,
    adapter: int | str | Adapter | None = None,
    backend: Literal["wgpu", "xla"] | None = None,
    fallback: Literal["warn", "error"] | None = None,
    memory_limit: int | str | None = None,
    **misspelt: Never,
) -> AbstractContextManager[None]:
    """Change settings for the calls that this thread traces inside the block.

    A setting left out keeps its value from an enclosing block, or else from the environment:
    `JAXWGPU_ADAPTER`, `JAXWGPU_BACKEND`, `JAXWGPU_FALLBACK`, `JAXWGPU_MEMORY_LIMIT`.

    Args:
        adapter: One of `adapters()`, its index, or part of its name. By default, the best.
        backend: `"wgpu"`, the default, or `"xla"`, which lowers every call to plain JAX.
        fallback: What to do when WGSL cannot run a call. `"warn"`, the default, computes it
            with XLA and warns once for each cause; `"error"` raises.
        memory_limit: The bytes of GPU memory that one call may use, such as `"512MiB"`.

    >>> with jw.options(backend="xla"), jw.profile() as counted:
    ...     print(jw.sum(jnp.arange(4)), counted.dispatches)
    6 0
    """
    if misspelt:
        raise UnknownOptionError(
            f"There is no option {next(iter(misspelt))!r}. The options are {', '.join(_PARSERS)}."
        )
    return _overriding(
        adapter=adapter, backend=backend, fallback=fallback, memory_limit=memory_limit
    )


@contextmanager
def _overriding(**given: Any) -> Iterator[None]:
    parsed = {
        name: _PARSERS[name](name, value) for name, value in given.items() if value is not None
    }
    if "adapter" in parsed and adapters():
        choose_adapter(parsed["adapter"])
    with _overrides(tuple(sorted((dict(_overrides.value) | parsed).items()))):
        yield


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
