"""The spreadsheet reader's questions, answered on the Import page."""

from inventory.models import Site
from tests.imports.test_pages import press, upload


def test_a_column_a_unit_and_values_are_answered_and_imported(web):
    text = "Room,Rack,Hostname,Status,Leistung\nOst,A01,a,läuft,0.5\nOst,A01,b,Spare,2\nOst,A02,c,Live,offen\n"
    page = upload(web, "liste.csv", text)
    page = press(web, page, "refresh", {"liste.csv:E": "power_watts", "liste.csv:D:is:läuft": "active"})
    answers = {"liste.csv:E:unit": "kW", "liste.csv:E:is:offen": "300 W", "liste.csv:D:is:Spare": "leave out"}
    press(web, press(web, page, "refresh", answers), "import")
    assert dict(Site.objects.get().devices.values_list("name", "power_watts")) == {"a": 500, "c": 300}


def test_data_halls_are_not_hidden_behind_the_other_rooms(web):
    text = "Rack,Room,Power (kW)\nA1,West,4\n" + "".join(f"X{n},Office {n},1\n" for n in range(9))
    (halls,) = (topic for topic in upload(web, "list.csv", text).context["form"].topics if topic["name"] == "Halls")
    assert halls["table"]["rows"][0]["subject"] == "West"
