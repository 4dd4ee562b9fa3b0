"""Django's settings. People set the CARSITE_* variables, which docs/running.md lists."""

from typing import Any

from carsite import environment
from carsite.datadir import IN_CHECKOUT, ROOT, open_data_dir
from carsite.environment import variable

DATA_DIR = open_data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False

_public = environment.public_url()
PUBLIC_URL = _public.geturl()
TRUSTED_PROXY = variable("TRUSTED_PROXY", "127.0.0.1")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^health$", "^metrics$"]  # monitors call from behind the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # only a domain's owner may ask for preloading
SESSION_COOKIE_NAME = "carsite_session"  # every site on localhost shares one cookie jar

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",  # for its copy of Swagger UI, which it would otherwise fetch from a CDN
    "carsite",
    "carsite.accounts",
    "carsite.jobs",
    "carsite.dashboard",
    "reconstruction",
    "reconstruction.corrections",
    "recognition",
    "recognition.studies",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "carsite.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "carsite.accounts.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "carsite.accounts.history.middleware.record_changes",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "carsite.urls"
TIME_ZONE = "UTC"
USE_I18N = False

# The wheel carries both folders inside the `carsite` app, where Django looks by itself.
STATICFILES_DIRS = [ROOT / "static"] if IN_CHECKOUT else []
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"] if IN_CHECKOUT else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # nothing to collect before the first start
MEDIA_ROOT = DATA_DIR / "files"  # has no URL: views hand files to those who are signed in
STORAGES = {
    "default": environment.file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "carsite.sqlite3",
    "OPTIONS": {
        # Readers never wait for a writer. Each thread has a cache; one over 500 kB is no quicker.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-500",
        "transaction_mode": "IMMEDIATE",  # writers queue up, instead of failing midway
        "timeout": 20,
    },
}
DATABASE_URL = variable("DATABASE_URL")
DATABASES = {"default": environment.postgresql(DATABASE_URL) if DATABASE_URL else SQLITE}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}  # keeps caches warm
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "/"

BROKER_URL = variable("BROKER_URL")
BROKER_FILE = DATA_DIR / "broker.sqlite3"  # the broker when no URL is given
WORKER_WARM_UP = "recognition.handlers.warm_up"
PINNED_BUILDS = "carsite.dashboard.pins.pinned_builds"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},  # a 404 is not news
        "waitress.queue": {"level": "ERROR"},  # nor is a page of thumbnails taking turns
    },
}
