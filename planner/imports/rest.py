"""POST imports/, and a stored site as a file."""

import json
from collections.abc import Mapping
from typing import IO, Any, cast

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.files.archives import check_size
from inventory.files.model import Options, SourceFile
from inventory.files.writing import WRITERS
from inventory.models import Site
from inventory.sitefile.sizes import MAX_UPLOAD_BYTES
from planner.accounts import access
from planner.imports.forms import source_files
from planner.imports.pipeline import Import
from planner.rest.errors import invalid
from planner.rest.filters import LARGEST_ID
from planner.rest.schema import ErrorProblemSerializer
from planner.sites import importing
from planner.ui.downloads import MEDIA_TYPES, attachment


class BodyParser(BaseParser):
    """The body is the file, so that it is read exactly as an upload would be."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        name = "body.json" if "json" in (media_type or "") else "body"
        return {"body": SourceFile(name, stream.read(MAX_UPLOAD_BYTES + 1))}


class ImportOptionsSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Report what would happen, and write nothing.")
    site = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Update this site. If absent, a new one is made."
    )
    delete_missing = serializers.BooleanField(default=False, help_text="Delete what the files lack. Needs `site`.")
    revision = serializers.IntegerField(
        required=False, min_value=0, help_text="Answer 409 if `site` is no longer at this revision, say a dry run's."
    )
    answers = serializers.CharField(required=False, help_text="A JSON object: answers by the keys of `questions`.")

    def validate_answers(self, text: str) -> dict[str, str]:
        try:
            answers = json.loads(text)
        except (ValueError, RecursionError):
            answers = None
        if not isinstance(answers, dict) or not all(isinstance(value, str | int | float) for value in answers.values()):
            raise serializers.ValidationError('Give a JSON object of text or numbers, such as {"decimal": "comma"}.')
        return {key: str(value) for key, value in answers.items()}

    def validate(self, options: dict[str, Any]) -> dict[str, Any]:
        # A misspelt dry_run must not import for real.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0]: f"No such option. There are: {', '.join(self.fields)}."})
        if options["delete_missing"] and "site" not in options:
            raise serializers.ValidationError({"delete_missing": "It needs `site`, the site to delete from."})
        if "revision" in options and "site" not in options:
            raise serializers.ValidationError({"revision": "It needs `site`, whose revision it is."})
        return options


class ImportFormSerializer(ImportOptionsSerializer):
    file = serializers.ListField(child=serializers.FileField(), help_text="JSON, a workbook, CSV files or a zip.")


class ImportResultSerializer(serializers.Serializer):
    site = serializers.IntegerField(allow_null=True, help_text="Null in the dry run of a new site.")
    scenario = serializers.IntegerField(allow_null=True)
    name = serializers.CharField()
    revision = serializers.IntegerField(allow_null=True)
    dry_run = serializers.BooleanField()
    changed = serializers.BooleanField()
    tables = serializers.DictField(child=serializers.DictField(child=serializers.IntegerField()))
    changes = serializers.ListField(child=serializers.DictField(), help_text="The first 200.")
    notices = ErrorProblemSerializer(many=True, help_text="Worth a look, but no reason to refuse the site.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="Columns and rows that were left out.")
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="They can change a plan, which repeats them."
    )
    reconciliation = serializers.DictField(
        allow_null=True, help_text="Rows read and imported, and each hall's kW stated, guessed and left out."
    )
    questions = serializers.ListField(child=serializers.DictField(), help_text="What the files do not say.")


class Imports(APIView):
    parser_classes = [MultiPartParser, BodyParser]

    @extend_schema(
        summary="Import a site",
        parameters=[ImportOptionsSerializer],
        request={"application/json": OpenApiTypes.OBJECT, "multipart/form-data": ImportFormSerializer},
        responses={200: ImportResultSerializer, 201: ImportResultSerializer},
    )
    def post(self, request: Request) -> Response:
        """Send a site file as the body, or any files as multipart `file`. All is imported, or nothing."""
        access.require_importer(request.user)
        files, form = sent_files(request)
        options = ImportOptionsSerializer(data=request.query_params.dict() | form)
        options.is_valid(raise_exception=True)
        job, dry_run = _job(cast(User, request.user), files, options.validated_data), options.validated_data["dry_run"]
        revision = options.validated_data.get("revision")
        report = job.preview(job.read()) if dry_run else job.apply(job.read(), revision)
        if report.outcome is None:
            response = invalid(report.problems)
            response.data |= report.about_files()
            return response
        return Response(report.outcome.as_dict() | report.about_files() | {"dry_run": dry_run}, 200 if dry_run else 201)


def sent_files(request: Request) -> tuple[list[SourceFile], dict[str, Any]]:
    length = request.META.get("CONTENT_LENGTH") or ""
    check_size(None, int(length) if length.isdecimal() else 0)
    data = cast(dict[str, Any], request.data)
    if isinstance(body := data.get("body"), SourceFile):
        return [body], {}
    if set(request.FILES) != {"file"}:
        raise serializers.ValidationError({"file": "Send one file as the body, or files as multipart `file`."})
    return source_files(request.FILES.getlist("file")), {name: data[name] for name in data if name != "file"}


def _job(user: User, files: list[SourceFile], options: dict[str, Any]) -> Import:
    site = None
    if "site" in options:
        site = access.visible(user, Site.objects.filter(pk=options["site"]), "pk").first()
        if site is None:
            raise serializers.ValidationError({"site": f"There is no site {options['site']}."})
    access.require(user, access.Role.PLANNER, site.pk if site else None)
    reading = Options(options.get("answers", {}), site_name="" if files[0].stem != "body" else "Imported site")
    return Import(files=files, options=reading, user=user, site=site, delete_missing=options["delete_missing"])


class ExportOptionsSerializer(serializers.Serializer):
    scenario = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="The scenario to include, if not the usual one."
    )


class SiteFile(APIView):
    suffix = ""

    def get(self, request: Request, id: int) -> HttpResponse:
        """The inventory with one scenario. It imports again as the same site."""
        site = get_object_or_404(access.visible(request.user, Site.objects.all(), "pk"), pk=id)
        options = ExportOptionsSerializer(data=request.query_params)
        options.is_valid(raise_exception=True)
        chosen = options.validated_data.get("scenario")
        scenario = get_object_or_404(site.scenarios, pk=chosen) if chosen else importing.default_scenario(site)
        name = slugify(site.name, allow_unicode=True)[:80] or "site"
        return attachment(WRITERS[self.suffix](importing.export(site, scenario)), name + self.suffix)


def _site_file(suffix: str, summary: str) -> URLPattern:
    content = OpenApiTypes.OBJECT if suffix == ".json" else OpenApiTypes.BINARY
    described = extend_schema(
        summary=summary,
        operation_id=f"sites_site_{suffix[1:]}",
        parameters=[ExportOptionsSerializer],
        responses={(200, MEDIA_TYPES[suffix]): content},
    )

    @extend_schema_view(get=described)
    class Described(SiteFile):
        pass

    return path(f"sites/<int:id>/site{suffix}", Described.as_view(suffix=suffix), name=f"site-{suffix[1:]}")


urlpatterns = [
    path("imports/", Imports.as_view(), name="imports"),
    _site_file(".json", "Export a site file"),
    _site_file(".xlsx", "Export a site as a workbook"),
    _site_file(".zip", "Export a site as CSV files"),
]
