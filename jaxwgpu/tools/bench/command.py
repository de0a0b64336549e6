"""The `bench` command: choose the size and the cases, have them timed, and show the results."""

import argparse
import itertools
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from jaxwgpu.errors import OptionError, format_bytes
from jaxwgpu.frontend.options import current_options, parse_bytes
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import spare_memory
from jaxwgpu.tools.bench import data, plots
from jaxwgpu.tools.bench.case import Case, Figures, judged
from jaxwgpu.tools.bench.catalogue import PATIENCE, Size, catalogue
from jaxwgpu.tools.bench.libraries import OURS, PEERS
from jaxwgpu.tools.bench.report import Results, every_row, tables
from jaxwgpu.tools.bench.worker import Job, measure_machine, run_in_turns
from jaxwgpu.tools.doctor import versions

_BYTES_BY_KIND = {"discrete": 2**30, "integrated": 2**28, "other": 2**26, "software": 2**23}
# Where a card's free memory cannot be asked for, all the arrays together suit a card of 2 GiB.
_MAX_UNMEASURED_BYTES = 2**27
# The sweep of sizes ends with an input and a result of four times the size.
_ARRAYS_AT_ONCE = 8
# At full size, a program's arguments take up to a gibibyte, and XLA CPU stores all pairs.
_FULL_INPUT_BYTES, _FULL_HOST_BYTES = 2**28, 2**34
# XLA CUDA's compiler can hang for minutes. Nothing else takes a third of this on a gibibyte.
_STALL_SECONDS = 25.0
_NO_LIMIT_SECONDS = 1e6


def bench(arguments: argparse.Namespace) -> int:
    """Times the chosen cases or reads saved figures, shows them, and returns the exit status."""
    if arguments.plots:
        plots.prepare(arguments.plots)
    if arguments.json and not Path(arguments.json).parent.is_dir():
        raise OptionError(f"--json names {arguments.json}, whose folder does not exist.")
    results = _read(arguments.saved) if arguments.saved else _time(arguments)
    _save(results, arguments.json)
    print(json.dumps(results, indent=1) if arguments.json == "-" else tables(results))
    if arguments.plots:
        written = ", ".join(map(str, plots.draw(results, arguments.plots)))
        print(f"Plots: {written or 'none, as no sweep has figures to draw'}", file=sys.stderr)
    return int(any("error" in row["figures"].get(OURS, {}) for row in every_row(results)))


def _read(saved: str) -> Results:
    try:
        results = json.loads(Path(saved).read_text())
        tables(results)
    except OSError as error:
        raise OptionError(f"--from cannot read {saved}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise OptionError(
            f"--from names {saved}, which this version of bench --json did not write. "
            "Run the benchmark again."
        ) from error
    return results


def _time(arguments: argparse.Namespace) -> Results:
    started, device = time.perf_counter(), open_device(current_options().adapter)
    size = _size(device, arguments.size)
    chosen = _choose(catalogue(size), arguments.only)
    cases = {case.name: case for listed in chosen.values() for case in listed}
    installed = {name: version for name, peer in PEERS.items() if (version := peer.version())}
    peers = list(installed) if arguments.peers is None else arguments.peers
    jobs = _jobs(chosen, size, device.adapter.index, peers, arguments.peer_seconds)
    rows = {name: case.facts() | {"figures": {}} for name, case in cases.items()}
    results: Results = {
        "adapter": str(device.adapter),
        "is_software": device.target.software,
        "cpu_count": os.cpu_count(),
        "versions": versions() | {name: installed[name] for name in installed if name in peers},
        **size._asdict(),
        "cases": {kind: [rows[case.name] for case in chosen[kind]] for kind in chosen},
    }

    _progress(started, "computing the expected answers")
    expected = {name: case.expected_sample() for name, case in cases.items()}
    data.arrays.cache_clear()
    if not device.target.software:
        for cores in {case.cores for case in cases.values()}:
            measure_machine(device.adapter.index, cores)
    _progress(started, "starting the processes")
    found: dict[str, dict[str, Figures]] = {name: {} for name in cases}
    count = sum(len(job.names) for job in jobs)
    for number, (library, name, figures) in enumerate(run_in_turns(jobs), 1):
        found[name][library] = figures
        rows[name]["figures"] = checked = judged(cases[name], found[name], expected[name])
        remark = f": {error}" if (error := checked[library].get("error")) else ""
        _progress(started, f"{library}: {name} ({number} of {count}){remark}")
        _save(results, arguments.json)  # A run that is cut short still leaves its figures.
    _progress(started, "done", is_last=True)
    return results


