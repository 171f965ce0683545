"""Feeds damaged files to every reader. Each must read a file or refuse it clearly, and soon.

For a longer run than the suite's: python -m tests.fuzzing.readers FIRST_SEED CASES [READER ...]
"""

import json
import signal
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

from inventory.files.model import Options
from inventory.files.writing import site_csv_files, site_csv_zip, site_json, site_workbook
from inventory.intake import read_site
from inventory.sitefile.notices import notices
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import Unplannable, survey_site
from planner.exports import plan_files
from planner.planning import answering, questions
from planner.planning.incidents.fitting import fit_incidents
from tests.fuzzing.mutations import damaged
from tests.imports.netbox import samples as netbox
from tests.inventory.files.samples import files_of
from tests.inventory.sites import full
from tests.optimizer.cluster.sites import everything

# Of processor time, so that a busy machine is no hang. A case takes some hundredths of a second.
HANG_SECONDS = 10
INCIDENTS = [
    b"mode,count,repair_hours\nHBM,2,1.5\nCable,1,2:30\nPower,4,3 h\n",
    b"cause,opened,closed\nHBM,2025-03-01 23:30,2025-03-02 00:30\nNIC,2025-03-05T01:00Z,2025-03-05T04:00+01:00\n",
]
PLACE = {"hall": "H1", "row": "1-1"}
PLAN = {
    "format": 1,
    "racks": [
        PLACE | {"number": 1, "build": "teton", "servers": 2, "gpu_cap_watts": 700},
        PLACE | {"number": 2, "build": "teton", "servers": 2, "order": "o"},
        PLACE | {"number": 3, "support": "net"},
    ],
    "moves": [PLACE | {"number": 5, "rack": "old"}],
}


class Hang(BaseException):
    """Not an Exception, which a reader might catch."""


def load_site(contents):
    """A site that is accepted must also be one that can be shown and written out."""
    document = read_site(files_of(contents), Options()).checked_by(validate)
    site_json(document)
    notices(document)
    as_sent(survey_site(resolve(document)))


@cache
def site_of_the_plan():
    old = PLACE | {"name": "old", "number": 9, "power_kw": 5, "movable": True}
    support = [{"name": "net", "power_kw": 5, "per_gpus": 256, "scope": "pod"}]
    return questions.planning_document(validate(everything(support=support, max_moves=1) | {"racks": [old]}))


def load_plan(contents):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "plan.json")).write_bytes(contents["plan.json"])
        plan = plan_files.read_plan(path)
    answering.review(site_of_the_plan(), plan)


def load_incidents(contents):
    as_sent(fit_incidents(files_of(contents)[0], gpus=800, days=10, confidence=0.95))


def as_sent(value):
    return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


@cache
def readers():
    """Each with the sets of sound files that its cases start from."""
    sites = [validate(full()), validate(everything())]

    def by_name(files):
        return {file.name: file.data for file in files}

    return {
        "json": (load_site, [{"site.json": site_json(site)} for site in sites]),
        "xlsx": (load_site, [{"site.xlsx": site_workbook(site)} for site in sites]),
        "csv": (load_site, [site_csv_files(site) for site in sites]),
        "zip": (load_site, [{"site.zip": site_csv_zip(site)} for site in sites]),
        "netbox-exports": (load_site, [by_name(netbox.exports(racks=netbox.RACKS.rpartition("Closet")[0]))]),
        "netbox-api": (load_site, [by_name(netbox.api_files(netbox.api_lists()))]),
        "plan": (load_plan, [{"plan.json": json.dumps(PLAN).encode()}]),
        "incidents": (load_incidents, [{"log.csv": log} for log in INCIDENTS]),
    }


def case(reader, seed):
    random = Random(f"{reader} {seed}")
    contents = dict(random.choice(readers()[reader][1]))
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        name = random.choice(list(contents))
        contents[name] = damaged(name, contents[name], random)
    return contents


def outcome(reader, contents):
    """Anything else that is raised is a fault."""
    with watchdog():
        try:
            readers()[reader][0](contents)
        except InvalidSite as refusal:
            assert refusal.problems and all(problem.message for problem in refusal.problems)
            as_sent([str(refusal), *(problem.as_dict() for problem in refusal.problems)])
            return "refused"
        except Unplannable:
            return "refused"
    return "read"


@contextmanager
def watchdog():
    def give_up(*_):
        raise Hang

    previous = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def main(first, cases, *chosen):
    places = set()
    for reader in chosen or readers():
        tally = Counter()
        for seed in range(int(first), int(first) + int(cases)):
            try:
                tally[outcome(reader, case(reader, seed))] += 1
            except (Exception, Hang) as fault:
                tally["faults"] += 1
                frames = traceback.extract_tb(fault.__traceback__)[-5:]
                if (place := (type(fault), frames[-1].filename, frames[-1].lineno, frames[-2].lineno)) not in places:
                    places.add(place)
                    print(f"{reader} {seed}: {fault!a:.200}\n{''.join(traceback.format_list(frames))}", flush=True)
        print(f"{reader}: {dict(tally)}", flush=True)
    return bool(places)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
