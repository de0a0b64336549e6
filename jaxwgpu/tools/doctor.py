"""Does jaxwgpu work on this machine?"""

import platform
import textwrap
from importlib import metadata

from jaxwgpu.frontend.options import current_options
from jaxwgpu.ir.dtypes import F64, I64, STORAGE
from jaxwgpu.runtime.adapters import adapters, choose_adapter, driver_remedy
from jaxwgpu.runtime.device import open_device
from jaxwgpu.tools.selftest import CHECKS, WIDE_CHECKS


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("jaxwgpu", "jax", "wgpu"):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found[package] = "(not installed)"
    return found


def doctor() -> int:
    """Print the findings, and return the exit status."""
    print(", ".join(map(" ".join, versions().items())), "on", platform.platform())
    chosen = choose_adapter(current_options().adapter)
    print("\nAdapters:")
    for adapter in adapters():
        print(f"  {'*' if adapter == chosen else ' '} {adapter.index}: {adapter}, {adapter.driver}")
    print(f"\nChosen: {chosen}")
    if chosen.kind == "software":
        print("This is a software adapter: it runs on the CPU. Answers are right, but slow.")
        if all(adapter.kind == "software" for adapter in adapters()):
            print(f"If this machine has a GPU: {driver_remedy()}")

    features = open_device(chosen.index).features
    for dtype in (I64, F64):
        lacking = " and ".join(sorted(STORAGE[dtype].features - features))
        print(
            f"{dtype}: " + (f"falls back to XLA, for lack of {lacking}" if lacking else "runs here")
        )
    checks = CHECKS | WIDE_CHECKS if STORAGE[F64].features <= features else CHECKS

    print("\nSelf-test:")
    failures = 0
    for name, check in checks.items():
        try:
            check()
        except Exception as error:
            failures += 1
            print(
                f"  FAIL  {name}\n{textwrap.indent(str(error).strip()[:600], ' ' * 8)}", flush=True
            )
        else:
            print(f"  ok    {name}", flush=True)
    if failures:
        print(
            f"\n{failures} of {len(checks)} checks failed, so do not trust this adapter. "
            f"{driver_remedy()}\nOr choose another adapter with JAXWGPU_ADAPTER, or compute with "
            "XLA by setting JAXWGPU_BACKEND=xla."
        )
        return 1
    print(f"\nAll {len(checks)} checks passed.")
    return 0
