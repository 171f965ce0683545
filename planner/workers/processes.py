"""Child processes that never outlive their parent.

A child holds a pipe from its parent as standard input. The pipe closes however the parent ends, kill -9 included.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import PIPE, Popen


def start(module: str, *arguments: str, output: int | None = None, files: Sequence[int] = ()) -> Popen[bytes]:
    """Run a module of this copy of Hallplan, whatever the working folder holds, out of reach of Ctrl-C."""
    return Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=Path(__file__).resolve().parents[2],
        stdin=PIPE,
        stdout=output,
        stderr=output,
        pass_fds=files,
        # Not a session of its own: Linux shares the cores evenly between sessions, whatever a solver's niceness.
        process_group=0,
    )


def end_with_parent(on_request: Callable[[], None]) -> None:
    """In a child of `start`. A byte is a request to end. With none, the parent was killed."""

    def watch() -> None:
        try:
            if os.read(0, 1):
                on_request()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def end_group() -> None:
    """In a child of `start`: end at once, with the processes that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def kill_group(child: Popen[bytes]) -> None:
    """In the parent: end a child of `start`, with the processes that it started."""
    try:
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass  # All of them have ended.
    child.wait()
