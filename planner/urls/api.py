"""The routes under /api/v1/."""

from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView, TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

app_name = "api"

urlpatterns: list[URLPattern | URLResolver] = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", TemplateView.as_view(template_name="rest/api_docs.html"), name="docs"),
    path("", include("planner.runs.rest")),
    path("", include("planner.runs.cluster_rest")),
    path("", include("planner.results.compare.rest")),
    path("", include("planner.operations.history_rest")),
    path("", include("planner.decisions.approvals.rest")),
    path("", include("planner.decisions.requests.rest")),
    path("", include("planner.decisions.portfolio.rest")),
    path("", include("planner.imports.rest")),
    path("", include("planner.imports.readings.rest")),
    path("", include("planner.sites.records.urls")),
    path("", include("planner.imports.netbox.rest")),
]
