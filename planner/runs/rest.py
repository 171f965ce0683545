"""runs/ in the REST API."""

from collections.abc import Callable

from django.http import Http404, HttpResponse
from django.urls import path
from django.utils.text import slugify
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.sitefile.fields import Document
from planner.exports import plan_files
from planner.exports.contents import TABLES
from planner.exports.csv_tables import table_csv
from planner.rest.errors import Conflict
from planner.runs import parts, service
from planner.runs.models import Kind, Run, State
from planner.runs.serializers import NewRunSerializer, RunDetailSerializer, RunSerializer
from planner.sites.prices import with_prices_today
from planner.ui.downloads import MEDIA_TYPES, attachment


class RunFilter(filters.FilterSet):
    class Meta:
        model = Run
        fields = ["site", "scenario", "base", "kind", "state"]


@extend_schema_view(
    list=extend_schema(summary="List runs, newest first"),
    retrieve=extend_schema(summary="A run's state, its progress and, once it is done, its result in brief"),
    destroy=extend_schema(summary="Delete a run with its studies"),
)
class Runs(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """A plan of a scenario, or a study of a finished plan."""

    queryset = Run.objects.select_related("site")
    filterset_class = RunFilter

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunSerializer if self.action == "list" else RunDetailSerializer

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Conflict(str(exc)) if isinstance(exc, service.WrongState) else exc)

    def perform_destroy(self, instance: Run) -> None:
        service.delete(self.request.user, instance)

    @extend_schema(summary="Start a run", request=NewRunSerializer, responses={202: RunDetailSerializer})
    def create(self, request: Request) -> Response:
        serializer = NewRunSerializer(data=request.data, context={"request": request})
        serializer.is_valid(raise_exception=True)
        asked = serializer.validated_data
        if asked["kind"] == Kind.PLAN:
            run = service.start_plan(request.user, asked["scenario"], time_limit=asked["time_limit"])
        else:
            options = {name: asked.get(name) for name in ("time_limit", "target_gpus", "options")}
            run = service.start_study(request.user, asked["base"], asked["kind"], **options)
        location = request.build_absolute_uri(f"{run.pk}/")
        return Response(self.get_serializer(run).data, status=202, headers={"Location": location})

    @extend_schema(summary="End a run and keep nothing", request=None)
    def cancel(self, request: Request, pk: int) -> Response:
        service.cancel(request.user, run := self.get_object())
        return Response(self.get_serializer(run).data)

    @extend_schema(summary="End a run early with its best answer", request=None, responses={202: RunDetailSerializer})
    def stop(self, request: Request, pk: int) -> Response:
        service.stop(request.user, run := self.get_object())
        return Response(self.get_serializer(run).data, status=202)

    @extend_schema(summary="The plan file, with the answers of its studies", responses=OpenApiTypes.OBJECT)
    def plan(self, request: Request, pk: int) -> HttpResponse:
        run = self.finished_plan_run()
        return download(run, "plan.json", plan_files.plan_json({}, parts.plan_of(run)))

    @extend_schema(summary="The layout workbook", responses={(200, MEDIA_TYPES[".xlsx"]): OpenApiTypes.BINARY})
    def layout(self, request: Request, pk: int) -> HttpResponse:
        return self.export("layout.xlsx", plan_files.workbook)

    @extend_schema(summary="The floor as DXF, in metres", responses={(200, MEDIA_TYPES[".dxf"]): OpenApiTypes.BINARY})
    def floor_cad(self, request: Request, pk: int) -> HttpResponse:
        return self.export("floor.dxf", plan_files.floor_cad)

    @extend_schema(summary="The floor to print, to scale", responses={(200, "text/html"): OpenApiTypes.STR})
    def floor_to_print(self, request: Request, pk: int) -> HttpResponse:
        return self.export("floor.html", plan_files.floor_to_print)

    @extend_schema(summary="Files for NetBox's bulk import", responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def netbox(self, request: Request, pk: int) -> HttpResponse:
        return self.export("netbox.zip", plan_files.netbox_files)

    @extend_schema(
        summary="One table of the layout",
        parameters=[OpenApiParameter("table", str, OpenApiParameter.PATH, enum=list(TABLES))],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def table(self, request: Request, pk: int, table: str) -> HttpResponse:
        if table not in TABLES:
            raise Http404(f"The layout's tables are {', '.join(TABLES)}.")
        return self.export(f"{table}.csv", lambda site, plan: table_csv(site, plan, table))

    def finished_plan_run(self) -> Run:
        """For a study, that is its base, whose files hold the study's answer."""
        run = self.get_object()
        if run.state != State.DONE:
            raise Conflict(f"Run {run.pk} has no plan: it is {run.state}. {run.error}".strip())
        return run.base or run

    def export(self, name: str, write: Callable[[Document, Document], bytes]) -> HttpResponse:
        run = self.finished_plan_run()
        if not run.has_plan:
            raise Conflict(f"Run {run.pk} has no layout: its status is {run.status}. plan.json says why.")
        return download(run, name, write(with_prices_today(parts.document_of(run), run.site), parts.plan_of(run)))


def download(run: Run, name: str, content: bytes) -> HttpResponse:
    stem = slugify(run.site.name, allow_unicode=True)[:60] or "site"
    return attachment(content, f"{stem}-run-{run.pk}-{name}")


urlpatterns = [
    path("runs/", Runs.as_view({"get": "list", "post": "create"}), name="runs"),
    path("runs/<int:pk>/", Runs.as_view({"get": "retrieve", "delete": "destroy"}), name="run"),
    path("runs/<int:pk>/cancel/", Runs.as_view({"post": "cancel"}), name="run-cancel"),
    path("runs/<int:pk>/stop/", Runs.as_view({"post": "stop"}), name="run-stop"),
    path("runs/<int:pk>/plan.json", Runs.as_view({"get": "plan"}), name="run-plan"),
    path("runs/<int:pk>/layout.xlsx", Runs.as_view({"get": "layout"}), name="run-layout"),
    path("runs/<int:pk>/floor.dxf", Runs.as_view({"get": "floor_cad"}), name="run-floor-dxf"),
    path("runs/<int:pk>/floor.html", Runs.as_view({"get": "floor_to_print"}), name="run-floor-print"),
    path("runs/<int:pk>/netbox.zip", Runs.as_view({"get": "netbox"}), name="run-netbox"),
    path("runs/<int:pk>/tables/<str:table>.csv", Runs.as_view({"get": "table"}), name="run-table"),
]
