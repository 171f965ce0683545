"""sites/ID/readings/: what a site keeps of its meters, and their import."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.models import Site
from inventory.sitefile.problems import InputProblem
from planner.accounts import access
from planner.imports.readings import service
from planner.imports.rest import BodyParser, ImportOptionsSerializer, sent_files
from planner.rest.errors import Conflict, invalid
from planner.sites.readings import store
from planner.sites.readings.models import ReadingsUpload


class ReadingsOptionsSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Report what the files hold, and keep nothing.")
    replace = serializers.BooleanField(
        default=False, help_text="Drop the readings that are kept. Else these join them."
    )
    answers = serializers.CharField(required=False, help_text="A JSON object: answers by the keys of `questions`.")

    validate_answers = ImportOptionsSerializer.validate_answers

    def validate(self, options: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0]: f"No such option. There are: {', '.join(self.fields)}."})
        return options


class ReadingsFormSerializer(ReadingsOptionsSerializer):
    file = serializers.ListField(child=serializers.FileField(), help_text="CSV files, zipped or not, or workbooks.")


class ReadingsSerializer(serializers.Serializer):
    first = serializers.DateField(allow_null=True)
    last = serializers.DateField(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Why a peak may have been missed.")
    racks = serializers.ListField(child=serializers.DictField(), help_text="Each one's name, peak_kw and days_read.")
    upload = serializers.DictField(
        allow_null=True,
        help_text="Your last: its `state` (queued, working, previewed, imported or failed), `message`, `readings`, "
        "`racks`, `notes`, `warnings`, `questions` and `problems`.",
    )


def _described(site: Site, upload: ReadingsUpload | None) -> dict[str, Any]:
    return store.summary(site) | {
        "upload": upload and {"state": upload.state, "message": upload.message} | upload.report
    }


class Readings(APIView):
    parser_classes = [MultiPartParser, BodyParser]

    def site(self, pk: int, role: access.Role) -> Site:
        site = get_object_or_404(access.visible(self.request.user, Site.objects.all(), "pk"), pk=pk)
        access.require(self.request.user, role, site.pk)
        return site

    @extend_schema(summary="A site's meter readings", responses=ReadingsSerializer)
    def get(self, request: Request, id: int) -> Response:
        site = self.site(id, access.Role.VIEWER)
        return Response(_described(site, service.upload_of(request.user, site)))

    @extend_schema(
        summary="Import meter readings",
        parameters=[ReadingsOptionsSerializer],
        request={"text/csv": OpenApiTypes.BINARY, "multipart/form-data": ReadingsFormSerializer},
        responses=dict.fromkeys((200, 201, 202), ReadingsSerializer),
    )
    def post(self, request: Request, id: int) -> Response:
        """Send one file as the body, or several as multipart `file`. A worker reads large ones: 202, and GET tells."""
        site = self.site(id, access.Role.PLANNER)
        files, form = sent_files(request)
        options = ReadingsOptionsSerializer(data=request.query_params.dict() | form)
        options.is_valid(raise_exception=True)
        choices = dict(options.validated_data)
        upload = service.start(cast(User, request.user), site, files, applying=not choices.pop("dry_run"), **choices)
        if upload.state == upload.State.FAILED:
            raise Conflict(upload.message)
        if problems := upload.report.get("problems"):
            response = invalid([InputProblem(**problem) for problem in problems])
            response.data |= {"questions": upload.report["questions"]}
            return response
        return Response(_described(site, upload), 202 if upload.is_busy else 201 if upload.applying else 200)

    @extend_schema(summary="Delete a site's meter readings", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        store.delete(self.site(id, access.Role.PLANNER))
        return Response(status=204)


urlpatterns = [path("sites/<int:id>/readings/", Readings.as_view(), name="site-readings")]
