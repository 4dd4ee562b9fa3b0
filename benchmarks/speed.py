"""Time Carsite beside the nearest-neighbour alternative, in one run on a quiet machine.

python -m benchmarks.speed SHARED SITE [--only WORK...]

SHARED holds bench/peer.py and data/. SITE is a data folder with the wide set's models built; only
copies of it are changed. Times are given against the alternative's seconds a photo with detection
(D) and without (P).
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import Peer, Site

PHOTOS_TIMED, PEER_PHOTOS = 60, 20
WARM_UP = 5  # photos that pay for loading the networks
PHONE_SIZE, PHONE_CAR_PX = (4000, 3000), 2800
LONG_SPIN = "Kia K9"  # 72 frames
EVALUATED = ("fused", "curves", "chamfer_3d", "orientation_3d", "combined_3d")
KEEP_ONLY = "print(CarModel.objects.exclude(name__in={!r}).delete())"
COPY_MODELS = "from benchmarks import large_site; print(large_site.copy_models())"
ALIGN = "from benchmarks import alignment; print(*alignment.seconds({!r}))"

Timings = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Bench:
    data: Path
    built: Path
    scratch: Path

    def photos(self) -> Timings:
        site, sample = self._site("photos"), self.sample("wide", PHOTOS_TIMED + WARM_UP)
        yield "a warm photo, mean", np.mean(warm := _photo_seconds(site, sample))
        yield "a warm photo, median", np.median(warm)
        yield "a warm 12-megapixel photo", np.mean(_photo_seconds(site, self._enlarged(sample)))
        yield "a one-photo command", site.wall_seconds("recognize", next(sample.iterdir()))

    def api(self) -> Timings:
        def seconds(photo: Path) -> float:
            started = time.perf_counter()
            api.post("/recognize", files={"file": photo.read_bytes()}).raise_for_status()
            return time.perf_counter() - started

        with self._site("api").served() as (api, _):
            photos = sorted(self.sample("wide", PHOTOS_TIMED + WARM_UP).iterdir())
            yield "a photo through the API", np.mean(list(map(seconds, photos))[WARM_UP:])

    def alignment(self) -> Timings:
        code = ALIGN.format(str(self.sample("core8", PEER_PHOTOS)))
        usual, every = map(float, self._core_site("alignment").shell(code).split())
        yield "one model aligned, from the usual starts", usual
        yield "one model aligned, from the fallback starts too", every

    def builds(self) -> Timings:
        cars, spin = self.core_cars[::3], self.data / "spins" / LONG_SPIN
        for work, more in ("masks", ["--masks", self.data / "masks"]), ("no masks", [spin]):
            lines = Site(self.scratch / work).lines("build_models", *cars, *more)
            first, *rest = (line["seconds"] for line in lines[: len(cars)])
            yield f"a 16-frame build with {work}, the first in its process", first
            yield f"a 16-frame build with {work}", np.mean(rest)
        yield "a 72-frame build with no masks", lines[-1]["seconds"]

    def evaluate(self) -> Timings:
        folder = shutil.copytree(
            self.data / "photos/core8", self.scratch / "labelled", copy_function=shutil.copyfile
        )
        site, methods = self._core_site("evaluate"), [f"--method={name}" for name in EVALUATED]
        yield "evaluate, cold", site.wall_seconds("evaluate", folder, *methods)
        for path in folder, *folder.iterdir():
            path.chmod(0o700)
        shutil.move(next((folder / self.core_cars[0].name).iterdir()), folder / "other")
        yield "evaluate, after a relabel", site.wall_seconds("evaluate", folder, *methods)

    def models(self) -> Timings:
        site, sample = self._core_site("models"), self.sample("core8", PHOTOS_TIMED)
        yield "a photo against 8 models", np.mean(_photo_seconds(site, sample))
        site.shell(COPY_MODELS)
        yield "a photo against 1,000 models", np.mean(_photo_seconds(site, sample))

    @property
    def core_cars(self) -> list[Path]:
        return sorted((self.data / "turntables/core8").iterdir())

    def sample(self, of: str, count: int) -> Path:
        """A folder of photos, evenly spread over a set."""
        every = sorted((self.data / "photos" / of).rglob("*.jpg"))
        (folder := self.scratch / f"{of}-{count}").mkdir(exist_ok=True)
        for index in np.linspace(0, len(every) - 1, count).astype(int):
            shutil.copyfile(every[index], folder / every[index].name)
        return folder

    def _site(self, name: str) -> Site:
        return Site(shutil.copytree(self.built, self.scratch / name))

    def _core_site(self, name: str) -> Site:
        site = self._site(name)
        names = [car.name for car in self.core_cars]
        site.shell("from reconstruction.models import CarModel;" + KEEP_ONLY.format(names))
        return site

    def _enlarged(self, sample: Path) -> Path:
        """The first photos, each in the middle of a phone-sized picture."""
        (large := self.scratch / "large").mkdir()
        for path in sorted(sample.iterdir())[: 4 * WARM_UP]:
            car, canvas = Image.open(path), Image.new("RGB", PHONE_SIZE, "grey")
            canvas.paste(
                car.resize((PHONE_CAR_PX, PHONE_CAR_PX * car.height // car.width)), (600, 600)
            )
            canvas.save(large / path.name, quality=92)
        return large


WORK = ("photos", "api", "alignment", "builds", "evaluate", "models")


def main(shared: Path, site: Path, only: list[str], scratch: Path) -> None:
    bench = Bench(shared / "data", site, scratch)
    command = shared / "bench/peer.py", "--masks", bench.data / "masks", bench.core_cars[0]
    few, many = (bench.sample("wide", count) for count in (PEER_PHOTOS, PHOTOS_TIMED))
    peer = Peer.timed(*command, few=few, many=many)
    print(f"D = {peer.D:.3f} s, P = {peer.P:.3f} s")
    for name in only:
        for work, seconds in getattr(bench, name)():
            peer.show(work, seconds)


def _photo_seconds(site: Site, folder: Path) -> list[float]:
    return [line["seconds"] for line in site.lines("recognize", folder)[WARM_UP:]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("site", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORK, default=WORK)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
