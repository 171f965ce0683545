import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("inventory", "0001_initial"),
        ("scenarios", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scenario_name", models.TextField()),
                ("site_revision", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("plan", "Plan"),
                            ("advice", "Upgrade advice"),
                            ("target", "Reach a target"),
                            ("caps", "Power-cap sweep"),
                            ("fabrics", "InfiniBand against RoCE"),
                            ("replay", "Replay of the jobs"),
                        ],
                        default="plan",
                        max_length=20,
                    ),
                ),
                ("time_limit", models.FloatField()),
                ("target_gpus", models.PositiveIntegerField(null=True)),
                ("options", models.JSONField(help_text="For a replay: days, runs, seed and spares.", null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "heartbeat",
                    models.DateTimeField(help_text="When it was last sent to the queue, or its worker last reported."),
                ),
                ("gpus", models.BigIntegerField(null=True)),
                ("bound", models.BigIntegerField(null=True)),
                ("seconds", models.FloatField(default=0)),
                ("phase", models.TextField(blank=True)),
                ("status", models.CharField(blank=True, max_length=20)),
                ("error", models.TextField(blank=True)),
                (
                    "base",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="studies", to="runs.run"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="scenarios.scenario",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="inventory.site"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("data", models.BinaryField()),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inventory.site"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(condition=models.Q(("time_limit__gt", 0)), name="run_has_time"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("base", None), ("kind", "plan")),
                    models.Q(models.Q(("kind", "plan"), _negated=True), models.Q(("base", None), _negated=True)),
                    _connector="OR",
                ),
                name="only_studies_have_a_base",
            ),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(fields=("run", "name"), name="one_part_of_a_run"),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(
                condition=models.Q(("run", None)), fields=("site", "name"), name="one_part_of_a_survey"
            ),
        ),
    ]
