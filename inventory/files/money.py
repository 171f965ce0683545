"""Prices and budgets as people write them: $1.2M, 1 200 000 €, USD 350k."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from inventory.files.numbers import Written, parse_written

# Each sign with the currencies that use it. The first is taken for a new site that names none.
SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "TWD"),
    "US$": ("USD",),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY"),
    "₹": ("INR",),
    "₩": ("KRW",),
}
CODES = {code for codes in SIGNS.values() for code in codes} | {"CHF", "SEK", "NOK", "DKK", "PLN", "BRL", "AED", "SAR"}
SCALES = {
    **dict.fromkeys(("k", "thousand", "thousands", "000", "000s"), 10**3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million", "millions"), 10**6),
    **dict.fromkeys(("b", "bn", "mrd", "billion", "billions"), 10**9),
}
EXAMPLES = "Write it like 1200000, 1.2M or 350k."

_CURRENCY = re.compile("|".join(map(re.escape, sorted([*SIGNS, *CODES], key=len, reverse=True))), re.IGNORECASE)
_END_OF_HEADER = re.compile(r"(.+?)\s*(?:[(\[](?:in )?([^()\[\]]+)[)\]]|[ _](?:in )?(\S+))")


class Denomination(NamedTuple):
    """What stands beside the digits, or in their header."""

    currency: str = ""
    scale: int = 1


class Money(NamedTuple):
    written: Written
    currency: str
    scale: int

    @property
    def in_thousands(self) -> Decimal | None:
        """1,200 or 1.200 as twelve hundred, since no price has three decimals. 1.200M may well have."""
        return max(self.written.readings.values(), key=abs) if self.scale == 1 else None


def _denomination(text: str, own: str = "") -> Denomination | None:
    currencies = {each.upper() for each in _CURRENCY.findall(text)}
    rest = _CURRENCY.sub("", text).strip(" .,-'’").casefold()
    if own and own.casefold() in rest:
        rest = rest.replace(own.casefold(), "").strip()
    if (rest and rest not in SCALES) or len(currencies & CODES) > 1 or len(currencies - CODES) > 1:
        return None
    return Denomination(max(currencies, key=len, default=""), SCALES.get(rest, 1))


def parse_money(text: str, own: str = "") -> Money | None:
    """`own` is the site's currency, which need not be one of CODES."""
    text = unicodedata.normalize("NFKC", text).strip()
    start = re.search(r"[-−+]? ?[.,]?\d", text)
    written = parse_written(text[start.start() :]) if start else None
    if not (start and written):
        return None
    before = text[: start.start()]
    beside = _denomination(f"{before} {written.rest}", own)
    return Money(written, *beside) if beside and not re.search("[-−]", before) else None


def split_header(header: str) -> tuple[str, Denomination]:
    """`Budget ($M)` is `Budget`, in millions of dollars."""
    match = _END_OF_HEADER.fullmatch(header.strip())
    beside = _denomination(match[2] or match[3]) if match else None
    return (match[1], beside) if match and beside else (header, Denomination())


def currencies_meant(sign: str) -> tuple[str, ...]:
    return SIGNS.get(sign, (sign,))


def fits(sign: str, currency: str) -> bool:
    return not sign or currency.upper() in (sign, *currencies_meant(sign))


def typed_amount(text: str, currency: str) -> Decimal:
    """For a form's field, which has no column to prove its decimal mark. Raises ValueError."""
    if (money := parse_money(text, currency)) is None:
        raise ValueError(f"This is not an amount of money. {EXAMPLES}")
    if currency and not fits(money.currency, currency):
        raise ValueError(f"This is in {money.currency}, and the site counts in {currency}. Convert it.")
    amounts = sorted({amount * money.scale for amount in money.written.readings.values()})
    if len(amounts) > 1 and money.in_thousands is None:
        raise ValueError(f"This may be {amounts[0]:,.0f} or {amounts[1]:,.0f}. Write it out.")
    return money.in_thousands or amounts[0]
