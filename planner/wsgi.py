"""The WSGI application."""

import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "planner.settings")

application = get_wsgi_application()

# Imported code is never garbage. Unless it is frozen, each full collection scans it and holds up all requests.
import_module(settings.ROOT_URLCONF)
gc.freeze()
# A campus in memory is a million lasting objects, and collecting as often as by default doubles the time to read it.
gc.set_threshold(50_000, 20, 10)
