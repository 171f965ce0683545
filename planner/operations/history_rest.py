"""history/ in the REST API."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from planner.history.models import Event
from planner.history.reading import Changes, Search


class EventSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(read_only=True, help_text="`edit`, `import`, `plan`, `approval` or `access`.")

    class Meta:
        model = Event
        fields = read_only_fields = ("id", "time", "site", "site_name", "username", "via", "kind", "summary")


class ChangeSerializer(serializers.Serializer):
    table = serializers.CharField(source="table.name", allow_null=True)
    scenario = serializers.CharField()
    title = serializers.CharField()
    action = serializers.CharField(help_text="`created`, `changed` or `deleted`.")
    before = serializers.DictField(allow_null=True)
    after = serializers.DictField(allow_null=True)


@extend_schema_view(list=extend_schema(summary="List events, newest first"), retrieve=extend_schema(summary="An event"))
class History(viewsets.ReadOnlyModelViewSet):
    """Who changed what, and when."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    filterset_fields = {"site": ["exact"], "kind": ["exact"], "username": ["exact"], "time": ["gte", "lt"]}

    @extend_schema(summary="The records that an event changed", responses=ChangeSerializer(many=True), filters=False)
    def changes(self, request: Request, pk: int) -> Response:
        changes: Any = Changes(self.get_object(), Search())
        return self.get_paginated_response(ChangeSerializer(self.paginate_queryset(changes), many=True).data)


urlpatterns = [
    path("history/", History.as_view({"get": "list"}), name="history"),
    path("history/<int:pk>/", History.as_view({"get": "retrieve"}), name="event"),
    path("history/<int:pk>/changes/", History.as_view({"get": "changes"}), name="event-changes"),
]
