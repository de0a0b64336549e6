"""Time the programs at full size, compiling included: `python -m tests.run.wall_times [NAME...]`.

Each runs under `python -m jaxwgpu run`, and then under plain `python` on the CPU.
"""

import sys
import time

from tests.run.test_run import PROGRAMS
from tests.support import python


def timed(*arguments):
    started = time.perf_counter()
    result = python(*arguments, "--full", seconds=600, JAX_PLATFORMS="cpu")
    answer = result.stderr.splitlines()[-1] if result.returncode else result.stdout.strip()
    return time.perf_counter() - started, answer


if __name__ == "__main__":
    print("| Program | `run`, s | `python`, s | Gain | What each printed |\n|---|--:|--:|--:|---|")
    for path in PROGRAMS:
        if path.stem in sys.argv or not sys.argv[1:]:
            ours, answer = timed("-m", "jaxwgpu", "run", str(path))
            plain, expected = timed(str(path))
            cells = f"{ours:.1f} | {plain:.1f} | {plain / ours:.2f} | {answer}; {expected}"
            print(f"| `{path.stem}` | {cells} |", flush=True)
