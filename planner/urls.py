"""Every route. Pages need a session, and /api/v1/ a token or a session."""

from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("planner.rest.urls")),
    path("import/", include("planner.imports.urls")),
    path("netbox/", include("planner.netbox.urls")),
    path("", include("planner.accounts.urls")),
    path("", include("planner.pages.urls")),
    path("", include("planner.cluster.urls")),
]

handler400 = "planner.pages.errors.bad_request"
handler403 = "planner.pages.errors.forbidden"
handler404 = "planner.pages.errors.not_found"
handler500 = "planner.pages.errors.server_error"
