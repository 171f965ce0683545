"""The real settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["HALLPLAN_DATA"] = tempfile.mkdtemp(prefix="hallplan-tests-")
atexit.register(shutil.rmtree, os.environ["HALLPLAN_DATA"], ignore_errors=True)

from planner.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists all static files anew.
WHITENOISE_AUTOREFRESH = True
