from django.urls import path

from planner.editors import catalogue, costs, slips
from planner.editors.floor import views as floor
from planner.editors.scenario import views
from planner.editors.scenario.questions import FILL, OVER_TIME, TARGET

urlpatterns = [
    path("sites/<int:pk>/scenarios/new/", views.new_scenario, name="new-scenario"),
    path("scenarios/<int:pk>/", views.edit_scenario, name="scenario"),
    *(
        path(f"sites/<int:pk>/{each.route}/", views.ask, {"question": each}, name=each.route)
        for each in (FILL, TARGET, OVER_TIME)
    ),
    path("scenarios/<int:pk>/question/", views.edit_question, name="question"),
    path("scenarios/<int:pk>/optimize/", views.optimize, name="optimize"),
    path("scenarios/<int:pk>/delete/", views.delete_scenario, name="delete-scenario"),
    path("sites/<int:pk>/floor/", floor.edit_floor, name="edit-floor"),
    path("sites/<int:pk>/floor/selected/", floor.selected, name="selected-positions"),
    path("runs/<int:pk>/costs/", costs.costs_page, name="run-costs"),
    path("runs/<int:pk>/slips/", slips.slips_page, name="run-slips"),
    path("catalogue/", catalogue.catalogue, name="catalogue"),
    path("catalogue/lineups/", catalogue.add_to_scenario, name="add-lineup"),
    path("catalogue/<slug:table>/<str:name>/", catalogue.copy_entry, name="copy-entry"),
]
