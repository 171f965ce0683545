"""Child processes that never outlive their parent.

A child holds a pipe from its parent as standard input. The pipe closes however the parent ends, kill -9 included.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path


def start(module: str, *arguments: str, output: int | None = None) -> subprocess.Popen[bytes]:
    """Run a module of this copy of Hallplan, whatever the working folder holds, out of reach of Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=Path(__file__).resolve().parents[1],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        # Not a session of its own: Linux shares the cores evenly between sessions, whatever a solver's niceness.
        process_group=0,
    )


def end_group() -> None:
    """In a child of `start`: end at once, with the processes that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def kill_group(child: subprocess.Popen[bytes]) -> None:
    """In the parent: end a child of `start`, with the processes that it started."""
    try:
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass  # All of them have ended.
    child.wait()
