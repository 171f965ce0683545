"""Paths, folders and zips to a flat list of files, within the size limits."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from inventory.files.model import SourceFile, refuse
from inventory.sitefile import sizes

MAX_FILES = 500
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xls", ".xlsb", ".ods")
DATA_SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".yaml", ".yml", *WORKBOOK_SUFFIXES)
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError, RuntimeError)
NO_DATA = "Give JSON, a workbook, or CSV files, such as a list of racks."


def megabytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MB"


def check_size(name: str | None, size: int) -> None:
    if size > sizes.MAX_UPLOAD_BYTES:
        message = f"{megabytes(size)} is more than the {megabytes(sizes.MAX_UPLOAD_BYTES)} that one import takes."
        refuse(name, message, "Import the site in parts.")


def gather(paths: Iterable[Path]) -> list[SourceFile]:
    """The named files, and the data files directly inside the named folders."""
    files: list[SourceFile] = []
    size = 0
    for path in paths:
        try:
            for member in _members(path):
                size += member.stat().st_size
                check_size(str(member), size)
                with member.open("rb") as stream:  # A pipe has no size to check beforehand.
                    data = stream.read(sizes.MAX_UPLOAD_BYTES + 1)
                check_size(str(member), len(data))
                files.append(SourceFile(member.name, data))
        except OSError as error:
            refuse(str(path), f"It cannot be read: {error.strerror}.", "Check the path.")
    return files


def _members(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    members = sorted(member for member in path.iterdir() if member.is_file() and is_data(member.name))
    if not members:
        refuse(str(path), "The folder holds no site files, and folders inside it are not searched.", NO_DATA)
    return members


def is_data(name: str) -> bool:
    """Not the lock files and resource forks that office programs and macOS leave."""
    path = PurePosixPath(name)
    hidden = path.name.startswith((".", "~$")) or "__MACOSX" in path.parts
    return not hidden and path.suffix.lower() in DATA_SUFFIXES


def is_zip(file: SourceFile) -> bool:
    return file.data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(file: SourceFile) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                refuse(file.name, "The file is protected by a password.", "Save a copy without one.")
            yield archive
    except ZIP_FAULTS:
        refuse(file.name, "The file is damaged or cut short.", "Save or download it again.")


def unzipped_size(file: SourceFile) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except ZIP_FAULTS:
        return len(file.data)


def unpack(files: Iterable[SourceFile]) -> list[SourceFile]:
    """Replace each zip by its data files. Workbooks, which are zips too, stay whole but count toward the limit."""
    files = list(files)
    check_size(None, sum(len(file.data) for file in files))
    unpacker = _Unpacker()
    unpacked = [member for file in files for member in unpacker.unpack(file)]
    _check_count(None, len(unpacked))
    return unpacked


def _check_count(name: str | None, count: int) -> None:
    if count > MAX_FILES:
        refuse(name, f"{count:,} files are more than the {MAX_FILES} that one import takes.", "Give one for a table.")


class _Unpacker:
    def __init__(self) -> None:
        self.unzipped = 0

    def unpack(self, file: SourceFile, nested: bool = False) -> list[SourceFile]:
        if not is_zip(file):
            return [file]
        with open_zip(file) as archive:
            self._count(file, archive)
            if nested or {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return [file]
            members = [member for member in archive.infolist() if is_data(member.filename)]
            if not members:
                refuse(file.name, "The zip holds no site files.", NO_DATA)
            _check_count(file.name, len(members))
            check_size(file.name, sum(member.file_size for member in members))
            inside = [SourceFile(member.filename, read_member(archive, member)) for member in members]
        return [member for inner in inside for member in self.unpack(inner, nested=True)]

    def _count(self, file: SourceFile, archive: zipfile.ZipFile) -> None:
        self.unzipped += sum(member.file_size for member in archive.infolist())
        if self.unzipped > sizes.MAX_UNZIPPED_BYTES:
            limit = megabytes(sizes.MAX_UNZIPPED_BYTES)
            message = f"It unzips to {megabytes(self.unzipped)}, more than the {limit} that one import takes."
            refuse(file.name, message, "Leave out what is not inventory, or import the site in parts.")


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Inflate no more than the declared size, which is what the limit was checked against."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        refuse(member.filename, "It is packed in an unusual way.", "Zip it again with the default method.")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)
