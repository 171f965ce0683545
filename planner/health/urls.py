from django.urls import path

from planner.health import views

urlpatterns = [
    path("", views.health, name="health"),
    path("<slug:kind>/", views.findings, name="findings"),
]
