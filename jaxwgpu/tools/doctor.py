"""`doctor`, which checks whether jaxwgpu works on this machine."""

import contextlib
import dataclasses
import json
import os
import platform
import sys
import textwrap
from importlib import metadata
from typing import Any

from jaxwgpu.errors import Error, format_bytes
from jaxwgpu.frontend.offload.probes import flops_of
from jaxwgpu.frontend.offload.speeds import Host, cpu_speeds, gpu_speeds
from jaxwgpu.frontend.options import current_options, options
from jaxwgpu.ir.dtypes import F64, I64, STORAGE
from jaxwgpu.runtime.adapters import (
    Adapter,
    adapters,
    choose_adapter,
    driver_remedy,
    shader_compiler,
)
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.memory import UNKNOWN_BYTES
from jaxwgpu.tools.display.text import counted, format_seconds
from jaxwgpu.tools.selftest import checks_for
from jaxwgpu.tools.selftest.compare import Check, described, faults

Report = dict[str, Any]

_SETTING_PREFIXES = ("JAXWGPU_", "WGPU_", "JAX_PLATFORMS", "JAX_ENABLE_X64")
# A driver's refusal comes with the kernel's whole source, which only the JSON keeps.
_SHOWN_CHARACTERS = 600
_NOT_THE_ADAPTER = (
    "That is a fault of jaxwgpu or of its installation, and says nothing about the adapter. "
    "Try installing jaxwgpu into a new environment."
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("jaxwgpu", "jax", "wgpu"):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found[package] = "(not installed)"
    return found


def doctor(adapter: str | None, *, as_json: bool) -> int:
    """Print the findings, and return the exit status."""
    settings = sorted(name for name in os.environ if name.startswith(_SETTING_PREFIXES))
    report: Report = {
        "versions": versions(),
        "platform": platform.platform(),
        # These decide JAX's default platform. Asking JAX would start it, and take the GPU's memory.
        "jax_plugins": sorted(entry.name for entry in metadata.entry_points(group="jax_plugins")),
        "settings": {name: os.environ[name] for name in settings},
        "adapters": [],
        "chosen": None,
        "memory": None,
        "speeds": None,
        "checks": [],
        "error": None,
        "passed": False,
    }
    # The text still appears, since it shows how far the checks got if a driver ends the process.
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        try:
            _examine(adapter, report)
        except Exception as error:  # Whatever went wrong belongs in the report.
            report["error"] = str(error) if isinstance(error, Error) else repr(error)
            print(f"error: {report['error']}", file=sys.stderr)
            if not isinstance(error, Error):
                print(_NOT_THE_ADAPTER, file=sys.stderr)
    if as_json:
        print(json.dumps(report, indent=2))
    return 0 if report["passed"] else 1


def _examine(wanted: str | None, report: Report) -> None:
    print(", ".join(map(" ".join, report["versions"].items())), "on", report["platform"])
    report["adapters"] = list(map(_describe, adapters()))
    with options(adapter=wanted, backend="wgpu", fallback="error"):
        chosen = choose_adapter(current_options().adapter)
    _print_adapters(chosen)
    report["chosen"] = _describe(chosen)
    device = open_device(chosen.index)
    limits = {k: x for k, x in dataclasses.asdict(device.target).items() if k != "speeds"}
    compiler = shader_compiler(chosen)
    report["chosen"].update(compiler=compiler, features=sorted(device.features), limits=limits)
    if compiler:
        print(f"Shader compiler: {compiler}")
    for dtype in (I64, F64):
        lacking = " and ".join(sorted(STORAGE[dtype].features - device.features))
        status = f"falls back to XLA, for lack of {lacking}" if lacking else "runs here"
        print(f"{dtype}: {status}")

    report["memory"], report["speeds"] = _print_memory(device), _print_speeds(device)

    print("\nSelf-test:", flush=True)
    # The user's memory limit could cut the arrays up, and so change which kernels are tested.
    with options(adapter=chosen, backend="wgpu", fallback="error", memory_limit="1GiB"):
        for name, check in checks_for(device.features).items():
            report["checks"].append(_run(name, check))
    report["passed"] = all(check["passed"] for check in report["checks"])
    _print_verdict([check["blame"] for check in report["checks"]])


def _describe(adapter: Adapter) -> Report:
    return {key: getattr(adapter, key) for key in ("index", "name", "kind", "api", "driver")}


def _print_adapters(chosen: Adapter) -> None:
    print("\nAdapters:")
    for adapter in adapters():
        driver = f", {adapter.driver}" if adapter.driver else ""
        print(f"  {'*' if adapter == chosen else ' '} {adapter.index}: {adapter}{driver}")
    print(f"\nChosen: {chosen}")
    if chosen.kind == "software":
        print("This is a software adapter: it runs on the CPU. Answers are right, but slow.")
        if all(adapter.kind == "software" for adapter in adapters()):
            print(f"If this machine has a GPU: {driver_remedy()}")


def _print_memory(device: Device) -> Report:
    total, room = device.memory.total(), device.room_beside(0)
    if total is None or room is None:
        guess = format_bytes(UNKNOWN_BYTES)
        print(f"Memory: its driver does not tell, so a call may use {guess}, or memory_limit")
    else:
        whose = "of its own for this process" if device.memory.is_own else "of the host's"
        print(f"Memory: {format_bytes(total)} {whose}, of which {format_bytes(room)} is free")
    return {"total": total, "free": room}


def _print_speeds(device: Device) -> Report:
    gpu, cpu = gpu_speeds(device, afresh=True), cpu_speeds(afresh=True)
    flops, cores = flops_of(gpu, device), Host.current().cores
    rows = [
        ("Speeds", "GPU", f"CPU, {counted(cores, 'core')}"),
        ("  Matrix products", *(f"{x / 1e9:,.0f} GFLOP/s" for x in (flops, cpu.products))),
        ("  Memory", *(f"{x / 1e9:,.0f} GB/s" for x in (gpu.memory, cpu.memory))),
        ("  Bus, up and down", f"{gpu.upload / 1e9:.0f} and {gpu.download / 1e9:.0f} GB/s", ""),
        ("  Round trip", format_seconds(gpu.round_trip), ""),
    ]
    print("", *("{:20}{:>18}{:>18}".format(*row).rstrip() for row in rows), sep="\n")
    low, high = sorted([flops / cpu.products, gpu.memory / cpu.memory])
    if high < 1.5 or device.adapter.kind == "software":
        print("Expect no gain in speed: `fuse` will leave nearly all work to XLA.")
    else:
        gain = f"{max(low, 1):.0f} to {high:.0f}"
        print(f"Expect large work to run about {gain} times as fast as under `jit`.")
    return {"gpu": gpu._asdict() | {"flops": flops}, "cpu": cpu._asdict() | {"cores": cores}}


def _run(name: str, check: Check) -> Report:
    try:
        found = faults(check)
        status, blame = ("FAIL", "adapter") if found else ("ok", None)
    except Exception as error:  # The other checks may still run.
        found, status, blame = [described(error)], "ERROR", "jaxwgpu"
    details = [textwrap.indent(fault[:_SHOWN_CHARACTERS], " " * 8) for fault in found]
    print(f"  {status:6}{name}", *details, sep="\n", flush=True)
    return {"name": name, "passed": not found, "blame": blame, "message": "\n".join(found)}


def _print_verdict(blames: list[str | None]) -> None:
    if failures := blames.count("adapter"):
        print(
            f"\n{failures} of {len(blames)} checks failed, so do not trust this adapter. "
            f"{driver_remedy()}\nOr choose another adapter with JAXWGPU_ADAPTER, or compute with "
            "XLA by setting JAXWGPU_BACKEND=xla."
        )
    if errors := blames.count("jaxwgpu"):
        print(f"\n{errors} of {len(blames)} checks could not run. {_NOT_THE_ADAPTER}")
    if any(blames):
        print("To report this, send the output of `python -m jaxwgpu doctor --json`.")
    else:
        print(f"\nAll {len(blames)} checks passed.")
