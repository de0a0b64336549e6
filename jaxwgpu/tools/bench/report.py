"""The benchmark's results as Markdown tables, which read well in a terminal too.

Results have a row for each case. A column of figures is an array, with NaN where one is missing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench.fused import SQUARE
from jaxwgpu.tools.bench.libraries import LIBRARIES, OURS, PEERS
from jaxwgpu.tools.bench.programs import PROGRAMS

Results = dict[str, Any]
Rows = list[dict[str, Any]]

HOST_PEER = "xla-cpu"
_XLA_PEERS = ("xla-cuda", HOST_PEER)
PLACES = {"host": "from host memory", "put": "from put"}

# The kind of case, the measure and the title of each table.
_TABLES = [
    ("functions", "kernel", "Kernels alone"),
    ("functions", "resident", "A call on data already on the GPU, with its result on the host"),
    ("functions", "host", "A call from host memory to host memory"),
    ("sweep", "kernel", "The shape sweep's kernels"),
    ("sizes", "resident", "Whole calls by size, from put"),
    ("sizes", "host", "Whole calls by size, from host memory"),
    ("products", "kernel", "The kernels of matrix products"),
    ("convolutions", "kernel", "The kernels of convolutions"),
    ("transforms", "kernel", "The kernels of FFTs"),
    ("keops", "kernel", "Kernels over all pairs"),
    ("keops", "resident", "The same as whole calls on data already on the GPU"),
    ("programs", "resident", "Whole programs at their {size} size"),
    ("applications", "step", "A step of each application at its {size} size"),
    ("long_steps", "step", "The same for applications with longer steps"),
    ("large", "resident", "Large inputs from the host (var under a memory_limit of --size)"),
]
_UNCHECKED = "\n\n? marks an unchecked answer. No other library that answered agrees with it."


def _milliseconds(seconds: float) -> str:
    decimals = sum(seconds < bound for bound in (1e-1, 1e-2, 1e-3))
    return f"{seconds * 1e3:.{decimals}f}"


# By heading, the figures of ours that are shown beside whole calls, and how each is written.
_BESIDE_A_CALL = {
    "in kernels": ("kernel", _milliseconds),
    "first call": ("first_call", _milliseconds),
    "callbacks": ("callbacks", "{:.0f}".format),
    "dispatches": ("dispatches", "{:.0f}".format),
    "up": ("bytes_uploaded", format_bytes),
    "down": ("bytes_downloaded", format_bytes),
    "host memory": ("host_bytes", format_bytes),
    "GPU buffers": ("device_bytes", format_bytes),
}


def every_row(results: Results) -> Rows:
    return [row for rows in results["cases"].values() for row in rows]


def column(rows: Rows, figure: str, library: str = OURS) -> np.ndarray:
    return np.array([row["figures"].get(library, {}).get(figure) for row in rows], float)


def facts(rows: Rows, fact: str) -> np.ndarray:
    return np.array([row.get(fact) for row in rows], float)


def _best(rows: Rows, measure: str, libraries: Iterable[str]) -> np.ndarray:
    return np.fmin.reduce([column(rows, measure, library) for library in libraries])


def ratios(rows: Rows, measure: str, peers: Iterable[str] = PEERS) -> np.ndarray:
    """Returns our time over that of the fastest of these peers."""
    return column(rows, measure) / _best(rows, measure, peers)


def having(rows: Rows, figures: np.ndarray) -> Rows:
    """Returns the rows whose figure is known, and is not zero."""
    return [rows[k] for k in np.flatnonzero(figures > 0)]


def offloaded_programs(rows: Rows) -> Rows:
    """Returns the rows of the whole programs that reached the GPU."""
    return [row for row in having(rows, column(rows, "callbacks")) if row["op"] in PROGRAMS]


def grouped(rows: Rows, fact: str) -> dict[Any, Rows]:
    return {row[fact]: [other for other in rows if other[fact] == row[fact]] for row in rows}


def tables(results: Results) -> str:
    return "\n\n".join(filter(None, _paragraphs(results)))


def _paragraphs(results: Results) -> Iterator[str]:
    cases, ceiling = results["cases"], np.nan
    versions = ", ".join(f"{name} {version}" for name, version in results["versions"].items())
    yield f"{results['adapter']}, {results['cpu_count']} CPU cores\n{versions}"
    if copy := cases["ceiling"]:
        (ceiling,) = facts(copy, "nbytes") / column(copy, "kernel")
        size, speed = format_bytes(results["nbytes"]), ceiling / 1e9
        yield f"Inputs of {size}. Copy ceiling: {speed:.4g} GB/s, read plus written."
    if results["is_software"]:
        yield "This is a software adapter: its figures say nothing about a GPU."
    for kind, measure, title in _TABLES:
        rows, title = (
            cases.get(kind, []),
            title.format(size="full" if results["is_full"] else "small"),
        )
        yield _times(title, having(rows, _best(rows, measure, LIBRARIES)), measure, ceiling)
        if measure == "kernel":
            yield _summary([row for row in rows if row["op"] != SQUARE], measure, list(PEERS))
        for peer in _XLA_PEERS:
            if kind == "programs":
                yield _summary(offloaded_programs(rows), measure, [peer])
            if measure == "step":
                yield _summary(having(rows, column(rows, "dispatches")), measure, [peer])
    yield _choices(cases["offload"])
    yield _missing(every_row(results))


def _times(title: str, rows: Rows, measure: str, ceiling: float) -> str:
    """Returns a table of each library's times, and of whatever else these cases have measured."""
    columns = {"case": [row["name"] for row in rows]}
    for name, library in LIBRARIES.items():
        marks = ["?" * (row["figures"].get(name, {}).get("agrees_with") == []) for row in rows]
        cells = _cells(column(rows, measure, name), _milliseconds)
        columns[library.title] = [cell + mark for cell, mark in zip(cells, marks, strict=True)]
    each_xla = {f"over {PEERS[peer].title}": [peer] for peer in _XLA_PEERS}
    for heading, peers in (each_xla if measure == "step" else {"ratio": PEERS}).items():
        columns[heading] = _cells(ratios(rows, measure, peers), "{:.2f}".format)
    if measure == "kernel":
        kernel = column(rows, "kernel")
        columns["of ceiling"] = _cells(facts(rows, "nbytes") / ceiling / kernel, "{:.0%}".format)
        columns["TFLOP/s"] = _cells(facts(rows, "flops") / kernel / 1e12, "{:.3g}".format)
    else:
        for heading, (figure, text) in _BESIDE_A_CALL.items():
            columns[heading] = _cells(column(rows, figure), text)
    shown = [[heading, *cells] for heading, cells in columns.items() if set(cells) - {"-"}]
    table = _table(f"{title}, in milliseconds", *zip(*shown, strict=True))
    return table + _UNCHECKED * ("?" in table)


