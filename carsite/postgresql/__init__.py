"""Carsite's advisory locks, which PostgreSQL numbers within each database."""

WRITERS_LOCK = 1
MIGRATIONS_LOCK = 2
