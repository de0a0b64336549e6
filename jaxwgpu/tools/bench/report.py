"""The benchmark's results as Markdown tables, which read well in a terminal too."""

from collections.abc import Sequence
from typing import Any

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench.ours import SMALL_CALL_ELEMENTS
from jaxwgpu.tools.bench.peers import PEERS

OURS = "jaxwgpu"
_MEASURES = {
    "kernel": "Kernels alone",
    "resident": "A call on data already on the GPU, with its result on the host",
    "host": "A call from host memory to host memory",
}


def tables(results: dict[str, Any]) -> str:
    call, bare = (results["small_call_seconds"][name] for name in ("call", "bare"))
    lines = [
        f"{results['adapter']}, {results['cpu_count']} CPU cores",
        ", ".join(f"{name} {version}" for name, version in results["versions"].items()),
        f"Inputs of {format_bytes(results['input_bytes'])}. "
        f"Copy ceiling: {results['copy_bytes_per_second'] / 1e9:.4g} GB/s, read plus written.",
        f"A call on {SMALL_CALL_ELEMENTS:,} elements: {call * 1e6:.0f} us, "
        f"{call / bare:.2f} times a bare wgpu round trip ({bare * 1e6:.0f} us).",
    ]
    if results["is_software"]:
        lines.append("This is a software adapter: its figures say nothing about a GPU.")
    for measure, title in _MEASURES.items():
        if (table := _table(results, measure))[2:]:
            lines += ["", f"{title}, in milliseconds:", "", *table]
    if large := [case for case in results["large_cases"] if "error" not in case]:
        lines += ["", "One call in a new process, and the memory that it adds:", ""]
        lines += _large_table(large)
    missing: dict[str, list[str]] = {}
    for case in results["large_cases"]:
        if "error" in case:
            missing.setdefault(f"{OURS}: {case['error']}", []).append(case["name"])
    for case in results["cases"]:
        for library, figures in case["seconds"].items():
            if "error" in figures:
                missing.setdefault(f"{_title(library)}: {figures['error']}", []).append(
                    case["name"]
                )
    if missing:
        lines += ["", "Missing figures:", ""]
        lines += [f"- {cause} ({', '.join(names)})" for cause, names in missing.items()]
    return "\n".join(lines)


def _title(library: str) -> str:
    return PEERS[library].title if library in PEERS else library


def _table(results: dict[str, Any], measure: str) -> list[str]:
    timed = [
        (case, library)
        for case in results["cases"]
        for library, figures in case["seconds"].items()
        if measure in figures
    ]
    cases = {case["name"]: case for case, _ in timed}.values()
    libraries = [OURS, *(name for name in PEERS if any(name == library for _, library in timed))]
    rows = [["case", *map(_title, libraries)]]
    for case in cases:
        seconds = [case["seconds"].get(library, {}).get(measure) for library in libraries]
        rows.append([case["name"], *map(_milliseconds, seconds)])
        if measure == "kernel":
            least = (case["bytes"] or 0) / results["copy_bytes_per_second"]
            rows[-1].insert(2, f"{least / seconds[0]:.0%}" if least and seconds[0] else "-")
    if measure == "kernel":
        rows[0].insert(2, "of ceiling")
    return _markdown(rows)


def _large_table(cases: Sequence[dict[str, Any]]) -> list[str]:
    rows = [["case", "ms", "host memory", "GPU buffers"]]
    for case in cases:
        memory = [case[name] for name in ("host_bytes", "device_bytes")]
        sizes = ["-" if nbytes is None else format_bytes(nbytes) for nbytes in memory]
        rows.append([case["name"], _milliseconds(case["seconds"]), *sizes])
    return _markdown(rows)


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    decimals = sum(seconds < bound for bound in (1e-1, 1e-2, 1e-3))
    return f"{seconds * 1e3:.{decimals}f}"


def _markdown(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return [
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in (rows[0], rule, *rows[1:])
    ]
