"""A site's prices and rates as they are today. Costs follow them without another run."""

from inventory.models import Site
from inventory.sitefile.fields import Document
from inventory.sitefile.schema import COST_RATES, PRICED_TABLES
from inventory.store.sites import MAPPINGS, SITE_MAPPING

SITE_FIELDS = ("currency", *(field.name for field in COST_RATES))


def prices_today(site: Site) -> Document:
    """As much of a site file as costs are worked out with."""
    [head] = SITE_MAPPING.load(Site.objects.filter(pk=site.pk))
    tables = {
        name: [entry.record for entry in MAPPINGS[name].load(getattr(site, name).order_by("ordinal"))]
        for name in (*PRICED_TABLES.values(), "item_prices")
    }
    return {name: head.record[name] for name in SITE_FIELDS if name in head.record} | tables


def with_prices_today(document: Document, site: Site) -> Document:
    """A run's input with `costing`, which its costs then go by."""
    return document | {"costing": prices_today(site) | {"scenario": document["scenario"]}}
