"""Loads the networks while a worker waits, so that its first photo is as quick as the rest."""

import logging
import threading

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from carsite.vision.progress import Progress
from carsite.vision.weights import downloads_reported

RELAY_INTERVAL_S = 0.5
LOADING = ("loading the networks", 0, 0)

logger = logging.getLogger(__name__)


class WarmUp:
    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._progress = LOADING

    def start(self) -> None:
        """On a thread, because Celery kills a child that takes four seconds to start."""
        self._thread = threading.Thread(target=self._load, daemon=True)
        self._thread.start()

    def wait(self, report: Progress) -> None:
        """Hold a job back, and say why: two threads must not load one network at once."""
        while self._thread and self._thread.is_alive():
            report(*self._progress)
            self._thread.join(RELAY_INTERVAL_S)

    def _load(self) -> None:
        try:
            with downloads_reported(self._note):
                import_string(settings.WORKER_WARM_UP)()
        except Exception as error:
            logger.warning("Could not warm up, so the first job will try again: %s", error)
        finally:
            connection.close()

    def _note(self, stage: str, done: int, total: int) -> None:
        self._progress = (stage, done, total) if done < total else LOADING
