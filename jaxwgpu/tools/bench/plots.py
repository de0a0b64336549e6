"""Draw the applications, the programs and the sweeps as SVG files."""

import importlib
import importlib.util
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from jaxwgpu.errors import OptionError, format_bytes
from jaxwgpu.tools.bench import report
from jaxwgpu.tools.bench.libraries import OURS, PEERS
from jaxwgpu.tools.bench.report import HOST_PEER, Results, Rows, column, grouped, ratios

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#555555"
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    # Text stays text, and the same figures give the same file.
    "svg.fonttype": "none",
    "svg.hashsalt": OURS,
}


def prepare(folder: str) -> None:
    """Makes the folder, and refuses now what would otherwise fail after minutes of timing."""
    if not importlib.util.find_spec("matplotlib"):
        raise OptionError(
            "--plots needs matplotlib. Install it, or save the figures with --json FILE and "
            "draw them elsewhere with --from FILE."
        )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(f"--plots cannot make the folder {folder}: {error.strerror}.") from error


def draw(results: Results, folder: str) -> list[Path]:
    """Returns the files written. A sweep with nothing to show has none."""
    cases, written = results["cases"], []
    programs, steps = report.offloaded_programs(cases["programs"]), cases["applications"]
    # Each plot shows the rows for which a figure is known.
    plots = {
        "applications.svg": (partial(_times, "step"), steps, ratios(steps, "step", [HOST_PEER])),
        "programs.svg": (
            partial(_times, "resident"),
            programs,
            ratios(programs, "resident", [HOST_PEER]),
        ),
        "offload.svg": (_choices, cases["offload"], column(cases["offload"], "jit")),
        "shapes.svg": (_shapes, cases["sweep"], ratios(cases["sweep"], "kernel")),
        "sizes.svg": (_sizes, cases["sizes"], column(cases["sizes"], "host")),
    }
    with importlib.import_module("matplotlib").rc_context(_STYLE):
        for name, (plot, rows, figures) in plots.items():
            if shown := report.having(rows, figures):
                figure = importlib.import_module("matplotlib.figure").Figure(layout="constrained")
                plot(figure, shown, results)
                written.append(Path(folder, name))
                figure.savefig(written[-1], metadata={"Date": None})
    return written


def _times(measure: str, figure: Any, rows: Rows, results: Results) -> None:
    rows = [rows[k] for k in column(rows, measure, HOST_PEER).argsort()]
    names = [row["op"] for row in rows]
    marks = [
        (OURS, "jw.fuse", _BLUE, "o"),
        ("xla-cuda", "jax.jit on CUDA", _ORANGE, "x"),
        (HOST_PEER, f"jax.jit on {results['cpu_count']} CPU cores", _GREY, "s"),
    ]
    figure.set_size_inches(8, 1 + len(names) / 4.5)
    axes = figure.subplots()
    for library, label, colour, marker in marks:
        axes.plot(1e3 * column(rows, measure, library), names, marker, color=colour, label=label)
    axes.set(xscale="log", xlabel=f"milliseconds for a call, on {results['adapter']}")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3)


def _choices(figure: Any, rows: Rows, _: Results) -> None:
    by_cores = grouped(rows, "cores")
    figure.set_size_inches(8, 0.6 + 2.3 * len(by_cores))
    panels = figure.subplots(len(by_cores), 2, sharex=True, sharey=True, squeeze=False)
    for (cores, group), row in zip(by_cores.items(), panels, strict=True):
        jit = column(group, "jit")
        for (place, source), axes in zip(report.PLACES.items(), row, strict=True):
            for offload, label, style in [
                ("always", 'offload="always"', dict(marker="x", color=_ORANGE, markersize=4)),
                ("auto", "the default", dict(marker=".", color=_BLUE)),
            ]:
                shares = column(group, f"{offload} {place}") / jit
                axes.plot(1e3 * jit, shares, linestyle="", label=label, **style)
            axes.axhline(1, color="black", linewidth=0.8)
            axes.set(xscale="log", yscale="log", title=f"{cores} cores, {source}")
            axes.xaxis.set_major_formatter("{x:,g}")
            axes.yaxis.set_major_formatter("{x:g}")
        row[0].set_ylabel("time of fuse over jit's")
    for axes in panels[-1]:
        axes.set_xlabel("milliseconds under jit")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def _shapes(figure: Any, rows: Rows, results: Results) -> None:
    rows = [rows[k] for k in ratios(rows, "kernel").argsort()]
    shares = ratios(rows, "kernel")
    figure.set_size_inches(8, 3.4)
    axes = figure.subplots()
    for dtype, colour in (("float32", _BLUE), ("bfloat16", _ORANGE)):
        if (ranks := np.flatnonzero([row["dtype"] == dtype for row in rows])).size:
            axes.bar(ranks + 1, shares[ranks] - 1, bottom=1, color=colour, label=dtype)
    axes.axhline(1, color="black", linewidth=0.8)
    label = f"geometric mean, {geometric_mean(shares):.2f}"
    axes.axhline(geometric_mean(shares), color=_GREY, linewidth=0.8, linestyle="--", label=label)
    axes.set_yscale("log", base=2)
    axes.set_ylim(min(0.5, shares[0] / 1.2), max(2, shares[-1] * 1.2))
    axes.yaxis.set_major_formatter(lambda y, _: f"{y:g}" if y >= 1 else f"1/{1 / y:g}")
    worst = f"{rows[-1]['name'].removeprefix('sweep ')}, at {shares[-1]:.2f}"
    axes.set(xticks=[], xlabel=f"{len(rows)} cases, sorted. The worst is {worst}")
    axes.set_ylabel("our time over the faster peer's")
    axes.set_title(f"Kernels on {results['adapter']}: below 1, {OURS} is faster", loc="left")
    axes.legend(loc="lower right")


def _sizes(figure: Any, rows: Rows, results: Results) -> None:
    by_op = grouped(rows, "op")
    lines = [
        (OURS, "host", f"{OURS} from host memory", _ORANGE),
        (OURS, "resident", f"{OURS} from put", _BLUE),
        (HOST_PEER, "host", f"{PEERS[HOST_PEER].title}, {results['cpu_count']} cores", _GREY),
    ]
    figure.set_size_inches(8, 3.2)
    panels = figure.subplots(1, len(by_op), sharex=True, sharey=True, squeeze=False)[0]
    for (op, group), axes in zip(by_op.items(), panels, strict=True):
        axes.set(xscale="log", yscale="log", title=f"{op} of rows")
        sizes = [4 * np.prod(row["shapes"][0]) for row in group]
        for library, measure, label, colour in lines:
            if ((seconds := column(group, measure, library)) > 0).any():
                axes.plot(sizes, 1e3 * seconds, ".-", color=colour, label=label)
        axes.xaxis.set_major_locator(importlib.import_module("matplotlib.ticker").LogLocator(1024))
        axes.xaxis.set_major_formatter(lambda size, _: format_bytes(size))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("milliseconds for a whole call")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
