"""`GpuArray`: a `jax.Array` whose values stay on the GPU until something reads them.

XLA owns the memory of an ordinary array, so that cannot be filled later. But JAX takes any class
whose type and value it knows how to get. This one answers for its type itself, and hands everything
else to an ordinary array that views its host copy.
"""

import html
import operator
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import ShapedArray, eval_context
from jax.experimental.hijax import register_hitype
from jax.interpreters import mlir
from jax.interpreters.xla import canonicalize_dtype_handlers

from jaxwgpu.frontend.caches import cached
from jaxwgpu.frontend.rules.common import Aval, is_key
from jaxwgpu.frontend.rules.randomness import wrap
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.resident import Resident

_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = (
    "eq ne lt le gt ge neg pos abs invert round getitem setitem contains iter "
    "dlpack dlpack_device array_namespace array_module"
)
_SPECIAL = [*_BINARY.split(), *(f"r{name}" for name in _BINARY.split()), *_OTHERS.split()]

# NumPy asks for a buffer first, ignores whatever that raises, and at once calls `__array__`. So
# that raises again a Ctrl-C which came during the wait.
_unheard: list[float] = []
_AT_ONCE_SECONDS = 0.05
# Its type stubs describe an abstract class, and say nothing of how this one stands in for it.
_Array: Any = jax.Array


class ArrayInfo(NamedTuple):
    """All that the route of a call may depend on."""

    aval: Aval
    device: Device
    is_put: bool
    """Whether it has had a host copy from the start, so that XLA can read it for nothing."""


def host_device() -> Any:
    return jax.local_devices(backend="cpu")[0]


@cached
def host_sharding() -> Any:
    return _example(np.dtype(bool)).sharding


def _of_type(name: str) -> property:
    return property(operator.attrgetter(f"_info.aval.{name}"))


class GpuArray(_Array):
    """An array on the GPU. It is fetched once, when its values are first needed on the host."""

    __array_priority__ = 100
    __hash__: Any = None
    __slots__ = ("__weakref__", "_info", "_resident", "_view")
    aval: Any = property(operator.attrgetter("_info.aval"))
    shape, dtype, ndim, size = map(_of_type, ("shape", "dtype", "ndim", "size"))
    weak_type = _of_type("weak_type")
    is_fully_addressable = is_fully_replicated = True

    def __init__(self, kind: ArrayInfo, resident: Resident) -> None:
        self._info, self._resident = kind, resident
        self._view: Any = None

    def __getattr__(self, name: str) -> Any:
        """What only JAX's own class has, such as `tobytes`. A deleted array has no resident."""
        if name == "_resident":
            raise RuntimeError(f"Array has been deleted with shape={self.aval.str_short()}.")
        if not hasattr(type(_example(self.dtype)), name):
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return getattr(self.__jax_array__(), name)

    # What takes no values.

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    @property
    def device(self) -> Any:
        """JAX's device for the host copy, which is where JAX's own functions on it will run."""
        return host_device()

    def devices(self) -> set[Any]:
        return {host_device()}

    @property
    def sharding(self) -> Any:
        return host_sharding()

    @property
    def committed(self) -> bool:
        return jax.default_backend() != "cpu"

    _committed = committed

    @property
    def format(self) -> Any:
        return _example(self.dtype, self.ndim).format

    def block_until_ready(self) -> "GpuArray":
        self._info.device.wait_for(self._resident)
        return self

    def is_ready(self) -> bool:
        return self._info.device.is_ready(self._resident)

    def copy_to_host_async(self) -> None:
        """Do nothing. Small results of one call are fetched together in any case."""

    def delete(self) -> None:
        try:
            del self._resident
        except AttributeError:  # It was deleted before.
            return
        self._view = None

    def is_deleted(self) -> bool:
        try:
            if self._resident.is_overwritten and self._resident.host is None:
                return True
        except RuntimeError:
            return True
        return self._view is not None and self._view.is_deleted()

    def described_by(self, kind: ArrayInfo) -> "GpuArray":
        """Another array with the same bytes. Donating either then leaves the other as it is."""
        self._resident.is_shared = True
        return GpuArray(kind, self._resident)

    def __copy__(self, _: object = None) -> "GpuArray":
        return self.described_by(self._info)

    __deepcopy__ = __copy__

    # What reads it.

    def __jax_array__(self) -> Any:
        """An ordinary array. It views the host copy, by which a callback finds the GPU's."""
        if self._view is None:
            device, resident = self._info.device, self._resident
            device.read(resident)
            self._view = adopt(device.residents.export(resident), self.aval)
        return self._view

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if _unheard and time.monotonic() - _unheard.pop() < _AT_ONCE_SECONDS:
            raise KeyboardInterrupt
        if self.is_deleted():
            return np.asarray(self.__jax_array__())  # Which raises JAX's own error.
        values = self._info.device.read(self._resident).view(self.dtype).reshape(self.shape)
        return np.array(values, dtype, copy=copy)

    def __reduce_ex__(self, _: object) -> Any:
        """Pickle it as an ordinary array, which loads without jaxwgpu."""
        return operator.getitem, ([self.__jax_array__()], 0)

    def __buffer__(self, flags: int) -> memoryview:
        try:
            return self.__array__().data
        except KeyboardInterrupt:
            _unheard.append(time.monotonic())
            raise

    def __bytes__(self) -> bytes:
        return self.__array__().tobytes()

    def __reversed__(self) -> Any:
        return reversed(self.__jax_array__())

    def __repr__(self) -> str:
        return repr(self.__jax_array__()) if self._is_readable() else self._summary()

    def __str__(self) -> str:
        return str(self.__jax_array__())

    def _repr_html_(self) -> str:
        """Its values, under where it is."""
        values = f"<pre>{html.escape(repr(self))}</pre>" if self._is_readable() else ""
        return f"<small>{html.escape(self._summary())}</small>{values}"

    def _is_readable(self) -> bool:
        return not self.is_deleted() and (self._resident.host is not None or self._is_on_gpu())

    def _is_on_gpu(self) -> bool:
        return bool(self._resident.pages)

    def _summary(self) -> str:
        adapter = self._info.device.adapter.name
        if self.is_deleted():
            where = "deleted"
        elif self._is_on_gpu():
            where = f"on {adapter}"
        else:
            where = f"on the host until {adapter} needs it" if self._is_readable() else "lost"
        return f"Array({self.aval.str_short()}, {where})"


