"""The exceptions and the warning that users see."""


class Error(Exception):
    """The base of every exception that jaxwgpu defines."""


class OptionError(Error, ValueError):
    """An option or environment variable has a value that means nothing."""


class UnknownOptionError(OptionError, TypeError):
    """There is no option of this name."""


class ArgumentError(Error, TypeError, ValueError):
    """A keyword that jaxwgpu adds to JAX's does not suit the operands, by its type or its value."""


class UnsupportedError(Error):
    """WGSL cannot run a call here. The message names the cause and the remedy."""


class TooLargeError(Error):
    """A call needs more than the adapter or `memory_limit` allows."""


class OutOfMemoryError(TooLargeError):
    """The GPU has no room for a buffer just now."""

    def __init__(self, nbytes: int) -> None:
        super().__init__(f"a buffer of {format_bytes(nbytes)}")
        self.nbytes = nbytes


class DriverError(Error):
    """The driver failed at something that it should be able to do, such as compiling a kernel."""


class DeviceLostError(DriverError):
    """The driver took the device away. The next call makes a new one."""


class FallbackWarning(UserWarning):
    """A call was computed by XLA because WGSL cannot run it here."""


def format_bytes(count: float) -> str:
    """A byte count as messages show it, such as `1.5 GiB`."""
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"
