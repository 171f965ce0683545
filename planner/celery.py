"""The Celery app. Define a task with `@app.task` in the `tasks` module of an installed Django app."""

import os

from celery import Celery
from kombu.transport.sqlalchemy import Transport

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "planner.settings")

# The default is one second, and this transport takes no option for it.
Transport.polling_interval = 0.1

app = Celery("hallplan")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
