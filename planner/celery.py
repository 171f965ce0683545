"""The Celery app. Define a task with `@app.task` in the `tasks` module of an installed Django app."""

import os

from celery import Celery
from kombu.transport.virtual import Transport

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "planner.settings")
# Django's checks import every page, which a worker never serves.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

# For the embedded queue. The default is one second, and its transport takes no option for it. Redis does not poll.
Transport.polling_interval = 0.2

app = Celery("hallplan")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