def _on_the_host(name: str) -> Callable[..., Any]:
    def method(self: GpuArray, *args: Any, **keywords: Any) -> Any:
        special = getattr(self.__jax_array__(), name, None)
        return special(*map(on_host, args), **keywords) if special else NotImplemented

    return method


def _in_numpy(name: str) -> Callable[..., Any]:
    """The same for a scalar, for which making an ordinary array would take most of the time."""

    def method(self: GpuArray, *args: Any) -> Any:
        is_plain = not self.shape and self.dtype.kind in "bif"
        return getattr(self.__array__() if is_plain else self.__jax_array__(), name)(*args)

    return method


for _name in _SPECIAL:
    setattr(GpuArray, f"__{_name}__", _on_the_host(f"__{_name}__"))
for _name in ("__bool__", "__int__", "__float__", "__complex__", "__index__", "__format__", "item"):
    setattr(GpuArray, _name, _in_numpy(_name))
for _name in set(dir(jax.Array)) - set(vars(GpuArray)):
    if not _name.startswith("_"):
        setattr(GpuArray, _name, property(lambda x, name=_name: getattr(x.__jax_array__(), name)))

register_hitype(GpuArray, operator.attrgetter("aval"))
canonicalize_dtype_handlers[GpuArray] = GpuArray.__jax_array__
# Only the words of keys that a function closes over reach this.
mlir.register_constant_handler(GpuArray, lambda val, aval: mlir.ir_constant(np.asarray(val)))


def as_keys(words: Any) -> Any:
    """JAX's own array of random keys, around words that it leaves where they are.

    JAX treats keys by their class, and `wrap_key_data` would fetch the words.
    """
    return type(_example_key())(_example_key()._impl, words)


def key_data_or_self(x: Any) -> Any:
    """`x`, or its words if it is an array of random keys."""
    return x if type(x) is GpuArray else getattr(x, "_base_array", x)


def type_of_words(aval: Aval) -> Aval:
    return ShapedArray((*aval.shape, 2), np.uint32) if is_key(aval) else aval


def on_host(x: Any) -> Any:
    """`x`, or the ordinary array that stands for it."""
    if type(x) is GpuArray:
        return x.__jax_array__()
    return as_keys(words.__jax_array__()) if type(words := key_data_or_self(x)) is GpuArray else x


def host_values(x: Any, aval: Aval) -> np.ndarray:
    """The values of any array or number as `aval` has them, and those of keys as their words."""
    return np.asarray(key_data_or_self(x), "u4" if is_key(aval) else aval.dtype, order="C")


def adopt(host: np.ndarray, aval: Aval) -> jax.Array:
    """An ordinary array of this type, which views these bytes if they are aligned."""
    if is_key(aval):
        return as_keys(adopt(host, type_of_words(aval)))
    values = host.view(aval.dtype).reshape(aval.shape)
    # Naming a device commits the array to it, so do that only where it is not the default.
    is_default = jax.default_backend() == "cpu"
    with eval_context(), ExitStack() as settings:
        # Ctrl-C just as such a block ends would leave its setting on, so change only what we must.
        if jax.dtypes.canonicalize_dtype(values.dtype) != values.dtype:
            settings.enter_context(jax.enable_x64(True))
        if jax.config.jax_default_device is not None:  # pyright: ignore[reportAttributeAccessIssue]
            settings.enter_context(jax.default_device(host_device()))
        x: Any = jax.device_put(values, None if is_default else host_device(), may_alias=True)
    # JAX's functions that make a type weak all copy the array.
    return type(x)(aval, x.sharding, [x], committed=x.committed) if aval.weak_type else x


@cached
def _example(dtype: np.dtype, rank: int = 0) -> Any:
    return adopt(np.zeros(dtype.itemsize, np.uint8), ShapedArray((1,) * rank, dtype))


@cached
def _example_key() -> Any:
    with eval_context():
        return wrap(_example(np.dtype("u4"), 1).repeat(2))
