"""Spread one job over two processes on this machine, each with a GPU adapter of its own.

    python examples/two_processes.py              # two adapters of the best kind, or one twice
    python examples/two_processes.py NVIDIA Intel

Each process holds half the rows of a table, and never sees the other half. Together they find each
column's variance and softmax, and a gradient, and check those against float64 NumPy.
"""

import argparse
import os
import socket
import subprocess
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

import jaxwgpu as jw

PROCESSES, ROWS, COLUMNS = 2, 4096, 8
HOST = "127.0.0.1"
SECONDS = 120


def rows_of(process: int) -> np.ndarray:
    """Far from zero, where a variance from sums of squares would have no correct digit."""
    rng = np.random.default_rng(process)
    return (rng.standard_normal((ROWS, COLUMNS)) + 10_000 + process).astype(np.float32)


@jw.fuse
def loss(centre: jax.Array, x: jax.Array) -> jax.Array:
    return jnp.tanh(x - centre).mean()


def work(process: int, port: int) -> None:
    jax.distributed.initialize(
        f"{HOST}:{port}",
        num_processes=PROCESSES,
        process_id=process,
        coordinator_bind_address=f"{HOST}:{port}",
        cluster_detection_method="deactivate",
        initialization_timeout=SECONDS,
    )
    mesh = jax.make_mesh((jax.device_count(),), ("rows",))
    sharding = NamedSharding(mesh, PartitionSpec("rows"))
    x = jax.make_array_from_process_local_data(sharding, rows_of(process))
    centre = np.full(COLUMNS, 10_000, np.float32)

    with jax.set_mesh(mesh), jw.options(fallback="error"), jw.profile() as counted:
        results = jw.var(x, axis=0), jw.softmax(x, axis=0), jax.jit(jax.grad(loss))(centre, x)
        variance, softmax, gradient = (np.asarray(y.addressable_data(0)) for y in results)

    # Only this check needs the whole table.
    whole = np.concatenate([rows_of(each) for each in range(PROCESSES)]).astype(np.float64)
    weights = np.exp(whole - whole.max(0))
    own = np.split(weights / weights.sum(0), jax.device_count())[process * jax.local_device_count()]
    np.testing.assert_allclose(variance, whole.var(0), rtol=1e-5)
    np.testing.assert_allclose(softmax, own, rtol=1e-5)
    np.testing.assert_allclose(
        gradient, -(np.cosh(whole - centre) ** -2).mean(0) / COLUMNS, rtol=1e-5
    )
    report = (
        f"process {process} matches float64: {counted.callbacks} callbacks on {counted.adapter}"
    )
    sys.stdout.write(f"{report}\n")  # In one piece, since both processes write here.
    jax.distributed.shutdown()


def launch(adapters: list[str]) -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    shared = {"JAX_PLATFORMS": "cpu", "JAX_CPU_COLLECTIVES_IMPLEMENTATION": "gloo"}
    workers = [
        subprocess.Popen(
            [sys.executable, __file__, f"--process={process}", f"--port={port}"],
            env=os.environ | shared | {"JAXWGPU_ADAPTER": adapters[process % len(adapters)]},
        )
        for process in range(PROCESSES)
    ]
    # If one fails, the other would wait for it.
    deadline = time.monotonic() + SECONDS
    try:
        while None in (codes := [worker.poll() for worker in workers]):
            if any(codes) or time.monotonic() > deadline:
                break
            time.sleep(0.05)
        return int(codes != [0] * PROCESSES)
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def default_adapters() -> list[str]:
    if chosen := os.environ.get("JAXWGPU_ADAPTER"):
        return [chosen]
    found = jw.adapters()
    if not found:
        sys.exit("There is no adapter. Run `python -m jaxwgpu doctor`.")
    return [str(adapter.index) for adapter in found if adapter.kind == found[0].kind]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Spread one job over two local processes.")
    parser.add_argument("adapters", nargs="*", help="each process's: an index, or part of a name")
    parser.add_argument("--process", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.process is None:
        sys.exit(launch(given.adapters or default_adapters()))
    work(given.process, given.port)