def _size(device: Device, given: str | None) -> Size:
    """Returns the size that `--size` gives, or else the largest that fits."""
    most = device.target.binding_bytes
    if not given:
        nbytes = min(_BYTES_BY_KIND[device.adapter.kind], most)
        if device.memory.total() is None:
            nbytes = min(nbytes, _MAX_UNMEASURED_BYTES)
        while nbytes > 2**20 and not device.has_room(nbytes * _ARRAYS_AT_ONCE):
            nbytes //= 2
    elif (nbytes := parse_bytes("--size", given)) > most:
        raise OptionError(
            f"--size is {format_bytes(nbytes)}, but the copy that sets the ceiling needs it in one "
            f"piece, and {device.adapter} can bind {format_bytes(most)}."
        )
    return Size(nbytes, nbytes >= _FULL_INPUT_BYTES and spare_memory() >= _FULL_HOST_BYTES)


def _choose(kinds: dict[str, list[Case]], only: Sequence[str]) -> dict[str, list[Case]]:
    """Returns the cases that `only` names, by kind, with the copy if any kernel is timed."""
    copy, offload = kinds.pop("ceiling"), kinds.pop("offload")
    chosen = {
        kind: [case for case in cases if not only or any(text in case.name for text in only)]
        for kind, cases in kinds.items()
    }
    needs_copy = any("kernel" in case.measures for cases in chosen.values() for case in cases)
    # The sweep of the cost model is long, so it runs only if it is named in full.
    chosen["offload"] = [case for case in offload if {"offload", f"offload {case.op}"} & set(only)]
    if not any(chosen.values()):
        names = "; ".join(case.name for cases in kinds.values() for case in cases)
        raise OptionError(f"--only matches no case. The cases are: {names}; offload.")
    return {"ceiling": copy if needs_copy else []} | chosen


def _jobs(
    chosen: dict[str, list[Case]], size: Size, adapter: int, peers: list[str], seconds: float
) -> list[Job]:
    """Returns the work of each process: first ours, and then each peer's on each kind of case."""
    jobs: dict[object, Job] = {}
    for case in itertools.chain(*chosen.values()):
        limit = seconds if case.process else _NO_LIMIT_SECONDS
        jobs.setdefault(case.process, Job(OURS, [], size, adapter, limit, limit))
        jobs[case.process].names.append(case.name)
    for kind, peer in itertools.product(chosen, peers):
        if names := [case.name for case in chosen[kind] if peer in case.peers]:
            stall_seconds = _STALL_SECONDS * PATIENCE.get(kind, 1)
            jobs[kind, peer] = Job(peer, names, size, adapter, seconds, stall_seconds)
    return list(jobs.values())


def _progress(started: float, text: str, *, is_last: bool = False) -> None:
    line = f"{time.perf_counter() - started:5.1f} s  {text}"
    if sys.stderr.isatty():
        print(f"\r{line:<79.79}", end="\n" * is_last, file=sys.stderr, flush=True)
    else:
        print(line, file=sys.stderr, flush=True)


def _save(results: Results, json_path: str | None) -> None:
    if json_path and json_path != "-":
        Path(json_path).write_text(json.dumps(results, indent=1) + "\n")
