"""Default prices to offer to a user. All are estimates in US dollars, so none is ever copied into a site unasked."""

from typing import NamedTuple

CURRENCY = "USD"
COMPASS = "Microsoft's Azure/AI-Lifecycle-Compass, whose prices are second-hand"


class Price(NamedTuple):
    amount: float
    source: str


def _for_gpus(gpus: int, each: int, model: str, *, borrowed: bool = False) -> Price:
    origin = f"none was found, so this is the {model}'s price" if borrowed else f"the {model}'s price"
    return Price(gpus * each, f"estimate: {origin}, {each:,} for each GPU, in {COMPASS}")


_BARE_RACK = Price(2000, f"estimate: a bare rack, without switch, PDUs or power shelves, in {COMPASS}")

# By table and catalogue entry. An entry that is absent has no known price.
PRICES: dict[str, dict[str, Price]] = {
    "server_profiles": {
        "grand-teton-h100": _for_gpus(8, 27_000, "H100"),
        "dgx-h100": _for_gpus(8, 27_000, "H100"),
        "dgx-h200": _for_gpus(8, 35_000, "H200"),
        "dgx-a100": _for_gpus(8, 18_000, "A100"),
        "dgx-b200": _for_gpus(8, 40_000, "B200"),
        "dgx-b300": _for_gpus(8, 40_000, "B200", borrowed=True),
        "gb200-nvl72": _for_gpus(4, 40_000, "B200", borrowed=True),
        "gb300-nvl72": _for_gpus(4, 40_000, "B200", borrowed=True),
    },
    "rack_types": dict.fromkeys(("orv3", "eia-48u", "eia-42u", "gb200-nvl72-rack", "gb300-nvl72-rack"), _BARE_RACK),
}
# For the site's fields of these names.
RATES = {
    "tariff_per_kwh": Price(0.04, f"estimate: {COMPASS}"),
    "maintenance_per_server": Price(5200, f"estimate: {COMPASS}"),
}


def default_price(table: str, name: str, currency: str) -> Price | None:
    """None where no price is known, or the site counts in another currency."""
    return (RATES if table == "site" else PRICES.get(table, {})).get(name) if currency.upper() == CURRENCY else None
