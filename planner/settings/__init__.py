"""Django settings. What differs between installs comes from the environment: see docs/running.md."""

import os
from pathlib import Path

from inventory.sitefile.sizes import MAX_UPLOAD_BYTES
from planner.settings import environment
from planner.settings.data_folder import data_folder, secret_key
from planner.settings.sso import provider_from

PACKAGE = Path(__file__).resolve().parents[1]
DATA_FOLDER = data_folder()

SECRET_KEY = os.environ.get("HALLPLAN_SECRET_KEY") or secret_key(DATA_FOLDER)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += os.environ.get("HALLPLAN_ALLOWED_HOSTS", "").replace(",", " ").split()

_public = environment.public_url()
PUBLIC_URL = f"{_public.scheme}://{_public.netloc.lower()}" if _public else ""
BEHIND_TLS = PUBLIC_URL.startswith("https:")
# `hallplan serve` takes the client's address and the scheme from this peer's headers, and from nobody else's.
TRUSTED_PROXY = os.environ.get("HALLPLAN_TRUSTED_PROXY") or ("127.0.0.1" if _public else "")
OUTER_PROXIES = environment.networks("HALLPLAN_OUTER_PROXIES")
if _public:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if "[" in _public.netloc else str(_public.hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if BEHIND_TLS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # Whether a domain joins the browsers' preload list, which is hard to leave, is for its owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

SOLVER_MEMORY_MB = environment.megabytes("HALLPLAN_SOLVER_MEMORY_MB")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "inventory",
    "planner.sites.scenarios",
    "planner.sites.readings",
    "planner.imports",
    "planner.imports.netbox",
    "planner.runs",
    "planner.workers",
    "planner.decisions.drafts",
    "planner.decisions.approvals",
    "planner.decisions.requests",
    "planner.decisions.portfolio",
    "planner.accounts",
    "planner.history",
    "planner.accounts.units",
    "planner.operations.submissions",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "planner.ui.middleware.browser_policy",
    "planner.operations.middleware.DatabaseErrors",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "planner.ui.middleware.LoginRequired",
    "planner.history.actor.acting_as_visitor",
    "planner.ui.unit_preference.preferred_units",
    "django.contrib.messages.middleware.MessageMiddleware",
    "planner.operations.submissions.once.ActOnce",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "planner.urls"
WSGI_APPLICATION = "planner.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them at its top level.
        "DIRS": [PACKAGE / "_templates" if (PACKAGE / "_templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "planner.ui.tags", "planner.accounts.tags", "planner.runs.tags"],
        },
    }
]

DATABASES = {"default": environment.database(os.environ.get("DATABASE_URL"), DATA_FOLDER)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
OIDC = provider_from(os.environ)
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
# Cookies are shared by all ports of a host, and NetBox may be on the same one.
SESSION_COOKIE_NAME = "hallplan_session"
CSRF_COOKIE_NAME = "hallplan_csrf"

USE_I18N = False
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True

# Room for the multipart wrapping, so that a file over the limit gets the importer's message.
LARGEST_REQUEST = MAX_UPLOAD_BYTES + 16 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_UPLOAD_BYTES
# Uploads are read whole anyway. On disk each file would hold a descriptor, of which a process may have only 256.
FILE_UPLOAD_MAX_MEMORY_SIZE = LARGEST_REQUEST
# As many as one import takes. Its preview has a field for each column of each file.
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 250_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "planner.rest.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["planner.rest.permissions.HasRole"],
    "DEFAULT_FILTER_BACKENDS": [
        "planner.rest.permissions.VisibleSites",
        "django_filters.rest_framework.DjangoFilterBackend",
    ],
    "DEFAULT_PAGINATION_CLASS": "planner.rest.pagination.Pagination",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["planner.rest.parsing.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "planner.rest.parsing.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "planner.rest.schema.Schema",
    "EXCEPTION_HANDLER": "planner.rest.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
    "COERCE_DECIMAL_TO_STRING": False,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hallplan API",
    "DESCRIPTION": "Import a site, plan it and fetch the layout. Send `Authorization: Token ...` with each request.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["planner.rest.permissions.HasRole"],
    "COMPONENT_SPLIT_REQUEST": True,
}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS, _progress = environment.broker(
    os.environ.get("CELERY_BROKER_URL"), DATA_FOLDER
)
# Celery prefers the variable CELERY_BROKER_URL, as it was typed, to the setting of that name, but not to these.
CELERY_BROKER_READ_URL = CELERY_BROKER_WRITE_URL = CELERY_BROKER_URL
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}, "progress": _progress}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A job goes on through an outage of the broker. If its message comes again, there is nothing left to claim.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "planner": {"level": "INFO"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
