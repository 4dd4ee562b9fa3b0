"""Chores that repeat beside the main work: heartbeats and sweeps."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import connection

logger = logging.getLogger(__name__)


def repeat(
    chore: Callable[[], object], every: timedelta, *, at_once: bool = False
) -> threading.Event:
    """Call `chore` on a thread after each interval, until the returned event is set."""
    stopped = threading.Event()

    def loop() -> None:
        if at_once:
            attempt(chore)
        while not stopped.wait(every.total_seconds()):
            attempt(chore)

    threading.Thread(target=loop, daemon=True).start()
    return stopped


def attempt(chore: Callable[[], object]) -> None:
    """A database or a broker that is away now may be back next time."""
    try:
        chore()
    except Exception as error:
        logger.warning("%s failed and will be tried again: %s", chore.__name__, error)
    finally:
        connection.close()
