"""portfolio/ in the REST API."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Record
from inventory.sitefile.sizes import MAX_NUMBER
from planner.decisions.portfolio import figures
from planner.decisions.portfolio.workbook import workbook
from planner.planning import room
from planner.rest.strict import Strict
from planner.ui.downloads import MEDIA_TYPES, attachment


class RackKindSerializer(Strict):
    server_profile = serializers.CharField(required=False, help_text="Count racks of this server of the catalogue.")
    servers = serializers.IntegerField(required=False, min_value=1, max_value=1000, help_text="In each rack.")
    power_kw = serializers.FloatField(required=False, min_value=0, max_value=MAX_NUMBER, help_text="Or any other rack.")
    weight_kg = serializers.FloatField(required=False, min_value=0, max_value=MAX_NUMBER)
    liquid_share = serializers.FloatField(required=False, min_value=0, max_value=1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() <= {"server_profile", "servers"}:
            profile, known = (
                attrs.get("server_profile", room.USUAL_KIND["server_profile"]),
                CATALOGUE["server_profiles"],
            )
            if profile not in known:
                raise serializers.ValidationError({"server_profile": f"Give one of: {', '.join(known)}."})
            return room.kind_of(profile, attrs.get("servers"))
        if attrs.keys() - {"liquid_share"} != {"power_kw", "weight_kg"} or any(x != x for x in attrs.values()):
            raise serializers.ValidationError("Give a server_profile, or else a power_kw and a weight_kg.")
        return {"liquid_share": 0} | attrs


class PortfolioSerializer(serializers.Serializer):
    rack = serializers.DictField(help_text="The kind of rack that `more_racks` counts.")
    basis = serializers.CharField()
    totals = serializers.DictField(help_text="`lacking` counts the sites that each total leaves out.")
    sites = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each with `power`, `air`, `liquid`, `free_positions`, `more_racks` and `stop`, and the same for its "
        "`halls`; its latest `plan`; and when it `runs_out`. While it is `stale`, a worker refreshes it: ask again.",
    )


def _asked(request: Request) -> Record:
    kind = RackKindSerializer(data=request.query_params.dict())
    kind.is_valid(raise_exception=True)
    return figures.portfolio(request.user, kind.validated_data)


class Portfolio(APIView):
    @extend_schema(
        summary="The room left on every site", parameters=[RackKindSerializer], responses=PortfolioSerializer
    )
    def get(self, request: Request) -> Response:
        return Response(_asked(request))


class PortfolioWorkbook(APIView):
    @extend_schema(
        operation_id="portfolio_workbook",
        summary="The room left on every site, as a workbook",
        parameters=[RackKindSerializer],
        responses={(200, MEDIA_TYPES[".xlsx"]): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> HttpResponse:
        return attachment(workbook(_asked(request)), "room-left.xlsx")


urlpatterns = [
    path("portfolio/", Portfolio.as_view(), name="portfolio"),
    path("portfolio.xlsx", PortfolioWorkbook.as_view(), name="portfolio-xlsx"),
]
