"""Run the demo, notebooks, tests or linters in a virtual environment that this script makes.

python dev.py demo
python dev.py notebooks [JupyterLab's arguments]
python dev.py test [pytest's arguments]
python dev.py lint
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv-{}.{}".format(*sys.version_info)
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / ("python.exe" if os.name == "nt" else "python"))

# For each command: the extras that it needs, and what it runs.
COMMANDS = {
    "demo": ("demo", [[PYTHON, "examples/digits.py"]]),
    # Served from the repository's root, so that the notebooks' links to docs/ work.
    "notebooks": (
        "notebooks",
        [[PYTHON, "-m", "jupyterlab", "--LabApp.default_url=/lab/tree/notebooks"]],
    ),
    # With `worksteal`, neighbouring tests stay in one process, and share what they compile.
    "test": (
        "test",
        [[PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]],
    ),
    "lint": (
        "lint,examples",
        [
            [PYTHON, "-m", "ruff", "check"],
            [PYTHON, "-m", "ruff", "format", "--check"],
            [PYTHON, "-m", "pyright", "--pythonpath", PYTHON],
            [str(SCRIPTS / "lint-imports")],
        ],
    ),
}


def install(extras: str) -> None:
    """Install the project with `extras`, unless that was done for this `pyproject.toml`."""
    stamp = ENVIRONMENT / f"installed-{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT.name}. The first time takes a minute or two.", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot install pip. On Debian or Ubuntu: apt install python3-venv")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("pip failed; its message is above. Run this again once that is mended.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("jaxwgpu needs Python 3.11 or later.")
    if not arguments or arguments[0] not in COMMANDS:
        print(__doc__)
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    extras, steps = COMMANDS[arguments[0]]
    install(extras)
    if arguments[0] == "notebooks":
        # Ctrl-C is JupyterLab's to answer: it asks first, and then stops its kernels.
        signal.signal(signal.SIGINT, lambda *_: None)
    for step in steps:
        if status := subprocess.call([*step, *arguments[1:]], cwd=ROOT):
            return status
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
