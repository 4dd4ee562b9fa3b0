"""Chores that repeat beside the main work: heartbeats and sweeps."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import connection

logger = logging.getLogger(__name__)


def repeat(chore: Callable[[], object], every: timedelta) -> threading.Event:
    """Call `chore` on a thread after each interval, until the returned event is set."""
    stopped = threading.Event()

    def loop() -> None:
        while not stopped.wait(every.total_seconds()):
            try:
                chore()
            except Exception:  # a database or broker that is away now may be back next time
                logger.exception("%s failed and will be tried again", chore)
            finally:
                connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stopped
