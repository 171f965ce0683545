"""A filter for every field of a table, made from the site file's schema."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Model, QuerySet
from django_filters import rest_framework as filters

from inventory.sitefile.fields import NUMERIC_KINDS, Field, Kind

LARGEST_ID = 2**63 - 1


class WholeNumberFilter(filters.Filter):
    field_class = forms.IntegerField

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, min_value=0, max_value=LARGEST_ID, **options)


class FlagFilter(filters.TypedChoiceFilter):
    """An absent value counts as the field's default."""

    def __init__(self, field: Field) -> None:
        super().__init__(field.name, choices=[("true", "true"), ("false", "false")])
        self.default = field.default

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        if not value:
            return rows
        unusual = {self.field_name: not self.default}
        return rows.exclude(**unusual) if (value == "true") == self.default else rows.filter(**unusual)


class OptionFilter(filters.ChoiceFilter):
    """An absent value counts as the field's default."""

    def __init__(self, field: Field) -> None:
        super().__init__(field.name, choices=[(choice, choice) for choice in field.choices])
        self.default = field.default

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        matches = [value, ""] if value == self.default else [value]
        return rows.filter(**{f"{self.field_name}__in": matches}) if value else rows


def filter_set(model: type[Model], fields: Mapping[str, Field]) -> type[filters.FilterSet]:
    declared: dict[str, Any] = {"id": WholeNumberFilter("id")}
    if hasattr(model, "site"):
        declared["site"] = WholeNumberFilter("site", label="The site's id.")
    if "name" in fields:
        declared["q"] = filters.CharFilter("name", "icontains", label="A part of the name.")
    for name, field in fields.items():
        declared |= _filters(name, field)
    meta = type("Meta", (), {"model": model, "fields": []})
    return type(f"{model.__name__}Filters", (filters.FilterSet,), declared | {"Meta": meta})


def _filters(name: str, field: Field) -> dict[str, Any]:
    if field.reference:
        return {name: filters.CharFilter(f"{name}__name", strip=False, label=f"A name from `{field.reference}`.")}
    if field.kind in NUMERIC_KINDS:
        number = WholeNumberFilter if field.kind is Kind.COUNT else filters.NumberFilter
        ranges = {f"{name}__{lookup}": number(name, lookup) for lookup in ("gte", "lte")}
        return {name: number(name), **ranges}
    if field.kind in (Kind.NAME, Kind.DATE):
        return {name: filters.CharFilter(name, strip=False)}
    if field.kind is Kind.BOOL:
        return {name: FlagFilter(field)}
    return {name: OptionFilter(field)} if field.kind is Kind.CHOICE else {}
