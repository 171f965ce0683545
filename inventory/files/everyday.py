"""The everyday words for a status, a face and a limit."""

from inventory.files.vocabulary import words
from inventory.sitefile.fields import Field


def _each(wordings: str) -> frozenset[str]:
    return frozenset(wordings.split(", "))


SYNONYMS = {
    "status": {
        "active": _each(
            "in use, inuse, used, live, production, prod, in production, online, on line, on, up, ok, running, "
            "installed, deployed, operational, in operation, in service, powered, powered on, occupied, commissioned, "
            "enabled, existing, aktiv, in betrieb, actif, en service, activo, en uso, ativo, attivo, actief"
        ),
        "planned": _each(
            "plan, planning, reserved, ordered, on order, staged, staging, pending, future, proposed, provisioning, "
            "installing, to be installed, geplant, reserviert, prévu, planifié, planificado"
        ),
    },
    "limit": {
        "hall_power_kw": _each("hall power, power budget, hall power budget, it power"),
        "hall_cooling_kw": _each("hall cooling, cooling budget, hall cooling budget"),
        "node_capacity_kw": _each("node capacity, power node capacity, ups capacity, power capacity"),
        "node_failover_kw": _each("failover, failover capacity, failover rating, node failover capacity"),
        "zone_capacity_kw": _each("zone capacity, cooling zone capacity, cooling capacity, cdu capacity"),
        "zone_capacity_cfm": _each("airflow, zone airflow, airflow capacity"),
        "zone_capacity_lpm": _each("flow, coolant flow, zone flow, flow capacity, zone coolant flow"),
    },
    "face": {
        "front": _each("f, front side, frontside, front facing, vorne, vorn, vorderseite, avant, frontal, frente"),
        "rear": _each("r, b, back, backside, back side, rear side, rear facing, hinten, rückseite, arrière, trasero"),
    },
}
# It is there and may draw again, or it has most likely been taken out.
IDLE = _each(
    "spare, cold spare, hot spare, standby, offline, off line, off, down, powered off, powered down, shut down, "
    "shutdown, inactive, idle, unused, not in use, out of service, disabled, failed, faulty, broken, defective, "
    "maintenance, in maintenance, repair, in repair, inventory, stock, in stock, storage, in storage, available, "
    "empty, free, vacant, deprecated, decommissioning, to be decommissioned, end of life, eol, unknown"
)
GONE = _each("decommissioned, decom, decomm, decommed, retired, removed, disposed, scrapped, sold, returned, recycled")


def choice_meant(field: Field, text: str) -> str | None:
    said, synonyms = words(text), SYNONYMS.get(field.name, {})
    return next((each for each in field.choices if said == words(each) or said in synonyms.get(each, ())), None)
