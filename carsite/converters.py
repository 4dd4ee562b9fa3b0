"""The parts that a URL may have."""

from django.urls.converters import IntConverter

MAX_ID = 10**18 - 1  # fits every database's integers


class IdConverter(IntConverter):
    """A longer number names no row, and some queries would raise on it."""

    regex = f"[0-9]{{1,{len(str(MAX_ID))}}}"
