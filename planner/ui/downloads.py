"""A file as a response."""

from pathlib import PurePosixPath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".dxf": "image/vnd.dxf",
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def attachment(data: bytes, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(data, MEDIA_TYPES[PurePosixPath(name).suffix], headers=headers)
