"""The `bench` command: check the arguments, choose the size and the cases, show the results."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxwgpu.errors import OptionError, format_bytes
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.tools.bench import plots as plotting
from jaxwgpu.tools.bench.cases import Case, cases
from jaxwgpu.tools.bench.fused import fused_cases, keops_cases, large_cases
from jaxwgpu.tools.bench.peers import PEERS
from jaxwgpu.tools.bench.products import product_cases
from jaxwgpu.tools.bench.programs import PROGRAMS
from jaxwgpu.tools.bench.report import tables
from jaxwgpu.tools.bench.shapes import sweep_cases
from jaxwgpu.tools.bench.sizes import size_cases, streamed_cases
from jaxwgpu.tools.bench.stages import ARRAYS_IN_A_BATCH, Run, save
from jaxwgpu.tools.bench.summary import STAGES, has_failed
from jaxwgpu.tools.bench.whole import program_cases

_BYTES_BY_KIND = {"discrete": 2**30, "integrated": 2**28, "other": 2**26, "software": 2**23}
# Where a card's free memory cannot be measured, all the arrays together suit a card of 2 GiB.
MAX_UNMEASURED_BYTES = 2**27

# Beside a batch's resident inputs, `add` holds two uploaded ones and a result, and the copy two.
_ARRAYS_AT_ONCE = ARRAYS_IN_A_BATCH + 5


def bench(
    *,
    nbytes: int | None,
    only: Sequence[str],
    peers: Sequence[str] | None,
    peer_seconds: float,
    json_path: str | None,
    plots: str | None = None,
) -> int:
    """Print the results, and return the exit status."""
    _check_outputs(json_path, plots)
    device = open_device(current_options().adapter)
    nbytes = nbytes or _fitting_size(device)
    if nbytes > device.target.binding_bytes:
        raise OptionError(
            f"--size is {format_bytes(nbytes)}, but the copy that sets the ceiling needs it in one "
            f"piece, and {device.adapter} can bind {format_bytes(device.target.binding_bytes)}."
        )
    # The sweep of the cost model is long, so it runs only if it is named.
    swept = [name for name in PROGRAMS if not {"offload", f"offload {name}"}.isdisjoint(only)]
    chosen = _choose(nbytes, only, may_be_none=bool(swept))
    if peers is None:
        peers = [name for name, peer in PEERS.items() if peer.is_installed()]

    run = Run(device, nbytes, json_path, peers, peer_seconds)
    if any(chosen[stage] for stage in STAGES):
        with run.baselines() as busy:
            for stage in STAGES:
                run.time_stage(stage, chosen[stage], busy)
    run.time_programs(chosen["program_cases"])
    run.time_large(chosen["large_cases"])
    run.time_choices(swept)
    run.progress("done", is_last=True)
    return _show(run.results, json_path, plots)


def replay(saved: str, *, json_path: str | None, plots: str | None) -> int:
    """Show what an earlier run saved."""
    _check_outputs(json_path, plots)
    try:
        results = json.loads(Path(saved).read_text())
        tables(results)
    except OSError as error:
        raise OptionError(f"--from cannot read {saved}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise OptionError(f"--from names {saved}, which bench --json did not write.") from error
    return _show(results, json_path, plots)


def _check_outputs(json_path: str | None, plots: str | None) -> None:
    if plots:
        plotting.prepare(plots)
    if json_path and not Path(json_path).parent.is_dir():
        raise OptionError(f"--json names {json_path}, whose folder does not exist.")


def _show(results: dict[str, Any], json_path: str | None, plots: str | None) -> int:
    save(results, json_path)
    print(json.dumps(results, indent=1) if json_path == "-" else tables(results))
    if plots:
        written = ", ".join(map(str, plotting.draw(results, plots)))
        print(f"Plots: {written or 'none, as no sweep has figures to draw'}", file=sys.stderr)
    return int(has_failed(results))


def _fitting_size(device: Device) -> int:
    nbytes = min(_BYTES_BY_KIND[device.adapter.kind], device.target.binding_bytes)
    if device.adapter.kind == "discrete" and not device.has_own_memory:
        nbytes = min(nbytes, MAX_UNMEASURED_BYTES)
    while nbytes > 2**20 and not device.has_room(nbytes * _ARRAYS_AT_ONCE):
        nbytes //= 2
    return nbytes


def _choose(nbytes: int, only: Sequence[str], *, may_be_none: bool) -> dict[str, list[Case]]:
    listed = {
        "cases": [*cases(nbytes), *fused_cases(nbytes)],
        "sweep_cases": sweep_cases(nbytes),
        "size_cases": size_cases(nbytes),
        "product_cases": product_cases(nbytes),
        "keops_cases": keops_cases(nbytes),
        "program_cases": program_cases(nbytes),
        "large_cases": [*streamed_cases(nbytes), *large_cases(nbytes)],
    }
    chosen = {
        stage: [case for case in own if not only or any(text in case.name for text in only)]
        for stage, own in listed.items()
    }
    if not may_be_none and not any(chosen.values()):
        names = "; ".join(case.name for own in listed.values() for case in own)
        raise OptionError(f"--only matches no case. The cases are: {names}; offload.")
    return chosen
