import pytest

from inventory.sitefile.catalogue import CATALOGUE, suggested_build
from inventory.sitefile.provenance import sources_of
from inventory.sitefile.validation import validate

PROFILES = CATALOGUE["server_profiles"]


def site_with(profile, **tables):
    return validate({"site": "s", "scenario": {"builds": [suggested_build(profile)]}, **tables})


def test_every_entry_is_valid_and_every_figure_has_a_source():
    tables = {table: list(entries.values()) for table, entries in CATALOGUE.items()}
    assert validate({"site": "s", **tables}) == {"format": 1, "site": "s", **tables}
    for record in (record for records in tables.values() for record in records):
        figures = {name for name, value in record.items() if not isinstance(value, str) and name != "sources"}
        assert figures <= set(sources_of(record)), record["name"]


def test_grand_teton_power_and_weight_are_marked_as_estimates():
    sources = sources_of(PROFILES["grand-teton-h100"])
    assert all(sources[field].startswith("estimate") for field in ("other_watts", "weight_kg", "height_u"))


@pytest.mark.parametrize(
    ("name", "servers", "kw"),
    [
        ("dgx-h100", 1, 10.2),
        ("dgx-h200", 1, 10.2),
        ("dgx-a100", 1, 6.5),
        ("dgx-b200", 1, 14.3),
        ("dgx-b300", 1, 14.5),
        ("gb200-nvl72", 18, 132),
        ("gb300-nvl72", 18, 135),
    ],
)
def test_peaks_add_up_to_the_published_figures(name, servers, kw):
    (profile,) = site_with(name)["server_profiles"]
    watts = profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]
    assert servers * watts / 1000 == pytest.approx(kw, abs=0.02)


def test_a_site_gets_its_own_copy_and_its_own_definition_wins():
    copied = site_with("grand-teton-h100")
    copied["server_profiles"][0]["cap_curve"].clear()
    assert site_with("grand-teton-h100")["server_profiles"][0]["cap_curve"]
    own = [{"name": "orv3", "height_u": 20}]
    assert site_with("grand-teton-h100", rack_types=own)["rack_types"] == own


def test_an_edited_figure_loses_its_source():
    edited = site_with("dgx-h100", server_profiles=[PROFILES["dgx-h100"] | {"weight_kg": 99}])["server_profiles"][0]
    assert set(sources_of(PROFILES["dgx-h100"])) - set(sources_of(edited)) == {"weight_kg"}
    assert not any(note.startswith("weight_kg") for note in edited["sources"])
