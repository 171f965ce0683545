"""Bytes to text, in the encodings that spreadsheets and Windows save."""

from charset_normalizer import CharsetMatch, from_bytes

from inventory.files.model import SourceFile, refuse

SAVE_AS_UTF8 = "Save it as UTF-8 ('CSV UTF-8' in Excel) or as a workbook, or state its encoding."
FALLBACK = "windows-1252"
# What Excel's plain "CSV" means around the world.
CODE_PAGES = (
    FALLBACK,
    *(f"windows-{number}" for number in (1250, 1251, *range(1253, 1259))),
    *("cp874", "cp932", "shift_jis", "gbk", "big5", "cp949", "cp850", "macintosh"),
)
# Lower is preferred, and a code page ranks 1. A table is no prose, so how tidy its text looks says too little.
UNICODE = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "utf_16_le": 2, "utf_16_be": 2}
MOST_CHAOS = 0.4  # of text in a code page that no one stated


def _match(data: bytes, code_page: str) -> CharsetMatch | None:
    matches = from_bytes(data, cp_isolation=[*UNICODE, code_page], threshold=100, preemptive_behaviour=False)
    return min(matches, key=lambda match: ("\0" in str(match), UNICODE.get(match.encoding, 1)), default=None)


def stated_encoding(data: bytes) -> str | None:
    """The form of Unicode that the bytes are in, if any."""
    match = _match(data, FALLBACK)
    return match.encoding.replace("_", "-") if match and match.encoding in UNICODE else None


def decode(file: SourceFile, encoding: str = "") -> str:
    """The file's text. `encoding` is the code page of files that are not Unicode."""
    if encoding not in ("", *CODE_PAGES):
        refuse(file.name, f"'{encoding}' is not a text encoding that is read.", f"Use one of: {', '.join(CODE_PAGES)}.")
    match = _match(file.data, encoding or FALLBACK)
    # Any even number of bytes passes for UTF-16, but a table in it has line ends.
    if match is None or (UNICODE.get(match.encoding) == 2 and not {"\n", "\r", "{"} & set(str(match))):
        if b"\0" in file.data:
            refuse(file.name, "This is neither text nor a workbook.", "Give a .json, .xlsx, .csv or .zip file.")
        refuse(file.name, f"The file is not UTF-8, nor valid {encoding or FALLBACK} text.", SAVE_AS_UTF8)
    if "\0" in str(match):
        refuse(file.name, "This is neither text nor a workbook: it holds NUL characters.", SAVE_AS_UTF8)
    if not encoding and match.encoding not in UNICODE and match.chaos > MOST_CHAOS:
        refuse(file.name, "The file is not UTF-8, and its text does not look Western European.", SAVE_AS_UTF8)
    return str(match).lstrip("\ufeff")
