"""ETag and If-Match, by which a client makes sure that it changes a record only as it last saw it."""

import hashlib
import json
from collections.abc import Sequence

from django.utils.http import parse_etags
from rest_framework.exceptions import APIException

from inventory.sitefile.fields import Record

# Left out of the ETag: a site's stamps change with any record in it, not only with its own fields.
STAMPS = ("revision", "updated")


class PreconditionFailed(APIException):
    status_code = 412
    default_code = "conflict"


def etag_of(record: Record) -> str:
    content = json.dumps({name: record[name] for name in record if name not in STAMPS}, sort_keys=True, default=str)
    return f'"{hashlib.sha256(content.encode()).hexdigest()[:24]}"'


def require_match(if_match: str, records: Sequence[Record]) -> None:
    # A proxy that compresses answers marks their tags as weak, and clients send them back so.
    tags = {tag.removeprefix("W/") for tag in parse_etags(if_match)}
    stale = [str(record["id"]) for record in records if "*" not in tags and etag_of(record) not in tags]
    if stale:
        raise PreconditionFailed(
            f"Record {', '.join(stale[:10])} has changed since it was fetched: its ETag is not in If-Match. "
            "Nothing was changed. Fetch it again, and repeat the change."
        )
