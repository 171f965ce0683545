"""catalogue/, sites/, scenarios/, and a route for each table, such as power-nodes/."""

from django.urls import path
from rest_framework.routers import Route, SimpleRouter

from inventory.sitefile.schema import TABLES
from planner.sites.records.views import Catalogue, Scenarios, Sites, table_view


class BulkRouter(SimpleRouter):
    """PATCH and DELETE on a list take a list of records, as in NetBox."""

    routes = [
        route._replace(mapping={**route.mapping, "patch": "bulk_partial_update", "delete": "bulk_destroy"})
        if isinstance(route, Route) and not route.detail
        else route
        for route in SimpleRouter.routes
    ]


router = BulkRouter()
router.register("sites", Sites, basename="sites")
router.register("scenarios", Scenarios, basename="scenarios")
for table in TABLES:
    router.register(table.replace("_", "-"), table_view(table), basename=table)

urlpatterns = [path("catalogue/", Catalogue.as_view(), name="catalogue"), *router.urls]
