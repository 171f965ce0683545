from django.urls import path

from planner.imports.netbox import views

app_name = "netbox"

urlpatterns = [
    path("", views.pull, name="pull"),
    path("sites/", views.list_sites, name="sites"),
    path("address/", views.set_address, name="address"),
]
