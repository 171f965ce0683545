from django.urls import path

from planner.editors.wizard import views

urlpatterns = [
    path("new/", views.new_site, name="new-site"),
    path("<int:pk>/halls/new/", views.add_halls, name="add-halls"),
]
