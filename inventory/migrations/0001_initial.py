import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("synthetic", models.BooleanField(blank=True, null=True)),
                ("altitude_m", models.FloatField(blank=True, null=True)),
                ("default_device_watts", models.FloatField(blank=True, null=True)),
                ("default_device_kg", models.FloatField(blank=True, null=True)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("extra", models.JSONField(blank=True, null=True)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("updated", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ("name", "id"),
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("name", ""), _negated=True), name="site_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Hall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("power_kw", models.FloatField(blank=True, null=True)),
                ("cooling_kw", models.FloatField(blank=True, null=True)),
                ("x_m", models.FloatField(blank=True, null=True)),
                ("y_m", models.FloatField(blank=True, null=True)),
                ("rack_width_m", models.FloatField(blank=True, null=True)),
                ("rack_depth_m", models.FloatField(blank=True, null=True)),
                ("cold_aisle_m", models.FloatField(blank=True, null=True)),
                ("hot_aisle_m", models.FloatField(blank=True, null=True)),
                ("row_pitch_m", models.FloatField(blank=True, null=True)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "halls",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("power_kw__range", (0, 2000000000))),
                            models.Q(("cooling_kw__range", (0, 2000000000))),
                            models.Q(("x_m__range", (0, 2000000000))),
                            models.Q(("y_m__range", (0, 2000000000))),
                            models.Q(("rack_width_m__range", (0, 2000000000)), ("rack_width_m__gt", 0)),
                            models.Q(("rack_depth_m__range", (0, 2000000000)), ("rack_depth_m__gt", 0)),
                            models.Q(("cold_aisle_m__range", (0, 2000000000))),
                            models.Q(("hot_aisle_m__range", (0, 2000000000))),
                            models.Q(("row_pitch_m__range", (0, 2000000000)), ("row_pitch_m__gt", 0)),
                        ),
                        name="halls_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="halls_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="halls_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Pod",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("max_gpus", models.IntegerField(blank=True, null=True)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "pods",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True), models.Q(("max_gpus__range", (0, 2000000000)))
                        ),
                        name="pods_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="pods_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="pods_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="RackType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("height_u", models.FloatField()),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                ("max_kw", models.FloatField(blank=True, null=True)),
                ("overhead_watts", models.FloatField(blank=True, null=True)),
                ("overhead_u", models.FloatField(blank=True, null=True)),
                ("overhead_leaves", models.IntegerField(blank=True, null=True)),
                ("max_payload_kg", models.FloatField(blank=True, null=True)),
                ("width_m", models.FloatField(blank=True, null=True)),
                ("depth_m", models.FloatField(blank=True, null=True)),
                ("sources", models.JSONField(blank=True, null=True)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "rack_types",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("height_u__range", (0, 1000)), ("height_u__gt", 0)),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("max_kw__range", (0, 2000000000))),
                            models.Q(("overhead_watts__range", (0, 2000000000))),
                            models.Q(("overhead_u__range", (0, 1000))),
                            models.Q(("overhead_leaves__range", (0, 2000000000))),
                            models.Q(("max_payload_kg__range", (0, 2000000000))),
                            models.Q(("width_m__range", (0, 2000000000)), ("width_m__gt", 0)),
                            models.Q(("depth_m__range", (0, 2000000000)), ("depth_m__gt", 0)),
                        ),
                        name="rack_types_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="rack_types_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="rack_types_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="CoolingZone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("capacity_kw", models.FloatField(blank=True, null=True)),
                ("capacity_cfm", models.FloatField(blank=True, null=True)),
                ("units", models.IntegerField(blank=True, null=True)),
                ("unit_kw", models.FloatField(blank=True, null=True)),
                ("spare_units", models.IntegerField(blank=True, null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="inventory.coolingzone",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "cooling_zones",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("capacity_kw__isnull", False),
                            models.Q(("unit_kw__isnull", False), ("units__isnull", False)),
                            _connector="OR",
                        ),
                        name="cooling_zones_rated",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("spare_units__lt", models.F("units"))), name="cooling_zones_spares"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("capacity_kw__range", (0, 2000000000))),
                            models.Q(("capacity_cfm__range", (0, 2000000000))),
                            models.Q(("units__range", (0, 2000000000)), ("units__gt", 0)),
                            models.Q(("unit_kw__range", (0, 2000000000))),
                            models.Q(("spare_units__range", (0, 2000000000))),
                        ),
                        name="cooling_zones_values",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("parent", models.F("id")), _negated=True), name="cooling_zones_parent"
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="cooling_zones_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="cooling_zones_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PowerNode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("capacity_kw", models.FloatField(blank=True, null=True)),
                ("failover_kw", models.FloatField(blank=True, null=True)),
                ("common", models.BooleanField(blank=True, null=True)),
                ("volts", models.FloatField(blank=True, null=True)),
                ("amps", models.FloatField(blank=True, null=True)),
                ("phases", models.IntegerField(blank=True, null=True)),
                ("power_factor", models.FloatField(blank=True, null=True)),
                ("derating", models.FloatField(blank=True, null=True)),
                ("volts_basis", models.CharField(blank=True, max_length=200)),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="inventory.powernode",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "power_nodes",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("capacity_kw__isnull", False), ("amps__isnull", False), _connector="OR"),
                        name="power_nodes_rated",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("failover_kw__gte", models.F("capacity_kw")), ("amps__isnull", False), _connector="OR"
                        ),
                        name="power_nodes_failover",
                    ),
                    models.CheckConstraint(condition=models.Q(("phases__in", (1, 3))), name="power_nodes_phases"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("capacity_kw__range", (0, 2000000000))),
                            models.Q(("failover_kw__range", (0, 2000000000))),
                            models.Q(("volts__range", (0, 2000000000)), ("volts__gt", 0)),
                            models.Q(("amps__range", (0, 2000000000)), ("amps__gt", 0)),
                            models.Q(("phases__range", (0, 2000000000)), ("phases__gt", 0)),
                            models.Q(("power_factor__range", (0, 1)), ("power_factor__gt", 0)),
                            models.Q(("derating__range", (0, 1)), ("derating__gt", 0)),
                            models.Q(("volts_basis__in", ("line-to-line", "line-to-neutral", ""))),
                        ),
                        name="power_nodes_values",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("parent", models.F("id")), _negated=True), name="power_nodes_parent"
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="power_nodes_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="power_nodes_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ServerProfile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("gpus", models.IntegerField()),
                ("gpu_watts", models.FloatField()),
                ("other_watts", models.FloatField()),
                ("height_u", models.FloatField()),
                ("weight_kg", models.FloatField()),
                ("liquid_share", models.FloatField(blank=True, null=True)),
                ("feeds_needed", models.IntegerField(blank=True, null=True)),
                ("typical_watts", models.FloatField(blank=True, null=True)),
                ("airflow_cfm", models.FloatField(blank=True, null=True)),
                ("gpu_tflops", models.FloatField(blank=True, null=True)),
                ("hbm_gb", models.FloatField(blank=True, null=True)),
                ("min_gpu_watts", models.FloatField(blank=True, null=True)),
                ("cap_curve", models.JSONField(blank=True, null=True)),
                ("nvlink_gpus", models.IntegerField(blank=True, null=True)),
                ("sources", models.JSONField(blank=True, null=True)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "server_profiles",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("gpus__range", (0, 2000000000)), ("gpus__gt", 0)),
                            models.Q(("gpu_watts__range", (0, 2000000000))),
                            models.Q(("other_watts__range", (0, 2000000000))),
                            models.Q(("height_u__range", (0, 1000)), ("height_u__gt", 0)),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("liquid_share__range", (0, 1))),
                            models.Q(("feeds_needed__range", (0, 2000000000)), ("feeds_needed__gt", 0)),
                            models.Q(("typical_watts__range", (0, 2000000000)), ("typical_watts__gt", 0)),
                            models.Q(("airflow_cfm__range", (0, 2000000000))),
                            models.Q(("gpu_tflops__range", (0, 2000000000)), ("gpu_tflops__gt", 0)),
                            models.Q(("hbm_gb__range", (0, 2000000000)), ("hbm_gb__gt", 0)),
                            models.Q(("min_gpu_watts__range", (0, 2000000000))),
                            models.Q(("nvlink_gpus__range", (0, 2000000000)), ("nvlink_gpus__gt", 0)),
                        ),
                        name="server_profiles_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="server_profiles_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="server_profiles_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="DeviceType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("height_u", models.FloatField()),
                ("power_watts", models.FloatField(blank=True, null=True)),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                ("gpus", models.IntegerField(blank=True, null=True)),
                ("liquid_share", models.FloatField(blank=True, null=True)),
                ("feeds_needed", models.IntegerField(blank=True, null=True)),
                ("full_depth", models.BooleanField(blank=True, null=True)),
                ("includes_children", models.BooleanField(blank=True, null=True)),
                ("manufacturer", models.CharField(blank=True, max_length=200)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "device_types",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("height_u__range", (0, 1000))),
                            models.Q(("power_watts__range", (0, 2000000000))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("gpus__range", (0, 2000000000))),
                            models.Q(("liquid_share__range", (0, 1))),
                            models.Q(("feeds_needed__range", (0, 2000000000)), ("feeds_needed__gt", 0)),
                        ),
                        name="device_types_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="device_types_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="device_types_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SwitchModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("ports", models.IntegerField()),
                ("port_gbps", models.IntegerField()),
                ("height_u", models.FloatField()),
                ("power_watts", models.FloatField()),
                ("optic_watts", models.FloatField()),
                ("weight_kg", models.FloatField()),
                ("sources", models.JSONField(blank=True, null=True)),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "switch_models",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("ports__range", (0, 2000000000)), ("ports__gt", 0)),
                            models.Q(("port_gbps__range", (0, 2000000000)), ("port_gbps__gt", 0)),
                            models.Q(("height_u__range", (0, 1000)), ("height_u__gt", 0)),
                            models.Q(("power_watts__range", (0, 2000000000)), ("power_watts__gt", 0)),
                            models.Q(("optic_watts__range", (0, 2000000000))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                        ),
                        name="switch_models_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="switch_models_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="switch_models_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Row",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("max_kg", models.FloatField(blank=True, null=True)),
                ("x_m", models.FloatField(blank=True, null=True)),
                ("y_m", models.FloatField(blank=True, null=True)),
                ("facing", models.CharField(blank=True, max_length=200)),
                (
                    "hall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="rows", to="inventory.hall"
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "rows",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("max_kg__range", (0, 2000000000))),
                            models.Q(("x_m__range", (0, 2000000000))),
                            models.Q(("y_m__range", (0, 2000000000))),
                            models.Q(("facing__in", ("north", "south", "east", "west", ""))),
                        ),
                        name="rows_values",
                    ),
                    models.UniqueConstraint(fields=("site", "hall", "name"), name="rows_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="rows_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Obstacle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("x_m", models.FloatField()),
                ("y_m", models.FloatField()),
                ("width_m", models.FloatField()),
                ("depth_m", models.FloatField()),
                (
                    "hall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="obstacles", to="inventory.hall"
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "obstacles",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("x_m__range", (0, 2000000000))),
                            models.Q(("y_m__range", (0, 2000000000))),
                            models.Q(("width_m__range", (0, 2000000000)), ("width_m__gt", 0)),
                            models.Q(("depth_m__range", (0, 2000000000)), ("depth_m__gt", 0)),
                        ),
                        name="obstacles_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="obstacles_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="obstacles_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PositionRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("row", models.CharField(max_length=200)),
                ("first", models.IntegerField()),
                ("last", models.IntegerField(blank=True, null=True)),
                ("max_kw", models.FloatField(blank=True, null=True)),
                ("max_kg", models.FloatField(blank=True, null=True)),
                ("blocked", models.BooleanField(blank=True, null=True)),
                ("x_m", models.FloatField(blank=True, null=True)),
                ("y_m", models.FloatField(blank=True, null=True)),
                ("width_m", models.FloatField(blank=True, null=True)),
                ("depth_m", models.FloatField(blank=True, null=True)),
                (
                    "air_zone",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="air_positions",
                        to="inventory.coolingzone",
                    ),
                ),
                (
                    "hall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="positions", to="inventory.hall"
                    ),
                ),
                (
                    "liquid_zone",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="liquid_positions",
                        to="inventory.coolingzone",
                    ),
                ),
                (
                    "pod",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="positions",
                        to="inventory.pod",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "positions",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("row", ""), _negated=True),
                            models.Q(("first__range", (0, 2000000000))),
                            models.Q(("last__range", (0, 2000000000))),
                            models.Q(("max_kw__range", (0, 2000000000))),
                            models.Q(("max_kg__range", (0, 2000000000))),
                            models.Q(("x_m__range", (0, 2000000000))),
                            models.Q(("y_m__range", (0, 2000000000))),
                            models.Q(("width_m__range", (0, 2000000000)), ("width_m__gt", 0)),
                            models.Q(("depth_m__range", (0, 2000000000)), ("depth_m__gt", 0)),
                        ),
                        name="positions_values",
                    ),
                    models.CheckConstraint(condition=models.Q(("last__gte", models.F("first"))), name="positions_span"),
                    models.UniqueConstraint(fields=("site", "hall", "row", "first"), name="positions_key"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Rack",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("row", models.CharField(max_length=200)),
                ("number", models.IntegerField()),
                ("power_kw", models.FloatField(blank=True, null=True)),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                ("liquid_share", models.FloatField(blank=True, null=True)),
                ("gpus", models.IntegerField(blank=True, null=True)),
                ("movable", models.BooleanField(blank=True, null=True)),
                ("airflow_cfm", models.FloatField(blank=True, null=True)),
                ("status", models.CharField(blank=True, max_length=200)),
                ("role", models.CharField(blank=True, max_length=200)),
                ("height_u", models.FloatField(blank=True, null=True)),
                ("cabinet_kg", models.FloatField(blank=True, null=True)),
                ("starting_unit", models.IntegerField(blank=True, null=True)),
                ("descending_units", models.BooleanField(blank=True, null=True)),
                (
                    "hall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="racks", to="inventory.hall"
                    ),
                ),
                (
                    "rack_type",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="racks",
                        to="inventory.racktype",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "racks",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("row", ""), _negated=True),
                            models.Q(("number__range", (0, 2000000000))),
                            models.Q(("power_kw__range", (0, 2000000000))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("liquid_share__range", (0, 1))),
                            models.Q(("gpus__range", (0, 2000000000))),
                            models.Q(("airflow_cfm__range", (0, 2000000000))),
                            models.Q(("status__in", ("active", "planned", ""))),
                            models.Q(("height_u__range", (0, 1000)), ("height_u__gt", 0)),
                            models.Q(("cabinet_kg__range", (0, 2000000000))),
                            models.Q(("starting_unit__range", (0, 2000000000))),
                        ),
                        name="racks_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="racks_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="racks_external_id",
                    ),
                    models.UniqueConstraint(fields=("hall", "row", "number"), name="racks_position"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Reservation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("purpose", models.TextField(blank=True)),
                ("row", models.CharField(blank=True, max_length=200)),
                ("first", models.IntegerField(blank=True, null=True)),
                ("last", models.IntegerField(blank=True, null=True)),
                ("power_kw", models.FloatField(blank=True, null=True)),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                (
                    "cooling_zone",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="reservations",
                        to="inventory.coolingzone",
                    ),
                ),
                (
                    "hall",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="reservations",
                        to="inventory.hall",
                    ),
                ),
                (
                    "power_node",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="reservations",
                        to="inventory.powernode",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "reservations",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("first__range", (0, 2000000000))),
                            models.Q(("last__range", (0, 2000000000))),
                            models.Q(("power_kw__range", (0, 2000000000))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                        ),
                        name="reservations_values",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("last__gte", models.F("first"))), name="reservations_span"
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="reservations_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="reservations_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PositionFeed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inventory.positionrun"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inventory.powernode"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("owner", "target"), name="positionfeed_once")],
            },
        ),
        migrations.CreateModel(
            name="RackFeed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inventory.rack"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="inventory.powernode"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("owner", "target"), name="rackfeed_once")],
            },
        ),
        migrations.CreateModel(
            name="ReservedUnits",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("position_u", models.FloatField()),
                ("height_u", models.FloatField(blank=True, null=True)),
                ("purpose", models.TextField(blank=True)),
                (
                    "rack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="reserved_units",
                        to="inventory.rack",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "reserved_units",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("position_u__range", (0, 1000))),
                            models.Q(("height_u__range", (0, 1000)), ("height_u__gt", 0)),
                        ),
                        name="reserved_units_values",
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="reserved_units_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="reserved_units_external_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Device",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ordinal", models.IntegerField()),
                ("extra", models.JSONField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True)),
                ("position_u", models.FloatField(blank=True, null=True)),
                ("face", models.CharField(blank=True, max_length=200)),
                ("height_u", models.FloatField(blank=True, null=True)),
                ("power_watts", models.FloatField(blank=True, null=True)),
                ("weight_kg", models.FloatField(blank=True, null=True)),
                ("gpus", models.IntegerField(blank=True, null=True)),
                ("uses_reserved", models.BooleanField(blank=True, null=True)),
                ("status", models.CharField(blank=True, max_length=200)),
                ("role", models.CharField(blank=True, max_length=200)),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="inventory.device",
                    ),
                ),
                (
                    "device_type",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="devices",
                        to="inventory.devicetype",
                    ),
                ),
                (
                    "rack",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="devices",
                        to="inventory.rack",
                    ),
                ),
                ("site", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="inventory.site")),
            ],
            options={
                "default_related_name": "devices",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("rack__isnull", False), ("parent__isnull", False), _connector="OR"),
                        name="devices_housed",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("name", ""), _negated=True),
                            models.Q(("position_u__range", (0, 1000))),
                            models.Q(("face__in", ("front", "rear", ""))),
                            models.Q(("height_u__range", (0, 1000))),
                            models.Q(("power_watts__range", (0, 2000000000))),
                            models.Q(("weight_kg__range", (0, 2000000000))),
                            models.Q(("gpus__range", (0, 2000000000))),
                            models.Q(("status__in", ("active", "planned", ""))),
                        ),
                        name="devices_values",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("parent", models.F("id")), _negated=True), name="devices_parent"
                    ),
                    models.UniqueConstraint(fields=("site", "name"), name="devices_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("site", "external_id"),
                        name="devices_external_id",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="positionrun",
            name="feeds",
            field=models.ManyToManyField(through="inventory.PositionFeed", to="inventory.powernode"),
        ),
        migrations.AddField(
            model_name="rack",
            name="feeds",
            field=models.ManyToManyField(through="inventory.RackFeed", to="inventory.powernode"),
        ),
    ]
