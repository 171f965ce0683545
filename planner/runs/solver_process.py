"""The worker's side of the conversation with planner.runs.solver."""

import json
import logging
import queue
import subprocess
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, Self, cast

import psutil
from django.conf import settings

from planner.planning.questions import Question
from planner.workers import processes

log = logging.getLogger(__name__)


def memory_cap() -> int:
    """In bytes."""
    return settings.SOLVER_MEMORY_MB * 10**6 if settings.SOLVER_MEMORY_MB else _machine_memory() // 2


@cache
def _machine_memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))  # a container's limit
    return total


class SolverProcess:
    """`news` holds the latest `progress`, a `request` that awaits its reply, and in the end an `answer` or a
    `refusal`, unless the solver crashed. What the solver prints is logged under `label`.
    """

    def __init__(self, question: Question, label: str) -> None:
        self.news: dict[str, Any] = {}
        self._process = processes.start("planner.runs.solver", output=subprocess.PIPE)
        self._orders: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._orders.put(vars(question))
        self._wake, self._silent, self._stopping = threading.Event(), False, False
        # Threads do all that can block, so that the run's heartbeat and its cancelling never wait for a pipe.
        self._threads = [
            threading.Thread(target=self._write, daemon=True),
            threading.Thread(target=self._read, daemon=True),
            threading.Thread(target=self._log, args=[label], daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes.kill_group(self._process)
        self._orders.put(None)
        for thread in self._threads:
            thread.join()

    def has_ended(self, *, wait: float) -> bool:
        """A new request cuts the wait short."""
        self._wake.wait(wait)
        self._wake.clear()
        return self._silent or self._process.poll() is not None

    def ask_to_stop(self) -> None:
        if not self._stopping:
            self._stopping = True
            self._orders.put({"stop": True})

    def reply(self, value: Any) -> None:
        del self.news["request"]
        self._orders.put({"reply": value})

    def memory(self) -> int:
        """Resident bytes. A limit on address space would not do: threads reserve far more than they use."""
        try:
            return psutil.Process(self._process.pid).memory_info().rss
        except psutil.Error:
            return 0

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def _write(self) -> None:
        # An error means that it has ended, which has_ended reports.
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            while (order := self._orders.get()) is not None:
                pipe.write(json.dumps(order).encode() + b"\n")
                pipe.flush()

    def _read(self) -> None:
        with cast(IO[bytes], self._process.stdout) as reports:
            for line in reports:
                # A crash may cut the last line short.
                if line.endswith(b"\n"):
                    self.news.update(report := json.loads(line))
                    if "request" in report:
                        self._wake.set()
        self._silent = True
        self._wake.set()

    def _log(self, label: str) -> None:
        with cast(IO[bytes], self._process.stderr) as lines:
            for line in lines:
                log.warning("%s, solver: %s", label, line.decode(errors="replace").rstrip())
