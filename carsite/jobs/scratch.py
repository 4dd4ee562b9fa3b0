"""A worker's temporary files lie in one folder, so that they can be freed if it is killed."""

import shutil
import tempfile
from glob import escape
from pathlib import Path

SYSTEM_FOLDER = Path(tempfile.gettempdir())


def use_own_folder(worker: str) -> None:
    tempfile.tempdir = tempfile.mkdtemp(prefix=f"carsite-{worker}-", dir=SYSTEM_FOLDER)


def free(worker: str) -> None:
    for folder in SYSTEM_FOLDER.glob(f"carsite-{escape(worker)}-*"):
        shutil.rmtree(folder, ignore_errors=True)
