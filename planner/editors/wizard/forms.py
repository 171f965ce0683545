"""What the wizard asks. Its defaults make a site that can be planned as it stands."""

from typing import Any

from django import forms
from django.utils.functional import lazy

from inventory.generator.halls import CATCHER, HALL_TOPOLOGIES, HallDesign
from inventory.sitefile.catalogue import CATALOGUE, DEFAULT_BUILD, display_name
from inventory.sitefile.lineups import LINEUPS
from inventory.sitefile.schema import HALLS, Record
from inventory.sitefile.sizes import MAX_NAME_LENGTH
from planner.accounts.units.conversion import with_units
from planner.accounts.units.fields import AmountField, AmountInput
from planner.ui.forms import PercentField

# A hall's name starts those of its busways and zones.
LONGEST_HALL_NAME = 100
MOST_KW = 1_000_000
MOST_KG = 10_000_000
TOPOLOGY_NOTES = {
    "single": "One UPS. A failure takes racks down.",
    "2n": "Two UPS, and a feed from each. Either carries the hall.",
    "n+1": "Three UPS, and a feed from each. Any two carry the hall.",
    "4-make-3": "Four UPS, and feeds from two. Any three carry the hall.",
    CATCHER: "A UPS for each block of rows, and one spare that takes over any block.",
}
DIMENSIONS = ("rack_width_m", "rack_depth_m", "cold_aisle_m", "hot_aisle_m")
# Each step's title, the fields on show, and those that are folded away.
STEPS = (
    ("Space", ("site", "hall", "halls", "rows", "positions_per_row"), DIMENSIONS),
    ("Power", ("power_kw", "position_kw", "topology", "blocks"), ("stretches_per_row", "rows_per_pdu", "diversity")),
    ("Air cooling", ("air_kw", "position_air_kw", "air_neighbours"), ("rows_per_air_zone",)),
    ("Liquid cooling", ("liquid_kw", "liquid_lpm", "supply_c", "liquid_rows"), ("rows_per_cdu",)),
    ("Floor loading and pods", ("position_kg", "row_kg", "rows_per_pod", "gpus_per_pod"), ()),
    ("Servers", ("server_profile", "max_servers", "power_margin", "network_racks", "throttle_on_failure"), ()),
)
FOLDS = {
    "Space": "Rack and aisle sizes",
    "Power": "Busways and PDUs",
    "Air cooling": "Zone size",
    "Liquid cooling": "Loop size",
}


def _count(label: str, initial: int | None, most: int, help_text: str = "", blank: str = "") -> forms.IntegerField:
    """`blank` says what leaving it empty means. Without it, the field is required."""
    widget = forms.NumberInput({"placeholder": blank})
    options: dict[str, Any] = {"label": label, "initial": initial, "help_text": help_text, "required": not blank}
    return forms.IntegerField(min_value=1, max_value=most, widget=widget, **options)


def _amount(
    label: str, unit: str, initial: float | None, span: tuple[float, float], help_text: str = "", blank: str = ""
) -> AmountField:
    options: dict[str, Any] = {"label": label, "initial": initial, "help_text": help_text, "required": not blank}
    return AmountField(unit=unit, span=span, widget=AmountInput({"placeholder": blank}), **options)


def _dimension(name: str) -> AmountField:
    field = HALLS.by_name[name]
    return _amount(field.label, field.unit, field.default, (0.3, 10))


def _server_label(profile: Record) -> str:
    kw = (profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]) / 1000
    liquid = ", liquid" * ("liquid_share" in profile)
    return f"{display_name(profile['name'])} ({profile['gpus']} GPUs, {kw:.1f} kW{liquid})"


