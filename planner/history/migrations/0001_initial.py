import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("inventory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
                ("site_name", models.TextField(blank=True)),
                ("username", models.CharField(blank=True, max_length=150)),
                ("via", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("edit", "Edit"),
                            ("import", "Import"),
                            ("plan", "Plan"),
                            ("approval", "Approval"),
                            ("access", "Access"),
                        ],
                        max_length=20,
                    ),
                ),
                ("summary", models.TextField()),
                ("link", models.TextField(blank=True)),
                (
                    "site",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="events",
                        to="inventory.site",
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(blank=True, max_length=50)),
                ("scenario", models.TextField(blank=True)),
                ("size", models.PositiveIntegerField()),
                ("titles", models.TextField(help_text="Each record's title between line breaks, to search by.")),
                ("packed", models.BinaryField(help_text="Compressed JSON: a list of [title, before, after].")),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="history.event"
                    ),
                ),
            ],
            options={
                "ordering": ("id",),
            },
        ),
    ]
