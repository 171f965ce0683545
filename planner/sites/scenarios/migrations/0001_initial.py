import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("inventory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Scenario",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("name_given", models.BooleanField(default=True)),
                ("redundancy", models.BooleanField(blank=True, null=True)),
                ("power_margin", models.FloatField(blank=True, null=True)),
                ("cooling_margin", models.FloatField(blank=True, null=True)),
                ("uniform_pods", models.BooleanField(blank=True, null=True)),
                ("block_gpus", models.IntegerField(blank=True, null=True)),
                ("max_moves", models.IntegerField(blank=True, null=True)),
                ("objective", models.CharField(blank=True, max_length=200)),
                ("target_gpus", models.IntegerField(blank=True, null=True)),
                ("draw", models.CharField(blank=True, max_length=200)),
                ("choose_caps", models.BooleanField(blank=True, null=True)),
                ("stop_gap", models.FloatField(blank=True, null=True)),
                ("seed", models.IntegerField(blank=True, null=True)),
                ("extra", models.JSONField(blank=True, null=True)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("updated", models.DateTimeField(auto_now=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="scenarios", to="inventory.site"
                    ),
                ),
            ],
            options={
                "ordering": ("id",),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("power_margin__range", (0, 1))),
                            models.Q(("cooling_margin__range", (0, 1))),
                            models.Q(("block_gpus__range", (0, 2000000000)), ("block_gpus__gt", 0)),
                            models.Q(("max_moves__range", (0, 2000000000))),
                            models.Q(("objective__in", ("gpus", "throughput", "racks", "target", ""))),
                            models.Q(("target_gpus__range", (0, 2000000000)), ("target_gpus__gt", 0)),
                            models.Q(("draw__in", ("peak", "typical", ""))),
                            models.Q(("stop_gap__range", (0, 1))),
                            models.Q(("seed__range", (0, 2000000000))),
                        ),
                        name="scenario_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="scenario_key"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Build",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("min_servers", models.IntegerField(blank=True, null=True)),
                ("max_servers", models.IntegerField(blank=True, null=True)),
                ("gpu_cap_watts", models.FloatField(blank=True, null=True)),
                ("supply", models.IntegerField(blank=True, null=True)),
                ("at_least", models.IntegerField(blank=True, null=True)),
                (
                    "rack_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="builds", to="inventory.racktype"
                    ),
                ),
                (
                    "server_profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="builds",
                        to="inventory.serverprofile",
                    ),
                ),
                ("scenario", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="scenarios.scenario")),
            ],
            options={
                "default_related_name": "builds",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("min_servers__lte", models.F("max_servers"))), name="builds_servers"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("min_servers__range", (0, 2000000000))),
                            models.Q(("max_servers__range", (0, 2000000000)), ("max_servers__gt", 0)),
                            models.Q(("gpu_cap_watts__range", (0, 2000000000)), ("gpu_cap_watts__gt", 0)),
                            models.Q(("supply__range", (0, 2000000000))),
                            models.Q(("at_least__range", (0, 2000000000))),
                        ),
                        name="builds_values",
                    ),
                    models.UniqueConstraint(fields=("scenario", "name"), name="builds_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("scenario", "external_id"),
                        name="builds_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ChosenHall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inventory.hall"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.scenario"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("owner", "target"), name="chosenhall_once")],
            },
        ),
        migrations.CreateModel(
            name="ChosenPod",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inventory.pod"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.scenario"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("owner", "target"), name="chosenpod_once")],
            },
        ),
        migrations.CreateModel(
            name="ProfileSupply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("servers", models.IntegerField()),
                (
                    "server_profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="profile_supply",
                        to="inventory.serverprofile",
                    ),
                ),
                ("scenario", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="scenarios.scenario")),
            ],
            options={
                "default_related_name": "profile_supply",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(models.Q(("servers__range", (0, 2000000000)))), name="profile_supply_values"
                    ),
                    models.UniqueConstraint(fields=("scenario", "server_profile"), name="profile_supply_key"),
                ],
            },
        ),
        migrations.CreateModel(
            name="SupportRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("power_kw", models.FloatField()),
                ("per_gpus", models.IntegerField()),
                ("scope", models.CharField(max_length=200)),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                ("liquid_share", models.FloatField(blank=True, null=True)),
                ("airflow_cfm", models.FloatField(blank=True, null=True)),
                ("scenario", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="scenarios.scenario")),
            ],
            options={
                "default_related_name": "support",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("power_kw__range", (0, 2000000000))),
                            models.Q(("per_gpus__range", (0, 2000000000)), ("per_gpus__gt", 0)),
                            models.Q(("scope__in", ("pod", "hall", "site"))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("liquid_share__range", (0, 1))),
                            models.Q(("airflow_cfm__range", (0, 2000000000))),
                        ),
                        name="support_values",
                    ),
                    models.UniqueConstraint(fields=("scenario", "name"), name="support_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("scenario", "external_id"),
                        name="support_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("racks", models.IntegerField()),
                ("servers", models.IntegerField()),
                ("scope", models.CharField(max_length=200)),
                ("priority", models.IntegerField(blank=True, null=True)),
                (
                    "build",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="orders", to="scenarios.build"
                    ),
                ),
                ("scenario", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="scenarios.scenario")),
            ],
            options={
                "default_related_name": "orders",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("racks__range", (0, 2000000000)), ("racks__gt", 0)),
                            models.Q(("servers__range", (0, 2000000000)), ("servers__gt", 0)),
                            models.Q(("scope__in", ("row", "pod", "hall"))),
                            models.Q(("priority__range", (0, 2000000000))),
                        ),
                        name="orders_values",
                    ),
                    models.UniqueConstraint(fields=("scenario", "name"), name="orders_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("scenario", "external_id"),
                        name="orders_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("row", models.CharField(max_length=200)),
                ("number", models.IntegerField()),
                ("servers", models.IntegerField(blank=True, null=True)),
                (
                    "build",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="pins",
                        to="scenarios.build",
                    ),
                ),
                (
                    "hall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="pins", to="inventory.hall"
                    ),
                ),
                ("scenario", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="scenarios.scenario")),
                (
                    "support",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="pins",
                        to="scenarios.supportrule",
                    ),
                ),
            ],
            options={
                "default_related_name": "pins",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("build__isnull", False), ("support__isnull", True)),
                            models.Q(("build__isnull", True), ("support__isnull", False)),
                            _connector="OR",
                        ),
                        name="pins_kind",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("row", ""), _negated=True),
                            models.Q(("number__range", (0, 2000000000))),
                            models.Q(("servers__range", (0, 2000000000)), ("servers__gt", 0)),
                        ),
                        name="pins_values",
                    ),
                    models.UniqueConstraint(fields=("scenario", "hall", "row", "number"), name="pins_key"),
                ],
            },
        ),
        migrations.AddField(
            model_name="scenario",
            name="only_halls",
            field=models.ManyToManyField(related_name="scenarios", through="scenarios.ChosenHall", to="inventory.hall"),
        ),
        migrations.AddField(
            model_name="scenario",
            name="only_pods",
            field=models.ManyToManyField(related_name="scenarios", through="scenarios.ChosenPod", to="inventory.pod"),
        ),
    ]
