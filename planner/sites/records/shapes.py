"""Serializers made from the site file's schema. They describe the API; inventory.sitefile does the validating."""

from functools import cache
from typing import Any

from rest_framework import serializers

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Field, Kind, Table
from inventory.sitefile.schema import SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SITE, TABLES
from planner.rest.schema import Schema

Shape = type[serializers.Serializer]

# A site's name is `site` in a file, but in the API that is always a site's id.
SITE_FIELDS = {
    ("name" if field.name == "site" else field.name): field for field in SITE.fields if field.name != "format"
}
IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "schema": {"type": "string"},
    "description": "The `ETag` with which each record was fetched. If one has changed since, the answer is 412.",
}


class BulkSchema(Schema):
    """Says that the bulk routes take and give plain lists, which cannot be read off their views."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        action = getattr(self.view, "action", "")
        if operation is not None and self.method in ("PUT", "PATCH", "DELETE"):
            operation["parameters"] = [*operation.get("parameters", ()), IF_MATCH]
        if operation is None or not action.startswith("bulk_"):
            return operation
        operation["operationId"] = f"{self.get_tags()[0].replace('-', '_')}_{action}"
        if action == "bulk_partial_update":
            sent = operation["requestBody"]["content"]["application/json"]
            with_id = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
            sent["schema"] = {"type": "array", "items": {"allOf": [with_id, sent["schema"]]}}
            answer = operation["responses"]["200"]["content"]["application/json"]
            answer["schema"] = {"type": "array", "items": answer["schema"]}
        return operation


@cache
def record_shape(table: str) -> Shape:
    return _shape(TABLES[table], _identity() | _fields(TABLES[table].by_name))


@cache
def site_shape() -> Shape:
    return _shape(SITE, {"id": serializers.IntegerField(read_only=True)} | _fields(SITE_FIELDS) | _stamps())


@cache
def scenario_shape() -> Shape:
    nested = {
        name: _shape(table, _fields(table.by_name))(many=True, required=name == "builds")
        for name, table in SCENARIO_TABLES.items()
    }
    nested |= {
        name: _shape(table, _fields(table.by_name))(required=False, allow_null=True)
        for name, table in SCENARIO_SECTIONS.items()
    }
    return _shape(SCENARIO, _identity() | _fields(SCENARIO.by_name) | nested | _stamps())


@cache
def catalogue_shape() -> Shape:
    tables = {name: _shape(TABLES[name], _fields(TABLES[name].by_name), "Entry")(many=True) for name in CATALOGUE}
    return type("CatalogueSerializer", (serializers.Serializer,), tables)


def _identity() -> dict[str, Any]:
    return {"id": serializers.IntegerField(read_only=True), "site": serializers.IntegerField(help_text="Its id.")}


def _stamps() -> dict[str, Any]:
    return {
        "revision": serializers.IntegerField(read_only=True, help_text="Rises with every change."),
        "created": serializers.DateTimeField(read_only=True),
        "updated": serializers.DateTimeField(read_only=True),
    }


def _shape(table: Table, fields: dict[str, Any], noun: str = "Record") -> Shape:
    name = table.name.title().replace("_", "") + f"{noun}Serializer"
    return type(name, (serializers.Serializer,), fields | {"__doc__": table.help})


def _fields(fields: dict[str, Field]) -> dict[str, Any]:
    return {name: _field(field) for name, field in fields.items()}


def _field(field: Field) -> serializers.Field:
    notes = [field.help, field.unit and f"In {field.unit}.", field.reference and f"By name, from `{field.reference}`."]
    options: dict[str, Any] = {
        "required": field.always_required,
        "allow_null": not field.always_required,
        "help_text": " ".join(filter(None, notes)),
    }
    match field.kind:
        case Kind.NAME | Kind.TEXT:
            return serializers.CharField(**options)
        case Kind.CHOICE:
            options["help_text"] += f" One of: {', '.join(field.choices)}."
            return serializers.CharField(**options)
        case Kind.DATE:
            return serializers.DateField(**options)
        case Kind.BOOL:
            return serializers.BooleanField(**options)
        case Kind.COUNT:
            return serializers.IntegerField(min_value=int(field.positive), **options)
        case Kind.LIST:
            return serializers.ListField(child=serializers.CharField(), **options)
        case Kind.CURVE:
            point = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2)
            return serializers.ListField(child=point, **options)
        case _:
            return serializers.FloatField(min_value=0, max_value=1 if field.kind is Kind.SHARE else None, **options)
