from django.apps import AppConfig


class WorkersConfig(AppConfig):
    name = "planner.workers"
    label = "operations"  # Backups record it.
