"""Build an environment from the committed pins, unless it is up to date, and run a module in it.

Usage: environment.py PINS MODULE [ARGUMENT...]. It uses the standard library alone.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def succeeds(*arguments: object) -> bool:
    return PYTHON.exists() and not subprocess.run([PYTHON, *arguments], capture_output=True).returncode


def install(pins: Path) -> None:
    stamp = ENVIRONMENT / f"{pins.name}.installed"
    wanted = hashlib.sha256(bytes(ROOT) + pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {pins.name} into {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr)
    if not succeeds("-m", "pip", "--version"):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.run([*pip, "--requirement", pins, "--editable", ROOT], stdout=sys.stderr).returncode:
        sys.exit("The installation failed: see above. To start afresh, delete .venv.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    install(ROOT / sys.argv[1])
    os.execv(PYTHON, [PYTHON, "-m", *sys.argv[2:]])
