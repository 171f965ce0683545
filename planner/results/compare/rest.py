"""comparison/ in the REST API."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from planner.accounts.access import visible
from planner.planning.premises.statement import qualifier_of
from planner.rest.errors import Conflict
from planner.rest.filters import LARGEST_ID
from planner.results.compare import floors
from planner.results.compare.figures import figure_rows
from planner.results.compare.inputs import DIFFERENCES_SHOWN, differences_of
from planner.results.compare.views import MOST_RUNS
from planner.runs import parts
from planner.runs.models import Kind, Run, State


class ComparedSerializer(serializers.Serializer):
    run = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=LARGEST_ID),
        min_length=2,
        max_length=MOST_RUNS,
        help_text=f"Repeat it for 2 to {MOST_RUNS} finished plan runs. The first is the baseline.",
    )


class ComparisonSerializer(serializers.Serializer):
    runs = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each one's `id`, `status` and `qualifier`, and its `floor`: by hall, how its positions differ from "
        "the baseline's. Every list below is in this order.",
    )
    figures = serializers.ListField(child=serializers.DictField(), help_text="Each has `label`, `values`, `changes`.")
    differences = serializers.ListField(child=serializers.DictField(), help_text="Of the inputs: `label`, `values`.")
    cut_short = serializers.BooleanField(help_text=f"More than {DIFFERENCES_SHOWN} inputs differ.")


class Comparison(APIView):
    @extend_schema(summary="Compare runs", parameters=[ComparedSerializer], responses=ComparisonSerializer)
    def get(self, request: Request) -> Response:
        asked = ComparedSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        ids = asked.validated_data["run"]
        found = visible(request.user, Run.objects.all()).in_bulk(ids)
        for pk in ids:
            if pk not in found:
                raise NotFound(f"There is no run {pk}.")
            if (found[pk].kind, found[pk].state) != (Kind.PLAN, State.DONE):
                raise Conflict(f"Run {pk} is not a finished plan run.")
        runs = [found[pk] for pk in ids]
        overviews, answers = ([parts.load(run, part) for run in runs] for part in ("overview", "answer"))
        differences = differences_of(runs, overviews)
        return Response(
            {
                "runs": [
                    {"id": run.pk, "status": run.status, "qualifier": qualifier_of(overview)}
                    | {"floor": floors.by_hall(floors.changes(answers[0], answer))}
                    for run, overview, answer in zip(runs, overviews, answers, strict=True)
                ],
                "figures": [
                    {"label": row["label"], "values": [cell.value for cell in row["cells"]]}
                    | {"changes": [cell.change for cell in row["cells"]]}
                    for row in figure_rows(overviews)
                ],
                "differences": [each._asdict() for each in differences[:DIFFERENCES_SHOWN]],
                "cut_short": len(differences) > DIFFERENCES_SHOWN,
            }
        )


urlpatterns = [path("comparison/", Comparison.as_view(), name="comparison")]
