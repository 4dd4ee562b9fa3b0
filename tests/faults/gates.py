"""Holds a worker at a chosen point, so that a test can do something to it there."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

from django.conf import settings

from carsite.disk import DiskStorage
from tests.live import wait_for


class Gate:
    """Once closed, it holds the first process to reach it, and lets all later ones through."""

    def __init__(self, data_dir, point):
        self.folder = Path(data_dir).parent.with_suffix(".gates") / point

    def close(self):
        self.folder.mkdir(parents=True)
        (self.folder / "closed").touch()
        return self

    def reach(self):
        held = self.folder / str(os.getpid())
        with suppress(FileNotFoundError):
            (self.folder / "closed").rename(held)
            while held.exists():
                time.sleep(0.05)

    def held_process(self):
        return int(wait_for(lambda: list(self.folder.glob("[0-9]*")), self.folder.name)[0].name)

    def open(self):
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        return self.close()

    def __exit__(self, *exception):
        self.open()


def reach(point):
    Gate(settings.DATA_DIR, point).reach()


class GatedStorage(DiskStorage):
    def _save(self, name, content):
        saved = super()._save(name, content)
        reach(f"stored {PurePosixPath(name).name}")
        return saved
