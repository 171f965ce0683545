"""Every route. Pages need a session, and /api/v1/ a token or a session."""

from django.urls import include, path

from planner.decisions.portfolio.views import home

urlpatterns = [
    path("", home, name="sites"),
    path("api/v1/", include("planner.urls.api")),
    path("import/", include("planner.imports.urls")),
    path("netbox/", include("planner.imports.netbox.urls")),
    path("", include("planner.operations.accounts.urls")),
    path("", include("planner.operations.urls")),
    path("", include("planner.results.urls")),
    path("", include("planner.editors.urls")),
    path("sites/", include("planner.editors.wizard.urls")),
    path("sites/<int:pk>/inventory/", include("planner.editors.tables.urls")),
    path("sites/<int:pk>/health/", include("planner.results.health_urls")),
    path("sites/<int:pk>/meters/", include("planner.results.measured.urls")),
    path("", include("planner.editors.cluster.urls")),
    path("", include("planner.decisions.whatif.urls")),
    path("", include("planner.results.compare.urls")),
    path("", include("planner.decisions.drafts.urls")),
    path("", include("planner.decisions.approvals.urls")),
    path("", include("planner.decisions.requests.urls")),
]

handler400 = "planner.rest.error_pages.bad_request"
handler403 = "planner.rest.error_pages.forbidden"
handler404 = "planner.rest.error_pages.not_found"
handler500 = "planner.rest.error_pages.server_error"
