"""What the wizard's answers would make, worked out for one hall since all are alike."""

from collections.abc import Iterator

from inventory.generator.halls import HALL_TOPOLOGIES
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.geometry import floor_plans
from inventory.sitefile.notices import notices
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from planner.accounts.units.conversion import with_units
from planner.editors.wizard.ceilings import Outlook
from planner.editors.wizard.design import site_of
from planner.editors.wizard.forms import HallsForm
from planner.results import floor_plan
from planner.runs.slices import hall_slices
from planner.ui.wording import in_form_words

# The wizard's field behind each field of a site file that validation can refuse.
FIELDS = {("site", "site"): "site", ("halls", "name"): "hall", ("builds", "min_servers"): "max_servers"}
# First fit this far below the lowest ceiling means that the generated ratings, not the user's figures, are the limit.
SUSPICIOUS_SHARE = 0.6


def preview(form: HallsForm) -> Record | None:
    """Adds to the form's errors whatever would keep the site from being made or planned."""
    if not form.is_valid():
        return None
    answers = dict(form.cleaned_data)
    try:
        document = resolve(validate(site_of(answers | {"halls": 1})))
    except InvalidSite as error:
        problem = error.problems[0]
        field = FIELDS.get((problem.table or "", problem.field or ""), "hall")
        form.add_error(
            field, _too_few(problem.value) if field == "max_servers" else f"{problem.message} {problem.remedy}"
        )
        return None
    shown = _hall(answers, document)
    if "scenario" not in document:
        return shown
    outlook = Outlook(document)
    if obstacle := outlook.obstacle():
        form.add_error(obstacle[0], with_units(obstacle[1]))
        return shown
    return shown | _capacity(answers, outlook) | {"cautions": list(_cautions(answers, document, outlook))}


def _too_few(least: int) -> str:
    return f"This server comes {least} to a rack. Leave it blank."


def _hall(answers: Record, document: Document) -> Record:
    [piece], [plan], halls = hall_slices(document, {}).values(), floor_plans(document).values(), answers["halls"]
    return {
        "floor": floor_plan.draw(piece, [], marks=_marks(document)),
        "hall": plan,
        "halls": halls,
        "positions": len(plan.positions) * halls,
        "kw_per_position": answers["power_kw"] / len(plan.positions),
        "power_kw": answers["power_kw"] * halls,
        "topology": HALL_TOPOLOGIES[answers["topology"]].label,
        "parts": list(_parts(document)),
        "tables": set(document),
    }


def _marks(document: Document) -> dict[tuple[str, int], floor_plan.Paint]:
    """Neighbouring pods differ in colour, and liquid cooling shows as a letter."""
    pods = {pod["name"]: index for index, pod in enumerate(document.get("pods", ()))}
    marks: dict[tuple[str, int], floor_plan.Paint] = {}
    for span in document["positions"]:
        about = ", ".join(
            [*span["feeds"], *(span[name] for name in ("air_zone", "liquid_zone", "pod") if name in span)]
        )
        odd, liquid = pods.get(span.get("pod"), 0) % 2, "liquid_zone" in span
        legend = ("Even pods" if odd else "Odd pods") if len(pods) > 2 else span.get("pod", "Positions")
        contents = floor_plan.Paint(
            "build-1" if odd else "build-0", legend + " (L: liquid)" * liquid, about, "L" * liquid
        )
        marks |= {(span["row"], number): contents for number in numbers_of(span)}
    return marks


def _parts(document: Document) -> Iterator[Record]:
    """Each level of the power and cooling trees, with its ratings."""
    nodes, zones = document["power_nodes"], document.get("cooling_zones", ())
    feeds = {name for span in document["positions"] for name in span["feeds"]}
    served = {medium: {span.get(f"{medium}_zone") for span in document["positions"]} for medium in ("air", "liquid")}
    levels = {
        "UPS" + ", the catcher included" * any("alternate" in node for node in nodes): [
            node for node in nodes if "parent" not in node
        ],
        "Transfer switches": [node for node in nodes if "alternate" in node],
        "PDUs": [node for node in nodes if "parent" in node and "alternate" not in node and node["name"] not in feeds],
        "Busways": [node for node in nodes if node["name"] in feeds],
        "Air zones": [zone for zone in zones if zone["name"] in served["air"]],
        "Liquid loops": [zone for zone in zones if zone["name"] in served["liquid"]],
    }
    for label, records in levels.items():
        if ratings := [record["capacity_kw"] for record in records]:
            yield {"label": label, "count": len(ratings), "least": min(ratings), "most": max(ratings)}


def _capacity(answers: Record, outlook: Outlook) -> Record:
    highest = outlook.ceilings[-1].gpus
    ceilings = [
        {"label": each.label, "gpus": each.gpus * answers["halls"], "width": f"{each.gpus / highest:.1%}"}
        for each in outlook.ceilings
    ]
    first_fit = outlook.first_fit_gpus * answers["halls"]
    units = {"servers_per_rack": outlook.servers_per_rack, "lineup_gpus": sum(slot.gpus for slot in outlook.lineup)}
    return {"ceilings": ceilings, "first_fit": first_fit} | units


def _cautions(answers: Record, document: Document, outlook: Outlook) -> Iterator[str]:
    if answers["topology"] == "single":
        yield "On a single feed, racks go dark in a power failure. The scenario accepts that."
        if (needed := outlook.fill.feeds_needed) > 1:
            yield f"This server needs {needed} live feeds for full speed, and gets one."
    elif outlook.fill.feeds_needed >= HALL_TOPOLOGIES[answers["topology"]].feeds:
        yield "These GPUs slow down while one of their two feeds is lost. The scenario accepts that."
    if outlook.fill.server.liquid and not answers["liquid_lpm"]:
        yield "The coolant flow is not given. Plans will not check it, and it often runs out before the kW do."
    elif outlook.fill.server.liquid and not answers["supply_c"]:
        yield "The supply temperature is not given, so each kW to liquid is taken to need 1.5 L/min."
    if answers["air_kw"] is None:
        outcome = "It is taken to match the power budget." if answers["liquid_kw"] else "Plans will not check it."
        yield f"Air cooling is not given. {outcome}"
    if outlook.first_fit_gpus < SUSPICIOUS_SHARE * outlook.ceilings[0].gpus:
        air = ", or the air that neighbours share" * bool(answers["air_neighbours"])
        yield (
            f"Few racks of this size fit the generated busways and zones{air}, or their network racks take what is "
            "left. Use fewer rows, or raise the rating factor under Power."
        )
    yield from (in_form_words(notice.message, notice.table) for notice in notices(document))
