"""The benchmark's results as Markdown tables, which read well in a terminal too."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench import offload
from jaxwgpu.tools.bench.ours import OURS, SMALL_CALL_ELEMENTS
from jaxwgpu.tools.bench.peers import PEERS
from jaxwgpu.tools.bench.products import SQUARE
from jaxwgpu.tools.bench.summary import HOST_PEER, SOURCES, program_ratios, ratio, timed_cases

_MEASURES = {
    "kernel": "Kernels alone",
    "resident": "A call on data already on the GPU, with its result on the host",
    "host": "A call from host memory to host memory",
}


def tables(results: dict[str, Any]) -> str:
    lines = [
        f"{results['adapter']}, {results['cpu_count']} CPU cores",
        ", ".join(f"{name} {version}" for name, version in results["versions"].items()),
    ]
    if small := results.get("small_call_seconds"):
        call, bare = small["call"], small["bare"]
        lines += [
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
    for section in (_sweep, _sizes, _products, _keops, _programs, _choices, _large, _missing):
        if own := section(results):
            lines += ["", *own]
    return "\n".join(lines)


def _compared(results: dict[str, Any], stage: str, key: str, title: str) -> list[str]:
    if not (table := _table(results, results.get(stage, []), "kernel"))[2:]:
        return []
    lines = [f"{title}, in milliseconds:", "", *table]
    if summary := results[key]:
        count = sum(case["op"] != SQUARE for case in results[stage])
        lines += [
            "",
            f"Our time over the faster peer's, in {summary['compared']} of "
            f"{count} cases: geometric mean {summary['geometric_mean']:.2f}, "
            f"worst {summary['worst_ratio']:.2f} ({summary['worst_case']}).",
        ]
    return lines


def _sweep(results: dict[str, Any]) -> list[str]:
    return _compared(results, "sweep_cases", "sweep", "The shape sweep's kernels")


def _products(results: dict[str, Any]) -> list[str]:
    return _compared(results, "product_cases", "products", "The kernels of matrix products")


def _keops(results: dict[str, Any]) -> list[str]:
    if not (lines := _compared(results, "keops_cases", "keops", "Kernels over all pairs")):
        return []
    calls = _table(results, results["keops_cases"], "resident")
    return [*lines, "", "The same as whole calls on data already on the GPU:", "", *calls]


def _programs(results: dict[str, Any]) -> list[str]:
    if not (cases := results.get("program_cases")):
        return []
    libraries = [OURS, *(name for name in PEERS if any(name in c["seconds"] for c in cases))]
    sizes = {
        "up": "bytes_uploaded",
        "down": "bytes_downloaded",
        "GPU buffers": "device_bytes",
        "host memory": "host_bytes",
    }
    rows = [["program", *map(_title, libraries), "in kernels", "first call", "callbacks", *sizes]]
    for case in cases:
        own, *_ = every = [case["seconds"].get(library, {}) for library in libraries]
        rows.append(
            [
                case["op"],
                *(
                    _milliseconds(f.get("program")) + "?" * (f.get("agrees_with") == [])
                    for f in every
                ),
                *(_milliseconds(own.get(name)) for name in ("kernel", "first_call")),
                str(own.get("callbacks", "-")),
                *(_bytes(own.get(name)) for name in sizes.values()),
            ]
        )
    size = "full" if cases[0]["is_full"] else "small"
    lines = [f"Whole programs at their {size} size, in milliseconds:", "", *_markdown(rows)]
    for peer in ("xla-cuda", HOST_PEER):
        if shares := program_ratios(cases, peer):
            worst, mean = max(shares, key=shares.__getitem__), geometric_mean(shares.values())
            lines += [
                "",
                f"Our time over that of {_title(peer)}, in the {len(shares)} programs that ran on "
                f"the GPU: geometric mean {mean:.3g}, worst {shares[worst]:.3g} ({worst}).",
            ]
    if any(cell.endswith("?") for row in rows for cell in row):
        lines += ["", "? marks an unchecked answer. No other library that answered agrees with it."]
    return lines


def _choices(results: dict[str, Any]) -> list[str]:
    groups: dict[tuple[int, str], list[dict[str, Any]]] = {}
    for own in offload.ratios(results.get("choices", [])):
        groups.setdefault((own["cores"], own["place"]), []).append(own)
    rows = [["arguments", "cores", "cases", "within 1.5 of the better", "worst over jit", "which"]]
    for (cores, place), group in groups.items():
        worst = max(group, key=lambda own: own["over_jit"])
        near = sum(own["over_best"] <= 1.5 for own in group)
        which = f"{worst['program']}, {_milliseconds(worst['jit'])} ms in jit"
        rows.append(
            [place, *map(str, (cores, len(group), near)), f"{worst['over_jit']:.2f}", which]
        )
    return (
        ["The default's choices, from tiny to full size:", "", *_markdown(rows)] if groups else []
    )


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
        if cause := _cause(case):
            missing.setdefault(f"{OURS}: {cause}", []).append(case["name"])
    for point in results.get("choices", []):
        if cause := _cause(point):
            missing.setdefault(f"{OURS}: {cause}", []).append(f"offload {point['program']}")
    for case in timed_cases(results):
        for library, figures in case["seconds"].items():
            if cause := _cause(figures):
                missing.setdefault(f"{_title(library)}: {cause}", []).append(case["name"])
    lines = [f"- {cause} ({'; '.join(names)})" for cause, names in missing.items()]
    return ["Missing figures:", "", *lines] if lines else []


def _cause(figures: dict[str, Any]) -> str | None:
    return f"skipped, as {figures['skipped']}" if "skipped" in figures else figures.get("error")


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
        if "flops" in case:
            rows[-1].insert(3, f"{case['flops'] / seconds[0] / 1e12:.3g}" if seconds[0] else "-")
    if measure == "kernel":
        rows[0][2:2] = ["of ceiling", *["TFLOP/s"] * any("flops" in case for case in cases)]
    if any(case.get("ratio") for case in cases):
        ratios = [f"{r:.2f}" if (r := ratio(c["seconds"], measure)) else "-" for c in cases]
        rows = [[*row, cell] for row, cell in zip(rows, ["ratio", *ratios], strict=True)]
    return _markdown(rows)


def _large_table(cases: Sequence[dict[str, Any]]) -> list[str]:
    rows = [["case", "ms", "host memory", "GPU buffers", "memory_limit"]]
    for case in cases:
        memory = [case.get(name) for name in ("host_bytes", "device_bytes", "memory_limit")]
        rows.append([case["name"], _milliseconds(case["seconds"]), *map(_bytes, memory)])
    return _markdown(rows)


def _bytes(nbytes: int | None) -> str:
    return "-" if nbytes is None else format_bytes(nbytes)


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