def _summary(rows: Rows, measure: str, peers: list[str]) -> str:
    """Returns the mean, median and worst of our ratios in words, or nothing if there are none."""
    shares = ratios(rows, measure, peers)
    if not (known := shares[shares > 0]).size:
        return ""
    whose = "the faster peer's" if peers[1:] else f"that of {PEERS[peers[0]].title}"
    return (
        f"Our time over {whose}, in {known.size} of {len(rows)} cases that ran on the GPU: "
        f"geometric mean {geometric_mean(known):#.3g}, median {np.median(known):#.3g}, "
        f"worst {known.max():#.3g} ({rows[np.nanargmax(shares)]['name']})."
    )


def _choices(rows: Rows) -> str:
    lines = [["arguments", "cases", "within 1.5 of the better", "worst over jit", "which"]]
    for cores, group in grouped(having(rows, column(rows, "jit")), "cores").items():
        for place, source in PLACES.items():
            jit, auto = column(group, "jit"), column(group, f"auto {place}")
            near = auto <= 1.5 * np.minimum(jit, column(group, f"always {place}"))
            worst = np.argmax(auto / jit)
            which = f"{group[worst]['op']}, {_milliseconds(jit[worst])} ms in jit"
            counts = [str(len(group)), str(near.sum()), f"{auto[worst] / jit[worst]:.2f}"]
            lines.append([f"{source}, on {cores} cores", *counts, which])
    return _table("The default's choices, from tiny to full size", *lines)


def _missing(rows: Rows) -> str:
    missing: dict[str, list[str]] = {}
    for row in rows:
        for library, figures in row["figures"].items():
            skipped = figures.get("skipped")
            if cause := f"skipped, as {skipped}" if skipped else figures.get("error"):
                missing.setdefault(f"{LIBRARIES[library].title}: {cause}", []).append(row["name"])
    lines = [f"- {cause} ({'; '.join(names)})" for cause, names in missing.items()]
    return "\n".join(["Missing figures:", "", *lines]) if lines else ""


def _cells(values: np.ndarray, text: Callable[[Any], str]) -> list[str]:
    return [text(value) if np.isfinite(value) else "-" for value in values]


def _table(title: str, *rows: Sequence[str]) -> str:
    """Returns a table whose headings are the first row, or nothing if there is no other row."""
    if not rows[1:]:
        return ""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in (rows[0], rule, *rows[1:])
    ]
    return "\n".join([f"{title}:", "", *lines])
