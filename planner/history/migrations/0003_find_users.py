"""Gives each event its user, by following the recorded renamings back from today's names."""

import json
import zlib
from typing import Any

from django.conf import settings
from django.db import migrations


def find_users(apps: Any, schema_editor: Any) -> None:
    events = apps.get_model("history", "Event").objects.filter(user=None)
    holders = dict(apps.get_model(settings.AUTH_USER_MODEL).objects.values_list("username", "pk"))

    def assign(some: Any) -> None:
        for name in set(some.values_list("username", flat=True)) & holders.keys():
            some.filter(username=name).update(user=holders[name])

    batches = apps.get_model("history", "Batch").objects.filter(event__kind="access", event__site_name="")
    for event_id, packed in list(batches.order_by("-event_id").values_list("event_id", "packed")):
        _, before, after = json.loads(zlib.decompress(packed))[0]
        if before and after and "username" in before and "username" in after:
            # The renaming itself was recorded under the names that held before it.
            assign(events.filter(pk__gt=event_id))
            events = events.filter(pk__lte=event_id)
            if after["username"] in holders:
                holders[before["username"]] = holders.pop(after["username"])
    assign(events)


class Migration(migrations.Migration):
    dependencies = [("history", "0002_event_user")]

    operations = [migrations.RunPython(find_users, migrations.RunPython.noop)]
