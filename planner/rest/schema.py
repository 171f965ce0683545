"""What the OpenAPI schema says of every route: the token and the error shape."""

from typing import Any

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class HashedTokenScheme(TokenScheme):
    target_class = "planner.rest.authentication.TokenAuthentication"
    priority = 1


class ErrorProblemSerializer(serializers.Serializer):
    message = serializers.CharField()
    remedy = serializers.CharField(allow_blank=True)
    table = serializers.CharField(allow_null=True)
    record = serializers.CharField(allow_null=True)
    index = serializers.IntegerField(allow_null=True, help_text="Counts a table's records from 0.")
    field = serializers.CharField(allow_null=True)
    value = serializers.JSONField(allow_null=True)
    file = serializers.CharField(allow_null=True)
    sheet = serializers.CharField(allow_null=True)
    row = serializers.IntegerField(allow_null=True)
    column = serializers.CharField(allow_null=True)


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="For programs, such as `invalid`, `not_found` or `conflict`.")
    detail = serializers.CharField(help_text="For people.")
    problems = ErrorProblemSerializer(many=True)


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is not None:
            error = self.resolve_serializer(ErrorSerializer(), "response").ref
            operation["responses"]["4XX"] = {
                "description": "The request was refused, and nothing was changed.",
                "content": {"application/json": {"schema": error}},
            }
        return operation
