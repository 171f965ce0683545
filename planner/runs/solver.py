"""The child process that answers one question, so that a crash or a kill harms that run alone.

Both sides write lines of JSON. It reads a Question, and later `stop` or the `reply` to a request. It writes its
`progress`, any `request` of its crew, and in the end its `answer` or its `refusal`.
"""

import json
import os
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from optimizer.site.hardware import Record
from optimizer.solving.crew import Crew
from optimizer.solving.running import collect_garbage_seldom
from planner.planning.answering import answer, do_step
from planner.planning.questions import STEP, Question
from planner.workers import processes

# A low priority, so that the search does not slow pages and heartbeats on the same machine.
NICENESS = 10
OUT_OF_MEMORY = "The solver ran out of memory. Plan fewer halls at a time, or use a larger machine."


class Conversation(Crew):
    """Talks to the parent worker, which passes a study's steps on to other workers."""

    # Seconds until another worker begins a step: the hand-out, the broker and starting a process.
    delay = 2.5

    def __init__(self) -> None:
        # Private copies of both pipes, so that nothing a library prints or reads gets into the conversation.
        self._orders, self._reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.question = Question(**json.loads(self._orders.readline()))
        self.stop = threading.Event()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._writing = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def report(self, **message: Any) -> None:
        with self._writing:
            print(json.dumps(message), file=self._reports, flush=True)

    def free(self) -> int:
        return self._request("free")

    def hand_out(self, steps: list[Record]) -> None:
        self._request("hand_out", steps=steps)

    def collect(self) -> list[Record | None]:
        return self._request("collect")

    def _request(self, name: str, **details: Any) -> Any:
        self.report(request={"name": name, **details})
        return self._replies.get()

    def _listen(self) -> None:
        try:
            for order in map(json.loads, self._orders):
                if "reply" in order:
                    self._replies.put(order["reply"])
                else:
                    self.stop.set()
        finally:
            processes.end_group()


def main() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    with suppress(OSError):
        # Should the machine run out of memory before the worker notices, Linux ends this process and no other.
        Path("/proc/self/oom_score_adj").write_text("1000")
    collect_garbage_seldom()
    worker = Conversation()
    question = worker.question

    from optimizer.jobs import Progress, Unplannable

    seeks_gpus = question.document.get("scenario", {}).get("objective", "gpus") == "gpus"

    def on_progress(progress: Progress) -> None:
        figures = {name: getattr(progress, name) for name in ("gpus", "bound", "seconds", "phase")}
        # Under another objective, the distance to the most GPUs says nothing of how good the plan is.
        known = seeks_gpus and progress.bound and progress.gpus is not None
        worker.report(progress=figures | {"gap": 1 - figures["gpus"] / figures["bound"] if known else None})

    try:
        if question.kind == STEP:
            worker.report(answer=do_step(question.document, should_stop=worker.stop.is_set))
        else:
            worker.report(answer=answer(question, on_progress, worker.stop.is_set, worker))
    except Unplannable as error:
        worker.report(refusal=str(error))
    except MemoryError:
        worker.report(refusal=OUT_OF_MEMORY)
    sys.stderr.flush()
    processes.end_group()


if __name__ == "__main__":
    main()
