"""The cluster's routes in the REST API. Its tables and studies are those of runs/."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.files.dates import DATE_ORDERS
from inventory.files.model import SourceFile
from inventory.sitefile.sizes import MAX_NUMBER
from planner.exports.cluster_files import cluster_zip
from planner.planning.incidents.fitting import MOST_BYTES, fit_incidents
from planner.rest.errors import Conflict
from planner.runs import parts
from planner.runs.rest import Runs


class ClusterFiles(Runs):
    @extend_schema(
        summary="Slurm's topology.conf and node list, a host file for each job, and the lists of hosts and cables",
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def files(self, request: Request, pk: int) -> HttpResponse:
        if "failures" not in parts.load(self.finished_plan_run(), "overview"):
            raise Conflict(f"Run {pk} has no cluster. That takes GPUs, and a fabric, storage, failures or jobs.")
        return self.export("cluster.zip", cluster_zip)


class IncidentLog(serializers.Serializer):
    file = serializers.FileField(help_text="CSV with a column `mode`, and optionally `count` and `repair_hours`.")
    gpus = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, help_text="The GPUs that were running.")
    days = serializers.FloatField(min_value=0.01, max_value=MAX_NUMBER, help_text="The days that the log covers.")
    confidence = serializers.FloatField(min_value=0.5, max_value=0.9999, default=0.95)
    count_column = serializers.CharField(
        required=False,
        help_text="If the log leaves it open: the header of the column that counts incidents, or `none`.",
    )
    date_order = serializers.ChoiceField(
        list(DATE_ORDERS), required=False, help_text="If the log leaves it open: how to read a date such as 03/04/2026."
    )


class FailureFits(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(summary="Fit failure rates to an incident log", request=IncidentLog, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request) -> Response:
        """Stores nothing. Put the modes' `name`, `rate` and `repair_hours` into a scenario's `failure_modes`."""
        log = IncidentLog(data=request.data)
        log.is_valid(raise_exception=True)
        upload = log.validated_data.pop("file")
        return Response(fit_incidents(SourceFile(upload.name, upload.read(MOST_BYTES + 1)), **log.validated_data))


urlpatterns = [
    path("runs/<int:pk>/cluster.zip", ClusterFiles.as_view({"get": "files"}), name="run-cluster"),
    path("failure-fits/", FailureFits.as_view(), name="failure-fits"),
]
