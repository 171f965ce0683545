"""The hardware figures behind a plan that are estimates, so that nobody orders on them unawares."""

from collections.abc import Iterable, Sequence

from optimizer.site import words
from optimizer.site.hardware import Record

WORDS = {
    "gpu_watts": "power",
    "other_watts": "power",
    "overhead_watts": "power",
    "power_watts": "power",
    "optic_watts": "power of optics",
    "weight_kg": "weight",
    "height_u": "height",
    "overhead_u": "height",
    "liquid_share": "share of heat to liquid",
    "feeds_needed": "feeds needed",
    "ports": "ports",
}


def _estimated_fields(record: Record) -> set[str]:
    """A note on a source reads `field=value (text)`. Validation has dropped those on figures that were edited."""
    return {note.partition("=")[0] for note in record.get("sources", ()) if note.partition(" (")[2][:8] == "estimate"}


def hardware_estimates(document: Record, racks: Sequence[Record]) -> list[str]:
    """For the servers and rack types that the plan's racks use."""
    scenario = document.get("scenario") or {}
    used = {rack.get("build") for rack in racks}
    builds = [build for build in scenario.get("builds", ()) if build["name"] in used]
    fields = dict(WORDS)
    if scenario.get("draw") == "typical":
        fields["typical_watts"] = "power"
    if any("capacity_cfm" in zone for zone in document.get("cooling_zones", ())):
        fields["airflow_cfm"] = "airflow"
    if any(rack.get("gpu_cap_watts") for rack in racks):
        fields["cap_curve"] = "speed under a power cap"
    profiles = _named(document, "server_profiles", (build["server_profile"] for build in builds))
    rack_types = _named(document, "rack_types", (build["rack_type"] for build in builds))
    return _note("The plan", [*profiles, *rack_types], fields)


def switch_estimates(document: Record, models: Iterable[str]) -> list[str]:
    return _note("The fabric", _named(document, "switch_models", models), WORDS)


def cap_curve_estimates(document: Record) -> list[str]:
    profiles = _named(
        document, "server_profiles", (build["server_profile"] for build in document["scenario"]["builds"])
    )
    names = [profile["name"] for profile in profiles if "cap_curve" in _estimated_fields(profile)]
    return [f"The speed of {words.listed(names)} under a cap is an estimate."] if names else []


def _named(document: Record, table: str, names: Iterable[str]) -> list[Record]:
    wanted = set(names)
    return [record for record in document.get(table, ()) if record["name"] in wanted]


def _note(subject: str, records: list[Record], fields: dict[str, str]) -> list[str]:
    parts = []
    for record in records:
        estimated = _estimated_fields(record)
        if figures := dict.fromkeys(word for field, word in fields.items() if field in estimated):
            parts.append(f"{record['name']} ({', '.join(figures)})")
    remedy = "Put in your own figures before you order."
    return [f"{subject} rests on estimates for {words.listed(parts)}. {remedy}"] if parts else []
