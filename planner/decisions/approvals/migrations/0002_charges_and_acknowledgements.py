import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0001_initial"),
        ("scenarios", "0002_assumptions_and_cabinets"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="acknowledged",
            field=models.JSONField(default=list, help_text="The assumptions that its approver accepted, as sentences."),
        ),
        migrations.AddField(
            model_name="approval",
            name="not_installed",
            field=models.PositiveIntegerField(default=0, help_text="Racks that were gone when it was installed."),
        ),
        migrations.AddField(
            model_name="approval",
            name="separate",
            field=models.JSONField(default=list, help_text="The ids of the scenarios that have a supply of their own."),
        ),
        migrations.AddField(
            model_name="approval",
            name="site_revision",
            field=models.PositiveBigIntegerField(default=0, help_text="The first that held its racks."),
        ),
        migrations.AddField(
            model_name="approval",
            name="used",
            field=models.JSONField(
                default=dict, help_text="Its servers, orders and places, which scenarios are charged."
            ),
        ),
        migrations.AddField(
            model_name="plannedrack",
            name="replaces_cabinet",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Charge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("taken", models.JSONField()),
                (
                    "approval",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="charges", to="approvals.approval"
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="charges", to="scenarios.scenario"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
