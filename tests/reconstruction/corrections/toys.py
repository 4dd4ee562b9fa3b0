"""A stand-in for SAM, and a sequence on which it works."""

from types import SimpleNamespace

import numpy as np
import pytest

from carsite.vision.images import resize
from carsite.vision.progress import silent
from reconstruction import services
from reconstruction.geometry.sources import SourceFile
from tests.reconstruction.toys import FRAMES, SIZE, encoded

CAR = np.s_[16:48, 12:76]  # the toy pipeline's silhouette, and a nose that it misses
NOSE = np.s_[16:48, 12:20]


def dark_car(shade=0):
    pixels = np.full((*SIZE[::-1], 3), 200, np.uint8)
    pixels[CAR] = shade
    return pixels


@pytest.fixture
def sam(monkeypatch):
    """Takes what is dark for the car, whatever the prompt, and counts its encodings."""
    from carsite.vision import networks
    from reconstruction.corrections import handlers

    toy = SimpleNamespace(encodings=0)

    def encode(image):
        toy.encodings += 1
        return image

    def segment(image, box, clicks):
        grey = image[..., 0].astype(np.float32)
        return resize((grey.min() + grey.max()) / 2 - grey, (len(grey[0]) // 4, len(grey) // 4))

    monkeypatch.setattr(networks, "encode_for_segmenting", encode)
    monkeypatch.setattr(networks, "segment", segment)
    handlers._patcher.cache_clear()
    return toy


@pytest.fixture
def frame(pipeline):
    """The side view, 3.png, of a built sequence."""
    pictures = [SourceFile(f"{n}.png", encoded(dark_car(n))) for n in range(1, FRAMES + 1)]
    sequence = services.add_sequence(services.model_named("Kia K9"), "Kia K9", pictures)
    assert services.build_now(sequence, silent).state == "done"
    return sequence.frames.get(name="3.png")
