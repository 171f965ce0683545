"""Plan a site from a file, with no server and no database.

Exits with 0 if there is a plan, 1 if there is none, and 2 on bad input. Ctrl-C stops early with the best plan so far.
"""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inventory.sitefile.fields import Document
from inventory.sitefile.notices import notices
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.validation import validate
from optimizer.cluster.settings import has_cluster
from optimizer.solving.running import collect_garbage_seldom
from planner.cli.arguments import add_site_files, print_note
from planner.cli.errors import CommandError
from planner.cli.readings import PREFIX, resolve_with_files
from planner.cli.scenario_options import add_scenario_options, changed_scenario
from planner.cli.summary import ProgressLine, summary
from planner.exports import plan_files
from planner.planning.answering import answer
from planner.planning.questions import (
    DEFAULT_SECONDS,
    MOST_SECONDS,
    STATUSES_WITH_A_PLAN,
    Question,
    planning_document,
)

NO_PLAN = 1
NOTICES_SHOWN = 5
# Time held back to write the file: a fixed part, and a part for each position.
WRITING_SECONDS = {".json": (0.05, 0.00002), ".xlsx": (0.8, 0.0004), ".zip": (0.1, 0.0001)}
WRITING_SECONDS |= {".dxf": (0.8, 0.0006), ".html": (0.1, 0.0001)}
# For a workbook's cable list: for each position, and at most.
CABLE_SECONDS = 0.003, 8
# However slow reading and writing are, the search gets this share of the time limit.
LEAST_SHARE = 0.25


def seconds(text: str) -> float:
    if not 0 < float(text) <= MOST_SECONDS:
        raise argparse.ArgumentTypeError(f"give seconds above 0, up to {MOST_SECONDS:,}")
    return float(text)


def gpu_count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give a number of GPUs above 0")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s SITE --out FILE [--time-limit SECONDS] [options]"
    add = parser.add_argument
    add_site_files(parser, "SITE")
    add("--out", metavar="FILE", type=Path, help=".json (plan), .xlsx (layout), .zip (NetBox), .dxf or .html (floor)")
    add(
        "--time-limit",
        metavar="SECONDS",
        type=seconds,
        default=DEFAULT_SECONDS,
        help="for the whole job, from reading to writing (default: %(default)s)",
    )
    add("--start", metavar="PLAN", type=Path, help="begin from an earlier plan's .json file")
    about = "meter readings (CSV, also zipped, or a workbook): plan on measured load; may be repeated"
    add("--readings", metavar="FILE", type=Path, action="append", default=[], help=about)
    add("--cluster-files", metavar="ZIP", type=Path, help="also write Slurm's files, host files and the cable list")
    add("--write-model", metavar="FILE", type=Path, help="write the model as .mps or .lp; without --out, do only that")
    add = parser.add_argument_group("studies", "These follow the plan, and share half of the time limit.").add_argument
    add("--advice", action="store_true", help="find the upgrades that buy the most GPUs")
    add("--retirements", action="store_true", help="find the racks whose retirement buys the most GPUs")
    add("--reach", metavar="GPUS", type=gpu_count, help="find upgrades with which this many new GPUs fit")
    add("--sweep-caps", action="store_true", help="compare GPUs and throughput at each GPU power cap")
    add("--compare-fabrics", action="store_true", help="plan the other kind of fabric too, and compare the two")
    add("--replay", action="store_true", help="replay the scenario's jobs for 90 days, with failures")
    add_scenario_options(parser)


def run(arguments: argparse.Namespace) -> int:
    started = time.monotonic()
    collect_garbage_seldom()
    if arguments.out:
        check_destination(arguments.out, [*arguments.files, *arguments.readings])
    document = read_document(arguments)
    # A year of readings may take longer to read than the whole limit.
    searching = time.monotonic() if arguments.readings else started
    if arguments.cluster_files:
        check_cluster_files(arguments, document)
    if arguments.write_model:
        write_model(document, arguments.write_model)
        if not arguments.out:
            return 0
    deadline = searching + arguments.time_limit - writing_seconds(document, arguments.out)
    with interruptible() as should_stop:
        plan = solve(document, arguments, deadline, should_stop)
    has_plan = plan["status"] in STATUSES_WITH_A_PLAN
    written = []
    # A plan file can say that there is no plan. An empty layout would only mislead.
    if arguments.out and (has_plan or arguments.out.suffix.lower() == ".json"):
        plan_files.write_whole(arguments.out, plan_files.writer_for(arguments.out)(document, plan))
        written.append(arguments.out)
    print("\n".join(summary(document, plan)))
    if arguments.cluster_files and "failures" in plan:
        plan_files.write_whole(arguments.cluster_files, plan_files.cluster_files(document, plan))
        written.append(arguments.cluster_files)
    elif arguments.cluster_files:
        print_note(f"{arguments.cluster_files} was not written: a plan with no GPUs has no cluster.")
    outcome = f"Wrote {' and '.join(map(str, written))}" if written else "No file written"
    print(f"{outcome} ({time.monotonic() - started:.1f} s).")
    return 0 if has_plan else NO_PLAN


