"""Every route. Pages need a session, and /api/v1/ a token or a session."""

from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("planner.rest.urls")),
    path("import/", include("planner.imports.urls")),
    path("netbox/", include("planner.netbox.urls")),
    path("", include("planner.accounts.urls")),
    path("", include("planner.history.urls")),
    path("", include("planner.operations.urls")),
    path("", include("planner.pages.urls")),
    path("sites/", include("planner.wizard.urls")),
    path("sites/<int:pk>/inventory/", include("planner.tables.urls")),
    path("sites/<int:pk>/floor/", include("planner.floor_editing.urls")),
    path("sites/<int:pk>/health/", include("planner.health.urls")),
    path("", include("planner.cluster.urls")),
    path("", include("planner.whatif.urls")),
    path("", include("planner.compare.urls")),
    path("", include("planner.drafts.urls")),
    path("", include("planner.approvals.urls")),
]

handler400 = "planner.pages.errors.bad_request"
handler403 = "planner.pages.errors.forbidden"
handler404 = "planner.pages.errors.not_found"
handler500 = "planner.pages.errors.server_error"
