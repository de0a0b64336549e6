"""What happens when WGSL cannot run a call."""

import warnings

from jaxwgpu.errors import FallbackWarning, UnsupportedError
from jaxwgpu.frontend.options import Options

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
