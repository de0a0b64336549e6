"""What the figures come to: ratios to the peers, and the sizes at which jaxwgpu pays."""

import math
import statistics
from typing import Any

from jaxwgpu.tools.bench.ours import OURS
from jaxwgpu.tools.bench.products import SQUARE
from jaxwgpu.tools.bench.programs import PROGRAMS

STAGES = ("cases", "sweep_cases", "size_cases", "product_cases", "keops_cases")
"""The keys of the results under which each library's times are listed, but for programs."""
HOST_PEER = "xla-cpu"
SOURCES = {"host": "from host memory", "resident": "from put"}


def summarise(results: dict[str, Any]) -> None:
    """Add the derived figures to `results`, from as many times as it has."""
    for case in (*results["sweep_cases"], *results["product_cases"], *results["keops_cases"]):
        case["ratio"] = ratio(case["seconds"], "kernel")
    results["sweep"] = _sweep(results["sweep_cases"])
    results["products"] = _sweep([c for c in results["product_cases"] if c["op"] != SQUARE])
    results["keops"] = _sweep(results["keops_cases"])
    results["overtakes"] = _overtakes(results["size_cases"])
    streamed = [case["seconds"] for case in results["large_cases"] if case.get("memory_limit")]
    results["streamed_ratio"] = streamed[1] / streamed[0] if len(streamed) == 2 else None


def timed_cases(results: dict[str, Any]) -> list[dict[str, Any]]:
    return [case for stage in (*STAGES, "program_cases") for case in results.get(stage, [])]


def has_failed(results: dict[str, Any]) -> bool:
    own = [case["seconds"].get(OURS, {}) for case in timed_cases(results)]
    return any(
        "error" in figures for figures in own + results["large_cases"] + results.get("choices", [])
    )


def curve(cases: list[dict[str, Any]], op: str, library: str, measure: str) -> dict[int, float]:
    """The size sweep's seconds, by the bytes of the input."""
    return {
        4 * math.prod(case["shapes"][0]): seconds
        for case in cases
        if case["op"] == op and (seconds := case["seconds"].get(library, {}).get(measure))
    }


def ratio(seconds: dict[str, Any], measure: str) -> float | None:
    """Our time over the faster peer's."""
    times = {name: own[measure] for name, own in seconds.items() if own.get(measure)}
    ours = times.pop(OURS, None)
    return ours / min(times.values()) if ours and times else None


def program_ratios(cases: list[dict[str, Any]], peer: str) -> dict[str, float]:
    """Our time over the peer's, in the whole programs that reached the GPU."""
    return {
        case["op"]: case["seconds"][OURS]["program"] / theirs
        for case in cases
        if case["op"] in PROGRAMS
        and case["seconds"].get(OURS, {}).get("callbacks")
        and (theirs := case["seconds"].get(peer, {}).get("program"))
    }


def _sweep(cases: list[dict[str, Any]]) -> dict[str, Any] | None:
    if not (ratios := {case["name"]: case["ratio"] for case in cases if case["ratio"]}):
        return None
    worst = max(ratios, key=ratios.__getitem__)
    return {
        "compared": len(ratios),
        "geometric_mean": statistics.geometric_mean(ratios.values()),
        "worst_case": worst,
        "worst_ratio": ratios[worst],
    }


def _overtakes(cases: list[dict[str, Any]]) -> dict[str, dict[str, int | None]]:
    found = {}
    for op in dict.fromkeys(case["op"] for case in cases):
        if theirs := curve(cases, op, HOST_PEER, "host"):
            found[op] = {name: _lead(curve(cases, op, OURS, name), theirs) for name in SOURCES}
    return found


def _lead(ours: dict[int, float], theirs: dict[int, float]) -> int | None:
    """The least size from which we are faster at every size that both were timed at."""
    least = None
    for size in sorted(ours.keys() & theirs.keys(), reverse=True):
        if ours[size] >= theirs[size]:
            break
        least = size
    return least
