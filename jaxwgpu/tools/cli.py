"""Parse the command line."""

import argparse
import sys
from collections.abc import Sequence

import jax

from jaxwgpu.errors import Error
from jaxwgpu.frontend.options import options
from jaxwgpu.tools.bench.command import bench
from jaxwgpu.tools.bench.libraries import PEERS
from jaxwgpu.tools.doctor import doctor
from jaxwgpu.tools.run import run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m jaxwgpu")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser("doctor", help="list the adapters and test the chosen one")
    time = commands.add_parser("bench", help="time jaxwgpu beside the libraries installed here")
    launch = commands.add_parser("run", help="run a program with every jax.jit made fuse")
    launch.add_argument(
        "--report", action="store_true", help="at the end, say what ran where, and for how long"
    )
    launch.add_argument("-m", dest="is_module", action="store_true", help="the program is a module")
    launch.add_argument("program", nargs=argparse.REMAINDER, help="a script, and its arguments")
    for command in (check, time):
        command.add_argument("--adapter", help="an index or part of a name (default: the best)")
    check.add_argument(
        "--json", action="store_true", help="print JSON for a bug report; the text goes to stderr"
    )
    time.add_argument("--size", help="of each input, such as 256MiB (default: to fit the adapter)")
    time.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="TEXT",
        help="only cases with one of these in their name, such as sweep, products, keops, "
        "programs, kernel_product, applications, gpt_training or large; `offload` times the "
        "choices of fuse",
    )
    time.add_argument(
        "--peers", nargs="*", choices=list(PEERS), help="only these peers (default: all installed)"
    )
    time.add_argument(
        "--peer-seconds",
        type=float,
        default=300,
        metavar="S",
        help="the time limit of each peer on each kind of case, and of each program, "
        "application and large case of ours (default: 300)",
    )
    time.add_argument(
        "--json",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write JSON to FILE, or in place of the table",
    )
    time.add_argument(
        "--plots", metavar="FOLDER", help="draw the sweeps in FOLDER (needs matplotlib)"
    )
    time.add_argument(
        "--from",
        dest="saved",
        metavar="FILE",
        help="report and plot what --json wrote to FILE, and time nothing",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = (parser := _parser()).parse_args(argv)
    if arguments.command == "run":
        if not arguments.program:
            parser.error("run needs a script, or -m and a module")
        return run(arguments.program, is_module=arguments.is_module, reports=arguments.report)
    # On the CPU platform callbacks copy nothing, and JAX leaves the GPU's memory to us.
    jax.config.update("jax_platforms", "cpu")
    if arguments.command == "doctor":
        return doctor(arguments.adapter, as_json=arguments.json)
    try:
        with options(adapter=arguments.adapter, backend="wgpu", fallback="error"):
            return bench(arguments)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
