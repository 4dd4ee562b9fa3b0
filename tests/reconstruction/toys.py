"""Small stand-ins for frames and for the pipeline, which has tests of its own."""

import sys
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace

import cv2
import numpy as np
import PIL.Image
import pytest

from carsite.vision.box import Box
from carsite.vision.camera import Camera, intrinsics
from carsite.vision.progress import silent
from carsite.vision.weights import EMBEDDER
from reconstruction import services
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.model import (
    CurveModel,
    Curves,
    FocalEstimate,
    FrameQuality,
    Mesh,
    Patches,
    Quality,
    View,
)
from reconstruction.geometry.sources import SourceFile

SIZE = (96, 64)
FRAMES = 8


def encoded(pixels, kind="PNG", **options):
    out = BytesIO()
    PIL.Image.fromarray(pixels).save(out, kind, **options)
    return out.getvalue()


def noise(seed, kind="PNG", **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    return encoded(pixels, kind, **options)


def located(seed):
    """A JPEG that says where it was taken."""
    exif = PIL.Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    return noise(seed, "JPEG", exif=exif)


def mask_png(left=20, size=SIZE):
    pixels = np.zeros(size[::-1], np.uint8)
    pixels[16:48, left:80] = 255
    return encoded(pixels)


def sources(seed=0):
    return [SourceFile(f"{n}.png", noise([seed, n])) for n in range(1, FRAMES + 1)]


def write_turn(folder, seed=0):
    folder.mkdir(parents=True)
    for source in sources(seed):
        (folder / source.name).write_bytes(source.data)
    return folder


def write_video(path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, SIZE)
    for source in sources():
        writer.write(source.decode().pixels)
    writer.release()
    return path


def toy_view(name, angle_deg, points=40):
    angle = np.radians(angle_deg)
    eye = np.array([2.4 * np.cos(angle), 2.4 * np.sin(angle), 0.4])
    camera = Camera.looking_at(intrinsics(170, (47.5, 31.5)), eye, np.array([0, 0, 0.15]))
    line = np.linspace([-0.5, 0.2, 0.1], [0.5, 0.2, 0.3], points)
    curves = Curves.of(np.array_split(line, max(points // 20, 1)))
    silhouette = np.zeros((24, 40), bool)
    silhouette[4:20, 6:34] = True
    patches = Patches(np.ones((2, 4), np.float16), np.zeros((2, 3), np.float32))
    return View(
        name, SIZE, camera, angle_deg, Box(8, 8, 88, 56), silhouette, curves, curves, patches
    )


def toy_model(names, points=40):
    corners = np.array([[-0.5, -0.2, 0], [0.5, 0, 0], [-0.5, 0.2, 0], [0, 0, 0.3]], np.float32)
    return CurveModel(
        views=tuple(toy_view(name, 360 * i / len(names), points) for i, name in enumerate(names)),
        hull=Mesh(corners, np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]], np.int32)),
        rims=np.array([[[0.3, 0.2, 0.12], [0.3, 0.2, 0.02]]]),
        length=1.0,
        in_metres=False,
        signature=np.ones((len(names), 4), np.float16),
        networks={EMBEDDER.repo: EMBEDDER.revision},
        quality=Quality(
            tuple(FrameQuality(name, 0.5, 0.99, 0.7, "threshold") for name in names),
            0.5,
            0.7,
            (FocalEstimate("joint", 170.0, (47.5, 31.5)),),
            (),
            {"silhouettes": 1.0, "curves": 2.0},
        ),
    )


class ToyPipeline:
    """Notes what it was asked for. Set `error` to have it fail, or `meanwhile` to interrupt."""

    error = meanwhile = None

    def __call__(self, frames, report, *, store, size, flip_front):
        self.names = [frame.name for frame in frames]
        self.masks = {frame.name: frame.mask() for frame in frames if frame.mask}
        self.flip_front, self.found_in_store = flip_front, store.get("stage")
        report("silhouettes", 0, len(frames))
        for frame in frames:
            frame.load()
        if self.meanwhile:
            interrupt, self.meanwhile = self.meanwhile, None
            interrupt()
        if self.error or len(frames) < FRAMES - 1:
            raise self.error or SequenceError("There are too few frames.")
        store["stage"] = b"result"
        model = toy_model(self.names)
        return replace(model, length=size.length_m or 1.0, in_metres=bool(size.length_m))


@pytest.fixture
def pipeline(db, monkeypatch):
    toy = ToyPipeline()
    module = SimpleNamespace(build_curve_model=toy)
    monkeypatch.setitem(sys.modules, "reconstruction.geometry.build", module)
    return toy


@pytest.fixture
def built(pipeline):
    """Call it to store and build a sequence."""

    def build(name="Kia K9", seed=0):
        sequence = services.add_sequence(services.model_named(name), name, sources(seed))
        job = services.build_now(sequence, silent)
        assert job.state == "done", job.log
        return sequence

    return build