class HallsForm(forms.Form):
    """A field that HallDesign also has takes the same name."""

    hall = forms.CharField(label="Hall name", initial="Hall 1", max_length=LONGEST_HALL_NAME)
    halls = _count("Number of halls", 1, 50)
    rows = _count("Rows", 8, 60)
    positions_per_row = _count("Positions per row", 20, 60)
    rack_width_m = _dimension("rack_width_m")
    rack_depth_m = _dimension("rack_depth_m")
    cold_aisle_m = _dimension("cold_aisle_m")
    hot_aisle_m = _dimension("hot_aisle_m")

    power_kw = _amount("Power budget", "kW", 2500, (1, MOST_KW), "IT load of each hall.")
    position_kw = _amount("Per position", "kW", None, (0.1, MOST_KW), "What one rack's tap-offs carry.", "No limit")
    topology = forms.ChoiceField(
        initial="2n", choices=[(key, each.label) for key, each in HALL_TOPOLOGIES.items()], widget=forms.RadioSelect
    )
    blocks = _count("Blocks", HallDesign.blocks, 60, "Not counting the catcher.", str(HallDesign.blocks))
    stretches_per_row = _count("Busway stretches per row", 1, 6, "Each has a busway for each feed.")
    rows_per_pdu = _count("Rows per PDU", 4, 60)
    diversity = _amount(
        "Rating factor", "", HallDesign.diversity, (1, 100), "Busways, PDUs and zones get this times their even share."
    )

    air_kw = _amount("Air cooling", "kW", 2600, (1, MOST_KW), "Of each hall, with spare units off.", "Not known")
    position_air_kw = _amount(
        "Air per position", "kW", None, (0.1, MOST_KW), "The heat that one position's air carries away.", "No limit"
    )
    air_neighbours = _count(
        "Averaged over", None, 60, "Neighbouring positions, so that a dense rack may borrow from them.", "Each alone"
    )
    liquid_kw = _amount("Liquid cooling", "kW", None, (1, MOST_KW), "Of each hall's CDUs.", "None")
    liquid_lpm = _amount(
        "Coolant flow", "L/min", None, (1, 10 * MOST_KW), "Of those CDUs, with spare units off.", "Not known"
    )
    supply_c = _amount("Supply temperature", "°C", None, (1, 60), "Warmer coolant needs more flow.", "Not known")
    liquid_rows = _count("Rows with liquid", None, 60, "The last rows of the hall.", "All")
    rows_per_air_zone = _count("Rows per air zone", HallDesign.rows_per_air_zone, 60)
    rows_per_cdu = _count("Rows per liquid loop", HallDesign.rows_per_cdu, 60)

    position_kg = _amount("Load per position", "kg", None, (1, MOST_KG), "Cabinet included.", "No limit")
    row_kg = _amount("Load per row", "kg", None, (1, MOST_KG), "All its racks together.", "No limit")
    rows_per_pod = _count("Rows per pod", 4, 60, "A pod is one network domain.", "No pods")
    gpus_per_pod = _count("GPUs per pod", None, 1_000_000, "What its switches serve.", "No limit")

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        if given["stretches_per_row"] > given["positions_per_row"]:
            self.add_error("stretches_per_row", "A row has fewer positions than this. Lower it.")
        given["blocks"] = given["blocks"] or HallDesign.blocks
        if given["topology"] == CATCHER and given["blocks"] > given["rows"]:
            self.add_error("blocks", f"Each block needs a row, and the hall has {given['rows']}. Lower it.")
        if given["air_neighbours"] and not given["position_air_kw"]:
            self.add_error("position_air_kw", "Give the figure that is averaged, or leave both blank.")
        if (given["air_neighbours"] or 0) > given["positions_per_row"]:
            self.add_error("air_neighbours", "A row has fewer positions than this. Lower it.")
        if given["liquid_rows"] and not given["liquid_kw"]:
            self.add_error("liquid_kw", "Give the capacity that cools the rows with liquid, or leave both blank.")
        elif (given["liquid_lpm"] or given["supply_c"]) and not given["liquid_kw"]:
            self.add_error("liquid_kw", "Give the CDUs' capacity too, or leave their flow and temperature blank.")
        if (given["liquid_rows"] or 0) > given["rows"]:
            self.add_error("liquid_rows", f"The hall has only {given['rows']}. Lower it, or leave it blank for all.")
        if given["gpus_per_pod"] and not given["rows_per_pod"]:
            self.add_error("rows_per_pod", "A GPU limit needs pods. Give their size, or leave both blank.")

    def steps(self) -> list[Record]:
        steps = []
        for title, *groups in STEPS:
            shown, more = ([self[name] for name in names if name in self.fields] for names in groups)
            if shown:
                fold = {"more": more, "more_title": FOLDS.get(title), "open": any(each.errors for each in more)}
                steps.append({"title": title, "shown": shown} | fold)
        return steps

    def topologies(self) -> list[tuple[Any, str]]:
        return list(zip(self["topology"], TOPOLOGY_NOTES.values(), strict=True))


class NewSiteForm(HallsForm):
    site = forms.CharField(label="Site name", initial="New site", max_length=MAX_NAME_LENGTH)
    server_profile = forms.ChoiceField(
        label="Server or lineup",
        initial=DEFAULT_BUILD["server_profile"],
        choices={
            "Single racks": {name: _server_label(profile) for name, profile in CATALOGUE["server_profiles"].items()},
            "Lineups": {key: f"{each.title} ({each.positions} positions)" for key, each in LINEUPS.items()},
        },
        help_text="From the catalogue. You can add your own later.",
    )
    max_servers = _count("Most servers per rack", None, 100, "The optimizer may use fewer.", "As usually racked")
    power_margin = PercentField(
        label="Power margin (%)", initial=0, min_value=0, max_value=90, help_text="Held back of every power limit."
    )
    network_racks = forms.BooleanField(
        label="Leave room for network racks",
        initial=True,
        required=False,
        help_text=lazy(with_units, str)(
            "An estimate that you can change later: 15 kW and 450 kg for each 256 GPUs, unless a lineup has its own."
        ),
    )
    throttle_on_failure = forms.BooleanField(
        label="GPUs may slow down in a failure",
        required=False,
        help_text="Lets a server that needs two live feeds for full speed, such as a DGX H100, stand on two.",
    )

    def clean(self) -> None:
        super().clean()
        lineup = LINEUPS.get(self.cleaned_data.get("server_profile", ""))
        if self.errors or not lineup:
            return
        if self.cleaned_data["max_servers"]:
            self.add_error("max_servers", f"This lineup has {lineup.servers} to a rack. Leave it blank.")
        if self.cleaned_data["positions_per_row"] < lineup.positions:
            self.add_error("positions_per_row", f"This lineup takes {lineup.positions} in one row. Raise it.")
