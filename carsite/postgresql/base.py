"""Django's PostgreSQL backend, with transactions that take turns as they do on SQLite.

Services read, decide and write inside `atomic`, and count on nobody else doing so meanwhile.
Readers never wait, and no transaction computes, so a turn lasts milliseconds.
"""

from django.db.backends.postgresql import base

from carsite.postgresql import WRITERS_LOCK


class DatabaseWrapper(base.DatabaseWrapper):
    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:  # the outermost `atomic` begins
            with self.wrap_database_errors:
                self.connection.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
