"""NetBox's address, and a pull whose answer goes on to POST imports/."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.netbox.client import PullError, zipped
from planner.accounts import access
from planner.imports.netbox import service
from planner.ui.downloads import attachment


class NetBoxSerializer(serializers.Serializer):
    address = serializers.CharField(allow_blank=True, max_length=500, help_text="Its home page. Empty turns pulls off.")


class PullSerializer(serializers.Serializer):
    token = serializers.CharField(write_only=True, help_text="A NetBox API token. It is not kept.")
    site = serializers.CharField(default="", max_length=200, help_text="Its name or slug, if NetBox has several.")


class NetBox(APIView):
    install_role = access.Role.ADMINISTRATOR

    @extend_schema(summary="See NetBox's address", responses=NetBoxSerializer)
    def get(self, request: Request) -> Response:
        return Response({"address": service.address()})

    @extend_schema(summary="Set NetBox's address", request=NetBoxSerializer, responses=NetBoxSerializer)
    def put(self, request: Request) -> Response:
        """For administrators only."""
        given = NetBoxSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        try:
            service.set_address(request.user, given.validated_data["address"])
        except PullError as error:
            raise serializers.ValidationError({"address": str(error)}) from None
        return self.get(request)


class Pulls(APIView):
    @extend_schema(
        summary="Pull a site from NetBox",
        request=PullSerializer,
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def post(self, request: Request) -> HttpResponse:
        """Answers with a zip of the site's objects, and stores nothing. Send that zip to `imports/`."""
        access.require_importer(request.user)
        given = PullSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        try:
            files = service.client_for(request.user, given.validated_data["token"]).pull(given.validated_data["site"])
        except PullError as error:
            raise serializers.ValidationError(str(error), code="netbox") from None
        return attachment(zipped(files), "netbox.zip")


urlpatterns = [
    path("netbox/", NetBox.as_view(), name="netbox"),
    path("netbox/pulls/", Pulls.as_view(), name="netbox-pulls"),
]
