"""requests/ and holds/ in the REST API."""

from collections.abc import Collection
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.lineups import LINEUPS
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.sizes import MAX_NAME_LENGTH, MAX_NUMBER, MAX_WIDTH_POSITIONS
from planner.accounts.access import visible
from planner.decisions.approvals.rest import AcknowledgementSerializer, Refusing
from planner.decisions.requests import asking, holds
from planner.decisions.requests.forms import MOST_RACKS
from planner.decisions.requests.models import Hold
from planner.planning import requests
from planner.rest.strict import Strict
from planner.runs import parts
from planner.runs.models import Kind, Run, State
from planner.runs.serializers import RunSerializer


class AnyRackSerializer(Strict):
    name = serializers.CharField(default=requests.ANY_RACK, max_length=100)
    power_kw = serializers.FloatField(min_value=0, max_value=MAX_NUMBER)
    weight_kg = serializers.FloatField(required=False, min_value=0, max_value=MAX_NUMBER)
    width_positions = serializers.IntegerField(required=False, min_value=1, max_value=MAX_WIDTH_POSITIONS)
    liquid_share = serializers.FloatField(required=False, min_value=0, max_value=1)


class NewPlacementSerializer(Strict):
    site = serializers.IntegerField(required=False, help_text="If absent, every site that you plan is asked.")
    scenario = serializers.IntegerField(required=False, help_text="Whose rules hold. Needs `site`.")
    count = serializers.IntegerField(min_value=1, max_value=MOST_RACKS, help_text="Of racks, or of lineups.")
    build = serializers.CharField(required=False, help_text="A build of one of the site's scenarios.")
    lineup = serializers.CharField(required=False, help_text="Or a lineup.")
    support = serializers.CharField(required=False, help_text="Or a support rack.")
    server_profile = serializers.CharField(required=False, help_text="Or a server of the catalogue, in its usual rack.")
    catalogue_lineup = serializers.CharField(required=False, help_text="Or a lineup of the catalogue.")
    rack = AnyRackSerializer(required=False, help_text="Or any other kind of rack.")
    servers = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_NUMBER, help_text="In each GPU rack. If absent, as many as fit."
    )
    scope = serializers.CharField(default="hall", help_text="`hall`, `pod`, `row` or `adjacent`.")
    need_by = serializers.DateField(required=False)

    def validate_site(self, pk: int) -> Site:
        found = visible(self.context["request"].user, Site.objects.filter(pk=pk), "pk").first()
        if found is None:
            raise serializers.ValidationError("There is no such site.")
        return found

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & requests.KINDS) != 1:
            raise serializers.ValidationError(f"Give exactly one of: {', '.join(requests.KINDS)}.")
        known: dict[str, Collection[str]] = {"scope": requests.SCOPES, "catalogue_lineup": LINEUPS}
        known["server_profile"] = CATALOGUE["server_profiles"]
        for field, names in known.items():
            if field in attrs and attrs[field] not in names:
                raise serializers.ValidationError({field: f"Give one of: {', '.join(names)}."})
        if "servers" in attrs and not attrs.keys() & {"build", "server_profile"}:
            raise serializers.ValidationError({"servers": "It goes with a build or a server_profile."})
        if "scenario" in attrs and not ("site" in attrs and attrs["site"].scenarios.filter(pk=attrs["scenario"])):
            raise serializers.ValidationError({"scenario": "Give a `site`, and one of its scenarios."})
        return attrs | ({"need_by": attrs["need_by"].isoformat()} if "need_by" in attrs else {})


class PlacementSerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="scenario_name", read_only=True)
    asked = serializers.JSONField(source="options", read_only=True)
    state = serializers.CharField(read_only=True, help_text="As a run's.")

    class Meta:
        model = Run
        fields = read_only_fields = ("id", "site", "title", "asked", "state", "error", "created", "finished")


class PlacementDetailSerializer(PlacementSerializer):
    result = serializers.SerializerMethodField(
        help_text="Once done: `options`, best first, and if it does not fit `obstacle`, `most`, `moves` and `upgrade`."
    )

    class Meta:
        model = Run
        fields = read_only_fields = (*PlacementSerializer.Meta.fields, "result")

    def get_result(self, run: Run) -> dict[str, Any] | None:
        return parts.load(run, "answer") if run.state == State.DONE else None


class PlacementsStartedSerializer(serializers.Serializer):
    requests = PlacementSerializer(many=True, help_text="One for each site that was asked.")
    not_asked = serializers.DictField(child=serializers.CharField(), help_text="By site id: why it was left out.")


class OptionSerializer(Strict):
    option = serializers.IntegerField(default=1, help_text="Counts from 1.")


