"""The `carsite` command: Django's command line, on a database that is always up to date."""

import os
import signal
import sys

import django
from django.core.management import execute_from_command_line, get_commands
from django.db import OperationalError

from carsite import schema

WITHOUT_TABLES = {"fetch_weights", "restore"}  # the one needs none, and the other brings its own


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
    # Work is spread over the cores above BLAS, whose idle threads would spin and take one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    django.setup()
    try:
        if sys.argv[1:] and needs_tables(sys.argv[1]):
            migrate()
        execute_from_command_line()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def needs_tables(command: str) -> bool:
    """Django's own tools, such as `migrate`, must find the database as it was left."""
    is_ours = get_commands().get(command, "django.core") != "django.core"
    return is_ours and command not in WITHOUT_TABLES


def migrate() -> None:
    try:
        schema.migrate()
    except schema.NewerDataError as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"Cannot use the database: {error}")
