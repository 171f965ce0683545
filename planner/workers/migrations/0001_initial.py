from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("host", models.TextField()),
                ("pid", models.PositiveIntegerField()),
                ("version", models.TextField()),
                ("lane", models.CharField(choices=[("short", "Short"), ("long", "Long")], max_length=10)),
                ("slots", models.PositiveIntegerField()),
                ("started", models.DateTimeField()),
                ("seen", models.DateTimeField()),
            ],
            options={
                "ordering": ["host", "started", "pid"],
            },
        ),
    ]
