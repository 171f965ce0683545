"""Bytes to text, in the encodings that spreadsheets and Windows save."""

import codecs
import re

from inventory.files.model import SourceFile, refuse

SAVE_AS_UTF8 = "Save it as UTF-8 ('CSV UTF-8' in Excel) or as a workbook, or state its encoding."
FALLBACK = "windows-1252"
# What Excel's plain "CSV" means around the world.
CODE_PAGES = (
    FALLBACK,
    *(f"windows-{number}" for number in (1250, 1251, *range(1253, 1259))),
    *("cp874", "cp932", "shift_jis", "gbk", "big5", "cp949", "cp850", "macintosh"),
)
# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Western words have accents here and there. Whole words of them are another script in its own code page.
OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")


def stated_encoding(data: bytes) -> str | None:
    """The encoding that the bytes themselves prove, if any."""
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:2000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) // 20, 4 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return None
    return "utf-8"


def decode(file: SourceFile, encoding: str = "") -> str:
    """The file's text. `encoding` counts only where the bytes do not prove their own."""
    if encoding not in ("", *CODE_PAGES):
        refuse(file.name, f"'{encoding}' is not a text encoding that is read.", f"Use one of: {', '.join(CODE_PAGES)}.")
    chosen = stated_encoding(file.data) or encoding or FALLBACK
    try:
        text = file.data.decode(chosen)
    except UnicodeError:
        _refuse_binary(file)
        refuse(file.name, f"The file is not valid {chosen} text.", SAVE_AS_UTF8)
    if "\0" in text:
        _refuse_binary(file)
        refuse(file.name, "The file holds NUL characters.", SAVE_AS_UTF8)
    if chosen == FALLBACK and not encoding and OTHER_SCRIPT.search(file.data):
        refuse(file.name, "The file is not UTF-8, and its text does not look Western European.", SAVE_AS_UTF8)
    return text.lstrip("\ufeff")


def _refuse_binary(file: SourceFile) -> None:
    if b"\0" in file.data and not (stated_encoding(file.data) or "").startswith(("utf-16", "utf-32")):
        refuse(file.name, "This is neither text nor a workbook.", "Give a .json, .xlsx, .csv or .zip file.")
