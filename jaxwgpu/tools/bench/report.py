"""The benchmark's results as Markdown tables, which read well in a terminal too."""

from collections.abc import Sequence
from typing import Any

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench.ours import OURS, SMALL_CALL_ELEMENTS
from jaxwgpu.tools.bench.peers import PEERS
from jaxwgpu.tools.bench.summary import HOST_PEER, SOURCES, STAGES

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
        if (table := _table(results, results["cases"], measure))[2:]:
            lines += ["", f"{title}, in milliseconds:", "", *table]
    for section in (_sweep, _sizes, _large, _missing):
        if own := section(results):
            lines += ["", *own]
    return "\n".join(lines)


def _sweep(results: dict[str, Any]) -> list[str]:
    if not (table := _table(results, results.get("sweep_cases", []), "kernel"))[2:]:
        return []
    lines = ["The shape sweep's kernels, in milliseconds:", "", *table]
    if summary := results["sweep"]:
        lines += [
            "",
            f"Our time over the faster peer's, in {summary['compared']} of "
            f"{len(results['sweep_cases'])} cases: geometric mean {summary['geometric_mean']:.2f}, "
            f"worst {summary['worst_ratio']:.2f} ({summary['worst_case']}).",
        ]
    return lines


def _sizes(results: dict[str, Any]) -> list[str]:
    if not (cases := results.get("size_cases")):
        return []
    columns = [*((OURS, measure) for measure in SOURCES), (HOST_PEER, "host")]
    rows = [["case", *SOURCES.values(), _title(HOST_PEER)]]
    for case in sorted(cases, key=lambda case: case["op"]):
        seconds = [case["seconds"].get(library, {}).get(measure) for library, measure in columns]
        rows.append([case["name"], *map(_milliseconds, seconds)])
    lines = ["Whole calls by size, in milliseconds:", "", *_markdown(rows)]
    if results["overtakes"]:
        rows = [["call", *SOURCES.values()]]
        for op, sizes in results["overtakes"].items():
            cells = [format_bytes(sizes[name]) if sizes[name] else "never" for name in SOURCES]
            rows.append([f"{op} of rows", *cells])
        title = f"The size from which {OURS} stays ahead of {_title(HOST_PEER)}:"
        lines += ["", title, "", *_markdown(rows)]
    return lines


def _large(results: dict[str, Any]) -> list[str]:
    if not (cases := [case for case in results["large_cases"] if "seconds" in case]):
        return []
    lines = ["One call in a new process, and the memory that it adds:", "", *_large_table(cases)]
    if ratio := results.get("streamed_ratio"):
        lines += ["", f"Ten times the data take {ratio:.1f} times as long to stream."]
    return lines


def _missing(results: dict[str, Any]) -> list[str]:
    missing: dict[str, list[str]] = {}
    for case in results["large_cases"]:
        if "seconds" not in case:
            cause = case.get("error") or f"skipped, as {case['skipped']}"
            missing.setdefault(f"{OURS}: {cause}", []).append(case["name"])
    for stage in STAGES:
        for case in results.get(stage, []):
            for library, figures in case["seconds"].items():
                if "error" in figures:
                    cause = f"{_title(library)}: {figures['error']}"
                    missing.setdefault(cause, []).append(case["name"])
    lines = [f"- {cause} ({'; '.join(names)})" for cause, names in missing.items()]
    return ["Missing figures:", "", *lines] if lines else []


def _title(library: str) -> str:
    return PEERS[library].title if library in PEERS else library


def _table(results: dict[str, Any], listed: Sequence[dict[str, Any]], measure: str) -> list[str]:
    timed = [
        (case, library)
        for case in listed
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
    if any(case.get("ratio") for case in cases):
        ratios = [f"{case['ratio']:.2f}" if case["ratio"] else "-" for case in cases]
        rows = [[*row, cell] for row, cell in zip(rows, ["ratio", *ratios], strict=True)]
    return _markdown(rows)


def _large_table(cases: Sequence[dict[str, Any]]) -> list[str]:
    rows = [["case", "ms", "host memory", "GPU buffers", "memory_limit"]]
    for case in cases:
        memory = [case.get(name) for name in ("host_bytes", "device_bytes", "memory_limit")]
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