class NewHoldSerializer(OptionSerializer):
    purpose = serializers.CharField(max_length=MAX_NAME_LENGTH)
    until = serializers.DateField(help_text="The last day on which it holds.")


class HoldSerializer(serializers.ModelSerializer):
    state = serializers.CharField(read_only=True, help_text="`held`, `lapsed`, `released` or `approved`.")
    racks = serializers.SerializerMethodField(help_text="As they were planned.")
    digest = serializers.SerializerMethodField(help_text="Send it as `acknowledged` to accept the `assumptions`.")

    class Meta:
        model = Hold
        fields = read_only_fields = (
            *("id", "site", "request", "purpose", "until", "state", "title", "gpus", "power_kw", "racks"),
            *("assumptions", "digest", "plan", "created", "closed"),
        )

    def get_racks(self, held: Hold) -> list[dict[str, Any]]:
        return list(held.racks.values())

    def get_digest(self, held: Hold) -> str:
        return holds.digest_of(held)


@extend_schema_view(
    list=extend_schema(summary="List requests to place racks, newest first"),
    retrieve=extend_schema(summary="A request and, once it is done, its answer"),
)
class Requests(Refusing):
    """Where so many racks can go. Each is a run too, and is cancelled or deleted as one."""

    queryset = Run.objects.filter(kind=Kind.REQUEST).select_related("site")
    filterset_fields = ["site"]

    def get_serializer_class(self) -> type[PlacementSerializer]:
        return PlacementSerializer if self.action == "list" else PlacementDetailSerializer

    @extend_schema(
        summary="Ask where racks can go", request=NewPlacementSerializer, responses={202: PlacementsStartedSerializer}
    )
    def create(self, request: Request) -> Response:
        asking.require_sites(request.user)
        asked = self.given(NewPlacementSerializer)
        site, scenario = asked.pop("site", None), asked.pop("scenario", None)
        left_out: dict[Site, list[InputProblem]] = {}
        if site:
            runs = [asking.ask(request.user, site, asked, scenario)]
        else:
            runs, left_out = asking.ask_everywhere(request.user, asked)
        if not runs:
            raise InvalidSite(problems[0] for problems in left_out.values())
        reasons = {str(site.pk): str(problems[0]) for site, problems in left_out.items()}
        return Response(PlacementsStartedSerializer({"requests": runs, "not_asked": reasons}).data, status=202)

    @extend_schema(summary="Hold an option", request=NewHoldSerializer, responses={201: HoldSerializer})
    def hold(self, request: Request, pk: int) -> Response:
        run, given = self.get_object(), self.given(NewHoldSerializer)
        return Response(HoldSerializer(holds.hold(request.user, run, given.pop("option"), **given)).data, status=201)

    @extend_schema(summary="Save an option as a plan run", request=OptionSerializer, responses={201: RunSerializer})
    def plan(self, request: Request, pk: int) -> Response:
        run = asking.open_as_plan(request.user, self.get_object(), self.given(OptionSerializer)["option"])
        return Response(RunSerializer(run).data, status=201)


@extend_schema_view(list=extend_schema(summary="List holds, newest first"), retrieve=extend_schema(summary="A hold"))
class Holds(Refusing):
    """Capacity that is kept for a purpose until a date."""

    queryset = Hold.objects.select_related("site")
    serializer_class = HoldSerializer
    filterset_fields = ["site", "state"]

    @extend_schema(summary="Release a hold", request=None)
    def release(self, request: Request, pk: int) -> Response:
        holds.release(request.user, held := self.get_object())
        return Response(HoldSerializer(held).data)

    @extend_schema(summary="Approve a hold. Its `plan` is then an approved run", request=AcknowledgementSerializer)
    def approve(self, request: Request, pk: int) -> Response:
        holds.approve(request.user, held := self.get_object(), **self.given(AcknowledgementSerializer))
        return Response(HoldSerializer(held).data)


urlpatterns = [
    path("requests/", Requests.as_view({"get": "list", "post": "create"}), name="requests"),
    path("requests/<int:pk>/", Requests.as_view({"get": "retrieve"}), name="request"),
    path("requests/<int:pk>/hold/", Requests.as_view({"post": "hold"}), name="request-hold"),
    path("requests/<int:pk>/plan/", Requests.as_view({"post": "plan"}), name="request-plan"),
    path("holds/", Holds.as_view({"get": "list"}), name="holds"),
    path("holds/<int:pk>/", Holds.as_view({"get": "retrieve"}), name="hold"),
    path("holds/<int:pk>/release/", Holds.as_view({"post": "release"}), name="hold-release"),
    path("holds/<int:pk>/approve/", Holds.as_view({"post": "approve"}), name="hold-approve"),
]