def check_destination(out: Path, site_files: list[Path]) -> None:
    """Refuse now what would otherwise fail only after the search."""
    try:
        plan_files.writer_for(out)
    except ValueError as error:
        raise CommandError(str(error)) from error
    if out.is_dir():
        raise CommandError(f"{out} is a folder. Give --out a file's name.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise CommandError(f"{out}: its folder does not exist, or cannot be written to.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in site_files):
        raise CommandError(f"{out} is the site itself. Give --out another name.")


def write_model(document: Document, path: Path) -> None:
    from optimizer.jobs import Unplannable, model_file

    if path.suffix.lower() not in (".mps", ".lp"):
        raise CommandError(f"{path}: a model's file ends in .mps or .lp.")
    try:
        plan_files.write_whole(path, model_file(document, path.suffix.lower()))
    except Unplannable as error:
        raise CommandError(str(error)) from error
    print(f"Wrote {path}.")


def check_cluster_files(arguments: argparse.Namespace, document: Document) -> None:
    path = arguments.cluster_files
    if path.suffix.lower() != ".zip" or (arguments.out and path.resolve() == arguments.out.resolve()):
        raise CommandError(f"{path}: give --cluster-files a .zip file of its own.")
    if not has_cluster(document):
        raise CommandError("--cluster-files needs a scenario with a fabric, storage, failures or jobs. Try --fabric.")
    check_destination(path, arguments.files)


def read_document(arguments: argparse.Namespace) -> Document:
    from inventory.intake import load_site

    answers = dict(arguments.answer)
    of_site = {key: text for key, text in answers.items() if not (arguments.readings and key.startswith(PREFIX))}
    site = load_site(arguments.files, of_site, print_note)
    if arguments.readings:
        if arguments.existing_load == "stated":
            raise CommandError("--readings plans on measured load. Leave it out, or --existing-load.")
        arguments.existing_load = "measured"
    scenario = changed_scenario(site.get("scenario", {}), arguments)
    if "scenario" in site and scenario != site["scenario"]:
        site = validate(site | {"scenario": scenario})
    if arguments.readings:
        document = planning_document(site, lambda whole: resolve_with_files(whole, arguments.readings, answers))
    else:
        document = planning_document(site)
    found = notices(site)
    for notice in found[:NOTICES_SHOWN]:
        print_note(str(notice))
    if len(found) > NOTICES_SHOWN:
        print_note("There are more notes on the site. An import's preview lists them.")
    return document


def writing_seconds(document: Document, out: Path | None) -> float:
    fixed, each = WRITING_SECONDS[out.suffix.lower() if out else ".json"]
    positions = sum(len(numbers_of(span)) for span in document.get("positions", []))
    if out and out.suffix.lower() == ".xlsx" and "fabric" in document["scenario"]:
        fixed += min(positions * CABLE_SECONDS[0], CABLE_SECONDS[1])
    return fixed + each * positions


@contextmanager
def interruptible() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C asks the search to stop. A second one ends the command."""
    asked = threading.Event()

    def ask(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, ask)
    try:
        yield asked.is_set
    finally:
        signal.signal(signal.SIGINT, before)


def solve(
    document: Document, arguments: argparse.Namespace, deadline: float, should_stop: Callable[[], bool]
) -> Document:
    from optimizer.jobs import Unplannable

    asked = {"advice": arguments.advice, "target": arguments.reach, "caps": arguments.sweep_caps}
    asked |= {"retire": arguments.retirements, "fabrics": arguments.compare_fabrics, "replay": arguments.replay}
    studies = [kind for kind, wanted in asked.items() if wanted]
    line = ProgressLine(shows_bound=document["scenario"].get("objective", "gpus") == "gpus")

    def ask(kind: str, plan: Document | None, shares: int) -> Document:
        left = max(deadline - time.monotonic(), LEAST_SHARE * arguments.time_limit / (1 + len(studies)))
        try:
            return answer(Question(kind, document, left / shares, plan, arguments.reach), line.update, should_stop)
        finally:
            line.show("")

    try:
        plan = ask("plan", arguments.start and plan_files.read_plan(arguments.start), 2 if studies else 1)
    except Unplannable as error:
        raise CommandError(str(error)) from error
    answers = {}
    for done, kind in enumerate(studies):
        try:
            if not should_stop():
                answers[kind] = ask(kind, plan, len(studies) - done)
        except Unplannable as error:
            print(f"The {kind} study was left out. {error}", file=sys.stderr)
    return plan | answers
