"""Text in a cell, written so that it comes back as it was and never runs as a formula.

A leading apostrophe, the spreadsheets' own sign for "this is text", guards whatever would be misread.
"""

import json
import re
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
TOTAL_WORDS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|suma|итого|合计|合計|总计|합계"
TOTAL = re.compile(rf"(?<![\w-])(?:{TOTAL_WORDS})(?![\w-])", re.IGNORECASE)
COMMENT_START = "# "
RULE = re.compile(r"[-–—=_]+|```\w*")  # a line drawn with characters
# Text copied from a web page brings spaces that look like others, or like nothing.
VISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
ERROR_TEXT = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|WERT!|BEZUG!|NV)|Err:\d{3}")
LIST_ITEM = re.compile(r"(?:\\[\\|]|[^|])+")


def _reads_as_remark(text: str) -> bool:
    return text.startswith(COMMENT_START) or bool(TOTAL.search(text) or RULE.fullmatch(text))


def _tidy(text: str) -> str:
    return (text if text.isascii() else text.translate(VISIBLE)).strip()


def _is_altered(text: str) -> bool:
    return text != _tidy(text) or bool(ERROR_TEXT.fullmatch(text))


def _needs_guard(text: str) -> bool:
    bare = text.lstrip("'")
    return bare.startswith(FORMULA_STARTS) or _is_altered(bare) or _reads_as_remark(bare)


def guard(text: str, *, formulas: bool, leads_row: bool) -> str:
    """`formulas` is for CSV, where a cell has no type. Only a row's first cell can pass for a total or a comment."""
    misread = (
        _is_altered(text)
        or (formulas and text.startswith(FORMULA_STARTS))
        or (leads_row and _reads_as_remark(text))
        or is_guarded(text)
    )
    return f"'{text}" if misread else text


def is_guarded(text: str) -> bool:
    return text.startswith("'") and _needs_guard(text[1:])


def unguard(text: str) -> str:
    return text[1:] if is_guarded(text) else _tidy(text)


def join_list(items: list[str]) -> str:
    quoted = (_as_json(item) if _needs_quotes(item) else item for item in items)
    return "|".join(re.sub(r"\||\\(?=[\\|]|\Z)", r"\\\g<0>", item) for item in quoted)


def _needs_quotes(item: str) -> bool:
    return item != item.strip() or item.startswith('"')


def split_list(text: str) -> list[str]:
    items = (re.sub(r"\\([\\|])", r"\1", item).strip() for item in LIST_ITEM.findall(text))
    return [_unquoted(item) for item in items if item]


def _unquoted(item: str) -> str:
    inside = extra_value(item) if item.startswith('"') else item
    return inside if _needs_quotes(inside) else item


def extra_text(value: Any) -> str:
    """An x_ field may hold any JSON. Plain text stays plain, unless it would read back as something else."""
    if isinstance(value, str) and value.strip() and value.isprintable() and extra_value(value) is value:
        return value
    return _as_json(value)


def extra_value(text: str) -> Any:
    """JSON only if it is exactly as `extra_text` writes it, so that 1E5 and 1.50 stay as typed."""
    try:
        value = json.loads(text)
        return value if _as_json(value) == text else text
    except (ValueError, RecursionError):
        return text


def _as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text if text.isprintable() else json.dumps(value)
