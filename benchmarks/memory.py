"""The memory of the web process and of a worker, over many photos against 1,000 models.

python -m benchmarks.memory SITE PHOTOS [COUNT]

SITE is a data folder with built models; only a copy of it is changed.
"""

import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.speed import COPY_MODELS
from benchmarks.timing import Site

READINGS = 20


def main(built: Path, folder: Path, count: int, scratch: Path) -> None:
    site = Site(shutil.copytree(built, scratch / "site"))
    site.shell(COPY_MODELS)
    photos = sorted(folder.rglob("*.jpg"))
    Random(0).shuffle(photos)
    with site.served() as (api, server):
        for done, photo in enumerate(islice(cycle(photos), count), 1):
            new_file = photo.read_bytes() + secrets.token_bytes(16)  # a known one is not stored
            api.post("/recognize", files={"file": new_file}).raise_for_status()
            if done % (count // READINGS) == 0:
                worker = max(_descendants(server), key=_megabytes)
                print(f"{done} photos: web {_said(server)}, worker {_said(worker)}", flush=True)


def _descendants(process: int) -> list[int]:
    listed = subprocess.run(["pgrep", "-P", str(process)], capture_output=True, text=True).stdout
    children = list(map(int, listed.split()))
    return children + [further for child in children for further in _descendants(child)]


def _said(process: int) -> str:
    return f"{_megabytes(process)} MB (peak {_megabytes(process, 'VmHWM')})"


def _megabytes(process: int, kind: str = "VmRSS") -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) * 1024 // 10**6


if __name__ == "__main__":
    built, photos, count = [*sys.argv[1:], 5000][:3]
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(built), Path(photos), int(count), Path(scratch))
