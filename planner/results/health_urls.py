from django.urls import path

from planner.results import health

urlpatterns = [
    path("", health.health, name="health"),
    path("<slug:kind>/", health.findings, name="findings"),
]
