"""The `carsite` command: Django's command line, on a database that is always up to date."""

import fcntl
import os
import signal
import sys

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line, get_commands
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
    django.setup()
    try:
        if sys.argv[1:] and needs_tables(sys.argv[1]):
            migrate()
        execute_from_command_line()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def needs_tables(command: str) -> bool:
    """Django's own tools, such as `migrate`, must find the database as it was left."""
    return get_commands().get(command, "django.core") != "django.core"


def migrate() -> None:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two commands may start on one empty folder
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
