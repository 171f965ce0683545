from django.urls import path

from planner.editors.floor import views

urlpatterns = [
    path("", views.edit_floor, name="edit-floor"),
    path("selected/", views.selected, name="selected-positions"),
]
