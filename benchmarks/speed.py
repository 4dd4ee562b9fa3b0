"""Time Carsite beside the nearest-neighbour alternative, in one run on a quiet machine.

python -m benchmarks.speed PEER.py MASKS TURNTABLE PHOTOS     after `build_models`

Times are given in seconds, and against the peer's time a photo with detection (D) and without (P).
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

PHOTOS_TIMED = 40
WARM_UP = 5  # photos that pay for loading the networks
PHONE_WIDTH_PX = 4000
CARSITE = sys.executable, Path(__file__).parents[1] / "manage.py"


def main(peer: Path, masks: Path, turntable: Path, photos: Path, scratch: Path) -> None:
    every = sorted(photos.rglob("*.jpg"))
    for photo in every[:: len(every) // PHOTOS_TIMED][:PHOTOS_TIMED]:
        shutil.copy(photo, scratch)
    command = sys.executable, peer, "--masks", masks, "--photos", scratch, turntable
    D, P = (_peer_seconds(*command, *option) for option in (["--detect"], []))
    print(f"D = {D:.3f} s, P = {P:.3f} s")

    def show(work: str, seconds: float) -> None:
        print(f"{work}: {seconds:.2f} s = D / {D / seconds:.2f} = {seconds / P:.1f} P", flush=True)

    show("a warm photo, mean", np.mean(warm := _photo_seconds(scratch)))
    show("a warm photo, median", np.median(warm))
    show("a warm 12-megapixel photo, mean", np.mean(_photo_seconds(_enlarged(scratch))))
    show("a one-photo command", _wall_seconds("recognize", every[0]))
    for work, options in ("with masks", ["--masks", masks]), ("with no masks", []):
        empty = {"CARSITE_DATA_DIR": str(scratch / work)}
        line = _run(*CARSITE, "build_models", turntable, "--json", *options, env=empty).stdout
        show(f"a build {work}, with start-up", json.loads(line)["seconds"])


def _enlarged(folder: Path) -> Path:
    """The first photos, each in the middle of a phone-sized picture."""
    (large := folder / "large").mkdir()
    for path in sorted(folder.glob("*.jpg"))[: 3 * WARM_UP]:
        car, canvas = Image.open(path), Image.new("RGB", (PHONE_WIDTH_PX, 3000), "grey")
        canvas.paste(car.resize((2800, 2800 * car.height // car.width)), (600, 600))
        canvas.save(large / path.name, quality=92)
    return large


def _photo_seconds(folder: Path) -> list[float]:
    lines = _run(*CARSITE, "recognize", folder, "--json").stdout.splitlines()
    return [json.loads(line)["seconds"] for line in lines[WARM_UP:]]


def _peer_seconds(*command: object) -> float:
    return float(re.findall(r"seconds_per_photo=(\S+)", _run(*command).stderr)[0])


def _wall_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    _run(*CARSITE, *arguments)
    return time.perf_counter() - started


def _run(*command: object, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    environment = os.environ | (env or {})
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True, env=environment
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*map(Path, [*sys.argv[1:], folder]))
