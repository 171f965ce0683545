"""The kinds of column that the site file's fields become, and the constraints that follow from its schema.

An absent value is NULL, or the empty string for text. Defaults are never stored, so a site exports as it came in.
"""

from typing import Any

from django.db import models
from django.db.models import F, Q

from inventory.sitefile import sizes
from inventory.sitefile.fields import NUMERIC_KINDS, Field, Kind, Table
from inventory.sitefile.schema import TABLES


def line(*, required: bool = False) -> Any:
    return models.CharField(max_length=sizes.MAX_NAME_LENGTH, blank=not required)


def amount(*, required: bool = False) -> Any:
    return models.FloatField(null=not required, blank=not required)


def count(*, required: bool = False) -> Any:
    return models.IntegerField(null=not required, blank=not required)


def flag() -> Any:
    return models.BooleanField(null=True, blank=True)


def items() -> Any:
    return models.JSONField(null=True, blank=True)


def reference(to: str, related_name: str, *, required: bool = False) -> Any:
    """The database checks it when the transaction ends, so one edit may move users away and delete what they used."""
    return models.ForeignKey(to, models.DO_NOTHING, related_name=related_name, null=not required, blank=not required)


def meta_of(table: str, *more: models.BaseConstraint, **rules: Q) -> Any:
    """The Meta of a site's table. Its related name gives `site.halls` and the like."""
    constraints = [*constraints_of(TABLES[table], "site", **rules), *more]
    return type("Meta", (), {"default_related_name": table, "constraints": constraints})


def constraints_of(table: Table, owner: str = "site", **rules: Q) -> list[models.BaseConstraint]:
    """A table's key, the range of each value, and any further `rules` by name."""
    rules["values"] = Q(*(rule for field in table.fields if (rule := _allowed_values(field))))
    if "last" in table.by_name:
        rules["span"] = Q(last__gte=F("first"))
    if "parent" in table.by_name:
        rules["parent"] = ~Q(parent=F("id"))
    constraints: list[models.BaseConstraint] = [
        models.CheckConstraint(name=f"{table.name}_{name}", condition=rule) for name, rule in rules.items()
    ]
    constraints.append(models.UniqueConstraint(name=f"{table.name}_key", fields=(owner, *table.key)))
    if "external_id" in table.by_name:
        constraints.append(
            models.UniqueConstraint(
                name=f"{table.name}_external_id", fields=(owner, "external_id"), condition=~Q(external_id="")
            )
        )
    return constraints


def _allowed_values(field: Field) -> Q:
    """A check passes on NULL, so absent numbers need no clause of their own."""
    if field.kind in NUMERIC_KINDS:
        most = {Kind.SHARE: 1, Kind.HALVES: sizes.MAX_HEIGHT_U}.get(field.kind, sizes.MAX_NUMBER)
        within = Q((f"{field.name}__range", (0, sizes.MAX_MONEY if field.money else most)))
        return within & Q((f"{field.name}__gt", 0)) if field.positive else within
    if field.kind is Kind.CHOICE:
        return Q((f"{field.name}__in", field.choices if field.required else (*field.choices, "")))
    if field.kind in (Kind.NAME, Kind.DATE) and field.always_required and not field.reference:
        return ~Q((field.name, ""))
    return Q()
