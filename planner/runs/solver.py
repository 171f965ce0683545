"""The child process that answers one question, so that a crash or a kill harms that run alone.

It reads a Question as one line of JSON; any later byte means "stop with the best so far". It writes a line of JSON
for each step of progress, and then one with its `answer` or its `refusal`.
"""

import json
import os
import sys
import threading
from typing import Any, BinaryIO

from planner import processes
from planner.solving import Question, answer


def listen(orders: BinaryIO, stop: threading.Event) -> None:
    while orders.read(1):
        stop.set()
    processes.end_group()


def main() -> None:
    # Private copies of both pipes, so that nothing a library prints or reads gets into the conversation.
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    question = Question(**json.loads(orders.readline()))
    stop = threading.Event()
    threading.Thread(target=listen, args=[orders, stop], daemon=True).start()

    from optimizer.jobs import Progress, Unplannable

    seeks_gpus = question.document.get("scenario", {}).get("objective", "gpus") == "gpus"

    def report(**message: Any) -> None:
        print(json.dumps(message), file=reports, flush=True)

    def on_progress(progress: Progress) -> None:
        figures = {name: getattr(progress, name) for name in ("gpus", "bound", "seconds", "phase")}
        # Under another objective, the distance to the most GPUs says nothing of how good the plan is.
        known = seeks_gpus and progress.bound and progress.gpus is not None
        report(progress=figures | {"gap": 1 - figures["gpus"] / figures["bound"] if known else None})

    try:
        report(answer=answer(question, on_progress, stop.is_set))
    except Unplannable as error:
        report(refusal=str(error))
    except MemoryError:
        report(refusal="The solver ran out of memory. Plan fewer halls at a time, or use a larger machine.")
    sys.stderr.flush()
    processes.end_group()


if __name__ == "__main__":
    main()
