import json
import zlib
from typing import Any

from django.db import migrations, models


def mark_what_ifs(apps: Any, schema_editor: Any) -> None:
    overviews = apps.get_model("runs", "Part").objects.filter(name="overview", run__kind="plan")
    marked = [
        run
        for run, data in overviews.values_list("run", "data").iterator(chunk_size=50)
        if json.loads(zlib.decompress(data)).get("scenario", {}).get("overrides")
    ]
    for run in marked:
        apps.get_model("runs", "Run").objects.filter(pk=run).update(is_what_if=True)


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_requests")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="is_what_if",
            field=models.BooleanField(default=False, help_text="It rests on figures that are not the inventory's."),
        ),
        migrations.AddField(
            model_name="run",
            name="runs_out",
            field=models.JSONField(
                help_text="Of a finished roadmap: the period in which capacity runs out.", null=True
            ),
        ),
        migrations.RunPython(mark_what_ifs, migrations.RunPython.noop),
    ]
