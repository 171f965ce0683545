"""The real settings, on a throw-away data folder, and on the PostgreSQL server in TEST_DATABASE_URL if it is set."""

import atexit
import os
import shutil
import tempfile

# No test, and no command that a test starts, may reach the developer's own install.
for name in ("DATABASE_URL", "CELERY_BROKER_URL", "HALLPLAN_URL"):
    os.environ.pop(name, None)
os.environ["HALLPLAN_DATA"] = tempfile.mkdtemp(prefix="hallplan-tests-")
atexit.register(shutil.rmtree, os.environ["HALLPLAN_DATA"], ignore_errors=True)

from planner.settings import *  # noqa: E402, F403
from planner.settings import environment  # noqa: E402

DATABASES = {"default": environment.database(os.environ.get("TEST_DATABASE_URL"), DATA_FOLDER)}  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists all static files anew.
WHITENOISE_AUTOREFRESH = True
