"""Release 0.1.0 did not remember what it imported from NetBox. This works out which stored figures were its own."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from inventory.files.asking import answers_in
from inventory.netbox import marks
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.provenance import assumed_of

# As 0.1.0 guessed, whatever the readers guess today.
KW_PER_POSITION, WATTS_PER_U = 10, 500
PEAKS = {kind["gpus"] * kind["gpu_watts"] + kind["other_watts"] for kind in CATALOGUE["server_profiles"].values()}


class ReleasedImport:
    def __init__(self, stored: Document, carriers: Iterable[str]) -> None:
        self._carriers = set(carriers)
        self._positions: Counter[str] = Counter()
        for span in stored.get("positions", ()):
            self._positions[span["hall"]] += len(numbers_of(span))
        self._budgets = {hall.get("cooling_kw") for hall in stored.get("halls", ())}
        answer = answers_in(stored, marks.ANSWERS).get("watts_per_u", "")
        self._watts_per_u = int(answer) if answer.isdecimal() else WATTS_PER_U

    def gave(self, table: str, stored: Record, new: Record, field: str) -> bool:
        """For a field that the new import would change. Where that cannot be told, a load or limit is an edit."""
        old, value = stored.get(field), new.get(field)
        if field not in new:
            return False
        if table == "devices" and stored.get("device_type") in self._carriers:
            return True  # It took the load behind a UPS for the UPS's own.
        if value is None:
            return not (field in ("power_kw", "power_watts", "weight_kg") and old)
        if field in assumed_of(new):
            return old is None or self._guessed(table, stored, field, value)
        if field == "power_watts" and table == "devices":
            return old is None or old < value
        return old is None or field != "max_kw" or old > value

    def _guessed(self, table: str, stored: Record, field: str, value: Any) -> bool:
        old = stored[field]
        if table == "halls":
            by_floor = self._positions[stored["name"]] * KW_PER_POSITION
            return old == by_floor or (field == "cooling_kw" and old == stored.get("power_kw"))
        if table == "cooling_zones":
            return old in self._budgets or old < value
        if (table, field) == ("device_types", "power_watts"):
            return old in (0, max(stored["height_u"], 1) * self._watts_per_u, *PEAKS)
        return field not in ("capacity_kw", "max_kw", "power_watts") and not (field == "power_kw" and old)

    def made_up(self, table: str, stored: Record) -> bool:
        """Whether a record that no NetBox object stands behind is the import's."""
        if table == "positions":
            return marks.is_known(stored)
        if table == "cooling_zones":
            return stored["name"] in {f"{hall} {medium}" for hall in self._positions for medium in ("air", "liquid")}
        return table == "devices" and stored["name"].startswith(f"{stored.get('rack')}: ")
