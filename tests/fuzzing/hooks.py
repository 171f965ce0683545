"""Loaded by Schemathesis. Ids that it makes up name nothing, so most are replaced to get past the 404."""

import os
import zlib

import schemathesis

SITE, RUN = int(os.environ["FUZZED_SITE"]), int(os.environ["FUZZED_RUN"])


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method == "DELETE" and str((case.path_parameters or {}).get("id")) in ("1", "2"):
        case.path_parameters["id"] = 3  # The requests that follow need these.
    if zlib.crc32(ascii((case.path_parameters, case.query, case.body)).encode()) % 4 == 0:
        return
    if case.path_parameters and "id" in case.path_parameters and case.method != "DELETE":
        # In a new database, the first record of each table belongs to the site.
        case.path_parameters["id"] = RUN if "/runs/" in case.path else 1
        if case.headers:
            case.headers.pop("If-Match", None)
    for record in case.body if isinstance(case.body, list) else [case.body]:
        if isinstance(record, dict):
            real = {"site": SITE, "id": 1, "scenario": 1, "base": RUN}
            record.update({name: value for name, value in real.items() if type(record.get(name)) is int})
