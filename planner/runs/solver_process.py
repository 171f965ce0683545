"""The worker's side of the conversation with planner.runs.solver."""

import json
import subprocess
import threading
from contextlib import suppress
from typing import IO, Any, Self, cast

from planner import processes
from planner.solving import Question


class SolverProcess:
    """`news` holds the latest `progress`, and in the end an `answer` or a `refusal`, unless the solver crashed."""

    def __init__(self, question: Question) -> None:
        self.news: dict[str, Any] = {}
        self._process = processes.start("planner.runs.solver", stdout=subprocess.PIPE)
        self._orders = cast(IO[bytes], self._process.stdin)
        self._asked = threading.Event()
        # A thread does all that can block, so that the run's heartbeat and its cancelling never wait for a pipe.
        self._talker = threading.Thread(target=self._talk, args=[question], daemon=True)
        self._talker.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes.kill_group(self._process)
        self._talker.join()
        with suppress(OSError):
            self._orders.close()

    def has_ended(self, *, wait: float) -> bool:
        self._talker.join(wait)
        return not self._talker.is_alive() or self._process.poll() is not None

    def ask_to_stop(self) -> None:
        if self._asked.is_set():
            self._send(b".")

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def _talk(self, question: Question) -> None:
        self._send(json.dumps(vars(question)).encode() + b"\n")
        self._asked.set()
        with cast(IO[bytes], self._process.stdout) as reports:
            for line in reports:
                # A crash may cut the last line short.
                if line.endswith(b"\n"):
                    self.news.update(json.loads(line))

    def _send(self, data: bytes) -> None:
        with suppress(OSError):  # It has ended, which has_ended reports.
            self._orders.write(data)
            self._orders.flush()
