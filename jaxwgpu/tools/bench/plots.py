"""Draw the programs and the sweeps as SVG files."""

import importlib
import importlib.util
import math
from pathlib import Path
from typing import Any

from jaxwgpu.errors import OptionError, format_bytes
from jaxwgpu.tools.bench import offload
from jaxwgpu.tools.bench.ours import OURS
from jaxwgpu.tools.bench.peers import PEERS
from jaxwgpu.tools.bench.summary import HOST_PEER, SOURCES, curve, program_ratios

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
    """Refuse now what would otherwise fail after minutes of timing."""
    if not importlib.util.find_spec("matplotlib"):
        raise OptionError(
            "--plots needs matplotlib. Install it, or save the figures with --json FILE and "
            "draw them elsewhere with --from FILE."
        )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(f"--plots cannot make the folder {folder}: {error.strerror}.") from error


def draw(results: dict[str, Any], folder: str) -> list[Path]:
    """Returns the files written. A sweep with nothing to show has none."""
    programs = results.get("program_cases", [])
    plots = {
        "programs.svg": _programs if program_ratios(programs, HOST_PEER) else None,
        "offload.svg": _choices if offload.ratios(results.get("choices", [])) else None,
        "shapes.svg": _shapes if results.get("sweep") else None,
        "sizes.svg": _sizes if results.get("size_cases") else None,
    }
    written = []
    with importlib.import_module("matplotlib").rc_context(_STYLE):
        for name, plot in plots.items():
            if plot:
                figure = importlib.import_module("matplotlib.figure").Figure(layout="constrained")
                plot(figure, results)
                written.append(Path(folder, name))
                figure.savefig(written[-1], metadata={"Date": None})
    return written


def _programs(figure: Any, results: dict[str, Any]) -> None:
    cases = {case["op"]: case["seconds"] for case in results["program_cases"]}
    shares = program_ratios(results["program_cases"], HOST_PEER)
    names = sorted(shares, key=lambda name: cases[name][HOST_PEER]["program"])
    marks = [
        (OURS, "jw.fuse", _BLUE, "o"),
        ("xla-cuda", "jax.jit on CUDA", _ORANGE, "x"),
        (HOST_PEER, f"jax.jit on {results['cpu_count']} CPU cores", _GREY, "s"),
    ]
    figure.set_size_inches(8, 1 + len(names) / 4.5)
    axes = figure.subplots()
    for library, label, colour, marker in marks:
        times = [1e3 * cases[name].get(library, {}).get("program", math.nan) for name in names]
        axes.plot(times, names, marker, color=colour, label=label)
    axes.set(xscale="log", xlabel=f"milliseconds for a call, on {results['adapter']}")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3)


def _choices(figure: Any, results: dict[str, Any]) -> None:
    found = offload.ratios(results["choices"])
    counts = list(dict.fromkeys(own["cores"] for own in found))
    figure.set_size_inches(8, 0.6 + 2.3 * len(counts))
    panels = figure.subplots(len(counts), 2, sharex=True, sharey=True, squeeze=False)
    for cores, row in zip(counts, panels, strict=True):
        for place, axes in zip(offload.PLACES, row, strict=True):
            own = [x for x in found if (x["cores"], x["place"]) == (cores, place)]
            for key, label, style in [
                ("always", 'offload="always"', dict(marker="x", color=_ORANGE, markersize=4)),
                ("over_jit", "the default", dict(marker=".", color=_BLUE)),
            ]:
                times, shares = [1e3 * x["jit"] for x in own], [x[key] for x in own]
                axes.plot(times, shares, linestyle="", label=label, **style)
            axes.axhline(1, color="black", linewidth=0.8)
            source = SOURCES["host" if place == "host" else "resident"]
            axes.set(xscale="log", yscale="log", title=f"{cores} cores, {source}")
            axes.xaxis.set_major_formatter("{x:,g}")
            axes.yaxis.set_major_formatter("{x:g}")
        row[0].set_ylabel("time of fuse over jit's")
    for axes in panels[-1]:
        axes.set_xlabel("milliseconds under jit")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def _shapes(figure: Any, results: dict[str, Any]) -> None:
    ratios = sorted(
        (case["ratio"], case["name"]) for case in results["sweep_cases"] if case["ratio"]
    )
    summary = results["sweep"]
    figure.set_size_inches(8, 3.4)
    axes = figure.subplots()
    for dtype, colour in (("float32", _BLUE), ("bfloat16", _ORANGE)):
        own = {
            rank: ratio - 1
            for rank, (ratio, name) in enumerate(ratios, 1)
            if name.endswith("bfloat16") == (dtype == "bfloat16")
        }
        if own:
            axes.bar(list(own), list(own.values()), bottom=1, color=colour, label=dtype)
    mean = summary["geometric_mean"]
    axes.axhline(1, color="black", linewidth=0.8)
    axes.axhline(
        mean, color=_GREY, linewidth=0.8, linestyle="--", label=f"geometric mean, {mean:.2f}"
    )
    axes.set_yscale("log", base=2)
    axes.set_ylim(min(0.5, ratios[0][0] / 1.2), max(2, ratios[-1][0] * 1.2))
    axes.yaxis.set_major_formatter(
        lambda ratio, _: f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}"
    )
    worst = f"{summary['worst_case'].removeprefix('sweep ')}, at {summary['worst_ratio']:.2f}"
    axes.set(xticks=[], xlabel=f"{len(ratios)} cases, sorted. The worst is {worst}")
    axes.set_ylabel("our time over the faster peer's")
    axes.set_title(f"Kernels on {results['adapter']}: below 1, {OURS} is faster", loc="left")
    axes.legend(loc="lower right")


def _sizes(figure: Any, results: dict[str, Any]) -> None:
    cases = results["size_cases"]
    ops = list(dict.fromkeys(case["op"] for case in cases))
    lines = [
        (OURS, "host", f"{OURS} {SOURCES['host']}", _ORANGE),
        (OURS, "resident", f"{OURS} {SOURCES['resident']}", _BLUE),
        (HOST_PEER, "host", f"{PEERS[HOST_PEER].title}, {results['cpu_count']} cores", _GREY),
    ]
    figure.set_size_inches(8, 3.2)
    panels = figure.subplots(1, len(ops), sharex=True, sharey=True, squeeze=False)[0]
    for op, axes in zip(ops, panels, strict=True):
        axes.set(xscale="log", yscale="log", title=f"{op} of rows")
        for library, measure, label, colour in lines:
            if seconds := curve(cases, op, library, measure):
                milliseconds = [1e3 * own for own in seconds.values()]
                axes.plot(list(seconds), milliseconds, ".-", color=colour, label=label)
        axes.xaxis.set_major_locator(importlib.import_module("matplotlib.ticker").LogLocator(1024))
        axes.xaxis.set_major_formatter(lambda size, _: format_bytes(size))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("milliseconds for a whole call")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
