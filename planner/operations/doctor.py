"""The checks of `hallplan doctor`. None of them changes the data."""

import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata

from django.conf import settings
from django.core import checks
from django.db import Error, connection
from django.template import TemplateDoesNotExist
from django.template.loader import get_template

from inventory.sitefile.validation import validate
from planner.accounts import first_admin
from planner.operations import schema
from planner.planning.questions import Question, planning_document
from planner.runs import status
from planner.runs.solver_process import SolverProcess, memory_cap
from planner.workers import queues
from planner.workers.models import Worker

OK, WARNING, FAILED = "ok", "warning", "FAILED"
LITTLE_DISK = 2**30
SOLVER_PATIENCE = 120
# The hall's 25 kW carry two servers of 10 kW.
TRIAL_GPUS = 16
TRIAL = {
    "format": 1,
    "site": "Trial",
    "halls": [{"name": "H", "power_kw": 25}],
    "positions": [{"hall": "H", "row": "A", "first": 1, "last": 2}],
    "server_profiles": [
        {"name": "S", "gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 8, "weight_kg": 100}
    ],
    "rack_types": [{"name": "R", "height_u": 42}],
    "scenario": {"builds": [{"name": "B", "server_profile": "S", "rack_type": "R"}]},
}


@dataclass(frozen=True)
class Finding:
    level: str
    subject: str
    sentence: str
    fix: str = ""


def examine() -> Iterator[Finding]:
    yield data_folder()
    yield pages()
    yield (found := database())
    yield broker()
    if found.level == OK:
        yield workers()
        yield administrator()
    yield solver()
    yield from deployment()


def data_folder() -> Finding:
    folder = settings.DATA_FOLDER
    free = shutil.disk_usage(folder).free
    if not os.access(folder, os.W_OK):
        return Finding(FAILED, "Data folder", f"{folder} is not writable.", "Change its owner, or set HALLPLAN_DATA.")
    if free < LITTLE_DISK:
        return Finding(WARNING, "Data folder", f"{folder} has {free / 1e6:,.0f} MB free.", "Make room on its disk.")
    if os.name == "posix" and folder.stat().st_mode & 0o007:
        return Finding(WARNING, "Data folder", f"Every user of this machine can open {folder}.", f"chmod 700 {folder}")
    return Finding(OK, "Data folder", f"{folder}, with {free / 1e9:,.0f} GB free.")


def pages() -> Finding:
    try:
        get_template("ui/base.html")
    except TemplateDoesNotExist:
        return Finding(FAILED, "Pages", "The templates are missing.", "Install Hallplan again.")
    return Finding(OK, "Pages", f"Hallplan {metadata.version('hallplan')} has its templates.")


def database() -> Finding:
    place, embedded = status.database_place(), connection.vendor == "sqlite"
    try:
        applied, known = set(schema.applied()), schema.known()
        verdict = connection.cursor().execute("PRAGMA quick_check(1)").fetchone()[0] if embedded else "ok"
    except Error as error:
        verdict = status.first_line(error)
    if verdict != "ok":
        fix = "Start PostgreSQL, create the database, and check the host, user and password in DATABASE_URL."
        if embedded:
            fix = "Check the file's owner. If it is damaged, run `hallplan restore FILE` with a new HALLPLAN_DATA."
        return Finding(FAILED, "Database", f"{place}: {verdict}", fix)
    if applied - known:
        return Finding(FAILED, "Database", f"{place} is from a later version.", "Upgrade Hallplan on this machine.")
    if known - applied:
        state = "needs migrating" if applied else "is empty"
        return Finding(WARNING, "Database", f"{place} {state}.", "Start `hallplan serve`, which migrates it.")
    return Finding(OK, "Database", f"{place}, up to date.")


def broker() -> Finding:
    place = status.broker_place()
    if error := status.broker_error():
        fix = "Start Redis, and check the host and password in CELERY_BROKER_URL."
        if "CERTIFICATE_VERIFY_FAILED" in error:
            fix = "In CELERY_BROKER_URL, use the certificate's host name, and name a private CA: ?ssl_ca_certs=FILE"
        if queues.is_embedded():
            fix = "Stop Hallplan and delete queue.sqlite3. No run is lost."
        return Finding(FAILED, "Broker", f"Cannot use {place}: {error}", fix)
    if queues.is_embedded() and connection.vendor != "sqlite":
        return Finding(WARNING, "Broker", f"Other machines cannot share {place}.", "Set CELERY_BROKER_URL on each.")
    if "ssl_cert_reqs=none" in settings.CELERY_BROKER_URL:
        fix = "In CELERY_BROKER_URL, put ssl_ca_certs=FILE in the place of ssl_cert_reqs."
        return Finding(WARNING, "Broker", f"Reached {place}, whose certificate is not checked.", fix)
    return Finding(OK, "Broker", f"Reached {place}.")


def workers() -> Finding:
    alive = list(Worker.objects.alive())
    if not alive:
        return Finding(
            WARNING, "Workers", "None is running, so runs wait.", "Start `hallplan serve` or `hallplan worker`."
        )
    if others := sorted({worker.host for worker in alive if worker.version != metadata.version("hallplan")}):
        sentence = f"Another version runs on {', '.join(others)}."
        return Finding(FAILED, "Workers", sentence, "Install one version everywhere, and restart the workers.")
    hosts = ", ".join(sorted({worker.host for worker in alive}))
    return Finding(OK, "Workers", f"Room for {sum(worker.slots for worker in alive)} jobs at a time, on {hosts}.")


def administrator() -> Finding:
    if first_admin.is_needed():
        return Finding(
            WARNING, "Sign-in", "No administrator can sign in.", "Open the link that `hallplan serve` prints."
        )
    return Finding(OK, "Sign-in", "An administrator can sign in.")


def solver() -> Finding:
    deadline, peak = time.monotonic() + SOLVER_PATIENCE, 0
    with SolverProcess(Question("plan", planning_document(validate(TRIAL)), 20), "The trial") as process:
        while not process.has_ended(wait=0.05) and time.monotonic() < deadline:
            peak = max(peak, process.memory())
    cap = f"{memory_cap() / 1e6:,.0f} MB"
    if process.news.get("answer", {}).get("gpus") != TRIAL_GPUS:
        fix = "Install the pinned packages again: pip install --force-reinstall -r requirements.txt"
        return Finding(FAILED, "Solver", "It could not plan a trial site.", fix)
    if peak > memory_cap():
        return Finding(FAILED, "Solver", f"Even a trial site needs over {cap}.", "Raise HALLPLAN_SOLVER_MEMORY_MB.")
    return Finding(OK, "Solver", f"{process.news['answer']['solver']} planned a trial site. A run may use {cap}.")


def deployment() -> Iterator[Finding]:
    if not settings.BEHIND_TLS:
        if settings.PUBLIC_URL or os.environ.get("HALLPLAN_ALLOWED_HOSTS"):
            fix = "Put a TLS proxy in front, and set HALLPLAN_URL to its https address."
            yield Finding(WARNING, "Proxy", "Passwords and tokens cross the network unencrypted.", fix)
        return
    found = checks.run_checks(tags=["security"], include_deployment_checks=True)
    messages = [message for message in found if not message.is_silenced()]
    for message in messages:
        fix = "Set HALLPLAN_SECRET_KEY to 50 or more random characters." if message.id == "security.W009" else ""
        yield Finding(WARNING, "Proxy", message.msg.partition(". ")[0] + ".", fix or message.hint or "")
    if not messages:
        yield Finding(OK, "Proxy", f"Set up for {settings.PUBLIC_URL}, through {settings.TRUSTED_PROXY}.")
