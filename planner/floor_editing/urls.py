from django.urls import path

from planner.floor_editing import views

urlpatterns = [
    path("", views.edit_floor, name="edit-floor"),
    path("selected/", views.selected, name="selected-positions"),
]
